package unwind

import (
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// instruction is an arm64 instruction. Zero, which is undefined, stands for one
// that is unavailable.
type instruction uint32

const (
	arm64BTIC    instruction = 0xd503245f
	arm64PACIASP instruction = 0xd503233f
	arm64PACIBSP instruction = 0xd503237f
	arm64AUTIASP instruction = 0xd50323bf
	arm64AUTIBSP instruction = 0xd50323ff
	arm64Ret     instruction = 0xd65f03c0
	arm64RETAA   instruction = 0xd65f0bff
	arm64RETAB   instruction = 0xd65f0fff
	arm64BrX17   instruction = 0xd61f0220
	arm64ClearFP instruction = 0xd280001d // mov x29, #0
	arm64MovX0SP instruction = 0x910003e0
	arm64MovX0X0 instruction = 0xaa0003e0
	arm64PLTPush instruction = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!
)

func (i instruction) isBL() bool       { return i&0xfc000000 == 0x94000000 }
func (i instruction) isBLR() bool      { return i&0xfefff000 == 0xd63f0000 } // signed forms too
func (i instruction) isADRPX16() bool  { return i&0x9f00001f == 0x90000010 }
func (i instruction) isLoadX17() bool  { return i&0xffc003ff == 0xf9400211 } // ldr x17, [x16, #n]
func (i instruction) isPushFPLR() bool { return i&0xffc07fff == 0xa9807bfd } // stp x29, x30, [sp, #n]!

func (i instruction) isMoveToSP() bool { return i&0xfffffc1f == 0x9100001f } // mov sp, xN

// source returns the number of the first source register.
func (i instruction) source() int { return int(i >> 5 & 31) }

// pairOffset returns the offset of an stp or ldp: 7 signed bits from bit 15, in words.
func (i instruction) pairOffset() int32 { return 8 * (int32(i<<10) >> 25) }

// branchDistance returns the distance to the target of a b or bl: 26 signed bits, in instructions.
func (i instruction) branchDistance() int32 { return 4 * (int32(i<<6) >> 6) }

// isFrameLink matches add x29, sp, #n, and Go's sub.
func (i instruction) isFrameLink() bool { return i&0xbfc003ff == 0x910003fd }

// isBranch matches the whole group of branches, except system instructions.
func (i instruction) isBranch() bool { return i&0x1c000000 == 0x14000000 && i>>24 != 0xd5 }

// instruction returns the one that is index instructions after the point.
func (p codePoint) instruction(index int) instruction {
	code := p.binary.Code(p.address+addr.ELF(4*index), 4)
	if len(code) < 4 {
		return 0
	}
	return instruction(binary.LittleEndian.Uint32(code))
}

func (p codePoint) arm64Rule() rule {
	if p.isReturn {
		for index := -8; index < 0; index++ {
			if i := p.instruction(index); i == arm64ClearFP || i == arm64MovX0SP {
				return rule{method: byFramePointer, flags: isEntry}
			}
		}
		return rule{method: byFramePointer}
	}
	// No linker describes the arm64 PLT. Only its header touches the stack.
	for index := 0; index > -4; index-- {
		if p.isPLTJump(index) {
			if p.instruction(index-1) == arm64PLTPush {
				return rule{method: fromSP, cfaOffset: 16}
			}
			return rule{method: fromSP}
		}
	}
	switch i := p.instruction(0); i {
	case arm64Ret, arm64RETAA, arm64RETAB, arm64BTIC, arm64PACIASP, arm64PACIBSP, arm64AUTIASP, arm64AUTIBSP, arm64PLTPush:
		return rule{method: fromSP}
	case arm64BrX17:
		if p.isPLTJump(-4) { // with an authenticated target
			return rule{method: fromSP}
		}
	default:
		if i.isPushFPLR() {
			return rule{method: fromSP}
		}
	}
	if push := p.instruction(-1); push.isPushFPLR() {
		return rule{method: fromSP, cfaOffset: -push.pairOffset()}
	}
	return rule{method: byFramePointer}
}

func (p codePoint) isPLTJump(index int) bool {
	return p.instruction(index).isADRPX16() && p.instruction(index+1).isLoadX17()
}

func (p codePoint) isARM64Stub() bool {
	return p.isPLTJump(0) || p.instruction(0) == arm64BTIC && p.isPLTJump(1)
}

// isBeforeFrameLink reports whether the point is in a prologue that has yet to
// point x29 at the new frame record. Call frame information does not say.
func (p codePoint) isBeforeFrameLink() bool { return p.instructionsToFrameLink() > 0 }

// instructionsToFrameLink returns how many have yet to run until x29 is set, or 0 if this is no prologue.
func (p codePoint) instructionsToFrameLink() int {
	const longestPrologue = 16
	for index := range longestPrologue {
		switch i := p.instruction(index); {
		case i.isFrameLink():
			return index + 1
		case i == 0, i.isBranch():
			return 0
		}
	}
	return 0
}

func (p codePoint) arm64Call() (callKind, int32) {
	switch i := p.instruction(-1); {
	case i == 0:
		return callUnknown, 0
	case i.isBL():
		return callsBareCode, i.branchDistance() - 4
	case i.isBLR():
		return callsAnything, 0
	}
	return callsNothing, 0
}
