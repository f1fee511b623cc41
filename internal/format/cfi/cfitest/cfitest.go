// Package cfitest assembles call frame information for tests, and loads it from
// ELF files.
package cfitest

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// ULEB encodes an unsigned LEB128 number.
func ULEB(value int) []byte { return binary.AppendUvarint(nil, uint64(value)) }

// SLEB encodes a signed LEB128 number.
func SLEB(value int) (b []byte) {
	for ; value < -64 || value > 63; value >>= 7 {
		b = append(b, byte(value)|0x80)
	}
	return append(b, byte(value)&0x7f)
}

// Advance is DW_CFA_advance_loc1.
func Advance(bytes byte) []byte { return []byte{0x02, bytes} }

// DefCFA is DW_CFA_def_cfa.
func DefCFA(register, offset int) []byte {
	return slices.Concat([]byte{0x0c}, ULEB(register), ULEB(offset))
}

// Saved is DW_CFA_offset_extended_sf under a data alignment of -4.
func Saved(register, offset int) []byte {
	return slices.Concat([]byte{0x11}, ULEB(register), SLEB(offset/-4))
}

// Undefined is DW_CFA_undefined.
func Undefined(register byte) []byte { return []byte{0x07, register} }

// CFAExpression is DW_CFA_def_cfa_expression.
func CFAExpression(expression ...byte) []byte {
	return slices.Concat([]byte{0x0f}, ULEB(len(expression)), expression)
}

// SavedAt is DW_CFA_expression.
func SavedAt(register byte, expression ...byte) []byte {
	return slices.Concat([]byte{0x10, register}, ULEB(len(expression)), expression)
}

// Section builds a little-endian .debug_frame with version 3 entries, a code
// alignment of 1 and a data alignment of -4.
type Section struct {
	AddressSize int
	Data        []byte
}

// CIE adds a common entry and returns its offset.
func (s *Section) CIE(augmentation string, returnRegister byte, instructions ...[]byte) int {
	offset := len(s.Data)
	s.add([]byte("\xff\xff\xff\xff\x03"+augmentation+"\x00\x01\x7c"), []byte{returnRegister}, slices.Concat(instructions...))
	return offset
}

// FDE adds the rules of a function.
func (s *Section) FDE(cie int, start addr.ELF, size int, instructions ...[]byte) {
	number := func(value uint64, size int) []byte { return binary.LittleEndian.AppendUint64(nil, value)[:size] }
	s.add(number(uint64(cie), 4), number(uint64(start), s.AddressSize), number(uint64(size), s.AddressSize), slices.Concat(instructions...))
}

func (s *Section) add(parts ...[]byte) {
	body := slices.Concat(parts...)
	s.Data = append(binary.LittleEndian.AppendUint32(s.Data, uint32(len(body))), body...)
}

// Table returns a table of the entries added before its first use.
func (s *Section) Table(machine elf.Machine) *cfi.Table {
	return cfi.New(cfi.Source{Machine: machine, AddressSize: s.AddressSize, DebugFrame: func() []byte { return s.Data }})
}

// Load returns the sections of a little-endian ELF file.
func Load(t testing.TB, file *elf.File) cfi.Source {
	t.Helper()
	read := func(name string) ([]byte, addr.ELF) {
		section := file.Section(name)
		if section == nil {
			return nil, 0
		}
		data, err := section.Data()
		if err != nil {
			t.Fatal(err)
		}
		return data, addr.ELF(section.Addr)
	}
	source := cfi.Source{Machine: file.Machine, AddressSize: 8}
	if file.Class == elf.ELFCLASS32 {
		source.AddressSize = 4
	}
	source.EHFrame, source.EHFrameAddr = read(".eh_frame")
	source.EHFrameHdr, source.EHFrameHdrAddr = read(".eh_frame_hdr")
	debug, _ := read(".debug_frame")
	source.DebugFrame = func() []byte { return debug }
	return source
}
