package calltree

import (
	"container/heap"
	"context"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Outline is as much of a branch as is worth drawing.
type Outline struct {
	Frame    *query.Frame
	Total    profile.Cost
	Self     profile.Cost // of the samples that landed in the frame, by this way
	Children []*Outline   // the costliest first
	// Omitted counts the children that were left out, and OmittedCost adds them up.
	Omitted     int
	OmittedCost profile.Cost
}

// Detail bounds an outline.
type Detail struct {
	Nodes int     // about how many it may have; the costliest are kept
	Share float64 // of the top's cost, below which a branch is left out
	Wide  bool    // keep all of the top's own children, on top of the rest
}

// Follow walks down from b, at each step to the child that the path accepts, for as
// long as there is one. It returns b and each branch on the way; only the last has children.
func (b *Branch) Follow(ctx context.Context, path []func(*query.Frame) bool, detail Detail) []*Outline {
	var trail []*Outline
	for _, accepts := range path {
		child := b.child(accepts)
		if child == nil {
			break
		}
		trail, b = append(trail, newPending(b).Outline), child
	}
	return append(trail, b.outline(ctx, detail))
}

// outline expands b, the costliest branches first, until detail is used up.
func (b *Branch) outline(ctx context.Context, detail Detail) *Outline {
	least := uint64(detail.Share * float64(b.Total.Period))
	top := newPending(b)
	queue, room := pendingHeap{top}, detail.Nodes
	for len(queue) > 0 && ctx.Err() == nil {
		batch := queue.takeCostliest()
		children := make([][]*Branch, len(batch))
		parallel.Each(len(batch), func(_, i int) { children[i] = batch[i].branch.Children() })
		for i, parent := range batch {
			for _, child := range children[i] {
				if room > 0 && child.Total.Period >= least {
					room--
				} else if !detail.Wide || parent.Outline != top.Outline {
					parent.Omitted++
					parent.OmittedCost.Add(child.Total)
					continue
				}
				grown := newPending(child)
				parent.Children = append(parent.Children, grown.Outline)
				heap.Push(&queue, grown)
			}
		}
	}
	return top.Outline
}

// pending is a node of an outline whose children are still to be worked out.
type pending struct {
	*Outline
	branch *Branch
}

func newPending(b *Branch) pending {
	s := pending{&Outline{Frame: b.Frame, Total: b.Total}, b}
	// Towards the callers, only the first frame is one that samples can land in.
	if !b.isTop && (b.growth.direction == Callees || b.isFirst) {
		for _, cursor := range b.cursors {
			s.Self.Add(b.growth.tree.Self[cursor.Node])
		}
	}
	return s
}

// pendingHeap has the costliest on top.
type pendingHeap []pending

// takeCostliest removes those with at least half the greatest cost, to be worked out side by side.
func (s *pendingHeap) takeCostliest() []pending {
	var batch []pending
	for least := (*s)[0].Total.Period / 2; len(*s) > 0 && (*s)[0].Total.Period >= least; {
		batch = append(batch, heap.Pop(s).(pending))
	}
	return batch
}

func (s pendingHeap) Len() int           { return len(s) }
func (s pendingHeap) Less(i, j int) bool { return s[i].Total.Period > s[j].Total.Period }
func (s pendingHeap) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *pendingHeap) Push(item any)     { *s = append(*s, item.(pending)) }

func (s *pendingHeap) Pop() any {
	last := &(*s)[len(*s)-1]
	item := *last
	*last, *s = pending{}, (*s)[:len(*s)-1]
	return item
}
