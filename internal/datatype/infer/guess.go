package infer

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// untypedAccess is an access that no view explains, or only a view of plain bytes.
type untypedAccess struct {
	node   ssa.ID
	inst   int
	offset int64 // from the node
	probe  catalog.Probe
}

// maxGuessAccesses is how many of a pointer's accesses a guess is tested against.
const maxGuessAccesses = 24

// goodEvidence is how many accesses it takes to make a fit by chance unlikely.
const goodEvidence = 3

// maxFailures is how many searches with good evidence may fail before a pointer is given up.
const maxFailures = 4

// guesser is the stage that finds types for the pointers that were cast with no variable to
// show it. A guess must fit all nearby accesses exactly, and be the only one of its sort that
// does. It only adds claims, and marks them as inferred.
type guesser struct {
	*function
	*scopeTree
	*factTable
	*matcher
	*resolver
	relevant *relevance

	passStart int32                      // the first time on the clock that belongs to the last pass
	wantsAll  bool                       // a guess must see more than the relevant nodes
	casts     map[datatype.Step][]ssa.ID // see castLoads
}

// guess makes one pass over the accesses whose pointers have changed since the last.
func (gs *guesser) guess() {
	var pending []untypedAccess
	since := gs.passStart - 1
	gs.passStart = gs.clock + 1
	for _, access := range gs.relevant.accesses {
		if i, address := int(access), gs.Addresses[access]; gs.facts[address.Node].changed > since && gs.needsGuess(i) {
			pending = append(pending, untypedAccess{address.Node, i, address.Offset, gs.probeAt(i)})
		}
	}
	slices.SortStableFunc(pending, func(x, y untypedAccess) int { return cmp.Compare(x.node, y.node) })
	for len(pending) > 0 {
		n := 1
		for n < len(pending) && pending[n].node == pending[0].node {
			n++
		}
		// What derives from a pointer that was just guessed waits for that guess to reach it.
		if id := pending[0].node; gs.facts[gs.Nodes[id].A.Node].changed >= gs.passStart {
			gs.touch(&gs.facts[id])
		} else {
			gs.guessNode(pending[:n])
		}
		pending = pending[n:]
	}
}

func (gs *guesser) guessNode(pending []untypedAccess) {
	var group []untypedAccess
	failures, claimed := 0, false
	for i, d := range pending {
		if failures == maxFailures || claimed && !gs.needsGuess(d.inst) {
			continue
		}
		// Accesses on other paths may see the pointer as another type.
		group = append(group[:0], d)
		for _, other := range pending[max(0, i-maxGuessAccesses):min(len(pending), i+maxGuessAccesses)] {
			if other.inst != d.inst && (gs.Dominates(other.inst, d.inst) || gs.Graph.BlockOf(other.inst) == gs.Graph.BlockOf(d.inst)) {
				group = append(group, other)
			}
		}
		if v, ok := gs.guessFor(group); ok {
			v.evidence, v.origin.at = datatype.EvidenceInferred, gs.Graph.Insts[d.inst].Addr
			claimed = gs.claim(ssa.Value{Node: d.node}, v, claimAt(d.inst, rankUsed)) || claimed
		} else if len(group) >= goodEvidence {
			failures++
		}
	}
}

// needsGuess reports whether a guess could say more about an instruction's access than the known views do.
func (gs *guesser) needsGuess(inst int) bool {
	views := gs.targetsOf(gs.Addresses[inst], inst)
	defer gs.release(views)
	if len(views) == 1 {
		if v := &views[0]; v.offset == 0 && v.stride == 0 && v.shape.Size > 1 && v.high == 0 {
			return false // the start of the only type, as with most accesses
		}
	}
	found, reason := gs.choose(views, gs.probeAt(inst))
	switch {
	case reason != "":
		return true
	case !found.shape.IsScalar():
		return found.rank == rankElsewhere
	case found.origin.kind == datatype.FromGlobal || found.shape.VtableOf != nil || found.shape.Kind == datatype.KindOpaque:
		return false
	case found.Fit != catalog.FitExact || found.high != 0:
		return true
	}
	isDistantByte := found.offset != 0 && found.shape.Size == 1
	missesItsStruct := slices.ContainsFunc(views, func(v pointerView) bool { return !v.shape.IsScalar() })
	return !found.array && (isDistantByte || missesItsStruct)
}

// guessFor tries each sort of guess, the best founded first. The first access of the group is the one in question.
func (gs *guesser) guessFor(group []untypedAccess) (pointerView, bool) {
	d := group[0]
	views := gs.viewsOf(gs.borrow(), ssa.Value{Node: d.node}, d.inst)
	defer gs.release(views)
	var known *pointerView
	for i := range views {
		v := &views[i]
		if v.shape == nil && v.rank == rankLive {
			return pointerView{}, false
		}
		if !v.isWholeStruct() || v.rank < rankPossible {
			continue
		}
		if known == nil || v.rank > known.rank || v.rank == known.rank && v.shape.Size > known.shape.Size {
			known = v
		}
	}
	if known != nil {
		known = nearestBefore(known, views, d.offset)
		if v, ok := gs.guessContainer(*known, group); ok || known.rank >= rankUsed && known.stride == 0 {
			return v, ok
		}
	}
	if v, ok := gs.guessFromSameMember(group); ok {
		return v, true
	}
	return gs.guessFromScope(views, group)
}

// nearestBefore returns known, or the struct that surely lies between its end and an access at an offset
// from the pointer. An object that follows a header is what such an access extends.
func nearestBefore(known *pointerView, views []pointerView, offset int64) *pointerView {
	for i := range views {
		v := &views[i]
		isSure := v.isWholeStruct() && v.rank >= rankDeclared && !v.isGuess() && !v.array
		liesBetween := known.offset-v.offset >= known.shape.Size && v.offset+offset >= 0
		if isSure && liesBetween {
			known = v
		}
	}
	return known
}

// candidates collects the views of one sort that fit, and keeps the innermost.
type candidates struct {
	pointerView
	match    match
	conflict bool // they disagree
}

func (b *candidates) found() bool { return b.shape != nil }

// consider enters a view of the node if every access in the group fits it exactly.
func (mt *matcher) consider(b *candidates, v pointerView, group []untypedAccess) {
	var first, m match
	for i, d := range group {
		moved := v.plus(d.offset)
		if !mt.try(&m, &moved, d.probe) || m.either || m.StrayStride != 0 {
			return
		}
		isOneMember := m.Fit == catalog.FitExact && (m.ClassAgrees || d.probe.Class != catalog.ClassPointer)
		// Several small members may support a guess, but not start one.
		isSeveralMembers := m.Fit == catalog.FitSeveral && d.probe.Class != catalog.ClassPointer && (d.probe.Size >= pointerSize || i > 0 || m.InBitfield)
		inFlexibleArray := m.probe.Stride == 0 && m.probe.Offset >= v.shape.Size // where anything fits
		if !isOneMember && !isSeveralMembers || inFlexibleArray {
			return
		}
		if i == 0 {
			first = m
		}
	}
	switch {
	case !b.found() || mt.isInside(&first, &b.match):
		b.pointerView, b.match = v, first
	case first.shape.Type == b.shape.Type && first.probe == b.match.probe || mt.isInside(&b.match, &first):
	default:
		b.conflict = true
	}
}
