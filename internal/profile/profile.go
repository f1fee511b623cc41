// Package profile is the model of a loaded recording: samples as columns, and the
// stacks, locations and threads that they refer to. It knows no names of code.
// A Profile is immutable once built.
package profile

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

type (
	// ModuleID is an index into the module.Set that the profile was loaded with.
	ModuleID uint32
	// LocationID is an index into Profile.Locations.
	LocationID uint32
	// StackID is an index into Profile.Stacks.
	StackID uint32
	// ThreadID is an index into Profile.Threads.
	ThreadID uint32
	// EventID is an index into Profile.Events.
	EventID uint16
)

// Profile holds all samples of a recording.
type Profile struct {
	Events    []Event
	Threads   []Thread
	Locations []Location
	Stacks    []Stack
	Samples   Samples

	// Start and End are the times of the first and last sample, in nanoseconds.
	Start, End uint64
}

// Event is one thing that was sampled.
type Event struct {
	Name      string
	Leader    EventID // the first event of its group; itself if it has none
	GroupName string  // on the leader of a group
	HasStacks bool
	// HasEntryCallers tells that a stack has the caller even at a function's first
	// instruction, which a chain of frame pointers misses.
	HasEntryCallers bool
	IsTime          bool // its period is nanoseconds
	// IsInterval tells that each sample starts at its time and lasts for its period.
	IsInterval bool
	Total      Cost
}

// OffCPUEvent is the name of the event whose period is time spent waiting.
const OffCPUEvent = perfdata.OffCPUEvent

// Cost is a number of samples and the sum of their periods.
type Cost struct {
	Samples, Period uint64
}

// Add adds other to c.
func (c *Cost) Add(other Cost) {
	c.Samples += other.Samples
	c.Period += other.Period
}

// IsZero reports whether there is no cost at all. A heap profile can give bytes with no samples.
func (c Cost) IsZero() bool { return c == Cost{} }

// Thread is a thread under one name: a rename or an exec starts a new one.
type Thread struct {
	PID, TID int32
	Name     string
}

// Location is a place in code, the same for every process that runs it.
type Location struct {
	Offset addr.Offset
	Module ModuleID
	// IsReturn marks a return address, which stands for the call before it.
	IsReturn bool
}

// Instruction returns an offset within the instruction that the location stands for.
func (l Location) Instruction() addr.Offset {
	if l.IsReturn {
		return l.Offset - 1
	}
	return l.Offset
}

// Stack is a location and the stack of its callers. A parent's id is lower than
// its children's. Each loader interns the stacks that it meets, so equal stacks
// usually share an id, but need not.
type Stack struct {
	Parent   StackID
	Location LocationID
}

// NoStack is the parent of outermost frames. Its own entry means nothing.
const NoStack StackID = 0

// Samples holds one column for each property. They are in the order of the file,
// which is only roughly the order of time.
type Samples struct {
	Time   []uint64 // nanoseconds; 0 if unknown
	Period []uint64
	Stack  []StackID // its innermost location is where the sample landed
	Thread []ThreadID
	CPU    []int16 // -1 if unknown
	Event  []EventID
	Exact  []bool // the address is that of the instruction that caused the event

	// Count is how many samples each row stands for, and its Period is then their sum.
	// It is nil if each row is one sample.
	Count []uint64
	// Memory is nil unless an event records the latency or source of its accesses.
	Memory []MemoryAccess
}

// MemoryAccess is what the hardware said about a sampled load or store.
type MemoryAccess struct {
	Address addr.Runtime
	Latency uint64 // cycles; 0 if unknown
	Source  perfdata.DataSource
}

// Len returns the number of rows.
func (s *Samples) Len() int { return len(s.Stack) }

// Cost returns the cost of row i.
func (s *Samples) Cost(i int) Cost {
	if s.Count != nil {
		return Cost{s.Count[i], s.Period[i]}
	}
	return Cost{1, s.Period[i]}
}

// NewSamples returns columns for n samples.
func NewSamples(n int, withMemory bool) Samples {
	s := Samples{
		Time: make([]uint64, n), Period: make([]uint64, n), Stack: make([]StackID, n), Thread: make([]ThreadID, n),
		CPU: make([]int16, n), Event: make([]EventID, n), Exact: make([]bool, n),
	}
	if withMemory {
		s.Memory = make([]MemoryAccess, n)
	}
	return s
}

// Repeat gives the count samples after one its thread, CPU, event and exactness.
func (s *Samples) Repeat(sample, count int) {
	threads, cpus, events, exact := s.Thread[sample:][:1+count], s.CPU[sample:][:1+count], s.Event[sample:][:1+count], s.Exact[sample:][:1+count]
	thread, cpu, event, isExact := threads[0], cpus[0], events[0], exact[0]
	for i := range threads {
		threads[i], cpus[i], events[i], exact[i] = thread, cpu, event, isExact
	}
}

// Run is the samples [First, First+Count).
type Run struct{ First, Count int }

// Keep drops all samples but those of the runs, which must be in order.
func (s *Samples) Keep(runs []Run) {
	keep(&s.Time, runs)
	keep(&s.Period, runs)
	keep(&s.Stack, runs)
	keep(&s.Thread, runs)
	keep(&s.CPU, runs)
	keep(&s.Event, runs)
	keep(&s.Exact, runs)
	if s.Count != nil {
		keep(&s.Count, runs)
	}
	if s.Memory != nil {
		keep(&s.Memory, runs)
	}
}

func keep[T any](column *[]T, runs []Run) {
	kept := 0
	for _, run := range runs {
		if run.First != kept {
			copy((*column)[kept:], (*column)[run.First:run.First+run.Count])
		}
		kept += run.Count
	}
	*column = (*column)[:kept]
}
