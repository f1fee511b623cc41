package dwarf

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Everywhere is the range of a location that does not depend on the address.
var Everywhere = addr.Range{End: ^addr.ELF(0)}

// Ranges yields the entry's address ranges, without empty ones and those of discarded code.
func (e Entry) Ranges(yield func(addr.Range) bool) {
	if ranges := e.Value(AttrRanges); ranges.Valid() {
		list := e.unit.rangeList(ranges)
		for list.next() {
			if list.span.Start < list.span.End && !yield(list.span) {
				return
			}
		}
		return
	}
	start, ok := e.Value(AttrLowPC).Address()
	if !ok {
		return
	}
	high := e.Value(AttrHighPC)
	end, ok := high.Address()
	if !ok {
		length, _ := high.Int()
		end = start + addr.ELF(length)
	}
	if start < end {
		yield(addr.Range{Start: start, End: end})
	}
}

func (e Entry) mayHaveCode() bool { return e.abbrev.mayHave(AttrLowPC) || e.abbrev.mayHave(AttrRanges) }

// Locations yields the expressions of a location attribute with the ranges where
// they hold. An empty range is gcc's way to say that one holds at just that address.
func (v Value) Locations(yield func(addr.Range, Expr) bool) {
	if code, ok := v.Block(); ok {
		yield(Everywhere, Expr{v.unit, code})
	} else if v.Valid() {
		list := v.unit.locationList(v)
		for list.next() {
			if !yield(list.span, Expr{v.unit, list.code}) {
				return
			}
		}
	}
}

// list reads a range or location list in any of its five encodings.
type list struct {
	span addr.Range
	code []byte

	unit    *Unit
	file    *file
	section sectionID
	offset  uint64
	cursor  wire.Cursor
	base    uint64
	dead    bool // the base is that of discarded code
}

func (u *Unit) rangeList(v Value) list {
	if u.version >= 5 {
		return u.list(u.file, secRnglists, u.listOffset(v, secRnglists, u.rnglistsBase))
	}
	if owner := u.owner(); owner != u {
		return u.list(owner.file, secRanges, owner.gnuRangesBase+v.number)
	}
	return u.list(u.file, secRanges, v.number)
}

func (u *Unit) locationList(v Value) list {
	if u.version >= 5 {
		return u.list(u.file, secLoclists, u.listOffset(v, secLoclists, u.loclistsBase))
	}
	return u.list(u.file, secLoc, u.listOffset(v, secLoc, 0))
}

// listOffset returns where a list begins, or an offset outside every section.
func (u *Unit) listOffset(v Value, id sectionID, base uint64) uint64 {
	if offset, ok := v.sectionOffset(); ok {
		return u.start(id) + offset
	}
	if v.form == formRnglistx || v.form == formLoclistx {
		c := u.file.cursor(id, base+v.number*uint64(u.offsetSize))
		if offset := c.Uint(int(u.offsetSize)); !c.Failed() {
			return base + offset
		}
	}
	return ^uint64(0)
}

func (u *Unit) list(f *file, id sectionID, offset uint64) list {
	base := u.owner().baseAddress
	// A unit's own base of 0 is no tombstone: it makes the offsets absolute.
	return list{unit: u, file: f, section: id, offset: offset, cursor: f.cursor(id, offset), base: base, dead: base != 0 && u.discarded(base)}
}

// The DW_LLE values. Range lists lack the default, so their later codes are one less.
const (
	itemEnd = iota
	itemBaseIndex
	itemIndexIndex
	itemIndexLength
	itemOffsetPair
	itemDefault
	itemBase
	itemStartEnd
	itemStartLength
	itemGNUViewPair
)

func (l *list) next() bool {
	c := &l.cursor
	for {
		var kind uint8
		var start, end uint64
		holdsBarePairs := l.section == secRanges || l.section == secLoc && !l.file.split
		if holdsBarePairs {
			kind, start, end = l.readPair()
		} else {
			kind, start, end = l.readItem()
		}
		switch kind {
		case itemEnd:
			if c.Failed() {
				l.file.damaged(l.section, l.offset, c.Err())
			}
			return false
		case itemBase, itemBaseIndex:
			// In .debug_ranges, clang resets the base to 0 before absolute pairs.
			isReset := start == 0 && kind == itemBase && l.unit.version < 5
			l.base = start
			l.dead = l.unit.discarded(start) && !isReset
			continue
		case itemGNUViewPair:
			continue
		case itemOffsetPair:
			start, end = l.base+start, l.base+end
		}
		switch l.section {
		case secLoc:
			l.code = c.Bytes(uint64(c.U16()))
		case secLoclists:
			l.code = c.Bytes(c.ULEB())
		}
		isDiscarded := l.unit.discarded(start) || kind == itemOffsetPair && l.dead
		if start <= end && !isDiscarded && !c.Failed() {
			l.span = addr.Range{Start: addr.ELF(start), End: addr.ELF(end)}
			return true
		}
	}
}

func (l *list) readPair() (kind uint8, start, end uint64) {
	size := int(l.unit.addressSize)
	start, end = l.cursor.Uint(size), l.cursor.Uint(size)
	switch {
	case start == 0 && end == 0:
		return itemEnd, 0, 0
	case start == l.unit.maxAddress():
		return itemBase, end, 0
	}
	return itemOffsetPair, start, end
}

func (l *list) readItem() (kind uint8, start, end uint64) {
	c, u := &l.cursor, l.unit
	size := int(u.addressSize)
	kind = c.U8()
	if l.section == secRnglists && kind >= itemDefault {
		kind++
	}
	switch kind {
	case itemEnd, itemDefault:
	case itemBaseIndex:
		start = u.indexedAddress(c.ULEB())
	case itemIndexIndex:
		start, end = u.indexedAddress(c.ULEB()), u.indexedAddress(c.ULEB())
	case itemIndexLength:
		start = u.indexedAddress(c.ULEB())
		if l.section == secLoc { // GNU's split format has a fixed size here.
			end = start + uint64(c.U32())
		} else {
			end = start + c.ULEB()
		}
	case itemOffsetPair, itemGNUViewPair:
		start, end = c.ULEB(), c.ULEB()
	case itemBase:
		start = c.Uint(size)
	case itemStartEnd:
		start, end = c.Uint(size), c.Uint(size)
	case itemStartLength:
		start = c.Uint(size)
		end = start + c.ULEB()
	default:
		c.Fail(fmt.Errorf("unknown kind of list item %d", kind))
		kind = itemEnd
	}
	return kind, start, end
}
