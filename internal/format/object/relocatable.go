package object

import (
	"debug/elf"
	"slices"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// ModuleBase is where the code of a relocatable file, such as a kernel module, is
// placed. Its low digits stay those that objdump prints for .text. It is not 0,
// which in DWARF marks discarded code, and it suits x86-64's signed 32-bit fields.
func (f *File) ModuleBase() addr.ELF {
	if f.AddressSize == 4 {
		return 0xc0000000
	}
	return 0xffffffffc0000000
}

// importSize is the room that each undefined symbol gets, for offsets into it.
const importSize = 1 << 14

// linkage is what a loader would work out for a relocatable file.
type linkage struct {
	importsAt uint64 // undefined symbol number n stands at importsAt + n*importSize
	imports   func() map[int]uint64
	// bySection gives the relocations of each section that has any.
	bySection map[*Section]*Section
}

// link gives the sections addresses. The code that stays after a module's
// initialisation comes first, in the order and with the padding of the kernel's loader.
func (f *File) link() {
	next := uint64(f.ModuleBase())
	for _, wantLastingCode := range [...]bool{true, false} {
		for i := range f.Sections {
			s := &f.Sections[i]
			isLastingCode := s.Flags&elf.SHF_EXECINSTR != 0 && !strings.HasPrefix(s.Name, ".init")
			if s.Flags&elf.SHF_ALLOC != 0 && isLastingCode == wantLastingCode {
				s.Addr = alignUp(next, max(s.Addralign, 1))
				next = s.Addr + s.Size
			}
		}
		// No address beyond the code may take the name of something that was freed.
		const gap = 16 << 20 // more than a module's mapping exceeds its code by
		next += gap
	}
	f.linkage = &linkage{importsAt: alignUp(next, importSize), bySection: map[*Section]*Section{}}
	f.linkage.imports = sync.OnceValue(f.placeImports)
	for i := range f.Sections {
		if s := &f.Sections[i]; isRelocations(s) && uint64(s.Info) < uint64(len(f.Sections)) {
			// Only plain contents are patched, so that reading one section never waits for itself.
			if target := &f.Sections[s.Info]; target.Type == elf.SHT_PROGBITS {
				f.linkage.bySection[target] = s
			}
		}
	}
}

func isRelocations(s *Section) bool { return s.Type == elf.SHT_RELA || s.Type == elf.SHT_REL }

func alignUp(value, alignment uint64) uint64 { return (value + alignment - 1) / alignment * alignment }

func (f *File) placeImports() map[int]uint64 {
	t, places := f.symbolTableIn(f.sectionOfType(elf.SHT_SYMTAB)), map[int]uint64{}
	for i := 1; i < t.count(); i++ {
		if t.sectionAt(i) == elf.SHN_UNDEF {
			places[i] = f.linkage.importsAt + importSize*uint64(len(places))
		}
	}
	return places
}

// Imports returns the symbols that a relocatable file leaves to the loader, at the
// addresses that its code was given for them.
func (f *File) Imports() []Candidate {
	if f.linkage == nil {
		return nil
	}
	t := f.symbolTableIn(f.sectionOfType(elf.SHT_SYMTAB))
	var imports []Candidate
	for index, place := range f.linkage.imports() {
		imports = append(imports, Candidate{Name: t.nameOf(t.at(index)), Start: addr.ELF(place), Size: importSize, Binding: elf.STB_GLOBAL})
	}
	return imports
}

// IsImport reports whether an address lies among those of Imports.
func (f *File) IsImport(a addr.ELF) bool { return f.linkage != nil && uint64(a) >= f.linkage.importsAt }

// relocate returns a section's contents as the loader would leave them.
func (f *File) relocate(s *Section, data []byte) []byte {
	if f.linkage == nil || f.linkage.bySection[s] == nil {
		return data
	}
	data = slices.Clone(data)
	list, imports := f.linkage.bySection[s], f.linkage.imports()
	t := f.symbolTableIn(f.sectionOfType(elf.SHT_SYMTAB))
	f.eachRelocation(list, func(r relocation) {
		if r.symbol >= t.count() || r.at >= uint64(len(data)) {
			return
		}
		symbol := t.at(r.symbol)
		if t.sectionAt(r.symbol) == elf.SHN_UNDEF {
			symbol.value = imports[r.symbol]
		}
		field := data[r.at:]
		if list.Type == elf.SHT_REL && len(field) >= 4 {
			r.addend = uint64(f.Order.U32(field))
		}
		if size, value := f.patch(r.kind, field, symbol.value+r.addend, s.Addr+r.at); size <= len(field) {
			f.putWord(field, size, value)
		}
	})
	return data
}

// patch returns the size and the new value of a field at place that refers to target.
// The size is 0 for a kind of relocation that neither code nor DWARF needs.
func (f *File) patch(kind uint32, field []byte, target, place uint64) (int, uint64) {
	switch f.Machine {
	case elf.EM_X86_64:
		switch elf.R_X86_64(kind) {
		case elf.R_X86_64_64:
			return 8, target
		case elf.R_X86_64_32, elf.R_X86_64_32S:
			return 4, target
		case elf.R_X86_64_PC32, elf.R_X86_64_PLT32:
			return 4, target - place
		case elf.R_X86_64_PC64:
			return 8, target - place
		}
	case elf.EM_AARCH64:
		if len(field) >= 4 {
			return patchARM64(elf.R_AARCH64(kind), uint64(f.Order.U32(field)), target, place)
		}
	case elf.EM_386:
		if elf.R_386(kind) == elf.R_386_32 {
			return 4, target
		}
	case elf.EM_ARM:
		if elf.R_ARM(kind) == elf.R_ARM_ABS32 {
			return 4, target
		}
	}
	return 0, 0
}

func patchARM64(kind elf.R_AARCH64, word, target, place uint64) (int, uint64) {
	// with returns an instruction with one of its bit fields replaced.
	with := func(word, value uint64, shift, width int) uint64 {
		mask := uint64(1<<width-1) << shift
		return word&^mask | value<<shift&mask
	}
	scale := 0
	switch kind {
	case elf.R_AARCH64_ABS64:
		return 8, target
	case elf.R_AARCH64_ABS32:
		return 4, target
	case elf.R_AARCH64_PREL64:
		return 8, target - place
	case elf.R_AARCH64_PREL32:
		return 4, target - place
	case elf.R_AARCH64_CALL26, elf.R_AARCH64_JUMP26:
		return 4, with(word, (target-place)>>2, 0, 26)
	case elf.R_AARCH64_CONDBR19:
		return 4, with(word, (target-place)>>2, 5, 19)
	case elf.R_AARCH64_TSTBR14:
		return 4, with(word, (target-place)>>2, 5, 14)
	case elf.R_AARCH64_ADR_PREL_PG_HI21:
		pages := target>>12 - place>>12
		return 4, with(with(word, pages, 29, 2), pages>>2, 5, 19)
	case elf.R_AARCH64_ADD_ABS_LO12_NC, elf.R_AARCH64_LDST8_ABS_LO12_NC:
	case elf.R_AARCH64_LDST16_ABS_LO12_NC:
		scale = 1
	case elf.R_AARCH64_LDST32_ABS_LO12_NC:
		scale = 2
	case elf.R_AARCH64_LDST64_ABS_LO12_NC:
		scale = 3
	case elf.R_AARCH64_LDST128_ABS_LO12_NC:
		scale = 4
	default:
		return 0, 0
	}
	return 4, with(word, target&0xfff>>scale, 10, 12)
}
