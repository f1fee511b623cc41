// Package object reads what a binary says about itself: ELF segments, sections,
// symbols and relocations, and the symbol lists of kernels and JIT compilers.
//
// Begin with Open for an ELF file, or with ParseKallsyms, ParsePerfMap or ParseJITDump. Each gives
// symbols as candidates, which NewTable turns into a Table that names the code at an address.
// Names and bytes are not copied: they point into the file or text that they were read from.
package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// File is an open ELF file. It is safe for concurrent use until Close. Slices
// and names that it returns point into its mapping.
type File struct {
	Path        string
	Machine     elf.Machine
	Type        elf.Type
	Order       wire.Order
	AddressSize int
	Entry       addr.ELF
	BuildID     string // raw bytes, or empty
	Segments    []elf.ProgHeader
	Sections    []Section

	blob     *mmap.Blob
	slots    mmap.Lazy[[]Slot]
	pointers mmap.Lazy[[]pointer] // both by address
	linkage  *linkage             // nil unless the file is relocatable

	hasInferredSections bool // see inferSections
}

// ErrNotELF is the cause when a file does not even start as an ELF file does.
var ErrNotELF = errors.New("not an ELF file")

// IsELF reports whether data starts as an ELF file does.
func IsELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// Parse reads the headers of the ELF file in blob, which it owns from then on. The
// file may be compressed as a whole. A relocatable one is placed at ModuleBase.
func Parse(path string, blob *mmap.Blob) (*File, error) {
	if !IsELF(blob.Data) {
		data, err := unpackFile(blob.Data)
		_ = blob.Close()
		if err != nil {
			return nil, err
		}
		blob = mmap.InMemory(data)
	}
	headers, err := readHeaders(bytes.NewReader(blob.Data))
	if err != nil {
		_ = blob.Close()
		return nil, err
	}
	f := &File{
		Path:        path,
		Machine:     headers.Machine,
		Type:        headers.Type,
		Order:       headers.Data == elf.ELFDATA2MSB,
		AddressSize: 8,
		Entry:       addr.ELF(headers.Entry),
		Sections:    make([]Section, len(headers.Sections)),
		blob:        blob,
	}
	if headers.Class == elf.ELFCLASS32 {
		f.AddressSize = 4
	}
	for _, segment := range headers.Progs {
		f.Segments = append(f.Segments, segment.ProgHeader)
	}
	for i, section := range headers.Sections {
		f.Sections[i].SectionHeader = section.SectionHeader
	}
	if f.Type == elf.ET_REL {
		f.link()
	} else if len(f.Sections) == 0 {
		f.inferSections()
	}
	f.BuildID = f.findBuildID()
	return f, nil
}

// Open maps and parses the ELF file at path.
func Open(path string) (*File, error) {
	blob, err := mmap.Map(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, blob)
}

func readHeaders(file io.ReaderAt) (headers *elf.File, err error) {
	// debug/elf documents that it may panic on damaged input.
	defer func() {
		if cause := recover(); cause != nil {
			headers, err = nil, fmt.Errorf("damaged ELF headers: %v", cause)
		}
	}()
	if headers, err = elf.NewFile(file); err != nil {
		return nil, fmt.Errorf("damaged ELF headers: %w", err)
	}
	return headers, nil
}

// Close unmaps the file.
func (f *File) Close() error { return f.blob.Close() }

// ReleasePages gives back the memory behind the file's bytes. They stay readable.
func (f *File) ReleasePages() { f.blob.Release(f.blob.Data) }

// IsOverwritten reports whether the file's bytes may have changed since it was opened, as `cp` over it does.
func (f *File) IsOverwritten() bool { return f.blob.IsOverwritten(f.Path) }

// Data returns the whole file.
func (f *File) Data() []byte { return f.blob.Data }

// slice returns up to size bytes at a file offset: fewer if the file ends first.
func (f *File) slice(offset, size uint64) []byte {
	data := f.blob.Data
	if offset >= uint64(len(data)) {
		return nil
	}
	end := offset + min(size, uint64(len(data))-offset)
	return data[offset:end:end]
}

// Address converts a file offset to the address that it is linked at.
func (f *File) Address(offset addr.Offset) (addr.ELF, bool) {
	for i := range f.Segments {
		if s := &f.Segments[i]; s.Type == elf.PT_LOAD && uint64(offset)-s.Off < s.Filesz {
			return addr.ELF(s.Vaddr + uint64(offset) - s.Off), true
		}
	}
	if s := f.loadedSection(func(s *Section) bool { return uint64(offset)-s.Offset < s.FileSize }); s != nil {
		return addr.ELF(s.Addr + uint64(offset) - s.Offset), true
	}
	return 0, false
}

// Bytes returns up to n bytes at an address: fewer if its segment ends first,
// and none if the file does not hold them.
func (f *File) Bytes(a addr.ELF, n int) []byte {
	for i := range f.Segments {
		s := &f.Segments[i]
		within := uint64(a) - s.Vaddr // an address before the segment wraps around, and so is too large
		if s.Type == elf.PT_LOAD && within < s.Filesz {
			return f.slice(s.Off+within, min(uint64(n), s.Filesz-within))
		}
	}
	if s := f.loadedSection(func(s *Section) bool { return s.Range().Contains(a) }); s != nil {
		data, _ := f.Contents(s)
		data = data[min(uint64(a)-s.Addr, uint64(len(data))):]
		return data[:min(uint64(n), uint64(len(data)))]
	}
	return nil
}

// loadedSection stands in for segments in a file that has none: a kernel module,
// or what `perf inject --jit` wrote before Linux 6.1.
func (f *File) loadedSection(matches func(*Section) bool) *Section {
	for i := 0; i < len(f.Sections) && len(f.Segments) == 0; i++ {
		if s := &f.Sections[i]; s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOBITS && matches(s) {
			return s
		}
	}
	return nil
}

// Segment returns the first segment of a type, or nil.
func (f *File) Segment(kind elf.ProgType) *elf.ProgHeader {
	for i := range f.Segments {
		if f.Segments[i].Type == kind {
			return &f.Segments[i]
		}
	}
	return nil
}

// HasCode reports whether the file holds instructions, unlike a separate debug file.
func (f *File) HasCode() bool {
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 {
			return s.Type != elf.SHT_NOBITS
		}
	}
	return f.hasInferredSections || len(f.Sections) == 0
}

func (f *File) findBuildID() string {
	// Sections first: objcopy leaves a debug file's segments pointing at nothing.
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Type == elf.SHT_NOTE {
			if id := BuildIDInNotes(f.slice(s.Offset, s.FileSize), f.Order); id != "" {
				return id
			}
		}
	}
	for _, s := range f.Segments {
		if s.Type == elf.PT_NOTE {
			if id := BuildIDInNotes(f.slice(s.Off, s.Filesz), f.Order); id != "" {
				return id
			}
		}
	}
	return ""
}

// BuildIDInNotes returns the raw GNU build id among ELF notes, or "".
func BuildIDInNotes(notes []byte, order wire.Order) string {
	const gnuBuildID = 3
	c := wire.NewCursor(notes, order)
	padded := func(size uint32) []byte {
		data := c.Bytes(uint64(size))
		padding := uint64(-size & 3) // up to a multiple of 4
		c.Skip(min(padding, uint64(c.Remaining())))
		return data
	}
	for c.Remaining() > 0 {
		nameSize, size, kind := c.U32(), c.U32(), c.U32()
		if name, id := padded(nameSize), padded(size); kind == gnuBuildID && string(name) == "GNU\x00" {
			return string(id)
		}
	}
	return ""
}
