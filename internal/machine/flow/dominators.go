package flow

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Dominators is the dominator tree of a graph. One block dominates another if every
// path from the entry to the other passes it. Code that the entry does not reach, such
// as the handler of an exception, forms trees of its own.
type Dominators struct {
	// Vertices are first the graph's blocks, by their indices. Those after them have no
	// instructions: Start, and a hub for each set of indirect jumps that share their targets.
	// Without hubs, an interpreter would have an edge from every opcode to every other.
	Vertices []Vertex
	// Order is a reverse postorder from Start, then from each block that nothing reaches.
	// A vertex thus follows its dominator.
	Order []int32
	Start int32 // leads to the entry

	graph    *Graph
	subtrees []Subtree
}

// Vertex is a block, the start or a hub.
type Vertex struct {
	// Preds leaves out the edges from other trees: padding never runs, and a
	// handler that rejoins the function brings no values that the analysis knows.
	Preds, Succs []int32
	Rank         int32 // its position in Order
	Dominator    int32 // the nearest; -1 for the root of a tree
}

// NewDominators returns the dominators of a graph that has at least one instruction.
func NewDominators(g *Graph, abi *arch.ABI) *Dominators {
	d := new(Dominators)
	d.Rebuild(g, abi)
	return d
}

// Rebuild is NewDominators in the memory of a tree that is no longer in use.
func (d *Dominators) Rebuild(g *Graph, abi *arch.ABI) {
	most := len(g.Blocks) + len(g.Tables) + 2 // the start, and the hub of the jumps with no table
	d.graph = g
	d.Vertices = slices.Grow(d.Vertices[:0], most)
	d.Order = slices.Grow(d.Order[:0], most)
	for b := range g.Blocks {
		d.addVertex(g.Blocks[b].Succs)
	}
	d.Start = d.addVertex([]int32{g.Entry})
	d.addHubs(abi)
	d.sortVertices()
	d.findDominators()
	d.numberSubtrees()
}

func (d *Dominators) addVertex(succs []int32) int32 {
	d.Vertices = append(d.Vertices, Vertex{Succs: succs})
	return int32(len(d.Vertices) - 1)
}

func (d *Dominators) addHubs(abi *arch.ABI) {
	g := d.graph
	hubs := map[addr.ELF][]int32{}
	for _, table := range g.Tables {
		from := g.BlockOf(table.Jump)
		hub := hubs[table.Addr]
		if hub == nil || !slices.Equal(d.Vertices[hub[0]].Succs, d.Vertices[from].Succs) {
			hub = []int32{d.addVertex(d.Vertices[from].Succs)}
			hubs[table.Addr] = hub
		}
		d.Vertices[from].Succs = hub
	}
	// A jump whose table was not found may lead to any code that nothing else reaches.
	var unknown []int32
	for b := range g.Blocks {
		if block := &g.Blocks[b]; block.Unresolved && !popsFrame(g.Insts[block.First:block.End], abi) {
			if unknown == nil {
				unknown = []int32{d.addVertex(orphans(g))}
			}
			d.Vertices[b].Succs = unknown
		}
	}
}

// popsFrame reports whether a block moves the stack pointer, as it does before a tail call.
func popsFrame(insts []disasm.Inst, abi *arch.ABI) bool {
	return slices.ContainsFunc(insts, func(in disasm.Inst) bool { return in.Flow == disasm.FlowNext && in.Writes.Has(abi.StackPointer) })
}

// orphans returns the blocks that have no predecessor and are more than padding.
func orphans(g *Graph) []int32 {
	var found []int32
	isCode := func(in disasm.Inst) bool { return in.Op != disasm.OpNop && in.Flow != disasm.FlowTrap }
	for b := range g.Blocks {
		if block := &g.Blocks[b]; len(block.Preds) == 0 && int32(b) != g.Entry && slices.ContainsFunc(g.Insts[block.First:block.End], isCode) {
			found = append(found, int32(b))
		}
	}
	return found
}

// sortVertices fills in Order, ranks and predecessors. It leaves in each Dominator the root of the vertex's tree.
func (d *Dominators) sortVertices() {
	type visit struct{ vertex, next int32 }
	var stack []visit
	seen := make([]bool, len(d.Vertices))
	predCounts := make([]int32, len(d.Vertices))
	edges := 0
	search := func(root int32) {
		if seen[root] {
			return
		}
		first := len(d.Order)
		seen[root] = true
		for stack = append(stack, visit{vertex: root}); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if succs := d.Vertices[top.vertex].Succs; int(top.next) < len(succs) {
				to := succs[top.next]
				top.next++
				predCounts[to]++
				edges++
				if !seen[to] {
					seen[to] = true
					stack = append(stack, visit{vertex: to})
				}
				continue
			}
			d.Order = append(d.Order, top.vertex)
			stack = stack[:len(stack)-1]
		}
		slices.Reverse(d.Order[first:])
		for i := first; i < len(d.Order); i++ {
			d.Vertices[d.Order[i]].Rank = int32(i)
			d.Vertices[d.Order[i]].Dominator = root
		}
	}
	search(d.Start)
	for _, b := range orphans(d.graph) {
		search(b)
	}
	for v := range d.Vertices {
		search(int32(v))
	}
	preds := make([]int32, edges)
	for v, n := range predCounts {
		d.Vertices[v].Preds, preds = preds[:0:n], preds[n:]
	}
	for _, v := range d.Order {
		root := d.Vertices[v].Dominator
		for _, to := range d.Vertices[v].Succs {
			if d.Vertices[to].Dominator == root && to != root {
				d.Vertices[to].Preds = append(d.Vertices[to].Preds, v)
			}
		}
	}
}

// findDominators follows Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
func (d *Dominators) findDominators() {
	for v := range d.Vertices {
		d.Vertices[v].Dominator = -1
	}
	for changed, firstPass := true, true; changed; firstPass = false {
		changed = false
		for _, v := range d.Order {
			vertex, common := &d.Vertices[v], int32(-1)
			for _, pred := range vertex.Preds {
				if common < 0 {
					common = pred
				} else if !firstPass || d.Vertices[pred].Rank < vertex.Rank {
					common = d.commonDominator(common, pred)
				}
			}
			changed = changed || common != vertex.Dominator
			vertex.Dominator = common
		}
	}
}

func (d *Dominators) commonDominator(a, b int32) int32 {
	for a != b {
		if d.Vertices[a].Rank > d.Vertices[b].Rank {
			a = d.Vertices[a].Dominator
		} else {
			b = d.Vertices[b].Dominator
		}
	}
	return a
}

// Subtree is the vertices that one dominates. In a preorder of the tree they have the numbers [first, end).
type Subtree struct{ first, end int32 }

// Includes reports whether the root of s dominates the root of other, or is the same.
func (s Subtree) Includes(other Subtree) bool { return s.first <= other.first && other.end <= s.end }

func (d *Dominators) numberSubtrees() {
	d.subtrees = slices.Grow(d.subtrees[:0], len(d.Vertices))[:len(d.Vertices)]
	clear(d.subtrees)
	// At first, end is only the size of the subtree.
	for _, v := range slices.Backward(d.Order) {
		d.subtrees[v].end++
		if parent := d.Vertices[v].Dominator; parent >= 0 {
			d.subtrees[parent].end += d.subtrees[v].end
		}
	}
	nextChild, nextRoot := make([]int32, len(d.Vertices)), int32(0)
	for _, v := range d.Order {
		next := &nextRoot
		if parent := d.Vertices[v].Dominator; parent >= 0 {
			next = &nextChild[parent]
		}
		d.subtrees[v] = Subtree{*next, *next + d.subtrees[v].end}
		*next = d.subtrees[v].end
		nextChild[v] = d.subtrees[v].first + 1
	}
}

// SubtreeAt returns the subtree of the block that holds an instruction.
func (d *Dominators) SubtreeAt(inst int) Subtree { return d.subtrees[d.graph.BlockOf(inst)] }

// BlockDominates reports whether every path to vertex b passes vertex a.
func (d *Dominators) BlockDominates(a, b int32) bool { return d.subtrees[a].Includes(d.subtrees[b]) }

// Dominates reports whether every path to instruction b passes instruction a.
func (d *Dominators) Dominates(a, b int) bool {
	first, second := d.SubtreeAt(a), d.SubtreeAt(b)
	return first.Includes(second) && (first != second || a <= b)
}
