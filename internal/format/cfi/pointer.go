package cfi

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// The DW_EH_PE encodings: a number format in the low half, a base in the high.
const (
	formatMask    = 0x0f
	formatPointer = 0x00
	formatULEB    = 0x01
	formatU16     = 0x02
	formatU32     = 0x03
	formatU64     = 0x04
	formatSigned  = 0x08
	formatSLEB    = 0x09
	formatS16     = 0x0a
	formatS32     = 0x0b
	formatS64     = 0x0c

	baseNone    = 0x00
	basePC      = 0x10
	baseData    = 0x30
	baseAligned = 0x50

	encodingOmit = 0xff
)

// pointerFormat says how addresses are written in a section.
type pointerFormat struct {
	encoding uint8
	size     int      // of an address, in bytes
	section  addr.ELF // where the cursor's offset 0 is loaded
}

// number reads a value without applying its base.
func (f pointerFormat) number(c *wire.Cursor) uint64 {
	if f.encoding == baseAligned {
		c.Skip(-(uint64(f.section) + uint64(c.Offset())) & uint64(f.size-1))
	}
	switch f.encoding & formatMask {
	case formatPointer, formatSigned:
		return c.Uint(f.size)
	case formatULEB:
		return c.ULEB()
	case formatU16:
		return uint64(c.U16())
	case formatU32:
		return uint64(c.U32())
	case formatU64, formatS64:
		return c.U64()
	case formatSLEB:
		return uint64(c.SLEB())
	case formatS16:
		return uint64(int16(c.U16()))
	case formatS32:
		return uint64(int32(c.U32()))
	}
	c.Fail(errMalformed)
	return 0
}

// address reads a code address. Indirect encodings fail, as do those relative to
// text, data or a function: toolchains use them only for exception data.
func (f pointerFormat) address(c *wire.Cursor) addr.ELF {
	here := f.section + addr.ELF(c.Offset())
	value := addr.ELF(f.number(c))
	switch base := f.encoding &^ formatMask; {
	case base == baseNone, base == baseAligned:
	case value == 0: // a null pointer stays null whatever its base
	case base == basePC:
		value += here
	default:
		c.Fail(errMalformed)
	}
	return value & addr.ELF(allOnes(f.size))
}
