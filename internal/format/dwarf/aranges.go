package dwarf

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
)

// unitIndex says which unit covers which addresses, by position in Units.
// Of several that claim one inline function, the linker kept the first.
type unitIndex struct {
	spans  spans
	listed map[int]bool
}

// UnitAt returns the unit of the binary itself that covers an address, or nil.
func (d *Data) UnitAt(pc addr.ELF) *Unit {
	index := d.listed.Get(d.readAranges)
	i := index.spans.find(pc)
	if i < 0 {
		i = d.unlisted.Get(func() spans { return d.readUnitRanges(index.listed) }).find(pc)
	}
	if i < 0 {
		return nil
	}
	return d.Units()[i]
}

// arangeSet is the part of .debug_aranges for one unit.
type arangeSet struct {
	encoding
	unitOffset uint64
	start, end uint64 // of its pairs
}

func (f *file) arangeSets(yield func(arangeSet) bool) {
	for c := f.cursor(secAranges, 0); c.Remaining() > 0; {
		var set arangeSet
		offset := uint64(c.Offset())
		set.end, set.offsetSize = initialLength(&c)
		if !c.Failed() && set.end == uint64(c.Offset()) {
			continue
		}
		set.version, set.unitOffset, set.addressSize = c.U16(), c.Uint(int(set.offsetSize)), c.U8()
		segmentSize := c.U8()
		if c.Failed() {
			f.damaged(secAranges, offset, c.Err())
			return
		}
		isUnderstood := set.version == 2 && segmentSize == 0 && (set.addressSize == 4 || set.addressSize == 8)
		if isUnderstood {
			// The header is padded to the size of a pair.
			pair := 2 * uint64(set.addressSize)
			set.start = offset + (uint64(c.Offset())-offset+pair-1)/pair*pair
			if !yield(set) {
				return
			}
		}
		c.MoveTo(set.end)
	}
}

func (d *Data) readAranges() unitIndex {
	listed := map[int]bool{}
	claims := make([]span, 0, len(d.main.section(secAranges))/32)
	for set := range d.main.arangeSets {
		unit := d.main.unitIndexAt(set.unitOffset)
		if unit < 0 {
			continue
		}
		size := int(set.addressSize)
		c := d.main.cursor(secAranges, set.start)
		for !c.Failed() && uint64(c.Offset()+2*size) <= set.end {
			start, length := c.Uint(size), c.Uint(size)
			if !set.discarded(start) && start+length > start {
				claims = append(claims, span{addr.Range{Start: addr.ELF(start), End: addr.ELF(start + length)}, int32(unit)})
				listed[unit] = true
			}
		}
	}
	return unitIndex{flatten(claims, firstWins), listed}
}

// nextListedUnit finds where to go on after a unit whose length is damaged.
func (f *file) nextListedUnit(id sectionID, after uint64) uint64 {
	next := ^uint64(0)
	if id == secInfo {
		for set := range f.arangeSets {
			if set.unitOffset > after {
				next = min(next, set.unitOffset)
			}
		}
	}
	return next
}

// readUnitRanges covers the units that .debug_aranges omits, as it does all of clang's and Go's.
func (d *Data) readUnitRanges(listed map[int]bool) spans {
	units := d.Units()
	found := make([][]span, parallel.Workers(len(units)))
	parallel.EachOn(len(found), len(units), func(worker, i int) {
		u := units[i]
		if listed[i] || u.typeOffset != 0 {
			return
		}
		switch root := u.Root(); {
		case root.Tag() != TagCompileUnit && root.Tag() != TagSkeletonUnit:
		case root.Value(AttrRanges).Valid() || root.Value(AttrHighPC).Valid():
			found[worker] = appendSpans(found[worker], root, i)
		case u.version < 4: // Old compilers gave no ranges for a unit with several sections.
			for _, sequence := range u.lineTable().sequences() {
				found[worker] = append(found[worker], span{sequence.Range, int32(i)})
			}
		}
	})
	var claims []span
	for _, part := range found {
		claims = append(claims, part...)
	}
	return flatten(claims, firstWins)
}
