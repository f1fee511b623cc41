package module

import (
	"cmp"
	"debug/elf"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Symbols returns the module's functions and labels. The table is empty, never
// nil, if there are none.
func (m *Module) Symbols() *object.Table { return m.symbols.Get(m.loadSymbols) }

// IsStripped reports whether the module was found, but names only what it exports.
func (m *Module) IsStripped() bool {
	return m.Kind == Binary && m.loaded().file != nil && m.fileWith((*object.File).HasSymtab) == nil && m.miniDebugInfo() == nil && m.pclntab() == nil
}

func (m *Module) miniDebugInfo() *object.File { return m.miniDebug.Get(m.loaded().file.MiniDebugInfo) }

func (m *Module) loadSymbols() *object.Table {
	found := m.loaded()
	if found.listed != nil {
		return found.listed()
	}
	if found.file == nil {
		return object.NewTable(found.symbols)
	}
	if full := m.fileWithAllSymbols(); full != nil {
		candidates := append(full.CodeSymbols(), found.symbols...)
		return object.NewTable(append(candidates, m.stubs(candidates)...))
	}
	candidates := cmp.Or(m.fileWith((*object.File).HasSymtab), found.file).CodeSymbols()
	if inner := m.miniDebugInfo(); inner != nil {
		candidates = append(candidates, inner.CodeSymbols()...)
	}
	if table := m.pclntab(); table != nil {
		candidates = append(candidates, table.Symbols()...)
	}
	candidates = append(candidates, m.stubs(candidates)...)
	named := object.NewTable(candidates)
	if all := m.appendUnnamed(candidates, named); len(all) > len(candidates) {
		return object.NewTable(all)
	}
	return named
}

// fileWithAllSymbols returns the binary or its debug file, if that names every function, or nil.
func (m *Module) fileWithAllSymbols() *object.File {
	withSymtab := m.fileWith((*object.File).HasSymtab)
	// Only a program's start-up code makes sure that there are static functions to look for.
	if withSymtab == nil || m.Kind != Binary || m.IsInjected() {
		return withSymtab
	}
	return m.fileWith((*object.File).HasLocalFunctions)
}

// madeUpPrefix and its address name a function that has no symbol.
const madeUpPrefix = "sub_"

// IsMadeUp reports whether a function's name only stands for its address.
func IsMadeUp(name string, start addr.ELF) bool {
	digits, ok := strings.CutPrefix(name, madeUpPrefix)
	return ok && digits == strconv.FormatUint(uint64(start), 16)
}

// appendUnnamed makes a symbol of each function that has unwind rules and no
// name, so that stripped code can still be grouped and annotated.
func (m *Module) appendUnnamed(candidates []object.Candidate, named *object.Table) []object.Candidate {
	gaps := named.Gaps(m.CallFrames().Functions())
	candidates = slices.Grow(candidates, len(gaps))
	var names strings.Builder // one block for all
	var digits [16]byte
	for _, r := range gaps {
		start := names.Len()
		names.WriteString(madeUpPrefix)
		names.Write(strconv.AppendUint(digits[:0], uint64(r.Start), 16))
		candidates = append(candidates, object.Candidate{Name: names.String()[start:], Start: r.Start, Size: uint64(r.End - r.Start), Type: elf.STT_FUNC})
	}
	return candidates
}

// Variables returns the module's global and static variables.
func (m *Module) Variables() *object.Table {
	return m.variables.Get(func() *object.Table {
		file := m.fileWith((*object.File).HasSymtab)
		if file == nil {
			file = m.loaded().file
		}
		if file == nil {
			return object.NewTable(nil)
		}
		return object.NewTable(append(file.DataSymbols(), m.loaded().file.Imports()...))
	})
}
