package perfdata

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// OffCPUEvent is perf's name for the event whose period is nanoseconds spent off the CPU.
const OffCPUEvent = "offcpu-time"

// WaitCause says why a thread left the CPU, for a wait that has no stack to show it.
type WaitCause uint8

// The causes.
const (
	Placed    WaitCause = iota // not such a wait
	Blocked                    // the thread could not go on
	Preempted                  // it could, but another was given the CPU
)

// turn is a step in the life of a thread.
type turn struct {
	time     uint64
	pid, tid int32
	cpu      int32
	sample   Ref // of a turnSampled
	kind     turnKind
	cause    WaitCause
}

// turnKind also orders the turns of one instant.
type turnKind uint8

const (
	turnStarted turnKind = iota
	turnSampled
	turnOut
	turnIn
	turnExited
)

// wait is an interval that a thread spent off the CPU.
type wait struct {
	turn
	length uint64
}

// noteSwitch takes in a switch or an exit. A CPU-wide switch also names the other
// thread, but that one has a record of its own.
func (s *scanner) noteSwitch(kind uint32, record []byte, misc uint16, time uint64) {
	order := s.file.Order
	if kind == recordExit {
		c := wire.NewCursor(record, order)
		c.Skip(recordHeaderSize + 8) // the process and its parent
		s.exits = append(s.exits, turn{kind: turnExited, time: time, tid: int32(c.U32())})
		return
	}
	l := s.file.trailerOf(record)
	ids := fromEnd(record, l.trailerTID)
	t := turn{kind: turnIn, cause: Blocked, time: time, pid: int32(order.U32(ids)), tid: int32(order.U32(ids[4:])), cpu: -1}
	if misc&miscSwitchOut != 0 {
		t.kind = turnOut
	}
	if misc&miscPreempted != 0 {
		t.cause = Preempted
	}
	if l.trailerCPU != 0 {
		t.cpu = int32(order.U32(fromEnd(record, l.trailerCPU)))
	}
	// The idle task is 0, and a thread that has been reaped is -1.
	if t.tid > 0 && time != 0 {
		s.switches = append(s.switches, t)
	}
}

// deriveWaits adds the waiting event to a recording that has context switches.
func (s *scanner) deriveWaits() {
	f := s.file
	// perf adds switches to a hardware trace unasked, for its decoder.
	if len(s.switches) == 0 || !f.Timed || f.Header.HardwareTrace || len(f.Events) == MaxEvents ||
		slices.ContainsFunc(f.Events, func(e *Event) bool { return e.Name == OffCPUEvent }) {
		return
	}
	source := f.switchStackEvent()
	if source == nil && !marksPreemption(f.Header.KernelRelease) {
		f.warnf("%s gives no %s: its context switches have no stacks, and Linux before 4.17 does not say whether a thread blocked or was preempted; record with -e sched:sched_switch -g as well",
			f.Name, OffCPUEvent)
		return
	}
	samples, end := f.switchSamples(source)
	turns := slices.Concat(s.switches, s.exits, samples)
	for i := range f.Changes {
		if c := &f.Changes[i]; c.Kind == Forked || c.Kind == Executed {
			turns = append(turns, turn{kind: turnStarted, time: c.Time, tid: c.TID})
		}
	}
	for i := range turns {
		end = max(end, turns[i].time)
	}
	slices.SortFunc(turns, func(a, b turn) int {
		if a.tid != b.tid {
			return cmp.Compare(a.tid, b.tid)
		}
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.kind, b.kind))
	})
	f.addWaits(source, pairTurns(turns, end))
}

func marksPreemption(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err != nil || major > 4 || major == 4 && minor >= 17
}

// switchStackEvent returns the event that takes a stack as a thread leaves the CPU, or nil.
// The tracepoint comes first, since perf samples every hit of it by default.
func (f *File) switchStackEvent() (found *Event) {
	for _, e := range f.Events {
		switch {
		case !e.SampleType.Has(SampleCallchain|SampleStackUser) || e.readsCounters():
		case e.Name == "sched:sched_switch" || e.Format != nil && e.Format.Name == "sched:sched_switch":
			return e
		case e.Type == TypeSoftware && e.Config == SoftwareContextSwitches:
			found = e
		}
	}
	return found
}

// switchSamples returns the samples of source, and the time of the last sample of any event.
func (f *File) switchSamples(source *Event) (samples []turn, end uint64) {
	found, ends := make([][]turn, len(f.Blocks)), make([]uint64, len(f.Blocks)+1)
	parallel.Each(len(f.Blocks), func(_, block int) {
		var s Sample
		for r := f.Samples(block); r.Next(&s); {
			if ends[block] = max(ends[block], s.Time); s.Event == source {
				found[block] = append(found[block], turn{kind: turnSampled, time: s.Time, tid: s.TID, sample: s.Ref})
			}
		}
		f.Blocks[block].Release()
	})
	return slices.Concat(found...), slices.Max(ends)
}

// pairTurns finds the waits in turns that are sorted by thread and time.
// A wait that is still open lasts until end.
func pairTurns(turns []turn, end uint64) []wait {
	var waits []wait
	var out, sampled *turn
	exited := false
	wake := func(time uint64) {
		if out != nil && time > out.time {
			waits = append(waits, wait{*out, time - out.time})
		}
		out, sampled = nil, nil
	}
	for i := range turns {
		switch t := &turns[i]; t.kind {
		case turnStarted, turnExited:
			out, sampled, exited = nil, nil, t.kind == turnExited
		case turnSampled:
			out, sampled = nil, t // it runs, so the end of any open wait was lost
		case turnOut:
			// With several events, each writes its own copy of a switch.
			if sampled != nil {
				t.sample, t.cause = sampled.sample, Placed
			}
			if !exited {
				out = t
			}
		case turnIn:
			wake(t.time)
		}
		if i+1 == len(turns) || turns[i+1].tid != turns[i].tid {
			wake(end)
			exited = false
		}
	}
	return waits
}

// addWaits appends the event and its blocks. A block of waits lies over the block
// that has their stacks, so that the file is still read from front to back.
func (f *File) addWaits(source *Event, waits []wait) {
	if len(waits) == 0 {
		return
	}
	event := &Event{Index: len(f.Events), Leader: len(f.Events), Name: OffCPUEvent, IsWaiting: true, Attr: Attr{
		Type: TypeSoftware, Config: SoftwareContextSwitches, Period: 1,
		SampleType: SampleTID | SampleTime | SamplePeriod,
	}}
	if source != nil {
		event.SampleType |= source.SampleType & (SampleCallchain | SampleStackUser)
		event.UserStackSize = source.UserStackSize
	}
	if waits[0].cpu >= 0 {
		event.SampleType |= SampleCPU
	}
	f.Events = append(f.Events, event)

	blocks := append(slices.Clone(f.Blocks), Block{blob: f.blobs[0]}) // the last for waits with no stack
	for _, w := range waits {
		block := &blocks[len(blocks)-1]
		if w.cause == Placed {
			block = &blocks[w.sample.block]
		}
		block.waits, f.WaitsEnd = append(block.waits, w), max(f.WaitsEnd, w.time+w.length)
	}
	for _, block := range blocks {
		if block.Samples = len(block.waits); block.Samples > 0 {
			f.Blocks = append(f.Blocks, block)
		}
	}
}

func (r *Reader) nextWait(s *Sample) bool {
	if int(r.next.offset) >= len(r.block.waits) {
		return false
	}
	w, event := &r.block.waits[r.next.offset], r.file.Events[len(r.file.Events)-1]
	if w.cause != Placed {
		*s = Sample{Sampler: event, Unplaced: w.cause, PID: w.pid, TID: w.tid, CPU: w.cpu}
	} else if !r.file.SampleAt(w.sample, s) {
		return false // the file has been rewritten since it was indexed
	}
	s.Event, s.Ref, s.Time, s.Period = event, r.next, w.time, w.length
	r.next.offset++
	return true
}
