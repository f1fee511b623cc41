// Package calltree is the engine behind every tree and flame graph. A Tree is stacks merged from
// the outermost frame down, and a Branch grows from any of its nodes towards callers or callees.
package calltree

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// NodeID is an index into a Tree. A parent's is lower than its children's.
type NodeID = profile.StackID

// Root is the node above the outermost frames.
const Root NodeID = profile.NoStack

// Tree is a set of stacks merged from the outermost frame down. Its edges are
// steps: numbers that the caller gives to frames, as finely as it wants to tell them apart.
type Tree struct {
	Self, Total []profile.Cost // by node

	nodes      []profile.Stack // with a step in place of each location
	firstChild []uint32        // by node, into children; one more at the end
	children   []NodeID
}

// merger gives stacks that take the same steps one node.
type merger struct {
	ctx     context.Context
	stacks  []profile.Stack
	steps   *query.PerLocation[int32] // if nil, each location is a step
	table   profile.StackTable
	nodeOf  []NodeID // by stack; Root until it is merged
	pending []profile.StackID
}

func (m *merger) node(stack profile.StackID) NodeID {
	for m.pending = m.pending[:0]; stack != profile.NoStack && m.nodeOf[stack] == Root; stack = m.stacks[stack].Parent {
		m.pending = append(m.pending, stack)
	}
	node := m.nodeOf[stack]
	for _, id := range slices.Backward(m.pending) {
		if location := m.stacks[id].Location; m.steps == nil {
			node = m.table.Intern(profile.Stack{Parent: node, Location: location})
		} else {
			for _, step := range m.steps.At(location) {
				node = m.table.Intern(profile.Stack{Parent: node, Location: profile.LocationID(step)})
			}
		}
		m.nodeOf[id] = node
	}
	return node
}

// Builder builds trees one after another.
type Builder struct{ merger }

// NewBuilder returns a builder for the given steps of each location, outermost first.
// Every location must have at least one.
func NewBuilder(v *query.View, steps *query.PerLocation[int32]) *Builder {
	return &Builder{newMerger(v, steps)}
}

func newMerger(v *query.View, steps *query.PerLocation[int32]) merger {
	return merger{ctx: v.Context(), stacks: v.Stacks, steps: steps, nodeOf: make([]NodeID, len(v.Stacks))}
}

// Outlive lets the builder go on after its view's context has ended.
func (b *Builder) Outlive() { b.ctx = context.WithoutCancel(b.ctx) }

// isGivenUp looks at the context about once a millisecond, as a loop counts through stacks.
func (m *merger) isGivenUp(count int) bool {
	const stacksBetweenChecks = 1 << 12
	return count%stacksBetweenChecks == 0 && m.ctx.Err() != nil
}

// Build merges stacks. If the view's context ends, the tree lacks some.
func (b *Builder) Build(stacks []query.Weighted) *Tree {
	for i, weighted := range stacks {
		if b.isGivenUp(i) {
			stacks = stacks[:i]
			break
		}
		b.node(weighted.Stack)
	}
	t := &Tree{nodes: nodesOf(&b.table)}
	t.Self = make([]profile.Cost, len(t.nodes))
	for _, weighted := range stacks {
		t.Self[b.nodeOf[weighted.Stack]].Add(weighted.Cost)
	}
	// Forgetting only what was merged keeps many small trees cheap.
	b.table = profile.StackTable{}
	for _, weighted := range stacks {
		for id := weighted.Stack; b.nodeOf[id] != Root; id = b.stacks[id].Parent {
			b.nodeOf[id] = Root
		}
	}
	t.finish()
	return t
}

// nodesOf returns at least the root.
func nodesOf(table *profile.StackTable) []profile.Stack {
	if len(table.Stacks) == 0 {
		return make([]profile.Stack, 1)
	}
	return table.Stacks
}

func (t *Tree) finish() {
	t.addUp()
	t.link()
}

func (t *Tree) addUp() {
	t.Total = slices.Clone(t.Self)
	for node := len(t.nodes) - 1; node > 0; node-- {
		t.Total[t.nodes[node].Parent].Add(t.Total[node])
	}
}

func (t *Tree) link() {
	t.firstChild, t.children = make([]uint32, len(t.nodes)+1), make([]NodeID, len(t.nodes)-1)
	for node := len(t.nodes) - 1; node > 0; node-- {
		t.firstChild[t.nodes[node].Parent]++
	}
	for node := range t.nodes {
		t.firstChild[node+1] += t.firstChild[node]
	}
	// Each entry now holds the end of its node's children, and counts down to their start.
	for node := len(t.nodes) - 1; node > 0; node-- {
		next := &t.firstChild[t.nodes[node].Parent]
		*next--
		t.children[*next] = NodeID(node)
	}
}

// Len returns the number of nodes, the root included.
func (t *Tree) Len() int { return len(t.nodes) }

// Step returns the step that leads to a node.
func (t *Tree) Step(node NodeID) int32 { return int32(t.nodes[node].Location) }

// Parent returns the node of the caller.
func (t *Tree) Parent(node NodeID) NodeID { return t.nodes[node].Parent }

// Children returns the nodes of the callees. The caller may reorder them.
func (t *Tree) Children(node NodeID) []NodeID {
	return t.children[t.firstChild[node]:t.firstChild[node+1]]
}

// Walk visits all nodes that have any cost but the root, depth first. Stacks can be deep, so it does not recurse.
func (t *Tree) Walk(enter, leave func(NodeID)) {
	pending := [][]NodeID{t.Children(Root)}
	for node := Root; ; {
		top := &pending[len(pending)-1]
		switch {
		case len(*top) > 0:
			next := (*top)[0]
			*top = (*top)[1:]
			if !t.Total[next].IsZero() {
				node = next
				enter(node)
				pending = append(pending, t.Children(node))
			}
		case node == Root:
			return
		default:
			leave(node)
			node, pending = t.Parent(node), pending[:len(pending)-1]
		}
	}
}
