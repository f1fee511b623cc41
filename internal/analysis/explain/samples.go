package explain

import (
	"cmp"
	"hash/crc64"
	"slices"

	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// gather makes the hits, and reads their stacks.
func (q *inquiry) gather() error {
	selection := q.Select([]profile.EventID{q.event}, nil)
	q.total = selection.Totals[q.event]
	// The ids of stacks and the order of samples depend on how the input was read, and must not decide a tie.
	// The order of digests also brings together the entries of one stack, and equal stacks that have different ids.
	type entry struct {
		digest uint64
		query.Weighted
	}
	var all []entry
	digests := q.digestStacks()
	for _, bucket := range selection.Buckets {
		all = slices.Grow(all, len(bucket.Stacks))
		for _, weighted := range bucket.Stacks {
			all = append(all, entry{digests[weighted.Stack], weighted})
		}
	}
	parallel.Sort(all, func(a, b entry) int { return cmp.Compare(a.digest, b.digest) })
	q.hitOf = make([]int32, len(q.Stacks))
	var room memory.Arena[hit]
	var last *hit
	for i, e := range all {
		if i == 0 || e.digest != all[i-1].digest {
			last = nil
		}
		if q.hitOf[e.Stack] == 0 {
			if last == nil || !q.haveEqualFrames(last.stack, e.Stack) {
				last = room.New(hit{stack: e.Stack})
				q.hits = append(q.hits, last)
			}
			q.hitOf[e.Stack] = int32(len(q.hits))
		}
		q.hitAt(e.Stack).cost.Add(e.Cost)
	}
	q.examined = q.hits.cost()
	q.stacks.readAll(q.hits)
	return q.Err()
}

func (q *inquiry) hitAt(stack profile.StackID) *hit { return q.hits[q.hitOf[stack]-1] }

// digestStacks returns for each stack a number that follows from its frames alone.
func (q *inquiry) digestStacks() []uint64 {
	table, ofModule := crc64.MakeTable(crc64.ECMA), make([]uint64, len(q.Modules.All()))
	for id, m := range q.Modules.All() {
		ofModule[id] = crc64.Checksum([]byte(m.Name), table)
	}
	const golden = 0x9e3779b97f4a7c15
	digests := make([]uint64, len(q.Stacks))
	for id := 1; id < len(digests); id++ {
		at := q.Locations[q.Stacks[id].Location]
		mixed := (digests[q.Stacks[id].Parent] + ofModule[at.Module] + uint64(at.Offset)) * golden
		digests[id] = (mixed ^ mixed>>32) * golden
	}
	return digests
}

func (q *inquiry) haveEqualFrames(a, b profile.StackID) bool {
	for ; a != b; a, b = q.Stacks[a].Parent, q.Stacks[b].Parent {
		if a == profile.NoStack || b == profile.NoStack || q.Locations[q.Leaf(a)] != q.Locations[q.Leaf(b)] {
			return false
		}
	}
	return true
}

// samplesOf returns the rows of some samples.
func (q *inquiry) samplesOf(all hits) (rows []int) {
	wanted := make([]bool, len(q.Stacks))
	for _, h := range all {
		wanted[h.stack] = true
	}
	q.EachOf(q.event, func(row int, _ profile.Cost) {
		if wanted[q.hitAt(q.Samples.Stack[row]).stack] {
			rows = append(rows, row)
		}
	})
	return rows
}

// partOf returns copies of some hits that have only the samples that pass a test.
func (q *inquiry) partOf(all hits, passes func(sample int) bool) (part hits) {
	costs := map[profile.StackID]profile.Cost{}
	q.EachOf(q.event, func(sample int, cost profile.Cost) {
		if passes(sample) {
			stack := q.hitAt(q.Samples.Stack[sample]).stack
			cost.Add(costs[stack])
			costs[stack] = cost
		}
	})
	for _, h := range all {
		if cost := costs[h.stack]; !cost.IsZero() {
			copied := *h
			copied.cost = cost
			part = append(part, &copied)
		}
	}
	return part
}
