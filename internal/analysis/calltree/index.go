package calltree

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Index is all stacks of a view merged once, without costs. Another range of time or another
// thread then only has to weigh the nodes, which is what lets a front end answer at once.
// It is immutable.
type Index struct {
	// Frames gives the frame of each step. One frame stands for all bare addresses of a module.
	Frames []*query.Frame

	shape  Tree
	nodeOf []NodeID // by stack
}

type indexKey struct{}

// IndexOf returns the index of a view's stacks. The first call is the slow one.
func IndexOf(v *query.View) (*Index, error) {
	return query.Remember(v, indexKey{}, func() *Index {
		var frames query.Interner[*query.Frame]
		merger := newMerger(v, query.Number(v.Frames(), func(frame *query.Frame) int32 { return frames.ID(v.Grouped(frame)) }))
		for id := range profile.StackID(len(v.Stacks)) {
			if merger.isGivenUp(int(id)) {
				return nil
			}
			merger.node(id)
		}
		x := &Index{Frames: frames.Values, shape: Tree{nodes: nodesOf(&merger.table)}, nodeOf: merger.nodeOf}
		x.shape.link()
		return x
	})
}

// Calls is the tree of all of a view's samples of one event. It is immutable.
type Calls struct {
	*Index
	// Event has the base of percentages as its Total.
	Event profile.Event
	tree  Tree
}

// NewCalls weighs the index with the samples of the view's main event.
func NewCalls(v *query.View) (*Calls, error) {
	x, err := IndexOf(v)
	if err != nil {
		return nil, err
	}
	event := v.MainEvent()
	c := &Calls{Index: x, Event: v.Events[event], tree: x.shape}
	self, stacks := make([]profile.Cost, x.shape.Len()), v.Samples.Stack
	c.Event.Total = v.EachOf(event, func(i int, cost profile.Cost) { self[x.nodeOf[stacks[i]]].Add(cost) })
	c.tree.Self = self
	c.tree.addUp()
	return c, v.Err()
}

func (c *Calls) outermost(accept func(*query.Frame) bool) []Cursor {
	keys := slices.Repeat([]StepKeys{{NoKey, NoKey}}, len(c.Frames))
	for step, frame := range c.Frames {
		if accept(frame) {
			keys[step][0] = 0
		}
	}
	return c.tree.Outermost(keys, 1)[0]
}

// Top returns the top of a tree. With no focus that is the top-down tree, towards
// the callees, or the bottom-up one. With a focus, the top's only child is that frame.
func (c *Calls) Top(direction Direction, focus *query.Frame) *Branch {
	switch {
	case focus != nil && direction == Callers:
		return c.tree.Grow(c.Frames, direction, c.tree.Innermost(func(step int32) bool { return c.Frames[step] == focus }))
	case focus != nil:
		return c.tree.Grow(c.Frames, direction, c.outermost(func(f *query.Frame) bool { return f == focus }))
	case direction == Callees:
		return c.tree.TopDown(c.Frames)
	}
	cursors := make([]Cursor, 0, min(uint64(c.tree.Len()), c.tree.Total[Root].Samples))
	for node := NodeID(1); int(node) < c.tree.Len(); node++ {
		if !c.tree.Self[node].IsZero() {
			cursors = append(cursors, Cursor{node, c.tree.Self[node]})
		}
	}
	return c.tree.Grow(c.Frames, Callers, cursors)
}
