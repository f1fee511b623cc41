// Package ssa gives every value in a function's registers and stack slots a
// name that holds along the whole control-flow graph. Whatever is learnt about
// a value at one instruction thus holds before and after it, and in every copy.
// It knows nothing of types.
package ssa

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

// ID is a position in Function.Nodes.
type ID int32

// The nodes that every function has.
const (
	Undefined ID = iota // what no correct program reads
	Zero                // the base of constants
	Image               // the base of link-time addresses
	Frame               // the canonical frame address
	Thread              // the thread pointer
	firstComputed
)

// Value is a node plus a constant. Copies and additions of constants make no new node.
type Value struct {
	Node   ID
	Offset int64
}

// Plus returns the value with a constant added.
func (v Value) Plus(n int64) Value { return Value{v.Node, v.Offset + n} }

// Computed reports whether the value depends on what the function does.
func (v Value) Computed() bool { return v.Node >= firstComputed }

// Kind says how a node is computed.
type Kind uint8

// The kinds of node.
const (
	Opaque  Kind = iota // by an instruction that is not modelled
	Integer             // narrower than a pointer, and otherwise unknown
	Entry               // Reg when the function is entered
	Phi                 // one of Operands; also a conditional move
	Load                // 8 bytes at A; B is what the function last stored there, if a stack slot
	Result              // Reg after the call at Inst, whose target is A if it is indirect
	Sum                 // A + B
	Scaled              // A * Factor, an integer
	Masked              // A & Factor
	System              // the system register Factor
)

// Node is the result of one computation.
type Node struct {
	A, B     Value
	Factor   int64
	Operands []Operand
	Inst     int32 // where it is computed
	Kind     Kind
	Reg      disasm.Reg
	Used     bool // some instruction reads it, perhaps through a Phi

	block    int32 // of a Phi that joins blocks
	location Location
	replaced bool // a Phi that is always A
}

// Operand is one of the values that a Phi joins.
type Operand struct {
	Value
	Inst int32 // the last instruction before the join
	Back bool  // it arrives by a loop's back edge
}

// Location is a register or a stack slot. NoLocation holds Undefined.
type Location int32

// NoLocation stands for a place that is not tracked.
const NoLocation Location = -1

// Call is the effect of a call on registers. Those in neither set keep their
// values, since compilers rely on what a local callee leaves alone.
type Call struct {
	Arguments, Results, Clobbers disasm.RegSet
}

// Input is a function and what is known around it.
type Input struct {
	Graph *flow.Graph
	ABI   *arch.ABI
	Call  func(inst int) Call
	// CFA returns the register and offset that give the frame address before an instruction.
	CFA func(addr.ELF) (disasm.Reg, int64, bool)
}

// Function holds the values of one function.
type Function struct {
	Nodes     []Node  // operands first, but for those that arrive by back edges
	Addresses []Value // of each instruction's memory operand

	Input
	flow.Dominators
	stack

	blocks    []blockState  // for each vertex
	sets      locationSet   // room for those of blocks
	targets   map[int]Value // of indirect calls
	registers [disasm.RegSlots + 1]Location
	locations int
	values    []Value   // what states and definitions refer to
	atEntry   []int32   // for each block, the value in each location
	operands  []Operand // room for those of phis
	defined   []definition
	definedBy []definitions // for each instruction
}

type definition struct {
	location Location
	value    int32
}

// definitions is a range of Function.defined.
type definitions struct{ first, end int32 }

// Build computes the values of a function that has at least one instruction,
// in the memory of the one that f held before.
func (f *Function) Build(input Input) {
	*f = Function{
		Input: input, targets: map[int]Value{}, Dominators: f.Dominators, blocks: f.blocks, sets: f.sets, stack: stack{pointers: f.pointers, slots: f.slots[:0], taken: f.taken[:0]}, operands: f.operands,
		Nodes: f.Nodes, Addresses: f.Addresses, values: f.values, atEntry: f.atEntry, defined: f.defined, definedBy: f.definedBy,
	}
	f.Rebuild(input.Graph, input.ABI)
	f.blocks = zeroed(f.blocks, len(f.Vertices))
	f.trackStack()
	f.numberLocations()
	f.execute()
	f.joinPhis()
}

// zeroed returns n zero values, in the memory of old if it has room.
func zeroed[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	clear(old[:n])
	return old[:n]
}

func (f *Function) numberLocations() {
	var used disasm.RegSet
	for i := range f.Graph.Insts {
		if in := &f.Graph.Insts[i]; in.Valid {
			used |= in.Reads | in.Writes
		}
	}
	for _, r := range f.ABI.Arguments {
		used |= r.Set()
	}
	used |= f.ABI.IndirectResult.Set() | f.ABI.Results[0].Set()
	f.locations = len(f.slots)
	for slot := range f.registers {
		f.registers[slot] = NoLocation
		if used>>slot&1 != 0 {
			f.registers[slot] = Location(f.locations)
			f.locations++
		}
	}
}

// Register returns the location of a register.
func (f *Function) Register(r disasm.Reg) Location {
	return f.registers[min(r.Slot(), disasm.RegSlots)]
}

// RegisterAt returns what a register holds before an instruction.
func (f *Function) RegisterAt(r disasm.Reg, inst int) Value {
	if offset, ok := f.FrameOffset(r, inst); ok {
		return Value{Frame, offset}
	}
	return f.At(f.Register(r), inst)
}

// At returns what a location holds before an instruction. Where paths with different
// values have joined and no instruction reads the location again, that may be Undefined.
func (f *Function) At(l Location, inst int) Value {
	return f.before(l, f.Graph.BlockOf(inst), f.definedBy[inst].first)
}

// After returns what a location holds after an instruction.
func (f *Function) After(l Location, inst int) Value {
	return f.before(l, f.Graph.BlockOf(inst), f.definedBy[inst].end)
}

// before returns the value of a location in a block, before a position in f.defined.
func (f *Function) before(l Location, block, position int32) Value {
	if l == NoLocation {
		return Value{}
	}
	if int(block) < len(f.Graph.Blocks) {
		for i, first := position-1, f.definedBy[f.Graph.Blocks[block].First].first; i >= first; i-- {
			if f.defined[i].location == l {
				return f.values[f.defined[i].value]
			}
		}
	}
	return f.values[f.atEntry[int(block)*f.locations+int(l)]]
}

// Holds calls visit for each run of instructions in [first, end) before which a location holds one value.
func (f *Function) Holds(l Location, first, end int, visit func(v Value, first, end int)) {
	if l == NoLocation || first >= end {
		return
	}
	held, since := f.At(l, first), first
	change := func(v Value, inst int) {
		if v != held && inst < end {
			visit(held, since, inst)
			held, since = v, inst
		}
	}
	for i := first; i < end; {
		b := f.Graph.BlockOf(i)
		if i > first {
			change(f.values[f.atEntry[int(b)*f.locations+int(l)]], i)
		}
		last := min(end, f.Graph.Blocks[b].End) - 1
		if f.blocks[b].writes.has(l) {
			for ; i < last; i++ {
				for _, d := range f.defined[f.definedBy[i].first:f.definedBy[i].end] {
					if d.location == l {
						change(f.values[d.value], i+1)
					}
				}
			}
		}
		i = last + 1
	}
	visit(held, since, end)
}

// EntryValue returns what a register held when the function was entered.
func (f *Function) EntryValue(r disasm.Reg) Value {
	return f.before(f.Register(r), f.Start, 0)
}

// CallTarget returns the address that an indirect call goes to.
func (f *Function) CallTarget(inst int) Value { return f.resolve(f.targets[inst]) }
