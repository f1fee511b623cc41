package perfdata

import (
	"fmt"
	"strings"
)

// The PERF_COUNT_SW_* events that need telling apart.
const (
	SoftwareCPUClock        = 0
	SoftwareTaskClock       = 1
	SoftwarePageFaults      = 2
	SoftwareContextSwitches = 3
	SoftwareDummy           = 9
	SoftwareBPFOutput       = 10
)

// IsClock reports whether the event is a timer, whose period is nanoseconds.
func (a *Attr) IsClock() bool {
	return a.Type == TypeSoftware && (a.Config == SoftwareCPUClock || a.Config == SoftwareTaskClock)
}

// IsSynchronous reports whether the sampled instruction itself raises the event,
// as with a page fault or a tracepoint, so that its address never skids.
func (a *Attr) IsSynchronous() bool {
	return a.Type == TypeTracepoint || a.Type == TypeSoftware && !a.IsClock()
}

// DefaultName builds the name that perf would give the event, for recordings that store none.
func (a *Attr) DefaultName() string {
	name := a.baseName()
	if modifiers := a.modifiers(); modifiers != "" && a.Type != TypeTracepoint {
		name += ":" + modifiers
	}
	return name
}

func (a *Attr) baseName() string {
	pick := func(index uint64, names ...string) string {
		if index < uint64(len(names)) {
			return names[index]
		}
		return fmt.Sprintf("unknown-%d", index)
	}
	switch a.Type {
	case TypeHardware: // the upper half of the config picks a PMU on hybrid CPUs
		return pick(a.Config&0xffffffff, "cycles", "instructions", "cache-references", "cache-misses", "branches",
			"branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles")
	case TypeSoftware:
		return pick(a.Config, "cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
			"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches")
	case TypeCache:
		cache := pick(a.Config&0xff, "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node")
		operation := a.Config >> 8 & 0xff
		if a.Config>>16&0xff != 0 {
			return cache + "-" + pick(operation, "load", "store", "prefetch") + "-misses"
		}
		return cache + "-" + pick(operation, "loads", "stores", "prefetches")
	case TypeTracepoint:
		return fmt.Sprintf("tracepoint-%d", a.Config)
	case TypeRaw:
		return fmt.Sprintf("r%x", a.Config)
	case TypeBreakpoint:
		return "breakpoint"
	}
	return fmt.Sprintf("pmu-%d/config=%#x/", a.Type, a.Config)
}

func (a *Attr) modifiers() string {
	var text strings.Builder
	included := func(letters string, excluders ...Flags) {
		for i, flag := range excluders {
			if !a.Flags.Has(flag) {
				text.WriteByte(letters[i])
			}
		}
	}
	if a.Flags.Has(FlagExcludeKernel | FlagExcludeUser | FlagExcludeHypervisor) {
		included("kuh", FlagExcludeKernel, FlagExcludeUser, FlagExcludeHypervisor)
	}
	text.WriteString(strings.Repeat("p", a.Precision()))
	// perf leaves guests out unless asked, but has to say so once there is any other modifier.
	if a.Flags.Has(FlagExcludeHost) || a.Flags.Has(FlagExcludeGuest) == (text.Len() > 0) {
		included("HG", FlagExcludeHost, FlagExcludeGuest)
	}
	return text.String()
}
