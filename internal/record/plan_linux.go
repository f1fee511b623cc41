package record

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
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
	cpus   []int
	// try opens an event on a CPU and closes it again.
	try func(r *perfdata.Request, cpu int) error

	graph    CallGraph
	userOnly bool
	notes    []string // on the choices made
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

func (p *planner) plan() ([]*counter, error) {
	if err := p.try(dummyEvent(), p.cpus[0]); err != nil {
		return nil, p.system.explainRefusal(err, nil, p.Options)
	}
	if p.Clock != nil && !p.accepts(func(r *perfdata.Request) { r.Flags, r.Clock = r.Flags|perfdata.FlagUseClock, *p.Clock }) {
		return nil, fmt.Errorf("the kernel cannot time events by clock %d; use -k monotonic", *p.Clock)
	}
	p.userOnly = !p.accepts(func(r *perfdata.Request) { r.Flags &^= perfdata.FlagExcludeKernel })
	p.graph = cmp.Or(p.CallGraph, CallGraph{StackCopies, defaultStackCopy})
	if p.graph.Method == StackCopies && userRegisters() == 0 {
		return nil, fmt.Errorf("stack copies cannot be recorded on %s; use --call-graph fp", runtime.GOARCH)
	}

	counters, err := p.sampledCounters()
	if err != nil {
		return nil, err
	}
	if p.userOnly {
		p.notes = append(p.notes, "user space only, since the kernel needs "+p.system.paranoidRemedy(1))
	}
	switch {
	case !p.OffCPU || p.graph.Method == NoStacks:
	case p.userOnly:
		p.Warn("off-CPU time will have no stacks: they need " + p.system.paranoidRemedy(1))
	case !slices.ContainsFunc(counters, (*counter).samplesEverySwitch):
		switches, err := p.prepare(Group{{Name: "context-switches", Terms: "period=1"}})
		if err != nil {
			return nil, err
		}
		switches[0].Name, counters = "context-switches", append(counters, switches...)
	}
	return p.addTracking(counters)
}

func (c *counter) samplesEverySwitch() bool {
	return c.Period == 1 && !c.Flags.Has(perfdata.FlagFrequency) &&
		(c.event.Name == "sched:sched_switch" || c.Type == perfdata.TypeSoftware && c.Config == perfdata.SoftwareContextSwitches)
}

func (p *planner) sampledCounters() ([]*counter, error) {
	if len(p.Events) == 0 {
		counters, err := p.prepare(Group{{Name: "cycles", Modifiers: "P"}})
		if err == nil || p.graph.Method == BranchRecords {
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
		if c.cpus = slices.DeleteFunc(slices.Clone(c.cpus), func(cpu int) bool { return !slices.Contains(p.cpus, cpu) }); len(c.cpus) == 0 {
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
	return counters, nil
}

func (p *planner) applyModifiers(c *counter) {
	has := func(letters string) bool { return strings.ContainsAny(c.event.Modifiers, letters) }
	if p.userOnly && !has("ukh") {
		if c.event.Modifiers += "u"; c.label != "" {
			c.label += ":u"
		}
	}
	for flag, set := range map[perfdata.Flags]bool{
		perfdata.FlagExcludeUser: has("kh") && !has("u"), perfdata.FlagExcludeKernel: has("uh") && !has("k"),
		perfdata.FlagExcludeHypervisor: has("uk") && !has("h"), perfdata.FlagExcludeIdle: has("I"),
		perfdata.FlagExcludeHost: has("G") && !has("H"), perfdata.FlagExcludeGuest: !has("G"), perfdata.FlagPinned: has("D") && !c.follows,
		perfdata.FlagInherit: len(p.Threads) == 0 && !p.SystemWide, perfdata.FlagDisabled: !c.follows,
		perfdata.FlagEnableOnExec: p.samplesCommand() && !c.follows,
	} {
		if set {
			c.Flags |= flag
		}
	}
}

func (o *Options) samplesCommand() bool {
	return !o.SystemWide && len(o.Processes)+len(o.Threads) == 0
}

func (p *planner) chooseFields(c *counter) {
	c.Flags |= perfdata.FlagSampleIDAll | perfdata.FlagUseClock
	// JIT runtimes stamp their dumps with this clock.
	if c.Clock = clockMonotonic; p.Clock != nil {
		c.Clock = *p.Clock
	}
	c.SampleType = perfdata.SampleIdentifier | perfdata.SampleIP | perfdata.SampleTID | perfdata.SampleTime | perfdata.SampleCPU
	if c.Type == perfdata.TypeTracepoint {
		c.SampleType |= perfdata.SampleRaw
	}
	p.chooseRate(c)
	p.chooseStacks(c)
	c.ReadFormat = perfdata.ReadID
	switch {
	case strings.Contains(c.event.Modifiers, "S"):
		c.SampleType, c.ReadFormat = c.SampleType|perfdata.SampleRead, c.ReadFormat|perfdata.ReadGroup
		if c.follows { // the leader's samples read it
			c.Period, c.Flags = 0, c.Flags&^perfdata.FlagFrequency
		}
	case p.accepts(func(r *perfdata.Request) { r.ReadFormat = perfdata.ReadLost }):
		c.ReadFormat |= perfdata.ReadLost
	}
}

func (p *planner) chooseRate(c *counter) {
	switch {
	case c.Period != 0:
	case p.Period != 0:
		c.Period = p.Period
	case p.Frequency == 0 && c.Type == perfdata.TypeTracepoint:
		c.Period = 1
	case p.Frequency == 0 && p.graph.Method == StackCopies:
		c.Period, c.Flags = stackCopyFrequency, c.Flags|perfdata.FlagFrequency
	default:
		c.Period, c.Flags = cmp.Or(p.Frequency, perfFrequency), c.Flags|perfdata.FlagFrequency
	}
	// Asked for the period of a software event that has a fixed one, the kernel samples every hit.
	if c.Flags.Has(perfdata.FlagFrequency) || c.Period == 1 {
		c.SampleType |= perfdata.SamplePeriod
	}
	limit, known := p.system.number("proc/sys/kernel/perf_event_max_sample_rate")
	if known && c.Flags.Has(perfdata.FlagFrequency) && c.Period > uint64(limit) {
		c.Period = uint64(limit)
		p.notes = append(p.notes, fmt.Sprintf("%d Hz is the most that kernel.perf_event_max_sample_rate allows", limit))
	}
}

func (p *planner) chooseStacks(c *counter) {
	if p.graph.Method == NoStacks {
		return
	}
	c.SampleType |= perfdata.SampleCallchain
	if c.Flags.Has(perfdata.FlagExcludeKernel) {
		c.Flags |= perfdata.FlagExcludeKernelCallchain // or recent kernels ask for the right to see them
	}
	switch {
	case p.graph.Method == StackCopies:
		c.SampleType, c.Flags = c.SampleType|perfdata.SampleRegsUser|perfdata.SampleStackUser, c.Flags|perfdata.FlagExcludeUserCallchain
		c.UserRegisters, c.UserStackSize = userRegisters(), p.graph.Size
	case p.graph.Method == BranchRecords && c.Type != perfdata.TypeSoftware && c.Type != perfdata.TypeTracepoint:
		c.SampleType |= perfdata.SampleBranchStack
		c.BranchSampleType = unix.PERF_SAMPLE_BRANCH_USER | perfdata.BranchCallStack | unix.PERF_SAMPLE_BRANCH_NO_CYCLES | unix.PERF_SAMPLE_BRANCH_NO_FLAGS
	case runtime.GOARCH == "arm64":
		const linkRegister = 30 // the caller of a function that has no frame record
		c.SampleType, c.UserRegisters = c.SampleType|perfdata.SampleRegsUser, 1<<linkRegister
	}
}

// userRegisters returns the mask of the general registers, or 0 on an architecture that is not supported.
func userRegisters() uint64 {
	switch runtime.GOARCH {
	case "amd64":
		return 0xff0fff // the kernel refuses ds, es, fs and gs
	case "arm64":
		return 1<<33 - 1
	}
	return 0
}

// negotiate settles a counter's precision, which :P leaves to the machine, and
// whether it leaves out guests, which some PMUs demand and others refuse.
func (p *planner) negotiate(c *counter) (err error) {
	least := min(3, strings.Count(c.event.Modifiers, "p"))
	most, flags := least, c.Flags
	if strings.Contains(c.event.Modifiers, "P") {
		most = 3
	}
	guests := []perfdata.Flags{0}
	if !strings.ContainsAny(c.event.Modifiers, "GH") {
		guests = append(guests, perfdata.FlagExcludeGuest)
	}
	for precision := most; precision >= least; precision-- {
		for _, toggled := range guests {
			c.Flags = flags ^ toggled | perfdata.WithPrecision(precision)
			if err = p.try(&c.Request, c.cpus[0]); err == nil {
				if most > least {
					c.event.Modifiers = strings.NewReplacer("p", "", "P", "").Replace(c.event.Modifiers) + strings.Repeat("p", precision)
				}
				return nil
			}
		}
	}
	return err
}

// addTracking has one counter, which must be on every CPU, report mappings, names and switches.
func (p *planner) addTracking(counters []*counter) ([]*counter, error) {
	if p.graph.Method == BranchRecords && !slices.ContainsFunc(counters, func(c *counter) bool { return c.BranchSampleType != 0 }) {
		return nil, errors.New("--call-graph lbr needs a hardware event; use -e cycles, or --call-graph dwarf")
	}
	tracker := counters[0]
	if len(tracker.cpus) < len(p.cpus) {
		dummy, err := p.prepare(Group{{Name: "dummy", Terms: "period=1", Modifiers: "u"}})
		if err != nil {
			return nil, err
		}
		tracker, counters = dummy[0], append(counters, dummy...)
		tracker.Name = "dummy:u"
	}
	tracker.Flags |= perfdata.FlagMmap | perfdata.FlagMmap2 | perfdata.FlagComm | perfdata.FlagCommExec | perfdata.FlagTask
	if p.graph.Method == StackCopies {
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

// describe says what is sampled and how, and why, where the machine forced a choice.
func (p *planner) describe(counters []*counter) string {
	var parts []string
	for _, c := range counters {
		switch {
		case c.Type == perfdata.TypeSoftware && c.Config == perfdata.SoftwareDummy:
		case c.Flags.Has(perfdata.FlagFrequency):
			parts = append(parts, fmt.Sprintf("%s at %d Hz", c.Name, c.Period))
		case c.Period > 1:
			parts = append(parts, fmt.Sprintf("%s every %d", c.Name, c.Period))
		default:
			parts = append(parts, c.Name)
		}
	}
	if p.OffCPU || p.Switches {
		parts = append(parts, "off-CPU time")
	}
	parts = append(parts, "with "+map[Method]string{
		NoStacks: "no stacks", FramePointers: "frame-pointer stacks", BranchRecords: "LBR stacks",
		StackCopies: fmt.Sprintf("DWARF stacks of up to %d bytes", p.graph.Size),
	}[p.graph.Method])
	text := strings.Join(parts, ", ")
	if len(p.notes) > 0 {
		text += " (" + strings.Join(slices.Compact(p.notes), "; ") + ")"
	}
	return text
}
