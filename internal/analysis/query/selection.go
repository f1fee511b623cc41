package query

import (
	"iter"

	"github.com/hotlens/hotlens/internal/parallel"
	"github.com/hotlens/hotlens/internal/profile"
)

// Weighted is a stack and the cost of the chosen samples that have it.
type Weighted struct {
	Stack profile.StackID
	Cost  profile.Cost
}

// Bucket holds the chosen samples of one event and one group.
type Bucket struct {
	Event  profile.EventID
	Group  uint64
	Stacks []Weighted
}

// Selection is the samples that a filter chose, added up by stack.
type Selection struct {
	Buckets []Bucket
	// Totals gives each event's cost within the filter's scope: the base of percentages.
	Totals []profile.Cost
}

// Select applies the parts of a filter that concern whole samples; those that
// concern code are left to the caller. group, which may be nil, keeps samples apart.
func (s *Subject) Select(f *Filter, events []profile.EventID, group func(sample int) uint64) *Selection {
	selection := &Selection{Totals: make([]profile.Cost, len(s.Events))}
	adder := newAdder(len(s.Stacks))
	for batch := range s.batches(f, events, selection.Totals) {
		for _, chosen := range batch {
			key := bucketKey{event: s.Samples.Event[chosen.sample]}
			if group != nil {
				key.group = group(chosen.sample)
			}
			adder.add(key, s.Samples.Stack[chosen.sample], profile.Cost{Samples: 1, Period: chosen.period})
		}
	}
	selection.Buckets = adder.buckets
	return selection
}

// ByLocation returns the own cost of each location, among the samples that Select would choose.
func (s *Subject) ByLocation(f *Filter, event profile.EventID) []profile.Cost {
	costs := make([]profile.Cost, len(s.Locations))
	for batch := range s.batches(f, []profile.EventID{event}, make([]profile.Cost, len(s.Events))) {
		for _, chosen := range batch {
			costs[s.Leaf(s.Samples.Stack[chosen.sample])].Add(profile.Cost{Samples: 1, Period: chosen.period})
		}
	}
	return costs
}

// EachSample calls visit with each sample that Select would choose, and with its cost:
// for an interval, only the part within the filter's times.
func (s *Subject) EachSample(f *Filter, events []profile.EventID, visit func(sample int, cost profile.Cost)) {
	for batch := range s.batches(f, events, make([]profile.Cost, len(s.Events))) {
		for _, chosen := range batch {
			visit(chosen.sample, profile.Cost{Samples: 1, Period: chosen.period})
		}
	}
}

type chosenSample struct {
	sample int
	period uint64
}

// batches yields the chosen samples a few at a time, which keeps the loops on both
// sides free of calls. It adds all that are in scope to totals, shown or not.
func (s *Subject) batches(f *Filter, events []profile.EventID, totals []profile.Cost) iter.Seq[[]chosenSample] {
	const batchSize = 1024
	chosen, shown := make([]bool, len(s.Events)), make([]bool, len(s.Threads))
	for _, event := range events {
		chosen[event] = true
	}
	for id, thread := range s.Threads {
		shown[id] = f.AllowsThread(thread)
	}
	var touches *Touches
	if f.Data != nil {
		touches = s.Touches(f.Skid)
	}
	return func(yield func([]chosenSample) bool) {
		scope, samples := f.Scope(s.Start, s.End), &s.Samples
		everything, batch := scope.isEverything(), make([]chosenSample, 0, batchSize)
		for i, event := range samples.Event {
			period, inScope := samples.Period[i], chosen[event]
			if inScope && !everything {
				period, inScope = scope.Weigh(&s.Events[event], samples.Time[i], period, int(samples.CPU[i]))
			}
			if !inScope {
				continue
			}
			totals[event].Add(profile.Cost{Samples: 1, Period: period})
			if !shown[samples.Thread[i]] || touches != nil && !f.Data.allows(&touches.All[touches.Of(i)]) {
				continue
			}
			if batch = append(batch, chosenSample{i, period}); len(batch) == batchSize {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(batch)
	}
}

type bucketKey struct {
	event profile.EventID
	group uint64
}

// adder finds a stack's entry in an array if its bucket was the first to meet
// that stack, which is the usual case, and otherwise in a map.
type adder struct {
	buckets []Bucket
	byKey   map[bucketKey]uint32
	lastKey bucketKey
	last    uint32 // index + 1 of the bucket for lastKey
	first   []entryRef
	others  map[uint64]uint32
}

type entryRef struct{ bucket, index uint32 } // bucket is an index + 1

func newAdder(stacks int) *adder {
	return &adder{byKey: map[bucketKey]uint32{}, first: make([]entryRef, stacks), others: map[uint64]uint32{}}
}

func (a *adder) add(key bucketKey, stack profile.StackID, cost profile.Cost) {
	if a.last == 0 || key != a.lastKey {
		if a.lastKey, a.last = key, a.byKey[key]; a.last == 0 {
			a.buckets = append(a.buckets, Bucket{Event: key.event, Group: key.group})
			a.last = uint32(len(a.buckets))
			a.byKey[key] = a.last
		}
	}
	bucket, ref := &a.buckets[a.last-1], &a.first[stack]
	index := uint32(len(bucket.Stacks))
	switch ref.bucket {
	case a.last:
		index = ref.index
	case 0:
		*ref = entryRef{a.last, index}
	default:
		pair := uint64(a.last)<<32 | uint64(stack)
		if known, ok := a.others[pair]; ok {
			index = known
		} else {
			a.others[pair] = index
		}
	}
	if int(index) == len(bucket.Stacks) {
		bucket.Stacks = append(bucket.Stacks, Weighted{Stack: stack})
	}
	bucket.Stacks[index].Cost.Add(cost)
}

// KeyCost is a share of the inclusive cost of a key within a bucket.
type KeyCost struct {
	Bucket int
	Key    int32
	Cost   profile.Cost
}

// InclusiveCosts charges each sample once to every key that a location of its stack has,
// however often the key recurs. Keys are below keyCount. A bucket and a key can
// have several entries in the result, which add up.
func (s *Subject) InclusiveCosts(buckets []Bucket, keys *PerLocation[int32], keyCount int) []KeyCost {
	const batchSize = 8192
	type batch struct {
		bucket int
		stacks []Weighted
	}
	var batches []batch
	for i, bucket := range buckets {
		for from := 0; from < len(bucket.Stacks); from += batchSize {
			batches = append(batches, batch{i, bucket.Stacks[from:min(from+batchSize, len(bucket.Stacks))]})
		}
	}
	counters := make([]*counter, parallel.Workers(len(batches)))
	for i := range counters {
		counters[i] = &counter{cells: make([]cell, keyCount)}
	}
	parallel.EachOn(len(counters), len(batches), func(worker, i int) {
		c := counters[worker]
		if c.bucket != batches[i].bucket {
			c.flush()
			c.bucket = batches[i].bucket
		}
		c.count(s.Stacks, keys, batches[i].stacks)
	})
	var result []KeyCost
	for _, c := range counters {
		c.flush()
		result = append(result, c.flushed...)
	}
	return result
}

type counter struct {
	bucket  int
	cells   []cell
	touched []int32
	visit   uint64 // numbers the stacks, so that a cell knows whether this one has counted
	flushed []KeyCost
}

type cell struct {
	cost  profile.Cost
	visit uint64
}

func (c *counter) count(stacks []profile.Stack, keys *PerLocation[int32], batch []Weighted) {
	cells, visit := c.cells, c.visit
	c.visit += uint64(len(batch))
	for _, weighted := range batch {
		visit++
		for id := weighted.Stack; id != profile.NoStack; id = stacks[id].Parent {
			for _, key := range keys.At(stacks[id].Location) {
				cell := &cells[key]
				if cell.visit == visit {
					continue
				}
				if cell.cost.IsZero() {
					c.touched = append(c.touched, key)
				}
				cell.visit = visit
				cell.cost.Add(weighted.Cost)
			}
		}
	}
}

func (c *counter) flush() {
	for _, key := range c.touched {
		c.flushed = append(c.flushed, KeyCost{c.bucket, key, c.cells[key].cost})
		c.cells[key].cost = profile.Cost{}
	}
	c.touched = c.touched[:0]
}

// Interner numbers distinct values densely. The zero value is empty.
type Interner[T comparable] struct {
	Values []T
	ids    map[T]int32
}

// ID returns the index of a value in Values, adding it if it is new.
func (in *Interner[T]) ID(value T) int32 {
	id, known := in.ids[value]
	if !known {
		if in.ids == nil {
			in.ids = map[T]int32{}
		}
		id = int32(len(in.Values))
		in.ids[value], in.Values = id, append(in.Values, value)
	}
	return id
}

// Number replaces the items of all lists by their ids.
func Number[T any](lists *PerLocation[T], id func(T) int32) *PerLocation[int32] {
	ids := &PerLocation[int32]{items: make([]int32, len(lists.items)), spans: lists.spans}
	for i, item := range lists.items {
		ids.items[i] = id(item)
	}
	return ids
}

// Percent returns part as a percentage of whole, or 0 if that is empty.
func Percent(part, whole uint64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
