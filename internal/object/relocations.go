package object

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/wire"
)

// Slot is a word of the GOT that the dynamic loader fills in.
type Slot struct {
	Address addr.ELF
	// Name is the symbol that it receives. If that is empty, Resolver picks its value.
	Name     string
	Resolver addr.ELF
	// Lazy marks the slots of the PLT proper.
	Lazy bool
}

type relocations struct {
	slots    []Slot
	pointers []pointer // both by address
}

// pointer is a word that holds an address within the file once it is loaded.
type pointer struct{ at, value addr.ELF }

// dynamicKinds are a machine's numbers for the relocations that matter here.
type dynamicKinds struct{ globalData, jumpSlot, relative, indirect uint32 }

func dynamicKindsOf(machine elf.Machine) (dynamicKinds, bool) {
	switch machine {
	case elf.EM_X86_64:
		return dynamicKinds{uint32(elf.R_X86_64_GLOB_DAT), uint32(elf.R_X86_64_JMP_SLOT), uint32(elf.R_X86_64_RELATIVE), uint32(elf.R_X86_64_IRELATIVE)}, true
	case elf.EM_AARCH64:
		return dynamicKinds{uint32(elf.R_AARCH64_GLOB_DAT), uint32(elf.R_AARCH64_JUMP_SLOT), uint32(elf.R_AARCH64_RELATIVE), uint32(elf.R_AARCH64_IRELATIVE)}, true
	case elf.EM_386:
		return dynamicKinds{uint32(elf.R_386_GLOB_DAT), uint32(elf.R_386_JMP_SLOT), uint32(elf.R_386_RELATIVE), uint32(elf.R_386_IRELATIVE)}, true
	case elf.EM_ARM:
		return dynamicKinds{uint32(elf.R_ARM_GLOB_DAT), uint32(elf.R_ARM_JUMP_SLOT), uint32(elf.R_ARM_RELATIVE), uint32(elf.R_ARM_IRELATIVE)}, true
	}
	return dynamicKinds{}, false
}

type relocation struct {
	at     uint64
	kind   uint32
	symbol int
	addend uint64
}

// eachRelocation decodes a section of relocations, with or without addends.
func (f *File) eachRelocation(s *Section, visit func(relocation)) {
	data, _ := f.Contents(s) // a damaged table leaves its slots without names
	c := wire.NewCursor(data, f.Order)
	for c.Remaining() > 0 {
		r := relocation{at: c.Uint(f.AddressSize)}
		if info := c.Uint(f.AddressSize); f.AddressSize == 4 {
			r.kind, r.symbol = elf.R_TYPE32(uint32(info)), int(elf.R_SYM32(uint32(info)))
		} else {
			r.kind, r.symbol = elf.R_TYPE64(info), int(elf.R_SYM64(info))
		}
		if s.Type == elf.SHT_RELA {
			r.addend = c.Uint(f.AddressSize)
		}
		if !c.Failed() {
			visit(r)
		}
	}
}

func (f *File) readRelocations() *relocations {
	result := &relocations{}
	kinds, known := dynamicKindsOf(f.Machine)
	symbols := f.symbolTableIn(f.sectionOfType(elf.SHT_DYNSYM))
	for i := range f.Sections {
		s := &f.Sections[i]
		if !known || s.Type != elf.SHT_RELA && s.Type != elf.SHT_REL || s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		isPLT := s.Name == ".rela.plt" || s.Name == ".rel.plt"
		f.eachRelocation(s, func(r relocation) {
			at := addr.ELF(r.at)
			switch {
			case r.kind == kinds.relative && s.Type == elf.SHT_RELA:
				result.pointers = append(result.pointers, pointer{at, addr.ELF(r.addend)})
			case r.kind == kinds.indirect:
				if s.Type == elf.SHT_REL {
					r.addend = f.storedWord(at)
				}
				result.slots = append(result.slots, Slot{Address: at, Resolver: addr.ELF(r.addend), Lazy: isPLT})
			case (r.kind == kinds.globalData || r.kind == kinds.jumpSlot) && r.symbol < symbols.count():
				result.slots = append(result.slots, Slot{Address: at, Name: symbols.nameOf(symbols.at(r.symbol)), Lazy: isPLT})
			}
		})
	}
	slices.SortFunc(result.slots, func(a, b Slot) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortFunc(result.pointers, func(a, b pointer) int { return cmp.Compare(a.at, b.at) })
	return result
}

func (f *File) storedWord(a addr.ELF) uint64 {
	c := wire.NewCursor(f.Bytes(a, f.AddressSize), f.Order)
	return c.Uint(f.AddressSize)
}

// Slots returns the GOT's slots by address.
func (f *File) Slots() []Slot { return f.relocations().slots }

// SlotAt returns the slot at an address.
func (f *File) SlotAt(a addr.ELF) (Slot, bool) {
	slots := f.Slots()
	if i, ok := slices.BinarySearchFunc(slots, a, func(s Slot, a addr.ELF) int { return cmp.Compare(s.Address, a) }); ok {
		return slots[i], true
	}
	return Slot{}, false
}

// Relocated is Bytes with the pointers that they hold filled in: lld and mold
// leave those zero in a position-independent file.
func (f *File) Relocated(a addr.ELF, n int) []byte {
	data, pointers := f.Bytes(a, n), f.relocations().pointers
	first, _ := slices.BinarySearchFunc(pointers, a, func(p pointer, a addr.ELF) int { return cmp.Compare(p.at, a) })
	for i, p := range pointers[first:] {
		if uint64(p.at-a)+uint64(f.AddressSize) > uint64(len(data)) || p.at-a > addr.ELF(len(data)) {
			break
		}
		if i == 0 {
			data = slices.Clone(data)
		}
		f.putWord(data[p.at-a:], f.AddressSize, uint64(p.value))
	}
	return data
}

func (f *File) putWord(dst []byte, size int, value uint64) {
	for i := range size {
		if f.Order == wire.BigEndian {
			dst[size-1-i] = byte(value >> (8 * i))
		} else {
			dst[i] = byte(value >> (8 * i))
		}
	}
}

// IsReadOnlyAfterLoad reports whether the program cannot change the word at an address.
func (f *File) IsReadOnlyAfterLoad(a addr.ELF) bool {
	for _, name := range [...]string{".got", ".got.plt"} {
		if s := f.FindSection(name); s != nil && s.Range().Contains(a) {
			return true
		}
	}
	return slices.ContainsFunc(f.Segments, func(s elf.ProgHeader) bool {
		return uint64(a)-s.Vaddr < s.Memsz && (s.Type == elf.PT_GNU_RELRO || s.Type == elf.PT_LOAD && s.Flags&elf.PF_W == 0)
	})
}
