package calltree

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Index is all stacks of a recording merged once, without costs. A filter then
// only has to weigh the nodes, which is what lets a front end answer at once.
// It is immutable.
type Index struct {
	// Frames gives the frame of each step. One frame stands for all unnamed addresses of a module.
	Frames []*query.Frame

	subject   *query.Subject
	shape     Tree
	nodeOf    []NodeID // by stack
	outermost []bool   // by node: no caller has the same step
}

// NewIndex merges the stacks of all events.
func NewIndex(s *query.Subject, inlined bool) *Index {
	var frames query.Interner[*query.Frame]
	unnamed := map[*module.Module]*query.Frame{}
	steps := query.Number(s.Frames(inlined), func(frame *query.Frame) int32 {
		if frame.Kind == query.Unnamed {
			if unnamed[frame.Module] == nil {
				unnamed[frame.Module] = frame
			}
			frame = unnamed[frame.Module]
		}
		return frames.ID(frame)
	})
	merger := newMerger(s, steps)
	for id := range profile.StackID(len(s.Stacks)) {
		merger.node(id)
	}
	x := &Index{Frames: frames.Values, subject: s, shape: Tree{nodes: nodesOf(&merger.table)}, nodeOf: merger.nodeOf}
	x.shape.link()

	x.outermost = make([]bool, x.shape.Len())
	onPath := make([]int32, len(x.Frames))
	x.shape.Walk(func(node NodeID) {
		x.outermost[node] = onPath[x.shape.Step(node)] == 0
		onPath[x.shape.Step(node)]++
	}, func(node NodeID) { onPath[x.shape.Step(node)]-- })
	return x
}

// Calls is an index with the costs of some samples. It is immutable.
type Calls struct {
	*Index
	// Event has the base of percentages as its Total.
	Event profile.Event
	tree  Tree
}

// Weigh charges the samples that a filter chooses. A filter on code keeps those that landed in it.
func (x *Index) Weigh(filter *query.Filter, event profile.EventID) *Calls {
	c := &Calls{Index: x, Event: x.subject.Events[event], tree: x.shape}
	self, stacks := make([]profile.Cost, x.shape.Len()), x.subject.Samples.Stack
	c.Event.Total = x.subject.Tally(filter, event, func(i int, cost profile.Cost) { self[x.nodeOf[stacks[i]]].Add(cost) })
	if allowed := x.steps(filter.AllowsFrame); slices.Contains(allowed, false) {
		for node := range self {
			if !x.landsIn(NodeID(node), allowed) {
				self[node] = profile.Cost{}
			}
		}
	}
	c.tree.Self = self
	c.tree.addUp()
	return c
}

func (x *Index) steps(accept func(*query.Frame) bool) []bool {
	accepted := make([]bool, len(x.Frames))
	for step, frame := range x.Frames {
		accepted[step] = accept(frame)
	}
	return accepted
}

// landsIn looks at the frames of a node's own location: from it up to its machine function.
func (x *Index) landsIn(node NodeID, steps []bool) bool {
	for ; node != Root; node = x.shape.Parent(node) {
		step := x.shape.Step(node)
		if steps[step] {
			return true
		}
		if kind := x.Frames[step].Kind; kind == query.Function || kind == query.Unnamed {
			break
		}
	}
	return false
}

// Shown returns the cost of all chosen samples.
func (c *Calls) Shown() profile.Cost { return c.tree.Total[Root] }

// Function is the cost of a frame, wherever it was called from.
type Function struct {
	Frame *query.Frame
	// Self is, for a symbol, that of its instructions, with all that is inlined
	// there. For an inlined function, it is what it has as the innermost frame.
	Self  profile.Cost
	Total profile.Cost // counted once under recursion
}

// Functions returns the frames that have any cost, the one with most of its own first.
func (c *Calls) Functions() []Function {
	functions, isInlined := make([]Function, len(c.Frames)), c.steps(func(f *query.Frame) bool { return f.Kind == query.Source })
	for node := NodeID(1); int(node) < c.tree.Len(); node++ {
		if c.tree.Total[node].IsZero() {
			continue
		}
		function, self := &functions[c.tree.Step(node)], c.tree.Self[node]
		if function.Self.Add(self); c.outermost[node] {
			function.Total.Add(c.tree.Total[node])
		}
		if host := node; !self.IsZero() && isInlined[c.tree.Step(node)] {
			for isInlined[c.tree.Step(host)] {
				host = c.tree.Parent(host)
			}
			functions[c.tree.Step(host)].Self.Add(self)
		}
	}
	for step, frame := range c.Frames {
		functions[step].Frame = frame
	}
	functions = slices.DeleteFunc(functions, func(f Function) bool { return f.Total.IsZero() })
	slices.SortFunc(functions, func(a, b Function) int {
		if order := cmp.Or(cmp.Compare(b.Self.Period, a.Self.Period), cmp.Compare(b.Total.Period, a.Total.Period)); order != 0 {
			return order
		}
		return query.CompareFrames(a.Frame, b.Frame)
	})
	return functions
}

// Through returns the cost of the stacks that hold a frame that accept takes.
func (c *Calls) Through(accept func(*query.Frame) bool) profile.Cost {
	var cost profile.Cost
	accepted, within := c.steps(accept), make([]bool, c.tree.Len())
	for node := NodeID(1); int(node) < c.tree.Len(); node++ {
		if within[node] = within[c.tree.Parent(node)] || accepted[c.tree.Step(node)]; within[node] {
			cost.Add(c.tree.Self[node])
		}
	}
	return cost
}

// View returns the top of a tree. With no focus that is the top-down tree, towards
// the callees, or the bottom-up one. With a focus, the top's only child is that frame.
func (c *Calls) View(direction Direction, focus *query.Frame) *Branch {
	if focus == nil && direction == Callees {
		return c.tree.TopDown(c.Frames)
	}
	var cursors []Cursor
	if focus == nil {
		cursors = make([]Cursor, 0, min(uint64(c.tree.Len()), c.Shown().Samples))
	}
	for node := NodeID(1); int(node) < c.tree.Len(); node++ {
		switch {
		case focus == nil && !c.tree.Self[node].IsZero():
			cursors = append(cursors, Cursor{node, c.tree.Self[node]})
		case focus != nil && c.outermost[node] && c.Frames[c.tree.Step(node)] == focus:
			cursors = append(cursors, Cursor{node, c.tree.Total[node]})
		}
	}
	return c.tree.View(c.Frames, direction, cursors)
}
