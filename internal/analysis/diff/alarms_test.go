package diff

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

var pairs = flag.Int("pairs", 400, "simulated pairs of recordings for each scenario")

// workload is a program whose k-th function has a cost in proportion to 1/k.
type workload struct {
	name    string
	rows    int
	samples [2]float64 // expected, without growth
	// sigma is the deviation of the logarithm of the period. With uneven, every
	// other function also has periods ten times as long.
	sigma  float64
	uneven bool
}

var workloads = []workload{
	{name: "one row", rows: 1, samples: [2]float64{2000, 2000}},
	{name: "few samples", rows: 5, samples: [2]float64{40, 40}},
	{name: "20 rows", rows: 20, samples: [2]float64{4000, 4000}},
	{name: "1000 rows", rows: 1000, samples: [2]float64{4000, 4000}},
	{name: "tenfold frequency", rows: 50, samples: [2]float64{400, 4000}},
	{name: "varying periods", rows: 50, samples: [2]float64{4000, 4000}, sigma: 0.5},
	{name: "periods by function", rows: 50, samples: [2]float64{4000, 2000}, sigma: 0.5, uneven: true},
	{name: "wild periods", rows: 50, samples: [2]float64{4000, 4000}, sigma: 1.5},
}

const wholeCost = 1e9

func (w *workload) cost(row int) float64 {
	var harmonic float64
	for k := range w.rows {
		harmonic += 1 / float64(k+1)
	}
	return wholeCost / harmonic / float64(row+1)
}

// record samples each function by a Poisson process. growth is added to the cost of the first.
func (w *workload) record(random *rand.Rand, side int, growth float64) []Run {
	modules := module.NewSet(module.Options{}, module.Origin{})
	p := &profile.Profile{Events: []profile.Event{{Name: "cycles"}}, Stacks: make([]profile.Stack, 1), Threads: make([]profile.Thread, w.rows)}
	p.Locations, p.Stacks = append(p.Locations, profile.Location{}), append(p.Stacks, profile.Stack{})
	first, s := w.cost(0), &p.Samples
	for row := range w.rows {
		p.Threads[row].Name = fmt.Sprint(row)
		cost, mean := first/float64(row+1), wholeCost/w.samples[side]
		if row == 0 {
			cost += growth
		}
		if w.uneven && row%2 == 1 {
			mean *= 10
		}
		for at := random.ExpFloat64(); at < cost/mean; at += random.ExpFloat64() {
			period := uint64(mean * math.Exp(w.sigma*random.NormFloat64()-w.sigma*w.sigma/2))
			s.Period, s.Thread, s.Stack, s.Event = append(s.Period, period), append(s.Thread, profile.ThreadID(row)), append(s.Stack, 1), append(s.Event, 0)
			p.Events[0].Total.Add(profile.Cost{Samples: 1, Period: period})
		}
	}
	s.Time, s.CPU = make([]uint64, s.Len()), make([]int16, s.Len())
	return []Run{{Subject: query.NewSubject(p, modules, query.NewNamer(modules, query.Naming{}))}}
}

func (w *workload) compare(t *testing.T, random *rand.Rand, growth float64) *Table {
	result, err := New(Setup{Before: w.record(random, 0, 0), After: w.record(random, 1, growth)}).Compare(t.Context(), query.Filter{}, Options{Keys: report.Keys{report.Comm}})
	if err != nil {
		t.Fatal(err)
	}
	return result.Tables[0]
}

// mostMisses is the count that a true rate of 1% exceeds once in a thousand runs.
func mostMisses(trials int) int {
	expected := (1 - noise.SamplingConfidence) * float64(trials)
	return int(expected + 3.1*math.Sqrt(expected) + 1)
}

func TestFalseAlarmsAreAsRareAsPromised(t *testing.T) {
	for seed, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			random, alarms := rand.New(rand.NewPCG(1, uint64(seed))), 0
			for range *pairs {
				if w.compare(t, random, 0).Rows[0].Significant() { // those come first
					alarms++
				}
			}
			t.Logf("false alarms in %.2f%% of %d pairs", 100*float64(alarms)/float64(*pairs), *pairs)
			if alarms > mostMisses(*pairs) {
				t.Errorf("%d false alarms in %d pairs", alarms, *pairs)
			}
		})
	}
}

func TestRealChangesAreFoundAndLieWithinTheirInterval(t *testing.T) {
	const growth = 0.1 * wholeCost
	for _, seed := range []int{2, 3, 5} {
		w := workloads[seed]
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			random, found, missed, trials := rand.New(rand.NewPCG(2, uint64(seed))), 0, 0, *pairs/4
			for range trials {
				for _, row := range w.compare(t, random, growth).Rows {
					if row.Values[0] == "0" && row.Significant() {
						found++
					}
					if row.Values[0] == "0" && (growth < row.Low || row.High < growth) {
						missed++
					}
				}
			}
			t.Logf("found in %.1f%% and outside the interval in %.2f%% of %d pairs", 100*float64(found)/float64(trials), 100*float64(missed)/float64(trials), trials)
			if found < trials*95/100 || missed > mostMisses(trials) {
				t.Errorf("found in %d of %d pairs, and outside the interval in %d", found, trials, missed)
			}
		})
	}
}
