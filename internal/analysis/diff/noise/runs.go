package noise

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// spreadMargin returns the half-width of Welch's interval for the difference of two means. One side must have several runs.
func spreadMargin(few, many side, risk float64) float64 {
	if len(few.runs) > len(many.runs) {
		few, many = many, few
	}
	fewCount, manyCount := float64(len(few.runs)), float64(len(many.runs))
	fewVariance, manyVariance := few.variance(), many.variance()

	// Welch's test raises too many alarms where a side with few runs happens to look steadier than the
	// other. So that side is taken to vary at least as much, which also gives a single run a spread.
	if fewCount < manyCount && fewVariance <= manyVariance {
		return studentQuantile(manyCount-1, risk) * math.Sqrt(manyVariance*(1/fewCount+1/manyCount))
	}
	fewPart, manyPart := fewVariance/fewCount, manyVariance/manyCount
	variance := fewPart + manyPart
	if variance == 0 {
		return 0
	}
	// The degrees of freedom are Satterthwaite's.
	freedom := variance * variance / (fewPart*fewPart/(fewCount-1) + manyPart*manyPart/(manyCount-1))
	return studentQuantile(freedom, risk) * math.Sqrt(variance)
}

// variance estimates how the cost varies from run to run. It is 0 for a single run.
func (s side) variance() float64 {
	mean, squares := s.mean(), 0.0
	for run := range s.runs {
		deviation := s.cost(run) - mean
		squares += deviation * deviation
	}
	return squares / float64(max(1, len(s.runs)-1))
}

// studentQuantile returns the distance from zero that Student's t exceeds with the chance risk.
func studentQuantile(freedom, risk float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, risk)
	return math.Sqrt(freedom * (1 - x) / x)
}
