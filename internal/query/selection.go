package query

import (
	"cmp"
	"slices"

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

// Grouping keeps samples apart. A sample's group is the bits that its thread and it itself give. Either may be nil.
type Grouping struct {
	ByThread []uint64
	BySample func(sample int) uint64
}

// Select applies the parts of a filter that concern whole samples; those that
// concern code are left to the caller. grouping may be nil.
func (s *Subject) Select(f *Filter, events []profile.EventID, grouping *Grouping) *Selection {
	selection, grouping := &Selection{Totals: make([]profile.Cost, len(s.Events))}, cmp.Or(grouping, &Grouping{})
	adder := newAdder(len(s.Stacks))
	for run := range s.stretches(f, events, selection.Totals) {
		key, stacks := bucketKey{event: s.Samples.Event[run.first]}, s.Samples.Stack[run.first:]
		if grouping.ByThread != nil {
			key.group = grouping.ByThread[s.Samples.Thread[run.first]]
		}
		if grouping.BySample == nil {
			adder.add(key, stacks, run.periods)
			continue
		}
		for i := range run.periods {
			adder.add(bucketKey{key.event, key.group | grouping.BySample(run.first+i)}, stacks[i:], run.periods[i:i+1])
		}
	}
	selection.Buckets = adder.buckets
	return selection
}

// ByLocation returns the own cost of each location, among the samples that Select would choose.
func (s *Subject) ByLocation(f *Filter, event profile.EventID) []profile.Cost {
	costs, nodes := make([]profile.Cost, len(s.Locations)), s.Stacks
	for run := range s.stretches(f, []profile.EventID{event}, make([]profile.Cost, len(s.Events))) {
		for i, stack := range s.Samples.Stack[run.first:][:len(run.periods)] {
			costs[nodes[stack].Location].Add(profile.Cost{Samples: 1, Period: run.periods[i]})
		}
	}
	return costs
}

// EachSample calls visit with each sample that Select would choose, and with its cost:
// for an interval, only the part within the filter's times. It returns Selection.Totals.
func (s *Subject) EachSample(f *Filter, events []profile.EventID, visit func(sample int, cost profile.Cost)) (totals []profile.Cost) {
	totals = make([]profile.Cost, len(s.Events))
	for run := range s.stretches(f, events, totals) {
		for i, period := range run.periods {
			visit(run.first+i, profile.Cost{Samples: 1, Period: period})
		}
	}
	return totals
}

// Tally is EachSample for one event.
func (s *Subject) Tally(f *Filter, event profile.EventID, visit func(sample int, cost profile.Cost)) (total profile.Cost) {
	return s.EachSample(f, []profile.EventID{event}, visit)[event]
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

// add adds one sample for each period.
func (a *adder) add(key bucketKey, stacks []profile.StackID, periods []uint64) {
	// Groups that change with every sample, as types do, mostly go with the stack.
	if known := a.first[stacks[0]].bucket; known != 0 && key == (bucketKey{a.buckets[known-1].Event, a.buckets[known-1].Group}) {
		a.lastKey, a.last = key, known
	} else if a.last == 0 || key != a.lastKey {
		if a.lastKey, a.last = key, a.byKey[key]; a.last == 0 {
			a.buckets = append(a.buckets, Bucket{Event: key.event, Group: key.group})
			a.last = uint32(len(a.buckets))
			a.byKey[key] = a.last
		}
	}
	last, first, entries := a.last, a.first, a.buckets[a.last-1].Stacks
	for i, stack := range stacks[:len(periods)] {
		ref := first[stack]
		if ref.bucket != last {
			ref.index = a.indexOf(stack)
			entries = a.buckets[last-1].Stacks
		}
		entries[ref.index].Cost.Add(profile.Cost{Samples: 1, Period: periods[i]})
	}
}

// indexOf finds or makes the entry of a stack that the last bucket was not the first to meet.
func (a *adder) indexOf(stack profile.StackID) uint32 {
	bucket := &a.buckets[a.last-1]
	index := uint32(len(bucket.Stacks))
	if pair := uint64(a.last)<<32 | uint64(stack); a.first[stack].bucket == 0 {
		a.first[stack] = entryRef{a.last, index}
	} else if known, ok := a.others[pair]; ok {
		return known
	} else {
		a.others[pair] = index
	}
	if len(bucket.Stacks) == cap(bucket.Stacks) {
		bucket.Stacks = slices.Grow(bucket.Stacks, len(bucket.Stacks)) // append would grow by only a quarter
	}
	bucket.Stacks = append(bucket.Stacks, Weighted{Stack: stack})
	return index
}

// Percent returns part as a percentage of whole, or 0 if that is empty.
func Percent(part, whole uint64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
