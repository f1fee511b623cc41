package diff

import (
	"math"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Confidence is the chance that all intervals of one comparison hold their true
// change at once. So sampling noise alone makes any row significant in at most
// one comparison of a hundred.
const Confidence = 0.99

// Change is the cost of one thing in both recordings.
type Change struct {
	Before, After profile.Cost
	// Low and High bound the true growth, in the unit of the period.
	Low, High float64

	squares [2]float64 // the sums of squared periods, by side
}

// Growth returns the measured difference in period.
func (c *Change) Growth() float64 { return float64(c.After.Period) - float64(c.Before.Period) }

// Significant reports whether sampling noise does not explain the difference.
func (c *Change) Significant() bool { return c.Low > 0 || c.High < 0 }

func (c *Change) samples() float64 { return float64(c.Before.Samples + c.After.Samples) }

func (c *Change) cost(side int) *profile.Cost {
	if side == before {
		return &c.Before
	}
	return &c.After
}

func (c *Change) add(side int, cost profile.Cost, squares float64) {
	c.cost(side).Add(cost)
	c.squares[side] += squares
}

// judge sets the intervals of a family of changes, which together may miss with the chance risk.
// Each gets a part of the risk in proportion to its samples on both sides together. That
// number says nothing about which side has more, so Bonferroni's bound holds; and
// thousands of rows of a sample or two do not hide a change in a hot one.
func judge(family []*Change, typical [2]float64, risk float64) {
	var samples float64
	for _, c := range family {
		samples += c.samples()
	}
	for _, c := range family {
		if c.samples() > 0 {
			c.bound(typical, risk*c.samples()/samples)
		}
	}
}

// bound joins the limits of the two costs by Zou and Donner's method (MOVER).
func (c *Change) bound(typical [2]float64, risk float64) {
	const leastRisk = 1e-15 // Erfcinv has no more precision
	z := math.Sqrt2 * math.Erfcinv(max(risk, leastRisk))
	var below, above [2]float64
	for side := range below {
		below[side], above[side] = margins(float64(c.cost(side).Period), c.squares[side], typical[side], z)
	}
	c.Low = c.Growth() - math.Hypot(below[after], above[before])
	c.High = c.Growth() + math.Hypot(above[after], below[before])
}

// margins returns how far the true cost may lie below and above a sum of periods.
// The sum is taken for a Poisson count of equal steps with the same mean and variance.
// One typical sample more is assumed in sizing the step: a row of few samples may
// not have met the long periods that the recording has.
func margins(sum, squares, typical, z float64) (below, above float64) {
	step := (squares + typical*typical) / (sum + typical)
	count := sum / step
	return sum - step*gammaQuantile(count, -z), step*gammaQuantile(count+1, z) - sum
}

// gammaQuantile is Wilson and Hilferty's approximation, z standard deviations from the middle.
func gammaQuantile(shape, z float64) float64 {
	if shape <= 0 {
		return 0
	}
	root := max(0, 1-1/(9*shape)+z/(3*math.Sqrt(shape)))
	return shape * root * root * root
}

// spread gives the sum of squared periods of any set of samples of one event.
type spread struct {
	// typical is the period of the sample that an average unit of cost lies in; 0 if there is none.
	typical float64
	// scale keeps the sum of all squares within 64 bits. It is 0 if all periods are equal, and no squares are needed.
	scale float64
}

// newSpread measures all samples that the view's percentages are of.
func newSpread(v *query.View) spread {
	sum, squares, least, most := 0.0, 0.0, math.Inf(1), 0.0
	v.InScope().EachOf(v.MainEvent(), func(_ int, cost profile.Cost) {
		period := periodOfOne(cost)
		sum += float64(cost.Period)
		squares += float64(cost.Period) * period
		least, most = min(least, period), max(most, period)
	})
	if least >= most {
		return spread{typical: most}
	}
	return spread{typical: squares / sum, scale: squares / (1 << 62)}
}

// periodOfOne shares the period of a row that stands for many samples evenly among them.
func periodOfOne(cost profile.Cost) float64 {
	return float64(cost.Period) / float64(max(1, cost.Samples))
}

// squared returns the view with each period squared and divided by the scale, so that
// any analysis adds up squares. It returns nil if all periods are equal.
func (s *spread) squared(v *query.View) *query.View {
	if s.scale == 0 {
		return nil
	}
	return v.Reweighed(func(cost profile.Cost) uint64 {
		return uint64(math.Ceil(float64(cost.Period) * periodOfOne(cost) / s.scale))
	})
}

// squares takes the period of some samples in the recording and in squared.
func (s *spread) squares(period, squared uint64) float64 {
	if s.scale == 0 {
		return float64(period) * s.typical
	}
	return float64(squared) * s.scale
}
