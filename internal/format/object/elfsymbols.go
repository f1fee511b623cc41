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
	infoOffset     int // within an entry
}

// rawSymbol has no more than the four fields that the compiler keeps in registers. Its section is read apart.
type rawSymbol struct {
	name        uint32
	info        uint8
	value, size uint64
}

func (f *File) symbolTableIn(s *Section) symbolTable {
	t := symbolTable{file: f, entrySize: elf.Sym64Size, infoOffset: 4}
	if f.AddressSize == 4 {
		t.entrySize, t.infoOffset = elf.Sym32Size, 12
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
		info := t.infoAt(i)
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

func (t *symbolTable) infoAt(index int) uint8 { return t.entries[index*t.entrySize+t.infoOffset] }

func (t *symbolTable) sectionAt(index int) elf.SectionIndex {
	const afterInfo = 2
	return elf.SectionIndex(t.file.Order.U16(t.entries[index*t.entrySize+t.infoOffset+afterInfo:]))
}

func (t *symbolTable) at(index int) rawSymbol {
	entry, order := t.entries[index*t.entrySize:], t.file.Order
	s := rawSymbol{name: order.U32(entry), info: t.infoAt(index)}
	if t.entrySize == elf.Sym32Size {
		s.value, s.size = uint64(order.U32(entry[4:])), uint64(order.U32(entry[8:]))
	} else {
		s.value, s.size = order.U64(entry[8:]), order.U64(entry[16:])
	}
	if t.file.linkage != nil {
		if section := t.sectionAt(index); section < elf.SHN_LORESERVE && int(section) < len(t.file.Sections) {
			s.value += t.file.Sections[section].Addr
		}
	}
	return s
}

// nameOf drops the version that the linker appends in .symtab, as in read@@GLIBC_2.2.5.
func (t *symbolTable) nameOf(s rawSymbol) string {
	name := wire.StringAt(t.names, uint64(s.name))
	if at := strings.IndexByte(name, '@'); at > 0 && elf.ST_BIND(s.info) != elf.STB_LOCAL {
		return name[:at]
	}
	return name
}

// symbolFilter chooses symbols by what is quick to read. Most of a table is of no use to any one question.
type symbolFilter struct {
	types   []elf.SymType   // nil for all
	section elf.SectionFlag // that their sections must have
}

// defined yields each symbol that passes a filter and lies in one of the file's sections, with that section.
// The name of a source file has none.
func (t *symbolTable) defined(filter symbolFilter) iter.Seq2[rawSymbol, *Section] {
	return func(yield func(rawSymbol, *Section) bool) {
		for i := range t.count() {
			kind := elf.ST_TYPE(t.infoAt(i))
			if filter.types != nil && !slices.Contains(filter.types, kind) {
				continue
			}
			section := t.sectionOf(i)
			passes := kind == elf.STT_FILE || section != nil && section.Flags&filter.section == filter.section
			if passes && !yield(t.at(i), section) {
				return
			}
		}
	}
}

// sectionOf returns nil for a symbol that is undefined or absolute.
func (t *symbolTable) sectionOf(index int) *Section {
	switch section := t.sectionAt(index); {
	case section == elf.SHN_UNDEF || section >= elf.SHN_LORESERVE:
	case t.file.hasInferredSections:
		return t.file.inferredSectionAt(addr.ELF(t.at(index).value))
	case int(section) < len(t.file.Sections):
		return &t.file.Sections[section]
	}
	return nil
}

// countOf returns how many symbols have a type.
func (t *symbolTable) countOf(kind elf.SymType) (count int) {
	for i := range t.count() {
		if elf.ST_TYPE(t.infoAt(i)) == kind {
			count++
		}
	}
	return count
}

// CodeSymbols returns the functions and assembler labels of the file.
func (f *File) CodeSymbols() []Candidate {
	t := f.bestSymbolTable()
	const spare = 64 // for labels
	// This leaves room for the PLT too, whose functions are undefined here.
	candidates := make([]Candidate, 0, t.countOf(elf.STT_FUNC)+t.countOf(elf.STT_GNU_IFUNC)+spare)
	code := symbolFilter{[]elf.SymType{elf.STT_FUNC, elf.STT_NOTYPE, elf.STT_GNU_IFUNC, elf.STT_FILE}, elf.SHF_EXECINSTR}
	var unit uint32
	for s, section := range t.defined(code) {
		kind := elf.ST_TYPE(s.info)
		if kind == elf.STT_FILE {
			unit++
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
	candidates := make([]Candidate, 0, t.countOf(elf.STT_OBJECT))
	for s, section := range t.defined(symbolFilter{types: []elf.SymType{elf.STT_OBJECT}}) {
		if s.size > 0 {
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
	for s, section := range t.defined(symbolFilter{}) {
		if section != nil && t.nameOf(s) == name {
			return addr.ELF(s.value), true
		}
	}
	return 0, false
}
