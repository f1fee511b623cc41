package datatype

// match is a view that explains an access.
type match struct {
	view
	spot
	probe    probe // within the view's shape
	score    int
	either   bool // the access is to this member, or to one of the same type a stride after it
	position int  // in the list of views
}

// maxBias is how many elements before its array an indexed address may start.
const maxBias = 4

// try sets m to how an access through a view lands, and reports whether it fits.
func (a *analysis) try(m *match, v *view, p probe) bool {
	s := v.shape
	p.offset, p.stride = v.offset, v.stride
	inElements := v.high == 0 && s.Size > 0 && !s.open && (v.array || s.isScalar() && !v.single)
	if inElements {
		if isAbsoluteAddress(p.offset) {
			return false
		}
		if p.offset = modulo(p.offset, s.Size); s.isScalar() && s.Kind != KindArray {
			p.stride = 0
		}
	}
	if p.stride == 0 && !v.covers(p.offset) {
		return false
	}
	m.view, m.probe, m.either = *v, p, false
	m.spot = a.within(v, p)
	if p.stride != 0 && (m.fit < fitExact || m.spot.stride != 0 || m.lastElem) {
		a.tryBias(m, inElements)
	}
	if m.fit == fitNone || s.Kind == KindFunction {
		return false
	}
	if m.spot.stride > 1 && !m.inArray && m.fit == fitExact && a.tryEither(m) {
		m.spot.stride = 0
	}
	if m.spot.stride != 0 && !m.inArray {
		// The index is no known multiple of the size, and no array takes it.
		if m.fit != fitExact || !v.array && (m.spot.stride > 1 || p.offset == 0) {
			return false
		}
		m.evidence = EvidenceInferred
	}
	m.score = m.grade()
	return true
}

// covers reports whether a view may have something at an offset of its shape.
func (v *view) covers(offset int64) bool {
	return offset >= 0 && (v.high == 0 || offset >= v.low && offset < v.high)
}

func (a *analysis) within(v *view, p probe) spot {
	if !v.covers(p.offset) {
		return spot{}
	}
	return a.locate(v.shape, p)
}

// tryBias looks for the array that an address such as that of a[i-1] is meant for.
func (a *analysis) tryBias(m *match, wrap bool) {
	start, step := m.probe, m.probe.stride
	if step < start.size {
		step = start.size
	}
	for _, k := range [...]int64{1, 2, 3, maxBias, -1} {
		p := start
		if p.offset += k * step; wrap {
			p.offset = modulo(p.offset, m.shape.Size)
		}
		found := a.within(&m.view, p)
		better := found.quality() > m.quality() || k == 1 && m.lastElem && found.quality() == m.quality()
		if found.inArray && found.fit >= fitBytes && better && (m.fit < fitExact || !m.inArray || found.stride == 0) {
			m.probe, m.spot = p, found
			return
		}
	}
	if m.fit == fitNone || !m.inArray && m.spot.stride > 1 || m.fit < fitExact && m.skipped > maxBias*m.probe.size {
		a.tryOnlyArray(m)
	}
}

// tryEither recognises a choice between two members without a branch, as of a tree's left and right child.
func (a *analysis) tryEither(m *match) bool {
	var twins []probe
	for _, k := range [...]int64{1, -1} {
		p := m.probe
		p.offset += k * p.stride
		if other := a.within(&m.view, p); other.fit == fitExact && !other.inArray && !other.ambiguous && other.leaf.Type == m.leaf.Type {
			twins = append(twins, p)
		}
	}
	if len(twins) == 0 || m.ambiguous || m.member == nil {
		return false
	}
	// An index counts up from the first; a pointer that was chosen may be either.
	if m.either = true; twins[0].offset < m.probe.offset {
		m.probe = twins[0]
	}
	return true
}

// maxFarBias is how many elements before its array an address such as that of a[c-'a'] may start.
const maxFarBias = 256

// tryOnlyArray moves an indexed access to the one array after it that has such elements.
func (a *analysis) tryOnlyArray(m *match) {
	var only match
	count, stride := 0, m.probe.stride
	var search func(s *shape, at int64)
	search = func(s *shape, at int64) {
		for i := 0; i < len(s.parts) && count < 2 && a.steps < maxLocateSteps; i++ {
			part, start := s.parts[i], at+s.Members[i].Offset
			if a.steps++; part.Kind != KindArray {
				search(part, start)
			} else if gap := start - m.probe.offset; gap > 0 && gap/stride <= maxFarBias {
				p, steps := m.probe, a.steps
				p.offset = start + modulo(-gap, stride)
				if found := a.within(&m.view, p); found.fit == fitExact && found.stride == 0 {
					only.probe, only.spot = p, found
					count++
				}
				a.steps += steps
			}
		}
	}
	a.steps = 0
	if search(m.shape, 0); count == 1 && (stride > 1 || m.probe.offset < 0) {
		m.probe, m.spot, m.evidence = only.probe, only.spot, EvidenceInferred
	}
}

// grade weighs how near a view's claim is against how well the access fits it.
func (m *match) grade() int {
	score := 2 * int(m.rank)
	switch {
	case m.alias:
		return int(m.rank) / 2
	case m.shape.Kind == KindOpaque:
	case !m.shape.isScalar():
		if m.offset < 0 || m.offset >= m.shape.Size && m.array {
			score -= 5 // another element than the one that the pointer is known for
		}
		score += [...]int{fitBytes: 1, fitPart: 3, fitSeveral: 7, fitExact: 9}[m.fit]
	case m.fit != fitExact:
		score -= 6
	case m.leaf.Size > 1 && (m.array || m.offset == m.probe.offset):
		score += 4
	}
	if m.spot.stride != 0 {
		score -= 3
	}
	if m.fit == fitPart && (m.leaf.Kind == KindPointer || m.leaf.Kind == KindFloat) {
		score -= 6
	}
	if m.ambiguous {
		score -= 4
	}
	if m.evidence == EvidenceInferred {
		score--
	}
	return score
}

// choose returns the view that best explains an access, or why there is none.
func (a *analysis) choose(views []view, p probe) (match, Reason) {
	var best, m match
	reason, tied := NoVariable, false
	for i := range views {
		ok := a.try(&m, &views[i], p)
		switch m.position = i; {
		case !ok || m.rank <= rankPossible && a.isUnlikely(&m, views):
			if reason != "" {
				reason = BadOffset
			}
		case reason == "" && a.overrules(&best, &m):
		case reason != "" || m.score > best.score || a.overrules(&m, &best):
			best, reason, tied = m, "", false
		case m.score < best.score:
		case a.isInside(&m, &best):
			best = m
		case a.isInside(&best, &m) || m.shape.isScalar():
		case m.distance != best.distance && m.rank > rankPossible:
			if m.distance < best.distance {
				best, tied = m, false
			}
		default:
			tied = tied || m.leaf.Type != best.leaf.Type || m.rank <= rankPossible && a.lastStep(&m) != a.lastStep(&best)
		}
	}
	if tied {
		return best, Conflict
	}
	return best, reason
}

// isUnlikely reports whether a match from another path would have to hold beyond
// the end of the type that the pointer has here, which other paths cast in other ways.
func (a *analysis) isUnlikely(m *match, views []view) bool {
	if m.within != 0 && m.fit == fitPart && m.leaf.Kind != KindOpaque && !m.shape.isScalar() {
		return true
	}
	if m.rank == rankElsewhere && views[m.position].isGuess() {
		return true // A guess holds only on its own path.
	}
	for i := range views {
		v := &views[i]
		if v.rank < rankUsed || !v.shape.HasMembers() || v.offset < v.shape.Size || v.array || v.shape.Type == m.shape.Type {
			continue
		}
		// The head of a list lies in a variable, and its items do not.
		if m.shape.isScalar() || m.fit == fitPart || m.origin.kind == fromGlobal || m.rank == rankElsewhere && a.isCommonHeader(v.shape) {
			return true
		}
	}
	return false
}

// overrules reports whether a sure view has no room for another that would start in its
// middle. Code does not cast there, but compilers do leave stale locations.
func (a *analysis) overrules(outer, inner *match) bool {
	start := outer.probe.offset - inner.probe.offset
	return start > 0 && start+inner.shape.Size <= outer.shape.Size && outer.rank >= rankDeclared && outer.fit == fitExact &&
		outer.offset == outer.probe.offset && !outer.inArray && !outer.ambiguous && !outer.isGuess() && !outer.alias &&
		!inner.shape.isScalar() && !a.isInside(inner, outer)
}

// isInside reports whether one match's type is a part of the other's, at the bytes accessed.
func (a *analysis) isInside(inner, outer *match) bool {
	return inner.shape.Type != outer.shape.Type && a.encloses(outer.shape, outer.probe.offset-inner.probe.offset, inner.shape.Type)
}

// lastStep returns the innermost member of a match, or the zero Step.
func (a *analysis) lastStep(m *match) Step {
	a.record = true
	a.locate(m.shape, m.probe)
	if a.record = false; len(a.path) == 0 {
		return Step{}
	}
	return a.path[0]
}

// outermost returns the largest type that surely encloses a match, or the match itself.
func (a *analysis) outermost(inner *match, views []view, p probe) match {
	outer := *inner
	for i := range views {
		v := &views[i]
		// A type claimed on another path may be a downcast that does not hold on this one.
		if i == inner.position || v.shape.Size < outer.shape.Size || v.shape.isScalar() || v.rank < min(inner.rank, rankUsed) && !inner.shape.isScalar() {
			continue
		}
		// Another path's cast of a pointer that walks an array says nothing of this one.
		if v.rank == rankElsewhere && !inner.alias && inner.rank >= rankDeclared {
			continue
		}
		if m := (match{}); a.try(&m, v, p) && a.isInside(&outer, &m) && m.evidence != EvidenceInferred {
			outer = m
		}
	}
	return outer
}
