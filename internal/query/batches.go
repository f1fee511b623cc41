package query

import (
	"iter"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// batch is consecutive samples of one event, all of which the view keeps.
// Taking them together keeps the loops over samples free of calls and tests.
type batch struct {
	first   int
	periods []uint64 // for an interval, only the part within the filter's times
	counts  []uint64 // nil if each row is one sample
}

func (b *batch) cost(i int) profile.Cost {
	if b.counts == nil {
		return profile.Cost{Samples: 1, Period: b.periods[i]}
	}
	return profile.Cost{Samples: b.counts[i], Period: b.periods[i]}
}

func newBatch(samples *profile.Samples, first int, periods []uint64) batch {
	b := batch{first: first, periods: periods}
	if samples.Count != nil {
		b.counts = samples.Count[first:][:len(periods)]
	}
	return b
}

const (
	// longestBatch keeps a batch in the cache until it is used.
	longestBatch = 1024
	// samplesBetweenChecks is under a millisecond of work between two looks at the context.
	samplesBetweenChecks = 1 << 16
)

// batches yields the kept samples of some events. It adds all that are in scope to totals, kept or not.
// With byThread, each batch is of one thread. That makes them short where threads take turns.
func (v *View) batches(events []profile.EventID, totals []profile.Cost, byThread bool) iter.Seq[batch] {
	chosen := make([]bool, len(v.Events))
	for _, event := range events {
		chosen[event] = true
	}
	keeps := v.sampleTest()
	byThread = byThread || slices.Contains(v.threads, false)
	takesRowsWhole := v.reweigh == nil && v.Samples.Count == nil &&
		v.code.counted == nil && !v.Filter.ByLatency
	return func(yield func(batch) bool) {
		samples := &v.Samples
		var periods [longestBatch]uint64
		for first, end, nextCheck := 0, 0, 0; first < samples.Len(); first = end {
			if first >= nextCheck {
				if v.Err() != nil {
					return
				}
				nextCheck = first + samplesBetweenChecks
			}
			skipped := slices.IndexFunc(samples.Event[first:], func(event profile.EventID) bool { return chosen[event] })
			if skipped < 0 {
				return
			}
			first += skipped
			var sum uint64
			end, sum = endOfBatch(samples, first, byThread)
			total := &totals[samples.Event[first]]
			all, none := v.scope.covers(&v.Events[samples.Event[first]], samples.Time[first:end])
			if none {
				continue
			}
			if !all || !takesRowsWhole {
				if !v.sift(first, end, keeps, total, periods[:0], yield) {
					return
				}
				continue
			}
			total.Add(profile.Cost{Samples: uint64(end - first), Period: sum})
			if v.threads[samples.Thread[first]] && !v.pick(first, end, keeps, yield) {
				return
			}
		}
	}
}

// sampleTest returns the part of the filter that must look at each sample, or nil if there is none.
func (v *View) sampleTest() func(sample int) bool {
	keepsLabels := v.labelTest()
	if v.stacks == nil && v.Filter.Data == nil {
		return keepsLabels
	}
	var touches *Touches
	var isAllowed []bool // by touch
	if v.Filter.Data != nil {
		touches = v.Touches()
		isAllowed = make([]bool, len(touches.All))
		for i := range touches.All {
			isAllowed[i] = v.Filter.Data.allows(&touches.All[i])
		}
	}
	stacks := v.recorded.Samples.Stack
	return func(i int) bool {
		if keepsLabels != nil && !keepsLabels(i) {
			return false
		}
		return (v.stacks == nil || v.stacks[stacks[i]]) && (touches == nil || isAllowed[touches.Of(i)])
	}
}

// pick is sift for samples that are all in scope, with the periods that they were recorded with.
func (v *View) pick(first, end int, keeps func(int) bool, yield func(batch) bool) bool {
	for i := first; keeps != nil && i < end; i++ {
		if !keeps(i) {
			if i > first && !yield(batch{first: first, periods: v.Samples.Period[first:i]}) {
				return false
			}
			first = i + 1
		}
	}
	return first == end || yield(batch{first: first, periods: v.Samples.Period[first:end]})
}

// sift looks at each of the samples [first, end), which are of one batch, and yields
// the runs that are kept. kept is room for their periods. It reports whether to go on.
func (v *View) sift(first, end int, keeps func(int) bool, total *profile.Cost, kept []uint64, yield func(batch) bool) bool {
	samples := &v.Samples
	event, keepsThread := &v.Events[samples.Event[first]], v.threads[samples.Thread[first]]
	for i := first; i < end; i++ {
		cost, inScope := samples.Cost(i), false
		cost.Period, inScope = v.scope.weigh(event, samples.Time[i], cost.Period, int(samples.CPU[i]))
		inScope = inScope && (v.code.counted == nil || v.code.counted[v.recorded.Samples.Stack[i]])
		if inScope {
			if v.Filter.ByLatency {
				cost.Period = max(1, samples.Memory[i].Latency) // stores have no latency, and count as in perf
			}
			if v.reweigh != nil {
				cost.Period = v.reweigh(cost)
			}
			total.Add(cost)
		}
		if inScope && keepsThread && (keeps == nil || keeps(i)) {
			kept = append(kept, cost.Period)
			continue
		}
		if len(kept) > 0 && !yield(newBatch(samples, i-len(kept), kept)) {
			return false
		}
		kept = kept[:0]
	}
	return len(kept) == 0 || yield(newBatch(samples, end-len(kept), kept))
}

// endOfBatch returns where the event changes, or if asked the thread, and the sum of the periods up to there.
func endOfBatch(samples *profile.Samples, first int, byThread bool) (end int, sum uint64) {
	periods := samples.Period[first:min(first+longestBatch, len(samples.Period))]
	events, threads := samples.Event[first:][:len(periods)], samples.Thread[first:][:len(periods)]
	event, thread := events[0], threads[0]
	for i, period := range periods {
		if events[i] != event || byThread && threads[i] != thread {
			return first + i, sum
		}
		sum += period
	}
	return first + len(periods), sum
}
