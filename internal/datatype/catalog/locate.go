package catalog

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Probe is an access as a type sees it: size bytes at offset plus any multiple of stride.
type Probe struct {
	Offset, Size, Stride int64
	Class                Class
	Bits                 uint64         // those that the code goes on to use, if known
	Enum                 *datatype.Type // a Rust enum whose variants have been narrowed down, or nil
	Variants             uint64         // a bit for each of its members that is possible
}

// Class is what the instruction says about the value.
type Class uint8

// The classes.
const (
	ClassAny Class = iota
	ClassInteger
	ClassFloat
	ClassPointer
)

// Fit grades how well an access matches what a type has at its offset.
type Fit uint8

// The fits, worst first.
const (
	FitNone    Fit = iota // padding, or outside
	FitBytes              // several bytes of a character array, which may hold anything
	FitPart               // inside a scalar
	FitSeveral            // starts at a scalar and goes on past it
	FitExact
)

// Hit is where in a type an access lands.
type Hit struct {
	Fit           Fit
	Member        *datatype.Member // the innermost, or nil
	Leaf          *Shape           // the scalar; with ambiguous, the union or enum
	InLeaf        int64            // the offset in leaf
	StrayStride   int64            // what no array on the way accounts for
	Skipped       int64            // bytes of array elements before the one that an index stands for
	RealPointee   dwarf.Ref        // see Shape.RealPointee
	ClassAgrees   bool             // with the probe's class
	InArray       bool
	InLastElement bool // in one of the last elements of a long array

	Ambiguous  bool // several members of leaf fit equally well
	InBitfield bool
}

// Quality orders hits: first by fit, then by whether arrays account for the index, and last by class.
func (s *Hit) Quality() int {
	const perFit, indexExplained, classAgrees = 4, 2, 1
	quality := perFit * int(s.Fit)
	if s.Fit != FitNone && s.StrayStride == 0 {
		quality += indexExplained
	}
	if s.ClassAgrees {
		quality += classAgrees
	}
	return quality
}

// MaxLocateSteps bounds one search, since nested unions multiply the paths.
const MaxLocateSteps = 4096

// Locator searches types. Its zero value is ready for use, by one goroutine.
type Locator struct {
	steps  int
	record bool            // whether to keep the path
	path   []datatype.Step // innermost first
}

// Locate returns where in a type an access lands.
func (l *Locator) Locate(s *Shape, p Probe) Hit {
	l.steps, l.path = 0, l.path[:0]
	return l.descend(s, p)
}

func (l *Locator) descend(s *Shape, p Probe) Hit {
	l.steps++
	switch {
	case p.Offset < 0 || l.steps > MaxLocateSteps:
		return Hit{}
	case s.Kind == datatype.KindArray:
		return l.inArray(s, p)
	case s.HasMembers():
		return l.inMembers(s, p)
	case s.Kind == datatype.KindOpaque:
		return Hit{Fit: FitPart, Leaf: s, InLeaf: p.Offset}
	case p.Offset >= s.Size:
		return Hit{}
	}
	found := Hit{Fit: FitPart, Leaf: s, InLeaf: p.Offset, StrayStride: p.Stride}
	switch {
	case p.Offset > 0 || p.Size < s.Size && p.Size > 0:
	case p.Size > s.Size:
		found.Fit = FitSeveral
	default:
		found.Fit = FitExact
	}
	found.ClassAgrees = p.Class.allows(s.Kind)
	return found
}

func (c Class) allows(kind datatype.Kind) bool {
	switch c {
	case ClassInteger:
		return kind != datatype.KindFloat
	case ClassFloat:
		return kind == datatype.KindFloat
	case ClassPointer:
		return kind == datatype.KindPointer
	}
	return true
}

func (l *Locator) inArray(s *Shape, p Probe) Hit {
	size := s.ElemShape.Size
	if size == 0 || p.Offset >= s.Size && !s.OpenEnded {
		return Hit{}
	}
	index, indexed := p.Offset/size, p.Stride != 0
	p.Offset %= size
	if p.Stride%size == 0 {
		p.Stride = 0
	} else {
		p.Stride = arith.GCD(p.Stride, size)
	}
	found := l.descend(s.ElemShape, p)
	if found.Fit == FitSeveral && size == 1 {
		found.Fit = FitBytes
	}
	if indexed {
		found.Skipped += index * size
		found.InLastElement = found.InLastElement || s.Count > 2 && index == s.Count-1
	}
	found.InArray = true
	return found
}

// firstAt returns the first member that may hold the byte at an offset.
func (s *Shape) firstAt(offset int64) int {
	if s.Kind != datatype.KindStruct {
		return 0
	}
	i, _ := slices.BinarySearch(s.ends, offset+1)
	return max(0, min(i, len(s.ends)-1))
}

// Reaches reports whether the member may hold the byte at an offset of its parent.
func (s *Shape) Reaches(member int, offset int64) bool {
	m := &s.Members[member]
	if offset < m.Offset || offset < m.Offset+m.Size {
		return offset >= m.Offset
	}
	last := member == len(s.Members)-1 || s.Kind == datatype.KindUnion
	return last && s.Parts[member].OpenEnded
}

func (l *Locator) inMembers(s *Shape, p Probe) Hit {
	var best Hit
	chosen, recording := -1, l.record
	l.record = false
	for i := s.firstAt(p.Offset); i < len(s.Members); i++ {
		m := &s.Members[i]
		if m.Offset >= p.Offset+max(p.Size, 1) {
			break
		}
		if s.Type == p.Enum && p.Variants>>i&1 == 0 {
			continue
		}
		found := l.inMember(s, i, p)
		switch quality := found.Quality() - best.Quality(); {
		case found.Fit == FitNone || quality < 0:
		case quality > 0:
			best, chosen = found, i
		case s.isOptionLike() && (m.Role == datatype.RoleDiscriminant || s.Members[chosen].Role == datatype.RoleDiscriminant):
			if m.Role == datatype.RoleVariant { // In an Option, the field that holds the tag says more.
				best, chosen = found, i
			}
		case s.Kind == datatype.KindUnion && found.Member.Name == best.Member.Name && found.Leaf.Type == best.Leaf.Type:
			// The same fields twice, as the kernel's struct_group declares them.
		case s.Kind != datatype.KindStruct || m.BitSize > 0:
			best.Leaf, best.InLeaf, best.RealPointee, best.Ambiguous = s, p.Offset, dwarf.Ref{}, true
		}
	}
	l.record = recording
	if recording && chosen >= 0 && (!best.Ambiguous || best.Leaf != s) {
		l.inMember(s, chosen, p)
		l.path = append(l.path, datatype.Step{In: s.Type, Index: chosen})
	}
	if s.RealPointee.Valid() {
		best.RealPointee = s.RealPointee
	}
	return best
}

func (l *Locator) inMember(s *Shape, member int, p Probe) Hit {
	m := &s.Members[member]
	if m.BitSize > 0 {
		return inBitfield(m, s.Parts[member], p)
	}
	if !s.Reaches(member, p.Offset) {
		return Hit{}
	}
	p.Offset -= m.Offset
	found := l.descend(s.Parts[member], p)
	if found.Member == nil {
		found.Member = m
	}
	if m.Role == datatype.RoleDiscriminant && found.Fit == FitPart && p.Offset == 0 {
		found.Fit = FitExact // rustc tests only the low byte of a wide tag.
	}
	return found
}

func inBitfield(m *datatype.Member, declared *Shape, p Probe) Hit {
	first := 8*(m.Offset-p.Offset) + m.BitOffset
	low, high := max(first, 0), min(first+m.BitSize, 8*p.Size, 64)
	if low >= high {
		return Hit{}
	}
	found := Hit{Fit: FitSeveral, Member: m, Leaf: declared, StrayStride: p.Stride, ClassAgrees: true, InBitfield: true}
	switch mask := ^uint64(0) >> (64 - (high - low)) << low; {
	case p.Bits&mask != 0 || first == 0 && m.BitSize == 8*p.Size:
		found.Fit = FitExact
	case p.Bits != 0:
		found.Fit = FitPart
	case first >= 8:
		found.ClassAgrees = false // An access is seldom wider than it need be.
	}
	return found
}

// Encloses reports whether outer has an inner at an offset.
func (l *Locator) Encloses(outer *Shape, offset int64, inner *datatype.Type) bool {
	l.steps = 0
	return l.search(outer, offset, inner)
}

func (l *Locator) search(s *Shape, offset int64, inner *datatype.Type) bool {
	l.steps++
	switch {
	case s.Type == inner && offset == 0:
		return true
	case offset < 0 || l.steps > MaxLocateSteps || s.Size < inner.Size && !s.OpenEnded:
		return false
	case s.Kind == datatype.KindArray:
		return s.ElemShape.Size > 0 && (offset < s.Size || s.OpenEnded) && l.search(s.ElemShape, offset%s.ElemShape.Size, inner)
	}
	for i := s.firstAt(offset); i < len(s.Members); i++ {
		if s.Members[i].Offset > offset {
			break
		}
		if s.Reaches(i, offset) && s.Members[i].BitSize == 0 && l.search(s.Parts[i], offset-s.Members[i].Offset, inner) {
			if l.record {
				l.path = append(l.path, datatype.Step{In: s.Type, Index: i})
			}
			return true
		}
	}
	return false
}

// PointersAt calls visit for each pointer that a type may have at an offset.
func (l *Locator) PointersAt(s *Shape, offset int64, visit func(pointer *Shape, holds dwarf.Ref)) {
	l.steps = 0
	l.visitPointers(s, offset, dwarf.Ref{}, visit)
}

func (l *Locator) visitPointers(s *Shape, offset int64, holds dwarf.Ref, visit func(*Shape, dwarf.Ref)) {
	if s.RealPointee.Valid() {
		holds = s.RealPointee
	}
	l.steps++
	switch {
	case offset < 0 || l.steps > MaxLocateSteps:
	case s.Kind == datatype.KindPointer && offset == 0:
		visit(s, holds)
	case s.Kind == datatype.KindArray && s.ElemShape.Size > 0:
		l.visitPointers(s.ElemShape, offset%s.ElemShape.Size, holds, visit)
	default:
		for i := range s.Members {
			if s.Reaches(i, offset) {
				l.visitPointers(s.Parts[i], offset-s.Members[i].Offset, holds, visit)
			}
		}
	}
}

// Steps returns how many types the last search looked at.
func (l *Locator) Steps() int { return l.steps }

// PathTo is Locate that also returns the members on the way, outermost first. The path is valid until the next search.
func (l *Locator) PathTo(s *Shape, p Probe) (Hit, []datatype.Step) {
	l.record = true
	found := l.Locate(s, p)
	l.record = false
	slices.Reverse(l.path)
	return found, l.path
}

// PathThrough is PathTo from the start of outer, which has the inner type at an offset.
func (l *Locator) PathThrough(outer *Shape, offset int64, inner *Shape, p Probe) []datatype.Step {
	l.record = true
	l.Locate(inner, p)
	l.Encloses(outer, offset, inner.Type)
	l.record = false
	slices.Reverse(l.path)
	return l.path
}

// Alternatives names the fields of a union that an access fits equally well.
func (l *Locator) Alternatives(union *Shape, p Probe) []string {
	var names []string
	best := 0
	for i := range union.Members {
		l.steps, l.path = 0, l.path[:0]
		l.record = true
		found := l.inMember(union, i, p)
		l.record = false
		if found.Quality() > best {
			best, names = found.Quality(), names[:0]
		}
		l.path = append(l.path, datatype.Step{In: union.Type, Index: i})
		slices.Reverse(l.path)
		if name := datatype.FieldName(l.path); found.Quality() == best && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// isOptionLike reports whether a type is a Rust enum of a discriminant and at most two variants.
func (s *Shape) isOptionLike() bool { return s.Kind == datatype.KindEnum && len(s.Members) <= 3 }
