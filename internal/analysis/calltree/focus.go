package calltree

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// callsOf returns the nodes that have an accepted step and any cost, each with its total. For each, outer has
// the index of the nearest of them among its callers, or -1. One pass in the order of memory is far faster than Walk.
func (t *Tree) callsOf(accepted []bool) (calls []Cursor, outer []int32) {
	nearest := make([]int32, len(t.nodes)) // 1 + the index of the node itself, or of its nearest caller
	for node := 1; node < len(t.nodes); node++ {
		edge := t.nodes[node]
		above := nearest[edge.Parent]
		if accepted[edge.Location] && !t.Total[node].IsZero() {
			calls, outer = append(calls, Cursor{NodeID(node), t.Total[node]}), append(outer, above-1)
			above = int32(len(calls))
		}
		nearest[node] = above
	}
	return calls, outer
}

// Innermost returns the nodes whose step is accepted, each with the cost of the stacks in which it is the last such.
// Under recursion, the callers of those are the direct ones, and each sample still counts once.
func (t *Tree) Innermost(acceptedSteps []bool) []Cursor {
	calls, outer := t.callsOf(acceptedSteps)
	for i, call := range calls {
		if outer[i] >= 0 {
			cost := &calls[outer[i]].Cost
			cost.Samples -= t.Total[call.Node].Samples
			cost.Period -= t.Total[call.Node].Period
		}
	}
	return slices.DeleteFunc(calls, func(c Cursor) bool { return c.Cost.IsZero() })
}

// outermostOf is Outermost for a single key, which the accepted steps have.
func (t *Tree) outermostOf(acceptedSteps []bool) (outermost []Cursor) {
	calls, outer := t.callsOf(acceptedSteps)
	for i, call := range calls {
		if outer[i] < 0 {
			outermost = append(outermost, call)
		}
	}
	return outermost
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
