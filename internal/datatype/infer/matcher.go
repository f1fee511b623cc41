package infer

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// matcher weighs views against an access, and against each other. It knows only types: no code, and no facts.
type matcher struct {
	catalog.Locator
	recent      catalog.RecentHits
	types       *catalog.Catalog
	refusedType dwarf.Ref // the last type met that is damaged or too deep
}

// match is a view that explains an access.
type match struct {
	pointerView
	catalog.Hit
	probe    catalog.Probe // within the view's shape
	score    int           // see grade
	either   bool          // the access is to this member, or to one of the same type a stride after it
	position int           // in the list of views
}

// maxBias is how many elements before its array an indexed address may start.
const maxBias = 4

// try sets m to how an access through a view lands, and reports whether it fits.
func (mt *matcher) try(m *match, v *pointerView, p catalog.Probe) bool {
	s := v.shape
	p.Offset, p.Stride = v.offset, v.stride
	// A pointer to a scalar may point into an array of them, whether or not the code shows that.
	hasNeighbours := v.array || s.IsScalar() && !v.isReference
	inElements := hasNeighbours && v.high == 0 && s.Size > 0 && !s.OpenEnded
	if inElements {
		if isAbsoluteAddress(p.Offset) {
			return false
		}
		p.Offset = arith.Modulo(p.Offset, s.Size)
		if s.IsScalar() && s.Kind != datatype.KindArray {
			p.Stride = 0
		}
	}
	if p.Stride == 0 && !v.covers(p.Offset) {
		return false
	}
	m.pointerView, m.probe, m.either = *v, p, false
	m.Hit = mt.within(v, p)
	if p.Stride != 0 && (m.Fit < catalog.FitExact || m.StrayStride != 0 || m.InLastElement) {
		mt.tryBias(m, inElements)
	}
	if m.Fit == catalog.FitNone || s.Kind == datatype.KindFunction {
		return false
	}
	// Far before an array there is more likely a header, as C's growing arrays have, than several members of an element.
	if inElements && v.offset < -2*s.Size && m.Fit == catalog.FitSeveral && s.HasMembers() && p.Size == pointerSize && s.Language == dwarf.LanguageC {
		return false
	}
	if m.StrayStride > 1 && !m.InArray && m.Fit == catalog.FitExact && mt.tryEither(m) {
		m.StrayStride = 0
	}
	if m.StrayStride != 0 && !m.InArray {
		// The index is no known multiple of the size, and no array takes it. It is believed
		// for a known array, or if nothing is known of it and a constant selects the member.
		believable := v.array || m.StrayStride <= 1 && p.Offset != 0
		if m.Fit != catalog.FitExact || !believable {
			return false
		}
		m.evidence = datatype.EvidenceInferred
	}
	m.score = m.grade()
	return true
}

// covers reports whether a view may have something at an offset of its shape.
func (v *pointerView) covers(offset int64) bool {
	return offset >= 0 && (v.high == 0 || offset >= v.low && offset < v.high)
}

func (mt *matcher) within(v *pointerView, p catalog.Probe) catalog.Hit {
	if !v.covers(p.Offset) {
		return catalog.Hit{}
	}
	return *mt.recent.Locate(&mt.Locator, v.shape, &p)
}

// tryBias looks for the array that an address such as that of a[i-1] is meant for.
func (mt *matcher) tryBias(m *match, wrap bool) {
	step := max(m.probe.Stride, m.probe.Size)
	for _, k := range [...]int64{1, 2, 3, maxBias, -1} {
		p := m.probe
		p.Offset += k * step
		if wrap {
			p.Offset = arith.Modulo(p.Offset, m.shape.Size)
		}
		found := mt.within(&m.pointerView, p)
		// The last element of one array is less likely meant than the one before the start of the next.
		startsNextArray := k == 1 && m.InLastElement && !found.InLastElement && found.Quality() == m.Quality()
		better := found.Quality() > m.Quality() || startsNextArray
		hadElement := (m.Fit == catalog.FitExact || m.InBitfield) && m.InArray
		if found.InArray && found.Fit >= catalog.FitBytes && better && (!hadElement || found.StrayStride == 0) {
			m.probe, m.Hit = p, found
			return
		}
	}
	indexIsUnexplained := !m.InArray && m.StrayStride > 1
	deepInWrongArray := m.Fit < catalog.FitExact && m.Skipped > maxBias*m.probe.Size
	if m.Fit == catalog.FitNone || indexIsUnexplained || deepInWrongArray {
		mt.tryOnlyArray(m)
	}
}

// tryEither recognises a choice between two members without a branch, as of a tree's left and right child.
func (mt *matcher) tryEither(m *match) bool {
	var siblings []catalog.Probe
	for _, k := range [...]int64{1, -1} {
		p := m.probe
		p.Offset += k * p.Stride
		if other := mt.within(&m.pointerView, p); other.Fit == catalog.FitExact && !other.InArray && !other.Ambiguous && other.Leaf.Type == m.Leaf.Type {
			siblings = append(siblings, p)
		}
	}
	if len(siblings) == 0 || m.Ambiguous || m.Member == nil {
		return false
	}
	// An index counts up from the first; a pointer that was chosen may be either.
	m.either = true
	if siblings[0].Offset < m.probe.Offset {
		m.probe = siblings[0]
	}
	return true
}

// maxFarBias is how many elements before its array an address such as that of a[c-'a'] may start.
const maxFarBias = 256

// tryOnlyArray moves an indexed access to the one array after it that has such elements.
func (mt *matcher) tryOnlyArray(m *match) {
	var only match
	count, steps, stride := 0, 0, m.probe.Stride
	var search func(s *catalog.Shape, at int64)
	search = func(s *catalog.Shape, at int64) {
		for i := 0; i < len(s.Parts) && count < 2 && steps < catalog.MaxLocateSteps; i++ {
			steps++
			part, start := s.Parts[i], at+s.Members[i].Offset
			if part.Kind != datatype.KindArray {
				search(part, start)
			} else if gap := start - m.probe.Offset; gap > 0 && gap/stride <= maxFarBias {
				p := m.probe
				p.Offset = start + arith.Modulo(-gap, stride)
				if found := mt.within(&m.pointerView, p); found.Fit == catalog.FitExact && found.StrayStride == 0 {
					only.probe, only.Hit = p, found
					count++
				}
				steps += mt.Steps()
			}
		}
	}
	search(m.shape, 0)
	if count == 1 && (stride > 1 || m.probe.Offset < 0) {
		m.probe, m.Hit, m.evidence = only.probe, only.Hit, datatype.EvidenceInferred
	}
}

// choose returns the view that best explains an access, or why there is none.
func (mt *matcher) choose(views []pointerView, p catalog.Probe) (match, datatype.Reason) {
	var best, m match
	found, tied := false, false
	for i := range views {
		fits := mt.try(&m, &views[i], p)
		m.position = i
		switch {
		case !fits || m.rank <= rankPossible && mt.isUnlikely(&m, views):
		case found && mt.overrules(&best, &m):
		case !found || m.score > best.score || mt.overrules(&m, &best):
			best = m
			found, tied = true, false
		case m.score < best.score:
		// The scores are equal from here on. Of nested types, the inner one claims less.
		case mt.isInside(&m, &best):
			best = m
		case mt.isInside(&best, &m) || m.shape.IsScalar():
		case m.distance != best.distance && m.rank > rankPossible:
			if m.distance < best.distance {
				best, tied = m, false
			}
		default:
			tied = tied || mt.disagree(&m, &best)
		}
	}
	switch {
	case tied:
		return best, datatype.Conflict
	case found:
		return best, ""
	case len(views) > 0:
		return best, datatype.BadOffset
	}
	return best, datatype.NoVariable
}

// disagree reports whether two equally good matches give different answers. Two that
// are sure and end at one type are taken for two names of the same memory.
func (mt *matcher) disagree(m, other *match) bool {
	return m.Leaf.Type != other.Leaf.Type || m.rank <= rankPossible && mt.lastStep(m) != mt.lastStep(other)
}

// isUnlikely reports whether a match that was claimed on another path is too weak to be believed on this one.
func (mt *matcher) isUnlikely(m *match, views []pointerView) bool {
	startsMidMember := m.InLeaf != 0 && m.Fit == catalog.FitPart && m.Leaf.Kind != datatype.KindOpaque
	if startsMidMember && !m.shape.IsScalar() {
		return true
	}
	if m.rank == rankElsewhere && views[m.position].isGuess() {
		return true // A guess holds only on its own path.
	}
	// The head of a list lies in a variable, and its items do not.
	weak := m.shape.IsScalar() || m.Fit == catalog.FitPart || m.origin.kind == datatype.FromGlobal
	for i := range views {
		v := &views[i]
		isOtherPointerHere := v.alias && v.rank == rankLive && v.offset == 0 && v.shape.Kind == datatype.KindPointer && v.shape.Type != m.Leaf.Type
		if isOtherPointerHere && m.origin.kind == datatype.FromLoad && !m.Ambiguous && m.Leaf.Name != "void *" {
			return true
		}
		// An access beyond the struct that the pointer has here means a cast, and paths cast in different ways.
		beyondSureStruct := v.rank >= rankUsed && v.shape.HasMembers() && v.offset >= v.shape.Size && !v.array
		if !beyondSureStruct || v.shape.Type == m.shape.Type {
			continue
		}
		isUnrelated := !mt.Encloses(m.shape, m.probe.Offset-v.offset, v.shape.Type)
		if weak || isUnrelated && v.rank >= rankNear || m.rank == rankElsewhere && mt.types.IsCommonHeader(v.shape) {
			return true
		}
	}
	return false
}

// overrules reports whether a sure view has no room for another that would start in its
// middle. Code does not cast there, but compilers do leave stale locations.
func (mt *matcher) overrules(outer, inner *match) bool {
	start := outer.probe.Offset - inner.probe.Offset
	startsInMiddle := start > 0 && start+inner.shape.Size <= outer.shape.Size
	return startsInMiddle && outer.isSure() && !inner.shape.IsScalar() && !mt.isInside(inner, outer)
}

// isSure reports whether a match is declared, and lands on exactly one member with no index on the way.
func (m *match) isSure() bool {
	declared := m.rank >= rankDeclared && !m.isGuess() && !m.alias
	return declared && m.Fit == catalog.FitExact && m.offset == m.probe.Offset && !m.InArray && !m.Ambiguous
}

// isInside reports whether one match's type is a part of the other's, at the bytes accessed.
func (mt *matcher) isInside(inner, outer *match) bool {
	return inner.shape.Type != outer.shape.Type && mt.Encloses(outer.shape, outer.probe.Offset-inner.probe.Offset, inner.shape.Type)
}

// lastStep returns the innermost member of a match, or the zero Step.
func (mt *matcher) lastStep(m *match) datatype.Step {
	if _, path := mt.PathTo(m.shape, m.probe); len(path) > 0 {
		return path[len(path)-1]
	}
	return datatype.Step{}
}

// outermost returns the largest type that surely encloses a match, or the match itself.
func (mt *matcher) outermost(inner *match, views []pointerView, p catalog.Probe) match {
	outer := *inner
	for i := range views {
		v := &views[i]
		if i == inner.position || v.shape.Size < outer.shape.Size || v.shape.IsScalar() {
			continue
		}
		// A type claimed on another path may be a downcast that does not hold on this one.
		if v.rank < min(inner.rank, rankUsed) && !inner.shape.IsScalar() {
			continue
		}
		// Another path's cast of a pointer that walks an array says nothing of this one.
		if v.rank == rankElsewhere && !inner.alias && inner.rank >= rankDeclared {
			continue
		}
		var m match
		if mt.try(&m, v, p) && mt.isInside(&outer, &m) && m.evidence != datatype.EvidenceInferred {
			outer = m
		}
	}
	return outer
}
