package diff

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Place is a part of the program whose significant change helps to explain the verdict.
type Place struct {
	Change
	Values []string // as a row's
	// WithCallees tells that the cost is that of a function together with all that it calls.
	WithCallees bool
}

const (
	// mostPlaces is about what a reader takes in at a glance.
	mostPlaces = 5
	// leastPlaceShare of the largest change makes another worth a mention.
	leastPlaceShare = 0.05
	// leastExplainedShare of the total's change must lie in the places. Otherwise they miss the point.
	leastExplainedShare = 0.5
	// leastMovedShare is how much of the change in a function's callees its own code must
	// undo, or the reverse, to suggest that work moved between them.
	leastMovedShare = 0.1
	// A function can stand for a change that is spread thinly if it has leastCarriedShare of that
	// change, and less than everywhereShare of the cost: main has it all, and explains nothing.
	leastCarriedShare = 0.8
	everywhereShare   = 0.9
)

// explain picks the places from a table that has only self costs so far.
//
// Mostly they are its first rows. But self cost misleads where work moved between a function and its
// callees, and says little where a change is spread over many. Then a function is taken with all that it calls.
func (p *Pair) explain(t *Table, keys report.Keys, risk float64) []*Place {
	var significant []*Place
	for _, row := range t.Rows {
		if row.Significant() {
			significant = append(significant, &Place{Change: row.Change, Values: row.Values})
		}
	}
	places := foremost(significant)
	goesAgainstTotal := slices.ContainsFunc(places, func(place *Place) bool { return place.Verdict() != t.Shown.Verdict() })
	isPlain := !goesAgainstTotal && t.isExplainedBy(places)
	if isPlain || !areOnlyFunctions(keys) || t.runsWithStacks() < len(t.runs) {
		return places
	}
	f := p.newFunctions(t.Event, keys, risk)
	if f == nil {
		return nil
	}
	whole := f.moved()
	places = f.places(whole)
	if !t.isExplainedBy(places) {
		if carrier := f.carrier(); carrier >= 0 {
			whole[carrier] = true
			places = f.places(whole)
		}
	}
	return places
}

// foremost keeps the largest of some significant places.
func foremost(places []*Place) []*Place {
	slices.SortStableFunc(places, func(a, b *Place) int {
		return cmp.Or(compareChanges(&a.Change, &b.Change), slices.Compare(a.Values, b.Values))
	})
	count := 0
	for count < min(len(places), mostPlaces) && places[count].size() >= leastPlaceShare*places[0].size() {
		count++
	}
	return places[:count]
}

// IsSpreadThinly reports whether most of a significant change in the total lies outside the places.
func (t *Table) IsSpreadThinly() bool { return !t.isExplainedBy(t.Places) }

func (e *Event) isExplainedBy(places []*Place) bool {
	var growth float64
	for _, place := range places {
		growth += place.Growth()
	}
	return !e.Shown.Significant() || growth/e.Shown.Growth() >= leastExplainedShare
}

// areOnlyFunctions reports whether each row is a function, or a function in a binary.
func areOnlyFunctions(keys report.Keys) bool {
	others := slices.DeleteFunc(slices.Clone(keys), func(key report.Key) bool { return key == report.DSO })
	return len(others) == 1 && others.Has(report.Symbol, report.Function)
}

// functions is the stacks of all runs in terms of matched functions.
type functions struct {
	*Event
	risk float64
	all  []*function

	stacks []*sampledStacks            // by run
	ids    []*query.PerLocation[int32] // by run: each location's functions, outermost first
}

type function struct {
	values                   []string
	isStackEnd               bool
	self, callees, inclusive Change
}

// newFunctions returns nil if the question was given up.
func (p *Pair) newFunctions(e *Event, keys report.Keys, risk float64) *functions {
	f := &functions{Event: e, risk: risk, stacks: make([]*sampledStacks, len(e.runs)), ids: make([]*query.PerLocation[int32], len(e.runs))}
	matcher := &rowMatcher{keys, newLineMatcher(p)}
	var names query.Interner[string]
	for run, r := range slices.Backward(e.runs) {
		known := map[*query.Frame]int32{}
		f.ids[run] = query.Number(functionsOfLocations(r.view, keys.Has(report.Function)), func(frame *query.Frame) int32 {
			if id, ok := known[frame]; ok {
				return id
			}
			values, name := matcher.identify(&report.Row{Where: report.Where{DSO: frame.Module.Name, Symbol: frame, Function: frame}}, p.isLater(run))
			known[frame] = names.ID(name)
			if isNew := int(known[frame]) == len(f.all); isNew {
				f.all = append(f.all, &function{values: values, isStackEnd: frame.IsStackEnd()})
			}
			return known[frame]
		})
	}
	inclusive := make([][]noise.Tally, len(e.runs))
	parallel.Each(len(e.runs), func(_, run int) {
		f.stacks[run] = e.runs[run].stacks()
		inclusive[run] = f.stacks[run].inclusive(f.ids[run], len(f.all))
	})
	if e.runs[0].view.Err() != nil {
		return nil
	}
	for run := range e.runs {
		f.addRun(run, inclusive[run])
	}
	var selves, callees, inclusives []*Change
	for _, one := range f.all {
		selves = append(selves, &one.self)
		callees = append(callees, &one.callees)
		inclusives = append(inclusives, &one.inclusive)
	}
	for _, family := range [...][]*Change{selves, callees, inclusives} {
		e.judge(risk, family...)
	}
	return f
}

// functionsOfLocations lists the source functions of each location, or else its symbols. The last has the self cost.
func functionsOfLocations(v *query.View, bySource bool) *query.PerLocation[*query.Frame] {
	return query.Collect(v.Context(), v.Subject, func() func([]*query.Frame, profile.LocationID) []*query.Frame {
		reader := v.NewEntryReader(query.Detail{Inlined: bySource && v.Inlined()})
		return func(dst []*query.Frame, location profile.LocationID) []*query.Frame {
			entries := reader.At(location)
			if !bySource {
				return append(dst, entries[0].Frame, query.Owner(entries).Frame)
			}
			for _, entry := range entries {
				dst = append(dst, entry.Function)
			}
			return dst
		}
	})
}

// innermost returns the function that has the self cost of a stack.
func (f *functions) innermost(run int, stack profile.StackID) int32 {
	ids := f.ids[run].At(f.runs[run].view.Leaf(stack))
	return ids[len(ids)-1]
}

func (f *functions) addRun(run int, inclusive []noise.Tally) {
	self := make([]noise.Tally, len(f.all))
	f.stacks[run].each(func(stack profile.StackID, tally noise.Tally) { self[f.innermost(run, stack)].Add(tally) })
	for id, one := range f.all {
		all, own := inclusive[id], self[id]
		f.add(&one.self, run, own)
		f.add(&one.inclusive, run, all)
		f.add(&one.callees, run, noise.Tally{Samples: all.Samples - own.Samples, Period: all.Period - own.Period, Squares: max(0, all.Squares-own.Squares)})
	}
}

// moved marks the functions whose own code and whose callees changed in opposite directions.
func (f *functions) moved() []bool {
	moved := make([]bool, len(f.all))
	for id, one := range f.all {
		self, callees := &one.self, &one.callees
		areOpposed := self.Significant() && callees.Significant() && self.Verdict() != callees.Verdict()
		moved[id] = areOpposed && min(self.size(), callees.size()) >= leastMovedShare*max(self.size(), callees.size())
	}
	return moved
}

// carrier returns the smallest function that holds most of the total's change, or -1.
func (f *functions) carrier() int {
	cost := func(c *Change) float64 { return c.Before.Period + c.After.Period }
	// Of a function and the one that it only calls, the inner says more. It is the one with less cost in its callees.
	compare := func(a, b *function) int {
		return cmp.Or(cmp.Compare(cost(&a.inclusive), cost(&b.inclusive)), cmp.Compare(cost(&a.callees), cost(&b.callees)), slices.Compare(a.values, b.values))
	}
	best := -1
	for id, one := range f.all {
		carries := one.inclusive.Significant() && one.inclusive.Growth()/f.Shown.Growth() >= leastCarriedShare
		isEverywhere := one.inclusive.Before.Period >= everywhereShare*f.Shown.Before.Period && one.inclusive.After.Period >= everywhereShare*f.Shown.After.Period
		if carries && !isEverywhere && !one.isStackEnd && (best < 0 || compare(one, f.all[best]) < 0) {
			best = id
		}
	}
	return best
}

// places charges each sample to the outermost function on its stack that is taken whole, or else to the one that it landed in.
func (f *functions) places(whole []bool) []*Place {
	places, family := make([]*Place, len(f.all)), make([]*Change, len(f.all))
	for id, one := range f.all {
		places[id] = &Place{Values: one.values, WithCallees: whole[id]}
		family[id] = &places[id].Change
	}
	for run, sampled := range f.stacks {
		outermost := f.outermostWhole(run, whole)
		sampled.each(func(stack profile.StackID, tally noise.Tally) {
			owner := outermost[stack]
			if owner < 0 {
				owner = f.innermost(run, stack)
			}
			f.add(family[owner], run, tally)
		})
	}
	f.judge(f.risk, family...)
	return foremost(slices.DeleteFunc(places, func(place *Place) bool { return !place.Significant() }))
}

// outermostWhole returns, for each stack of a run, the outermost of its functions that is taken whole, or -1.
func (f *functions) outermostWhole(run int, whole []bool) []int32 {
	stacks := f.runs[run].view.Stacks
	outermost := make([]int32, len(stacks))
	outermost[profile.NoStack] = -1
	// A stack's parent comes before it.
	for id := 1; id < len(stacks); id++ {
		outermost[id] = outermost[stacks[id].Parent]
		for _, function := range f.ids[run].At(stacks[id].Location) {
			if outermost[id] < 0 && whole[function] {
				outermost[id] = function
			}
		}
	}
	return outermost
}
