// Package timeline spreads the cost of each thread over time.
package timeline

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe a timeline.
type Options struct {
	// From and To are the first and last nanosecond to cover, on the recording's clock.
	From, To uint64
	Columns  int // at least 1
	Tracks   int // the most to return
}

// Timeline is the cost of one event in equal slices of time.
type Timeline struct {
	All     Track   // with no thread
	Tracks  []Track // the costliest threads, those of a process together
	Omitted int     // threads beyond those
	Waits   []Wait  // see States.Longest
}

// Track is one thread, under the name that has most of its cost.
type Track struct {
	profile.Thread
	Total   profile.Cost
	Periods []uint64 // by column
	// Waiting is the nanoseconds off the CPU by column, beside another event. It is nil if there are none.
	Waiting []uint64
	States  *States // nil until AddStates
}

// Span returns the first and last nanosecond that samples cover. A wait can outlast the last sample.
func Span(s *profile.Profile) (from, to uint64) {
	to = s.End
	if waits := waitsOf(s); len(waits) > 0 {
		for i, event := range s.Samples.Event {
			if event == waits[0] {
				to = max(to, lastOf(&s.Samples, i))
			}
		}
	}
	return s.Start, to
}

func waitsOf(s *profile.Profile) []profile.EventID {
	if i := slices.IndexFunc(s.Events, func(e profile.Event) bool { return e.IsInterval }); i >= 0 {
		return []profile.EventID{profile.EventID(i)}
	}
	return nil
}

// lastOf returns the last nanosecond of a wait.
func lastOf(samples *profile.Samples, i int) uint64 {
	return samples.Time[i] + min(max(samples.Period[i], 1)-1, ^samples.Time[i])
}

// Build makes the timeline of the view's main event.
func Build(v *query.View, options Options) *Timeline {
	event, waits := v.MainEvent(), waitsOf(v.Profile)
	events, samples := append([]profile.EventID{event}, waits...), &v.Samples
	axis := axis{options.From, options.To, uint64(options.Columns)}
	each := func(visit func(i int, first, last uint64)) {
		v.EachSample(events, func(i int, _ profile.Cost) {
			first, last := samples.Time[i], samples.Time[i]
			if v.Events[samples.Event[i]].IsInterval {
				last = lastOf(samples, i)
			}
			if first <= axis.to && last >= axis.from {
				visit(i, first, last)
			}
		})
	}

	costs, seen := make([]profile.Cost, len(v.Threads)), make([]bool, len(v.Threads))
	each(func(i int, _, _ uint64) {
		seen[samples.Thread[i]] = true
		if samples.Event[i] == event {
			costs[samples.Thread[i]].Add(samples.Cost(i))
		}
	})
	t := &Timeline{All: Track{Periods: make([]uint64, options.Columns)}}
	trackOf := t.chooseTracks(v.Threads, costs, seen, options)
	each(func(i int, first, last uint64) {
		track := trackOf[samples.Thread[i]]
		switch {
		case samples.Event[i] == event:
			axis.spread(t.All.Periods, first, last, samples.Period[i])
			if track != nil {
				axis.spread(track.Periods, first, last, samples.Period[i])
			}
		case track != nil:
			if track.Waiting == nil {
				track.Waiting = make([]uint64, options.Columns)
			}
			axis.spread(track.Waiting, first, last, samples.Period[i])
		}
	})
	return t
}

// chooseTracks returns the track of each of the profile's threads, or nil.
func (t *Timeline) chooseTracks(threads []profile.Thread, costs []profile.Cost, seen []bool, options Options) []*Track {
	type identity struct{ pid, tid int32 }
	var ids query.Interner[identity]
	var named []uint64 // by track, the cost under its present name
	for id, thread := range threads {
		if !seen[id] {
			continue
		}
		at := int(ids.ID(identity{thread.PID, thread.TID}))
		if at == len(t.Tracks) {
			t.Tracks, named = append(t.Tracks, Track{}), append(named, 0)
		}
		if costs[id].Period >= named[at] {
			t.Tracks[at].Thread, named[at] = thread, costs[id].Period
		}
		t.Tracks[at].Total.Add(costs[id])
		t.All.Total.Add(costs[id])
	}
	slices.SortFunc(t.Tracks, func(a, b Track) int {
		return cmp.Or(cmp.Compare(b.Total.Period, a.Total.Period), cmp.Compare(a.PID, b.PID), cmp.Compare(a.TID, b.TID))
	})
	t.Omitted = max(0, len(t.Tracks)-options.Tracks)
	t.Tracks = t.Tracks[:len(t.Tracks)-t.Omitted]
	var rank query.Interner[int32]
	for _, track := range t.Tracks {
		rank.ID(track.PID)
	}
	slices.SortStableFunc(t.Tracks, func(a, b Track) int { return cmp.Compare(rank.ID(a.PID), rank.ID(b.PID)) })

	kept, trackOf := map[identity]*Track{}, make([]*Track, len(threads))
	for i := range t.Tracks {
		track := &t.Tracks[i]
		track.Periods, kept[identity{track.PID, track.TID}] = make([]uint64, options.Columns), track
	}
	for id, thread := range threads {
		trackOf[id] = kept[identity{thread.PID, thread.TID}]
	}
	return trackOf
}

// axis cuts the nanoseconds [from, to] into columns.
type axis struct{ from, to, columns uint64 }

func (a axis) length() uint64 { return max(a.to-a.from, a.to-a.from+1) }

// scale returns value*by/over without overflow, and whether that was rounded down. value must not exceed over.
func scale(value, by, over uint64) (uint64, bool) {
	high, low := bits.Mul64(value, by)
	quotient, remainder := bits.Div64(high, low, over)
	return quotient, remainder != 0
}

func (a axis) column(time uint64) uint64 {
	column, _ := scale(time-a.from, a.columns, a.length())
	return min(column, a.columns-1)
}

// start returns the first nanosecond of a column.
func (a axis) start(column uint64) uint64 {
	offset, rounded := scale(column, a.length(), a.columns)
	if rounded {
		offset++
	}
	return a.from + offset
}

// spread adds an instant's period to its column, or to each column its part of a wait.
func (a axis) spread(columns []uint64, first, last, period uint64) {
	if first == last {
		columns[a.column(first)] += period
		return
	}
	a.eachColumn(first, last+1, func(column, time uint64) { columns[column] += time })
}
