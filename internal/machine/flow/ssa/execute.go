package ssa

import (
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// executor runs each instruction once, on symbolic values.
type executor struct {
	*Function
	state  []int32 // the value in each location
	inst   int
	tested Value // the pointer that the last comparison was with null
	sums   map[[2]ID]ID
	scaled map[Value]ID  // by node and factor
	done   disasm.RegSet // the registers that the instruction has been given values for
}

func (f *Function) execute() {
	g := f.Graph
	phis := f.placePhis()
	f.Nodes = slices.Grow(zeroed(f.Nodes, int(firstComputed)), len(g.Insts)+phis+f.locations)
	f.values = slices.Grow(zeroed(f.values, 1), len(g.Insts)+phis+f.locations)
	f.Addresses = zeroed(f.Addresses, len(g.Insts))
	f.definedBy = zeroed(f.definedBy, len(g.Insts))
	f.defined = slices.Grow(f.defined[:0], len(g.Insts))
	f.atEntry = zeroed(f.atEntry, len(f.blocks)*f.locations)
	e := executor{Function: f, state: make([]int32, f.locations), sums: map[[2]ID]ID{}, scaled: map[Value]ID{}}
	for _, b := range f.Order {
		e.enter(b)
		if int(b) < len(g.Blocks) {
			for e.inst = g.Blocks[b].First; e.inst < g.Blocks[b].End; e.inst++ {
				first := int32(len(f.defined))
				e.step(&g.Insts[e.inst])
				f.definedBy[e.inst] = definitions{first, int32(len(f.defined))}
			}
		}
	}
}

// enter sets the state to that at the start of a block.
func (e *executor) enter(b int32) {
	block := &e.blocks[b]
	e.inst = e.firstInst(b)
	if d := e.Vertices[b].Dominator; d >= 0 {
		copy(e.state, e.atEntry[int(d)*e.locations:])
		if int(d) < len(e.Graph.Blocks) {
			from := &e.Graph.Blocks[d]
			for _, d := range e.defined[e.definedBy[from.First].first:e.definedBy[from.End-1].end] {
				e.state[d.location] = d.value
			}
		}
	} else {
		clear(e.state)
		if b == e.Start || e.Graph.Insts[e.inst].Op != disasm.OpNop || e.Graph.Insts[e.inst].LandingPad {
			e.defineRegisters(b == e.Start)
		}
	}
	for word, set := range block.joins {
		for ; set != 0; set &= set - 1 {
			l := Location(64*word + bits.TrailingZeros64(set))
			if e.state[l] = 0; block.live.has(l) {
				e.state[l] = e.intern(e.node(Node{Kind: Phi, block: b, location: l}))
			}
		}
	}
	copy(e.atEntry[int(b)*e.locations:], e.state)
}

func (e *executor) defineRegisters(atEntry bool) {
	for slot, l := range e.registers {
		if n := (Node{}); l != NoLocation {
			if atEntry {
				n = Node{Kind: Entry, Reg: disasm.Reg(slot)}
			}
			e.state[l] = e.intern(e.node(n))
		}
	}
}

// firstInst returns a block's first instruction; an empty block has that of a neighbour.
func (f *Function) firstInst(b int32) int {
	switch {
	case int(b) < len(f.Graph.Blocks):
		return f.Graph.Blocks[b].First
	case len(f.Vertices[b].Preds) > 0:
		return f.Graph.Blocks[f.Vertices[b].Preds[0]].End - 1
	}
	return f.Graph.Blocks[f.Graph.Entry].First
}

func (e *executor) node(n Node) Value {
	n.Inst = int32(e.inst)
	e.Nodes = append(e.Nodes, n)
	return Value{Node: ID(len(e.Nodes) - 1)}
}

func (e *executor) intern(v Value) int32 {
	if v.Node == Undefined {
		return 0
	}
	e.values = append(e.values, v)
	return int32(len(e.values) - 1)
}

func (e *executor) define(l Location, v Value) {
	if l != NoLocation && (v.Node != Undefined || e.state[l] != 0) {
		e.state[l] = e.intern(v)
		e.defined = append(e.defined, definition{l, e.state[l]})
	}
}

func (e *executor) write(r disasm.Reg, v Value) {
	if e.done |= r.Set(); r != e.ABI.StackPointer {
		e.define(e.Register(r), v)
	}
}

// read returns the value of a register. NoReg holds 0.
func (e *executor) read(r disasm.Reg) Value {
	if r == disasm.NoReg {
		return Value{Node: Zero}
	}
	if offset, ok := e.FrameOffset(r, e.inst); ok {
		return Value{Frame, offset}
	}
	return e.readLocation(e.Register(r))
}

func (e *executor) readLocation(l Location) Value {
	if l == NoLocation {
		return Value{}
	}
	v := e.values[e.state[l]]
	e.Nodes[v.Node].Used = true
	return v
}

func (e *executor) step(in *disasm.Inst) {
	e.done = 0
	if in.Mem.Present() || in.Op == disasm.OpAddress {
		e.Addresses[e.inst] = e.address(&in.Mem)
	}
	var stepped Value
	if in.Mem.Is(disasm.MemPreIndex | disasm.MemPostIndex) {
		stepped = e.read(in.Mem.Base).Plus(int64(in.Mem.Step))
	}
	if in.Flow == disasm.FlowCall {
		e.call(in)
		return
	}
	if in.Mem.Is(disasm.MemWrite) || in.Op == disasm.OpPush {
		e.store(in)
	}
	switch {
	case in.Op == disasm.OpLoadPair:
		address, size := e.Addresses[e.inst], int(in.Mem.Size/2)
		first, second := e.load(address, size), e.load(address.Plus(int64(size)), size)
		e.write(in.Dst, first)
		e.write(in.Dst2, second)
	case in.Op == disasm.OpExchange && !in.Mem.Present():
		first, second := e.read(in.Src), e.read(in.Dst)
		e.write(in.Dst, first)
		e.write(in.Src, second)
	case in.Dst != disasm.NoReg:
		e.write(in.Dst, e.result(in))
	case in.Op == disasm.OpCompare || in.Op == disasm.OpTest:
		e.compare(in)
	}
	if stepped.Node != Undefined && in.Mem.Step != 0 {
		e.write(in.Mem.Base, stepped)
	}
	for rest := in.Writes &^ e.done &^ e.ABI.StackPointer.Set(); rest != 0; rest &= rest - 1 {
		if l := e.registers[bits.TrailingZeros64(uint64(rest))]; l != NoLocation {
			e.define(l, e.node(Node{}))
		}
	}
}

func (e *executor) compare(in *disasm.Inst) {
	if e.tested = (Value{}); in.Width != slotSize {
		return
	}
	first := e.read(in.Src)
	e.read(in.Src2)
	if in.Op == disasm.OpTest && in.Src == in.Src2 || in.Op == disasm.OpCompare && in.HasImm && in.Imm == 0 {
		e.tested = first
	}
}

func (e *executor) call(in *disasm.Inst) {
	call := e.Call(e.inst)
	var target Value
	if in.Indirect && in.Src != disasm.NoReg {
		target = e.read(in.Src)
	} else if in.Indirect {
		target = e.load(e.Addresses[e.inst], slotSize)
	}
	if in.Indirect {
		e.targets[e.inst] = target
	}
	for set := call.Arguments | call.Results | call.Clobbers; set != 0; set &= set - 1 {
		slot := bits.TrailingZeros64(uint64(set))
		l, bit := e.registers[slot], disasm.RegSet(1)<<slot
		if call.Arguments&bit != 0 {
			e.readLocation(l)
		}
		if call.Results&bit != 0 {
			e.define(l, e.node(Node{Kind: Result, Reg: disasm.Reg(slot), A: target}))
		} else if call.Clobbers&bit != 0 {
			e.define(l, Value{})
		}
	}
}

func (e *executor) address(m *disasm.Mem) Value {
	v := e.read(m.Base)
	switch {
	case m.Is(disasm.MemPCRelative):
		v = Value{Node: Image}
	case m.Segment == disasm.SegmentFS:
		v = e.add(Value{Node: Thread}, v)
	case m.Segment == disasm.SegmentGS && v.Node == Zero:
		v.Node = Image // The address of a per-CPU variable is an offset from %gs.
	}
	switch {
	case m.Index == disasm.NoReg:
	case m.Is(disasm.MemVectorIndex):
		v = e.add(v, e.scale(e.node(Node{Kind: Integer}), int64(m.Scale)))
	default:
		v = e.add(v, e.shifted(m.Index, m.Extend, int64(m.Scale)))
	}
	if m.Is(disasm.MemScalable) {
		return v
	}
	return v.Plus(m.Disp)
}

func (e *executor) load(address Value, size int) Value {
	switch {
	case size < slotSize:
		return e.node(Node{Kind: Integer})
	case size > slotSize:
		return e.node(Node{})
	case address == Value{Node: Thread} && e.Graph.Insts[e.inst].Mem.Segment == disasm.SegmentFS:
		return address // The first word of x86's thread block points to itself.
	}
	var stored Value
	if _, ok := e.stackOperand(e.inst); ok {
		stored = e.readLocation(e.Slot(address.Offset))
		if stored.Node != Undefined && !e.Exposed(address.Offset) {
			return stored
		}
	}
	return e.node(Node{Kind: Load, A: address, B: stored, Used: true})
}

func (e *executor) store(in *disasm.Inst) {
	var halves [2]Value
	switch {
	case in.Op == disasm.OpStorePair && in.Mem.Size == 2*slotSize:
		halves = [2]Value{e.read(in.Src), e.read(in.Src2)}
	case in.Op != disasm.OpPush && in.Mem.Size != slotSize:
	case in.Op == disasm.OpPush && in.Mem.Present():
		halves[0] = e.load(e.Addresses[e.inst], slotSize)
	case in.Op == disasm.OpStore || in.Op == disasm.OpPush:
		halves[0] = e.read(in.Src).Plus(in.Imm)
	case in.Op == disasm.OpAdd || in.Op == disasm.OpSub:
		if _, ok := e.stackOperand(e.inst); ok {
			halves[0] = e.result(in)
		}
	}
	start := e.Addresses[e.inst].Offset
	if in.Op == disasm.OpPush {
		start = e.pointers[e.inst].sp - slotSize
	}
	for l, end := e.writtenSlots(e.inst); l < end; l++ {
		var v Value
		if at := e.slots[l] - start; at == 0 || at == slotSize {
			v = halves[at/slotSize]
		}
		if v.Node == Undefined && in.Mem.Size >= slotSize {
			v = e.node(Node{Kind: Load, A: Value{Frame, e.slots[l]}})
		}
		e.define(l, v)
	}
}
