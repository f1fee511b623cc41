package noise

import (
	"cmp"
	"math"
)

// samplingMargins returns how far the true growth may lie below and above the measured one.
// It joins the limits of the two sides by Zou and Donner's method (MOVER).
func samplingMargins(before, after side, risk float64) (below, above float64) {
	z := math.Sqrt2 * math.Erfcinv(risk)
	// A side with no samples at all borrows the other's period.
	beforeBelow, beforeAbove := poissonMargins(before.mean(), before.samplingVariance(), cmp.Or(before.typicalStep(), after.typicalStep(), 1), z)
	afterBelow, afterAbove := poissonMargins(after.mean(), after.samplingVariance(), cmp.Or(after.typicalStep(), before.typicalStep(), 1), z)
	return math.Hypot(afterBelow, beforeAbove), math.Hypot(afterAbove, beforeBelow)
}

// weight is what a unit of a run's period adds to the side's mean.
func (s side) weight(run int) float64 { return 1 / (s.runs[run].Operations * float64(len(s.runs))) }

// samplingVariance is that of the side's mean. Where samples arrive at random, the
// variance of the sum of their periods is the sum of the squares.
func (s side) samplingVariance() (variance float64) {
	for run, tally := range s.tallies {
		variance += tally.Squares * s.weight(run) * s.weight(run)
	}
	return variance
}

// typicalStep is what one more sample would add to the side's mean.
func (s side) typicalStep() (step float64) {
	for run := range s.runs {
		step = max(step, s.runs[run].TypicalPeriod*s.weight(run))
	}
	return step
}

// poissonMargins returns how far the true cost may lie below and above a measured one, at z
// standard deviations. The cost is taken for a Poisson count of equal steps with the same mean and variance.
// One typical sample more is assumed in sizing the step: a row of few samples may
// not have met the long periods that the recording has.
func poissonMargins(cost, variance, typicalStep, z float64) (below, above float64) {
	step := (variance + typicalStep*typicalStep) / (cost + typicalStep)
	count := cost / step
	return cost - step*gammaQuantile(count, -z), step*gammaQuantile(count+1, z) - cost
}

// gammaQuantile is Wilson and Hilferty's approximation, z standard deviations from the middle.
func gammaQuantile(shape, z float64) float64 {
	if shape <= 0 {
		return 0
	}
	root := max(0, 1-1/(9*shape)+z/(3*math.Sqrt(shape)))
	return shape * root * root * root
}
