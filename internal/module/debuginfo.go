package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/cfi"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/object"
)

func hasDebugFrame(file *object.File) bool { return file.FindSection(".debug_frame") != nil }

// fileWith returns the binary or else its debug file, whichever has what is wanted, or nil.
func (m *Module) fileWith(wanted func(*object.File) bool) *object.File {
	if file := m.loaded().file; file == nil || wanted(file) {
		return file
	}
	if file := m.separateDebugFile().file; file != nil && wanted(file) {
		return file
	}
	return nil
}

// DebugInfoAt returns the path of the file that holds the module's DWARF, or "".
func (m *Module) DebugInfoAt() string {
	if file := m.fileWith((*object.File).HasDWARF); file != nil {
		return file.Path
	}
	return ""
}

// DWARF returns the module's debug information, or nil if nothing gives it source
// lines. It is empty if they come from Go's own table or from a jitdump.
func (m *Module) DWARF() *dwarf.Data {
	return m.debugInfo.get(func() *dwarf.Data {
		file := m.fileWith((*object.File).HasDWARF)
		if file == nil || m.IsInjected() {
			if m.lineTable() != nil {
				return dwarf.New(dwarf.Source{})
			}
			return nil
		}
		info := file.FindSection(".debug_info")
		return dwarf.New(dwarf.Source{
			Sections:      file,
			Order:         file.Order,
			Compressed:    info.Flags&elf.SHF_COMPRESSED != 0 || info.Name != ".debug_info",
			Supplementary: m.supplementary,
			Split:         m.splitFile,
		})
	})
}

// lineTable is a source of lines other than DWARF.
type lineTable interface {
	Positions(dst []object.Position, a addr.ELF) []object.Position
}

func (m *Module) lineTable() lineTable {
	return m.otherLines.get(func() lineTable {
		switch found := m.loaded(); {
		case found.dump != nil:
			return found.dump
		case found.file == nil:
		case m.IsInjected():
			if function := found.file.InjectedFunction(); function != nil {
				return function
			}
		default:
			if table := found.file.GoTable(); table != nil {
				return table
			}
		}
		return nil
	})
}

func (m *Module) pclntab() *object.GoTable {
	table, _ := m.lineTable().(*object.GoTable)
	return table
}

// IsInjected reports whether the module is one function that `perf inject --jit` wrote out.
func (m *Module) IsInjected() bool { return m.Kind == Binary && object.IsInjected(m.Path) }

// HasLines reports whether anything gives the module source lines.
func (m *Module) HasLines() bool { return m.DWARF() != nil }

// Frames appends the source functions at an address, innermost first.
func (m *Module) Frames(dst []dwarf.Frame, a addr.ELF) []dwarf.Frame {
	data, before := m.DWARF(), len(dst)
	if data == nil {
		return dst
	}
	if dst = data.Frames(dst, a); len(dst) == before && m.lineTable() != nil {
		for _, p := range m.lineTable().Positions(nil, a) {
			dst = append(dst, dwarf.Frame{Name: p.Function, LinkageName: p.Function, File: p.File, Line: p.Line})
		}
	}
	return dst
}

// Line returns the innermost source line at an address. It is cheaper than Frames.
func (m *Module) Line(a addr.ELF) (file string, line int, ok bool) {
	data := m.DWARF()
	if data == nil {
		return "", 0, false
	}
	if file, line, ok = data.Line(a); !ok && m.lineTable() != nil {
		if positions := m.lineTable().Positions(nil, a); len(positions) > 0 {
			return positions[0].File, positions[0].Line, true
		}
	}
	return file, line, ok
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
		holder := m.fileWith(hasDebugFrame)
		if holder == nil {
			return nil
		}
		data, _ := holder.Section(".debug_frame")
		return data
	}
	return cfi.New(source)
}
