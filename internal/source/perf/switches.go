package perf

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// step is something that happened to a thread, and that bears on its waits.
type step struct {
	time     uint64
	pid, tid int32
	cpu      int32
	sample   perfdata.Ref // if it was sampled
	kind     stepKind
	// preempted tells why it was switched out.
	preempted bool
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

// listSteps returns the steps of all threads, by thread and time, and the last time that the recording knows of.
func listSteps(ctx context.Context, file *perfdata.File, sampler *perfdata.Event) (steps []step, end uint64) {
	steps, end = listSamples(ctx, file, sampler)
	steps = slices.Grow(steps, len(file.Switches)+len(file.Exits))
	for _, s := range file.Switches {
		// The idle task is 0, and a thread that has been reaped is -1.
		if s.TID <= 0 || s.Time == 0 {
			continue
		}
		kind := switchedIn
		if s.Out {
			kind = switchedOut
		}
		steps = append(steps, step{kind: kind, time: s.Time, pid: s.PID, tid: s.TID, cpu: s.CPU, preempted: s.Preempted})
	}
	for _, exit := range file.Exits {
		steps = append(steps, step{kind: exited, time: exit.Time, tid: exit.TID})
	}
	for i := range file.Changes {
		if c := &file.Changes[i]; c.Kind == perfdata.Forked || c.Kind == perfdata.Executed {
			steps = append(steps, step{kind: started, time: c.Time, tid: c.TID})
		}
	}
	for i := range steps {
		end = max(end, steps[i].time)
	}
	slices.SortFunc(steps, func(a, b step) int {
		if a.tid != b.tid {
			return cmp.Compare(a.tid, b.tid)
		}
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.kind, b.kind))
	})
	return steps, end
}

// listSamples returns the samples of one event, and the time of the last sample of any.
func listSamples(ctx context.Context, file *perfdata.File, event *perfdata.Event) (samples []step, end uint64) {
	found, ends := make([][]step, len(file.Blocks)), make([]uint64, len(file.Blocks))
	parallel.Each(len(file.Blocks), func(_, block int) {
		if ctx.Err() != nil {
			return
		}
		var s perfdata.Sample
		for reader := file.Samples(block); reader.Next(&s); {
			ends[block] = max(ends[block], s.Time)
			if s.Event == event {
				found[block] = append(found[block], step{kind: sampled, time: s.Time, tid: s.TID, sample: s.Ref})
			}
		}
		file.Blocks[block].Release()
	})
	for _, last := range ends {
		end = max(end, last)
	}
	return slices.Concat(found...), end
}

// pairSwitches finds the waits in steps that are sorted by thread and time.
// A wait that is still open lasts until end.
func pairSwitches(steps []step, end uint64) []wait {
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
			waits = thread.endWait(waits, s.time)
		}
		if isLast := i+1 == len(steps) || steps[i+1].tid != s.tid; isLast {
			waits = thread.endWait(waits, end)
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
		w := wait{start: out.time, length: time - out.time, pid: out.pid, tid: out.tid, cpu: out.cpu, preempted: out.preempted}
		if t.sample != nil {
			w.hasSample, w.sample = true, t.sample.sample
		}
		waits = append(waits, w)
	}
	t.sample, t.out = nil, nil
	return waits
}
