package catalog

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Global is a variable at a fixed address, or at a fixed offset in each thread's block.
type Global struct {
	Variable dwarf.Ref
	Shape    *Shape
	Start    int64 // the address of its first byte
	// Low and High are the bytes of it that lie there, if the compiler has split it. Otherwise both are 0.
	Low, High int64
}

// GlobalInUnit returns the variable at an address, if a unit defines it outside its functions. That costs little.
func (c *Catalog) GlobalInUnit(u *dwarf.Unit, address int64) (Global, bool) {
	return c.variableAt(c.index.basicsOf(u).globals, address)
}

// GlobalAt returns the variable at an address, if any unit defines it outside its functions.
func (c *Catalog) GlobalAt(address int64) (Global, bool) {
	return c.variableAt(c.index.everything().globals, address)
}

// GlobalElsewhere looks in all units, and then among the static variables of one unit's functions.
func (c *Catalog) GlobalElsewhere(u *dwarf.Unit, address int64) (Global, bool) {
	if g, ok := c.GlobalAt(address); ok {
		return g, true
	}
	return c.variableAt(c.index.unitWithBodies(u).globals, address)
}

// ThreadLocalAt returns the variable at an offset in the thread's block, from the given unit if it has one.
func (c *Catalog) ThreadLocalAt(u *dwarf.Unit, offset int64) (Global, bool) {
	if g, ok := c.variableAt(c.index.unitWithBodies(u).threaded, offset); ok {
		return g, true
	}
	return c.variableAt(c.index.everything().threaded, offset)
}

// GlobalNamed returns the variable with a symbol's name, from the given unit if it has one. Its Start is 0.
func (c *Catalog) GlobalNamed(u *dwarf.Unit, symbol string) (Global, bool) {
	ref := c.index.external(u, symbol)
	s := c.TypeOf(ref.Entry())
	return Global{Variable: ref, Shape: s}, s != nil && s.Kind != datatype.KindOpaque
}

// AddressOf returns where a global variable lies.
func (c *Catalog) AddressOf(variable dwarf.Ref) (int64, bool) {
	for _, g := range c.index.everything().globals {
		if g.ref == variable {
			return g.address, true
		}
	}
	return 0, false
}

func (c *Catalog) variableAt(sorted []global, address int64) (Global, bool) {
	for _, g := range lastAtOrBefore(sorted, address) {
		s := c.TypeOf(g.ref.Entry())
		if s == nil || s.Kind == datatype.KindOpaque {
			continue
		}
		offset := address - g.address + g.offset
		isUnsizedArray := s.Size == 0 && s.Kind == datatype.KindArray
		inWhole := g.end == 0 && (offset < s.Size || isUnsizedArray)
		if inWhole || offset < g.end {
			return Global{Variable: g.ref, Shape: s, Start: g.address - g.offset, Low: g.offset, High: g.end}, true
		}
	}
	return Global{}, false
}
