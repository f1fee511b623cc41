// Package flow finds how control moves through a function's instructions: its basic blocks
// and jump tables (Graph), which blocks every path must pass (Dominators), and its loops (Nest).
// Package ssa, below it, follows values along that graph.
package flow

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Reader returns the n bytes of a binary at an address, with relocations
// applied, or fewer if it does not have them.
type Reader func(a addr.ELF, n int) []byte

// Block is a basic block. Calls do not end one.
type Block struct {
	First, End   int     // its instructions are Insts[First:End]
	Preds, Succs []int32 // indices of blocks, without repeats
	Reachable    bool    // from the entry
	// Unresolved marks a block that ends in an indirect jump with no known
	// table: a tail call, or a jump to places that the graph does not show.
	Unresolved bool

	enter, leave int32 // times in the depth-first walk
}

// JumpTable is the table behind an indirect jump.
type JumpTable struct {
	Jump, Load int        // indices of the jump, and of the instruction that reads an entry
	Addr       addr.ELF   // of the first entry
	Targets    []addr.ELF // those inside the function, sorted, without repeats; jumps may share the slice
	// Bounded says that a range check gave the table's length. Otherwise it was
	// read up to the next data or the first entry that leads nowhere.
	Bounded bool
}

// Graph is the control-flow graph of a function. It is read-only once built.
type Graph struct {
	Insts  []disasm.Inst
	Blocks []Block // in address order
	Entry  int32   // the block at the function's entry; -1 if there are no instructions
	Tables []JumpTable

	Finder
	blockOf []int32
	edges   []edge  // room for jumps
	links   []int32 // room for Preds and Succs
}

// NewGraph builds the graph of the function that is entered at entry. insts
// must be sorted by address and may have gaps, as between a function and its
// .cold part; the graph keeps the slice. With a nil read, no tables are found.
func NewGraph(spec *arch.Arch, insts []disasm.Inst, entry addr.ELF, read Reader) *Graph {
	g := new(Graph)
	g.Rebuild(spec, insts, entry, read)
	return g
}

// Rebuild is NewGraph in the memory of a graph that is no longer in use.
func (g *Graph) Rebuild(spec *arch.Arch, insts []disasm.Inst, entry addr.ELF, read Reader) {
	*g = Graph{Insts: insts, Entry: -1, Blocks: g.Blocks[:0], Finder: g.Finder, blockOf: resized(g.blockOf, len(insts)), edges: g.edges, links: g.links}
	g.Index(insts)
	if len(insts) == 0 {
		return
	}
	first, _ := g.Find(entry)
	first = min(first, len(insts)-1)
	g.link(first)
	// The cases of one table may lead to the jump of another.
	const maxRounds = 8
	for round := 0; read != nil && round < maxRounds && g.findTables(&spec.C, read); round++ {
		g.link(first)
	}
}

func resized(old []int32, n int) []int32 { return slices.Grow(old[:0], n)[:n] }

// BlockOf returns the block that holds Insts[i].
func (g *Graph) BlockOf(i int) int32 { return g.blockOf[i] }

// IsBackEdge reports whether the edge between two blocks closes a loop.
func (g *Graph) IsBackEdge(from, to int32) bool {
	return g.Blocks[to].enter <= g.Blocks[from].enter && g.Blocks[from].leave <= g.Blocks[to].leave
}

// landing returns the instruction that a jump to a executes.
func (g *Graph) landing(a addr.ELF) (int, bool) {
	i, ok := g.Find(a)
	if !ok && i > 0 && g.Insts[i-1].Addr+1 == a && g.Insts[i-1].Size > 1 && g.Insts[i-1].Mem.Is(disasm.MemAtomic) {
		return i - 1, true // glibc's jump over a lock prefix
	}
	return i, ok
}

// edge joins two instructions.
type edge struct{ from, to int32 }

// findLeaders returns the edges of the taken jumps, sorted by their origin. It
// leaves in blockOf a 1 for each instruction that starts a block, and otherwise 0.
func (g *Graph) findLeaders(entry int) []edge {
	count := len(g.Insts) / 4
	for _, table := range g.Tables {
		count += len(table.Targets)
	}
	edges, tables, leads := slices.Grow(g.edges[:0], count), g.Tables, g.blockOf
	clear(leads)
	leads[0], leads[entry] = 1, 1
	add := func(from int, target addr.ELF) {
		if to, ok := g.landing(target); ok {
			edges, leads[to] = append(edges, edge{int32(from), int32(to)}), 1
		}
	}
	for i := range g.Insts {
		in := &g.Insts[i]
		goesOn := in.Flow == disasm.FlowNext || in.Flow == disasm.FlowCall
		if next := i + 1; next < len(g.Insts) && (!goesOn || in.End() != g.Insts[next].Addr) {
			leads[next] = 1
		}
		switch {
		case goesOn:
		case len(tables) > 0 && tables[0].Jump == i:
			for _, target := range tables[0].Targets {
				add(i, target)
			}
			tables = tables[1:]
		case (in.Flow == disasm.FlowJump || in.Flow == disasm.FlowBranch) && !in.Indirect:
			add(i, in.Target)
		}
	}
	g.edges = edges
	return edges
}

// link cuts the instructions into blocks and joins them.
func (g *Graph) link(entry int) {
	jumps := g.findLeaders(entry)
	g.cut()
	most := len(jumps) + len(g.Blocks)
	g.links = resized(g.links, 2*most+len(g.Blocks))
	succs, preds, predCounts := g.links[:0], g.links[most:], g.links[2*most:]
	clear(predCounts)
	for b := range g.Blocks {
		block := &g.Blocks[b]
		last, start := &g.Insts[block.End-1], len(succs)
		goesOn := last.Flow == disasm.FlowNext || last.Flow == disasm.FlowCall || last.Flow == disasm.FlowBranch
		if goesOn && block.End < len(g.Insts) && g.Insts[block.End].Addr == last.End() {
			succs = append(succs, int32(b+1))
		}
		for ; len(jumps) > 0 && int(jumps[0].from) < block.End; jumps = jumps[1:] {
			if to := g.blockOf[jumps[0].to]; len(succs) == start || succs[len(succs)-1] != to {
				succs = append(succs, to)
			}
		}
		block.Succs = slices.Clip(succs[start:])
		block.Unresolved = last.Flow == disasm.FlowJump && last.Indirect && len(block.Succs) == 0
		for _, to := range block.Succs {
			predCounts[to]++
		}
	}
	for b, n := range predCounts {
		g.Blocks[b].Preds, preds = preds[:0:n], preds[n:]
	}
	for b := range g.Blocks {
		for _, to := range g.Blocks[b].Succs {
			g.Blocks[to].Preds = append(g.Blocks[to].Preds, int32(b))
		}
	}
	g.Entry = g.blockOf[entry]
	g.walk()
}

// cut turns the result of findLeaders into the bounds of the blocks, and the true blockOf.
func (g *Graph) cut() {
	block := int32(-1)
	for i, lead := range g.blockOf {
		block += lead
		g.blockOf[i] = block
	}
	g.Blocks = slices.Grow(g.Blocks[:0], int(block)+1)[:block+1]
	clear(g.Blocks)
	for i, b := range g.blockOf {
		g.Blocks[b].End = i + 1
	}
	for b := 1; b < len(g.Blocks); b++ {
		g.Blocks[b].First = g.Blocks[b-1].End
	}
}

// walk times the blocks in depth-first searches: from the entry, then from whatever is left.
func (g *Graph) walk() {
	type visit struct{ block, next int32 }
	var stack []visit
	var clock int32
	push := func(b int32, reachable bool) {
		if block := &g.Blocks[b]; block.enter == 0 {
			clock++
			block.enter, block.Reachable = clock, reachable
			stack = append(stack, visit{block: b})
		}
	}
	search := func(root int32) {
		for push(root, root == g.Entry); len(stack) > 0; {
			top := &stack[len(stack)-1]
			block := &g.Blocks[top.block]
			if int(top.next) < len(block.Succs) {
				top.next++
				push(block.Succs[top.next-1], block.Reachable)
				continue
			}
			clock++
			block.leave = clock
			stack = stack[:len(stack)-1]
		}
	}
	search(g.Entry)
	for b := range g.Blocks {
		search(int32(b))
	}
}

// RetiresAs returns the instruction that stands for Insts[i] in a sample that follows it. That is
// itself, or for a conditional jump the compare before it, if the CPU runs the two as one.
func (g *Graph) RetiresAs(i int) int {
	if g.Insts[i].Flow == disasm.FlowBranch && i > 0 && g.Insts[i-1].Fusible && g.blockOf[i-1] == g.blockOf[i] {
		return i - 1
	}
	return i
}
