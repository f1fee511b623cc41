package perf

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

const (
	switchTracepoint = "sched:sched_switch"
	// wakingTracepoint is hit by the waker. wakeupTracepoint, all that Linux had before 4.3,
	// can be hit a moment later on the woken thread's CPU, and then looks like an interrupt.
	wakingTracepoint = "sched:sched_waking"
	wakeupTracepoint = "sched:sched_wakeup"
)

func isTracepoint(e *perfdata.Event, name string) bool {
	return e.Format != nil && e.Format.Name == name
}

// schedTracepoints reads the payloads of the scheduler's tracepoints.
type schedTracepoints struct {
	order wire.Order

	switches    *perfdata.Event // nil unless every switch is sampled
	next, state perfdata.Field
	wakeups     []*perfdata.Event
	woken       perfdata.Field

	// A payload numbers threads as the host does, and a sample as the recorder's container does.
	localIDs    map[int32]int32
	inContainer bool
}

func findSchedTracepoints(file *perfdata.File) *schedTracepoints {
	t := &schedTracepoints{order: file.Order, localIDs: map[int32]int32{}}
	if events := everyHitOf(file, switchTracepoint); len(events) > 0 {
		var hasNext, hasState bool
		t.next, hasNext = events[0].Format.Field("next_pid")
		t.state, hasState = events[0].Format.Field("prev_state")
		if hasNext && hasState {
			t.switches = events[0]
		}
	}
	if t.wakeups = everyHitOf(file, wakingTracepoint); len(t.wakeups) == 0 {
		t.wakeups = everyHitOf(file, wakeupTracepoint)
	}
	if len(t.wakeups) > 0 {
		t.woken, _ = t.wakeups[0].Format.Field("pid")
	}
	return t
}

// everyHitOf returns the events that sample each hit of a tracepoint.
func everyHitOf(file *perfdata.File, name string) []*perfdata.Event {
	return slices.DeleteFunc(slices.Clone(file.Events), func(e *perfdata.Event) bool {
		return !isTracepoint(e, name) || e.Period != 1 || e.Flags.Has(perfdata.FlagFrequency) || !e.SampleType.Has(perfdata.SampleRaw)
	})
}

// learn takes the ids that some threads have in samples, by those that they have in payloads.
func (t *schedTracepoints) learn(localIDs map[int32]int32) {
	for global, local := range localIDs {
		t.localIDs[global] = local
		t.inContainer = t.inContainer || global != local
	}
}

// local returns 0 for a thread that lies outside the container, or that never hit a tracepoint in it.
func (t *schedTracepoints) local(global int32) int32 {
	if t.inContainer {
		return t.localIDs[global]
	}
	return global
}

// wakeupOf returns the zero value for any other sample. t may be nil.
func (t *schedTracepoints) wakeupOf(s *perfdata.Sample) profile.Scheduling {
	if t == nil || !slices.Contains(t.wakeups, s.Event) {
		return profile.Scheduling{}
	}
	wakeup := profile.Scheduling{Kind: profile.Wakeup, Woken: t.local(int32(t.woken.Read(s.Raw, t.order)))}
	switch {
	case s.InInterrupt():
		wakeup.Kind = profile.InterruptWakeup
	case s.InSoftIRQ():
		wakeup.Kind = profile.SoftIRQWakeup
	}
	return wakeup
}

// tracedSwitch is a hit of sched_switch.
type tracedSwitch struct {
	out      step
	from, to int32 // as the payload numbers them
}

// The bits of prev_state.
const (
	// stateNotRunnable holds all states in which a thread cannot run. The higher bits only mark a preemption.
	stateNotRunnable = 0xff
	stateDead        = 0x10 | 0x20 // EXIT_DEAD and EXIT_ZOMBIE
)

func (t *schedTracepoints) switchOf(s *perfdata.Sample) tracedSwitch {
	out := step{kind: switchedOut, why: profile.Blocked, time: s.Time, pid: s.PID, tid: s.TID, cpu: s.CPU}
	switch state := t.state.Read(s.Raw, t.order); {
	case state&stateNotRunnable == 0:
		out.why = profile.Preempted
	case state&stateDead != 0:
		out.kind = exited
	}
	from, _ := s.TracedThread(t.order)
	return tracedSwitch{out, from, int32(t.next.Read(s.Raw, t.order))}
}

// unknownProcess is the pid of a step whose thread only a payload names.
const unknownProcess = -1

// appendSteps appends nothing unless the switches are all those of their CPUs. A recording of one
// program has its threads leaving, but not coming back, since that happens in another's name.
func (t *schedTracepoints) appendSteps(steps []step, switches []tracedSwitch) []step {
	if !formChains(switches) {
		return steps
	}
	processOf := map[int32]int32{}
	for _, s := range switches {
		processOf[s.out.tid] = s.out.pid
	}
	for _, s := range switches {
		if s.out.tid > 0 {
			steps = append(steps, s.out)
		}
		if next := t.local(s.to); next > 0 {
			steps = append(steps, step{kind: switchedIn, time: s.out.time, pid: cmp.Or(processOf[next], unknownProcess), tid: next, cpu: s.out.cpu})
		}
	}
	return steps
}

// formChains reports whether the thread that leaves a CPU is the one that came to it last. It sorts the switches.
func formChains(switches []tracedSwitch) bool {
	slices.SortFunc(switches, func(a, b tracedSwitch) int {
		return cmp.Or(cmp.Compare(a.out.cpu, b.out.cpu), cmp.Compare(a.out.time, b.out.time))
	})
	var whole, broken int
	for i := 1; i < len(switches); i++ {
		switch earlier, later := &switches[i-1], &switches[i]; {
		case earlier.out.cpu != later.out.cpu:
		case earlier.to == later.from:
			whole++
		default:
			broken++
		}
	}
	const wholeForEachBroken = 20 // a full buffer breaks a chain now and then
	return whole > wholeForEachBroken*broken
}
