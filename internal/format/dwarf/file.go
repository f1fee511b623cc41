package dwarf

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/wire"
)

type sectionID uint8

const (
	secInfo sectionID = iota
	secTypes
	secAbbrev
	secLine
	secLoc
	secLoclists
	secRanges
	secRnglists
	secStrOffsets
	secStr
	secLineStr
	secAddr
	secAranges
	secCUIndex
	secTUIndex
	sectionCount
)

var sectionNames = [sectionCount]string{
	".debug_info", ".debug_types", ".debug_abbrev", ".debug_line", ".debug_loc", ".debug_loclists",
	".debug_ranges", ".debug_rnglists", ".debug_str_offsets", ".debug_str", ".debug_line_str",
	".debug_addr", ".debug_aranges", ".debug_cu_index", ".debug_tu_index",
}

// file is one container of sections: the binary, its supplementary file, a .dwo or a .dwp.
type file struct {
	data     *Data
	sections Sections
	label    string
	split    bool

	bytes   [sectionCount]mmap.Lazy[[]byte]
	headers mmap.Lazy[unitList]
	types   mmap.Lazy[typeUnits]
	abbrevs abbrevCache
}

type unitList struct {
	info []*Unit          // of .debug_info, by offset
	ends []uint64         // of those
	byID map[uint64]*Unit // split compilation units whose id the header or index gives
}

func (f *file) sectionName(id sectionID) string {
	if f.split && id < secCUIndex {
		return sectionNames[id] + ".dwo"
	}
	return sectionNames[id]
}

func (f *file) section(id sectionID) []byte {
	return f.bytes[id].Get(func() []byte {
		if f.sections == nil {
			return nil
		}
		data, err := f.sections.Section(f.sectionName(id))
		if err != nil {
			f.damaged(id, 0, err)
			return nil
		}
		return data
	})
}

// prefetch fetches sections side by side. Name the largest first.
func (f *file) prefetch(ids ...sectionID) {
	parallel.Each(len(ids), func(_, i int) { f.section(ids[i]) })
}

func (f *file) cursor(id sectionID, offset uint64) wire.Cursor {
	c := wire.NewCursor(f.section(id), f.data.source.Order)
	c.MoveTo(offset)
	return c
}

func (f *file) units() unitList {
	return f.headers.Get(func() unitList {
		list := unitList{info: f.readUnits(secInfo)}
		for _, u := range list.info {
			list.ends = append(list.ends, uint64(len(u.info)))
		}
		if f.split {
			list.byID = map[uint64]*Unit{}
			for _, u := range list.info {
				if u.typeOffset == 0 && u.id != 0 {
					list.byID[u.id] = u
				}
			}
		}
		return list
	})
}

// unitIndexAt returns the position in units().info of the unit that holds an offset, or -1.
func (f *file) unitIndexAt(offset uint64) int {
	units := f.units()
	i, _ := slices.BinarySearch(units.ends, offset+1)
	if i == len(units.info) || offset < units.info[i].offset || offset >= units.ends[i] {
		return -1
	}
	return i
}

// ref returns the entry at an offset of .debug_info. f may be nil.
func (f *file) ref(offset uint64) Ref {
	if f != nil {
		if i := f.unitIndexAt(offset); i >= 0 {
			return Ref{f.units().info[i], offset}
		}
	}
	return Ref{}
}

type typeUnits struct {
	list        []*Unit
	bySignature map[uint64]*Unit
}

func (f *file) typeUnits() typeUnits {
	return f.types.Get(func() typeUnits {
		found := typeUnits{bySignature: map[uint64]*Unit{}}
		for _, u := range append(f.readUnits(secTypes), f.units().info...) {
			if u.typeOffset != 0 && found.bySignature[u.id] == nil {
				found.list = append(found.list, u)
				found.bySignature[u.id] = u
			}
		}
		return found
	})
}

// typeBySignature returns the type that a type unit defines.
func (f *file) typeBySignature(signature uint64) Ref {
	u := f.typeUnits().bySignature[signature]
	if u == nil {
		return Ref{}
	}
	return Ref{u, u.offset + u.typeOffset}
}

// initialLength reads the length that starts a unit or table, and returns the
// offset of its end and the size of offsets within it.
func initialLength(c *wire.Cursor) (end uint64, offsetSize uint8) {
	const marks64BitFormat = 0xffffffff
	length, offsetSize := uint64(c.U32()), uint8(4)
	if length == marks64BitFormat {
		length, offsetSize = c.U64(), 8
	}
	size := c.Count(length, 1)
	return uint64(c.Offset() + size), offsetSize
}
