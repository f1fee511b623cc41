package datatype

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// doubt is an access that no view explains, or only a view of plain bytes.
type doubt struct {
	node   ssa.ID
	inst   int
	offset int64 // from the node
	probe  probe
}

// maxDoubts is how many of a pointer's accesses a guess is tested against.
const maxDoubts = 24

// maxFailures is how many searches with good evidence may fail before a pointer is given up.
const maxFailures = 4

// guess finds types for the pointers that were cast with no variable to show
// it. A guess must fit all nearby accesses exactly, and be the only one of its sort that does.
func (a *analysis) guess() {
	var doubts []doubt
	since := a.guessed - 1
	a.guessed = a.clock + 1
	for _, access := range a.accesses {
		if i, address := int(access), a.Addresses[access]; a.facts[address.Node].changed > since && a.isDoubtful(i) {
			doubts = append(doubts, doubt{address.Node, i, address.Offset, a.probeAt(i)})
		}
	}
	slices.SortStableFunc(doubts, func(x, y doubt) int { return cmp.Compare(x.node, y.node) })
	for len(doubts) > 0 {
		n := 1
		for n < len(doubts) && doubts[n].node == doubts[0].node {
			n++
		}
		// What derives from a pointer that was just guessed waits for that guess to reach it.
		if id := doubts[0].node; a.facts[a.Nodes[id].A.Node].changed >= a.guessed {
			a.touch(&a.facts[id])
		} else {
			a.guessNode(doubts[:n])
		}
		doubts = doubts[n:]
	}
}

func (a *analysis) guessNode(doubts []doubt) {
	var group []doubt
	failures, news := 0, false
	for i, d := range doubts {
		if failures == maxFailures || news && !a.isDoubtful(d.inst) {
			continue
		}
		// Accesses on other paths may see the pointer as another type.
		group = append(group[:0], d)
		for _, other := range doubts[max(0, i-maxDoubts):min(len(doubts), i+maxDoubts)] {
			if other.inst != d.inst && (a.Dominates(other.inst, d.inst) || a.Graph.BlockOf(other.inst) == a.Graph.BlockOf(d.inst)) {
				group = append(group, other)
			}
		}
		if v, ok := a.guessFor(group); ok {
			v.evidence, v.origin.at = EvidenceInferred, a.Graph.Insts[d.inst].Addr
			news = a.claim(ssa.Value{Node: d.node}, v, siteAt(d.inst, rankUsed)) || news
		} else if len(group) > 2 {
			failures++
		}
	}
}

func (a *analysis) isDoubtful(inst int) bool {
	views := a.targetsOf(a.Addresses[inst], inst)
	defer a.release(views)
	if len(views) == 1 && views[0].offset == 0 && views[0].stride == 0 && views[0].shape.Size > 1 && views[0].high == 0 {
		return false
	}
	found, reason := a.choose(views, a.probeAt(inst))
	switch {
	case reason != "":
		return true
	case !found.shape.isScalar():
		return found.rank == rankElsewhere
	case found.origin.kind == fromGlobal || found.shape.class != nil || found.shape.Kind == KindOpaque:
		return false
	case found.fit != fitExact || found.high != 0:
		return true
	}
	// A byte far from where a character pointer points, or another element beyond a struct's end.
	return !found.array && (found.offset != 0 && found.shape.Size == 1 || slices.ContainsFunc(views, func(v view) bool { return !v.shape.isScalar() }))
}

func (a *analysis) guessFor(group []doubt) (view, bool) {
	d := group[0]
	views := a.viewsOf(a.borrow(), ssa.Value{Node: d.node}, d.inst)
	defer a.release(views)
	var known *view
	for i := range views {
		v := &views[i]
		if v.shape == nil && v.rank == rankLive {
			return view{}, false
		}
		if v.shape != nil && v.shape.HasMembers() && v.rank >= rankPossible && v.high == 0 && (known == nil || v.rank > known.rank || v.rank == known.rank && v.shape.Size > known.shape.Size) {
			known = v
		}
	}
	if known != nil {
		known = nearestBefore(known, views, d.offset)
		if v, ok := a.guessContainer(*known, group); ok || known.rank >= rankUsed && known.stride == 0 {
			return v, ok
		}
	}
	if v, ok := a.guessFromTwin(group); ok {
		return v, true
	}
	return a.guessFromScope(views, group)
}

// nearestBefore returns known, or the struct that surely lies between its end and an access at an offset
// from the pointer. An object that follows a header is what such an access extends.
func nearestBefore(known *view, views []view, offset int64) *view {
	for i := range views {
		v := &views[i]
		if v.shape != nil && v.shape.HasMembers() && v.rank >= rankDeclared && v.high == 0 && !v.isGuess() && !v.array &&
			known.offset-v.offset >= known.shape.Size && v.offset+offset >= 0 {
			known = v
		}
	}
	return known
}

// ballot collects the candidates of one sort.
type ballot struct {
	view
	match match
	split bool // they disagree
}

func (b *ballot) decided() bool { return b.shape != nil }

// consider enters a view of the node if every access in the group fits it exactly.
func (a *analysis) consider(b *ballot, v view, group []doubt) {
	var first, m match
	for i, d := range group {
		moved := v.plus(d.offset)
		ok := a.try(&m, &moved, d.probe)
		exact := m.fit == fitExact && (m.agrees || d.probe.class != classPointer) || m.fit == fitSeveral && (d.probe.size >= pointerSize || i > 0 || m.inBitfield)
		// Anything fits a flexible array.
		if !ok || !exact || m.either || m.spot.stride != 0 || m.probe.stride == 0 && m.probe.offset >= v.shape.Size {
			return
		}
		if i == 0 {
			first = m
		}
	}
	switch {
	case !b.decided() || a.isInside(&first, &b.match):
		b.view, b.match = v, first
	case first.shape.Type == b.shape.Type && first.probe == b.match.probe || a.isInside(&b.match, &first):
	default:
		b.split = true
	}
}
