package object

import (
	"debug/elf"
	"iter"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// symbolTable is a view of .symtab or .dynsym.
type symbolTable struct {
	file           *File
	entries, names []byte
	entrySize      int
}

type rawSymbol struct {
	name        uint32
	info        uint8
	section     elf.SectionIndex
	value, size uint64
}

func (f *File) symbolTableIn(s *Section) symbolTable {
	t := symbolTable{file: f, entrySize: elf.Sym64Size}
	if f.AddressSize == 4 {
		t.entrySize = elf.Sym32Size
	}
	if s != nil && uint64(s.Link) < uint64(len(f.Sections)) && f.Sections[s.Link].Type == elf.SHT_STRTAB {
		// A table that cannot be read is an empty one; the module then says that it has no symbols.
		t.entries, _ = f.Contents(s)
		t.names, _ = f.Contents(&f.Sections[s.Link])
	}
	return t
}

func (f *File) sectionOfType(kind elf.SectionType) *Section {
	for i := range f.Sections {
		if f.Sections[i].Type == kind {
			return &f.Sections[i]
		}
	}
	return nil
}

// HasSymtab reports whether the file has a full symbol table, and not only its exports.
func (f *File) HasSymtab() bool { return f.sectionOfType(elf.SHT_SYMTAB) != nil }

// HasLocalFunctions reports whether the file's symbols include static functions, which `strip -x` removes.
func (f *File) HasLocalFunctions() bool {
	t := f.symbolTableIn(f.sectionOfType(elf.SHT_SYMTAB))
	for i := range t.count() {
		info := t.stored(i).info
		if elf.ST_BIND(info) != elf.STB_LOCAL {
			break // the local ones come first
		}
		if elf.ST_TYPE(info) == elf.STT_FUNC {
			return true
		}
	}
	return false
}

// bestSymbolTable prefers .symtab, which holds all that .dynsym does.
func (f *File) bestSymbolTable() symbolTable {
	if t := f.symbolTableIn(f.sectionOfType(elf.SHT_SYMTAB)); t.count() > 0 {
		return t
	}
	return f.symbolTableIn(f.sectionOfType(elf.SHT_DYNSYM))
}

func (t *symbolTable) count() int { return len(t.entries) / t.entrySize }

func (t *symbolTable) at(index int) rawSymbol {
	s := t.stored(index)
	if t.file.linkage != nil && s.section < elf.SHN_LORESERVE && int(s.section) < len(t.file.Sections) {
		s.value += t.file.Sections[s.section].Addr
	}
	return s
}

func (t *symbolTable) stored(index int) rawSymbol {
	entry, order := t.entries[index*t.entrySize:], t.file.Order
	if t.entrySize == elf.Sym32Size {
		return rawSymbol{order.U32(entry), entry[12], elf.SectionIndex(order.U16(entry[14:])), uint64(order.U32(entry[4:])), uint64(order.U32(entry[8:]))}
	}
	return rawSymbol{order.U32(entry), entry[4], elf.SectionIndex(order.U16(entry[6:])), order.U64(entry[8:]), order.U64(entry[16:])}
}

// nameOf drops the version that the linker appends in .symtab, as in read@@GLIBC_2.2.5.
func (t *symbolTable) nameOf(s rawSymbol) string {
	name := wire.StringAt(t.names, uint64(s.name))
	if at := strings.IndexByte(name, '@'); at > 0 && elf.ST_BIND(s.info) != elf.STB_LOCAL {
		return name[:at]
	}
	return name
}

// defined yields each symbol that lies in one of the file's sections, with that section.
func (t *symbolTable) defined() iter.Seq2[rawSymbol, *Section] {
	return func(yield func(rawSymbol, *Section) bool) {
		for i := range t.count() {
			s := t.at(i)
			var section *Section
			switch {
			case s.section == elf.SHN_UNDEF || s.section >= elf.SHN_LORESERVE:
			case t.file.hasInferredSections:
				section = t.file.inferredSectionAt(addr.ELF(s.value))
			case int(s.section) < len(t.file.Sections):
				section = &t.file.Sections[s.section]
			}
			if (section != nil || elf.ST_TYPE(s.info) == elf.STT_FILE) && !yield(s, section) {
				return
			}
		}
	}
}

// CodeSymbols returns the functions and assembler labels of the file.
func (f *File) CodeSymbols() []Candidate {
	t := f.bestSymbolTable()
	candidates := make([]Candidate, 0, t.count()) // which leaves room for the PLT, whose symbols are undefined here
	var unit uint32
	for s, section := range t.defined() {
		kind := elf.ST_TYPE(s.info)
		if kind == elf.STT_FILE {
			unit++
			continue
		}
		mayNameCode := kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC || kind == elf.STT_NOTYPE
		if !mayNameCode || section.Flags&elf.SHF_EXECINSTR == 0 {
			continue
		}
		name := t.nameOf(s)
		if name == "" || isToolMarker(name) {
			continue
		}
		if f.Machine == elf.EM_ARM && kind != elf.STT_NOTYPE {
			s.value &^= 1 // the Thumb bit
		}
		candidate := Candidate{Name: name, Start: addr.ELF(s.value), Size: s.size, Limit: section.Range().End, Binding: elf.ST_BIND(s.info), Type: kind}
		if candidate.Binding == elf.STB_LOCAL {
			candidate.Unit = unit
		}
		candidates = append(candidates, candidate)
	}
	return candidates
}

// isToolMarker recognises the symbols that tools leave for each other: mapping
// symbols such as $x and $d, assembler temporaries, annobin's notes, and the
// stubs that mold names but a PLT scan names better.
func isToolMarker(name string) bool {
	isMapping := len(name) >= 2 && name[0] == '$' && (len(name) == 2 || name[2] == '.' || strings.HasPrefix(name, "$xrv"))
	return isMapping || strings.HasPrefix(name, ".L") || strings.HasPrefix(name, ".annobin") ||
		name == "_PROCEDURE_LINKAGE_TABLE_" || strings.HasSuffix(name, "$plt") || strings.HasSuffix(name, "$pltgot")
}

// DataSymbols returns the file's global and static variables.
func (f *File) DataSymbols() []Candidate {
	t := f.bestSymbolTable()
	var candidates []Candidate
	for s, section := range t.defined() {
		if elf.ST_TYPE(s.info) == elf.STT_OBJECT && s.size > 0 {
			if len(candidates) == cap(candidates) {
				candidates = slices.Grow(candidates, len(candidates)) // append would grow by only a quarter
			}
			candidates = append(candidates, Candidate{
				Name: t.nameOf(s), Start: addr.ELF(s.value), Size: s.size, Limit: section.Range().End, Binding: elf.ST_BIND(s.info), Type: elf.STT_OBJECT,
			})
		}
	}
	return candidates
}

// SymbolAddress returns the value of the first defined symbol of that name.
func (f *File) SymbolAddress(name string) (addr.ELF, bool) {
	t := f.bestSymbolTable()
	for s, section := range t.defined() {
		if section != nil && t.nameOf(s) == name {
			return addr.ELF(s.value), true
		}
	}
	return 0, false
}
