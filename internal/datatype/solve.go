package datatype

import "github.com/hotlens/hotlens/internal/machine/flow/ssa"

// progress is the state of one search for types, apart from the facts.
type progress struct {
	clock           int32 // counts changes to facts
	learnt, guessed int32 // the clock at the last pass of each
	wantsAll        bool  // a guess must see more than the relevant nodes
	badTypes        bool
	frameBase       place
	readers         map[ssa.Value][]int // of each address, once asked for
	variants        map[int][]uint64    // see variantsAfter
	casts           map[Step][]ssa.ID   // see castLoads
	assertions      []assertion
	effort          int // spent on trials
}

// findTypes finds the facts that the accesses of some instructions need, or with all set, those of any.
func (a *analysis) findTypes(asked []int, all bool) {
	a.progress, a.facts, a.siteArena = progress{}, recycled(a.facts, len(a.Nodes)), a.siteArena[:0]
	if !a.entry.Valid() || a.damaged {
		return
	}
	a.findNeeded()
	a.findRelevant(asked, all)
	a.claimVariables()
	a.claimSignatures()
	if a.solve(); a.wantsAll {
		a.findTypes(asked, true)
	}
}

// Bounds on the fixpoint. Real functions settle well within them.
const (
	maxRounds  = 3  // of learning from uses and guessing
	maxPasses  = 8  // forward, after each of those
	maxUpdates = 12 // of one node
)

// solve takes its steps in a fixed order, so that what one node learns does not depend on when unrelated ones settle.
func (a *analysis) solve() {
	a.findStrides()
	a.settle()
	for round, before := 0, int32(-1); round < maxRounds && a.clock != before && !a.wantsAll; round++ {
		before = a.clock
		a.flowBackward()
		a.settle()
		a.guess()
		a.settle()
	}
}

func (a *analysis) settle() {
	for pass := 0; pass < maxPasses && a.flowForward(); {
		pass++
	}
}
