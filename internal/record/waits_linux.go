package record

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/profile"
)

// This file records why threads wait, and who ends their waits.

// waitStackCopy is the default at a switch or a wakeup. The kernel sets the whole size aside in the
// ring for each, and they can come a hundred times as often as samples. The code that waits is near the top.
const waitStackCopy = 8192

// addWaitCounters adds what --off-cpu needs beside the records of switches.
func (p *planner) addWaitCounters(counters []*counter) ([]*counter, error) {
	if p.graph.Method == NoStacks {
		return counters, nil
	}
	if p.userOnly {
		p.Warn("off-CPU time will have no stacks, and so no kinds of wait, locks or wakers: they need " + p.system.paranoidRemedy(1))
		return counters, nil
	}
	if !slices.ContainsFunc(counters, (*counter).samplesEverySwitch) {
		switches, err := p.prepareEveryHit("context-switches", "context-switches")
		if err != nil {
			return nil, err
		}
		switch p.arch {
		case arch.AMD64:
			switches.SampleType |= perfdata.SampleRegsUser
			switches.UserRegisters |= 1 << amd64DI // the lock of a futex
		case arch.ARM64:
			switches.UserRegisters |= 1 << arm64X0
		}
		counters = append(counters, switches)
	}
	wakers, err := p.wakerCounters()
	if err != nil {
		p.Warn(fmt.Sprintf("waits will have no wakers, and their time in the run queue will count as blocked: %v", err))
	}
	return append(counters, wakers...), nil
}

func (p *planner) prepareEveryHit(event, name string) (*counter, error) {
	found, err := p.prepare(Group{{Name: event, Terms: "period=1"}})
	if err != nil {
		return nil, err
	}
	c := found[0]
	c.Name = name
	if p.CallGraph == (CallGraph{}) {
		c.UserStackSize = waitStackCopy
	}
	return c, nil
}

// wakerCounters sees a wakeup twice. A counter in the recorded threads takes the waker's stack.
// One on the whole machine sees the wakeups that come from elsewhere, such as a timer on an idle CPU.
func (p *planner) wakerCounters() ([]*counter, error) {
	const tracepoint = "sched:sched_waking"
	inThreads, err := p.prepareEveryHit(tracepoint, profile.WakersEvent)
	if err != nil {
		return nil, err
	}
	if p.SystemWide {
		return []*counter{inThreads}, nil
	}
	everywhere := new(*inThreads)
	everywhere.Name, everywhere.everywhere = profile.WakeupsEvent, true
	everywhere.Flags &^= perfdata.FlagInherit | perfdata.FlagDisabled | perfdata.FlagEnableOnExec
	everywhere.Flags |= perfdata.FlagExcludeUserCallchain // what other programs do is theirs
	everywhere.dropUserState()
	counters := []*counter{inThreads, everywhere}
	if p.system.isInPIDNamespace() {
		// A payload names the woken thread as the host does. Any other tracepoint that it hits has both ids.
		ids, err := p.prepareEveryHit("sched:sched_switch", profile.ThreadIDsEvent)
		if err != nil {
			return nil, err
		}
		ids.dropUserState()
		ids.SampleType &^= perfdata.SampleCallchain
		counters = append(counters, ids)
	}
	return counters, nil
}

func (c *counter) dropUserState() {
	c.SampleType &^= perfdata.SampleRegsUser | perfdata.SampleStackUser
	c.UserRegisters, c.UserStackSize = 0, 0
}

func (s system) isInPIDNamespace() bool {
	const first = "pid:[4026531836]" // PROC_PID_INIT_INO, which is the same on every machine
	name, err := fs.ReadLink(s.FS, "proc/self/ns/pid")
	return err == nil && name != first
}

// wakeupFilter keeps, of the whole machine's wakeups, those of the recorded threads.
type wakeupFilter struct {
	writer      *perfdata.Writer
	system      system
	woken       perfdata.Field
	inNamespace bool

	recorded map[int32]bool // threads, as payloads number them
	named    map[int32]bool // wakers in other programs, as samples number them
	own      map[int32]bool // processes
	// Each CPU has a ring of its own, so a wakeup may be read before the first sign of
	// its thread. So wakeups wait here until all rings have been emptied.
	held []byte
}

// newWakeupFilter returns nil if no counter is on the whole machine.
func (r *recorder) newWakeupFilter() *wakeupFilter {
	i := slices.IndexFunc(r.sampler.counters, func(c *counter) bool { return c.everywhere })
	if i < 0 {
		return nil
	}
	name := r.sampler.counters[i].event.Name
	f := &wakeupFilter{
		writer: r.writer, system: r.system, inNamespace: r.system.isInPIDNamespace(),
		recorded: map[int32]bool{}, named: map[int32]bool{}, own: map[int32]bool{},
	}
	f.woken, _ = perfdata.ParseTraceFormat(name, string(r.system.traceFormat(name))).Field("pid")
	return f
}

// add tells the filter of a recorded thread.
func (f *wakeupFilter) add(pid, tid int32) {
	f.own[pid] = true
	if !f.inNamespace {
		f.recorded[tid] = true
	}
}

func (f *wakeupFilter) take(record []byte) {
	switch s := f.writer.Peek(record); {
	case s == nil:
	case s.Event.Name == profile.WakeupsEvent:
		f.held = append(f.held, record...)
		return
	case s.Event.Name == profile.WakersEvent:
		// Some kernels also give a thread's counter the wakeups of that thread, with a copy of a stranger's stack.
		if !f.own[s.PID] {
			return
		}
	default:
		f.add(s.PID, s.TID)
		if global, ok := s.TracedThread(wire.LittleEndian); ok {
			f.recorded[global] = true
		}
	}
	f.writer.Copy(record)
}

// endRound writes or drops the wakeups that were held.
func (f *wakeupFilter) endRound() {
	for rest := f.held; len(rest) > 0; {
		record := rest[:wire.LittleEndian.U16(rest[6:])]
		rest = rest[len(record):]
		if s := f.writer.Peek(record); f.recorded[int32(f.woken.Read(s.Raw, wire.LittleEndian))] {
			if !s.InInterrupt() {
				f.name(s.PID, s.TID)
			}
			f.writer.Copy(record)
		}
	}
	f.held = f.held[:0]
}

// name writes the name of a waker in another program.
func (f *wakeupFilter) name(pid, tid int32) {
	if f.named[tid] || f.own[pid] || tid <= 0 {
		return
	}
	f.named[tid] = true
	if name := f.system.bytes(procPath(int(tid), "comm")); len(name) > 0 {
		f.writer.Name(pid, tid, strings.TrimSuffix(string(name), "\n"))
	}
}

// drain copies what is in the rings now.
func (r *recorder) drain() {
	if r.wakeups == nil {
		r.sampler.drain(r.writer.Copy)
		return
	}
	r.sampler.drain(r.wakeups.take)
	r.wakeups.endRound()
}
