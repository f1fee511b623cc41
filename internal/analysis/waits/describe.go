package waits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Description puts one wait in words. Equal ones compare equal.
type Description struct {
	Comm      string
	Kind      Kind
	IsHeldUp  bool
	Lock      string
	Site      Site // zero if the wait has no stack
	Waker     string
	WakerSite Site
}

// Describer describes the waits of a view. It is not safe for concurrent use.
type Describer struct {
	view  *query.View
	table *Table
	locks *LockNamer
	sites *siteReader
	// plainSites has the stacks as they are with no filter. A filter on code chooses waits, and must not drop the
	// stacks of their wakers. And whole stacks all end in the scheduler, which tells no wait or waker from another.
	plainSites *siteReader
}

// NewDescriber takes a view whose event is off-CPU time.
func NewDescriber(v *query.View) (*Describer, error) {
	table, err := Of(v)
	if err != nil {
		return nil, err
	}
	plain, err := v.Whole().View(v.Context(), query.Filter{Event: profile.OffCPUEvent, CodeFilter: query.CodeFilter{NoInline: v.Filter.NoInline}})
	if err != nil {
		return nil, err
	}
	locks, err := NewLockNamer(v)
	return &Describer{v, table, locks, newSiteReader(v), newSiteReader(plain)}, err
}

// Table returns the waits that it describes.
func (d *Describer) Table() *Table { return d.table }

// Describe returns the description of a wait that the view keeps.
func (d *Describer) Describe(w *Wait) Description {
	samples := &d.view.Samples
	return Description{
		Comm: d.view.Threads[samples.Thread[w.Row]].Name, Kind: w.kind, IsHeldUp: w.heldUp, Lock: d.locks.Name(w),
		Site: d.sites.first(samples.Stack[w.Row]), Waker: d.table.Waker(w), WakerSite: d.plainSites.first(d.wakerStack(w)),
	}
}

func (d *Describer) wakerStack(w *Wait) profile.StackID {
	if _, isThread := d.table.WakingThread(w); !isThread {
		return profile.NoStack
	}
	v := d.plainSites.view
	if stack := v.Samples.Stack[w.Wakeup]; !v.ModuleOf(v.Leaf(stack)).InKernel {
		return stack
	}
	return profile.NoStack // only the kernel's frames of another program's thread are recorded
}

// siteReader turns stacks into lines of source.
type siteReader struct {
	view    *query.View
	entries *query.EntryReader
	known   map[profile.LocationID]Site
}

func newSiteReader(v *query.View) *siteReader {
	return &siteReader{v, v.NewEntryReader(query.Detail{Inlined: v.Inlined(), Lines: true}), map[profile.LocationID]Site{}}
}

// at returns the sites of a location, innermost first.
func (r *siteReader) at(location profile.LocationID) (sites []Site) {
	for _, entry := range slices.Backward(r.entries.At(location)) {
		site := Site{Function: entry.Function, File: strings.Clone(entry.File), Line: entry.Line}
		if len(sites) == 0 || sites[len(sites)-1] != site { // a cold part repeats its function
			sites = append(sites, site)
		}
	}
	return sites
}

// withoutRuntime drops the library's functions that were inlined into the code that waits.
func withoutRuntime(sites []Site) []Site {
	return sites[max(0, slices.IndexFunc(sites, func(s Site) bool { return !query.IsRuntime(s.Function) })):]
}

func (r *siteReader) hasCode(stack profile.StackID) bool {
	return stack != profile.NoStack && r.view.ModuleOf(r.view.Leaf(stack)).Kind != module.Marker
}

func (r *siteReader) first(stack profile.StackID) Site {
	if !r.hasCode(stack) {
		return Site{}
	}
	location := r.view.Leaf(stack)
	site, known := r.known[location]
	if !known {
		site = withoutRuntime(r.at(location))[0]
		r.known[location] = site
	}
	return site
}

// call returns the instruction of a stack's first site.
func (r *siteReader) call(stack profile.StackID) query.Instruction {
	if !r.hasCode(stack) {
		return query.Instruction{}
	}
	return r.view.InstructionAt(r.view.Places()[r.view.Leaf(stack)])
}

func (r *siteReader) stack(stack profile.StackID) []Site {
	if !r.hasCode(stack) {
		return nil
	}
	sites := withoutRuntime(r.at(r.view.Leaf(stack)))
	for stack = r.view.Stacks[stack].Parent; stack != profile.NoStack; stack = r.view.Stacks[stack].Parent {
		sites = append(sites, r.at(r.view.Leaf(stack))...)
	}
	return sites
}

// Phrase says what a thread does, such as "waits for the lock cache_lock".
func Phrase(kind Kind, lock string) string {
	switch {
	case lock == KernelLock:
		return "waits for a lock in the kernel"
	case kind == Lock && lock != "":
		return "waits for the lock " + lock
	case kind == Condition && lock != "":
		return "waits on the condition " + lock
	case lock != "":
		return "waits on the futex " + lock
	}
	return map[Kind]string{
		Lock: "waits for a lock", Condition: "waits for another thread", IO: "waits for I/O", Sleep: "sleeps", Preempted: "waits for a CPU", Other: "is blocked",
	}[kind]
}

// notes say what the table lacks.
func (t *Table) notes() (notes []string) {
	s := t.whole
	event, _ := s.WaitEvent()
	hasWakeups := slices.ContainsFunc(s.Samples.Scheduling, profile.Scheduling.IsWakeup)
	const everyHit = "record with `hotlens record --off-cpu`, or give perf record -c 1 in place of -F, and its timer as -e cpu-clock/freq=999/"
	if !s.Events[event].IsInterval {
		notes = append(notes, "perf's own --off-cpu adds up the waits of each stack, so their number, the longest and the time that threads ran are unknown; "+
			"record with `hotlens record --off-cpu`")
	}
	switch {
	case !s.Events[event].HasStacks:
		notes = append(notes, "the waits have no stacks, so their kinds, places, locks and wakers are unknown, and all blocked time counts as idle; "+
			"record with `hotlens record --off-cpu` as root, or after `sudo sysctl kernel.perf_event_paranoid=1`")
	case isThinned(s.Events, "sched:sched_switch", "context-switches", "cs"):
		notes = append(notes, "only some context switches were sampled, so the other waits have no kind, place or lock, and count as idle; "+everyHit)
	case !hasWakeups && isThinned(s.Events, "sched:sched_waking", "sched:sched_wakeup"):
		notes = append(notes, "only some wakeups were sampled, so wakers are unknown, and the time from a wakeup to a CPU counts as blocked; "+everyHit)
	case !hasWakeups:
		notes = append(notes, "the recording has no wakeups, so wakers are unknown, and the time from a wakeup to a CPU counts as blocked; "+
			"record with `hotlens record --off-cpu` as root, or add -e sched:sched_waking to perf record")
	}
	if lost := max(s.Header.Losses.Records, s.Header.Losses.Samples); lost > 0 {
		notes = append(notes, fmt.Sprintf("%d records were lost, so some waits are missing, and count as running, and others are joined with the next; "+
			"record with a larger -m, or with --call-graph dwarf,2048", lost))
	}
	if slices.ContainsFunc(s.UsedModules(), (*module.Module).IsGo) {
		notes = append(notes, "a goroutine that waits for a mutex, a channel or the network does not block its thread, so for Go this shows only system calls, cgo, "+
			"preemption and threads with no work; for the rest, open Go's block or mutex profile (runtime.SetBlockProfileRate) with -i")
	}
	return notes
}

// isThinned reports whether one of some events was recorded, and none with a sample for each hit. perf's -F does that to all its events.
func isThinned(events []profile.Event, names ...string) (thinned bool) {
	for i := range events {
		e := &events[i]
		name, _, _ := strings.Cut(e.Name, "/")
		if !slices.ContainsFunc(names, func(wanted string) bool { return name == wanted || strings.HasPrefix(name, wanted+":") }) {
			continue
		}
		if e.Frequency == 0 && e.FixedPeriod <= 1 {
			return false
		}
		thinned = true
	}
	return thinned
}

// Notes say what the waits of a view's recording cannot show, and how to get it.
func Notes(v *query.View) []string {
	table, err := Of(v)
	if err != nil {
		return nil
	}
	return table.notes()
}
