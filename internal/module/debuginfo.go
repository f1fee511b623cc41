package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/cfi"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/object"
)

func hasDWARF(file *object.File) bool { return file.FindSection(".debug_info") != nil }

// fileWith returns the binary or else its debug file, whichever has what is wanted, or nil.
func (m *Module) fileWith(wanted func(*object.File) bool) *object.File {
	if file := m.loaded().file; file == nil || wanted(file) {
		return file
	}
	if file := m.separateDebugFile(); file != nil && wanted(file) {
		return file
	}
	return nil
}

// DebugInfoAt returns the path of the file that holds the module's DWARF, or "".
func (m *Module) DebugInfoAt() string {
	if file := m.fileWith(hasDWARF); file != nil {
		return file.Path
	}
	return ""
}

// DWARF returns the module's debug information, or nil if it has none.
func (m *Module) DWARF() *dwarf.Data {
	return m.debugInfo.get(func() *dwarf.Data {
		file := m.fileWith(hasDWARF)
		if file == nil {
			return nil
		}
		return dwarf.New(dwarf.Source{
			Sections:   file,
			Order:      file.Order,
			Compressed: file.FindSection(".debug_info").Flags&elf.SHF_COMPRESSED != 0,
		})
	})
}

// Frames appends the source functions at an address, innermost first.
func (m *Module) Frames(dst []dwarf.Frame, a addr.ELF) []dwarf.Frame {
	if data := m.DWARF(); data != nil {
		return data.Frames(dst, a)
	}
	return dst
}

// Line returns the innermost source line at an address. It is cheaper than Frames.
func (m *Module) Line(a addr.ELF) (file string, line int, ok bool) {
	if data := m.DWARF(); data != nil {
		return data.Line(a)
	}
	return "", 0, false
}

// CallFrames returns the module's unwind rules, or nil if it was not found.
func (m *Module) CallFrames() *cfi.Table { return m.callFrames.get(m.loadCallFrames) }

func (m *Module) loadCallFrames() *cfi.Table {
	file := m.loaded().file
	if file == nil {
		return nil
	}
	// A section that cannot be read counts as absent: its stacks end with that reason.
	source := cfi.Source{Machine: file.Machine, Order: file.Order, AddressSize: file.AddressSize}
	if header := file.Segment(elf.PT_GNU_EH_FRAME); header != nil && file.HasCode() {
		source.EHFrameHdrAddr = addr.ELF(header.Vaddr)
		source.EHFrameHdr = file.Bytes(source.EHFrameHdrAddr, int(min(header.Filesz, 1<<31)))
	}
	if section := file.FindSection(".eh_frame"); section != nil {
		source.EHFrameAddr = addr.ELF(section.Addr)
		source.EHFrame, _ = file.Contents(section)
	}
	source.DebugFrame = func() []byte {
		holder := m.fileWith(func(f *object.File) bool { return f.FindSection(".debug_frame") != nil })
		if holder == nil {
			return nil
		}
		data, _ := holder.Section(".debug_frame")
		return data
	}
	return cfi.New(source)
}
