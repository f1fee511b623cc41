package calltree

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Innermost returns the nodes whose step is accepted, each with the cost of the stacks in which it is the last such.
// Under recursion, the callers of those are the direct ones, and each sample still counts once.
func (t *Tree) Innermost(accept func(step int32) bool) []Cursor {
	var cursors []Cursor
	var onPath []int // into cursors
	t.Walk(func(node NodeID) {
		if !accept(t.Step(node)) {
			return
		}
		total := t.Total[node]
		if len(onPath) > 0 {
			outer := &cursors[onPath[len(onPath)-1]].Cost
			outer.Samples -= total.Samples
			outer.Period -= total.Period
		}
		onPath = append(onPath, len(cursors))
		cursors = append(cursors, Cursor{node, total})
	}, func(node NodeID) {
		if accept(t.Step(node)) {
			onPath = onPath[:len(onPath)-1]
		}
	})
	return slices.DeleteFunc(cursors, func(c Cursor) bool { return c.Cost.IsZero() })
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
