package noise

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var trials = flag.Int("trials", 500, "simulated comparisons for each scenario")

// The exact limits are those of published tables of the Poisson distribution, at 95%.
func TestMarginsOfEqualPeriodsArePoissonLimits(t *testing.T) {
	const period, z = 1000, 1.959964
	for _, exact := range []struct{ count, low, high float64 }{{0, 0, 3.689}, {5, 1.623, 11.668}, {10, 4.795, 18.390}, {100, 81.364, 121.627}} {
		below, above := poissonMargins(exact.count*period, exact.count*period*period, period, z)
		if low, high := exact.count-below/period, exact.count+above/period; math.Abs(low-exact.low) > 0.03 || math.Abs(high-exact.high) > 0.03 {
			t.Errorf("%v samples: %.3f to %.3f, want %v to %v", exact.count, low, high, exact.low, exact.high)
		}
	}
}

func TestStudentQuantilesAreThoseOfTables(t *testing.T) {
	for _, exact := range []struct{ freedom, risk, t float64 }{{1, 0.05, 12.706}, {4, 0.05, 2.776}, {8, 0.01, 3.355}, {30, 0.001, 3.646}} {
		if got := studentQuantile(exact.freedom, exact.risk); math.Abs(got-exact.t) > 0.001 {
			t.Errorf("%+v: got %.4f", exact, got)
		}
	}
	for _, freedom := range []float64{1, 1.01, 2, 7.3, 200} {
		if far := studentQuantile(freedom, 1e-15); !(far > 7) || math.IsInf(far, 0) {
			t.Errorf("at the least risk, %v degrees of freedom give %v", freedom, far)
		}
	}
}

func modelOf(before, after int) *Model {
	run := []Run{{Operations: 1, TypicalPeriod: 1}}
	return &Model{Before: slices.Repeat(run, before), After: slices.Repeat(run, after)}
}

func talliesOf(counts ...uint64) (tallies []Tally) {
	for _, count := range counts {
		tallies = append(tallies, Tally{count, count, float64(count)})
	}
	return tallies
}

// Student's data on two sleeping drugs, in thousandths of an hour and with two hours added.
// R's t.test(extra ~ group, data = sleep) gives the interval.
func TestRepeatedRunsGetWelchsInterval(t *testing.T) {
	low, high := modelOf(10, 10).Interval(talliesOf(
		2700, 400, 1800, 800, 1900, 5400, 5700, 2800, 2000, 4000,
		3900, 2800, 3100, 2100, 1900, 6400, 7500, 3600, 6600, 5400), 0.05)
	if math.Abs(low+205.483) > 0.01 || math.Abs(high-3365.483) > 0.01 {
		t.Errorf("%.3f to %.3f", low, high)
	}
}

func TestRunsThatAgreeByLuckStillHaveSamplingNoise(t *testing.T) {
	model, tallies := modelOf(3, 3), talliesOf(1, 1, 1, 2, 2, 2)
	if low, _ := model.Interval(tallies, 0.05); low > 0 {
		t.Errorf("three more samples are significant: the interval starts at %v", low)
	}
	model.Exhaustive = true
	if low, high := model.Interval(tallies, 0.05); low != 1 || high != 1 {
		t.Errorf("with nothing left to chance, the interval is %v to %v", low, high)
	}
}

func TestOperationsScaleTheIntervalAndNotTheEvidence(t *testing.T) {
	model, tallies := modelOf(1, 1), talliesOf(400, 500)
	low, high := model.Interval(tallies, 0.01)
	model.Before[0].Operations, model.After[0].Operations = 1e6, 1e6
	if scaledLow, scaledHigh := model.Interval(tallies, 0.01); math.Abs(scaledLow*1e6-low) > 1e-6 || math.Abs(scaledHigh*1e6-high) > 1e-6 {
		t.Errorf("%v to %v for a million operations, and %v to %v for one", scaledLow, scaledHigh, low, high)
	}
}

// machine is a simulated source of noise for a program of 30 functions, of which the k-th costs in proportion to 1/k.
type machine struct {
	name          string
	before, after int
	// together and apart are the deviations of the logarithm of a run's speed, and of each function's own.
	together, apart float64
	// stalls is the chance that a run takes half as long again.
	stalls float64
	// quieter is the part of both deviations that the later runs are spared.
	quieter float64
}

// alarms reports whether any function's interval excludes zero, and whether the first one's does. The first costs more by a factor afterwards.
func (m *machine) alarms(random *rand.Rand, factor float64) (anyRow, firstRow bool) {
	const rows, hottest = 30, 5000
	model, tallies, all := modelOf(m.before, m.after), make([][]Tally, rows), 0.0
	samples := make([]float64, rows)
	for run := range m.before + m.after {
		loudness := 1.0
		if run >= m.before {
			loudness -= m.quieter
		}
		speed := math.Exp(loudness * m.together * random.NormFloat64())
		if random.Float64() < m.stalls {
			speed *= 1.5
		}
		for row := range rows {
			mean := hottest / float64(row+1) * speed * math.Exp(loudness*m.apart*random.NormFloat64())
			if row == 0 && run >= m.before {
				mean *= factor
			}
			count := math.Round(mean + math.Sqrt(mean)*random.NormFloat64())
			tallies[row] = append(tallies[row], talliesOf(uint64(count))...)
			samples[row] += count
			all += count
		}
	}
	for row := range rows {
		if low, high := model.Interval(tallies[row], (1-model.Confidence())*samples[row]/all); low > 0 || high < 0 {
			anyRow, firstRow = true, firstRow || row == 0
		}
	}
	return anyRow, firstRow
}

func TestRepeatedRunsKeepFalseAlarmsRareOnANoisyMachine(t *testing.T) {
	for seed, m := range []machine{
		{"5 and 5, quiet", 5, 5, 0, 0, 0, 0},
		{"5 and 5, noisy", 5, 5, 0.08, 0.03, 0, 0},
		{"5 and 5, each function apart", 5, 5, 0, 0.1, 0, 0},
		{"5 and 5, stalls", 5, 5, 0.03, 0.03, 0.2, 0},
		{"5 and 5, the later runs far quieter", 5, 5, 0.08, 0.03, 0, 0.8},
		{"2 and 2", 2, 2, 0.08, 0.03, 0, 0},
		{"3 and 3", 3, 3, 0.08, 0.03, 0, 0},
		{"10 and 10", 10, 10, 0.08, 0.03, 0, 0},
		{"10 and 2", 10, 2, 0.08, 0.03, 0, 0},
		{"10 and 1", 10, 1, 0.08, 0.03, 0, 0},
		{"10 and 2, each function apart", 10, 2, 0, 0.1, 0, 0},
	} {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			random, alarms, found := rand.New(rand.NewPCG(3, uint64(seed))), 0.0, 0.0
			for range *trials {
				if anyRow, _ := m.alarms(random, 1); anyRow {
					alarms++
				}
				if _, firstRow := m.alarms(random, 1.5); firstRow {
					found++
				}
			}
			n := float64(*trials)
			t.Logf("false alarms %.1f%%, a loss of half found %.1f%%", 100*alarms/n, 100*found/n)
			// A true rate of 5% stays within three deviations in all but one run of a thousand.
			if allowed := (1 - RepeatedConfidence) * n; alarms > allowed+3*math.Sqrt(allowed) {
				t.Errorf("%v false alarms in %v comparisons", alarms, n)
			}
			if hasEnoughRuns := min(m.before, m.after) >= 5 && m.stalls == 0; hasEnoughRuns && found < 0.9*n {
				t.Errorf("the loss was found in %v of %v comparisons", found, n)
			}
		})
	}
}
