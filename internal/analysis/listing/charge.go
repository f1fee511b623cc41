package listing

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/query"
)

// once adds one cost to several totals, but to none of them twice.
type once struct{ charged []*Costs }

func (o *once) reset() { o.charged = o.charged[:0] }

func (o *once) add(total *Costs, costs Costs) {
	if !slices.Contains(o.charged, total) {
		o.charged = append(o.charged, total)
		total.add(costs)
	}
}

func (b *functionBuilder) chargeSelf() {
	var each once
	for address, costs := range b.target.landed {
		i := b.indexOf(address)
		if i < 0 {
			continue
		}
		b.Instructions[i].Self.add(costs)
		if b.copyOf != nil && b.copyOf[i] != nil {
			b.copyOf[i].Self.add(costs)
		}
		each.reset()
		for depth, frame := range b.Instructions[i].Frames {
			if depth == 0 {
				frame.Line.Self.add(costs)
			} else {
				each.add(&frame.Line.Inlined, costs)
			}
		}
	}
}

func (b *functionBuilder) chargeVisits() {
	type call struct {
		instruction int
		callee      *query.Frame
	}
	calls := map[call]*Costs{}
	var each once
	for _, visit := range b.target.visits {
		each.reset()
		for _, stop := range visit.stops {
			i := b.indexOf(stop.address)
			if i < 0 {
				continue
			}
			each.add(&b.Instructions[i].Children, visit.costs)
			for _, frame := range b.Instructions[i].Frames {
				each.add(&frame.Line.Children, visit.costs)
			}
			if b.copyOf != nil && b.copyOf[i] != nil {
				each.add(&b.copyOf[i].Children, visit.costs)
			}
			// Elsewhere, the next frame inward is an interrupt or a signal.
			if key := (call{i, stop.callee}); stop.callee != nil && b.decoded[i].Flow == disasm.FlowCall && stop.callee.Module.InKernel == b.module.InKernel {
				if calls[key] == nil {
					calls[key] = new(Costs)
				}
				each.add(calls[key], visit.costs)
			}
		}
	}
	for key, costs := range calls {
		notes := b.notes(key.instruction)
		notes.Callees = append(notes.Callees, Callee{key.callee, *costs})
	}
	for i := 0; len(calls) > 0 && i < len(b.Instructions); i++ {
		if notes := b.Instructions[i].Notes; notes != nil {
			slices.SortFunc(notes.Callees, func(x, y Callee) int { return cmp.Or(x.Cost.compare(y.Cost), query.CompareFrames(x.Frame, y.Frame)) })
		}
	}
}
