package perf

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// step is something that happened to a thread, and that bears on its waits.
type step struct {
	time     uint64
	pid, tid int32
	cpu      int32
	sample   perfdata.Ref // if it was sampled
	kind     stepKind
	why      profile.SchedulingKind // it was switched out
}

// stepKind also orders the steps of one instant.
type stepKind uint8

const (
	started stepKind = iota
	sampled          // by the event that takes a stack as a thread leaves the CPU
	switchedOut
	switchedIn
	exited
)

// span is the first and the last time that a recording knows of.
type span struct{ start, end uint64 }

func (s *span) include(time uint64) {
	if IsRealTime(time) {
		s.start, s.end = source.Earlier(s.start, time), max(s.end, time)
	}
}

// listSteps returns the steps of all threads, by thread and time. It also has the tracepoints learn the ids of threads.
func listSteps(ctx context.Context, file *perfdata.File, sampler *perfdata.Event, tracepoints *schedTracepoints) (steps []step, covered span) {
	var traced []tracedSwitch
	for _, found := range scanSamples(ctx, file, sampler, tracepoints) {
		steps = append(steps, found.sampled...)
		traced = append(traced, found.switches...)
		tracepoints.learn(found.localIDs)
		covered.include(found.covered.start)
		covered.include(found.covered.end)
	}
	steps = slices.Grow(steps, len(file.Switches)+2*len(traced)+len(file.Exits))
	steps = tracepoints.appendSteps(steps, traced)
	for _, s := range file.Switches {
		covered.include(s.Time)
		// The idle task is 0, and a thread that has been reaped is -1.
		if s.TID > 0 && s.Time != 0 {
			steps = append(steps, stepOf(s))
		}
	}
	for _, exit := range file.Exits {
		covered.end = max(covered.end, exit.Time)
		steps = append(steps, step{kind: exited, time: exit.Time, tid: exit.TID})
	}
	for i := range file.Changes {
		if c := &file.Changes[i]; c.Kind == perfdata.Forked || c.Kind == perfdata.Executed {
			covered.end = max(covered.end, c.Time)
			steps = append(steps, step{kind: started, time: c.Time, tid: c.TID})
		}
	}
	slices.SortFunc(steps, func(a, b step) int {
		if a.tid != b.tid {
			return cmp.Compare(a.tid, b.tid)
		}
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.kind, b.kind))
	})
	return steps, covered
}

func stepOf(s perfdata.Switch) step {
	result := step{kind: switchedIn, time: s.Time, pid: s.PID, tid: s.TID, cpu: s.CPU}
	if s.Out {
		result.kind, result.why = switchedOut, profile.Blocked
	}
	if s.Preempted {
		result.why = profile.Preempted
	}
	return result
}

// scannedBlock is what the samples of one block say about waits.
type scannedBlock struct {
	sampled  []step
	switches []tracedSwitch // only if the file has no records of switches
	localIDs map[int32]int32
	covered  span
}

func scanSamples(ctx context.Context, file *perfdata.File, sampler *perfdata.Event, tracepoints *schedTracepoints) []scannedBlock {
	blocks := make([]scannedBlock, len(file.Blocks))
	eachBlock(ctx, file, func(block int, reader *perfdata.Reader) {
		found := scannedBlock{localIDs: map[int32]int32{}}
		var s perfdata.Sample
		for reader.Next(&s) {
			found.covered.include(s.Time)
			if s.Event == sampler {
				found.sampled = append(found.sampled, step{kind: sampled, time: s.Time, tid: s.TID, sample: s.Ref})
			}
			if s.Event == tracepoints.switches && len(file.Switches) == 0 {
				found.switches = append(found.switches, tracepoints.switchOf(&s))
			}
			if global, ok := s.TracedThread(file.Order); ok && s.TID > 0 {
				found.localIDs[global] = s.TID
			}
		}
		blocks[block] = found
	})
	return blocks
}

// pairSwitches finds the waits in steps that are sorted by thread and time.
// A wait that is open at either end of the recording is cut off there.
func pairSwitches(steps []step, covered span) []wait {
	var waits []wait
	var thread threadState
	for i := range steps {
		s := &steps[i]
		switch s.kind {
		case started, exited:
			thread = threadState{exited: s.kind == exited}
		case sampled:
			thread.out, thread.sample = nil, s // it runs, so the end of any open wait was lost
		case switchedOut:
			// With several events, each writes its own copy of a switch, and the last one serves.
			if !thread.exited {
				thread.out = s
			}
		case switchedIn:
			if isFirst := i == 0 || steps[i-1].tid != s.tid; isFirst && s.pid != unknownProcess {
				thread.out = &step{time: covered.start, pid: s.pid, tid: s.tid, cpu: s.cpu}
			}
			waits = thread.endWait(waits, s.time)
		}
		if isLast := i+1 == len(steps) || steps[i+1].tid != s.tid; isLast {
			waits = thread.endWait(waits, covered.end)
			thread = threadState{}
		}
	}
	return waits
}

// threadState is what a thread's steps so far say about its next wait.
type threadState struct {
	sample, out *step
	exited      bool
}

// endWait appends the open wait, if there is one.
func (t *threadState) endWait(waits []wait, time uint64) []wait {
	if out := t.out; out != nil && time > out.time {
		w := wait{start: out.time, length: time - out.time, pid: out.pid, tid: out.tid, cpu: out.cpu, kind: out.why}
		if t.sample != nil {
			w.hasSample, w.sample = true, t.sample.sample
		}
		waits = append(waits, w)
	}
	t.sample, t.out = nil, nil
	return waits
}
