package module

import (
	"cmp"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/object"
)

// loadKernel prefers vmlinux, which has code and DWARF, to the list of symbols.
func (m *Module) loadKernel() *contents {
	// If perf could not see where the kernel lay, only the addresses of that boot can tell.
	var vmlinux finder.Found
	if m.Base != 0 {
		vmlinux = m.files.Vmlinux()
	}
	if vmlinux.ELF != nil {
		if anchor, ok := vmlinux.ELF.SymbolAddress(cmp.Or(m.Anchor, "_text")); ok {
			return &contents{file: vmlinux.ELF, address: shifted(anchor)}
		}
	}
	list := m.set.finder.Kallsyms()
	if list.Problem != nil {
		if vmlinux.Problem != nil && vmlinux.Problem.Kind != Missing {
			return &contents{problem: vmlinux.Problem}
		}
		return &contents{problem: list.Problem}
	}
	// The list may be of another boot, with the kernel at another random address.
	base, ok := list.Anchors[m.Anchor]
	if !ok || m.Base == 0 {
		base = addr.ELF(m.Base)
	}
	result := m.set.inKernelMemory(func() *object.Table { return list.Code()[""] }, base, list.Path)
	result.refusedVmlinux = vmlinux.Problem
	return result
}

// smallestPage is the least by which a kernel module can have moved.
const smallestPage = 4096

func (m *Module) loadKernelModule() *contents {
	if m.Base == 0 {
		return unusable(Missing, "the address of "+m.Name+" was hidden from perf", finder.HiddenRemedy)
	}
	found := m.files.KernelModule()
	if found.ELF != nil {
		return &contents{file: found.ELF, symbols: found.ELF.Imports(), address: shifted(found.ELF.ModuleBase())}
	}
	if list := m.set.finder.Kallsyms(); list.Problem == nil {
		// Modules move with every load, so the list must show this one where it was recorded.
		own := list.Code()[m.KernelModuleName()]
		if own != nil && uint64(own.Symbols[0].Start)-uint64(m.Base) < min(m.Size, smallestPage) {
			return m.set.inKernelMemory(func() *object.Table { return own }, addr.ELF(m.Base), list.Path)
		}
	}
	return &contents{problem: found.Problem}
}

// loadGenerated takes the name from the recording, and the code from the kernel's
// memory as long as that still has a function of this name at this address.
func (m *Module) loadGenerated() *contents {
	symbol := object.Candidate{Name: m.Path, Start: addr.ELF(m.Base), Size: m.Size}
	if m.Base == 0 {
		return &contents{symbols: []object.Candidate{symbol}, address: shifted(0)}
	}
	result := m.set.inKernelMemory(func() *object.Table { return object.NewTable([]object.Candidate{symbol}) }, symbol.Start, "")
	var isStillThere mmap.Lazy[bool]
	result.code = func(a addr.ELF, n int) []byte {
		if !isStillThere.Get(func() bool { return isListed(m.set.finder.Kallsyms(), symbol) }) {
			return nil
		}
		return m.set.readKernelMemory(a, n)
	}
	return result
}

func isListed(list finder.KernelSymbols, symbol object.Candidate) bool {
	if list.Problem != nil {
		return false
	}
	for _, table := range list.Code() {
		id := table.Lookup(symbol.Start)
		if id != object.NoSymbol && table.Symbols[id].Start == symbol.Start && table.Symbols[id].Name == symbol.Name {
			return true
		}
	}
	return false
}

// inKernelMemory is the contents of kernel code that has no ELF file, but names by runtime address.
func (s *Set) inKernelMemory(symbols func() *object.Table, base addr.ELF, listPath string) *contents {
	return &contents{listed: symbols, path: listPath, address: shifted(base), inCore: true, code: s.readKernelMemory}
}

// IsOnlyListed reports whether the module is kernel code of which only the names are at hand.
func (m *Module) IsOnlyListed() bool { return m.loaded().inCore && m.set.finder.Core() == nil }

func (s *Set) readKernelMemory(a addr.ELF, n int) []byte {
	if core := s.finder.Core(); core != nil {
		return core.Bytes(a, n)
	}
	return nil
}
