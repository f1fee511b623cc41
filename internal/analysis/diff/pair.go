// Package diff compares recordings from before and after a change, which may be of different
// builds, and tells real differences from noise.
//
// Each recording is one run of the program, and each side of a comparison has one run or several.
// A comparison has three steps: find what corresponds (binaries.go, events.go, filters.go, lines.go),
// tally each thing's cost in every run (rows.go, tree.go, annotate.go), and judge the tallies (change.go).
package diff

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// Run is one recording of a comparison.
type Run struct {
	*query.Subject
	Name string // for messages
	// Operations, if positive, is how much work it did. Either all runs have it or none.
	Operations float64
}

// Setup says what to compare. Each side needs at least one run.
type Setup struct {
	Before, After []Run
	// FiltersNameLatest says that the times and thread ids of a filter are those of the last run.
	// Otherwise they are taken to be of whichever run has them.
	FiltersNameLatest bool
}

// Pair is the two sides of a comparison, and what corresponds between them. It is safe for concurrent use.
type Pair struct {
	Setup
	runs     []Run // Before, then After. Whatever is "by run" is in this order
	binaries func() *binaries
}

// New returns the pair of some earlier and some later recordings.
func New(setup Setup) *Pair {
	p := &Pair{Setup: setup}
	p.runs = append(append(p.runs, setup.Before...), setup.After...)
	p.binaries = sync.OnceValue(p.matchBinaries)
	return p
}

func (p *Pair) isLater(run int) bool { return run >= len(p.Before) }

func (p *Pair) latest() int { return len(p.runs) - 1 }

// subjectOf returns the recording that a module belongs to.
func (p *Pair) subjectOf(m *module.Module) *query.Subject {
	for _, run := range p.runs {
		if all := run.Modules.All(); int(m.ID) < len(all) && all[m.ID] == m {
			return run.Subject
		}
	}
	return nil
}

// areSidesApartInTime reports whether both sides have several runs, and the clock shows that they were not mixed.
func (p *Pair) areSidesApartInTime() bool {
	precede := func(first, second []Run) bool {
		return !slices.ContainsFunc(first, func(a Run) bool {
			return slices.ContainsFunc(second, func(b Run) bool { return b.Start <= a.End })
		})
	}
	return len(p.Before) > 1 && len(p.After) > 1 && (precede(p.Before, p.After) || precede(p.After, p.Before))
}

// Side describes the runs before, or those after.
type Side struct {
	Names      []string
	Operations []float64 // by run; nil unless costs are for one operation
}

func sideOf(runs []Run) (side Side) {
	for _, run := range runs {
		side.Names = append(side.Names, run.Name)
		if run.Operations > 0 {
			side.Operations = append(side.Operations, run.Operations)
		}
	}
	return side
}

// operations counts a whole run as one, if nothing else is known.
func (r *Run) operations() float64 { return cmp.Or(r.Operations, 1) }
