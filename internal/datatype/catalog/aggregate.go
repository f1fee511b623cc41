package catalog

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// part is a member while its type is being built.
type part struct {
	datatype.Member
	shape *Shape
	tag   *int64
}

// draft is memory in which to build a type, since most turn out to be known from another unit.
type draft struct {
	parts   []part
	members []datatype.Member
}

func (c *Catalog) buildAggregate(e dwarf.Entry, depth int) *Shape {
	s := c.start(e)
	s.Kind = datatype.KindStruct
	if e.Tag() == dwarf.TagUnionType {
		s.Kind = datatype.KindUnion
	}
	d, _ := c.drafts.Get().(*draft)
	if d == nil {
		d = new(draft)
	}
	defer c.drafts.Put(d)
	parts := d.parts[:0]
	var tag *int64
	var parameter dwarf.Ref // the first of a template
	w := e.Walk()
	for w.Next() {
		switch child := w.Entry; child.Tag() {
		case dwarf.TagVariantPart:
			s.Kind = datatype.KindEnum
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
			inner := c.nested(declared, depth)
			if inner == nil {
				return nil
			}
			if child.Tag() == dwarf.TagInheritance {
				inner = cmp.Or(inner.asBase, inner)
			}
			p := part{datatype.Member{Name: child.Name(), TypeName: c.nameOf(declared, inner), Offset: offset}, inner, tag}
			c.describeMember(&p, child, s, w.Depth)
			parts = append(parts, p)
		}
		w.SkipChildren()
	}
	if w.Failed() {
		return nil
	}
	if isAlignedBuffer(s.Name) && len(parts) > 0 {
		if held, storage := c.nested(parameter, depth), &parts[len(parts)-1]; held != nil && held.Size == s.Size {
			storage.shape, storage.Type, storage.TypeName = held, held.Type, c.nameOf(parameter, held)
		}
	}
	if s.Language == dwarf.LanguageRust && strings.HasPrefix(s.Name, "alloc::raw_vec::RawVec<") {
		s.RealPointee = parameter
	}
	s.Members = d.members
	s.setMembers(parts)
	d.parts, d.members = parts, s.Members
	return c.finish(s)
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
				if op.Code != dwarf.OpPlusUconst {
					return 0, false
				}
				offset = op.Number
			}
		}
	}
	return offset, !e.Value(dwarf.AttrDeclaration).Flag() && offset >= 0 && offset <= datatype.MaxTypeSize
}

func (c *Catalog) describeMember(p *part, e dwarf.Entry, owner *Shape, depth int) {
	p.Type, p.Size = p.shape.Type, p.shape.Size
	if p.shape.IsEmpty() {
		p.Size = 0
	}
	switch {
	case e.Tag() == dwarf.TagInheritance:
		p.Role, p.Name = datatype.RoleBase, p.shape.Name
	case depth == 2: // in a variant part
		p.Role, p.Name = datatype.RoleDiscriminant, "(discriminant)"
	case depth > 2: // in one of its variants
		p.Role = datatype.RoleVariant
	case strings.HasPrefix(p.Name, "_vptr") && e.Value(dwarf.AttrArtificial).Flag():
		p.shape = c.vtablePointerOf(owner)
		p.Role, p.Name = datatype.RoleVtablePointer, vtablePointer
		p.TypeName, p.Type = p.shape.Name, p.shape.Type
	case owner.Language == dwarf.LanguageGo && goMapPart(owner.Name, p.Name) != "":
		p.shape = &Shape{Type: p.Type}
		p.shape.pointee.Store(c.finish(&Shape{Type: &datatype.Type{Name: goMapPart(owner.Name, p.Name), Language: dwarf.LanguageGo}}))
	case owner.Name == "internal/abi.ITab" && p.Name == "Fun" && p.shape.Kind == datatype.KindArray: // It is declared with one method.
		p.shape = c.arrayOf(p.shape.ElemShape, 0, p.shape.Entry)
	case p.Name == "":
		p.Role = datatype.RoleAnonymous
	}
	width := number(e, dwarf.AttrBitSize)
	const widestInteger = 128
	if width <= 0 || width > widestInteger {
		return
	}
	first := 8*p.Offset + number(e, dwarf.AttrDataBitOffset)
	if fromTop, ok := e.Value(dwarf.AttrBitOffset).Int(); ok { // The form before DWARF 4, which clang keeps.
		first += 8*cmp.Or(number(e, dwarf.AttrByteSize), p.Size) - fromTop - width
	}
	if first >= 0 && first <= 8*datatype.MaxTypeSize {
		p.Offset, p.BitOffset = first/8, first%8
		p.Size, p.BitSize = (p.BitOffset+width+7)/8, width
	}
}

func (s *Shape) setMembers(parts []part) {
	if byOffset := func(a, b part) int { return cmp.Compare(a.Offset, b.Offset) }; !slices.IsSortedFunc(parts, byOffset) {
		slices.SortStableFunc(parts, byOffset)
	}
	s.Members, s.Parts = slices.Grow(s.Members[:0], len(parts))[:len(parts)], make([]*Shape, len(parts))
	natural := int64(1)
	for i, p := range parts {
		if p.Type.Kind == datatype.KindOpaque && s.Kind == datatype.KindStruct { // It reaches to whatever is next.
			p.Size = max(0, s.Size-p.Offset)
			if next := sort.Search(len(parts), func(j int) bool { return parts[j].Offset > p.Offset }); next < len(parts) {
				p.Size = parts[next].Offset - p.Offset
			}
		}
		s.Members[i], s.Parts[i] = p.Member, p.shape
		s.OpenEnded = p.shape.OpenEnded && s.Kind == datatype.KindStruct
		if s.Kind == datatype.KindEnum {
			s.tags = append(s.tags, p.tag)
		}
		s.height = max(s.height, p.shape.height+1)
		natural = max(natural, p.Type.Align)
	}
	packed := s.Size%natural != 0 || slices.ContainsFunc(parts, func(p part) bool { return p.BitSize == 0 && p.Offset%p.Type.Align != 0 })
	if s.Align <= 0 && !packed {
		s.Align = natural
	}
}

// IsEmpty reports whether a type is a class that holds no data.
func (s *Shape) IsEmpty() bool {
	return s.HasMembers() && s.Size <= 1 && !slices.ContainsFunc(s.Members, func(m datatype.Member) bool { return m.Size > 0 || m.Type.Kind == datatype.KindArray })
}

// IsScalar reports whether a type, or the element of an array, has no members.
func (s *Shape) IsScalar() bool {
	for s.ElemShape != nil {
		s = s.ElemShape
	}
	return !s.HasMembers()
}

// makeMethodPointer gives a pointer to a member function the two words of the Itanium ABI, as gcc names them.
func (c *Catalog) makeMethodPointer(s *Shape) {
	var parts []part
	for i, name := range [...]string{"__pfn", "__delta"} {
		word := c.Builtin("long", pointerSize)
		parts = append(parts, part{datatype.Member{Name: name, TypeName: word.Name, Type: word.Type, Offset: int64(i) * pointerSize, Size: pointerSize}, word, nil})
	}
	s.Kind, s.Size = datatype.KindStruct, 2*pointerSize
	s.setMembers(parts)
}

// goMapPart names what a member of the runtime's map types points to, whose layout depends on the map's own types.
func goMapPart(owner, member string) string {
	switch name, _ := strings.CutPrefix(owner, "internal/runtime/maps."); {
	case name == owner:
	case member == "data" && (name == "groupReference" || name == "groupsReference"):
		return "(map group)"
	case member == "dirPtr":
		return "(map directory)"
	}
	return ""
}

// TagOf returns a value of the discriminant that selects a member.
func (s *Shape) TagOf(member int) int64 {
	if tag := s.tags[member]; tag != nil {
		return *tag
	}
	// This variant keeps a field there, with any value that is no other's tag.
	value := int64(1)
	for slices.ContainsFunc(s.tags, func(tag *int64) bool { return tag != nil && *tag == value }) {
		value--
		if value < 0 {
			return 1 << 12 // as a pointer would be
		}
	}
	return value
}
