package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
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
func (l *Listing) chargeData() {
	v, events := l.view, l.events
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
	costs := make([]Costs, len(touches.All))
	v.AnyLanding().EachSample(events, func(i int, cost profile.Cost) {
		if id := touches.Of(i); id != query.Untouched {
			if costs[id] == nil {
				costs[id] = make(Costs, len(events))
			}
			costs[id][slices.Index(events, v.Samples.Event[i])].Add(cost)
			l.MovesData = l.MovesData || touches.Moves(i)
		}
	})
	l.HasTypes, l.data = true, map[instructionKey]dataCharge{}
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
