package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Extent returns the addresses that a binary's segments take in memory, and the
// address at which a mapping of its code starts, given that mapping's offset in the file.
func (m *Module) Extent(mapped addr.Offset) (extent addr.Range, start addr.ELF, ok bool) {
	file := m.loaded().file
	if file == nil {
		return extent, 0, false
	}
	extent.Start = ^addr.ELF(0)
	for _, segment := range file.Segments {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		extent.Start = min(extent.Start, addr.ELF(segment.Vaddr))
		extent.End = max(extent.End, addr.ELF(segment.Vaddr+segment.Memsz))
		// A mapping starts on a page, and so can start a little before its segment.
		if !ok && segment.Flags&elf.PF_X != 0 && uint64(mapped) < segment.Off+segment.Memsz {
			start, ok = addr.ELF(segment.Vaddr-segment.Off+uint64(mapped)), true
		}
	}
	return extent, start, ok
}

// IsGo reports whether the module was built by Go's linker, or holds Go code.
func (m *Module) IsGo() bool {
	file := m.loaded().file
	return file != nil && file.FindSection(".go.buildinfo") != nil
}
