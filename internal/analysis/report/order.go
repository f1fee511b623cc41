package report

import (
	"cmp"
	"strings"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// sort orders rows by cost, and then by name. Meanwhile it demangles ahead of the renderer.
func (b *builder) sort(rows []*Row) {
	byChildren := b.ByChildren && b.Children
	// The leading cost is copied, so that most comparisons follow no pointer.
	type ranked struct {
		period uint64
		row    *Row
	}
	ranks := make([]ranked, len(rows))
	for i, row := range rows {
		ranks[i] = ranked{row.Self[0].Period, row}
		if byChildren {
			ranks[i].period = row.Children[0].Period
		}
		if b.BySamples {
			ranks[i].period = row.Self[0].Samples
		}
	}
	parallel.Do(
		func() {
			parallel.Sort(ranks, func(x, y ranked) int {
				if x.period != y.period {
					return cmp.Compare(y.period, x.period)
				}
				return compareRows(x.row, y.row, byChildren)
			})
		},
		func() {
			if b.Top == 0 {
				nameRows(rows)
			}
		},
	)
	for i := range ranks {
		rows[i] = ranks[i].row
	}
}

func nameRows(rows []*Row) {
	for _, row := range rows {
		for _, frame := range [...]*query.Frame{row.Symbol, row.Function} {
			if frame != nil {
				frame.Name()
			}
		}
	}
}

func compareRows(x, y *Row, byChildren bool) int {
	self, children := compareCosts(y.Self, x.Self), compareCosts(y.Children, x.Children)
	switch {
	case byChildren && (self != 0 || children != 0):
		return cmp.Or(children, -self) // of two with one total, the caller has less of its own, and comes first
	case self != 0 || children != 0:
		return cmp.Or(self, children)
	case x.Who != y.Who:
		return cmp.Or(strings.Compare(x.Comm, y.Comm), cmp.Compare(x.PID, y.PID), cmp.Compare(x.TID, y.TID), cmp.Compare(x.CPU, y.CPU))
	}
	if order := x.Where.compare(&y.Where); order != 0 {
		return order
	}
	return cmp.Or(x.What.compare(&y.What), x.Tags.compare(y.Tags))
}

func compareCosts(x, y []profile.Cost) int {
	for i := range x {
		if x[i] != y[i] {
			return cmp.Or(cmp.Compare(x[i].Period, y[i].Period), cmp.Compare(x[i].Samples, y[i].Samples))
		}
	}
	return 0
}
