package explorer

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// need is how much a question will ask of every module that has a location.
type need int32

const (
	needsNothing need = iota
	needsCode         // names, but only of code that is at hand
	needsNames
	needsLines
	needsInlines
	needsTypes
	// needsBranches is the need of a question about branch records, which have a subject of their own.
	needsBranches
)

// anticipation opens modules while the samples are still loading. Reading kallsyms
// and inflating debug information cannot be split, so they had better start early.
type anticipation struct {
	need    atomic.Int32
	modules *module.Set
	turns   chan struct{}
	work    sync.WaitGroup
}

func newAnticipation(modules *module.Set) *anticipation {
	return &anticipation{modules: modules, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// meet takes the first location that loading found in a module.
func (a *anticipation) meet(location profile.Location) {
	need := need(a.need.Load())
	if need == needsNothing {
		return
	}
	a.work.Go(func() {
		a.turns <- struct{}{}
		defer func() { <-a.turns }()
		// The question itself meets any fault again, and reports it.
		_ = mmap.Guard(func() {
			placeOf := query.PlaceOf
			if need == needsCode || need == needsTypes {
				placeOf = query.PlaceOfCode
			}
			switch place := placeOf(a.modules, location); {
			case place.Found && need == needsLines:
				place.Module.Line(place.Address)
			case place.Found && need == needsInlines:
				place.Module.Frames(nil, place.Address)
			case place.Found && need == needsTypes && place.Module.DWARF() != nil:
				place.Module.DWARF().LoadLocations()
			}
		})
	})
	runtime.Gosched() // loading would otherwise keep every core until it is preempted
}

// needOfFrames is the need of a question about all frames of all stacks.
func needOfFrames(filter *query.Filter) need {
	if filter.NoInline {
		return needsNames
	}
	return needsInlines
}
