package timeline

import (
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// States divides a thread's time off the CPU, in nanoseconds by column.
type States struct {
	Runnable, HeldUp, Idle []uint64
	// Longest is, by column, 1 plus the index in Timeline.Waits of the wait that covers most of it, or 0.
	Longest []int
}

// Wait is what a thread waited for in some columns.
type Wait struct {
	waits.Description
	WakerTID int32 // 0 unless a thread ended it
}

// AddStates gives the tracks their states. It takes a view whose event is off-CPU time, and the options that Build took.
func (t *Timeline) AddStates(v *query.View, options Options) error {
	describer, err := waits.NewDescriber(v)
	if err != nil {
		return err
	}
	type gathered struct {
		*States
		longest []*waits.Wait
		covered []uint64 // by that wait
	}
	columns := func() []uint64 { return make([]uint64, options.Columns) }
	byTID := map[int32]*gathered{}
	for i := range t.Tracks {
		states := &States{columns(), columns(), columns(), make([]int, options.Columns)}
		t.Tracks[i].States, byTID[t.Tracks[i].TID] = states, &gathered{states, make([]*waits.Wait, options.Columns), columns()}
	}
	axis, schedule := axis{options.From, options.To, uint64(options.Columns)}, v.Schedule()
	v.EachOf(v.MainEvent(), func(row int, _ profile.Cost) {
		track := byTID[v.Threads[v.Samples.Thread[row]].TID]
		if track == nil {
			return
		}
		w := describer.Table().At(row)
		start, end := schedule.Span(row)
		woken, blocked := max(start, end-w.Runnable), track.Idle
		if w.IsHeldUp() {
			blocked = track.HeldUp
		}
		axis.eachColumn(start, woken, func(column, time uint64) { blocked[column] += time })
		axis.eachColumn(woken, end, func(column, time uint64) { track.Runnable[column] += time })
		axis.eachColumn(start, end, func(column, time uint64) {
			if time > track.covered[column] {
				track.longest[column], track.covered[column] = w, time
			}
		})
	})
	var described query.Interner[Wait]
	for i := range t.Tracks {
		track := byTID[t.Tracks[i].TID]
		for column, w := range track.longest {
			if w != nil {
				waker, _ := describer.Table().WakingThread(w)
				track.Longest[column] = 1 + int(described.ID(Wait{describer.Describe(w), waker.TID}))
			}
		}
	}
	t.Waits = described.Values
	return nil
}

// eachColumn gives each column its part of the nanoseconds [start, end).
func (a axis) eachColumn(start, end uint64, visit func(column, time uint64)) {
	if start >= end || start > a.to || end <= a.from {
		return
	}
	first, last := max(start, a.from), min(end-1, a.to)
	column := a.column(first)
	for final := a.column(last); column < final; column++ {
		next := a.start(column + 1)
		visit(column, next-first)
		first = next
	}
	visit(column, last-first+1)
}
