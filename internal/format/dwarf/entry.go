package dwarf

import "fmt"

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
	code, attrs := u.uleb(offset)
	a := u.abbrevs.find(code)
	if a == nil || offset < u.rootOffset {
		u.damaged(fmt.Errorf("no entry at offset %#x", offset))
		return Entry{}
	}
	return Entry{Ref{u, offset}, a, attrs}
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
	for i := range e.abbrev.specs {
		spec := &e.abbrev.specs[i]
		if v := e.valueOf(spec); !v.Valid() || !yield(spec.attr, v) {
			return
		}
	}
}

// Value returns one attribute.
func (e Entry) Value(attr Attr) Value {
	if e.abbrev == nil || !e.abbrev.mayHave(attr) {
		return Value{}
	}
	specs := e.abbrev.specs
	for i := int(e.abbrev.first[attr%attrBuckets]) - 1; i < len(specs); i++ {
		if specs[i].attr == attr {
			return e.valueOf(&specs[i])
		}
	}
	return Value{}
}

func (e Entry) valueOf(spec *attrSpec) Value {
	u, at := e.unit, e.attrs
	if spec.after > 0 {
		at = u.skip(e.abbrev.variable[:spec.after], at)
	}
	at += uint64(spec.gap)
	// The commonest sizes cost less to read than a cursor does to make.
	switch {
	case at+4 > uint64(len(u.info)):
	case spec.size == 4:
		return Value{unit: u, form: spec.form, number: uint64(u.order.U32(u.info[at:]))}
	case spec.size == 1:
		return Value{unit: u, form: spec.form, number: uint64(u.info[at])}
	}
	c := u.cursor(at)
	v := u.read(&c, spec)
	if c.Failed() {
		return Value{}
	}
	v.unit = u
	return v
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
		v := e.Value(attr)
		if v.Valid() || !e.Valid() {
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
	w := e.Walk()
	for w.Next() && yield(w.Entry) {
		w.SkipChildren()
	}
}
