package ssa

import "github.com/hotlens/hotlens/internal/machine/disasm"

// result returns what an instruction computes.
func (e *executor) result(in *disasm.Inst) Value {
	v := e.wideResult(in)
	switch {
	case in.Width == slotSize:
		return v
	case in.Width > slotSize && in.Op == disasm.OpMove:
		return v // A vector register may carry a pointer in its low half.
	case in.Width > slotSize:
		return e.node(Node{})
	case in.Width < 4:
		return e.node(Node{Kind: Integer})
	case v.Node == Zero && in.Op != disasm.OpMoveImm:
		return Value{Zero, int64(int32(v.Offset))}
	}
	return e.narrow(v)
}

func (e *executor) wideResult(in *disasm.Inst) Value {
	switch in.Op {
	case disasm.OpMove:
		return e.read(in.Src)
	case disasm.OpMoveImm:
		return Value{Zero, in.Imm}
	case disasm.OpLoad, disasm.OpExchange:
		return e.load(e.Addresses[e.inst], int(in.Mem.Size))
	case disasm.OpAddress:
		return e.Addresses[e.inst]
	case disasm.OpExtend:
		return e.shifted(in.Src, in.Extend, 1)
	case disasm.OpAdd:
		return e.add(e.first(in), e.second(in))
	case disasm.OpSub:
		return e.add(e.first(in), e.scale(e.second(in), -1))
	case disasm.OpMul:
		return e.multiply(e.first(in), e.second(in))
	case disasm.OpMulAdd:
		return e.add(e.read(in.Src3), e.multiply(e.shifted(in.Src, in.Extend, 1), e.shifted(in.Src2, in.Extend, 1)))
	case disasm.OpShiftLeft:
		if by := e.second(in); by.Node == Zero && uint64(by.Offset) < 32 {
			return e.shifted(in.Src, in.Extend, 1<<by.Offset)
		}
		return e.node(Node{Kind: Integer})
	case disasm.OpExtractBits:
		return e.node(Node{Kind: Integer})
	case disasm.OpAnd:
		return e.and(e.first(in), e.second(in))
	case disasm.OpOr:
		// clang adds to an aligned value with an or.
		if v, bits := e.first(in), e.second(in); bits.Node == Zero && uint64(bits.Offset) < 1<<12 {
			return v.Plus(bits.Offset)
		}
	case disasm.OpSelect:
		return e.either(e.first(in), e.second(in))
	case disasm.OpInsertImm:
		if v := e.read(in.Dst); v.Node == Zero {
			return Value{Zero, v.Offset&^(0xffff<<in.Shift) | in.Imm<<in.Shift}
		}
	case disasm.OpReadThreadPointer:
		return Value{Node: Thread}
	case disasm.OpReadSystemRegister:
		if in.Imm == disasm.SystemTPIDREL1 || in.Imm == disasm.SystemTPIDREL2 {
			return Value{Node: Zero} // Adding a CPU's offset leaves the variable the same.
		}
		return e.node(Node{Kind: System, Factor: in.Imm})
	}
	if in.Width < slotSize {
		return e.node(Node{Kind: Integer})
	}
	return e.node(Node{})
}

// either returns the result of a conditional move.
func (e *executor) either(a, b Value) Value {
	// A C++ cast between bases moves a pointer only if it is not null.
	if a.Node == b.Node && a.Computed() && (a == e.tested) != (b == e.tested) {
		return Value{a.Node, a.Offset + b.Offset - e.tested.Offset}
	}
	at := int32(e.inst)
	return e.node(Node{Kind: Phi, location: NoLocation, Operands: []Operand{{Value: a, Inst: at}, {Value: b, Inst: at}}})
}

func (e *executor) first(in *disasm.Inst) Value {
	if in.Src == disasm.NoReg && in.Mem.Present() {
		return e.load(e.Addresses[e.inst], int(in.Mem.Size))
	}
	return e.read(in.Src)
}

func (e *executor) second(in *disasm.Inst) Value {
	switch {
	case in.HasImm:
		return Value{Zero, in.Imm}
	case in.Src2 == disasm.NoReg && in.Mem.Present():
		return e.load(e.Addresses[e.inst], int(in.Mem.Size))
	}
	return e.shifted(in.Src2, in.Extend, 1<<in.Shift)
}

// shifted returns a register, extended and multiplied.
func (e *executor) shifted(r disasm.Reg, extend disasm.Extend, factor int64) Value {
	v := e.read(r)
	switch {
	case extend == disasm.ExtendNone:
	case v.Node == Zero:
		v.Offset = extend.Apply(v.Offset)
	case extend.Bytes() < 4:
		v = e.node(Node{Kind: Integer})
	default:
		v = e.narrow(v)
	}
	if factor == 1 {
		return v
	}
	return e.scale(v, factor)
}

// narrow returns the same number as something that is no pointer.
func (e *executor) narrow(v Value) Value {
	if e.Nodes[v.Node].Kind == Integer {
		return v
	}
	return e.scale(v, 1)
}

// term returns a node as a multiple of another.
func (e *executor) term(id ID) (ID, int64) {
	if n := &e.Nodes[id]; n.Kind == Scaled {
		return n.A.Node, n.Factor
	}
	return id, 1
}

func (e *executor) scale(v Value, factor int64) Value {
	root, had := e.term(v.Node)
	key := Value{root, had * factor}
	switch {
	case v.Node == Undefined:
		return v
	case v.Node == Zero || key.Offset == 0:
		return Value{Zero, v.Offset * factor}
	}
	id, ok := e.scaled[key]
	if !ok {
		id = e.node(Node{Kind: Scaled, A: Value{Node: root}, Factor: key.Offset, Used: true}).Node
		e.scaled[key] = id
	}
	return Value{id, v.Offset * factor}
}

// add shares the node of equal sums, so that what is known of one holds for all.
func (e *executor) add(a, b Value) Value {
	offset := a.Offset + b.Offset
	rootA, factorA := e.term(a.Node)
	rootB, factorB := e.term(b.Node)
	switch {
	case a.Node == Undefined || b.Node == Undefined:
		return e.node(Node{})
	case a.Node == Zero || b.Node == Zero:
		return Value{max(a.Node, b.Node), offset}
	case rootA == rootB:
		return e.scale(Value{Node: rootA}, factorA+factorB).Plus(offset)
	}
	key := [2]ID{min(a.Node, b.Node), max(a.Node, b.Node)}
	id, ok := e.sums[key]
	if !ok {
		id = e.node(Node{Kind: Sum, A: Value{Node: a.Node}, B: Value{Node: b.Node}, Used: true}).Node
		e.sums[key] = id
	}
	return Value{id, offset}
}

func (e *executor) multiply(a, b Value) Value {
	switch {
	case b.Node == Zero:
		return e.scale(a, b.Offset)
	case a.Node == Zero:
		return e.scale(b, a.Offset)
	}
	// What is left is a multiple of both constant factors.
	factor := int64(1)
	for _, v := range [...]Value{a, b} {
		if _, k := e.term(v.Node); v.Offset%k == 0 {
			factor *= k
		}
	}
	return e.scale(e.node(Node{Kind: Integer}), factor)
}

func (e *executor) and(a, b Value) Value {
	if a.Node == Zero {
		a, b = b, a
	}
	switch {
	case b.Node != Zero:
		return e.node(Node{})
	case a.Node == Zero:
		return Value{Zero, a.Offset & b.Offset}
	}
	return e.node(Node{Kind: Masked, A: a, Factor: b.Offset, Used: true})
}
