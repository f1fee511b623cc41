package query

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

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

// turnTo makes a key's bucket the last one.
func (a *adder) turnTo(key bucketKey, stack profile.StackID) {
	if a.last != 0 && key == a.lastKey {
		return
	}
	a.lastKey = key
	// Groups that change with every sample, as types do, mostly go with the stack. That spares the map.
	if known := a.first[stack].bucket; known != 0 && key == (bucketKey{a.buckets[known-1].Event, a.buckets[known-1].Group}) {
		a.last = known
		return
	}
	if a.last = a.byKey[key]; a.last == 0 {
		a.buckets = append(a.buckets, Bucket{Event: key.event, Group: key.group})
		a.last = uint32(len(a.buckets))
		a.byKey[key] = a.last
	}
}

// add takes the stacks of a batch's samples.
func (a *adder) add(key bucketKey, stacks []profile.StackID, b *batch) {
	a.turnTo(key, stacks[0])
	last, first, entries := a.last, a.first, a.buckets[a.last-1].Stacks
	for i, stack := range stacks[:len(b.periods)] {
		ref := first[stack]
		if ref.bucket != last {
			ref.index = a.indexOf(stack)
			entries = a.buckets[last-1].Stacks
		}
		entries[ref.index].Cost.Add(b.cost(i))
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
