package object

import (
	"debug/elf"
	"encoding/binary"
	"io"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Core is a kernel's memory: /proc/kcore, which cannot be mapped, or perf's copy of it.
type Core struct{ segments []*elf.Prog }

// ParseCore reads the headers of a core file, which must stay open.
func ParseCore(file io.ReaderAt) (*Core, error) {
	headers, err := readHeaders(file)
	if err != nil {
		return nil, err
	}
	return &Core{headers.Progs}, nil
}

// Bytes returns a copy of up to n bytes at an address.
func (c *Core) Bytes(a addr.ELF, n int) []byte {
	for _, s := range c.segments {
		within := uint64(a) - s.Vaddr
		if s.Type == elf.PT_LOAD && within < s.Filesz {
			data := make([]byte, min(uint64(n), s.Filesz-within))
			read, _ := s.ReadAt(data, int64(within)) // what cannot be read is not at hand
			return data[:read]
		}
	}
	return nil
}

// Excerpt returns a core file that holds only some ranges of this one.
func (c *Core) Excerpt(ranges []addr.Range) []byte {
	const headerSize, segmentSize, mostSegments = 64, 56, 0xfffe
	ranges = ranges[:min(len(ranges), mostSegments)]
	header := elf.Header64{
		Type: uint16(elf.ET_CORE), Version: 1, Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: uint16(len(ranges)),
	}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1
	var contents []byte
	segments := make([]elf.Prog64, len(ranges))
	for i, r := range ranges {
		data := c.Bytes(r.Start, int(r.End-r.Start))
		segments[i] = elf.Prog64{
			Type: uint32(elf.PT_LOAD), Off: uint64(headerSize + segmentSize*len(ranges) + len(contents)),
			Vaddr: uint64(r.Start), Filesz: uint64(len(data)), Memsz: uint64(len(data)),
		}
		contents = append(contents, data...)
	}
	// Neither can fail: both types have a fixed size.
	file, _ := binary.Append(nil, binary.LittleEndian, header)
	file, _ = binary.Append(file, binary.LittleEndian, segments)
	return append(file, contents...)
}
