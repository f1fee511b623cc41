package calltree

import (
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// innermost returns the nodes of a frame, each with the cost of the stacks in which it is the frame's last call.
// Under recursion, the callers of those are the direct ones, and each sample still counts once.
func (c *Calls) innermost(frame *query.Frame) []Cursor {
	var cursors []Cursor
	var onPath []int // into cursors
	c.tree.Walk(func(node NodeID) {
		if c.Frames[c.tree.Step(node)] != frame {
			return
		}
		total := c.tree.Total[node]
		if len(onPath) > 0 {
			outer := &cursors[onPath[len(onPath)-1]].Cost
			outer.Samples -= total.Samples
			outer.Period -= total.Period
		}
		onPath = append(onPath, len(cursors))
		cursors = append(cursors, Cursor{node, total})
	}, func(node NodeID) {
		if c.Frames[c.tree.Step(node)] == frame {
			onPath = onPath[:len(onPath)-1]
		}
	})
	return cursors
}

// Matches follows a path as Follow does. It returns the cost of the branch that it reaches, and the part of that
// whose stacks have a frame that accept takes: on the way there, or beyond.
func (b *Branch) Matches(path []func(*query.Frame) bool, accept func(*query.Frame) bool) (matched, whole profile.Cost) {
	isOnWay := false
	for _, accepts := range path {
		child := b.child(accepts)
		if child == nil {
			break
		}
		b, isOnWay = child, isOnWay || accept(child.Frame)
	}
	if isOnWay {
		return b.Total, b.Total
	}
	tree, accepted := b.growth.tree, make([]bool, len(b.growth.frames))
	for step, frame := range b.growth.frames {
		accepted[step] = accept(frame)
	}
	pending := b.advance()
	if b.growth.direction == Callers {
		isReached := make([]bool, tree.Len()) // through an accepted frame
		for node := Root + 1; int(node) < tree.Len(); node++ {
			isReached[node] = accepted[tree.Step(node)] || isReached[tree.Parent(node)]
		}
		for _, cursor := range pending {
			if isReached[cursor.Node] {
				matched.Add(cursor.Cost)
			}
		}
		return matched, b.Total
	}
	for len(pending) > 0 {
		cursor := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if accepted[tree.Step(cursor.Node)] {
			matched.Add(cursor.Cost)
			continue
		}
		for _, child := range tree.Children(cursor.Node) {
			if !tree.Total[child].IsZero() {
				pending = append(pending, Cursor{child, tree.Total[child]})
			}
		}
	}
	return matched, b.Total
}

// child returns the first child whose frame is accepted, or nil.
func (b *Branch) child(accept func(*query.Frame) bool) *Branch {
	for _, child := range b.Children() {
		if accept(child.Frame) {
			return child
		}
	}
	return nil
}
