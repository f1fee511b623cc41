package object

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// ThreadSlots returns the GOT slots that lead to the file's own thread-local
// variables, each with the variable's offset in the TLS segment.
func (f *File) ThreadSlots() map[addr.ELF]int64 {
	isThreadLocal := func(kind uint32) bool {
		if f.Machine == elf.EM_AARCH64 {
			return kind == uint32(elf.R_AARCH64_TLS_TPREL64) || kind == uint32(elf.R_AARCH64_TLSDESC)
		}
		return kind == uint32(elf.R_X86_64_TPOFF64) || kind == uint32(elf.R_X86_64_DTPMOD64) || kind == uint32(elf.R_X86_64_TLSDESC)
	}
	slots, symbols := map[addr.ELF]int64{}, f.symbolTableIn(f.sectionOfType(elf.SHT_DYNSYM))
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Type == elf.SHT_RELA && s.Flags&elf.SHF_ALLOC != 0 {
			f.eachRelocation(s, func(r relocation) {
				switch {
				case !isThreadLocal(r.kind):
				case r.symbol == 0:
					slots[addr.ELF(r.at)] = int64(r.addend)
				case r.symbol < symbols.count() && symbols.sectionAt(r.symbol) != elf.SHN_UNDEF:
					slots[addr.ELF(r.at)] = int64(r.addend + symbols.at(r.symbol).value)
				}
			})
		}
	}
	return slots
}

// ThreadSymbols returns the file's thread-local variables, whose starts are offsets in the TLS segment.
func (f *File) ThreadSymbols() []Candidate {
	t := f.bestSymbolTable()
	var candidates []Candidate
	for s := range t.defined(symbolFilter{types: []elf.SymType{elf.STT_TLS}}) {
		if s.size > 0 {
			candidates = append(candidates, Candidate{Name: t.nameOf(s), Start: addr.ELF(s.value), Size: s.size, Binding: elf.ST_BIND(s.info), Type: elf.STT_TLS})
		}
	}
	return candidates
}
