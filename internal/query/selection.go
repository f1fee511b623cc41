package query

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// Weighted is a stack and the cost of the samples that have it.
type Weighted struct {
	Stack profile.StackID
	Cost  profile.Cost
}

// Bucket holds the samples of one event and one group. A stack can have several entries, which add up.
type Bucket struct {
	Event  profile.EventID
	Group  uint64
	Stacks []Weighted
}

// Selection is the samples of a view, added up by stack.
type Selection struct {
	Buckets []Bucket
	// Totals gives each event's cost within the filter's scope: the base of percentages.
	Totals []profile.Cost
}

// Grouping keeps samples apart. A sample's group is the bits that its thread, its stack and it itself give.
// Each may be nil. ByStack costs far less than BySample, since it is asked after the samples are added up.
type Grouping struct {
	ByThread []uint64
	ByStack  func(profile.StackID) uint64
	BySample func(sample int) uint64
}

// Select adds up the view's samples of some events by stack. grouping may be nil.
func (v *View) Select(events []profile.EventID, grouping *Grouping) *Selection {
	selection := &Selection{Totals: make([]profile.Cost, len(v.Events))}
	grouping = cmp.Or(grouping, &Grouping{})
	// Keeping threads apart cuts the batches short, which is wasted if no thread gives a bit.
	if !slices.ContainsFunc(grouping.ByThread, func(bits uint64) bool { return bits != 0 }) {
		grouping = &Grouping{ByStack: grouping.ByStack, BySample: grouping.BySample}
	}
	if seldomRepeat := len(v.Stacks) > 2*v.Samples.Len(); seldomRepeat && grouping.BySample == nil {
		selection.Buckets = v.listSamples(events, grouping, selection.Totals)
	} else {
		selection.Buckets = v.addUpSamples(events, grouping, selection.Totals)
	}
	if grouping.ByStack != nil {
		selection.Buckets = splitBuckets(selection.Buckets, grouping.ByStack)
	}
	return selection
}

func (v *View) addUpSamples(events []profile.EventID, grouping *Grouping, totals []profile.Cost) []Bucket {
	adder := newAdder(len(v.Stacks))
	for b := range v.batches(events, totals, grouping.ByThread != nil) {
		key, stacks := v.keyOf(&b, grouping), v.Samples.Stack[b.first:]
		if grouping.BySample == nil {
			adder.add(key, stacks, &b)
			continue
		}
		for i := range b.periods {
			one := newBatch(&v.Samples, b.first+i, b.periods[i:i+1])
			adder.add(bucketKey{key.event, key.group | grouping.BySample(one.first)}, stacks[i:], &one)
		}
	}
	return adder.buckets
}

// splitBuckets adds to the group of each entry the bits that its stack gives.
func splitBuckets(buckets []Bucket, bitsOf func(profile.StackID) uint64) (split []Bucket) {
	var keys Interner[bucketKey]
	for _, bucket := range buckets {
		for _, weighted := range bucket.Stacks {
			key := bucketKey{bucket.Event, bucket.Group | bitsOf(weighted.Stack)}
			i := keys.ID(key)
			if int(i) == len(split) {
				split = append(split, Bucket{Event: key.event, Group: key.group})
			}
			split[i].Stacks = append(split[i].Stacks, weighted)
		}
	}
	return split
}

func (v *View) keyOf(b *batch, grouping *Grouping) bucketKey {
	key := bucketKey{event: v.Samples.Event[b.first]}
	if grouping.ByThread != nil {
		key.group = grouping.ByThread[v.Samples.Thread[b.first]]
	}
	return key
}

// listSamples gives each sample an entry of its own. Where nearly every sample
// has a stack of its own, looking for equal ones would cost more than it saves.
func (v *View) listSamples(events []profile.EventID, grouping *Grouping, totals []profile.Cost) (buckets []Bucket) {
	indexOf := map[bucketKey]int{}
	var sizes []int
	for b := range v.batches(events, totals, grouping.ByThread != nil) {
		key := v.keyOf(&b, grouping)
		index, known := indexOf[key]
		if !known {
			index, indexOf[key] = len(buckets), len(buckets)
			buckets, sizes = append(buckets, Bucket{Event: key.event, Group: key.group}), append(sizes, 0)
		}
		sizes[index] += len(b.periods)
	}
	for i, size := range sizes {
		buckets[i].Stacks = make([]Weighted, 0, size)
	}
	for b := range v.batches(events, make([]profile.Cost, len(totals)), grouping.ByThread != nil) {
		bucket := &buckets[indexOf[v.keyOf(&b, grouping)]]
		for i, stack := range v.Samples.Stack[b.first:][:len(b.periods)] {
			bucket.Stacks = append(bucket.Stacks, Weighted{stack, b.cost(i)})
		}
	}
	return buckets
}

// ByLocation returns the self cost of each location.
func (v *View) ByLocation(event profile.EventID) []profile.Cost {
	costs, stacks := make([]profile.Cost, len(v.Locations)), v.Stacks
	for b := range v.batches([]profile.EventID{event}, make([]profile.Cost, len(v.Events)), false) {
		for i, stack := range v.Samples.Stack[b.first:][:len(b.periods)] {
			costs[stacks[stack].Location].Add(b.cost(i))
		}
	}
	return costs
}

// EachSample calls visit with each of the view's samples of some events, and with its cost:
// for an interval, only the part within the filter's times. It returns Selection.Totals.
func (v *View) EachSample(events []profile.EventID, visit func(sample int, cost profile.Cost)) (totals []profile.Cost) {
	totals = make([]profile.Cost, len(v.Events))
	for b := range v.batches(events, totals, false) {
		for i := range b.periods {
			visit(b.first+i, b.cost(i))
		}
	}
	return totals
}

// EachOf is EachSample for one event.
func (v *View) EachOf(event profile.EventID, visit func(sample int, cost profile.Cost)) (total profile.Cost) {
	return v.EachSample([]profile.EventID{event}, visit)[event]
}

// Percent returns part as a percentage of whole, or 0 if that is empty.
func Percent(part, whole uint64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
