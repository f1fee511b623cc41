package perf

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// Notices implements source.Noticer.
func (r *Recording) Notices() []source.Notice {
	file, processOf := r.file, map[int32]int32{}
	thread := func(pid, tid int32, moment uint64) profile.Thread {
		name, _, _ := r.history.names[tid].at(moment)
		return profile.Thread{PID: pid, TID: tid, Name: cmp.Or(name, nameless(tid))}
	}
	var notices []source.Notice
	for i := range file.Changes {
		c := &file.Changes[i]
		pid, tid := c.PID, c.TID
		if processOf[tid] = pid; c.Kind == perfdata.Forked {
			pid, tid = c.ParentPID, c.ParentTID
		}
		notices = append(notices, source.Notice{Time: c.Time, Thread: thread(pid, tid, r.history.moment(c.Time, c.Position)), Change: c})
	}
	for i := range file.Switches {
		s := &file.Switches[i]
		notices = append(notices, source.Notice{Time: s.Time, Thread: thread(s.PID, s.TID, s.Time), Switch: s})
	}
	for _, exit := range file.Exits {
		notices = append(notices, source.Notice{Time: exit.Time, Thread: thread(cmp.Or(processOf[exit.TID], exit.TID), exit.TID, exit.Time), IsExit: true})
	}
	slices.SortStableFunc(notices, func(a, b source.Notice) int { return cmp.Compare(a.Time, b.Time) })
	return notices
}
