package dwarf

import (
	"bytes"
	"fmt"
)

// ulebContinues is the bit that says that a ULEB128 number has another byte. Most have only one.
const ulebContinues = 0x80

// Walker visits the descendants of an entry, parents first. Declare it before its loop,
// and not in the for clause, where Go would copy it for each iteration.
type Walker struct {
	Entry Entry
	Depth int // 1 for a child of the entry where the walk began

	unit      *Unit
	next      uint64 // an offset, which damage puts beyond the unit
	nextDepth int
}

// Walk returns a walker that stands before the entry's first child.
func (e Entry) Walk() Walker {
	if e.abbrev == nil || !e.abbrev.hasChildren {
		return Walker{}
	}
	return Walker{unit: e.unit, next: e.unit.skip(e.abbrev.variable, e.attrs) + uint64(e.abbrev.tail), nextDepth: 1}
}

// Next moves to the next entry, and reports whether there is one.
func (w *Walker) Next() bool {
	for u := w.unit; w.nextDepth > 0; w.nextDepth-- {
		offset := w.next
		a, attrs, ok := w.advance()
		if !ok {
			return false
		}
		if a != nil {
			w.Entry, w.Depth = Entry{Ref{u, offset}, a, attrs}, w.nextDepth
			if a.hasChildren {
				w.nextDepth++
			}
			return true
		}
	}
	return false
}

// advance passes over an entry, or over the zero that ends a list of them, which has no abbreviation.
func (w *Walker) advance() (a *abbrev, attrs uint64, ok bool) {
	u, size := w.unit, uint64(len(w.unit.info))
	if w.next < size {
		code := uint64(u.info[w.next])
		attrs = w.next + 1
		if code >= ulebContinues {
			code, attrs = u.uleb(w.next)
		}
		w.next = attrs
		if code != 0 {
			if a = u.abbrevs.find(code); a == nil {
				w.next = u.fail(fmt.Errorf("unknown abbreviation %d at offset %#x", code, attrs))
				return nil, 0, false
			}
			if len(a.variable) > 0 {
				w.next = u.skip(a.variable, attrs)
			}
			w.next += uint64(a.tail)
		}
		ok = w.next <= size
	}
	if w.next > size {
		u.damaged(fmt.Errorf("data ends too soon at offset %#x", size))
	}
	return a, attrs, ok
}

// SkipChildren makes Next pass over the descendants of the current entry.
func (w *Walker) SkipChildren() {
	if w.nextDepth > w.Depth {
		w.skipChildren()
	}
}

func (w *Walker) skipChildren() {
	if sibling := w.Entry.Value(AttrSibling).Ref(); sibling.unit == w.unit && sibling.offset >= w.next {
		w.next, w.nextDepth = sibling.offset, w.Depth
	}
	for w.nextDepth > w.Depth {
		switch a, _, ok := w.advance(); {
		case !ok:
			return
		case a == nil:
			w.nextDepth--
		case a.hasChildren:
			w.nextDepth++
		}
	}
}

// Failed reports whether damage ended the walk.
func (w *Walker) Failed() bool { return w.unit != nil && w.next > uint64(len(w.unit.info)) }

// skip returns the offset after the last of an entry's attributes of variableSize.
// Damage puts it beyond the unit.
func (u *Unit) skip(variable []attrSpec, at uint64) uint64 {
	for i := range variable {
		spec := &variable[i]
		at += uint64(spec.gap)
		oneByte := at < uint64(len(u.info)) && u.info[at] < ulebContinues
		switch {
		case oneByte && spec.form == formExprloc:
			at += 1 + uint64(u.info[at])
		case oneByte && spec.form.isULEB():
			at++
		case oneByte && spec.form == formString:
			text, _, _ := bytes.Cut(u.info[at:], []byte{0})
			at += 1 + uint64(len(text))
		default:
			c := u.cursor(at)
			u.readVariable(&c, spec.form)
			if c.Failed() {
				return u.fail(c.Err())
			}
			at = uint64(c.Offset())
		}
	}
	return at
}

// uleb returns the number at an offset, and the offset after it.
func (u *Unit) uleb(at uint64) (number, end uint64) {
	if at < uint64(len(u.info)) && u.info[at] < ulebContinues {
		return uint64(u.info[at]), at + 1
	}
	c := u.cursor(at)
	if number = c.ULEB(); c.Failed() {
		return 0, u.fail(c.Err())
	}
	return number, uint64(c.Offset())
}

// fail reports damage, and returns an offset beyond the unit.
func (u *Unit) fail(cause error) uint64 {
	u.damaged(cause)
	return uint64(len(u.info)) + 1
}
