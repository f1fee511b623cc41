package dwarf

import (
	"bytes"
	"errors"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// maxAttrs bounds the work for one entry, since an attribute may take no bytes.
const maxAttrs = 255

// abbrev is an abbreviation: the tag and the list of attributes that many entries share.
// An entry itself holds only the abbreviation's number, and then the attributes' values.
type abbrev struct {
	specs       []attrSpec
	variable    []attrSpec // the specs of variableSize
	tail        uint16     // the bytes after the last of those
	tag         Tag
	hasChildren bool
	// first is a small hash table, so that finding an attribute rarely needs a search. For each
	// bucket it has the position of the first spec in it, counting from 1, or 0 if it is empty.
	first [attrBuckets]uint8
}

// attrBuckets gives nearly every attribute of the standard a bucket of its own.
const attrBuckets = 128

type attrSpec struct {
	implicit int64
	attr     Attr
	form     form
	size     int8 // or variableSize
	// To reach the value, pass over the entry's first `after` values of variableSize, and then gap more bytes.
	after uint8
	gap   uint16
}

const variableSize = -1

func (a *abbrev) mayHave(attr Attr) bool { return a.first[attr%attrBuckets] != 0 }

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
	tables map[abbrevKey]*mmap.Lazy[*abbrevTable]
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
		cache.tables, cache.shared = map[abbrevKey]*mmap.Lazy[*abbrevTable]{}, map[encoding]map[string]*abbrev{}
	}
	table := cache.tables[key]
	if table == nil {
		table = new(mmap.Lazy[*abbrevTable])
		cache.tables[key] = table
	}
	cache.mutex.Unlock()
	return table.Get(func() *abbrevTable { return f.readAbbrevs(offset, e) })
}

func (f *file) readAbbrevs(offset uint64, e encoding) *abbrevTable {
	section, c := f.section(secAbbrev), f.cursor(secAbbrev, offset)
	cache := &f.abbrevs
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if cache.shared[e] == nil {
		cache.shared[e] = map[string]*abbrev{}
	}
	table, known := &abbrevTable{}, cache.shared[e]
	dense := make([]*abbrev, 0, 256)
	for c.Remaining() > 0 {
		code := c.ULEB()
		if code == 0 {
			break
		}
		a := readSharedAbbrev(&c, section, e, known)
		if code == uint64(len(dense))+1 {
			dense = append(dense, a)
			continue
		}
		if table.sparse == nil {
			table.sparse = map[uint64]*abbrev{}
		}
		table.sparse[code] = a
	}
	if c.Failed() {
		f.damaged(secAbbrev, offset, c.Err())
		return nil
	}
	table.dense = append(table.dense, dense...)
	return table
}

// readSharedAbbrev returns the one copy of an abbreviation, which most of a file's tables repeat.
func readSharedAbbrev(c *wire.Cursor, section []byte, e encoding, known map[string]*abbrev) *abbrev {
	const longest = 4 * maxAttrs
	start := c.Offset()
	rest := section[start:min(len(section), start+longest)]
	// Two zeros nearly always end it. If they do not, the bytes so far are no known abbreviation.
	size := bytes.Index(rest, []byte{0, 0}) + 2
	if a := known[wire.View(rest[:min(size, len(rest))])]; a != nil {
		c.Skip(uint64(size))
		return a
	}
	var room [16]attrSpec
	a, specs := readAbbrev(c, e, room[:0])
	encoded := wire.View(section[start:c.Offset()])
	if known[encoded] == nil && !c.Failed() {
		known[strings.Clone(encoded)] = a.with(specs)
	}
	return known[encoded]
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
		specs = append(specs, spec)
	}
}

// with returns a copy that has attributes, and knows where each lies.
func (a abbrev) with(specs []attrSpec) *abbrev {
	a.specs = make([]attrSpec, len(specs))
	for i, spec := range specs {
		spec.after = uint8(len(a.variable))
		spec.gap = a.tail
		a.specs[i] = spec
		if spec.size == variableSize {
			a.variable = append(a.variable, spec)
			a.tail = 0
		} else {
			a.tail += uint16(spec.size)
		}
		if !a.mayHave(spec.attr) {
			a.first[spec.attr%attrBuckets] = uint8(i + 1)
		}
	}
	return &a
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
