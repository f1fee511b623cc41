package flow

import (
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// maxTraceSteps bounds the instructions and edges that all of a tracer's searches visit.
const maxTraceSteps = 1 << 23

// tracer follows registers back through the graph, to find jump tables.
type tracer struct {
	disasm.Tracer
	abi       *arch.ABI
	graph     *Graph
	clobbered disasm.RegSet // by a call

	stores  map[operand][]int // built on first use
	steps   int
	visited []int32 // for each block, the last search that saw it
	search  int32
	queue   []int32
}

func newTracer(g *Graph, abi *arch.ABI) *tracer {
	// gcc keeps a table's address in a caller-saved register across a callee
	// that it knows to leave it alone, so here calls write only their result.
	t := &tracer{abi: abi, graph: g, clobbered: abi.Results[0].Set()}
	t.Tracer = disasm.Tracer{Insts: g.Insts, Definitions: t.definitions}
	return t
}

func (t *tracer) writes(in *disasm.Inst, r disasm.Reg) bool { return in.Clobbers(r, t.clobbered) }

// lastWrite returns the last instruction of a block before end that writes r.
func (t *tracer) lastWrite(block *Block, end int, r disasm.Reg) (int, bool) {
	for i := end - 1; i >= block.First; i-- {
		if t.steps++; t.writes(&t.Insts[i], r) {
			return i, true
		}
	}
	return 0, false
}

// definitions returns the instructions whose write to r can reach insts[i],
// nearest first. It is empty if the caller's value can, or if the search is too long.
func (t *tracer) definitions(i int, r disasm.Reg) []int {
	if r == disasm.NoReg || t.steps > maxTraceSteps {
		return nil
	}
	blocks, start := t.graph.Blocks, t.graph.blockOf[i]
	if j, ok := t.lastWrite(&blocks[start], i, r); ok {
		return []int{j}
	}
	if t.visited == nil {
		t.visited = make([]int32, len(blocks))
	}
	t.search++
	var found []int
	t.queue = append(t.queue[:0], start)
	for n := 0; n < len(t.queue); n++ {
		block := &blocks[t.queue[n]]
		if t.steps += len(block.Preds); t.queue[n] == t.graph.Entry || t.steps > maxTraceSteps {
			return nil
		}
		for _, pred := range block.Preds {
			// Padding falls into the code after it, but never runs.
			if t.visited[pred] == t.search || block.Reachable && !blocks[pred].Reachable {
				continue
			}
			t.visited[pred] = t.search
			if j, ok := t.lastWrite(&blocks[pred], blocks[pred].End, r); ok {
				found = append(found, j)
			} else {
				t.queue = append(t.queue, pred)
			}
		}
	}
	return found
}
