package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

const stubSuffix = "@plt"

// stubs names the entries of the PLT, given the module's other symbols.
func (m *Module) stubs(others []object.Candidate) []object.Candidate {
	file := m.loaded().file
	var stubs []object.Candidate
	var resolvers map[addr.ELF]string
	nameOf := func(slot object.Slot) string {
		if slot.Name != "" {
			return slot.Name
		}
		if resolvers == nil {
			resolvers = resolverNames(others)
		}
		return resolvers[slot.Resolver]
	}
	for _, name := range [...]string{".plt", ".plt.sec", ".plt.got", ".iplt"} {
		section := file.FindSection(name)
		if section == nil || section.Flags&elf.SHF_EXECINSTR == 0 {
			continue
		}
		whole := section.Range()
		entries := m.stubEntries(section)
		for i, entry := range entries {
			end := whole.End
			if i+1 < len(entries) {
				end = entries[i+1].start
			}
			if target := nameOf(entry.slot); target != "" {
				stubs = append(stubs, object.Candidate{Name: target + stubSuffix, Start: entry.start, Size: uint64(end - entry.start), Type: elf.STT_FUNC})
			}
		}
		// The section's name covers what is left: the code that binds symbols lazily.
		stubs = append(stubs, object.Candidate{Name: name, Start: whole.Start, Limit: whole.End})
	}
	return stubs
}

type stubEntry struct {
	start addr.ELF
	slot  object.Slot
}

// stubEntries decodes each stub to see which slot it jumps through, because
// linkers agree neither on the size of the entries nor on their order.
func (m *Module) stubEntries(section *object.Section) []stubEntry {
	file, arch := m.loaded().file, m.Arch()
	if arch == nil {
		return classicStubEntries(file, section)
	}
	const alignment = 8
	code, _ := file.Contents(section) // a damaged section has no stubs
	var entries []stubEntry
	for at := 0; at < len(code); at += alignment {
		start := addr.ELF(section.Addr) + addr.ELF(at)
		address, ok := disasm.GOTSlot(arch, code[at:], start)
		// The padding or the middle of one stub can decode as the start of the next.
		if !ok || len(entries) > 0 && entries[len(entries)-1].slot.Address == address {
			continue
		}
		if first := arch.Decode(code[at:], start); first.Op == disasm.OpNop && !first.LandingPad {
			continue
		}
		if slot, ok := file.SlotAt(address); ok {
			entries = append(entries, stubEntry{start, slot})
		}
	}
	return entries
}

// classicStubEntries serves architectures with no decoder, where entries of one
// size follow a header in the order of their slots. A section of any other size
// has another layout, and gets no names.
func classicStubEntries(file *object.File, section *object.Section) []stubEntry {
	var header, size uint64
	switch file.Machine {
	case elf.EM_386:
		header, size = 16, 16
	case elf.EM_ARM:
		header, size = 20, 12
	}
	if section.Name == ".plt.sec" {
		header = 0
	} else if section.Name != ".plt" || file.FindSection(".plt.sec") != nil {
		return nil
	}
	var entries []stubEntry
	for _, slot := range file.Slots() {
		if slot.Lazy {
			entries = append(entries, stubEntry{addr.ELF(section.Addr + header + size*uint64(len(entries))), slot})
		}
	}
	if section.Size != header+size*uint64(len(entries)) {
		return nil
	}
	return entries
}

// resolverNames gives the plainest name of each indirect function: strlen, not __GI_strlen.
func resolverNames(symbols []object.Candidate) map[addr.ELF]string {
	names := map[addr.ELF]string{}
	for i := range symbols {
		s := &symbols[i]
		if known, ok := names[s.Start]; s.Type == elf.STT_GNU_IFUNC && (!ok || len(s.Name) < len(known)) {
			names[s.Start] = s.Name
		}
	}
	return names
}
