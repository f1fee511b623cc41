package module

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/object"
)

func (m *Module) loadBinary() *contents {
	if strings.HasPrefix(m.Path, "[") {
		return &contents{} // such as [vsyscall] and [uprobes], which no file holds
	}
	found := m.files.Binary()
	if found.ELF == nil {
		return &contents{problem: found.Problem}
	}
	address := addressRule(found.ELF.Address)
	switch {
	case !found.ELF.HasCode():
		address = inferAddresses(found.ELF, m.files.Extents())
	case found.Start != 0:
		address = func(offset addr.Offset) (addr.ELF, bool) { return found.ELF.Address(offset - found.Start) }
	}
	if address == nil {
		return unusable(Missing, "only the debug file of "+m.Name+" was found, and the recorded mapping does not show where its code lay", finder.BinaryRemedy)
	}
	return &contents{file: found.ELF, address: address, doubt: found.Problem}
}

// inferAddresses gives the rule from offsets to addresses for a debug file, or nil.
// objcopy keeps the addresses and sizes of segments there, but not their offsets. Those
// follow from the recorded mapping, which starts on the page where its segment does.
func inferAddresses(file *object.File, mapped []finder.Extent) addressRule {
	loadable := slices.DeleteFunc(slices.Clone(file.Segments), func(s elf.ProgHeader) bool { return s.Type != elf.PT_LOAD })
	for i, segment := range loadable {
		if segment.Flags&elf.PF_X == 0 {
			continue
		}
		if segment.Filesz == segment.Memsz {
			return file.Address // eu-strip keeps the headers as they were
		}
		if rule := matchSegment(segment, i == 0, mapped); rule != nil {
			return rule
		}
	}
	return nil
}

// matchSegment returns the rule of the mapping that holds a segment, or nil.
func matchSegment(segment elf.ProgHeader, isFirst bool, mapped []finder.Extent) addressRule {
	for _, page := range object.PageSizes() {
		start := segment.Vaddr &^ (page - 1)
		end := (segment.Vaddr + segment.Memsz + page - 1) &^ (page - 1)
		for _, extent := range mapped {
			// A loader first maps the whole file with the rights of its first segment.
			holdsSegment := extent.Size == end-start || isFirst && extent.Offset == 0
			if uint64(extent.Offset)%page != 0 || !holdsSegment {
				continue
			}
			return func(offset addr.Offset) (addr.ELF, bool) {
				a := start + uint64(offset-extent.Offset)
				return addr.ELF(a), a-segment.Vaddr < segment.Memsz
			}
		}
	}
	return nil
}

func (m *Module) loadVDSO() *contents {
	found := m.files.VDSO(m.processIs32Bit)
	if found.ELF == nil {
		return &contents{problem: found.Problem}
	}
	return &contents{file: found.ELF, address: found.ELF.Address}
}

func (m *Module) processIs32Bit() bool {
	for _, other := range m.process {
		if other.Kind == Binary && other.loaded().file != nil {
			return other.loaded().file.AddressSize == 4
		}
	}
	return false
}
