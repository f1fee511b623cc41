package datatype

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// part is a member while its type is being built.
type part struct {
	Member
	shape *shape
	tag   *int64
}

// draft is memory in which to build a type, since most turn out to be known from another unit.
type draft struct {
	parts   []part
	members []Member
}

func (t *typeTable) buildAggregate(e dwarf.Entry, depth int) *shape {
	s := t.start(e)
	if s.Kind = KindStruct; e.Tag() == dwarf.TagUnionType {
		s.Kind = KindUnion
	}
	d, _ := t.drafts.Get().(*draft)
	if d == nil {
		d = new(draft)
	}
	defer t.drafts.Put(d)
	parts := d.parts[:0]
	var tag *int64
	var parameter dwarf.Ref // the first of a template
	w := e.Walk()
	for w.Next() {
		switch child := w.Entry; child.Tag() {
		case dwarf.TagVariantPart:
			s.Kind = KindEnum
			continue
		case dwarf.TagVariant:
			tag = nil
			if value, ok := child.Value(dwarf.AttrDiscrValue).Int(); ok {
				tag = &value
			}
			continue
		case dwarf.TagTemplateTypeParam:
			parameter = cmp.Or(parameter, child.Value(dwarf.AttrType).Ref())
		case dwarf.TagMember, dwarf.TagInheritance:
			offset, ok := memberOffset(child)
			if !ok {
				break
			}
			declared := child.Value(dwarf.AttrType).Ref()
			inner := t.nested(declared, depth)
			if inner == nil {
				return nil
			}
			p := part{Member{Name: child.Name(), TypeName: t.nameOf(declared, inner), Offset: offset}, inner, tag}
			t.describeMember(&p, child, s, w.Depth)
			parts = append(parts, p)
		}
		w.SkipChildren()
	}
	if w.Failed() {
		return nil
	}
	if isAlignedBuffer(s.Name) && len(parts) == 1 {
		if held := t.nested(parameter, depth); held != nil && held.Size == s.Size {
			parts[0].shape, parts[0].Type, parts[0].TypeName = held, held.Type, t.nameOf(parameter, held)
		}
	}
	if s.Language == dwarf.LanguageRust && strings.HasPrefix(s.Name, "alloc::raw_vec::RawVec<") {
		s.holds = parameter
	}
	s.Members = d.members
	s.setMembers(parts)
	d.parts, d.members = parts, s.Members
	return t.finish(s)
}

// isAlignedBuffer reports whether a type is the raw storage in which libstdc++'s nodes keep their values.
func isAlignedBuffer(name string) bool {
	return strings.HasSuffix(name, ">") && (strings.HasPrefix(name, "__gnu_cxx::__aligned_membuf<") || strings.HasPrefix(name, "__gnu_cxx::__aligned_buffer<"))
}

// memberOffset fails for a static member and for a virtual base, which have no fixed place.
func memberOffset(e dwarf.Entry) (int64, bool) {
	location := e.Value(dwarf.AttrDataMemberLocation)
	offset, _ := location.Int()
	if _, isExpression := location.Block(); isExpression {
		for _, expr := range location.Locations {
			for op := range expr.Ops {
				if offset = op.Number; op.Code != dwarf.OpPlusUconst {
					return 0, false
				}
			}
		}
	}
	return offset, !e.Value(dwarf.AttrDeclaration).Flag() && offset >= 0 && offset <= maxTypeSize
}

func (t *typeTable) describeMember(p *part, e dwarf.Entry, owner *shape, depth int) {
	p.Type, p.Size = p.shape.Type, p.shape.Size
	if p.shape.isEmpty() {
		p.Size = 0
	}
	switch {
	case e.Tag() == dwarf.TagInheritance:
		p.Role, p.Name = RoleBase, p.shape.Name
	case depth == 2:
		p.Role, p.Name = RoleDiscriminant, "(discriminant)"
	case depth > 2:
		p.Role = RoleVariant
	case strings.HasPrefix(p.Name, "_vptr") && e.Value(dwarf.AttrArtificial).Flag():
		vtable := t.word("(vtable)", KindPointer)
		vtable.class = owner
		p.shape = t.pointerTo(vtable)
		p.Role, p.Name, p.TypeName, p.Type = RoleVtablePointer, "_vptr", p.shape.Name, p.shape.Type
	case owner.Language == dwarf.LanguageGo && goMapPart(owner.Name, p.Name) != "":
		p.shape = &shape{Type: p.Type}
		p.shape.pointee.Store(t.finish(&shape{Type: &Type{Name: goMapPart(owner.Name, p.Name), Language: dwarf.LanguageGo}}))
	case owner.Name == "internal/abi.ITab" && p.Name == "Fun" && p.shape.Kind == KindArray: // It is declared with one method.
		p.shape = t.arrayOf(p.shape.elem, 0, p.shape.entry)
	case p.Name == "":
		p.Role = RoleAnonymous
	}
	width := number(e, dwarf.AttrBitSize)
	if width <= 0 || width > 128 {
		return
	}
	first := 8*p.Offset + number(e, dwarf.AttrDataBitOffset)
	if fromTop, ok := e.Value(dwarf.AttrBitOffset).Int(); ok { // The form before DWARF 4, which clang keeps.
		first += 8*cmp.Or(number(e, dwarf.AttrByteSize), p.Size) - fromTop - width
	}
	if first >= 0 && first <= 8*maxTypeSize {
		p.Offset, p.BitOffset, p.BitSize, p.Size = first/8, first%8, width, (first%8+width+7)/8
	}
}

func (s *shape) setMembers(parts []part) {
	if byOffset := func(a, b part) int { return cmp.Compare(a.Offset, b.Offset) }; !slices.IsSortedFunc(parts, byOffset) {
		slices.SortStableFunc(parts, byOffset)
	}
	s.Members, s.parts = slices.Grow(s.Members[:0], len(parts))[:len(parts)], make([]*shape, len(parts))
	natural := int64(1)
	for i, p := range parts {
		if p.Type.Kind == KindOpaque && s.Kind == KindStruct { // It reaches to whatever is next.
			p.Size = max(0, s.Size-p.Offset)
			if next := sort.Search(len(parts), func(j int) bool { return parts[j].Offset > p.Offset }); next < len(parts) {
				p.Size = parts[next].Offset - p.Offset
			}
		}
		s.Members[i], s.parts[i], s.open = p.Member, p.shape, p.shape.open && s.Kind == KindStruct
		if s.Kind == KindEnum {
			s.tags = append(s.tags, p.tag)
		}
		s.height, natural = max(s.height, p.shape.height+1), max(natural, p.Type.Align)
	}
	packed := s.Size%natural != 0 || slices.ContainsFunc(parts, func(p part) bool { return p.BitSize == 0 && p.Offset%p.Type.Align != 0 })
	if s.Align <= 0 && !packed {
		s.Align = natural
	}
}

// isEmpty reports whether a type is a class that holds no data.
func (s *shape) isEmpty() bool {
	return s.HasMembers() && s.Size <= 1 && !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Size > 0 || m.Type.Kind == KindArray })
}

// isScalar reports whether a type, or the element of an array, has no members.
func (s *shape) isScalar() bool {
	for s.elem != nil {
		s = s.elem
	}
	return !s.HasMembers()
}

// makeMethodPointer gives a pointer to a member function the two words of the Itanium ABI, as gcc names them.
func (t *typeTable) makeMethodPointer(s *shape) {
	var parts []part
	for i, name := range [...]string{"__pfn", "__delta"} {
		word := t.builtin("long", pointerSize)
		parts = append(parts, part{Member{Name: name, TypeName: word.Name, Type: word.Type, Offset: int64(i) * pointerSize, Size: pointerSize}, word, nil})
	}
	s.Kind, s.Size = KindStruct, 2*pointerSize
	s.setMembers(parts)
}
