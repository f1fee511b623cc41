package diff

import (
	"cmp"
	"math"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
)

// Amount is the cost of something on one side.
type Amount struct {
	Samples uint64 // of all runs together
	// Period is the mean of the runs. If their operations are known, it is for one operation.
	Period float64
}

// IsZero reports whether there is no cost at all.
func (a Amount) IsZero() bool { return a == Amount{} }

// Change is the cost of one thing on both sides.
type Change struct {
	Before, After Amount
	// Low and High bound the true growth, in the unit of the period.
	Low, High float64

	tallies []noise.Tally // by run; nil until something is added
}

// Growth returns the measured difference in period.
func (c *Change) Growth() float64 { return c.After.Period - c.Before.Period }

// Ratio returns the cost after over the cost before. It is not finite if there was none before.
func (c *Change) Ratio() float64 { return c.After.Period / c.Before.Period }

// Significant reports whether noise does not explain the difference.
func (c *Change) Significant() bool { return c.Low > 0 || c.High < 0 }

// Verdict is what a change comes to. The values are those of the JSON.
type Verdict string

// The verdicts.
const (
	Worse       Verdict = "worse"
	Better      Verdict = "better"
	WithinNoise Verdict = "within_noise"
)

// Verdict takes less cost to be better.
func (c *Change) Verdict() Verdict {
	switch {
	case c.Low > 0:
		return Worse
	case c.High < 0:
		return Better
	}
	return WithinNoise
}

// IsZero reports whether neither side has any cost.
func (c *Change) IsZero() bool { return c.Before.IsZero() && c.After.IsZero() }

// weight is the change's claim on the risk of its family. A heap profile can give a cost with no samples.
func (c *Change) weight() float64 {
	if c.IsZero() {
		return 0
	}
	return float64(max(1, c.Before.Samples+c.After.Samples))
}

func (c *Change) size() float64 { return math.Abs(c.Growth()) }

func significantFirst(a, b *Change) int {
	switch {
	case a.Significant() == b.Significant():
		return 0
	case a.Significant():
		return -1
	}
	return 1
}

// compareChanges puts the significant first, and each part in order of size.
func compareChanges(a, b *Change) int {
	return cmp.Or(significantFirst(a, b), cmp.Compare(b.size(), a.size()), cmp.Compare(b.After.Period, a.After.Period))
}

// add charges a change with what one run recorded.
func (e *Event) add(c *Change, run int, tally noise.Tally) {
	if c.tallies == nil {
		c.tallies = make([]noise.Tally, len(e.runs))
	}
	c.tallies[run].Add(tally)
}

// settle works out a change's amounts from all that was added to it.
func (e *Event) settle(c *Change) {
	if c.tallies == nil {
		return
	}
	before, after := e.model.Means(c.tallies)
	c.Before, c.After = Amount{Period: before}, Amount{Period: after}
	for run, tally := range c.tallies {
		if run < len(e.model.Before) {
			c.Before.Samples += tally.Samples
		} else {
			c.After.Samples += tally.Samples
		}
	}
}

// judge settles a family of changes and sets their intervals, which together may miss with the chance risk.
// Each gets a part of the risk in proportion to its samples on both sides together. That
// number says nothing about which side has more, so Bonferroni's bound holds; and
// thousands of rows of a sample or two do not hide a change in a hot one.
func (e *Event) judge(risk float64, family ...*Change) {
	var weight float64
	for _, c := range family {
		e.settle(c)
		weight += c.weight()
	}
	for _, c := range family {
		if !c.IsZero() {
			c.Low, c.High = e.model.Interval(c.tallies, risk*c.weight()/weight)
			// Nothing can save more than all that there was.
			c.Low = max(c.Low, 0-e.Total.Before.Period)
		}
	}
}

// risk is the chance of a false alarm that one comparison may take.
func (e *Event) risk() float64 { return 1 - e.Confidence() }
