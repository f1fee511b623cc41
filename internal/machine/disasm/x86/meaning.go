package x86

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// register returns the DWARF number of an operand, or NoReg.
func (o operand) register() disasm.Reg {
	switch o.kind {
	case general, highByte, port:
		return generalRegs[o.n&15]
	case vector:
		return vectorReg(o.n)
	}
	return disasm.NoReg
}

// describe fills in what the instruction does.
func (d *decoded) describe(in *disasm.Inst) {
	d.describeOperands(in)
	d.describeImplicit(in)
	if d.does >= push && d.does <= trap {
		d.describeControl(in)
	} else if d.does > reads && d.plain() {
		d.describeOperation(in)
	}
	if d.does == updates && d.operands[0].kind == general && (d.name == "shrS" || d.name == "sarS") {
		d.describeShiftRight(in)
	}
}

// describeShiftRight handles shr and sar of a register by a constant.
func (d *decoded) describeShiftRight(in *disasm.Inst) {
	first, by := d.operands[0], uint8(d.imm[0])&63
	if d.operands[1].kind == one {
		by = 1
	} else if d.operands[1].kind != immediate {
		return
	}
	in.Op, in.Dst, in.Src, in.Width = disasm.OpExtractBits, first.register(), first.register(), first.size
	in.Shift, in.Imm, in.HasImm = by, int64(^uint64(0)>>(64-8*first.size)>>by), true
}

// firstAccess says what an instruction does with its first operand.
func (d *decoded) firstAccess() disasm.MemFlags {
	switch d.does {
	case sets, move, zeroExtend, signExtend, address, pop, twoResults, threadPointer, stringMove, stringStore, stringLoad:
		return disasm.MemWrite
	case multiply:
		if d.count == 3 {
			return disasm.MemWrite
		}
		fallthrough
	case updates, add, sub, and, or, xor, increment, decrement, shiftLeft, selects, gather,
		exchange, exchangeAdd, compareExchange, compareExchangePair:
		return disasm.MemRead | disasm.MemWrite
	}
	return disasm.MemRead
}

// describeOperands records which explicit operands are read and written.
func (d *decoded) describeOperands(in *disasm.Inst) {
	if d.does == nop || d.does == trap {
		return
	}
	access := d.firstAccess()
	for _, o := range d.operands[:d.count] {
		switch o.kind {
		case inMemory:
			d.describeMemory(in, o, access)
		case atRegister:
			describeString(in, o, access)
		default:
			set := o.register().Set()
			if access&disasm.MemWrite != 0 {
				in.Writes |= set
			}
			// A write to part of a register keeps the rest.
			if access&disasm.MemRead != 0 || o.size < 4 || d.vector.mask != 0 && !d.vector.zeroing {
				in.Reads |= set
			}
		}
		access = disasm.MemRead
	}
	if in.Mem.Is(disasm.MemString) && d.repeat != 0 {
		in.Reads |= 1 << RCX
		in.Writes |= 1 << RCX
	}
}

func (d *decoded) describeMemory(in *disasm.Inst, o operand, access disasm.MemFlags) {
	from, m := &d.memory, &in.Mem
	m.Disp = from.disp
	if from.base >= 0 {
		m.Base = generalRegs[from.base]
	} else if from.base == ripBase {
		m.Disp += int64(in.End())
		m.Flags |= disasm.MemPCRelative
	}
	if from.indexSize != 0 {
		m.Index, m.Scale = vectorReg(uint8(from.index)), from.scale
		m.Flags |= disasm.MemVectorIndex
	} else if from.index >= 0 {
		m.Index, m.Scale = generalRegs[from.index], from.scale
	}
	in.Reads |= m.Base.Set() | m.Index.Set()
	if d.does == address {
		return
	}
	m.Flags |= access
	m.Size = uint16(o.size)
	if d.segment != 0 {
		m.Segment = disasm.SegmentFS + disasm.Segment(d.segment&1)
	}
	if d.lock || d.does == exchange {
		m.Flags |= disasm.MemAtomic
	} else if d.does == prefetch {
		m.Flags |= disasm.MemPrefetch
	}
}

func describeString(in *disasm.Inst, o operand, access disasm.MemFlags) {
	pointer := generalRegs[o.n]
	in.Reads |= pointer.Set()
	if pointer == RBX { // xlat
		in.Mem = disasm.Mem{Flags: access, Size: 1, Base: RBX, Index: RAX, Scale: 1, Extend: disasm.ZeroExtend8}
		in.Reads |= 1 << RAX
		return
	}
	in.Writes |= pointer.Set()
	if in.Mem.Base != RDI {
		in.Mem.Base, in.Mem.Size, in.Mem.Flags = pointer, uint16(o.size), access|disasm.MemString
	}
}

// implicit holds the registers that a class reads and writes without naming them.
var implicit = [setsAll + 1]struct{ reads, writes disasm.RegSet }{
	compareExchange:     {1 << RAX, 1 << RAX},
	compareExchangePair: {1<<RAX | 1<<RDX | 1<<RCX | 1<<RBX, 1<<RAX | 1<<RDX},
	widenAccumulator:    {1 << RAX, 1 << RAX},
	signIntoRDX:         {1 << RAX, 1 << RDX},
	wideMultiply:        {1 << RAX, 1<<RAX | 1<<RDX},
	divide:              {1<<RAX | 1<<RDX, 1<<RAX | 1<<RDX},
	twoResults:          {1 << RDX, 0},
	push:                {1 << RSP, 1 << RSP},
	pop:                 {1 << RSP, 1 << RSP},
	enter:               {1<<RSP | 1<<RBP, 1<<RSP | 1<<RBP},
	leave:               {1 << RBP, 1<<RSP | 1<<RBP},
	call:                {1 << RSP, 0}, // the callee's return restores it
	returns:             {1 << RSP, 1 << RSP},
	loop:                {1 << RCX, 1 << RCX},
	setsRAX:             {1 << RAX, 1 << RAX},
	setsRCX:             {1<<RAX | 1<<RDX, 1 << RCX},
	setsXMM0:            {1<<RAX | 1<<RDX, 1 << XMM0},
	setsRAXRDX:          {1 << RCX, 1<<RAX | 1<<RDX},
	setsRAXToRDX:        {1<<RAX | 1<<RCX, 1<<RAX | 1<<RBX | 1<<RCX | 1<<RDX},
	systemCall:          {1<<RAX | 1<<RDI | 1<<RSI | 1<<RDX | 1<<R10 | 1<<R8 | 1<<R9, 1<<RAX | 1<<RCX | 1<<R11},
	setsVectors:         {0, allVectors},
	setsAll:             {disasm.AllRegs, disasm.AllRegs},
}

func (d *decoded) describeImplicit(in *disasm.Inst) {
	in.Reads |= implicit[d.does].reads
	in.Writes |= implicit[d.does].writes
	switch d.does {
	case exchange, exchangeAdd, twoResults:
		in.Writes |= d.operands[1].register().Set()
	case gather:
		in.Writes |= d.operands[2].register().Set()
	case wideMultiply, divide:
		if d.operands[0].size == 1 {
			in.Writes &^= 1 << RDX
		}
	}
}

var conditions = [16]disasm.Cond{
	2: disasm.CondBelow, 3: disasm.CondAboveEqual, 4: disasm.CondEqual, 5: disasm.CondNotEqual,
	6: disasm.CondBelowEqual, 7: disasm.CondAbove, 8: disasm.CondNegative, 9: disasm.CondNotNegative,
	12: disasm.CondLess, 13: disasm.CondGreaterEqual, 14: disasm.CondLessEqual, 15: disasm.CondGreater,
}

// describeControl handles the stack operations and what changes the flow.
func (d *decoded) describeControl(in *disasm.Inst) {
	first := d.operands[0]
	if first.kind == relative {
		in.Target = in.End() + addr.ELF(d.imm[0])
	} else if d.does == call || d.does == jump {
		in.Indirect, in.Src = true, first.register()
	}
	switch d.does {
	case jump:
		in.Flow = disasm.FlowJump
		return
	case branch, loop:
		in.Flow = disasm.FlowBranch
		switch d.opcode {
		case 0xc7: // xbegin
			in.Writes |= 1 << RAX
		case 0xe0, 0xe1, 0xe2, 0xe3:
			in.Reads |= 1 << RCX
		default:
			in.Cond = conditions[d.opcode&15]
		}
		return
	case trap:
		in.Flow = disasm.FlowTrap
		return
	case call:
		in.Flow = disasm.FlowCall
	case returns:
		in.Flow = disasm.FlowReturn
	case leave:
		in.Op, in.Width = disasm.OpLeave, 8
	case push:
		in.Op, in.Src, in.Width = disasm.OpPush, first.register(), d.narrowed(8)
		in.Imm, in.HasImm = d.imm[0], first.kind == immediate
	case pop:
		in.Op, in.Dst, in.Width = disasm.OpPop, first.register(), d.narrowed(8)
	}
	in.Mem.Flags |= disasm.MemStack
}

// plain reports whether an Op can describe the operands: no mask, high byte or special register.
func (d *decoded) plain() bool {
	for _, o := range d.operands[:d.count] {
		if o.kind != general && o.kind != vector && o.kind != inMemory && o.kind != immediate && o.kind != one {
			return false
		}
	}
	return d.vector.mask == 0
}

var binaryOps = [setsAll + 1]disasm.Op{
	add: disasm.OpAdd, sub: disasm.OpSub, and: disasm.OpAnd, or: disasm.OpOr, xor: disasm.OpXor,
	increment: disasm.OpAdd, decrement: disasm.OpSub, shiftLeft: disasm.OpShiftLeft, multiply: disasm.OpMul,
	compare: disasm.OpCompare, test: disasm.OpTest, selects: disasm.OpSelect,
}

func (d *decoded) describeOperation(in *disasm.Inst) {
	first, second := d.operands[0], d.operands[1]
	switch d.does {
	case nop, landingPad:
		in.Op, in.LandingPad = disasm.OpNop, d.does == landingPad
	case move, zeroExtend, signExtend:
		if d.count == 2 {
			d.describeMove(in, first, second)
		}
	case address:
		in.Op, in.Dst, in.Width = disasm.OpAddress, first.register(), first.size
	case widenAccumulator:
		in.Op, in.Dst, in.Src, in.Width = disasm.OpExtend, RAX, RAX, d.opSize
		in.Extend = disasm.Extension(int(d.opSize/2), true)
	case exchange, exchangeAdd, compareExchange:
		d.describeExchange(in, first, second)
	case threadPointer:
		in.Op, in.Dst, in.Width = disasm.OpReadThreadPointer, first.register(), first.size
	default:
		if binaryOps[d.does] != disasm.OpOther {
			d.describeBinary(in, first, d.operands[d.count-1])
		}
	}
}

func (d *decoded) describeMove(in *disasm.Inst, to, from operand) {
	in.Dst, in.Src, in.Width = to.register(), from.register(), min(to.size, from.size)
	switch {
	case d.does != move:
		in.Width, in.Extend = to.size, disasm.Extension(int(from.size), d.does == signExtend)
	case to.kind != vector || from.kind != vector:
	case d.name == "movq" || d.name == "vmovq" || d.name == "movsd":
		in.Width = 8
	case d.name == "movss":
		in.Width = 4
	}
	in.Imm, in.HasImm = d.imm[0], from.kind == immediate
	switch {
	case to.kind == inMemory:
		in.Op = disasm.OpStore
	case from.kind == inMemory:
		in.Op = disasm.OpLoad
	case in.HasImm:
		if in.Op = disasm.OpMoveImm; to.size == 4 {
			in.Imm = int64(uint32(in.Imm))
		}
	case d.does != move:
		in.Op = disasm.OpExtend
	default:
		in.Op = disasm.OpMove
	}
}

func (d *decoded) describeExchange(in *disasm.Inst, first, second operand) {
	in.Width = first.size
	switch {
	case d.does == exchange && first == second && first.size != 4:
		in.Op, in.Width, in.Reads, in.Writes = disasm.OpNop, 0, 0, 0
	case first.kind == inMemory:
		in.Op, in.Dst, in.Src = disasm.OpExchange, second.register(), second.register()
		if d.does == compareExchange {
			in.Dst = RAX
		}
	case d.does == exchange:
		in.Op, in.Dst, in.Src = disasm.OpExchange, first.register(), second.register()
	}
}

func (d *decoded) describeBinary(in *disasm.Inst, first, last operand) {
	source := first
	if d.count == 3 {
		source = d.operands[1]
	}
	in.Op, in.Src, in.Width = binaryOps[d.does], source.register(), first.size
	if d.does != compare && d.does != test {
		in.Dst = first.register()
	}
	switch {
	case d.count == 1 || last.kind == one:
		in.Imm, in.HasImm = 1, true
	case last.kind == immediate:
		in.Imm, in.HasImm = d.imm[0], true
	case (d.does == xor || d.does == sub) && source == last:
		in.Op, in.Src, in.HasImm, in.Reads = disasm.OpMoveImm, disasm.NoReg, true, 0
		return
	default:
		in.Src2 = last.register()
	}
	switch d.does {
	case selects:
		in.Cond = conditions[d.opcode&15]
	case compare, test, add, sub, and, increment, decrement:
		// Intel's cores fuse nothing that has both memory and an immediate, or that is relative to rip.
		in.Fusible = !in.Mem.Is(disasm.MemWrite|disasm.MemPCRelative) && (!in.HasImm || !in.Mem.Present())
	}
}
