package object

import (
	"bytes"
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// A program needs no section headers to run, and sstrip and `llvm-objcopy --strip-sections` remove
// them. The loader finds what it needs through segments, and so can we.

// inferSections gives a file that has no section headers those sections that its segments lead to.
func (f *File) inferSections() {
	f.hasInferredSections = true
	f.Sections = make([]Section, 1) // as in any file, section 0 stands for none
	for _, s := range f.Segments {
		switch {
		case s.Type != elf.PT_LOAD:
		case s.Flags&elf.PF_X != 0:
			f.addSection(".text", elf.SHT_PROGBITS, s.Vaddr, s.Memsz).Flags |= elf.SHF_EXECINSTR
		default:
			f.addSection(".data", elf.SHT_PROGBITS, s.Vaddr, s.Memsz)
		}
	}
	f.inferGoSections()
	tags := f.dynamicTags()
	names := uint32(len(f.Sections))
	f.addSection(".dynstr", elf.SHT_STRTAB, tags[elf.DT_STRTAB], tags[elf.DT_STRSZ])
	count := f.countDynamicSymbols(tags)
	f.addSection(".dynsym", elf.SHT_DYNSYM, tags[elf.DT_SYMTAB], count*tags[elf.DT_SYMENT]).Link = names
	f.addSection(".rela.dyn", elf.SHT_RELA, tags[elf.DT_RELA], tags[elf.DT_RELASZ])
	if elf.DynTag(tags[elf.DT_PLTREL]) == elf.DT_RELA {
		f.addSection(".rela.plt", elf.SHT_RELA, tags[elf.DT_JMPREL], tags[elf.DT_PLTRELSZ])
	}
}

// inferGoSections gives a Go program the sections in which GoTable looks when the table has none of its own.
func (f *File) inferGoSections() {
	var readOnly elf.ProgHeader
	for _, s := range f.Segments {
		if s.Type != elf.PT_LOAD {
			continue
		}
		// Go's linker starts the writable data with the build information, just after the segment that has the table.
		if s.Flags&elf.PF_W != 0 && bytes.HasPrefix(f.slice(s.Off, s.Filesz), []byte(goBuildInfoMagic)) {
			f.addSection(".go.buildinfo", elf.SHT_PROGBITS, s.Vaddr, s.Filesz)
			f.addSection(".noptrdata", elf.SHT_PROGBITS, s.Vaddr, s.Filesz)
			f.addSection(".data.rel.ro", elf.SHT_PROGBITS, readOnly.Vaddr, readOnly.Filesz)
			return
		}
		readOnly = s
	}
}

// addSection adds a section at an address. It is empty if no segment holds that address.
func (f *File) addSection(name string, kind elf.SectionType, address, size uint64) *Section {
	header := elf.SectionHeader{Name: name, Type: kind, Flags: elf.SHF_ALLOC, Addr: address, Size: size}
	for _, s := range f.Segments {
		within := address - s.Vaddr
		if s.Type == elf.PT_LOAD && within < s.Filesz {
			header.Offset = s.Off + within
			header.FileSize = min(size, s.Filesz-within)
			break
		}
	}
	f.Sections = append(f.Sections, Section{SectionHeader: header})
	return &f.Sections[len(f.Sections)-1]
}

// dynamicTags reads the table through which the dynamic loader finds symbols and relocations.
func (f *File) dynamicTags() map[elf.DynTag]uint64 {
	tags := map[elf.DynTag]uint64{}
	segment := f.Segment(elf.PT_DYNAMIC)
	if segment == nil {
		return tags
	}
	for c := wire.NewCursor(f.slice(segment.Off, segment.Filesz), f.Order); ; {
		tag, value := elf.DynTag(c.Uint(f.AddressSize)), c.Uint(f.AddressSize)
		if tag == elf.DT_NULL || c.Failed() {
			return tags
		}
		tags[tag] = value
	}
}

// cursorAt reads from an address to the end of its segment.
func (f *File) cursorAt(a addr.ELF) wire.Cursor {
	return wire.NewCursor(f.Bytes(a, len(f.Data())), f.Order)
}

// countDynamicSymbols takes the number from a hash table, since nothing else states it.
func (f *File) countDynamicSymbols(tags map[elf.DynTag]uint64) uint64 {
	if table, ok := tags[elf.DT_HASH]; ok {
		c := f.cursorAt(addr.ELF(table))
		c.Skip(4) // the number of buckets
		return uint64(c.U32())
	}
	table, ok := tags[elf.DT_GNU_HASH]
	if !ok {
		return 0
	}
	// Each bucket names the first symbol of a chain. The last chain ends with the last symbol.
	c := f.cursorAt(addr.ELF(table))
	buckets, firstHashed, filterWords := uint64(c.U32()), uint64(c.U32()), uint64(c.U32())
	c.Skip(4 + filterWords*uint64(f.AddressSize)) // the Bloom filter's shift, and its words
	var last uint64
	for range c.Count(buckets, 4) {
		last = max(last, uint64(c.U32()))
	}
	if last < firstHashed {
		return firstHashed
	}
	c.Skip(4 * (last - firstHashed))
	const endsChain = 1
	for c.U32()&endsChain == 0 && !c.Failed() {
		last++
	}
	return last + 1
}

// inferredSectionAt stands in for a symbol's section number, which means nothing without the headers.
func (f *File) inferredSectionAt(a addr.ELF) *Section {
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Type == elf.SHT_PROGBITS && s.Range().Contains(a) {
			return s
		}
	}
	return nil
}

// EHFrame returns the file's .eh_frame and its address. If no section has that name, it follows the
// pointer in the segment PT_GNU_EH_FRAME, as C++'s runtime does; the bytes then run on past the table's end.
func (f *File) EHFrame() (data []byte, at addr.ELF) {
	if section := f.FindSection(".eh_frame"); section != nil {
		data, _ = f.Contents(section) // a section that cannot be read counts as absent
		return data, addr.ELF(section.Addr)
	}
	header := f.Segment(elf.PT_GNU_EH_FRAME)
	if header == nil || !f.HasCode() {
		return nil, 0
	}
	// Every linker writes the pointer as 32 signed bits, relative to its own place.
	const pointerAt, relativeInt32 = 4, 0x1b
	c := f.cursorAt(addr.ELF(header.Vaddr))
	version, encoding := c.U8(), c.U8()
	c.MoveTo(pointerAt)
	at = addr.ELF(header.Vaddr+pointerAt) + addr.ELF(int32(c.U32()))
	if c.Failed() || version != 1 || encoding != relativeInt32 {
		return nil, 0
	}
	return f.Bytes(at, len(f.Data())), at
}
