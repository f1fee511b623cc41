package query

import (
	"iter"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// stretch is consecutive samples of one event and one thread, all of which a filter chooses.
// Taking them together keeps the loops over samples free of calls and tests.
type stretch struct {
	first   int
	periods []uint64 // for an interval, only the part within the filter's times
}

// stretches yields the chosen samples. It adds all that are in scope to totals, shown or not.
func (s *Subject) stretches(f *Filter, events []profile.EventID, totals []profile.Cost) iter.Seq[stretch] {
	chosen, shown := make([]bool, len(s.Events)), make([]bool, len(s.Threads))
	for _, event := range events {
		chosen[event] = true
	}
	for id, thread := range s.Threads {
		shown[id] = f.AllowsThread(thread)
	}
	var touches *Touches
	if f.Data != nil {
		touches = s.Touches(f.Skid)
	}
	return func(yield func(stretch) bool) {
		scope, samples := f.Scope(s.Start, s.End), &s.Samples
		takesAll := scope.isEverything() && touches == nil
		var weighed [longestStretch]uint64
		for first, end := 0, 0; first < samples.Len(); first = end {
			passed := slices.IndexFunc(samples.Event[first:], func(event profile.EventID) bool { return chosen[event] })
			if first += passed; passed < 0 {
				return
			}
			var sum uint64
			end, sum = endOfStretch(samples, first)
			event, isShown := samples.Event[first], shown[samples.Thread[first]]
			if takesAll {
				totals[event].Add(profile.Cost{Samples: uint64(end - first), Period: sum})
				if isShown && !yield(stretch{first, samples.Period[first:end]}) {
					return
				}
				continue
			}
			kept := weighed[:0]
			for i := first; i < end; i++ {
				period, keep := scope.Weigh(&s.Events[event], samples.Time[i], samples.Period[i], int(samples.CPU[i]))
				if keep {
					totals[event].Add(profile.Cost{Samples: 1, Period: period})
				}
				if keep && isShown && (touches == nil || f.Data.allows(&touches.All[touches.Of(i)])) {
					kept = append(kept, period)
					continue
				}
				if len(kept) > 0 && !yield(stretch{i - len(kept), kept}) {
					return
				}
				kept = kept[:0]
			}
			if len(kept) > 0 && !yield(stretch{end - len(kept), kept}) {
				return
			}
		}
	}
}

// longestStretch keeps a stretch in the cache until it is used.
const longestStretch = 1024

// endOfStretch returns where the event or the thread changes, and the sum of the periods up to there.
func endOfStretch(samples *profile.Samples, first int) (end int, sum uint64) {
	periods := samples.Period[first:min(first+longestStretch, len(samples.Period))]
	events, threads := samples.Event[first:][:len(periods)], samples.Thread[first:][:len(periods)]
	event, thread := events[0], threads[0]
	for i, period := range periods {
		if events[i] != event || threads[i] != thread {
			return first + i, sum
		}
		sum += period
	}
	return first + len(periods), sum
}
