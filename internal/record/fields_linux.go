package record

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// This file fills in what a counter asks of the kernel.

func (c *counter) hasModifier(letters string) bool {
	return strings.ContainsAny(c.event.Modifiers, letters)
}

func (c *counter) setPeriod(events uint64) {
	c.Period = events
	c.Flags &^= perfdata.FlagFrequency
}

func (c *counter) setFrequency(perSecond uint64) {
	c.Period = perSecond
	c.Flags |= perfdata.FlagFrequency
}

func (p *planner) applyModifiers(c *counter) {
	has := c.hasModifier
	if (p.userOnly || p.OnlyUser || p.OnlyKernel) && !has("ukh") {
		level := "u"
		if p.OnlyKernel {
			level = "k"
		}
		c.event.Modifiers += level
		if c.label != "" {
			c.label += ":" + level
		}
	}
	isLeader := !c.follows
	for flag, set := range map[perfdata.Flags]bool{
		// Naming one level of privilege excludes those that are not named.
		perfdata.FlagExcludeUser:       has("kh") && !has("u"),
		perfdata.FlagExcludeKernel:     has("uh") && !has("k"),
		perfdata.FlagExcludeHypervisor: has("uk") && !has("h"),
		perfdata.FlagExcludeIdle:       has("I"),
		perfdata.FlagExcludeHost:       has("G") && !has("H"),
		perfdata.FlagExcludeGuest:      !has("G"),
		perfdata.FlagInherit:           p.followsChildren(),
		// A group runs and stops with its leader.
		perfdata.FlagPinned:       isLeader && has("D"),
		perfdata.FlagDisabled:     isLeader,
		perfdata.FlagEnableOnExec: isLeader && p.samplesCommand() && p.Delay == 0,
	} {
		if set {
			c.Flags |= flag
		}
	}
}

func (p *planner) chooseFields(c *counter) {
	c.Flags |= perfdata.FlagSampleIDAll | perfdata.FlagUseClock
	c.Clock = clockMonotonic // JIT runtimes stamp their dumps with this clock
	if p.Clock != nil {
		c.Clock = *p.Clock
	}
	c.SampleType = perfdata.SampleIdentifier | perfdata.SampleIP | perfdata.SampleTID | perfdata.SampleTime | perfdata.SampleCPU
	if c.Type == perfdata.TypeTracepoint {
		c.SampleType |= perfdata.SampleRaw
	}
	p.chooseRate(c)
	p.chooseStacks(c)
	p.chooseExtras(c)
	c.ReadFormat = perfdata.ReadID
	switch {
	case c.hasModifier("S"):
		c.SampleType |= perfdata.SampleRead
		c.ReadFormat |= perfdata.ReadGroup
		if c.follows {
			c.setPeriod(0) // it takes no samples: the leader's read it
		}
	case p.accepts(func(r *perfdata.Request) { r.ReadFormat = perfdata.ReadLost }):
		c.ReadFormat |= perfdata.ReadLost
	}
}

func (p *planner) chooseRate(c *counter) {
	switch {
	case c.Period != 0: // from a term of its own
	case p.Period != 0:
		c.setPeriod(p.Period)
	case p.Frequency == 0 && c.Type == perfdata.TypeTracepoint:
		c.setPeriod(1)
	case p.Frequency == 0 && p.graph.Method == StackCopies:
		c.setFrequency(stackCopyFrequency)
	default:
		c.setFrequency(cmp.Or(p.Frequency, perfFrequency))
	}
	// Asked for the period of a software event that has a fixed one, the kernel samples every hit.
	if c.Flags.Has(perfdata.FlagFrequency) || c.Period == 1 {
		c.SampleType |= perfdata.SamplePeriod
	}
	limit, known := p.system.number("proc/sys/kernel/perf_event_max_sample_rate")
	if known && c.Flags.Has(perfdata.FlagFrequency) && c.Period > uint64(limit) {
		c.setFrequency(uint64(limit))
		p.notes = append(p.notes, fmt.Sprintf("%d Hz is the most that kernel.perf_event_max_sample_rate allows", limit))
	}
}

// chooseStacks always asks for the kernel's walk of user frame pointers. Beside a stack
// copy, that walk is the only way from Go's system stack to the goroutine's: see goProcesses.
func (p *planner) chooseStacks(c *counter) {
	if p.graph.Method == NoStacks {
		return
	}
	c.SampleType |= perfdata.SampleCallchain
	if c.Flags.Has(perfdata.FlagExcludeKernel) {
		c.Flags |= perfdata.FlagExcludeKernelCallchain // or recent kernels ask for the right to see them
	}
	// The kernel would apply this limit anyway. Stating it tells a reader which chains have reached it.
	if limit, known := p.system.number("proc/sys/kernel/perf_event_max_stack"); known && limit <= math.MaxUint16 {
		c.MaxStack = uint16(limit)
	}
	if depth := p.graph.Depth; depth != 0 {
		c.MaxStack = min(depth, cmp.Or(c.MaxStack, depth))
	}
	switch {
	case p.graph.Method == StackCopies:
		c.SampleType |= perfdata.SampleRegsUser | perfdata.SampleStackUser
		c.UserRegisters = generalRegisters(p.arch)
		c.UserStackSize = p.graph.Size
	case p.graph.Method == BranchRecords && c.needsPMU():
		c.SampleType |= perfdata.SampleBranchStack
		c.BranchSampleType = unix.PERF_SAMPLE_BRANCH_USER | perfdata.BranchCallStack | unix.PERF_SAMPLE_BRANCH_NO_CYCLES | unix.PERF_SAMPLE_BRANCH_NO_FLAGS
	case p.arch == arch.ARM64:
		c.SampleType |= perfdata.SampleRegsUser
		c.UserRegisters = arm64LinkRegister
	}
}

// Masks of registers, in the numbering of the kernel's asm/perf_regs.h.
const (
	amd64General = 0xff0fff  // the kernel refuses ds, es, fs and gs
	arm64General = 1<<33 - 1 // x0 to x30, sp and pc
	// arm64LinkRegister holds the caller of a function that has no frame record.
	arm64LinkRegister = 1 << 30
	// arm64VectorLength is SVE's VG, without which a frame that holds SVE vectors has no known size.
	arm64VectorLength = 1 << 46
)

// generalRegisters returns 0 for an architecture whose stack copies are not recorded.
func generalRegisters(a *arch.Arch) uint64 {
	switch a {
	case arch.AMD64:
		return amd64General
	case arch.ARM64:
		return arm64General
	}
	return 0
}
