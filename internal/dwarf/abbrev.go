package dwarf

import (
	"errors"
	"sync"
)

// maxAttrs bounds the work for one entry, since an attribute may take no bytes.
const maxAttrs = 256

// abbrev is the shape that many entries share.
type abbrev struct {
	specs       []attrSpec
	present     [2]uint64 // a bit for each attribute, modulo 128
	size        int32     // of all attributes, or variableSize
	tag         Tag
	hasChildren bool
}

type attrSpec struct {
	implicit int64
	attr     Attr
	form     form
	size     int8 // or variableSize
}

const variableSize = -1

func (a *abbrev) mayHave(attr Attr) bool { return a.present[attr>>6&1]>>(attr&63)&1 != 0 }

type abbrevTable struct {
	dense  []abbrev // codes from 1, as nearly all compilers number them
	sparse map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	switch {
	case t == nil:
		return nil
	case code-1 < uint64(len(t.dense)):
		return &t.dense[code-1]
	}
	return t.sparse[code]
}

// abbrevCache shares tables between units, as dwz, Go and type units do.
type abbrevCache struct {
	mutex  sync.Mutex
	tables map[abbrevKey]*lazy[*abbrevTable]
}

type abbrevKey struct {
	offset uint64
	encoding
}

func (f *file) abbrevTable(offset uint64, e encoding) *abbrevTable {
	cache, key := &f.abbrevs, abbrevKey{offset, e}
	cache.mutex.Lock()
	if cache.tables == nil {
		cache.tables = map[abbrevKey]*lazy[*abbrevTable]{}
	}
	table := cache.tables[key]
	if table == nil {
		table = new(lazy[*abbrevTable])
		cache.tables[key] = table
	}
	cache.mutex.Unlock()
	return table.get(func() *abbrevTable { return f.readAbbrevs(offset, e) })
}

func (f *file) readAbbrevs(offset uint64, e encoding) *abbrevTable {
	c := f.cursor(secAbbrev, offset)
	table := &abbrevTable{}
	var arena []attrSpec
	var scratch [maxAttrs]attrSpec
	for c.Remaining() > 0 {
		code := c.ULEB()
		if code == 0 {
			break
		}
		a := abbrev{tag: Tag(c.ULEB()), hasChildren: c.U8() != 0}
		specs := scratch[:0]
		for {
			spec := attrSpec{attr: Attr(c.ULEB()), form: form(c.ULEB())}
			if spec.attr == 0 && spec.form == 0 {
				break
			}
			if len(specs) == maxAttrs {
				c.Fail(errors.New("an entry has too many attributes"))
				break
			}
			if spec.form == formImplicitConst {
				spec.implicit = c.SLEB()
			}
			spec.size = e.sizeOf(spec.form)
			if spec.size == variableSize || a.size == variableSize {
				a.size = variableSize
			} else {
				a.size += int32(spec.size)
			}
			a.present[spec.attr>>6&1] |= 1 << (spec.attr & 63)
			specs = append(specs, spec)
		}
		if len(arena) < len(specs) {
			arena = make([]attrSpec, max(len(specs), 64))
		}
		n := copy(arena, specs)
		a.specs, arena = arena[:n], arena[n:]
		table.add(code, a)
	}
	if c.Failed() {
		f.damaged(secAbbrev, offset, c.Err())
		return nil
	}
	return table
}

func (t *abbrevTable) add(code uint64, a abbrev) {
	if code == uint64(len(t.dense))+1 {
		t.dense = append(t.dense, a)
		return
	}
	if t.sparse == nil {
		t.sparse = map[uint64]*abbrev{}
	}
	t.sparse[code] = new(a)
}

func (e encoding) sizeOf(f form) int8 {
	switch f {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formStrx4, formAddrx4, formRefSup4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formAddr:
		return int8(e.addressSize)
	case formRefAddr:
		if e.version == 2 {
			return int8(e.addressSize)
		}
		return int8(e.offsetSize)
	case formStrp, formLineStrp, formSecOffset, formStrpSup, formGNURefAlt, formGNUStrpAlt:
		return int8(e.offsetSize)
	}
	return variableSize
}
