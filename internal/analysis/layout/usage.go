package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
)

// Usage is the cost of some accesses. An update in place is a write.
type Usage struct {
	Cost, Reads, Writes profile.Cost

	latencySum, latencySamples uint64
	levels                     map[string]uint64
}

// Level is a part of the memory hierarchy, and how many samples it served.
type Level struct {
	Name    string
	Samples uint64
}

// MeanLatency returns the mean weight, in cycles, of the samples that have one.
func (u *Usage) MeanLatency() (float64, bool) {
	if u.latencySamples == 0 {
		return 0, false
	}
	return float64(u.latencySum) / float64(u.latencySamples), true
}

// Levels returns where the data came from, the commonest first.
func (u *Usage) Levels() []Level {
	var levels []Level
	for name, samples := range u.levels {
		levels = append(levels, Level{name, samples})
	}
	slices.SortFunc(levels, func(a, b Level) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), strings.Compare(a.Name, b.Name))
	})
	return levels
}

func (u *Usage) addSample(samples *profile.Samples, i int, cost profile.Cost, access *datatype.Access) {
	if u.Cost.Add(cost); access != nil && access.Write {
		u.Writes.Add(cost)
	} else {
		u.Reads.Add(cost)
	}
	if samples.Memory == nil {
		return
	}
	if memory := samples.Memory[i]; memory.Latency > 0 {
		u.latencySum, u.latencySamples = u.latencySum+memory.Latency, u.latencySamples+1
	}
	if level := samples.Memory[i].Source.Level(); level != "" {
		u.addLevel(level, 1)
	}
}

func (u *Usage) addLevel(name string, samples uint64) {
	if u.levels == nil {
		u.levels = map[string]uint64{}
	}
	u.levels[name] += samples
}

func (u *Usage) add(other *Usage) {
	u.Cost.Add(other.Cost)
	u.Reads.Add(other.Reads)
	u.Writes.Add(other.Writes)
	u.latencySum, u.latencySamples = u.latencySum+other.latencySum, u.latencySamples+other.latencySamples
	for name, samples := range other.levels {
		u.addLevel(name, samples)
	}
}
