package object

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

const (
	// A file within another can be mapped only if it starts on a page.
	smallestPage = 4 << 10
	// maxEmbeddedHeaders bounds the search in a file that is made of false headers.
	maxEmbeddedHeaders = 16
)

// PageSizes returns the sizes of page that x86-64 and arm64 kernels use. A recording does not tell which it was.
func PageSizes() [3]uint64 { return [...]uint64{smallestPage, 16 << 10, 64 << 10} }

// FindEmbedded returns the ELF file that holds an offset of a larger file, and where it starts, or nil.
// Android's loader maps libraries straight from an APK, a zip that stores them uncompressed. The
// search needs no knowledge of the outer format. The result points into outer.
func FindEmbedded(path string, outer []byte, offset addr.Offset) (*File, addr.Offset) {
	if uint64(offset) >= uint64(len(outer)) {
		return nil, 0
	}
	headers := 0
	for start := int(offset) &^ (smallestPage - 1); start > 0 && headers < maxEmbeddedHeaders; start -= smallestPage {
		if !IsELF(outer[start:]) {
			continue
		}
		headers++
		file, err := Parse(path, mmap.InMemory(outer[start:]))
		if err != nil {
			continue
		}
		if size := file.statedSize(); uint64(offset) < uint64(start)+size {
			file.blob = mmap.InMemory(file.slice(0, size))
			return file, addr.Offset(start)
		}
	}
	return nil, 0
}

// statedSize returns where the last part of the file ends, by its own headers.
func (f *File) statedSize() uint64 {
	// The header has the entry point and the offsets of the two tables of headers from here on.
	const entryAt = 24
	word := uint64(f.AddressSize)
	c := wire.NewCursor(f.Data(), f.Order)
	c.MoveTo(entryAt + 2*word)
	sectionHeaders := c.Uint(f.AddressSize)
	c.Skip(10) // the flags, and the sizes of the header and the segments' table
	size := sectionHeaders + uint64(c.U16())*uint64(c.U16())
	for _, s := range f.Segments {
		size = max(size, s.Off+s.Filesz)
	}
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Type != elf.SHT_NOBITS {
			size = max(size, s.Offset+s.FileSize)
		}
	}
	return size
}
