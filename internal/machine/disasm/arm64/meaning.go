package arm64

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

func (p *part) register(w word) disasm.Reg {
	switch p.letter {
	case 'P', 'S':
		return w.pointer(p.low)
	case 'F', 'B', 'V', 'Z':
		return w.vector(p.low)
	}
	return w.general(p.low)
}

// describe fills in what the instruction does.
func (f *compiled) describe(in *disasm.Inst, w word) {
	// In the text of all but the accesses and branches, a register in field d is the result.
	result := disasm.NoReg
	for i := range f.registers {
		p := &f.registers[i]
		if p.low == fieldD && f.does != reads && f.does < jump {
			result = p.register(w)
		} else {
			in.Reads |= p.register(w).Set()
		}
	}
	in.Writes = result.Set()
	switch {
	case f.does >= literal:
		named := in.Reads
		in.Reads = 0
		describeAccess(in, w, f.does, named)
	case f.does >= jump:
		describeBranch(in, w, f.does)
	default:
		in.Dst, in.Width = result, w.width()
		f.describeOperation(in, w)
		if in.Op == disasm.OpOther || in.Op == disasm.OpNop {
			in.Dst, in.Src, in.Src2, in.Width = disasm.NoReg, disasm.NoReg, disasm.NoReg, 0
		}
	}
}

// target returns the address that an instruction gives relative to its own.
func target(w word, does class, at addr.ELF) addr.ELF {
	switch does {
	case jump, call:
		return at + addr.ELF(w.signed(0, 26)*instSize)
	case branchOnBit:
		return at + addr.ELF(w.signed(5, 14)*instSize)
	case pcAddress:
		offset := addr.ELF(w.signed(5, 19)<<2 | int64(w.bits(29, 2)))
		if w.bit(31) {
			return at&^0xfff + offset<<12
		}
		return at + offset
	}
	return at + addr.ELF(w.signed(5, 19)*instSize)
}

var conditions = [16]disasm.Cond{
	0: disasm.CondEqual, 1: disasm.CondNotEqual, 2: disasm.CondAboveEqual, 3: disasm.CondBelow,
	4: disasm.CondNegative, 5: disasm.CondNotNegative,
	8: disasm.CondAbove, 9: disasm.CondBelowEqual,
	10: disasm.CondGreaterEqual, 11: disasm.CondLess, 12: disasm.CondGreater, 13: disasm.CondLessEqual,
}

func describeBranch(in *disasm.Inst, w word, does class) {
	switch does {
	case jump, jumpRegister:
		in.Flow = disasm.FlowJump
	case call, callRegister:
		in.Flow, in.Writes = disasm.FlowCall, LR.Set()
	case returns:
		in.Flow, in.Reads = disasm.FlowReturn, in.Reads|LR.Set()
		return
	case branchOnFlags:
		in.Flow, in.Cond = disasm.FlowBranch, conditions[w.bits(0, 4)]
	case branchOnZero:
		in.Flow, in.Cond, in.Src, in.Width = disasm.FlowBranch, conditions[w.bits(24, 1)], w.general(fieldD), w.width()
	case branchOnBit:
		in.Flow, in.Cond, in.Src, in.Width = disasm.FlowBranch, conditions[w.bits(24, 1)], w.general(fieldD), w.width()
		in.Imm, in.HasImm = 1<<(w.bits(31, 1)<<5|w.bits(19, 5)), true
	default:
		in.Flow = disasm.FlowBranch
	}
	if does >= jumpRegister {
		in.Indirect, in.Src = true, w.general(fieldN)
	} else {
		in.Target = target(w, does, in.Addr)
	}
}

const systemTPIDREL0 = 0xde82

func (f *compiled) describeOperation(in *disasm.Inst, w word) {
	switch f.does {
	case updates:
		in.Reads |= in.Writes
	case insertBits:
		immr, imms, size := w.bitfield()
		in.Op, in.HasImm, in.Reads = disasm.OpInsertBits, true, in.Reads|in.Writes
		if in.Imm = (1<<(imms+1) - 1) << (size - immr); imms >= immr {
			in.Imm = 1<<(imms-immr+1) - 1
		}
	case nop, landingPad:
		in.Op, in.LandingPad = disasm.OpNop, f.does == landingPad
	case signsX17:
		in.Op, in.Reads = disasm.OpNop, 1<<16|1<<17
	case trap:
		in.Flow = disasm.FlowTrap
	case systemCall:
		in.Reads, in.Writes = 0x1ff, X0.Set()
	case readSystem:
		if in.Op = disasm.OpReadThreadPointer; w.bits(5, 16) != systemTPIDREL0 {
			in.Op, in.Imm, in.HasImm = disasm.OpReadSystemRegister, int64(w.bits(5, 16)), true
		}
	case pcAddress:
		in.Op, in.Width = disasm.OpAddress, 8
		in.Mem.Disp, in.Mem.Flags = int64(target(w, f.does, in.Addr)), disasm.MemPCRelative
	case retags:
		if in.Op, in.Src = disasm.OpMove, in.Dst; !w.bit(30) { // irg
			in.Src = w.pointer(fieldN)
		}
		in.Reads |= in.Src.Set()
	case copies:
		f.describeCopy(in, w)
	case zeroesVector:
		in.Op, in.HasImm, in.Width = disasm.OpMoveImm, true, 16
	case vectorOperation:
		// Which of the fields are registers depends on the opcode, but none is a general one.
		in.Writes = w.vector(fieldD).Set()
		in.Reads = in.Writes | w.vector(fieldN).Set() | w.vector(fieldM).Set()
	default:
		describeInteger(in, w, f.does)
	}
}

func (f *compiled) describeCopy(in *disasm.Inst, w word) {
	switch {
	case w.bit(28): // fmov
		in.Width = [4]uint8{4, 8, 0, 2}[w.bits(22, 2)]
	case w.bit(21):
		in.Width = 8 << w.bits(30, 1)
	default:
		in.Width = 8
	}
	setMove(in, f.registers[1].register(w))
}

// setMove makes the instruction a move from a register, which is zero if it is NoReg.
func setMove(in *disasm.Inst, from disasm.Reg) {
	in.Op, in.Src, in.Src2, in.HasImm = disasm.OpMove, from, disasm.NoReg, from == disasm.NoReg
	if in.HasImm {
		in.Op = disasm.OpMoveImm
	}
}

func describeInteger(in *disasm.Inst, w word, does class) {
	switch does {
	case addImmediate, addShifted, addExtended:
		describeAdd(in, w, does)
	case logicalImmediate, logicalShifted:
		describeLogical(in, w, does)
	case moveWide:
		in.Op, in.Imm, in.HasImm = disasm.OpMoveImm, int64(w.wideImmediate()), true
	case moveKeep:
		in.Op, in.Imm, in.HasImm, in.Shift = disasm.OpInsertImm, int64(w.bits(5, 16)), true, uint8(16*w.bits(21, 2))
		in.Reads = in.Writes
	case bitfield:
		describeBitfield(in, w)
	case shiftVariable:
		in.Op, in.Src = disasm.OpShiftLeft, w.general(fieldN)
		setSecond(in, w.general(fieldM))
	case multiplyAdd:
		describeMultiply(in, w)
	case selects:
		in.Op, in.Src, in.Cond = disasm.OpSelect, w.general(fieldN), conditions[w.bits(12, 4)]
		if setSecond(in, w.general(fieldM)); in.Src == disasm.NoReg {
			in.Src, in.Cond = in.Src2, conditions[w.bits(12, 4)^1]
			setSecond(in, disasm.NoReg)
		}
	}
	// An operation on the zero register has no form of its own.
	if in.Src == disasm.NoReg && in.Op != disasm.OpMoveImm && in.Op != disasm.OpInsertImm {
		in.Op = disasm.OpOther
	}
}

func setSecond(in *disasm.Inst, r disasm.Reg) { in.Src2, in.HasImm = r, r == disasm.NoReg }

// setShifted takes a shifted register as the second operand. It is false unless the shift is to the left.
func setShifted(in *disasm.Inst, w word) bool {
	if w.bits(22, 2) != 0 {
		return false
	}
	in.Src, in.Shift = w.general(fieldN), uint8(w.bits(10, 6))
	setSecond(in, w.general(fieldM))
	return true
}

func describeAdd(in *disasm.Inst, w word, does class) {
	switch in.Src = w.pointer(fieldN); does {
	case addImmediate:
		in.Imm, in.HasImm = int64(w.bits(10, 12))<<(12*w.bits(22, 1)), true
	case addExtended:
		in.Extend, in.Shift = extensions[w.bits(13, 3)], uint8(w.bits(10, 3))
		setSecond(in, w.general(fieldM))
		in.Reads |= in.Src2.Set()
	default:
		if !setShifted(in, w) {
			return
		}
	}
	subtracts, setsFlags := w.bit(30), w.bit(29)
	in.Fusible = setsFlags
	switch {
	case setsFlags && in.Dst == disasm.NoReg:
		if subtracts {
			in.Op = disasm.OpCompare
		} else if in.HasImm {
			in.Op, in.Imm = disasm.OpCompare, -in.Imm
		}
	case in.HasImm && in.Imm == 0 && !setsFlags:
		setMove(in, in.Src)
	case subtracts:
		in.Op = disasm.OpSub
	default:
		in.Op = disasm.OpAdd
	}
}

func describeLogical(in *disasm.Inst, w word, does class) {
	if does == logicalImmediate {
		in.Src, in.Imm, in.HasImm = w.general(fieldN), int64(w.logicalImmediate()), true
	} else if !setShifted(in, w) {
		return
	}
	in.Op = [4]disasm.Op{disasm.OpAnd, disasm.OpOr, disasm.OpXor, disasm.OpAnd}[w.bits(29, 2)]
	switch {
	case w.bits(29, 2) == 3 && in.Dst == disasm.NoReg:
		in.Op, in.Fusible = disasm.OpTest, true
	case in.Op != disasm.OpOr || in.Src != disasm.NoReg:
	case in.HasImm:
		in.Op = disasm.OpMoveImm
	case in.Shift == 0:
		setMove(in, in.Src2)
	default: // Go shifts with orr.
		in.Op, in.Src, in.Src2 = disasm.OpShiftLeft, in.Src2, disasm.NoReg
		in.Imm, in.HasImm, in.Shift = int64(in.Shift), true, 0
	}
}

func describeBitfield(in *disasm.Inst, w word) {
	immr, imms, size := w.bitfield()
	signed := !w.bit(30)
	in.Src = w.general(fieldN)
	switch {
	case imms < immr:
		in.Op, in.Imm, in.HasImm = disasm.OpShiftLeft, int64(size-immr), true
		for bytes := 1; bytes <= 4 && imms+1 != immr; bytes *= 2 {
			if int(imms) < 8*bytes {
				in.Extend = disasm.Extension(bytes, signed)
				break
			}
		}
	case immr != 0:
		in.Op, in.Shift, in.Imm, in.HasImm = disasm.OpExtractBits, uint8(immr), 1<<(imms-immr+1)-1, true
	case imms == 7 || imms == 15 || imms == 31:
		in.Op, in.Extend = disasm.OpExtend, disasm.Extension(int(imms+1)/8, signed)
	case !signed:
		in.Op, in.Imm, in.HasImm = disasm.OpAnd, 1<<(imms+1)-1, true
	}
}

func describeMultiply(in *disasm.Inst, w word) {
	if w.bit(15) || w.general(fieldM) == disasm.NoReg {
		return
	}
	in.Op, in.Src, in.Src2, in.Src3 = disasm.OpMulAdd, w.general(fieldN), w.general(fieldM), w.general(fieldA)
	if in.Src3 == disasm.NoReg {
		in.Op = disasm.OpMul
	}
	if w.bit(21) {
		in.Extend = disasm.Extension(4, !w.bit(23))
	}
}
