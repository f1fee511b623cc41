package profile

import (
	"slices"
	"strings"
)

// Event is one thing that was sampled.
type Event struct {
	Name      string
	Leader    EventID // the first event of its group; itself if it has none
	GroupName string  // on the leader of a group
	Unit      Unit
	// IsInterval tells that each sample starts at its time and lasts for its period.
	IsInterval   bool
	IsTracepoint bool
	// IsRedundant tells that it only repeats another event, or counts its samples. It is shown only on request.
	IsRedundant bool

	// What its samples hold.
	HasStacks bool
	// HasEntryCallers tells that a stack has the caller even at a function's first
	// instruction, which a chain of frame pointers misses.
	HasEntryCallers bool
	HasTimes        bool
	HasCPUs         bool
	HasMemory       bool // the latency or source of an access

	Sampling

	Total Cost
}

// IsImported reports whether another profiler recorded the event, and added its samples up by stack.
func (e *Event) IsImported() bool { return e.Stacks == GivenStacks }

// OffCPUEvent is perf's name for the event whose period is time spent waiting.
const OffCPUEvent = "offcpu-time"

// Unit is what an event's period measures. The values are those of the JSON.
type Unit string

// The units.
const (
	Count       Unit = "" // how often the event happened
	Nanoseconds Unit = "nanoseconds"
	Bytes       Unit = "bytes"
)

// Sampling says how an event's samples were taken.
type Sampling struct {
	Frequency   uint64 // samples a second, or 0
	FixedPeriod uint64 // events for each sample, or 0
	Precision   int    // perf's precise_ip, from 0 to 3
	Stacks      StackKind
	StackCopy   uint32 // with StackCopies: the most bytes that a sample holds
	MaxStack    uint16 // the most frames that the kernel walks; 0 if the input does not say
}

// StackKind is how an event's call stacks were taken.
type StackKind string

// The kinds of stack. Those of perf have the names that --call-graph gives them.
const (
	NoStacks      StackKind = ""
	FramePointers StackKind = "fp"
	StackCopies   StackKind = "dwarf"
	BranchRecords StackKind = "lbr"
	GivenStacks   StackKind = "given" // another profiler walked them, and does not say how
)

// LogicalEvent is an event as the user asked for it. A hybrid CPU has a counter unit (PMU) for
// each kind of core, so one request such as `cycles` is recorded as an event for each kind.
type LogicalEvent struct {
	Name string    // with no PMU in it, if there are several IDs
	IDs  []EventID // ascending
}

// LogicalEvents puts together the events that differ only in their kind of core.
// Every event is in exactly one, and they are in the order of their first events.
func LogicalEvents(events []Event) []LogicalEvent {
	type request struct {
		name   string
		repeat int // an event can be asked for twice, and then its nth copies belong together
	}
	var logical []LogicalEvent
	indexOf, copies := map[request]int{}, map[string]int{}
	for id, event := range events {
		if name, ok := withoutCorePMU(event.Name); ok {
			key := request{name, copies[event.Name]}
			copies[event.Name]++
			if at, known := indexOf[key]; known {
				logical[at] = LogicalEvent{name, append(logical[at].IDs, EventID(id))}
				continue
			}
			indexOf[key] = len(logical)
		}
		logical = append(logical, LogicalEvent{event.Name, []EventID{EventID(id)}})
	}
	return logical
}

// LogicalEventOf returns the one of LogicalEvents that holds an event.
func LogicalEventOf(events []Event, id EventID) LogicalEvent {
	logical := LogicalEvents(events)
	return logical[slices.IndexFunc(logical, func(l LogicalEvent) bool { return slices.Contains(l.IDs, id) })]
}

// withoutCorePMU gives cycles:P for cpu_atom/cycles/P and for cpu_core/cycles:P/.
func withoutCorePMU(name string) (string, bool) {
	pmu, rest, _ := strings.Cut(name, "/")
	event, modifiers, closed := strings.Cut(rest, "/")
	if !closed || !isCorePMU(pmu) {
		return "", false
	}
	modifiers = strings.TrimPrefix(modifiers, ":")
	if modifiers == "" || strings.Contains(event, ":") {
		return event + modifiers, true
	}
	return event + ":" + modifiers, true
}

// isCorePMU knows the kernel's names: Intel's cpu_core, cpu_atom and cpu_lowpower, Arm's
// armv8_cortex_a53 and armv8_pmuv3_0, and Apple's apple_firestorm_pmu.
func isCorePMU(name string) bool {
	prefixes := []string{"cpu_", "armv7_", "armv8_", "armv9_", "apple_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
