package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// probe is an access as a type sees it: size bytes at offset plus any multiple of stride.
type probe struct {
	offset, size, stride int64
	class                class
	bits                 uint64 // those that the code goes on to use, if known
	enum                 *Type  // if not nil, only its members in variants are possible
	variants             uint64
}

// class is what the instruction says about the value.
type class uint8

const (
	classAny class = iota
	classInteger
	classFloat
	classPointer
)

// fit grades how well an access matches what a type has at its offset.
type fit uint8

const (
	fitNone    fit = iota // padding, or outside
	fitBytes              // several bytes of a character array, which may hold anything
	fitPart               // inside a scalar
	fitSeveral            // starts at a scalar and goes on past it
	fitExact
)

// spot is where in a type an access lands.
type spot struct {
	fit      fit
	member   *Member   // the innermost, or nil
	leaf     *shape    // the scalar; with ambiguous, the union or enum
	within   int64     // the offset in leaf
	stride   int64     // what no array on the way accounts for
	skipped  int64     // bytes of array elements before the one that an index stands for
	holds    dwarf.Ref // see shape.holds
	agrees   bool      // with the probe's class
	inArray  bool
	lastElem bool // in one of the last elements of a long array

	ambiguous  bool
	inBitfield bool
}

func (s *spot) quality() int {
	quality := 4 * int(s.fit)
	if s.fit != fitNone && s.stride == 0 {
		quality += 2
	}
	if s.agrees {
		quality++
	}
	return quality
}

// maxLocateSteps bounds one search, since nested unions multiply the paths.
const maxLocateSteps = 4096

// locator searches types. With record set, it keeps the path of the last search.
type locator struct {
	steps  int
	record bool
	path   []Step // innermost first
}

func (l *locator) locate(s *shape, p probe) spot {
	l.steps, l.path = 0, l.path[:0]
	return l.descend(s, p)
}

func (l *locator) descend(s *shape, p probe) spot {
	switch l.steps++; {
	case p.offset < 0 || l.steps > maxLocateSteps:
		return spot{}
	case s.Kind == KindArray:
		return l.inArray(s, p)
	case s.HasMembers():
		return l.inMembers(s, p)
	case s.Kind == KindOpaque:
		return spot{fit: fitPart, leaf: s, within: p.offset}
	case p.offset >= s.Size:
		return spot{}
	}
	found := spot{fit: fitPart, leaf: s, within: p.offset, stride: p.stride}
	switch {
	case p.offset > 0 || p.size < s.Size && p.size > 0:
	case p.size > s.Size:
		found.fit = fitSeveral
	default:
		found.fit = fitExact
	}
	found.agrees = p.class == classAny || (p.class == classFloat) == (s.Kind == KindFloat) && (p.class != classPointer || s.Kind == KindPointer)
	return found
}

func (l *locator) inArray(s *shape, p probe) spot {
	size := s.elem.Size
	if size == 0 || p.offset >= s.Size && !s.open {
		return spot{}
	}
	index, indexed := p.offset/size, p.stride != 0
	if p.offset %= size; p.stride%size == 0 {
		p.stride = 0
	} else {
		p.stride = gcd(p.stride, size)
	}
	found := l.descend(s.elem, p)
	if found.fit == fitSeveral && size == 1 {
		found.fit = fitBytes
	}
	if indexed {
		found.skipped += index * size
		found.lastElem = found.lastElem || s.Count > 2 && index == s.Count-1
	}
	found.inArray = true
	return found
}

// firstAt returns the first member that may hold the byte at an offset.
func (s *shape) firstAt(offset int64) int {
	if s.Kind != KindStruct {
		return 0
	}
	i, _ := slices.BinarySearch(s.ends, offset+1)
	return max(0, min(i, len(s.ends)-1))
}

// reaches reports whether the member may hold the byte at an offset of its parent.
func (s *shape) reaches(member int, offset int64) bool {
	m := &s.Members[member]
	if offset < m.Offset || offset < m.Offset+m.Size {
		return offset >= m.Offset
	}
	last := member == len(s.Members)-1 || s.Kind == KindUnion
	return last && s.parts[member].open
}

func (l *locator) inMembers(s *shape, p probe) spot {
	var best spot
	chosen, recording := -1, l.record
	l.record = false
	for i := s.firstAt(p.offset); i < len(s.Members); i++ {
		m := &s.Members[i]
		if m.Offset >= p.offset+max(p.size, 1) {
			break
		}
		if s.Type == p.enum && p.variants>>i&1 == 0 {
			continue
		}
		found := l.inMember(s, i, p)
		switch quality := found.quality() - best.quality(); {
		case found.fit == fitNone || quality < 0:
		case quality > 0:
			best, chosen = found, i
		case s.Kind == KindEnum && len(s.Members) <= 3 && (m.Role == RoleDiscriminant || s.Members[chosen].Role == RoleDiscriminant):
			if m.Role == RoleVariant { // In an Option, the field that holds the tag says more.
				best, chosen = found, i
			}
		case s.Kind == KindUnion && found.member.Name == best.member.Name && found.leaf.Type == best.leaf.Type:
			// The same fields twice, as the kernel's struct_group declares them.
		case s.Kind != KindStruct || m.BitSize > 0:
			best.leaf, best.within, best.holds, best.ambiguous = s, p.offset, dwarf.Ref{}, true
		}
	}
	if l.record = recording; recording && chosen >= 0 && (!best.ambiguous || best.leaf != s) {
		l.inMember(s, chosen, p)
		l.path = append(l.path, Step{s.Type, chosen})
	}
	if s.holds.Valid() {
		best.holds = s.holds
	}
	return best
}

func (l *locator) inMember(s *shape, member int, p probe) spot {
	m := &s.Members[member]
	if m.BitSize > 0 {
		return inBitfield(m, s.parts[member], p)
	}
	if !s.reaches(member, p.offset) {
		return spot{}
	}
	p.offset -= m.Offset
	found := l.descend(s.parts[member], p)
	if found.member == nil {
		found.member = m
	}
	if m.Role == RoleDiscriminant && found.fit == fitPart && p.offset == 0 {
		found.fit = fitExact // rustc tests only the low byte of a wide tag.
	}
	return found
}

func inBitfield(m *Member, declared *shape, p probe) spot {
	first := 8*(m.Offset-p.offset) + m.BitOffset
	low, high := max(first, 0), min(first+m.BitSize, 8*p.size, 64)
	if low >= high {
		return spot{}
	}
	found := spot{fit: fitSeveral, member: m, leaf: declared, stride: p.stride, agrees: true, inBitfield: true}
	switch mask := ^uint64(0) >> (64 - (high - low)) << low; {
	case p.bits&mask != 0 || first == 0 && m.BitSize == 8*p.size:
		found.fit = fitExact
	case p.bits != 0:
		found.fit = fitPart
	case first >= 8:
		found.agrees = false // An access is seldom wider than it need be.
	}
	return found
}

// encloses reports whether outer has an inner at an offset. The path leads there.
func (l *locator) encloses(outer *shape, offset int64, inner *Type) bool {
	l.steps = 0
	return l.search(outer, offset, inner)
}

func (l *locator) search(s *shape, offset int64, inner *Type) bool {
	switch l.steps++; {
	case s.Type == inner && offset == 0:
		return true
	case offset < 0 || l.steps > maxLocateSteps || s.Size < inner.Size && !s.open:
		return false
	case s.Kind == KindArray:
		return s.elem.Size > 0 && (offset < s.Size || s.open) && l.search(s.elem, offset%s.elem.Size, inner)
	}
	for i := s.firstAt(offset); i < len(s.Members); i++ {
		if s.Members[i].Offset > offset {
			break
		}
		if s.reaches(i, offset) && s.Members[i].BitSize == 0 && l.search(s.parts[i], offset-s.Members[i].Offset, inner) {
			if l.record {
				l.path = append(l.path, Step{s.Type, i})
			}
			return true
		}
	}
	return false
}

// pointersAt calls visit for each pointer that a type may have at an offset.
func (l *locator) pointersAt(s *shape, offset int64, visit func(pointer *shape, holds dwarf.Ref)) {
	l.steps = 0
	l.visitPointers(s, offset, dwarf.Ref{}, visit)
}

func (l *locator) visitPointers(s *shape, offset int64, holds dwarf.Ref, visit func(*shape, dwarf.Ref)) {
	if s.holds.Valid() {
		holds = s.holds
	}
	switch l.steps++; {
	case offset < 0 || l.steps > maxLocateSteps:
	case s.Kind == KindPointer && offset == 0:
		visit(s, holds)
	case s.Kind == KindArray && s.elem.Size > 0:
		l.visitPointers(s.elem, offset%s.elem.Size, holds, visit)
	default:
		for i := range s.Members {
			if s.reaches(i, offset) {
				l.visitPointers(s.parts[i], offset-s.Members[i].Offset, holds, visit)
			}
		}
	}
}
