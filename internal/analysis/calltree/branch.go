package calltree

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Direction is the way that a branch grows.
type Direction uint8

// The directions.
const (
	Callees Direction = iota
	Callers
)

// Cursor is a node, and the part of its cost that a branch follows.
type Cursor struct {
	Node NodeID
	Cost profile.Cost
}

// Branch is a frame that stands for many nodes of a tree: all calls of one
// function, say. Its children are worked out only when they are asked for.
type Branch struct {
	Frame *query.Frame // nil at the top
	Total profile.Cost

	growth  *growth
	cursors []Cursor
	isTop   bool
	isFirst bool // a child of the top
}

// growth is what all branches below one top share.
type growth struct {
	tree       *Tree
	frames     []*query.Frame // by step
	direction  Direction
	isInferred func(step int32) bool // may be nil
}

// Grow returns a top: a branch whose children are the frames of the cursors' nodes, and
// which grows from them in a direction. frames gives the frame of each step.
// Towards the callees, a cursor must carry its node's total.
func (t *Tree) Grow(frames []*query.Frame, direction Direction, cursors []Cursor) *Branch {
	top := &Branch{growth: &growth{tree: t, frames: frames, direction: direction}, cursors: cursors, isTop: true}
	for _, cursor := range cursors {
		top.Total.Add(cursor.Cost)
	}
	return top
}

// Children returns the branches that grow from b, the costliest first.
func (b *Branch) Children() []*Branch {
	next := b.advance()
	if len(next) == 1 { // as all along a stack that shares nothing
		frame := b.growth.frames[b.growth.tree.Step(next[0].Node)]
		return []*Branch{{Frame: frame, Total: next[0].Cost, growth: b.growth, cursors: next, isFirst: b.isTop}}
	}
	var children []*Branch
	var frames query.Interner[*query.Frame]
	var counts []int
	childOf, last := make([]int32, len(next)), int32(-1)
	for i, cursor := range next {
		if frame := b.growth.frames[b.growth.tree.Step(cursor.Node)]; last < 0 || children[last].Frame != frame {
			last = frames.ID(frame)
			if int(last) == len(children) {
				children = append(children, &Branch{Frame: frame, growth: b.growth, isFirst: b.isTop})
				counts = append(counts, 0)
			}
		}
		children[last].Total.Add(cursor.Cost)
		childOf[i] = last
		counts[last]++
	}
	if len(children) == 1 {
		children[0].cursors = next
		return children
	}
	// The children share one array, since growing one for each is most of the cost of a large tree.
	room := make([]Cursor, len(next))
	for i, child := range children {
		child.cursors, room = room[:0:counts[i]], room[counts[i]:]
	}
	for i, cursor := range next {
		children[childOf[i]].cursors = append(children[childOf[i]].cursors, cursor)
	}
	slices.SortFunc(children, func(x, y *Branch) int {
		if x.Total == y.Total {
			return query.CompareFrames(x.Frame, y.Frame)
		}
		return cmp.Or(cmp.Compare(y.Total.Period, x.Total.Period), cmp.Compare(y.Total.Samples, x.Total.Samples))
	})
	return children
}

// advance returns the cursors one frame on, without those that have no cost.
func (b *Branch) advance() []Cursor {
	tree, next := b.growth.tree, make([]Cursor, 0, len(b.cursors))
	add := func(node NodeID, cost profile.Cost) {
		if node != Root && !cost.IsZero() {
			next = append(next, Cursor{node, cost})
		}
	}
	for _, cursor := range b.cursors {
		switch {
		case b.isTop:
			add(cursor.Node, cursor.Cost)
		case b.growth.direction == Callers:
			add(tree.Parent(cursor.Node), cursor.Cost)
		default:
			for _, child := range tree.Children(cursor.Node) {
				add(child, tree.Total[child])
			}
		}
	}
	return next
}

// Only returns the tree of the stacks that end at the cursors, each with its cursor's cost.
func (t *Tree) Only(cursors []Cursor) *Tree {
	part := &Tree{nodes: make([]profile.Stack, 1), Self: make([]profile.Cost, 1)}
	renamed := map[NodeID]NodeID{Root: Root}
	var path []NodeID
	for _, cursor := range cursors {
		node := cursor.Node
		kept, known := renamed[node]
		for path = path[:0]; !known; kept, known = renamed[node] {
			path, node = append(path, node), t.Parent(node)
		}
		for _, old := range slices.Backward(path) {
			part.nodes = append(part.nodes, profile.Stack{Parent: kept, Location: t.nodes[old].Location})
			part.Self = append(part.Self, profile.Cost{})
			kept = NodeID(len(part.nodes) - 1)
			renamed[old] = kept
		}
		part.Self[kept].Add(cursor.Cost)
	}
	part.finish()
	return part
}

// TopDown returns the top of the whole tree, above its outermost frames.
func (t *Tree) TopDown(frames []*query.Frame) *Branch {
	var cursors []Cursor
	for _, child := range t.Children(Root) {
		cursors = append(cursors, Cursor{child, t.Total[child]})
	}
	return t.Grow(frames, Callees, cursors)
}

// Node is a branch with its children worked out.
type Node struct {
	Frame    *query.Frame
	Total    profile.Cost
	Ending   profile.Cost // of the stacks that go no further
	Inferred profile.Cost // where the frame was restored, and not recorded; see CountingInferred
	Children []*Node      // those that were kept, the costliest first
}

// CountingInferred has Expand fill in Node.Inferred, for all that grows from the same top. It returns b.
func (b *Branch) CountingInferred(isInferred func(step int32) bool) *Branch {
	b.growth.isInferred = isInferred
	return b
}

// Expand works out all of the branches below b that keep accepts.
func (b *Branch) Expand(keep func(child, parent profile.Cost) bool) *Node {
	node := &Node{Frame: b.Frame, Total: b.Total, Ending: b.Total}
	if isInferred := b.growth.isInferred; isInferred != nil && !b.isTop {
		for _, cursor := range b.cursors {
			if isInferred(b.growth.tree.Step(cursor.Node)) {
				node.Inferred.Add(cursor.Cost)
			}
		}
	}
	for _, child := range b.Children() {
		node.Ending.Samples -= child.Total.Samples
		node.Ending.Period -= child.Total.Period
		if keep(child.Total, b.Total) {
			node.Children = append(node.Children, child.Expand(keep))
		}
	}
	return node
}
