package pprof

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	proto "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// sampleType reads one of a sample's values as the cost of an event.
type sampleType struct {
	event profile.Event
	value int    // its index among a sample's values
	scale uint64 // from the file's unit to the event's

	// How many samples a value stands for follows from the first of these that the profile has.
	heap    *heapSampling
	counter int // the index of the value that counts them, or none
}

const (
	none          = -1
	samplesSuffix = "_samples"
)

// sampleTypesOf puts the profile's default type first, which is the one that views of one event show.
func sampleTypesOf(p *proto.Profile) []sampleType {
	types := make([]sampleType, len(p.SampleType))
	indexOf := make(map[string]int, len(types))
	for i, t := range p.SampleType {
		indexOf[t.Type] = i
	}
	for i, t := range p.SampleType {
		unit, scale := unitOf(t.Unit)
		types[i] = sampleType{value: i, scale: scale, counter: counterOf(p, i, indexOf), heap: heapSamplingOf(p, i)}
		types[i].event = source.ImportedEvent(0, cmp.Or(t.Type, "unnamed"), unit, periodOf(p, t))
	}
	markRedundant(types, indexOf)
	first, named := indexOf[p.DefaultSampleType]
	if !named || p.DefaultSampleType == "" {
		first = len(types) - 1 // as the format says
	}
	types[first].event.IsRedundant = false
	types = slices.Concat(types[first:first+1], types[:first], types[first+1:])
	for id := range types {
		types[id].event.Leader = profile.EventID(id)
	}
	return types
}

// markRedundant takes the types in the order of the file.
func markRedundant(types []sampleType, indexOf map[string]int) {
	// hotlens exports NAME and NAME_samples for each event. Its other types repeat these for other tools.
	hasOwnCounter := func(t sampleType) bool {
		_, ok := indexOf[t.event.Name+samplesSuffix]
		return ok
	}
	isExport := len(types) > 1 && types[0].event.Name == types[1].event.Name+samplesSuffix
	for i, t := range types {
		switch {
		case isExport:
			types[i].event.IsRedundant = !hasOwnCounter(t)
		case t.counter != none && t.counter != i && countsSamplesOf(types[t.counter].event.Name, t.event.Name):
			types[t.counter].event.IsRedundant = true
		}
	}
}

// countsSamplesOf reports whether the name of one type says that it only counts the samples of another.
// perf_to_profile, through which pprof reads a perf.data, writes cycles_sample and cycles_event.
func countsSamplesOf(counter, counted string) bool {
	return counter == "samples" || counter == "sample" || counter == strings.TrimSuffix(counted, "_event")+"_sample"
}

func unitOf(name string) (unit profile.Unit, scale uint64) {
	switch strings.ToLower(name) {
	case "nanoseconds", "nanosecond", "ns":
		return profile.Nanoseconds, 1
	case "microseconds", "microsecond", "us":
		return profile.Nanoseconds, 1e3
	case "milliseconds", "millisecond", "ms":
		return profile.Nanoseconds, 1e6
	case "seconds", "second", "s":
		return profile.Nanoseconds, 1e9
	case "bytes", "byte", "b":
		return profile.Bytes, 1
	case "kilobytes", "kilobyte", "kb":
		return profile.Bytes, 1 << 10
	case "megabytes", "megabyte", "mb":
		return profile.Bytes, 1 << 20
	}
	return profile.Count, 1
}

// periodOf returns what one sample stands for, or 0 if the profile's period is of another kind.
func periodOf(p *proto.Profile, t *proto.ValueType) uint64 {
	if p.PeriodType == nil || p.Period <= 0 {
		return 0
	}
	unit, _ := unitOf(t.Unit)
	periodUnit, scale := unitOf(p.PeriodType.Unit)
	if unit != periodUnit || unit == profile.Count && t.Type != p.PeriodType.Type {
		return 0
	}
	return scaled(uint64(p.Period), scale)
}

// counterOf finds the value that counts the samples behind another. By custom it comes right before it:
// samples and cpu, contentions and delay. A plain count with no such partner is its own.
func counterOf(p *proto.Profile, value int, indexOf map[string]int) int {
	// Android's simpleperf gives its counts the unit samples.
	isCount := func(i int) bool { return p.SampleType[i].Unit == "count" || p.SampleType[i].Unit == "samples" }
	if own, ok := indexOf[p.SampleType[value].Type+samplesSuffix]; ok && isCount(own) {
		return own
	}
	if before := value - 1; before >= 0 && isCount(before) && (!isCount(value) || countsSamplesOf(p.SampleType[before].Type, p.SampleType[value].Type)) {
		return before
	}
	if isCount(value) {
		return value
	}
	return none
}

// heapSampling undoes an estimate. A heap profiler takes a sample about every rate bytes, and writes
// how many objects that implies, which can be millions for one sample. Comparisons need the real number.
type heapSampling struct {
	objects, bytes int // indexes among a sample's values
	rate           float64
}

func heapSamplingOf(p *proto.Profile, value int) *heapSampling {
	if p.PeriodType == nil || p.PeriodType.Type != "space" || p.Period <= 1 {
		return nil
	}
	objects := value &^ 1 // they come in pairs
	if objects+1 == len(p.SampleType) || p.SampleType[objects].Unit != "count" || p.SampleType[objects+1].Unit != "bytes" {
		return nil
	}
	return &heapSampling{objects, objects + 1, float64(p.Period)}
}

func (h *heapSampling) samplesOf(sample *proto.Sample) uint64 {
	objects, bytes := float64(sample.Value[h.objects]), float64(sample.Value[h.bytes])
	if objects == 0 {
		return 0
	}
	chanceOfBeingSampled := -math.Expm1(-bytes / objects / h.rate)
	return uint64(math.Round(objects * chanceOfBeingSampled))
}

// costOf takes a sample with no negative value. Any value comes from at least one sample.
func (t *sampleType) costOf(sample *proto.Sample) profile.Cost {
	cost := profile.Cost{Period: scaled(uint64(sample.Value[t.value]), t.scale)}
	switch {
	case t.heap != nil:
		cost.Samples = t.heap.samplesOf(sample)
	case t.counter != none:
		cost.Samples = uint64(sample.Value[t.counter])
	case t.event.FixedPeriod > 0:
		cost.Samples = cost.Period / t.event.FixedPeriod
	}
	cost.Samples = max(cost.Samples, 1)
	return cost
}

// scaled stops at the largest number, which is then refused as a total.
func scaled(value, scale uint64) uint64 {
	if high, low := bits.Mul64(value, scale); high == 0 {
		return low
	}
	return math.MaxUint64
}
