package ssa

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// flow is the control-flow graph with its dominators. After the blocks of the
// disasm.Graph come some without instructions: a start, and a hub for each set
// of indirect jumps that share their targets, which keeps an interpreter's edges linear.
type flow struct {
	blocks    []block
	order     []int32 // a reverse postorder from the start, then from each block that nothing reaches
	start     int32
	dominions []Dominion
}

type block struct {
	preds, succs []int32
	rank         int32 // position in order
	dominator    int32 // -1 for a root
	writes, phis locationSet
}

type locationSet []uint64

func (s locationSet) has(l Location) bool { return s[l>>6]>>(l&63)&1 != 0 }

func (s locationSet) add(l Location) {
	if l != NoLocation {
		s[l>>6] |= 1 << (l & 63)
	}
}

// connect computes the flow of a graph, in the memory of the one before.
func (f *flow) connect(g *disasm.Graph, abi *arch.ABI) {
	most := len(g.Blocks) + len(g.Tables) + 2
	*f = flow{blocks: Zeroed(f.blocks, most)[:len(g.Blocks)], order: slices.Grow(f.order[:0], most), dominions: f.dominions}
	for b := range g.Blocks {
		f.blocks[b].succs = g.Blocks[b].Succs
	}
	f.start = f.add([]int32{g.Entry})
	f.addHubs(g, abi)
	f.sort(g)
	f.findDominators()
}

func (f *flow) add(succs []int32) int32 {
	f.blocks = append(f.blocks, block{succs: succs})
	return int32(len(f.blocks) - 1)
}

func (f *flow) addHubs(g *disasm.Graph, abi *arch.ABI) {
	hubs := map[addr.ELF][]int32{}
	for _, table := range g.Tables {
		from := &f.blocks[g.BlockOf(table.Jump)]
		hub := hubs[table.Addr]
		if hub == nil || !slices.Equal(f.blocks[hub[0]].succs, from.succs) {
			hub = []int32{f.add(from.succs)}
			hubs[table.Addr] = hub
		}
		f.blocks[g.BlockOf(table.Jump)].succs = hub
	}
	// A jump whose table was not found may lead to any code that nothing else reaches.
	var unknown []int32
	for b := range g.Blocks {
		if g.Blocks[b].Unresolved && !leavesFrame(g.Insts[g.Blocks[b].First:g.Blocks[b].End], abi) {
			if unknown == nil {
				unknown = []int32{f.add(orphans(g))}
			}
			f.blocks[b].succs = unknown
		}
	}
}

func leavesFrame(insts []disasm.Inst, abi *arch.ABI) bool {
	return slices.ContainsFunc(insts, func(in disasm.Inst) bool { return in.Flow == disasm.FlowNext && in.Writes.Has(abi.StackPointer) })
}

// orphans returns the blocks that have no predecessor and are more than padding.
func orphans(g *disasm.Graph) []int32 {
	var found []int32
	isCode := func(in disasm.Inst) bool { return in.Op != disasm.OpNop && in.Flow != disasm.FlowTrap }
	for b := range g.Blocks {
		if block := &g.Blocks[b]; len(block.Preds) == 0 && int32(b) != g.Entry && slices.ContainsFunc(g.Insts[block.First:block.End], isCode) {
			found = append(found, int32(b))
		}
	}
	return found
}

// sort fills in order, ranks and predecessors. It leaves out the edges from
// padding and landing pads into code that was reached before, as they carry no values.
func (f *flow) sort(g *disasm.Graph) {
	type visit struct{ block, next int32 }
	var stack []visit
	seen := make([]bool, len(f.blocks))
	counts := make([]int32, len(f.blocks))
	edges := 0
	search := func(root int32) {
		if seen[root] {
			return
		}
		first := len(f.order)
		seen[root] = true
		for stack = append(stack, visit{block: root}); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if succs := f.blocks[top.block].succs; int(top.next) < len(succs) {
				to := succs[top.next]
				top.next++
				counts[to]++
				edges++
				if !seen[to] {
					seen[to] = true
					stack = append(stack, visit{block: to})
				}
				continue
			}
			f.order = append(f.order, top.block)
			stack = stack[:len(stack)-1]
		}
		slices.Reverse(f.order[first:])
		for i := first; i < len(f.order); i++ {
			f.blocks[f.order[i]].rank = int32(i)
			f.blocks[f.order[i]].dominator = root // until findDominators
		}
	}
	search(f.start)
	for _, b := range orphans(g) {
		search(b)
	}
	for b := range f.blocks {
		search(int32(b))
	}
	preds := make([]int32, edges)
	for b, n := range counts {
		f.blocks[b].preds, preds = preds[:0:n], preds[n:]
	}
	for _, b := range f.order {
		for _, to := range f.blocks[b].succs {
			if root := f.blocks[b].dominator; f.blocks[to].dominator == root && to != root {
				f.blocks[to].preds = append(f.blocks[to].preds, b)
			}
		}
	}
}

// findDominators is the algorithm of Cooper, Harvey and Kennedy.
func (f *flow) findDominators() {
	for b := range f.blocks {
		f.blocks[b].dominator = -1
	}
	for changed, first := true, true; changed; first = false {
		changed = false
		for _, b := range f.order {
			block, common := &f.blocks[b], int32(-1)
			for _, pred := range block.preds {
				if common < 0 {
					common = pred
				} else if !first || f.blocks[pred].rank < block.rank {
					common = f.commonDominator(common, pred)
				}
			}
			changed = changed || common != block.dominator
			block.dominator = common
		}
	}
	// Number the tree: leave counts descendants first, then becomes the end of their interval.
	f.dominions = Zeroed(f.dominions, len(f.blocks))
	for _, b := range slices.Backward(f.order) {
		if f.dominions[b].leave++; f.blocks[b].dominator >= 0 {
			f.dominions[f.blocks[b].dominator].leave += f.dominions[b].leave
		}
	}
	free, roots := make([]int32, len(f.blocks)), int32(0)
	for _, b := range f.order {
		next := &roots
		if d := f.blocks[b].dominator; d >= 0 {
			next = &free[d]
		}
		f.dominions[b] = Dominion{*next, *next + f.dominions[b].leave}
		*next, free[b] = f.dominions[b].leave, f.dominions[b].enter+1
	}
}

func (f *flow) commonDominator(a, b int32) int32 {
	for a != b {
		if f.blocks[a].rank > f.blocks[b].rank {
			a = f.blocks[a].dominator
		} else {
			b = f.blocks[b].dominator
		}
	}
	return a
}

// Dominion stands for the blocks that one block dominates.
type Dominion struct{ enter, leave int32 }

// Includes reports whether every path to the other's block passes this one's, or the two are the same.
func (d Dominion) Includes(other Dominion) bool {
	return d.enter <= other.enter && other.leave <= d.leave
}

// Dominion returns that of an instruction's block.
func (f *Function) Dominion(inst int) Dominion { return f.dominions[f.Graph.BlockOf(inst)] }

// Dominates reports whether every path to instruction b passes instruction a.
func (f *Function) Dominates(a, b int) bool {
	first, second := f.Dominion(a), f.Dominion(b)
	return first.Includes(second) && (first != second || a <= b)
}

// placePhis puts a Phi for each location on the iterated dominance frontier of its writes.
func (f *flow) placePhis() {
	visited, visit := make([]int32, len(f.blocks)), int32(0)
	for changed := true; changed; {
		changed = false
		for _, b := range f.order {
			join := &f.blocks[b]
			if len(join.preds) < 2 {
				continue
			}
			visit++
			for _, pred := range join.preds {
				for ; pred != join.dominator && visited[pred] != visit; pred = f.blocks[pred].dominator {
					from := &f.blocks[pred]
					visited[pred] = visit
					for i, had := range join.phis {
						join.phis[i] |= from.writes[i] | from.phis[i]
						changed = changed || join.phis[i] != had
					}
				}
			}
		}
	}
}
