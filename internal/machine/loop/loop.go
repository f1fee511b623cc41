// Package loop says what the loops of a function do, and what limits their speed. It reads
// only machine code: it knows no samples, source lines or types.
//
// Find gives a function's loops. For one of them, Function.Describe tells how its accesses
// move through memory and what costly instructions it has, and Function.Estimate how many
// cycles an iteration takes at best. Function.Blame moves samples back to the instructions that caused them.
//
// An instruction is always named by its position in Function.Graph.Insts.
package loop

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/timing"
)

// Input is a decoded function.
type Input struct {
	Decoder disasm.Arch
	// Insts are sorted by address, and may have gaps. Find keeps the slice. It changes some
	// of them while it runs, and puts them back, which costs less than a copy.
	Insts []disasm.Inst
	Entry addr.ELF
	// Read gives the bytes of instructions and of jump tables.
	Read flow.Reader
	// Callee returns the name, as linked, of the function that the call Insts[i] goes to, or "". It may be nil.
	Callee func(i int) string
	IsGo   bool // it follows Go's calling convention
	// Spare, if set, is a function that is no longer in use. The result takes over its memory.
	Spare *Function
	// OnlyBlame asks for a function with no loops, which costs less. It can answer Blame, to one goroutine.
	OnlyBlame bool
}

// Function is the loops of a function. It is immutable.
type Function struct {
	Graph *flow.Graph
	// Nest.Loops lists the loops, each before those inside it. A loop is named by its position there.
	*flow.Nest

	input      Input
	abi        *arch.ABI
	deadEnds   []int // the calls that never return
	dominators *flow.Dominators
	hasTree    bool          // dominators is that of this graph
	frameRegs  disasm.RegSet // those that point into the stack frame
}

// Find returns the loops of a function, or nil if it has no instructions.
func Find(input Input) *Function {
	if len(input.Insts) == 0 {
		return nil
	}
	spec := input.Decoder.Spec()
	f := &Function{Graph: new(flow.Graph), dominators: new(flow.Dominators), abi: &spec.C, frameRegs: spec.StackPointer.Set()}
	if input.Spare != nil {
		f.Graph, f.dominators = input.Spare.Graph, input.Spare.dominators
		input.Spare = nil
	}
	f.input = input
	if input.IsGo {
		f.abi = &spec.Go
	}
	f.deadEnds = findDeadEnds(input)
	f.whileDeadEndsTrap(func() { f.Graph.Rebuild(spec, input.Insts, input.Entry, input.Read) })
	if input.OnlyBlame {
		f.Nest = &flow.Nest{}
		return f
	}
	f.Nest = f.tree().Loops()
	for i := range input.Insts {
		// Without this, the frame pointer is one more general register.
		if in := &input.Insts[i]; in.Dst == spec.FramePointer && in.Src == spec.StackPointer {
			f.frameRegs |= spec.FramePointer.Set()
		}
	}
	return f
}

// tree returns the dominators, which it finds on first use.
func (f *Function) tree() *flow.Dominators {
	if !f.hasTree {
		f.whileDeadEndsTrap(func() { f.dominators.Rebuild(f.Graph, f.abi) })
		f.hasTree = true
	}
	return f.dominators
}

// whileDeadEndsTrap does some work while the calls that never return look like traps.
func (f *Function) whileDeadEndsTrap(work func()) {
	for _, i := range f.deadEnds {
		f.input.Insts[i].Flow = disasm.FlowTrap
	}
	work()
	for _, i := range f.deadEnds {
		f.input.Insts[i].Flow = disasm.FlowCall
	}
}

// findDeadEnds returns the calls that never return.
func findDeadEnds(input Input) []int {
	var calls []int
	for i := 0; input.Callee != nil && i < len(input.Insts); i++ {
		if input.Insts[i].Flow != disasm.FlowCall {
			continue
		}
		// After it has grown the stack, a Go function jumps back to its entry. That is no loop.
		if name := input.Callee(i); flow.NeverReturns(name) || strings.HasPrefix(name, "runtime.morestack") {
			calls = append(calls, i)
		}
	}
	return calls
}

// Header returns the instruction at which each iteration of a loop starts. For an interpreter
// in which each opcode has its own jump through the table, it is the first of those jumps.
func (f *Function) Header(loop int) int {
	l := &f.Loops[loop]
	if f.isBlock(l.Header) {
		return f.Graph.Blocks[l.Header].First
	}
	return f.Graph.Blocks[f.dominators.Vertices[l.Header].Preds[0]].End - 1
}

// LoopAt returns the innermost loop that holds an instruction, or flow.NoLoop.
func (f *Function) LoopAt(inst int) int { return f.Innermost(f.Graph.BlockOf(inst)) }

// Form returns what matters about an instruction for timing.
func (f *Function) Form(inst int) timing.Form {
	in := &f.Graph.Insts[inst]
	return timing.FormOf(f.input.Decoder, in, f.input.Read(in.Addr, int(in.Size)))
}

// isBlock tells a block from a vertex that has no instructions.
func (f *Function) isBlock(vertex int32) bool { return int(vertex) < len(f.Graph.Blocks) }

// span returns the instructions [first, end) of a vertex.
func (f *Function) span(vertex int32) (first, end int) {
	if !f.isBlock(vertex) {
		return 0, 0
	}
	return f.Graph.Blocks[vertex].First, f.Graph.Blocks[vertex].End
}

// body returns all vertices of a loop, the header first. Each follows its predecessors, but for back edges.
func (f *Function) body(loop int) []int32 {
	l, vertices := &f.Loops[loop], f.dominators.Vertices
	body, seen := []int32{l.Header}, map[int32]bool{l.Header: true}
	for work := slices.Clone(l.Latches); len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !seen[v] {
			seen[v] = true
			body = append(body, v)
			work = append(work, vertices[v].Preds...)
		}
	}
	slices.SortFunc(body, func(a, b int32) int { return int(vertices[a].Rank - vertices[b].Rank) })
	return body
}
