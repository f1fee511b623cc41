package record

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// The defaults keep to the data rate of perf's --call-graph dwarf, and spend it on
// stacks four times as deep.
const (
	perfFrequency      = 4000
	stackCopyFrequency = 999
	defaultStackCopy   = 32768
)

// planner works out the counters of a recording, by asking the kernel what it accepts.
type planner struct {
	*Options
	system system
	arch   *arch.Arch // nil if it is not known
	cpus   []int
	// try opens an event on a CPU and closes it again.
	try func(r *perfdata.Request, cpu int) error

	graph    CallGraph
	userOnly bool
	// lostInheritance says that a counter will not pass on to new threads and children, though it should.
	lostInheritance bool
	notes           []string // on the choices made
}

// dummyEvent returns the least that can be asked of the kernel: it counts nothing.
func dummyEvent() *perfdata.Request {
	return &perfdata.Request{Attr: perfdata.Attr{
		Type: perfdata.TypeSoftware, Config: perfdata.SoftwareDummy, Period: 1,
		Flags: perfdata.FlagDisabled | perfdata.FlagExcludeKernel | perfdata.FlagExcludeHypervisor,
	}}
}

// accepts tries a harmless event with one change.
func (p *planner) accepts(change func(*perfdata.Request)) bool {
	r := dummyEvent()
	change(r)
	return p.try(r, p.cpus[0]) == nil
}

func (p *planner) acceptsClock(clock int32) bool {
	return p.accepts(func(r *perfdata.Request) {
		r.Flags |= perfdata.FlagUseClock
		r.Clock = clock
	})
}

// plan returns the counters to open. Each has been tried alone.
func (p *planner) plan() ([]*counter, error) {
	if err := p.try(dummyEvent(), p.cpus[0]); err != nil {
		return nil, p.system.explainRefusal(err, nil, p.Options)
	}
	if p.Clock != nil && !p.acceptsClock(*p.Clock) {
		return nil, fmt.Errorf("the kernel cannot time events by clock %d; use -k monotonic", *p.Clock)
	}
	p.userOnly = !p.accepts(func(r *perfdata.Request) { r.Flags &^= perfdata.FlagExcludeKernel })
	p.graph = cmp.Or(p.CallGraph, CallGraph{Method: StackCopies, Size: defaultStackCopy})
	if p.Branches != 0 && p.CallGraph.Method == "" {
		p.graph = CallGraph{Method: NoStacks} // branch records are read in great numbers, and stack copies would crowd them out
	}
	if p.graph.Method == StackCopies && generalRegisters(p.arch) == 0 {
		return nil, fmt.Errorf("stack copies cannot be recorded on %s; use --call-graph fp", runtime.GOARCH)
	}

	counters, err := p.sampledCounters()
	if err != nil {
		return nil, err
	}
	if err := p.checkBranches(counters); err != nil {
		return nil, err
	}
	p.explainPrecision(counters)
	if p.lostInheritance {
		p.Warn("threads and children that start during the recording will not be sampled, since before Linux 6.12 they cannot inherit a group with :S; " +
			"to include them, record with -a or leave out :S")
	}
	if p.userOnly {
		p.notes = append(p.notes, "user space only, since the kernel needs "+p.system.paranoidRemedy(1))
	}
	if p.OffCPU {
		if counters, err = p.addWaitCounters(counters); err != nil {
			return nil, err
		}
	}
	return p.addTracking(counters)
}

func (c *counter) samplesEverySwitch() bool {
	countsSwitches := c.event.Name == "sched:sched_switch" || c.isSoftware(perfdata.SoftwareContextSwitches)
	return countsSwitches && c.Period == 1 && !c.Flags.Has(perfdata.FlagFrequency)
}

// defaultEvent is precise only without stacks. A PMU notes a precise address when the event
// happens, but the kernel takes the stack at the interrupt that follows, and by then the
// program may have called or returned.
func (p *planner) defaultEvent() Event {
	// AMD takes precise samples with another unit than the one that keeps branches.
	if p.graph.Method == NoStacks && p.Branches == 0 {
		return Event{Name: "cycles", Modifiers: "P"}
	}
	return Event{Name: "cycles"}
}

func (p *planner) sampledCounters() ([]*counter, error) {
	if len(p.Events) == 0 {
		counters, err := p.prepare(Group{p.defaultEvent()})
		if err == nil || p.graph.Method == BranchRecords || p.Branches != 0 {
			return counters, err
		}
		p.notes = []string{"a timer, since no PMU here samples cycles"}
		return p.prepare(Group{{Name: "cpu-clock"}})
	}
	var all []*counter
	for _, group := range p.Events {
		counters, err := p.prepare(group)
		if err != nil {
			return nil, err
		}
		all = append(all, counters...)
	}
	return all, nil
}

// prepare returns the counters of a group, in a form that the kernel accepts.
func (p *planner) prepare(group Group) ([]*counter, error) {
	found, err := p.system.lookUp(group)
	if err != nil {
		return nil, err
	}
	var counters []*counter
	for _, c := range found {
		if c.cpus == nil {
			c.cpus = p.cpus
		}
		c.cpus = slices.DeleteFunc(slices.Clone(c.cpus), func(cpu int) bool { return !slices.Contains(p.cpus, cpu) })
		if len(c.cpus) == 0 {
			continue
		}
		p.applyModifiers(c)
		p.chooseFields(c)
		if err := p.negotiate(c); err != nil {
			return nil, p.system.explainRefusal(err, c, p.Options)
		}
		c.Name = cmp.Or(c.label, c.event.String())
		counters = append(counters, c)
	}
	if len(counters) == 0 {
		return nil, fmt.Errorf("none of the chosen CPUs counts %s; choose others with -C", group[0])
	}
	// The kernel demands that the members of a group agree on this.
	if slices.ContainsFunc(counters, p.failsToInherit) {
		p.lostInheritance = true
		for _, c := range counters {
			c.Flags &^= perfdata.FlagInherit
		}
	}
	return counters, nil
}

func (p *planner) failsToInherit(c *counter) bool {
	return p.followsChildren() && !c.Flags.Has(perfdata.FlagInherit)
}

// addTracking has one counter, which must be on every CPU and in every thread, report mappings, names and switches.
func (p *planner) addTracking(counters []*counter) ([]*counter, error) {
	if p.graph.Method == BranchRecords && !slices.ContainsFunc(counters, func(c *counter) bool { return c.BranchSampleType != 0 }) {
		return nil, errors.New("--call-graph lbr needs a hardware event; use -e cycles, or --call-graph dwarf")
	}
	tracker := counters[0]
	if len(tracker.cpus) < len(p.cpus) || p.failsToInherit(tracker) || p.Delay > 0 {
		dummy, err := p.prepare(Group{{Name: "dummy", Terms: "period=1", Modifiers: "u"}})
		if err != nil {
			return nil, err
		}
		tracker = dummy[0]
		tracker.Name = "dummy:u"
		if p.samplesCommand() {
			tracker.Flags |= perfdata.FlagEnableOnExec // even with a delay
		}
		counters = append(counters, tracker)
	}
	tracker.Flags |= perfdata.FlagMmap | perfdata.FlagMmap2 | perfdata.FlagComm | perfdata.FlagCommExec | perfdata.FlagTask
	if p.graph.Method == StackCopies || p.DataAddresses {
		tracker.Flags |= perfdata.FlagMmapData // perf's unwinder finds .eh_frame through its mapping
	}
	if p.OffCPU || p.Switches {
		tracker.Flags |= perfdata.FlagContextSwitch
	}
	for _, recent := range [...]perfdata.Flags{perfdata.FlagBuildID, perfdata.FlagKernelSymbols} {
		if p.accepts(func(r *perfdata.Request) { r.Flags |= recent }) {
			tracker.Flags |= recent
		}
	}
	return counters, nil
}
