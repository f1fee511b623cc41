package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// ratesOf returns the rates of the table that an event leads: only those that the event has a part in, unless it is the main one.
func ratesOf(v *query.View, options *Options, event profile.EventID) []query.Rate {
	if !options.Rates || v.Filter.ByLatency {
		return nil
	}
	return slices.DeleteFunc(v.Rates(event), func(rate query.Rate) bool {
		return event != v.MainEvent() && event != rate.Of && event != rate.Per
	})
}

// withRateEvents returns some events, and after them the others that their rates need.
func withRateEvents(v *query.View, options *Options, events []profile.EventID) []profile.EventID {
	all := slices.Clone(events)
	for _, event := range events {
		for _, rate := range ratesOf(v, options, event) {
			for _, needed := range [...]profile.EventID{rate.Of, rate.Per} {
				if !slices.Contains(all, needed) {
					all = append(all, needed)
				}
			}
		}
	}
	return all
}

// rateCosts is a rate, with each row's self cost of its two events.
type rateCosts struct {
	query.Rate
	of, per map[rowKey]profile.Cost
}

func (r *rateCosts) value(key rowKey) (float64, bool) { return r.Value(r.of[key], r.per[key]) }

func (b *builder) rateCostsOf(event profile.EventID) (rates []rateCosts) {
	selfCosts := func(event profile.EventID) map[rowKey]profile.Cost {
		costs := map[rowKey]profile.Cost{}
		for _, part := range b.self[event] {
			for _, share := range part.Shares {
				costs[rowKey{part.Group, share.Key}] = share.Cost
			}
		}
		return costs
	}
	for _, rate := range ratesOf(b.view, &b.Options, event) {
		rates = append(rates, rateCosts{rate, selfCosts(rate.Of), selfCosts(rate.Per)})
	}
	return rates
}
