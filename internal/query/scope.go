package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// TimeRange is an interval that includes both ends.
type TimeRange struct {
	From, To uint64 // nanoseconds on the recording's clock
	// If Relative is set, the shares give the range as parts of the recording instead.
	Relative           bool
	FromShare, ToShare float64
}

// Within turns a relative range into an absolute one, for samples from start to end.
func (r TimeRange) Within(start, end uint64) TimeRange {
	if !r.Relative {
		return r
	}
	at := func(share float64) uint64 { return start + uint64(share*float64(end-start)+0.5) }
	if r.ToShare >= 1 {
		return TimeRange{From: at(r.FromShare), To: end}
	}
	return TimeRange{From: at(r.FromShare), To: at(r.ToShare) - 1} // so that slices do not overlap
}

// Narrow keeps only the times that also lie within a range, for samples from start
// to end. It leaves the old list of times as it was, so copies of the filter do not change.
func (f *Filter) Narrow(within TimeRange, start, end uint64) {
	if len(f.Times) == 0 {
		f.Times = []TimeRange{within}
		return
	}
	// A range that ends before it starts holds nothing, whereas an empty list would allow everything.
	times := make([]TimeRange, len(f.Times))
	for i, old := range f.Times {
		old = old.Within(start, end)
		times[i] = TimeRange{From: max(old.From, within.From), To: min(old.To, within.To)}
	}
	f.Times = times
}

// scope is the part of a filter that sets the base of percentages.
type scope struct {
	times []TimeRange // absolute, in order, and disjoint
	cpus  []int
}

// newScope returns a filter's scope for samples from start to end.
func newScope(f *Filter, start, end uint64) scope {
	s := scope{cpus: f.CPUs}
	for _, r := range f.Times {
		s.times = append(s.times, r.Within(start, end))
	}
	// Time that two ranges share must count once, so each starts where those before it end.
	slices.SortFunc(s.times, func(a, b TimeRange) int { return cmp.Compare(a.From, b.From) })
	var firstFree uint64
	for i := 1; i < len(s.times); i++ {
		if previous := s.times[i-1]; previous.From <= previous.To {
			firstFree = max(firstFree, min(previous.To, math.MaxUint64-1)+1)
		}
		s.times[i].From = max(s.times[i].From, firstFree)
	}
	return s
}

func (s *scope) isEverything() bool { return len(s.times) == 0 && len(s.cpus) == 0 }

// covers says whether it is plain that all of some samples are in scope, or that none is. A recording is
// roughly in the order of time, so that settles most batches.
func (s *scope) covers(event *profile.Event, times []uint64) (all, none bool) {
	if s.isEverything() || len(s.cpus) > 0 || event.IsInterval {
		return s.isEverything(), false
	}
	earliest, latest := slices.Min(times), slices.Max(times)
	none = true
	for _, r := range s.times {
		all = all || r.From <= earliest && latest <= r.To
		none = none && (latest < r.From || r.To < earliest)
	}
	return all, none
}

// weigh reports whether a sample is in scope, and how much of its period is: all
// of it, unless the sample is an interval that the scope's times cut.
func (s *scope) weigh(event *profile.Event, time, period uint64, cpu int) (uint64, bool) {
	switch {
	case !allows(s.cpus, cpu):
		return 0, false
	case len(s.times) == 0:
		return period, true
	}
	var within uint64
	for _, r := range s.times {
		if !event.IsInterval && r.From <= time && time <= r.To {
			return period, true
		}
		if from, to := max(r.From, time), min(r.To, time+period); event.IsInterval && from < to {
			within += to - from
		}
	}
	return within, within > 0
}
