package profile

import (
	"cmp"
	"slices"
)

// Interval is the nanoseconds [Start, End).
type Interval struct{ Start, End uint64 }

// Gaps is the times, in order, between merged recordings. Nothing is known of what threads did then.
type Gaps []Interval

// GapsBetween returns the times between the first and the last of some intervals that none of them covers.
func GapsBetween(recorded []Interval) (gaps Gaps) {
	recorded = slices.SortedFunc(slices.Values(recorded), func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) })
	var end uint64
	for i, next := range recorded {
		if i > 0 && end < next.Start {
			gaps = append(gaps, Interval{end, next.Start})
		}
		end = max(end, next.End)
	}
	return gaps
}

// Recorded yields the parts of a time that lie in no gap.
func (g Gaps) Recorded(start, end uint64) func(yield func(Interval) bool) {
	return func(yield func(Interval) bool) {
		first, _ := slices.BinarySearchFunc(g, start, func(gap Interval, time uint64) int { return cmp.Compare(gap.End, time) })
		from := start
		for _, gap := range g[first:] {
			if gap.Start >= end {
				break
			}
			if from < gap.Start && !yield(Interval{from, gap.Start}) {
				return
			}
			from = max(from, gap.End)
		}
		if from < end {
			yield(Interval{from, end})
		}
	}
}
