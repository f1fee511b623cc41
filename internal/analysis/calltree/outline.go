package calltree

import (
	"container/heap"
	"slices"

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
func (b *Branch) Follow(path []func(*query.Frame) bool, detail Detail) []*Outline {
	var trail []*Outline
	for _, accepts := range path {
		children := b.Children()
		at := slices.IndexFunc(children, func(child *Branch) bool { return accepts(child.Frame) })
		if at < 0 {
			break
		}
		trail, b = append(trail, newSprout(b).Outline), children[at]
	}
	return append(trail, b.outline(detail))
}

// outline expands b, the costliest branches first, until detail is used up.
func (b *Branch) outline(detail Detail) *Outline {
	least := uint64(detail.Share * float64(b.Total.Period))
	top := newSprout(b)
	pending, room := sprouts{top}, detail.Nodes
	for len(pending) > 0 {
		batch := pending.takeCostliest()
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
				grown := newSprout(child)
				parent.Children = append(parent.Children, grown.Outline)
				heap.Push(&pending, grown)
			}
		}
	}
	return top.Outline
}

// sprout is a node of an outline whose children are still to be worked out.
type sprout struct {
	*Outline
	branch *Branch
}

func newSprout(b *Branch) sprout {
	s := sprout{&Outline{Frame: b.Frame, Total: b.Total}, b}
	// Towards the callers, only the first frame is one that samples can land in.
	if !b.isTop && (b.view.direction == Callees || b.isFirst) {
		for _, cursor := range b.cursors {
			s.Self.Add(b.view.tree.Self[cursor.Node])
		}
	}
	return s
}

type sprouts []sprout

// takeCostliest removes those with at least half the greatest cost, to be worked out side by side.
func (s *sprouts) takeCostliest() []sprout {
	var batch []sprout
	for least := (*s)[0].Total.Period / 2; len(*s) > 0 && (*s)[0].Total.Period >= least; {
		batch = append(batch, heap.Pop(s).(sprout))
	}
	return batch
}

func (s sprouts) Len() int           { return len(s) }
func (s sprouts) Less(i, j int) bool { return s[i].Total.Period > s[j].Total.Period }
func (s sprouts) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sprouts) Push(item any)     { *s = append(*s, item.(sprout)) }

func (s *sprouts) Pop() any {
	last := &(*s)[len(*s)-1]
	item := *last
	*last, *s = sprout{}, (*s)[:len(*s)-1]
	return item
}
