// Package profile is the model of a loaded input: samples as columns, and the stacks,
// locations and threads that they refer to. It knows no file format and no names of code.
// A Profile is immutable once built, and owns its memory.
package profile

import (
	"github.com/hotlens/hotlens/internal/base/addr"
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
	Header    Header
	Events    []Event
	Threads   []Thread
	Locations []Location
	Stacks    []Stack
	Samples   Samples

	// LabelSets is nil unless Samples.Labels is set. Each set is sorted by key.
	LabelSets [][]Label

	// Branches is nil unless the profile was loaded for them.
	Branches *BranchHistory

	// Start and End are the times of the first and last sample, in nanoseconds.
	Start, End uint64
	// Gaps is empty unless recordings were merged.
	Gaps Gaps
}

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

// NoThread returns the thread of samples that name none.
func NoThread() Thread { return Thread{PID: -1, TID: -1} }

// Location is a place in code, the same for every process that runs it.
type Location struct {
	Offset addr.Offset
	Module ModuleID
	// IsReturn marks a return address, which stands for the call before it.
	IsReturn bool
	// IsInferred marks a frame that the recorded stack lacked, and that was worked out from the code.
	IsInferred bool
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
