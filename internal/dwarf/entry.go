package dwarf

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/wire"
)

// Ref identifies an entry. It is comparable; the zero Ref refers to nothing.
type Ref struct {
	unit   *Unit
	offset uint64
}

// Valid reports whether r refers to something.
func (r Ref) Valid() bool { return r.unit != nil }

// Unit returns the unit that holds the entry.
func (r Ref) Unit() *Unit { return r.unit }

// Offset returns the entry's offset in its section.
func (r Ref) Offset() uint64 { return r.offset }

// Entry reads the entry. If there is none, the result has tag 0 and no attributes.
func (r Ref) Entry() Entry {
	if r.unit == nil {
		return Entry{}
	}
	r.unit.load()
	return r.unit.entryAt(r.offset)
}

// Entry is a debugging information entry, whose attributes are read on demand.
type Entry struct {
	Ref
	abbrev *abbrev
	attrs  uint64 // offset of the first attribute
}

func (u *Unit) entryAt(offset uint64) Entry {
	c := u.cursor(offset)
	a := u.abbrevs.find(c.ULEB())
	if a == nil || offset < u.rootOffset {
		u.damaged(fmt.Errorf("no entry at offset %#x", offset))
		return Entry{}
	}
	return Entry{Ref{u, offset}, a, uint64(c.Offset())}
}

// Tag returns the entry's tag, or 0 for the zero Entry.
func (e Entry) Tag() Tag {
	if e.abbrev == nil {
		return 0
	}
	return e.abbrev.tag
}

// Attrs yields the entry's attributes.
func (e Entry) Attrs(yield func(Attr, Value) bool) {
	if e.abbrev == nil {
		return
	}
	c := e.unit.cursor(e.attrs)
	for i := range e.abbrev.specs {
		spec := &e.abbrev.specs[i]
		v := e.unit.read(&c, spec)
		v.unit = e.unit
		if c.Failed() || !yield(spec.attr, v) {
			return
		}
	}
}

// Value returns one attribute.
func (e Entry) Value(attr Attr) Value {
	if e.abbrev == nil || !e.abbrev.mayHave(attr) {
		return Value{}
	}
	c := e.unit.cursor(e.attrs)
	for i := range e.abbrev.specs {
		switch spec := &e.abbrev.specs[i]; {
		case spec.attr == attr:
			v := e.unit.read(&c, spec)
			if c.Failed() {
				return Value{}
			}
			v.unit = e.unit
			return v
		case spec.size == variableSize:
			e.unit.readVariable(&c, spec.form)
		default:
			c.Skip(uint64(spec.size))
		}
	}
	return Value{}
}

// maxOrigins bounds a chain of abstract origins and specifications, which damage can make a cycle.
const maxOrigins = 16

// Origin returns the entry that e completes: its abstract origin or else its declaration.
func (e Entry) Origin() Entry {
	origin := e.Value(AttrAbstractOrigin)
	if !origin.Valid() {
		origin = e.Value(AttrSpecification)
	}
	return origin.Ref().Entry()
}

// Inherited returns an attribute of e or of the entries that it completes.
func (e Entry) Inherited(attr Attr) Value {
	for range maxOrigins {
		if v := e.Value(attr); v.Valid() || !e.Valid() {
			return v
		}
		e = e.Origin()
	}
	return Value{}
}

// Name returns the entry's own or inherited name.
func (e Entry) Name() string { return e.Inherited(AttrName).Text() }

// LinkageName returns the entry's own or inherited symbol name.
func (e Entry) LinkageName() string {
	if name := e.Inherited(AttrLinkageName); name.Valid() {
		return name.Text()
	}
	return e.Inherited(AttrMIPSLinkageName).Text()
}

// Children yields the entry's direct children.
func (e Entry) Children(yield func(Entry) bool) {
	for w := e.Walk(); w.Next() && yield(w.Entry); {
		w.SkipChildren()
	}
}

// Walker visits the descendants of an entry, parents first.
type Walker struct {
	Entry Entry
	Depth int // 1 for a child of the entry where the walk began

	unit      *Unit
	cursor    wire.Cursor
	nextDepth int
}

// Walk returns a walker that stands before the entry's first child.
func (e Entry) Walk() Walker {
	if e.abbrev == nil || !e.abbrev.hasChildren {
		return Walker{}
	}
	w := Walker{unit: e.unit, cursor: e.unit.cursor(e.attrs), nextDepth: 1}
	w.skipAttrs(e.abbrev)
	return w
}

// Next moves to the next entry, and reports whether there is one.
func (w *Walker) Next() bool { return w.nextBelow(0) }

// nextBelow is Next, but stops at the end of the children of the entry at a depth.
func (w *Walker) nextBelow(depth int) bool {
	c := &w.cursor
	for w.nextDepth > depth && c.Remaining() > 0 {
		offset := c.Offset()
		code := c.ULEB()
		if code == 0 {
			w.nextDepth--
			continue
		}
		a := w.unit.abbrevs.find(code)
		if a == nil {
			c.Fail(fmt.Errorf("unknown abbreviation %d", code))
			break
		}
		w.Entry, w.Depth = Entry{Ref{w.unit, uint64(offset)}, a, uint64(c.Offset())}, w.nextDepth
		if a.hasChildren {
			w.nextDepth++
		}
		if w.skipAttrs(a); !c.Failed() {
			return true
		}
	}
	if c.Failed() {
		w.unit.damaged(c.Err())
	}
	return false
}

func (w *Walker) skipAttrs(a *abbrev) {
	if a.size != variableSize {
		w.cursor.Skip(uint64(a.size))
		return
	}
	var fixed uint64
	for i := range a.specs {
		if spec := &a.specs[i]; spec.size != variableSize {
			fixed += uint64(spec.size)
		} else {
			w.cursor.Skip(fixed)
			w.unit.readVariable(&w.cursor, spec.form)
			fixed = 0
		}
	}
	w.cursor.Skip(fixed)
}

// SkipChildren makes Next pass over the descendants of the current entry.
func (w *Walker) SkipChildren() {
	entry, depth := w.Entry, w.Depth
	if w.nextDepth <= depth {
		return
	}
	if sibling := entry.Value(AttrSibling).Ref(); sibling.unit == w.unit && sibling.offset >= uint64(w.cursor.Offset()) {
		w.cursor.MoveTo(sibling.offset)
		w.nextDepth = depth
		return
	}
	for more := true; more; {
		more = w.nextBelow(depth)
	}
	w.Entry, w.Depth = entry, depth
}

// Failed reports whether damage ended the walk.
func (w *Walker) Failed() bool { return w.cursor.Failed() }
