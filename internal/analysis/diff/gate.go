package diff

import (
	"cmp"
	"slices"
)

// Gate is the outcome of a check for regressions.
type Gate struct {
	Percent     float64
	Regressions []Regression
}

// Regression is a change that a gate stops.
type Regression struct {
	*Change
	Event  *Event
	Values []string // those of its row; nil for the total
}

// totalsShareOfRisk is below 1 because a machine that drifts shows in the total before it does in any row.
const totalsShareOfRisk = 0.5

// Gate finds the significant rows, of any event, that grew by more than a percentage of the total before.
//
// With inclusive cost or several runs, it takes the total for a row too. Those leave a single row too little
// power to show a loss that is spread over the program. A gate looks only at growth, which halves the risk
// of the rows, and leaves room for the total's.
func (r *Result) Gate(percent float64) *Gate {
	gate := &Gate{Percent: percent}
	for _, t := range r.Tables {
		check := func(c *Change, values []string) {
			if c.Verdict() == Worse && 100*c.Growth() > percent*t.Total.Before.Period {
				gate.Regressions = append(gate.Regressions, Regression{c, t.Event, values})
			}
		}
		if r.Children || t.IsRepeated() {
			total := t.Shown
			t.judge(totalsShareOfRisk*t.risk()/float64(len(r.Tables)), &total)
			check(&total, nil)
		}
		for _, row := range t.Rows {
			check(row.Leading(), row.Values)
		}
	}
	return gate
}

// Order is a way to sort rows. The values are those of perf diff's --compute.
type Order string

// The orders. In each, the significant rows come first.
const (
	BySize   Order = "delta-abs"
	ByGrowth Order = "delta"
	ByRatio  Order = "ratio"
)

// Trim says which rows of a table to show, and in what order. The zero value changes nothing.
type Trim struct {
	// Limit removes the rows that are not significant and have less than this percentage of each total.
	Limit float64
	// OnlyBaseline removes the rows that had no cost before.
	OnlyBaseline bool
	Order        Order
	Top          int // if positive, the most rows
}

// Trim leaves the verdict and the places as they are. A gate must be checked first.
func (t *Table) Trim(trim Trim) {
	isSmall := func(part, whole Amount) bool {
		return trim.Limit > 0 && (part.IsZero() || 100*part.Period < trim.Limit*whole.Period)
	}
	t.Rows = slices.DeleteFunc(t.Rows, func(row *Row) bool {
		c := row.Leading()
		isNegligible := !c.Significant() && !row.Significant() && isSmall(c.Before, t.Total.Before) && isSmall(c.After, t.Total.After)
		return isNegligible || trim.OnlyBaseline && c.Before.IsZero()
	})
	if measure := map[Order]func(*Change) float64{ByGrowth: (*Change).Growth, ByRatio: (*Change).Ratio}[trim.Order]; measure != nil {
		slices.SortStableFunc(t.Rows, func(a, b *Row) int {
			return cmp.Or(significantFirst(a.Leading(), b.Leading()), cmp.Compare(measure(b.Leading()), measure(a.Leading())))
		})
	}
	if trim.Top > 0 {
		t.Rows = t.Rows[:min(len(t.Rows), trim.Top)]
	}
}
