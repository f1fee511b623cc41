package query

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/profile"
)

// Schedule says when each thread ran and waited. It covers the whole recording, whatever the filter.
type Schedule struct {
	Lives []Life // by process and thread
	// samples has the recorded times and periods, which a derived event replaces.
	samples *profile.Samples
	gaps    profile.Gaps
}

// Life is one thread, under all of its names. It ran from First to Last, except during its waits and the profile's gaps.
type Life struct {
	PID, TID    int32
	First, Last uint64
	// Rows of the samples, each list in the order of time.
	Waits   []int
	Wakeups []int // of this thread, by others
	OnCPU   []int
}

// WaitEvent returns the event whose samples are waits. Those of perf's own --off-cpu have no times.
func (s *Subject) WaitEvent() (profile.EventID, bool) {
	id := slices.IndexFunc(s.Events, func(e profile.Event) bool { return e.Name == profile.OffCPUEvent })
	return profile.EventID(id), id >= 0
}

// onCPUEvent returns the event that best stands for time on a CPU.
func (s *Subject) onCPUEvent() (profile.EventID, bool) {
	id := slices.IndexFunc(s.Events, func(e profile.Event) bool {
		isSampled := e.Frequency > 0 || e.FixedPeriod > 1
		return isSampled && !e.IsTracepoint && !e.IsRedundant && !e.Total.IsZero()
	})
	return profile.EventID(id), id >= 0
}

func (s *Subject) hasTimedWaits() bool {
	event, ok := s.WaitEvent()
	return ok && s.Events[event].IsInterval
}

// Schedule returns the lives of the threads. It has none if the recording has no context switches.
func (s *Subject) Schedule() *Schedule { return s.Whole().schedule() }

func (s *Subject) newSchedule() *Schedule {
	schedule := &Schedule{samples: &s.Samples, gaps: s.Gaps}
	if !s.hasTimedWaits() {
		return schedule
	}
	waits, _ := s.WaitEvent()
	onCPU, hasOnCPU := s.onCPUEvent()
	byTID := map[int32]*Life{}
	lifeOf := func(tid int32) *Life {
		if byTID[tid] == nil {
			byTID[tid] = &Life{TID: tid}
		}
		return byTID[tid]
	}
	for row, event := range s.Samples.Event {
		switch thread := &s.Threads[s.Samples.Thread[row]]; {
		case event == waits:
			life := lifeOf(thread.TID)
			life.PID, life.Waits = thread.PID, append(life.Waits, row)
		case event == onCPU && hasOnCPU && thread.TID > 0: // thread 0 is a CPU with nothing to do
			life := lifeOf(thread.TID)
			life.PID, life.OnCPU = thread.PID, append(life.OnCPU, row)
		case s.Samples.Scheduling != nil && s.Samples.Scheduling[row].IsWakeup():
			life := lifeOf(s.Samples.Scheduling[row].Woken)
			life.Wakeups = append(life.Wakeups, row)
		}
	}
	for _, life := range byTID {
		if len(life.Waits)+len(life.OnCPU) > 0 {
			schedule.order(life)
			schedule.Lives = append(schedule.Lives, *life)
		}
	}
	slices.SortFunc(schedule.Lives, func(a, b Life) int { return cmp.Or(cmp.Compare(a.PID, b.PID), cmp.Compare(a.TID, b.TID)) })
	return schedule
}

// order sorts a life's rows, and finds its ends.
func (s *Schedule) order(life *Life) {
	times := s.samples.Time
	for _, rows := range [...][]int{life.Waits, life.Wakeups, life.OnCPU} {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
	}
	life.First = ^uint64(0)
	if rows := life.OnCPU; len(rows) > 0 {
		life.First, life.Last = times[rows[0]], times[rows[len(rows)-1]]+1
	}
	if rows := life.Waits; len(rows) > 0 {
		_, end := s.Span(rows[len(rows)-1])
		life.First, life.Last = min(life.First, times[rows[0]]), max(life.Last, end)
	}
}

// Span returns when the wait in a row began and ended.
func (s *Schedule) Span(wait int) (start, end uint64) {
	start = s.samples.Time[wait]
	return start, start + min(s.samples.Period[wait], ^start)
}

// Parallelism is how many threads were active at each moment.
type Parallelism struct {
	// Counts[i] holds from Times[i] until the next time. The last count is 0.
	Times  []uint64
	Counts []int
}

// At returns the count at the time of a sample, whose own thread makes it at least 1.
func (p *Parallelism) At(time uint64) int {
	i := sort.Search(len(p.Times), func(i int) bool { return p.Times[i] > time })
	if i == 0 {
		return 1
	}
	return max(1, p.Counts[i-1])
}

// Running counts the threads that were on a CPU, as perf does.
func (s *Schedule) Running() *Parallelism { return s.Count(s.Lives, s.Span) }

// Count counts the threads that were alive and outside the part of each wait that inactive returns.
func (s *Schedule) Count(lives []Life, inactive func(wait int) (start, end uint64)) *Parallelism {
	type change struct {
		time uint64
		by   int
	}
	var changes []change
	for i := range lives {
		life := &lives[i]
		changes = append(changes, change{life.First, +1}, change{life.Last, -1})
		for _, wait := range life.Waits {
			start, end := inactive(wait)
			changes = append(changes, change{start, -1}, change{end, +1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.time, b.time) })
	p, count := &Parallelism{}, 0
	for i, c := range changes {
		count += c.by
		if i+1 == len(changes) || changes[i+1].time != c.time {
			p.Times, p.Counts = append(p.Times, c.time), append(p.Counts, max(0, count))
		}
	}
	return p
}

// TimeInScope returns how much of [start, end) was recorded, and lies within the filter's times.
func (v *View) TimeInScope(start, end uint64) (time uint64) {
	times := scope{times: v.scope.times}
	for part := range v.Gaps.Recorded(start, end) {
		within, _ := times.weigh(&profile.Event{IsInterval: true}, part.Start, part.End-part.Start, 0)
		time += within
	}
	return time
}

// KeepsThread reports whether the filter keeps the samples of a thread.
func (v *View) KeepsThread(thread profile.ThreadID) bool { return v.threads[thread] }
