package datatype

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Limits far above real programs, which make cyclic and absurd types invalid.
const (
	maxNesting  = 200
	maxTypeSize = 1 << 40
	pointerSize = 8
)

// shape is a Type as one unit describes it. Pointers lead on within that
// unit, so no answer depends on which unit's description was met first.
type shape struct {
	*Type
	entry  dwarf.Ref
	parts  []*shape // for each member
	tags   []*int64 // for each member of an enum, its discriminant; nil if it has none
	elem   *shape
	height int
	open   bool // it ends in a flexible array, or in C's old idiom of one element

	target  dwarf.Ref // what a pointer points to
	pointee atomic.Pointer[shape]
	single  bool      // a reference, which has no neighbours
	holds   dwarf.Ref // what the byte pointer inside a Rust RawVec really points to
	class   *shape    // whose vtable this is, or points to
}

// typeTable builds and shares the types of one binary. It is safe for concurrent use.
type typeTable struct {
	index *index
	seed  maphash.Seed

	shapes cache[dwarf.Ref, *shape] // nil if damaged
	names  cache[dwarf.Ref, string]
	types  cache[typeKey, *Type]
	void   *shape
	drafts sync.Pool // of *draft
	spare  sync.Pool // of *Type, which finish has replaced
}

type typeKey struct {
	name string
	hash uint64
}

func newTypeTable(index *index) *typeTable {
	t := &typeTable{index: index, seed: maphash.MakeSeed()}
	t.void = t.finish(&shape{Type: &Type{Name: "void"}})
	return t
}

// of returns the type at an entry: void for none, and nil if it is damaged.
func (t *typeTable) of(ref dwarf.Ref) *shape {
	s := t.nested(ref, 0)
	if s == nil {
		t.shapes.store(ref, nil)
	}
	return s
}

// typeOf returns the type of a variable, or the result of a function.
func (t *typeTable) typeOf(e dwarf.Entry) *shape { return t.of(e.Inherited(dwarf.AttrType).Ref()) }

// pointee returns what a pointer points to, or nil if that is void or damaged.
func (t *typeTable) pointee(pointer *shape) *shape {
	s := pointer.pointee.Load()
	if s == nil {
		if s = t.of(pointer.target); s == nil {
			return nil
		}
		pointer.pointee.Store(s)
	}
	if s == t.void {
		return nil
	}
	return s
}

// nested keeps only successes: a failure may be due to the depth at which it began.
func (t *typeTable) nested(ref dwarf.Ref, depth int) *shape {
	if s, ok := t.shapes.load(ref); ok {
		return s
	}
	if !ref.Valid() {
		return t.void
	}
	if depth > 4*maxNesting {
		return nil
	}
	s := t.build(ref.Entry(), depth+1)
	if s == nil || s.height > maxNesting || s.Size < 0 || s.Size > maxTypeSize {
		return nil
	}
	return t.shapes.store(ref, s)
}

func (t *typeTable) build(e dwarf.Entry, depth int) *shape {
	if !e.Valid() {
		return nil
	}
	if defined := e.Definition(); defined.Ref != e.Ref {
		return t.nested(defined.Ref, depth)
	}
	inner := e.Value(dwarf.AttrType).Ref()
	switch e.Tag() {
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		return t.nested(inner, depth)
	case dwarf.TagTypedef:
		return t.buildTypedef(e, t.nested(inner, depth))
	case dwarf.TagArrayType:
		return t.buildArray(e, t.nested(inner, depth))
	case dwarf.TagStructureType, dwarf.TagClassType, dwarf.TagUnionType:
		if !e.Value(dwarf.AttrDeclaration).Flag() {
			return t.buildAggregate(e, depth)
		}
		if defined := t.index.definition(e); defined.Valid() {
			return t.nested(defined, depth)
		}
	}
	s := t.start(e)
	switch e.Tag() {
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		s.Kind, s.Size, s.target = KindPointer, pointerSize, inner
		s.single = e.Tag() != dwarf.TagPointerType || strings.HasPrefix(s.Name, "&")
	case dwarf.TagPtrToMemberType:
		if s.Kind, s.Size = KindInteger, pointerSize; inner.Entry().Tag() == dwarf.TagSubroutineType {
			t.makeMethodPointer(s)
		}
	case dwarf.TagStructureType, dwarf.TagClassType:
		t.fillFromLibrary(s)
	case dwarf.TagSubroutineType:
		if s.Kind = KindFunction; s.Language == dwarf.LanguageGo { // A func value points to the address of its code.
			s.Kind, s.Size, s.single = KindPointer, pointerSize, true
			s.pointee.Store(t.word("(closure)", KindInteger))
		}
	case dwarf.TagEnumerationType:
		s.Kind = KindInteger
	case dwarf.TagBaseType:
		const complexFloat, float = 3, 4 // DW_ATE values
		s.Kind = KindInteger
		if encoding := number(e, dwarf.AttrEncoding); encoding == float || encoding == complexFloat {
			s.Kind = KindFloat
		}
	}
	if s.Language == dwarf.LanguageCPlusPlus && !isTagged(e.Tag()) {
		s.Language = dwarf.LanguageC // An int is one type in both.
	}
	if s.Align <= 0 {
		s.Align = min(s.Size&-s.Size, 16)
	}
	return t.finish(s)
}

func number(e dwarf.Entry, attr dwarf.Attr) int64 {
	n, _ := e.Value(attr).Int()
	return n
}

func (t *typeTable) start(e dwarf.Entry) *shape {
	draft, _ := t.spare.Get().(*Type)
	if draft == nil {
		draft = new(Type)
	}
	*draft = Type{
		Name: declaredName(e.Ref), Language: e.Unit().Language(),
		Size: number(e, dwarf.AttrByteSize), Align: number(e, dwarf.AttrAlignment),
	}
	return &shape{entry: e.Ref, Type: draft}
}

// finish replaces the shape's Type by the one that all equal types share, and takes the old one for reuse.
func (t *typeTable) finish(s *shape) *shape {
	s.Align = max(s.Align, 1)
	var h maphash.Hash
	h.SetSeed(t.seed)
	h.WriteString(s.Name)
	maphash.WriteComparable(&h, [...]int64{int64(s.Kind), int64(s.Language), s.Size, s.Align, s.Count})
	if s.Elem != nil {
		maphash.WriteComparable(&h, s.Elem.hash)
	}
	for i := range s.Members {
		m := &s.Members[i]
		h.WriteString(m.Name)
		h.WriteString(m.TypeName)
		maphash.WriteComparable(&h, [...]int64{int64(m.Type.hash), m.Offset, m.Size, m.BitOffset, m.BitSize, int64(m.Role)})
	}
	s.hash = h.Sum64()
	draft := s.Type
	s.Type = t.types.get(typeKey{s.Name, s.hash}, func() *Type {
		kept := *draft
		kept.Members, kept.ends = slices.Clone(draft.Members), make([]int64, len(draft.Members))
		for i, m := range kept.Members {
			kept.ends[i] = max(kept.ends[max(i-1, 0)], m.Offset+m.Size)
		}
		return &kept
	})
	t.spare.Put(draft)
	return s
}

// word returns a type for a word of memory that no source declares.
func (t *typeTable) word(name string, kind Kind) *shape {
	return t.finish(&shape{Type: &Type{Name: name, Kind: kind, Size: pointerSize, Align: pointerSize}})
}

// pointerTo returns a pointer type that no entry describes.
func (t *typeTable) pointerTo(target *shape) *shape {
	name := target.Name + " *"
	if target.Language == dwarf.LanguageGo {
		name = "*" + target.Name
	}
	pointer := t.word(name, KindPointer)
	pointer.pointee.Store(target)
	return pointer
}

// builtin returns one of C's integer types.
func (t *typeTable) builtin(name string, size int64) *shape {
	return t.finish(&shape{Type: &Type{Name: name, Kind: KindInteger, Language: dwarf.LanguageC, Size: size, Align: size}})
}

func (t *typeTable) buildTypedef(e dwarf.Entry, s *shape) *shape {
	if s == nil || !strings.HasSuffix(s.Name, anonymous) || s.Kind == KindPointer {
		return s
	}
	named := *s.Type
	named.Name = declaredName(e.Ref)
	return t.finish(&shape{Type: &named, entry: s.entry, parts: s.parts, open: s.open, tags: s.tags, elem: s.elem, height: s.height})
}

func (t *typeTable) buildArray(e dwarf.Entry, elem *shape) *shape {
	if elem == nil {
		return nil
	}
	for _, count := range slices.Backward(dimensions(e)) {
		elem = t.arrayOf(elem, count, e.Ref)
	}
	return elem
}

func (t *typeTable) arrayOf(elem *shape, count int64, entry dwarf.Ref) *shape {
	if elem.Size > 0 && count > maxTypeSize/elem.Size {
		count = 0 // Go's way to write a flexible array
	}
	open := count == 0 || count == 1 && elem.Language != dwarf.LanguageRust && elem.Language != dwarf.LanguageGo
	return t.finish(&shape{entry: entry, elem: elem, height: elem.height + 1, open: open, Type: &Type{
		Name: arrayName(elem.Name, count, elem.Language), Kind: KindArray, Language: elem.Language,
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
