package hotlens

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// TreeOptions describe a call tree. For the tree below one function, use [Filter.ShowFrom].
type TreeOptions struct {
	// BottomUp starts at the frames where samples landed, and goes on to their callers.
	BottomUp bool
	// MinPercent leaves out the nodes below this percentage of the event's total.
	// With 0, a large profile can give millions of nodes.
	MinPercent float64
}

// Tree is all stacks merged, as a flame graph shows them.
type Tree struct {
	Event    Event
	Roots    []*Node // the costliest first
	Warnings []string
}

// Node is a frame, as reached by one path from a root.
type Node struct {
	Frame
	// Total is the cost of the stacks that take this path, and Ending of those that go no further.
	// From the top down, Ending is the frame's self cost on this path.
	Total, Ending Cost
	Children      []*Node // the costliest first
}

// Tree merges the view's stacks.
func (v *View) Tree(ctx context.Context, options TreeOptions) (*Tree, error) {
	calls, err := v.explorer.Calls(ctx, v.filter)
	if err != nil {
		return nil, err
	}
	direction := calltree.Callees
	if options.BottomUp {
		direction = calltree.Callers
	}
	top := calls.Top(direction, nil).Expand(func(child, _ profile.Cost) bool {
		return query.Percent(child.Period, calls.Event.Total.Period) >= options.MinPercent && ctx.Err() == nil
	})
	// This also fails if the context has ended, and the tree is cut short.
	warnings, err := v.Warnings(ctx)
	if err != nil {
		return nil, err
	}
	return &Tree{Event: newEvent(calls.Event), Roots: convert(top.Children, newNode), Warnings: warnings}, nil
}

func newNode(n *calltree.Node) *Node {
	return &Node{Frame: newFrame(n.Frame), Total: Cost(n.Total), Ending: Cost(n.Ending), Children: convert(n.Children, newNode)}
}
