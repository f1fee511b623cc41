package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// ReleasePages gives back the memory behind the open binaries. They stay readable.
func (s *Set) ReleasePages() { s.finder.ReleasePages() }

// Entry returns the address at which the binary starts to run, if it has one.
func (m *Module) Entry() (addr.ELF, bool) {
	if file := m.loaded().file; file != nil {
		return file.Entry, file.Entry != 0
	}
	return 0, false
}

// FunctionAt returns the function that an address belongs to, also through a label or a cold part.
func (m *Module) FunctionAt(a addr.ELF) object.SymbolID {
	table := m.Symbols()
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return id
	}
	return table.Symbols[id].Function
}

// FunctionName returns the linked name of the function at an address, or "".
func (m *Module) FunctionName(a addr.ELF) string {
	if id := m.FunctionAt(a); id != object.NoSymbol {
		return m.Symbols().Symbols[id].Name
	}
	return ""
}

// OffsetOf is the reverse of Address, for a binary in user space.
func (m *Module) OffsetOf(a addr.ELF) (addr.Offset, bool) {
	file := m.loaded().file
	if file == nil || m.InKernel {
		return 0, false
	}
	for _, segment := range file.Segments {
		if within := uint64(a) - segment.Vaddr; segment.Type == elf.PT_LOAD && within < segment.Filesz {
			offset := addr.Offset(segment.Off + within)
			back, ok := m.Address(offset)
			return offset, ok && back == a
		}
	}
	return 0, false
}
