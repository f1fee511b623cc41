// Package noise tells a real difference between two costs from chance. It knows two sources of chance:
//
//   - Sampling: a recording sees only some moments of a run (sampling.go).
//   - The machine: two runs of the same program really cost different amounts (runs.go).
//     That can be measured only if a side has several runs.
package noise

// Tally is what one run recorded of one thing.
type Tally struct {
	Samples, Period uint64
	Squares         float64 // the sum of the samples' squared periods
}

// Add adds other to t.
func (t *Tally) Add(other Tally) {
	t.Samples += other.Samples
	t.Period += other.Period
	t.Squares += other.Squares
}

// Run describes one recording.
type Run struct {
	// Operations is how much work it did. Its costs are divided by this.
	Operations float64
	// TypicalPeriod is the period of the sample that an average unit of its cost lies in, or 0 if it has no samples.
	TypicalPeriod float64
}

// Model is the runs of a comparison. Its methods take a tally for each run: first those of Before, then those of After.
type Model struct {
	Before, After []Run
	// Exhaustive says that nothing was left to chance in recording: every wait is a sample, for example.
	Exhaustive bool
}

// The chance that all intervals of a comparison hold their true change at once.
const (
	// SamplingConfidence applies to one run a side.
	SamplingConfidence = 0.99
	// RepeatedConfidence applies to several. A spread that is estimated from a
	// handful of runs is so uncertain that 99% would hide most real changes.
	RepeatedConfidence = 0.95
)

// IsRepeated reports whether the spread between runs can be measured.
func (m *Model) IsRepeated() bool { return len(m.Before) > 1 || len(m.After) > 1 }

// Confidence returns SamplingConfidence or RepeatedConfidence.
func (m *Model) Confidence() float64 {
	if m.IsRepeated() {
		return RepeatedConfidence
	}
	return SamplingConfidence
}

// side is the runs of one side, and what they recorded of one thing.
type side struct {
	runs    []Run
	tallies []Tally
}

func (m *Model) sides(tallies []Tally) (before, after side) {
	return side{m.Before, tallies[:len(m.Before)]}, side{m.After, tallies[len(m.Before):]}
}

// cost returns one run's cost for an operation.
func (s side) cost(run int) float64 { return float64(s.tallies[run].Period) / s.runs[run].Operations }

func (s side) mean() float64 {
	var sum float64
	for run := range s.runs {
		sum += s.cost(run)
	}
	return sum / float64(len(s.runs))
}

// Means returns each side's mean cost for an operation.
func (m *Model) Means(tallies []Tally) (before, after float64) {
	earlier, later := m.sides(tallies)
	return earlier.mean(), later.mean()
}

// Interval returns bounds on the true growth of the mean, which are wrong with at most the chance risk.
func (m *Model) Interval(tallies []Tally, risk float64) (low, high float64) {
	const leastRisk = 1e-15 // the inverse distributions have no more precision
	risk = max(risk, leastRisk)
	before, after := m.sides(tallies)
	// The spread between runs includes the noise of sampling, so the two are not added. But a few
	// runs can agree by luck, and the interval must not then be narrower than sampling allows.
	var below, above float64
	if !m.IsRepeated() || !m.Exhaustive {
		below, above = samplingMargins(before, after, risk)
	}
	if m.IsRepeated() {
		margin := spreadMargin(before, after, risk)
		below, above = max(below, margin), max(above, margin)
	}
	growth := after.mean() - before.mean()
	return growth - below, growth + above
}
