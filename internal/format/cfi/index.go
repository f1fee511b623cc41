package cfi

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// index lists a section's FDEs by start address: either the linker's table in
// .eh_frame_hdr, used in place, or one built by reading the section.
type index struct {
	section *section
	count   int

	header        []byte // pairs of 32-bit offsets from headerAddress: code, FDE
	headerAddress addr.ELF

	scanned []indexEntry
}

type indexEntry struct {
	start  addr.ELF
	offset uint64
}

const headerEntrySize = 8

// indexFromHeader returns nil unless the header has a table in the one encoding
// that linkers write.
func indexFromHeader(s *section, header []byte, address addr.ELF) *index {
	c := wire.NewCursor(header, s.order)
	version, sectionEncoding, countEncoding, tableEncoding := c.U8(), c.U8(), c.U8(), c.U8()
	if version != 1 || tableEncoding != baseData|formatS32 {
		return nil
	}
	format := pointerFormat{encoding: sectionEncoding, size: s.addressSize, section: address}
	format.number(&c)
	format.encoding = countEncoding
	count := c.Count(format.number(&c), headerEntrySize)
	if count == 0 {
		return nil
	}
	return &index{section: s, count: count, header: c.Rest(), headerAddress: address}
}

func indexByScan(s *section) *index {
	var entries []indexEntry
	for offset := uint64(0); ; {
		r, ok := s.record(offset)
		if !ok {
			// Only in .eh_frame is a zero length the end. Elsewhere it is padding.
			isZero := offset+4 <= uint64(len(s.data)) && s.order.U32(s.data[offset:]) == 0
			if s.isEH || !isZero {
				break
			}
			offset += 4
			continue
		}
		if f, ok := s.fde(offset); ok {
			entries = append(entries, indexEntry{f.Start, offset})
		}
		offset = r.end
	}
	slices.SortFunc(entries, func(a, b indexEntry) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.offset, b.offset))
	})
	return &index{section: s, count: len(entries), scanned: entries}
}

func (x *index) entry(i int) indexEntry {
	if x.header == nil {
		return x.scanned[i]
	}
	s, pair := x.section, x.header[i*headerEntrySize:]
	mask := addr.ELF(allOnes(s.addressSize))
	start := x.headerAddress + addr.ELF(int32(s.order.U32(pair)))
	at := x.headerAddress + addr.ELF(int32(s.order.U32(pair[4:])))
	return indexEntry{start & mask, uint64((at - s.address) & mask)}
}

// maxEmptyEntries bounds the search past entries that cover nothing.
const maxEmptyEntries = 8

func (x *index) find(pc addr.ELF) (fde, bool) {
	after := sort.Search(x.count, func(i int) bool { return x.entry(i).start > pc })
	// A function that is only __builtin_unreachable has an empty FDE, which the
	// linker may sort after that of the next function, at the same address.
	for i := after - 1; i >= max(0, after-maxEmptyEntries); i-- {
		if f, ok := x.section.fde(x.entry(i).offset); ok {
			if f.Contains(pc) {
				return f, true
			}
			break
		}
	}
	return fde{}, false
}

func (x *index) ranges() []addr.Range {
	ranges := make([]addr.Range, 0, x.count)
	var last lastCIE
	for i := range x.count {
		if f, ok := x.section.fdeAfter(x.entry(i).offset, &last); ok {
			ranges = append(ranges, f.Range)
		}
	}
	// A damaged header need not be sorted, and folded functions repeat.
	slices.SortFunc(ranges, func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Compact(ranges)
}
