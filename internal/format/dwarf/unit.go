package dwarf

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// encoding is what the sizes of values depend on.
type encoding struct {
	version     uint16
	addressSize uint8
	offsetSize  uint8
}

// Unit is a compilation, partial or type unit.
type Unit struct {
	encoding
	file         *file
	section      sectionID
	order        wire.Order
	info         []byte // the section, up to the end of this unit
	offset       uint64 // of the header
	rootOffset   uint64
	abbrevOffset uint64
	id           uint64        // a split unit's id, or a type's signature
	typeOffset   uint64        // in a type unit; otherwise 0
	packaged     *contribution // in a .dwp file; otherwise nil

	// The first use of an entry sets these, from the root entry.
	loaded         mmap.Once
	abbrevs        *abbrevTable
	root           Entry
	language       Language
	baseAddress    uint64
	addrBase       uint64
	strOffsetsBase uint64
	rnglistsBase   uint64
	loclistsBase   uint64
	gnuRangesBase  uint64 // for the split unit of this skeleton

	skeleton       atomic.Pointer[Unit] // of a split unit
	isDamaged      atomic.Bool
	full           mmap.Lazy[*Unit]
	lines          mmap.Lazy[*lineTable]
	outerFunctions mmap.Lazy[functionIndex]
	allFunctions   mmap.Lazy[functionIndex]
	scopes         mmap.Lazy[[]scope]
	namesakes      mmap.Lazy[map[Ref]Definition]
}

// The DW_UT values whose headers have more fields.
const (
	unitType         = 2
	unitSkeleton     = 4
	unitSplitCompile = 5
	unitSplitType    = 6
)

// readUnits reads the unit headers of .debug_info or .debug_types.
func (f *file) readUnits(id sectionID) []*Unit {
	data := f.section(id)
	packaged := f.contributions(id)
	var units []*Unit
	for offset := uint64(0); offset < uint64(len(data)); {
		c := f.cursor(id, offset)
		end, offsetSize := initialLength(&c)
		if c.Failed() {
			f.damaged(id, offset, c.Err())
			offset = f.nextListedUnit(id, offset)
			continue
		}
		if end > uint64(c.Offset()) { // Otherwise it is padding.
			u := &Unit{file: f, section: id, order: c.Order(), info: data[:end], offset: offset, packaged: packaged[offset]}
			u.offsetSize = offsetSize
			if err := u.readHeader(uint64(c.Offset())); err != nil {
				f.damaged(id, offset, err)
			} else {
				units = append(units, u)
			}
		}
		offset = end
	}
	return units
}

func (u *Unit) readHeader(offset uint64) error {
	c := u.cursor(offset)
	u.version = c.U16()
	var kind uint8
	switch u.version {
	case 2, 3, 4:
		u.abbrevOffset, u.addressSize = c.Uint(int(u.offsetSize)), c.U8()
		if u.section == secTypes {
			kind = unitType
		}
	case 5:
		kind, u.addressSize, u.abbrevOffset = c.U8(), c.U8(), c.Uint(int(u.offsetSize))
	default:
		return fmt.Errorf("unknown version %d", u.version)
	}
	switch kind {
	case unitType, unitSplitType:
		u.id, u.typeOffset = c.U64(), c.Uint(int(u.offsetSize))
	case unitSkeleton, unitSplitCompile:
		u.id = c.U64()
	}
	if u.packaged != nil {
		u.id = u.packaged.id
	}
	if u.addressSize != 4 && u.addressSize != 8 {
		c.Fail(fmt.Errorf("addresses of %d bytes", u.addressSize))
	}
	u.rootOffset = uint64(c.Offset())
	return c.Err()
}

func (u *Unit) cursor(offset uint64) wire.Cursor {
	c := wire.NewCursor(u.info, u.order)
	c.MoveTo(offset)
	return c
}

// start returns where this unit's part of a section begins.
func (u *Unit) start(id sectionID) uint64 {
	if u.packaged == nil {
		return 0
	}
	return uint64(u.packaged.offsets[id])
}

func (u *Unit) load() { u.loaded.Do(u.readRoot) }

func (u *Unit) readRoot() {
	u.abbrevs = u.file.abbrevTable(u.start(secAbbrev)+u.abbrevOffset, u.encoding)
	u.root = u.entryAt(u.rootOffset)
	u.strOffsetsBase = u.start(secStrOffsets)
	if u.file.split && u.version >= 5 {
		// A split unit has no attributes for its bases: they follow the tables' headers.
		const stringHeaderRest, listHeaderRest = 4, 8 // the bytes of a header after its length
		lengthSize := 2*uint64(u.offsetSize) - 4      // 4, or 12 in the 64-bit format
		u.strOffsetsBase += lengthSize + stringHeaderRest
		u.rnglistsBase = u.start(secRnglists) + lengthSize + listHeaderRest
		u.loclistsBase = u.start(secLoclists) + lengthSize + listHeaderRest
	}
	var low Value
	for attr, value := range u.root.Attrs {
		switch attr {
		case AttrLanguage:
			u.language = languageOf(value.number)
		case AttrLowPC:
			low = value
		case AttrAddrBase, AttrGNUAddrBase:
			u.addrBase = value.number
		case AttrStrOffsetsBase:
			u.strOffsetsBase = value.number
		case AttrRnglistsBase:
			u.rnglistsBase = value.number
		case AttrLoclistsBase:
			u.loclistsBase = value.number
		case AttrGNURangesBase:
			u.gnuRangesBase = value.number
		}
	}
	u.baseAddress, _ = low.address()
}

// Root returns the unit's first entry, which is invalid if the unit is damaged.
func (u *Unit) Root() Entry {
	u.load()
	return u.root
}

// MayHave reports whether the unit may have an entry with a tag and an attribute. It reads no entries.
func (u *Unit) MayHave(tag Tag, attr Attr) bool {
	u.load()
	if u.abbrevs == nil {
		return false
	}
	hasBoth := func(a *abbrev) bool { return a.tag == tag && a.mayHave(attr) }
	return u.abbrevs.sparse != nil || slices.ContainsFunc(u.abbrevs.dense, hasBoth)
}

// Language returns the unit's language. A partial unit has that of the first
// unit that imports it.
func (u *Unit) Language() Language {
	if u.Root().Tag() == TagPartialUnit && u.language == LanguageOther {
		d := u.file.data
		return d.languages.Get(d.importedLanguages)[u]
	}
	return u.language
}

func (d *Data) importedLanguages() map[*Unit]Language {
	languages := map[*Unit]Language{}
	for _, u := range d.Units() {
		if u.Root().Tag() != TagCompileUnit {
			continue
		}
		for queue := []*Unit{u}; len(queue) > 0; queue = queue[1:] {
			for child := range queue[0].Root().Children {
				if child.Tag() != TagImportedUnit {
					break // dwz puts imports first.
				}
				imported := child.Value(AttrImport).Ref().unit
				if _, seen := languages[imported]; imported != nil && !seen {
					languages[imported] = u.language
					queue = append(queue, imported)
				}
			}
		}
	}
	return languages
}

// owner returns the unit in the binary itself that holds the addresses and lines of u.
func (u *Unit) owner() *Unit {
	if skeleton := u.skeleton.Load(); skeleton != nil {
		return skeleton
	}
	return u
}

// indexedAddress returns an item of .debug_addr, or a tombstone.
func (u *Unit) indexedAddress(index uint64) uint64 {
	owner := u.owner()
	c := owner.file.cursor(secAddr, owner.addrBase+index*uint64(u.addressSize))
	address := c.Uint(int(u.addressSize))
	if c.Failed() {
		return u.maxAddress()
	}
	return address
}

func (e encoding) maxAddress() uint64 { return ^uint64(0) >> (64 - 8*e.addressSize) }

// discarded reports whether an address is what linkers write for code that they dropped.
func (e encoding) discarded(address uint64) bool { return address == 0 || address >= e.maxAddress()-1 }

// damaged reports the first fault in a unit's entries.
func (u *Unit) damaged(cause error) {
	if !u.isDamaged.Swap(true) {
		u.file.damaged(u.section, u.offset, cause)
	}
}
