package dwarf

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Value is the value of an attribute. The zero Value is an absent attribute.
// An accessor that does not suit the value's form returns its zero result.
type Value struct {
	unit   *Unit
	number uint64 // or the length of a block or string
	start  int    // of a block or string
	form   form
}

// read reads the value of an attribute. A block or a string stays where it is.
func (e encoding) read(c *wire.Cursor, spec *attrSpec) Value {
	v := Value{form: spec.form}
	switch spec.size {
	case 1:
		v.number = uint64(c.U8())
	case 4:
		v.number = uint64(c.U32())
	case 0:
		v.number = uint64(spec.implicit)
		if v.form == formFlagPresent {
			v.number = 1
		}
	case variableSize:
		return e.readVariable(c, v.form)
	default:
		v.number = c.Uint(int(spec.size))
	}
	return v
}

func (f form) isULEB() bool {
	switch f {
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		return true
	}
	return false
}

func (e encoding) readVariable(c *wire.Cursor, f form) Value {
	if f.isULEB() {
		return Value{form: f, number: c.ULEB()}
	}
	var length uint64
	switch f {
	case formSdata:
		return Value{form: f, number: uint64(c.SLEB())}
	case formLLVMAddrxOffset:
		index := c.ULEB()
		return Value{form: f, number: index<<32 | uint64(c.U32())}
	case formString:
		start := c.Offset()
		return Value{form: f, start: start, number: uint64(len(c.CString()))}
	case formExprloc, formBlock:
		length = c.ULEB()
	case formBlock1:
		length = uint64(c.U8())
	case formBlock2:
		length = uint64(c.U16())
	case formBlock4:
		length = uint64(c.U32())
	case formData16:
		length = 16
	case formIndirect:
		if f = form(c.ULEB()); f != formIndirect {
			return e.read(c, &attrSpec{form: f, size: e.sizeOf(f)})
		}
		fallthrough
	default:
		c.Fail(fmt.Errorf("unknown form %#x", uint16(f)))
	}
	start := c.Offset()
	return Value{form: f, start: start, number: uint64(len(c.Bytes(length)))}
}

// Valid reports whether the attribute is present.
func (v Value) Valid() bool { return v.unit != nil }

// Flag reports whether the value is a flag that is set.
func (v Value) Flag() bool { return (v.form == formFlag || v.form == formFlagPresent) && v.number != 0 }

// Int returns a constant. Only signed forms are extended by their sign.
func (v Value) Int() (int64, bool) {
	switch v.form {
	case formData1, formData2, formData4, formData8, formUdata, formSdata, formImplicitConst:
		return int64(v.number), true
	}
	return 0, false
}

// Address returns an address, unless it is that of discarded code or data.
func (v Value) Address() (addr.ELF, bool) {
	address, ok := v.address()
	return addr.ELF(address), ok && !v.unit.discarded(address)
}

func (v Value) address() (uint64, bool) {
	switch v.form {
	case formAddr:
		return v.number, true
	case formAddrx, formAddrx1, formAddrx2, formAddrx3, formAddrx4, formGNUAddrIndex:
		return v.unit.indexedAddress(v.number), true
	case formLLVMAddrxOffset:
		base := v.unit.indexedAddress(v.number >> 32)
		if v.unit.discarded(base) {
			return base, true
		}
		return base + uint64(uint32(v.number)), true
	}
	return 0, false
}

// Block returns the bytes of an expression or block.
func (v Value) Block() ([]byte, bool) {
	switch v.form {
	case formExprloc, formBlock, formBlock1, formBlock2, formBlock4:
		return v.unit.info[v.start:][:v.number], true
	}
	return nil, false
}

// Text returns a string.
func (v Value) Text() string {
	u := v.unit
	switch v.form {
	case formString:
		return wire.View(u.info[v.start:][:v.number])
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		c := u.file.cursor(secStrOffsets, u.strOffsetsBase+v.number*uint64(u.offsetSize))
		if offset := c.Uint(int(u.offsetSize)); !c.Failed() {
			return wire.StringAt(u.file.section(secStr), offset)
		}
	case formStrp, formLineStrp, formStrpSup, formGNUStrpAlt:
		return u.file.text(v.form, v.number)
	}
	return ""
}

// text returns the string at an offset of the section that a form names.
func (f *file) text(in form, offset uint64) string {
	switch in {
	case formStrp:
		return wire.StringAt(f.section(secStr), offset)
	case formLineStrp:
		return wire.StringAt(f.section(secLineStr), offset)
	case formStrpSup, formGNUStrpAlt:
		if other := f.data.supplementaryFile(); other != nil {
			return wire.StringAt(other.section(secStr), offset)
		}
	}
	return ""
}

// Ref returns the entry that the value refers to, in whichever unit or file.
func (v Value) Ref() Ref {
	switch v.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return Ref{v.unit, v.unit.offset + v.number}
	case formRefAddr:
		return v.unit.file.ref(v.unit.start(secInfo) + v.number)
	case formRefSup4, formRefSup8, formGNURefAlt:
		return v.unit.file.data.supplementaryFile().ref(v.number)
	case formRefSig8:
		return v.unit.file.typeBySignature(v.number)
	}
	return Ref{}
}

// sectionOffset returns an offset into another section, which was a plain constant before version 4.
func (v Value) sectionOffset() (uint64, bool) {
	return v.number, v.form == formSecOffset || v.form == formData4 || v.form == formData8
}
