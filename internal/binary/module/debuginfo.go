package module

import (
	"bytes"
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
)

// separateDebugFile returns the file that holds what was stripped from the module.
func (m *Module) separateDebugFile() finder.Found {
	return m.debugFile.Get(func() finder.Found {
		found := m.loaded()
		if found.file == nil {
			return finder.Found{Problem: found.refusedVmlinux}
		}
		return m.files.DebugFile(found.file)
	})
}

// WhyNoDebugFile tells of a debug file that was seen but refused, or of a server that failed. It is "" otherwise.
func (m *Module) WhyNoDebugFile() string {
	if problem := m.separateDebugFile().Problem; problem != nil {
		return problem.Cause
	}
	return ""
}

// fileWith returns the binary or else its debug file, whichever has what is wanted, or nil.
func (m *Module) fileWith(wanted func(*object.File) bool) *object.File {
	if file := m.loaded().file; file == nil || wanted(file) {
		return file
	}
	if file := m.separateDebugFile().ELF; file != nil && wanted(file) {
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

// DWARF returns the module's debug information, or nil.
func (m *Module) DWARF() *dwarf.Data {
	return m.debugInfo.Get(func() *dwarf.Data {
		file := m.fileWith((*object.File).HasDWARF)
		if file == nil || m.IsInjected() {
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

// supplementary returns the file to which dwz moved the module's shared entries, or nil.
func (m *Module) supplementary() dwarf.Sections {
	return sectionsOf(m.dwzFile.Get(func() *object.File { return m.files.Supplementary(m.fileWith((*object.File).HasDWARF)) }))
}

// splitFile returns the .dwp or .dwo file that holds a unit, or else one of another build, or nil.
func (m *Module) splitFile(compDir, name string, id uint64) dwarf.Sections {
	return sectionsOf(m.files.SplitFile(finder.SplitUnit{CompDir: compDir, Name: name, ID: id}, m.FoundAt(), m.DebugInfoAt()))
}

// sectionsOf keeps a nil file from becoming an interface that is not nil.
func sectionsOf(file *object.File) dwarf.Sections {
	if file == nil {
		return nil
	}
	return file
}

// lineTable is a source of lines other than DWARF.
type lineTable interface {
	Positions(dst []object.Position, a addr.ELF) []object.Position
}

func (m *Module) lineTable() lineTable {
	return m.otherLines.Get(func() lineTable {
		switch found := m.loaded(); {
		case found.dump != nil:
			return found.dump
		case found.given.saysMoreThanNames():
			return found.given
		case found.file == nil:
		case m.IsInjected():
			data := dwarf.New(dwarf.Source{Sections: found.file, Order: found.file.Order})
			if function := found.file.InjectedFunction(data.FirstUnitRows); function != nil {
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

// pclntab returns the table of functions and lines that Go's runtime keeps in every binary, or nil.
func (m *Module) pclntab() *object.GoTable {
	table, _ := m.lineTable().(*object.GoTable)
	return table
}

// IsInjected reports whether the module is one function that `perf inject --jit` wrote out.
func (m *Module) IsInjected() bool { return m.Kind == Binary && object.IsInjected(m.Path) }

// BuildRemedy says how to build the module with debug information, in the terms of its own tools.
func (m *Module) BuildRemedy() string {
	if m.pclntab() != nil {
		return "build it without -ldflags=-s or -w"
	}
	if file := m.loaded().file; file != nil {
		if comment, _ := file.Section(".comment"); bytes.Contains(comment, []byte("rustc version")) {
			return "build it with debug = true and no strip in Cargo's profile"
		}
	}
	return "build it with -g and do not strip it"
}

// DebugInfoRemedy says how to get the module's debug information, which depends on who made it.
func (m *Module) DebugInfoRemedy() string {
	switch {
	case m.Kind == JIT || m.Kind == JITDump || m.IsInjected():
		return "only its runtime can provide that, in a jitdump"
	case m.Kind == Generated:
		return "the kernel keeps none for the code that it generates"
	case m.InKernel || m.Kind == VDSO:
		return m.set.FileRemedy("install the kernel's debug package")
	case m.IsOfSystem():
		return m.set.FileRemedy("install its debug package")
	}
	return m.set.FileRemedy(m.BuildRemedy())
}

// HasLines reports whether anything gives the module source lines.
func (m *Module) HasLines() bool { return m.DWARF() != nil || m.lineTable() != nil }

// WasBuiltWithoutLines reports whether the user's own binary has whole DWARF that leaves out the code
// at an address, as when only some objects had -g, or only Rust's standard library.
func (m *Module) WasBuiltWithoutLines(a addr.ELF) bool {
	if m.Kind != Binary || m.IsOfSystem() || m.DWARF() == nil || m.IsStub(a) {
		return false
	}
	_, _, hasLine := m.Line(a)
	return !hasLine && len(m.DWARF().Problems()) == 0
}

// Frames appends the source functions at an address, innermost first.
func (m *Module) Frames(dst []dwarf.Frame, a addr.ELF) []dwarf.Frame {
	before := len(dst)
	if data := m.DWARF(); data != nil {
		dst = data.Frames(dst, a)
	}
	if len(dst) == before && m.lineTable() != nil {
		for _, p := range m.lineTable().Positions(nil, a) {
			dst = append(dst, dwarf.Frame{Name: p.Function, LinkageName: p.Function, File: p.File, Line: p.Line})
		}
	}
	return dst
}

// Line returns the innermost source line at an address. It is cheaper than Frames.
func (m *Module) Line(a addr.ELF) (file string, line int, ok bool) {
	if data := m.DWARF(); data != nil {
		file, line, ok = data.Line(a)
	}
	if !ok && m.lineTable() != nil {
		if positions := m.lineTable().Positions(nil, a); len(positions) > 0 {
			return positions[0].File, positions[0].Line, true
		}
	}
	return file, line, ok
}

// InlinedCopies returns the copies of the functions that match, which is called concurrently.
func (m *Module) InlinedCopies(match func(name, linkageName string) bool) []dwarf.InlinedCopy {
	if data := m.DWARF(); data != nil {
		return data.InlinedCopies(match)
	}
	var copies []dwarf.InlinedCopy
	if table := m.pclntab(); table != nil {
		for _, call := range table.InlinedCalls(func(name string) bool { return match(name, name) }) {
			copies = append(copies, dwarf.InlinedCopy{Name: call.Function, LinkageName: call.Function, Ranges: call.Ranges, CallFile: call.File, CallLine: call.Line})
		}
	}
	return copies
}
