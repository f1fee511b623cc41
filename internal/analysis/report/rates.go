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

// attachRates gives a table's rows the rates of their self cost.
func (b *builder) attachRates(table *Table, event profile.EventID, rowOf rowsByKey) {
	selfCosts := func(event profile.EventID) map[*Row]profile.Cost {
		costs := map[*Row]profile.Cost{}
		for _, part := range b.self[event] {
			for _, share := range part.Shares {
				costs[rowOf(rowKey{part.Group, share.Key})] = share.Cost
			}
		}
		return costs
	}
	for _, rate := range ratesOf(b.view, &b.Options, event) {
		of, per := selfCosts(rate.Of), selfCosts(rate.Per)
		table.addFigure(Figure{rate.Name, rate.Heading, rate.IsPercent}, func(row *Row) (float64, bool) { return rate.Value(of[row], per[row]) })
	}
}
