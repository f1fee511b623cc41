package source

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// This file relates the times of merged parts to each other.

// appendRecorded appends the times that a part covers. One with no times covers none.
func appendRecorded(recorded []profile.Interval, start, end uint64, gaps profile.Gaps) []profile.Interval {
	if end == 0 {
		return recorded
	}
	return slices.AppendSeq(recorded, gaps.Recorded(start, max(end, start+1)))
}

// waiters has, by the id of a thread, the times of each part in which the thread has waits.
type waiters map[int32][][]profile.Interval

// add takes in the threads that wait in a part. It warns of one that waits
// in two parts at once, as when two machines have a thread of one id.
func (w waiters) add(name string, tids map[int32]bool, start, end uint64, gaps profile.Gaps) (warnings []string) {
	recorded, isShared := appendRecorded(nil, start, end, gaps), false
	overlaps := func(other profile.Interval) bool {
		for range gaps.Recorded(max(other.Start, start), min(other.End, end)) {
			return true
		}
		return false
	}
	for tid := range tids {
		isShared = isShared || slices.ContainsFunc(w[tid], func(earlier []profile.Interval) bool { return slices.ContainsFunc(earlier, overlaps) })
		w[tid] = append(w[tid], recorded)
	}
	if !isShared {
		return nil
	}
	return []string{name + " has threads that an input before it has too, at the same times, so their running time " +
		"and the number of running threads are wrong; for those, open each by itself"}
}
