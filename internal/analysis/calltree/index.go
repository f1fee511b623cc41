package calltree

import (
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
	// A filter often leaves few samples. A tree of only their stacks is then far smaller than costs for all nodes.
	const nodesForEachOfFew = 128
	var few []Cursor
	stacks, most := v.Samples.Stack, x.shape.Len()/nodesForEachOfFew
	c.Event.Total = v.EachOf(event, func(i int, cost profile.Cost) {
		node := x.nodeOf[stacks[i]]
		switch {
		case c.tree.Self != nil:
			c.tree.Self[node].Add(cost)
		case len(few) < most:
			few = append(few, Cursor{node, cost})
		default:
			c.tree.Self = make([]profile.Cost, x.shape.Len())
			for _, sample := range append(few, Cursor{node, cost}) {
				c.tree.Self[sample.Node].Add(sample.Cost)
			}
		}
	})
	if c.tree.Self == nil {
		c.tree = *x.shape.Only(few)
	} else {
		c.tree.addUp()
	}
	return c, v.Err()
}

func (c *Calls) stepsOf(focus *query.Frame) []bool {
	accepted := make([]bool, len(c.Frames))
	for step, frame := range c.Frames {
		accepted[step] = frame == focus
	}
	return accepted
}

// Top returns the top of a tree. With no focus that is the top-down tree, towards
// the callees, or the bottom-up one. With a focus, the top's only child is that frame.
func (c *Calls) Top(direction Direction, focus *query.Frame) *Branch {
	switch {
	case focus != nil && direction == Callers:
		return c.tree.Grow(c.Frames, direction, c.tree.Innermost(c.stepsOf(focus)))
	case focus != nil:
		return c.tree.Grow(c.Frames, direction, c.tree.outermostOf(c.stepsOf(focus)))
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
