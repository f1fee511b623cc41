package perf

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// wait is an interval that a thread spent off the CPU. The file holds only the context
// switches at its two ends; pairing them is in switches.go.
type wait struct {
	start, length uint64
	pid, tid      int32
	cpu           int32 // -1 if unknown
	kind          profile.SchedulingKind
	// hasSample tells that a sample was taken as the thread left, which gives the wait its stack.
	hasSample bool
	sample    perfdata.Ref
}

// noBlock sorts after every block.
const noBlock = math.MaxInt

// block returns the block that holds the wait's sample.
func (w *wait) block() int {
	if !w.hasSample {
		return noBlock
	}
	return w.sample.Block()
}

// waits are the samples of an event that the file does not have, offcpu-time.
type waits struct {
	all   []wait // by block, so that the file is still read from front to back
	end   uint64 // of the last to end
	event *perfdata.Event

	tracepoints *schedTracepoints
	// standIns are the frames of waits that have no stack, by their kind.
	standIns [profile.Preempted + 1]profile.Location
}

// findWaits adds the waiting event to a recording that has context switches, as records or as a tracepoint.
func (r *Recording) findWaits(ctx context.Context) error {
	tracepoints := findSchedTracepoints(r.file)
	if !givesWaits(r.file, tracepoints) {
		return nil
	}
	sampler, hasRecords := switchSampler(r.file), len(r.file.Switches) > 0
	if sampler == nil && hasRecords && !marksPreemption(r.file.Header.KernelRelease) {
		header := &r.description.Header
		header.Warnings = append(header.Warnings, fmt.Sprintf("%s gives no %s: its context switches have no stacks, and Linux before 4.17 "+
			"does not say whether a thread blocked or was preempted; record with -e sched:sched_switch -g as well", header.Name, profile.OffCPUEvent))
		return nil
	}
	steps, covered := listSteps(ctx, r.file, sampler, tracepoints)
	if err := ctx.Err(); err != nil {
		return err
	}
	if found := pairSwitches(steps, covered); len(found) > 0 {
		r.addWaits(found, sampler)
		r.waits.tracepoints = tracepoints
	}
	return nil
}

func givesWaits(file *perfdata.File, tracepoints *schedTracepoints) bool {
	// perf adds switches to a hardware trace unasked, for its decoder.
	hasOwnSwitches := (len(file.Switches) > 0 || tracepoints.switches != nil) && !file.Header.HardwareTrace
	hasEventAlready := slices.ContainsFunc(file.Events, func(e *perfdata.Event) bool { return e.Name == profile.OffCPUEvent })
	return hasOwnSwitches && file.Timed && !hasEventAlready && len(file.Events) < perfdata.MaxEvents
}

func marksPreemption(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err != nil || major > 4 || major == 4 && minor >= 17
}

// switchSampler returns the event that takes a stack as a thread leaves the CPU, or nil.
// The tracepoint comes first, since perf samples every hit of it by default.
func switchSampler(file *perfdata.File) (found *perfdata.Event) {
	for _, e := range file.Events {
		switch {
		case !e.SampleType.Has(perfdata.SampleCallchain|perfdata.SampleStackUser) || e.ReadsCounters():
		case e.Name == switchTracepoint || isTracepoint(e, switchTracepoint):
			return e
		case e.Type == perfdata.TypeSoftware && e.Config == perfdata.SoftwareContextSwitches:
			found = e
		}
	}
	return found
}

func (r *Recording) addWaits(found []wait, sampler *perfdata.Event) {
	attr := perfdata.Attr{
		Type: perfdata.TypeSoftware, Config: perfdata.SoftwareContextSwitches, Period: 1,
		SampleType: perfdata.SampleTID | perfdata.SampleTime | perfdata.SamplePeriod,
	}
	if sampler != nil {
		attr.SampleType |= sampler.SampleType & (perfdata.SampleCallchain | perfdata.SampleStackUser)
		attr.UserStackSize = sampler.UserStackSize
	}
	if found[0].cpu >= 0 {
		attr.SampleType |= perfdata.SampleCPU
	}
	d := &r.description
	id := len(d.Events)
	event := DescribeEvent(profile.OffCPUEvent, &attr, &attr)
	event.Leader, event.IsInterval = profile.EventID(id), true
	d.Events = append(d.Events, event)
	d.PerfEvents = append(d.PerfEvents, &source.PerfEvent{Attr: attr})

	slices.SortStableFunc(found, func(a, b wait) int { return cmp.Compare(a.block(), b.block()) })
	r.waits = waits{all: found, event: &perfdata.Event{Attr: attr, Index: id, Leader: id, Name: event.Name}}
	for kind, name := range [...]string{profile.NotScheduling: profile.WaitedBefore, profile.Blocked: profile.BlockedNoStack, profile.Preempted: profile.PreemptedNoStack} {
		r.waits.standIns[kind] = profile.Location{Module: r.history.modules.AddMarker(name).ID}
	}
	for i := range found {
		r.waits.end = max(r.waits.end, found[i].start+found[i].length)
	}
}

// byBlock yields the runs of waits whose samples lie in one block.
func (ws *waits) byBlock() iter.Seq[[]wait] {
	return func(yield func([]wait) bool) {
		for rest := ws.all; len(rest) > 0; {
			count := 1
			for count < len(rest) && rest[count].block() == rest[0].block() {
				count++
			}
			if !yield(rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// read makes s the sample that stands for a wait. It fails if the file has been rewritten since it was indexed.
func (ws *waits) read(w *wait, window *perfdata.Window, s *perfdata.Sample) bool {
	if !w.hasSample {
		*s = perfdata.Sample{Sampler: ws.event, PID: w.pid, TID: w.tid, CPU: w.cpu}
	} else if !window.SampleAt(w.sample, s) {
		return false
	}
	s.Event, s.Time, s.Period = ws.event, w.start, w.length
	return true
}

// resolve is read, and has the resolver resolve the sample.
func (ws *waits) resolve(w *wait, r *resolver, s *perfdata.Sample) bool {
	switch {
	case !ws.read(w, r.window, s):
		return false
	case w.hasSample:
		r.resolve(s)
	default:
		r.resolveAs(s, ws.standIns[w.kind])
	}
	return true
}
