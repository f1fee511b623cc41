package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// details are what some tables say of a row beyond its costs. They are worked out once, by key,
// since the rows of a long table are made a page at a time.
type details struct {
	rates    []rateCosts
	spent    map[rowKey][]Spent
	inferred map[rowKey]profile.Cost
}

// findDetails also tells the table which columns some of its rows need.
func (b *builder) findDetails(table *Table, event profile.EventID, s *sums, shown []int32) (d details) {
	for _, rate := range b.rateCostsOf(event) {
		figure := Figure{Name: rate.Name, Heading: rate.Heading, IsPercent: rate.IsPercent}
		if table.addColumn(figure, len(shown), func(row int) (float64, bool) { return rate.value(s.keys[shown[row]]) }) {
			d.rates = append(d.rates, rate)
		}
	}
	if b.view.IsRewritten() {
		d.spent = b.findSpent(event)
		table.HasSpent = len(d.spent) > 0 && slices.ContainsFunc(shown, func(n int32) bool { return d.spent[s.keys[n]] != nil })
	}
	if b.CountsInferred && b.view.Events[event].HasStacks {
		d.inferred = b.findInferred(event)
	}
	return d
}

func (d *details) attach(row *Row, key rowKey) {
	for i := range d.rates {
		row.addFigure(d.rates[i].value(key))
	}
	row.Spent, row.Inferred = sortSpent(d.spent[key]), d.inferred[key]
}
