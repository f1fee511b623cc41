package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/object"
)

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

// InlinedCopies returns the copies of the functions that match, which is called concurrently.
func (m *Module) InlinedCopies(match func(name, linkageName string) bool) []dwarf.InlinedCopy {
	if m.DebugInfoAt() != "" && m.HasLines() {
		return m.DWARF().InlinedCopies(match)
	}
	var copies []dwarf.InlinedCopy
	if table := m.pclntab(); table != nil {
		for _, call := range table.InlinedCalls(func(name string) bool { return match(name, name) }) {
			copies = append(copies, dwarf.InlinedCopy{Name: call.Function, LinkageName: call.Function, Ranges: call.Ranges, CallFile: call.File, CallLine: call.Line})
		}
	}
	return copies
}
