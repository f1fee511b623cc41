package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// This file chooses the functions of a listing that names none.

// sampledFunction is a function in which samples landed.
type sampledFunction struct {
	frame *query.Frame
	self  Costs
}

// sampledFunctions also notes the cost in modules that have only names, whose functions it need not tell apart.
func (g *gatherer) sampledFunctions() (functions []sampledFunction) {
	var frames query.Interner[*query.Frame]
	for _, bucket := range g.selection.Buckets {
		column := slices.Index(g.events, bucket.Event)
		for location, cost := range g.selfCosts(bucket) {
			switch place := g.places[location]; {
			case cost.IsZero() || place.Module.Kind == module.Marker || !g.Shows(profile.LocationID(location)):
			case place.Symbol != object.NoSymbol:
				frame := g.SymbolFrame(place.Module, place.Function())
				i := int(frames.ID(frame))
				if i == len(functions) {
					functions = append(functions, sampledFunction{frame, make(Costs, len(g.events))})
				}
				functions[i].self[column].Add(cost)
			case !place.Found || !place.Module.IsOnlyListed():
			case column == 0:
				g.omitted.add(place.Module, place.Address, cost.Period)
			default:
				g.omitted.add(place.Module, place.Address, 0)
			}
		}
	}
	return functions
}

// worthListing leaves out the functions that Limit or Top is sure to drop. Following
// the stacks through all functions would take many times as long as listing a few.
func (g *gatherer) worthListing(functions []sampledFunction, options *Options) (targets []*target) {
	slices.SortFunc(functions, func(a, b sampledFunction) int { return a.self.compare(b.self) })
	var lastListed Costs
	listed := 0
	for _, f := range functions {
		if !g.reaches(f.self, options.Limit) {
			continue
		}
		t := symbolTarget(g.Subject, f.frame.Module, f.frame.Symbol)
		// Code that is not at hand takes no place among the top, but is warned of.
		if f.frame.Module.CheckCode(t.ranges[0].Start) == nil {
			if options.Top > 0 && listed >= options.Top && lastListed.compare(f.self) < 0 {
				continue
			}
			lastListed, listed = f.self, listed+1
		}
		targets = append(targets, t)
	}
	return targets
}

// reaches reports whether some costs are at least a percentage of any of the events.
func (g *gatherer) reaches(self Costs, percent float64) bool {
	for column, event := range g.events {
		if query.Percent(self.At(column).Period, g.selection.Totals[event].Period) >= percent {
			return true
		}
	}
	return false
}
