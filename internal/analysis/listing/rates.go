package listing

import (
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// RateValue is a rate, such as instructions per cycle, in some code.
type RateValue struct {
	query.Rate
	Value float64
}

// rateCosts is the self cost of each instruction for the events that have a part in a rate, whether they are columns or not.
type rateCosts struct {
	once  sync.Once
	rates []query.Rate
	costs map[ratedPlace]profile.Cost
}

type ratedPlace struct {
	event   profile.EventID
	module  *module.Module
	address addr.ELF
}

func (r *rateCosts) gather(v *query.View) {
	if v.Filter.ByLatency {
		return
	}
	r.rates, r.costs = v.Rates(v.MainEvent()), map[ratedPlace]profile.Cost{}
	events := map[profile.EventID]bool{}
	for _, rate := range r.rates {
		events[rate.Of], events[rate.Per] = true, true
	}
	for event := range events {
		for location, cost := range v.ByLocation(event) {
			if place := v.Places()[location]; !cost.IsZero() {
				key := ratedPlace{event, place.Module, place.Address}
				cost.Add(r.costs[key])
				r.costs[key] = cost
			}
		}
	}
}

// placeRates gives each loop the rates of its own code and of the loops inside it.
func (b *functionBuilder) placeRates() {
	r := &b.listing.rates
	r.once.Do(func() { r.gather(b.listing.view) })
	for _, rate := range r.rates {
		of, per := b.loopCosts(rate.Of), b.loopCosts(rate.Per)
		for _, l := range b.Loops {
			if value, known := rate.Value(of[l], per[l]); known {
				l.Rates = append(l.Rates, RateValue{rate, value})
			}
		}
	}
}

func (b *functionBuilder) loopCosts(event profile.EventID) map[*Loop]profile.Cost {
	sums := map[*Loop]profile.Cost{}
	for i := range b.Instructions {
		cost := b.listing.rates.costs[ratedPlace{event, b.module, b.Instructions[i].Address}]
		for l := b.Instructions[i].Loop; l != nil && !cost.IsZero(); l = l.Parent {
			sum := sums[l]
			sum.Add(cost)
			sums[l] = sum
		}
	}
	return sums
}
