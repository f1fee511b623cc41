package dwarf

import (
	"errors"
	"strings"
)

// Full returns the unit that holds u's entries: the split unit if u is a
// skeleton whose file is found, and otherwise u.
func (u *Unit) Full() *Unit {
	if split := u.full.Get(u.findSplit); split != nil {
		return split
	}
	return u
}

func (u *Unit) findSplit() *Unit {
	root, d := u.Root(), u.file.data
	name, id := root.Value(AttrDwoName), u.id
	if !name.Valid() {
		name = root.Value(AttrGNUDwoName)
	}
	if !name.Valid() || u.file != d.main {
		return nil
	}
	if gnuID := root.Value(AttrGNUDwoID); gnuID.Valid() {
		id = gnuID.number
	}
	missing := &MissingSplitError{CompDir: strings.Clone(root.Value(AttrCompDir).Text()), Name: strings.Clone(name.Text()), ID: id}
	if d.source.Split != nil {
		if sections := d.source.Split(missing.CompDir, missing.Name, id); sections != nil {
			if split := d.splitFile(sections, missing.Name).splitUnit(id); split != nil {
				split.load()
				split.skeleton.CompareAndSwap(nil, u)
				return split
			}
			missing.Stale = true
		}
	}
	d.report(missing)
	return nil
}

func (f *file) splitUnit(id uint64) *Unit {
	units := f.units()
	if len(units.byID) > 0 {
		return units.byID[id]
	}
	for _, u := range units.info {
		if gnuID := u.Root().Value(AttrGNUDwoID); gnuID.Valid() && gnuID.number == id {
			return u
		}
	}
	return nil
}

// contribution is a row of a package's index: where one unit's parts of the sections begin.
type contribution struct {
	id      uint64
	offsets [sectionCount]uint32
}

// contributions returns the rows of a package's indexes by the offset of their
// unit in a section, or nothing if f is no package.
func (f *file) contributions(units sectionID) map[uint64]*contribution {
	if !f.split {
		return nil
	}
	rows := map[uint64]*contribution{}
	for _, index := range [...]sectionID{secCUIndex, secTUIndex} {
		if len(f.section(index)) > 0 {
			if err := f.readPackageIndex(index, units, rows); err != nil {
				f.damaged(index, 0, err)
			}
		}
	}
	return rows
}

func (f *file) readPackageIndex(index, units sectionID, rows map[uint64]*contribution) error {
	c, order := f.cursor(index, 0), f.data.source.Order
	const gnuVersion, maxColumns = 2, 16 // there are only eight kinds of section
	gnu := c.U32() == gnuVersion
	columns, count, slots := uint64(c.U32()), uint64(c.U32()), uint64(c.U32())
	ids, positions := c.Bytes(8*slots), c.Bytes(4*slots)
	if columns > maxColumns {
		c.Fail(errors.New("too many columns"))
	}
	kinds, offsets := c.Bytes(4*columns), c.Bytes(4*columns*count)
	if c.Failed() {
		return c.Err()
	}
	for slot := range slots {
		position := uint64(order.U32(positions[4*slot:]))
		if position == 0 || position > count {
			continue
		}
		row := &contribution{id: order.U64(ids[8*slot:])}
		for column := range columns {
			id, ok := packagedSection(order.U32(kinds[4*column:]), gnu)
			if !ok {
				continue
			}
			row.offsets[id] = order.U32(offsets[4*((position-1)*columns+column):])
			// Before version 5, compilation and type units are in sections of their own.
			suitsIndex := !gnu || (id == secTypes) == (index == secTUIndex)
			if id == units && suitsIndex {
				rows[uint64(row.offsets[id])] = row
			}
		}
	}
	return nil
}

// packagedSection returns the section that a DW_SECT value names.
func packagedSection(kind uint32, gnu bool) (sectionID, bool) {
	switch {
	case kind == 1:
		return secInfo, true
	case kind == 2 && gnu:
		return secTypes, true
	case kind == 3:
		return secAbbrev, true
	case kind == 5 && gnu:
		return secLoc, true
	case kind == 5:
		return secLoclists, true
	case kind == 6:
		return secStrOffsets, true
	case kind == 8 && !gnu:
		return secRnglists, true
	}
	return 0, false
}
