package object

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Slot is a word of the global offset table (GOT), which the dynamic loader fills in with the address of a function or variable.
type Slot struct {
	Address addr.ELF
	// Name is the symbol that it receives. If that is empty, Resolver picks its value.
	Name     string
	Resolver addr.ELF
	// Lazy marks the slots of the PLT proper.
	Lazy bool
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

// eachDynamic decodes the relocations that the dynamic loader applies.
func (f *File) eachDynamic(visit func(*Section, dynamicKinds, relocation)) {
	kinds, known := dynamicKindsOf(f.Machine)
	for i := range f.Sections {
		if s := &f.Sections[i]; known && isRelocations(s) && s.Flags&elf.SHF_ALLOC != 0 {
			f.eachRelocation(s, func(r relocation) { visit(s, kinds, r) })
		}
	}
}

func (f *File) readSlots() (slots []Slot) {
	symbols := f.symbolTableIn(f.sectionOfType(elf.SHT_DYNSYM))
	f.eachDynamic(func(s *Section, kinds dynamicKinds, r relocation) {
		slot := Slot{Address: addr.ELF(r.at)}
		switch {
		case r.kind == kinds.indirect && s.Type == elf.SHT_REL:
			slot.Resolver = addr.ELF(f.storedWord(slot.Address))
		case r.kind == kinds.indirect:
			slot.Resolver = addr.ELF(r.addend)
		case (r.kind == kinds.globalData || r.kind == kinds.jumpSlot) && r.symbol < symbols.count():
			slot.Name = symbols.nameOf(symbols.at(r.symbol))
		default:
			return
		}
		slot.Lazy = s.Name == ".rela.plt" || s.Name == ".rel.plt"
		slots = append(slots, slot)
	})
	slices.SortFunc(slots, func(a, b Slot) int { return cmp.Compare(a.Address, b.Address) })
	return slots
}

// readPointers is apart from readSlots because a large program has a million, and names need none.
func (f *File) readPointers() (pointers []pointer) {
	f.eachDynamic(func(s *Section, kinds dynamicKinds, r relocation) {
		if r.kind == kinds.relative && s.Type == elf.SHT_RELA {
			pointers = append(pointers, pointer{addr.ELF(r.at), addr.ELF(r.addend)})
		}
	})
	slices.SortFunc(pointers, func(a, b pointer) int { return cmp.Compare(a.at, b.at) })
	return pointers
}

func (f *File) storedWord(a addr.ELF) uint64 {
	c := wire.NewCursor(f.Bytes(a, f.AddressSize), f.Order)
	return c.Uint(f.AddressSize)
}

// Slots returns the GOT's slots by address.
func (f *File) Slots() []Slot { return f.slots.Get(f.readSlots) }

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
	data, pointers := f.Bytes(a, n), f.pointers.Get(f.readPointers)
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
