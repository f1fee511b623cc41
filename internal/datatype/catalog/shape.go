package catalog

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Limits far above real programs, which make cyclic and absurd types invalid.
const (
	maxNesting = 200
)

// pointerSize is that of all the architectures whose code is decoded.
const pointerSize = 8

// Shape is a Type as one unit describes it. Pointers lead on within that
// unit, so no answer depends on which unit's description was met first.
type Shape struct {
	*datatype.Type
	Entry     dwarf.Ref
	Parts     []*Shape // for each member
	tags      []*int64 // for each member of an enum, its discriminant; nil if it has none
	ElemShape *Shape   // of an array
	ends      []int64  // for each member, the furthest end of it and those before it
	height    int      // of the types nested in it
	OpenEnded bool     // it ends in a flexible array, or in C's old idiom of one element

	target      dwarf.Ref // what a pointer points to
	pointee     atomic.Pointer[Shape]
	IsReference bool      // a reference, which has no neighbours
	RealPointee dwarf.Ref // what the byte pointer inside a Rust RawVec really points to
	asBase      *Shape    // the type without its virtual base, if it has that as a member
	VtableOf    *Shape    // whose vtable this is, or points to
}

// sharedType is what all shapes of one type have in common.
type sharedType struct {
	*datatype.Type
	ends []int64
}

type typeKey struct {
	name string
	hash uint64
}

// Of returns the type at an entry: void for none, and nil if it is damaged.
func (c *Catalog) Of(ref dwarf.Ref) *Shape {
	s := c.nested(ref, 0)
	if s == nil {
		c.shapes.Add(ref, nil)
	}
	return s
}

// TypeOf returns the type of a variable, or the result of a function.
func (c *Catalog) TypeOf(e dwarf.Entry) *Shape { return c.Of(e.Inherited(dwarf.AttrType).Ref()) }

// Pointee returns what a pointer points to, or nil if that is void or damaged.
func (c *Catalog) Pointee(pointer *Shape) *Shape {
	s := pointer.pointee.Load()
	if s == nil {
		if s = c.Of(pointer.target); s == nil {
			return nil
		}
		pointer.pointee.Store(s)
	}
	if s == c.void {
		return nil
	}
	return s
}

// nested keeps only successes: a failure may be due to the depth at which it began.
func (c *Catalog) nested(ref dwarf.Ref, depth int) *Shape {
	if s, ok := c.shapes.Find(ref); ok {
		return s
	}
	if !ref.Valid() {
		return c.void
	}
	if depth > 4*maxNesting { // Typedefs and qualifiers add depth, but no nesting.
		return nil
	}
	s := c.build(ref.Entry(), depth+1)
	if s != nil && s.height > maxNesting {
		c.tooDeep.Add(ref, true)
		return nil
	}
	if s == nil || s.Size < 0 || s.Size > datatype.MaxTypeSize {
		return nil
	}
	return c.shapes.Add(ref, s)
}

func (c *Catalog) build(e dwarf.Entry, depth int) *Shape {
	if !e.Valid() {
		return nil
	}
	if defined := e.Definition(); defined.Ref != e.Ref {
		return c.nested(defined.Ref, depth)
	}
	inner := e.Value(dwarf.AttrType).Ref()
	switch e.Tag() {
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		return c.nested(inner, depth)
	case dwarf.TagTypedef:
		return c.buildTypedef(e, c.nested(inner, depth))
	case dwarf.TagArrayType:
		return c.buildArray(e, c.nested(inner, depth))
	case dwarf.TagStructureType, dwarf.TagClassType, dwarf.TagUnionType:
		if !e.Value(dwarf.AttrDeclaration).Flag() {
			return c.buildAggregate(e, depth)
		}
		if defined := c.index.definition(e); defined.Valid() {
			return c.nested(defined, depth)
		}
	}
	s := c.start(e)
	switch e.Tag() {
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		s.Kind, s.Size, s.target = datatype.KindPointer, pointerSize, inner
		s.IsReference = e.Tag() != dwarf.TagPointerType || strings.HasPrefix(s.Name, "&")
	case dwarf.TagPtrToMemberType:
		s.Kind, s.Size = datatype.KindInteger, pointerSize
		if inner.Entry().Tag() == dwarf.TagSubroutineType {
			c.makeMethodPointer(s)
		}
	case dwarf.TagStructureType, dwarf.TagClassType:
		c.fillContainer(s)
		c.fillStream(s, true)
	case dwarf.TagSubroutineType:
		s.Kind = datatype.KindFunction
		if s.Language == dwarf.LanguageGo { // A func value points to the address of its code.
			s.Kind, s.Size, s.IsReference = datatype.KindPointer, pointerSize, true
			s.pointee.Store(c.Word("(closure)", datatype.KindInteger))
		}
	case dwarf.TagEnumerationType:
		s.Kind = datatype.KindInteger
	case dwarf.TagBaseType:
		const complexFloat, float = 3, 4 // DW_ATE values
		s.Kind = datatype.KindInteger
		if encoding := number(e, dwarf.AttrEncoding); encoding == float || encoding == complexFloat {
			s.Kind = datatype.KindFloat
		}
	}
	if s.Language == dwarf.LanguageCPlusPlus && !isTagged(e.Tag()) {
		s.Language = dwarf.LanguageC // An int is one type in both.
	}
	if s.Align <= 0 {
		const strictest = 16 // of any scalar
		s.Align = min(s.Size&-s.Size, strictest)
	}
	return c.finish(s)
}

func number(e dwarf.Entry, attr dwarf.Attr) int64 {
	n, _ := e.Value(attr).Int()
	return n
}

func (c *Catalog) start(e dwarf.Entry) *Shape {
	draft, _ := c.spare.Get().(*datatype.Type)
	if draft == nil {
		draft = new(datatype.Type)
	}
	*draft = datatype.Type{
		Name: declaredName(e.Ref), Language: e.Unit().Language(),
		Size: number(e, dwarf.AttrByteSize), Align: number(e, dwarf.AttrAlignment),
	}
	return &Shape{Entry: e.Ref, Type: draft}
}

// finish replaces the shape's Type by the one that all equal types share, and takes the old one for reuse.
func (c *Catalog) finish(s *Shape) *Shape {
	s.Align = max(s.Align, 1)
	var h maphash.Hash
	h.SetSeed(c.seed)
	h.WriteString(s.Name)
	maphash.WriteComparable(&h, [...]int64{int64(s.Kind), int64(s.Language), s.Size, s.Align, s.Count})
	maphash.WriteComparable(&h, s.Elem) // Inner types are shared already, so their addresses stand for them.
	for i := range s.Members {
		m := &s.Members[i]
		h.WriteString(m.Name)
		h.WriteString(m.TypeName)
		maphash.WriteComparable(&h, m.Type)
		maphash.WriteComparable(&h, [...]int64{m.Offset, m.Size, m.BitOffset, m.BitSize, int64(m.Role)})
	}
	draft := s.Type
	shared := c.types.Get(typeKey{s.Name, h.Sum64()}, func() sharedType {
		kept := *draft
		// A Type outlives the mapped file that its names were read from.
		kept.Name, kept.Members = strings.Clone(draft.Name), slices.Clone(draft.Members)
		ends := make([]int64, len(kept.Members))
		for i := range kept.Members {
			m := &kept.Members[i]
			m.Name, m.TypeName = strings.Clone(m.Name), strings.Clone(m.TypeName)
			ends[i] = max(ends[max(i-1, 0)], m.Offset+m.Size)
		}
		if kept.Kind == datatype.KindStruct {
			c.definitions.Add(&kept, s.Entry)
		}
		return sharedType{&kept, ends}
	})
	s.Type, s.ends = shared.Type, shared.ends
	c.spare.Put(draft)
	return s
}

func (c *Catalog) buildTypedef(e dwarf.Entry, s *Shape) *Shape {
	if s == nil || !strings.HasSuffix(s.Name, anonymous) || s.Kind == datatype.KindPointer {
		return s
	}
	named := *s.Type
	named.Name = declaredName(e.Ref)
	return c.finish(&Shape{Type: &named, Entry: s.Entry, Parts: s.Parts, OpenEnded: s.OpenEnded, tags: s.tags, ElemShape: s.ElemShape, height: s.height})
}

func (c *Catalog) buildArray(e dwarf.Entry, elem *Shape) *Shape {
	if elem == nil {
		return nil
	}
	for _, count := range slices.Backward(dimensions(e)) {
		elem = c.arrayOf(elem, count, e.Ref)
	}
	return elem
}

func (c *Catalog) arrayOf(elem *Shape, count int64, entry dwarf.Ref) *Shape {
	if elem.Size > 0 && count > datatype.MaxTypeSize/elem.Size {
		count = 0 // Go's way to write a flexible array
	}
	open := count == 0 || count == 1 && elem.Language != dwarf.LanguageRust && elem.Language != dwarf.LanguageGo
	return c.finish(&Shape{Entry: entry, ElemShape: elem, height: elem.height + 1, OpenEnded: open, Type: &datatype.Type{
		Name: arrayName(elem.Name, count, elem.Language), Kind: datatype.KindArray, Language: elem.Language,
		Size: count * elem.Size, Align: elem.Align, Elem: elem.Type, Count: count,
	}})
}

// dimensions returns the counts of an array, outermost first, with 0 for those that vary.
func dimensions(array dwarf.Entry) []int64 {
	var counts []int64
	for e := range array.Children {
		count, ok := e.Value(dwarf.AttrCount).Int()
		if last, bounded := e.Value(dwarf.AttrUpperBound).Int(); !ok && bounded {
			count = last + 1
		}
		if e.Tag() == dwarf.TagSubrangeType && len(counts) < maxNesting {
			counts = append(counts, max(count, 0))
		}
	}
	return counts
}
