package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/inflate"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Section is an ELF section, whose contents are unpacked on first use.
type Section struct {
	elf.SectionHeader

	once mmap.Once
	data []byte
	err  error
}

// Range returns the addresses that the section occupies.
func (s *Section) Range() addr.Range {
	return addr.Range{Start: addr.ELF(s.Addr), End: addr.ELF(s.Addr + s.Size)}
}

const (
	legacyPrefix = ".zdebug_" // compressed the way it was done before SHF_COMPRESSED

	// Deflate cannot pack tighter than 1032 to 1, and DWARF in zstd is far from it.
	maxSectionExpansion = 1032
	maxSectionSize      = 16 << 30
)

// FindSection returns the first section of that name that has contents, or nil.
func (f *File) FindSection(name string) *Section {
	suffix, isDebug := strings.CutPrefix(name, ".debug_")
	for i := range f.Sections {
		s := &f.Sections[i]
		if s.Type == elf.SHT_NOBITS || s.FileSize == 0 {
			continue
		}
		legacySuffix, isLegacy := strings.CutPrefix(s.Name, legacyPrefix)
		if s.Name == name || isDebug && isLegacy && legacySuffix == suffix {
			return s
		}
	}
	return nil
}

// Section returns the unpacked contents of the named section, or nil if there is none.
// gcc writes a .debug_info.dwo or .debug_types.dwo for each type unit; those are joined.
func (f *File) Section(name string) ([]byte, error) {
	s := f.FindSection(name)
	if s == nil {
		return nil, nil
	}
	data, err := f.Contents(s)
	if !strings.HasSuffix(name, ".dwo") {
		return data, err
	}
	data = slices.Clip(data)
	for i := 0; i < len(f.Sections) && err == nil; i++ {
		if other := &f.Sections[i]; other != s && other.Name == s.Name {
			if len(data) > maxSectionExpansion*len(f.Data()) {
				return nil, fmt.Errorf("%s: the sections named %s overlap", f.Path, name)
			}
			var more []byte
			more, err = f.Contents(other)
			data = append(data, more...)
		}
	}
	return data, err
}

// Contents returns the unpacked contents of one of the file's sections.
func (f *File) Contents(s *Section) ([]byte, error) {
	s.once.Do(func() {
		data, err := f.unpack(s)
		if err != nil {
			s.err = fmt.Errorf("%s: section %s at offset %#x: %w", f.Path, s.Name, s.Offset, err)
			return
		}
		s.data = f.relocate(s, data)
	})
	return s.data, s.err
}

func (f *File) unpack(s *Section) ([]byte, error) {
	if s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	stored := f.slice(s.Offset, s.FileSize)
	if uint64(len(stored)) < s.FileSize {
		return nil, errors.New("the file ends within it")
	}
	var method elf.CompressionType
	var size uint64
	c := wire.NewCursor(stored, f.Order)
	switch {
	case s.Flags&elf.SHF_COMPRESSED != 0:
		method = elf.CompressionType(c.U32())
		c.Skip(uint64(f.AddressSize - 4))
		size = c.Uint(f.AddressSize)
		c.Skip(uint64(f.AddressSize)) // alignment
	case strings.HasPrefix(s.Name, legacyPrefix) && bytes.HasPrefix(stored, []byte("ZLIB")):
		c = wire.NewCursor(stored[4:], wire.BigEndian)
		method, size = elf.COMPRESS_ZLIB, c.U64()
	default:
		return stored, nil
	}
	if c.Failed() {
		return nil, c.Err()
	}
	defer f.blob.Release(stored)
	return decompress(method, c.Rest(), size)
}

func decompress(method elf.CompressionType, packed []byte, size uint64) ([]byte, error) {
	if size > maxSectionSize || size > 1<<20+maxSectionExpansion*uint64(len(packed)) {
		return nil, fmt.Errorf("%d compressed bytes cannot hold the %d that it claims", len(packed), size)
	}
	const zlibHeaderSize = 2
	switch {
	case method == elf.COMPRESS_ZLIB && len(packed) > zlibHeaderSize:
		return inflate.Bytes(packed[zlibHeaderSize:], int(size))
	case method == elf.COMPRESS_ZSTD:
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		return decoder.DecodeAll(packed, make([]byte, 0, size))
	}
	return nil, fmt.Errorf("unknown compression method %d", method)
}
