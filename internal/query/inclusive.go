package query

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
)

// KeyCost is a share of the cost of a key.
type KeyCost struct {
	Key  int32
	Cost profile.Cost
}

// GroupCosts is shares of the cost within one group, at most one for each key.
type GroupCosts struct {
	Group  uint64
	Shares []KeyCost
}

// InclusiveCosts charges each sample once to every key that a location of its stack has,
// however often the key recurs. Keys are below keyCount; negative ones are passed over.
// The result is by event. A group can have several entries in it, which add up.
func (v *View) InclusiveCosts(buckets []Bucket, keys *PerLocation[int32], keyCount int) [][]GroupCosts {
	const chunkSize = 8192 // stacks: enough to outweigh handing them out
	type chunk struct {
		bucket *Bucket
		stacks []Weighted
	}
	var chunks []chunk
	for i, bucket := range buckets {
		for from := 0; from < len(bucket.Stacks); from += chunkSize {
			chunks = append(chunks, chunk{&buckets[i], bucket.Stacks[from:min(from+chunkSize, len(bucket.Stacks))]})
		}
	}
	distinct := newDistinctKeys(keys)
	counters := make([]*counter, parallel.Workers(len(chunks)))
	for i := range counters {
		counters[i] = &counter{cells: make([]cell, keyCount), flushed: make([][]GroupCosts, len(v.Events))}
	}
	parallel.EachOn(len(counters), len(chunks), func(worker, i int) {
		if v.Err() != nil {
			return
		}
		c := counters[worker]
		if c.bucket != chunks[i].bucket {
			c.flush()
			c.bucket = chunks[i].bucket
		}
		c.count(v.Stacks, distinct, chunks[i].stacks)
	})
	result := make([][]GroupCosts, len(v.Events))
	for _, c := range counters {
		c.flush()
		for event, shares := range c.flushed {
			result[event] = append(result[event], shares...)
		}
	}
	return result
}

// distinctKeys holds each location's keys once. Most locations have just one, which then takes one read.
type distinctKeys struct {
	only  []int32   // by location: its key, or ^i for lists[i]
	lists [][]int32 // the first is empty
}

func newDistinctKeys(keys *PerLocation[int32]) *distinctKeys {
	d := &distinctKeys{only: make([]int32, len(keys.spans)), lists: [][]int32{nil}}
	var items []int32
	for location := range d.only {
		start := len(items)
		for _, key := range keys.At(profile.LocationID(location)) {
			if key >= 0 && !slices.Contains(items[start:], key) {
				items = append(items, key)
			}
		}
		switch len(items) - start {
		case 0:
			d.only[location] = ^0
		case 1:
			d.only[location], items = items[start], items[:start]
		default:
			d.only[location], d.lists = ^int32(len(d.lists)), append(d.lists, items[start:])
		}
	}
	return d
}

// counter is the state of one worker.
type counter struct {
	bucket    *Bucket
	cells     []cell
	touched   []int32
	visit     uint64         // numbers the stacks, so that a cell knows whether this one has counted
	flushedAt uint64         // the last visit before touched was emptied
	flushed   [][]GroupCosts // by event
	_         [64]byte       // keeps two workers off one cache line
}

type cell struct {
	cost  profile.Cost
	visit uint64
}

func (c *counter) count(stacks []profile.Stack, keys *distinctKeys, batch []Weighted) {
	only, cells := keys.only, c.cells
	for _, weighted := range batch {
		c.visit++
		visit, cost := c.visit, weighted.Cost
		for id := weighted.Stack; id != profile.NoStack; {
			stack := stacks[id]
			id = stack.Parent
			if key := only[stack.Location]; key >= 0 && cells[key].visit > c.flushedAt {
				cells[key].charge(visit, cost)
			} else {
				c.chargeSlowly(keys, key, cost)
			}
		}
	}
}

// chargeSlowly is for a list of keys, and for a key that has no cost yet.
func (c *counter) chargeSlowly(keys *distinctKeys, keyOrList int32, cost profile.Cost) {
	list := []int32{keyOrList}
	if keyOrList < 0 {
		list = keys.lists[^keyOrList]
	}
	for _, key := range list {
		if c.cells[key].visit <= c.flushedAt {
			c.touched = append(c.touched, key)
		}
		c.cells[key].charge(c.visit, cost)
	}
}

func (c *cell) charge(visit uint64, cost profile.Cost) {
	// Recursion is hard to predict, so a mask of all ones or all zeros takes the place of a branch.
	var once uint64
	if c.visit != visit {
		once = ^once
	}
	c.visit = visit
	c.cost.Samples += cost.Samples & once
	c.cost.Period += cost.Period & once
}

func (c *counter) flush() {
	if len(c.touched) == 0 {
		return
	}
	shares := make([]KeyCost, len(c.touched))
	for i, key := range c.touched {
		shares[i] = KeyCost{key, c.cells[key].cost}
		c.cells[key].cost = profile.Cost{}
	}
	c.flushed[c.bucket.Event] = append(c.flushed[c.bucket.Event], GroupCosts{c.bucket.Group, shares})
	c.touched, c.flushedAt = c.touched[:0], c.visit
}
