package arm64

import (
	"math/bits"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// word is an encoded instruction.
type word uint32

// The lowest bits of the register fields.
const (
	fieldD = 0 // also Rt
	fieldN = 5
	fieldA = 10 // also Rt2
	fieldM = 16 // also Rs
)

func (w word) bits(low, n uint8) uint32  { return uint32(w) >> low & (1<<n - 1) }
func (w word) bit(at uint8) bool         { return w>>at&1 != 0 }
func (w word) signed(low, n uint8) int64 { return int64(int32(w<<(32-low-n)) >> (32 - n)) }
func (w word) number(field uint8) uint32 { return w.bits(field, 5) }

// width returns the bytes that an integer instruction works on.
func (w word) width() uint8 { return 4 << (w >> 31) }

// truncate cuts v to the instruction's width.
func (w word) truncate(v uint64) uint64 { return v & (1<<(8*w.width()) - 1) }

// general returns a register field in which 31 is the zero register, as NoReg.
func (w word) general(field uint8) disasm.Reg {
	if w.number(field) == 31 {
		return disasm.NoReg
	}
	return w.pointer(field)
}

// pointer returns a register field in which 31 is the stack pointer.
func (w word) pointer(field uint8) disasm.Reg { return disasm.Reg(w.number(field)) }

func (w word) vector(field uint8) disasm.Reg { return V0 + w.pointer(field) }

// bitmask expands the 13 bits N:immr:imms at low into 64 bits, and gives the
// size in bits of the repeated element. Both are 0 for a reserved encoding.
func (w word) bitmask(low uint8) (mask uint64, size uint32) {
	imms, immr := w.bits(low, 6), w.bits(low+6, 6)
	size = 1 << bits.Len32(w.bits(low+12, 1)<<6|^imms&0x3f) >> 1
	ones := imms&(size-1) + 1
	if size < 2 || ones == size {
		return 0, 0
	}
	for at := uint32(0); at < 64; at += size {
		mask |= (1<<ones - 1) << at
	}
	return bits.RotateLeft64(mask, -int(immr&(size-1))), size
}

// logicalImmediate returns the operand of and, orr and eor.
func (w word) logicalImmediate() uint64 {
	mask, _ := w.bitmask(10)
	return w.truncate(mask)
}

// wideImmediate returns the result of movz or movn.
func (w word) wideImmediate() uint64 {
	v := uint64(w.bits(5, 16)) << (16 * w.bits(21, 2))
	if !w.bit(30) {
		v = ^v
	}
	return w.truncate(v)
}

// bitfield returns immr, imms and the register's size in bits.
func (w word) bitfield() (immr, imms, size uint32) {
	return w.bits(16, 6), w.bits(10, 6), 8 * uint32(w.width())
}

// extensions holds the meaning of the option field.
var extensions = [8]disasm.Extend{
	disasm.ZeroExtend8, disasm.ZeroExtend16, disasm.ZeroExtend32, disasm.ExtendNone,
	disasm.SignExtend8, disasm.SignExtend16, disasm.SignExtend32, disasm.ExtendNone,
}

// The conditions of forms.

func validBitmask(w word) bool      { return w.logicalImmediate() != 0 && (w.bit(31) || !w.bit(22)) }
func validShift(w word) bool        { return w.bit(31) || !w.bit(15) }
func validAddShift(w word) bool     { return validShift(w) && w.bits(22, 2) != 3 }
func validExtend(w word) bool       { return w.bits(10, 3) <= 4 }
func validWide(w word) bool         { return w.bit(31) || !w.bit(22) }
func validFloat(w word) bool        { return w.bits(22, 2) != 2 }
func sameSources(w word) bool       { return w.number(fieldN) == w.number(fieldM) }
func invertible(w word) bool        { return w.bits(13, 3) != 7 }
func unaryCondition(w word) bool    { return invertible(w) && sameSources(w) }
func movesStackPointer(w word) bool { return w.number(fieldD) == 31 || w.number(fieldN) == 31 }

func validBitfield(w word) bool {
	immr, imms, size := w.bitfield()
	return w.bit(31) == w.bit(22) && immr < size && imms < size
}

func shiftsRight(w word) bool {
	_, imms, size := w.bitfield()
	return validBitfield(w) && imms == size-1
}

func shiftsLeft(w word) bool {
	immr, imms, _ := w.bitfield()
	return validBitfield(w) && imms+1 == immr
}

func insertsField(w word) bool {
	immr, imms, _ := w.bitfield()
	return validBitfield(w) && imms < immr
}

// plainWide reports whether movz or movn is the preferred way to write its value.
func plainWide(w word) bool {
	imm := w.bits(5, 16)
	return validWide(w) && (imm != 0 || w.bits(21, 2) == 0) && (w.bit(30) || w.bit(31) || imm != 0xffff)
}

// plainBitmask reports whether orr is the only way to move its value.
func plainBitmask(w word) bool {
	oneHalfword := func(v uint64) bool { return v>>(bits.TrailingZeros64(v)&^15) <= 0xffff }
	v := w.logicalImmediate()
	return validBitmask(w) && (w.number(fieldD) == 31 || !oneHalfword(v) && !oneHalfword(w.truncate(^v)))
}

// validTransfer rules out the sizes that a single load or store does not have.
func validTransfer(w word) bool {
	size, opc := w.bits(30, 2), w.bits(22, 2)
	if w.bit(26) {
		return opc < 2 || size == 0
	}
	return opc < 2 || size < 2 || size == 2 && opc == 2
}

func validPair(w word) bool { return w.bits(30, 2) != 3 && (w.bit(26) || !w.bit(30)) }

// validGather rules out elements in memory that are too wide, and the prefetches that share the encoding.
func validGather(w word) bool {
	scale, lane := w.bits(23, 2), 2+w.bits(30, 1)
	offsets := !w.bit(15) || w.bit(22)
	return (scale < lane || scale == lane && w.bit(14)) && (scale > 0 || !w.bit(21) || !offsets)
}

func selectsInPlace(w word) bool   { return w.number(fieldD) == w.number(fieldM) }
func invertsPredicate(w word) bool { return w.bits(10, 4) == w.bits(16, 4) }
func movesPredicate(w word) bool   { return invertsPredicate(w) && w.bits(5, 4) == w.bits(16, 4) }
