package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Data is what an instruction accesses, and the cost charged to that after skid correction.
type Data struct {
	*datatype.Access
	Cost Costs
	// Guessed tells that some of the cost could also belong to another instruction.
	Guessed bool
}

// DataCost returns the cost charged to the instruction's access, if it has one.
func (i *Instruction) DataCost() Costs {
	if i.Notes == nil || i.Data == nil {
		return nil
	}
	return i.Data.Cost
}

type instructionKey struct {
	module  *module.Module
	address addr.ELF
}

type dataCharge struct {
	cost    Costs
	guessed bool
}

// chargeData adds up the data cost of the instructions in the listed functions.
func (l *Listing) chargeData(selection *query.Selection) {
	v := l.view
	listed := map[*query.Frame]bool{}
	for _, t := range l.targets {
		listed[t.frame] = true
		for _, c := range t.copies {
			listed[c.site.host] = listed[c.site.host] || c.ranges != nil
		}
	}
	touches := v.TouchesNear(func(place query.Place) bool {
		return place.Symbol != object.NoSymbol && listed[v.SymbolFrame(place.Module, place.Function())]
	})
	costs := l.costsOf(touches, selection)
	l.HasTypes, l.data = true, make(map[instructionKey]dataCharge, len(costs))
	for id, touch := range touches.All {
		if costs[id] != nil && !touch.Unplaced {
			key := instructionKey{touch.Module, touch.Address}
			charge := l.data[key]
			charge.cost.add(costs[id])
			charge.guessed = charge.guessed || touch.Guessed
			l.data[key] = charge
		}
	}
}

// costsOf returns the cost of each touch, and sets MovesData.
func (l *Listing) costsOf(touches *query.Touches, selection *query.Selection) []Costs {
	v, costs := l.view, make([]Costs, len(touches.All))
	var arena memory.Arena[profile.Cost]
	charge := func(touch int32, column int, cost profile.Cost, isMoved bool) {
		if touch == query.Untouched {
			return
		}
		if costs[touch] == nil {
			costs[touch] = arena.Make(len(l.events))
		}
		costs[touch][column].Add(cost)
		l.MovesData = l.MovesData || isMoved
	}
	// Touches go by recorded stacks, which the selection does not have if a filter rewrote them.
	if byStack, movesAll := touches.ByStack(); byStack != nil && !v.IsRewritten() {
		for _, bucket := range selection.Buckets {
			column := slices.Index(l.events, bucket.Event)
			for _, weighted := range bucket.Stacks {
				charge(byStack[weighted.Stack], column, weighted.Cost, movesAll)
			}
		}
		return costs
	}
	v.AnyLanding().EachSample(l.events, func(i int, cost profile.Cost) {
		charge(touches.Of(i), slices.Index(l.events, v.Samples.Event[i]), cost, touches.Moves(i))
	})
	return costs
}

// placeData gives every access its type, sampled or not.
func (b *functionBuilder) placeData() {
	for _, r := range b.runs {
		function := b.listing.view.Accesses(query.Place{Module: b.module, Address: r.Start, Found: true})
		for i := r.first; i < r.end && function != nil; i++ {
			if access := function.AccessAt(b.Instructions[i].Address); access != nil {
				charge := b.listing.data[instructionKey{b.module, access.Address}]
				b.notes(i).Data = &Data{access, charge.cost, charge.guessed}
			}
		}
	}
}

// addUpData finds DataWhole. Self would not do: skid correction moves cost in from the
// instruction after an inlined copy, and from the first of a callee.
func (b *functionBuilder) addUpData() {
	if !b.listing.HasTypes {
		return
	}
	b.DataWhole = make(Costs, len(b.listing.events))
	for column := range b.DataWhole {
		whole := b.Blamed.At(column)
		var charged profile.Cost
		for i := range b.Instructions {
			data, blamed := b.Instructions[i].DataCost().At(column), b.Instructions[i].Blamed.At(column)
			charged.Add(data)
			if b.decoded[i].Flow == disasm.FlowCall {
				whole.Samples += data.Samples - min(data.Samples, blamed.Samples)
				whole.Period += data.Period - min(data.Period, blamed.Period)
			}
		}
		// Where several instructions can have run before a sample, blame and data cost may choose differently.
		b.DataWhole[column] = profile.Cost{Samples: max(whole.Samples, charged.Samples), Period: max(whole.Period, charged.Period)}
	}
}
