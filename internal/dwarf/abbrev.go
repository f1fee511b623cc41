package dwarf

import (
	"errors"
	"sync"

	"github.com/hotlens/hotlens/internal/wire"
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
	dense  []*abbrev // codes from 1, as nearly all compilers number them
	sparse map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	switch {
	case t == nil:
		return nil
	case code-1 < uint64(len(t.dense)):
		return t.dense[code-1]
	}
	return t.sparse[code]
}

// abbrevCache shares tables between units, as dwz, Go and type units do.
type abbrevCache struct {
	mutex  sync.Mutex
	tables map[abbrevKey]*lazy[*abbrevTable]
	shared map[encoding]map[string]*abbrev // by their bytes
}

type abbrevKey struct {
	offset uint64
	encoding
}

func (f *file) abbrevTable(offset uint64, e encoding) *abbrevTable {
	cache, key := &f.abbrevs, abbrevKey{offset, e}
	cache.mutex.Lock()
	if cache.tables == nil {
		cache.tables, cache.shared = map[abbrevKey]*lazy[*abbrevTable]{}, map[encoding]map[string]*abbrev{}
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
	section, c := f.section(secAbbrev), f.cursor(secAbbrev, offset)
	table := &abbrevTable{}
	var room [256]*abbrev
	var scratch [maxAttrs]attrSpec
	dense := room[:0]
	for c.Remaining() > 0 {
		code := c.ULEB()
		if code == 0 {
			break
		}
		start := c.Offset()
		a, specs := readAbbrev(&c, e, scratch[:0])
		if c.Failed() {
			break
		}
		shared := f.abbrevs.share(section[start:c.Offset()], e, a, specs)
		if code == uint64(len(dense))+1 {
			dense = append(dense, shared)
			continue
		}
		if table.sparse == nil {
			table.sparse = map[uint64]*abbrev{}
		}
		table.sparse[code] = shared
	}
	if c.Failed() {
		f.damaged(secAbbrev, offset, c.Err())
		return nil
	}
	table.dense = append(table.dense, dense...)
	return table
}

// readAbbrev reads what follows a code. It returns the attributes apart, appended to specs.
func readAbbrev(c *wire.Cursor, e encoding, specs []attrSpec) (abbrev, []attrSpec) {
	a := abbrev{tag: Tag(c.ULEB()), hasChildren: c.U8() != 0}
	for {
		spec := attrSpec{attr: Attr(c.ULEB()), form: form(c.ULEB())}
		if spec.attr == 0 && spec.form == 0 {
			return a, specs
		}
		if len(specs) == maxAttrs {
			c.Fail(errors.New("an entry has too many attributes"))
			return a, specs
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
}

// share returns the one copy of an abbreviation, which most of a file's tables repeat.
func (cache *abbrevCache) share(encoded []byte, e encoding, a abbrev, specs []attrSpec) *abbrev {
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	known := cache.shared[e]
	if known == nil {
		known = map[string]*abbrev{}
		cache.shared[e] = known
	}
	shared := known[string(encoded)]
	if shared == nil {
		shared = new(a)
		shared.specs = append(shared.specs, specs...)
		known[string(encoded)] = shared
	}
	return shared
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
