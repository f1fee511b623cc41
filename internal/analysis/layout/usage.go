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
	levels                     map[string]profile.Cost
}

// Level is a part of the memory hierarchy, and the samples that it served.
type Level struct {
	Name string
	profile.Cost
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
	for name, cost := range u.levels {
		levels = append(levels, Level{name, cost})
	}
	slices.SortFunc(levels, func(a, b Level) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), strings.Compare(a.Name, b.Name))
	})
	return levels
}

func (u *Usage) addSample(samples *profile.Samples, i int, cost profile.Cost, access *datatype.Access) {
	u.Cost.Add(cost)
	if access != nil && access.Write {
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
		u.addLevel(level, cost)
	}
}

func (u *Usage) addLevel(name string, cost profile.Cost) {
	if u.levels == nil {
		u.levels = map[string]profile.Cost{}
	}
	cost.Add(u.levels[name])
	u.levels[name] = cost
}

func (u *Usage) add(other *Usage) {
	u.Cost.Add(other.Cost)
	u.Reads.Add(other.Reads)
	u.Writes.Add(other.Writes)
	u.latencySum, u.latencySamples = u.latencySum+other.latencySum, u.latencySamples+other.latencySamples
	for name, cost := range other.levels {
		u.addLevel(name, cost)
	}
}
