package profile

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRecordedTimeIsWhatSomeIntervalCovers(t *testing.T) {
	const length = 40
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var want, got [length]bool
		// Time before the first interval and after the last is no gap.
		intervals := []Interval{{0, 1}, {length - 1, length}}
		for range random.IntN(6) {
			start := random.Uint64N(length - 8)
			intervals = append(intervals, Interval{start, start + 1 + random.Uint64N(8)})
		}
		from, to := random.Uint64N(length), random.Uint64N(length+1)
		for time := from; time < to; time++ {
			want[time] = slices.ContainsFunc(intervals, func(i Interval) bool { return i.Start <= time && time < i.End })
		}
		for part := range GapsBetween(intervals).Recorded(from, to) {
			for time := part.Start; time < part.End; time++ {
				got[time] = !got[time] // so that a time which comes twice shows
			}
		}
		if got != want {
			t.Fatalf("%d to %d of %v:\ngot  %v\nwant %v", from, to, intervals, got, want)
		}
	}
}
