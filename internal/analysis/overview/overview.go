// Package overview describes a recording: its header, events and binaries, and how
// far its results can be trusted.
package overview

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Overview is all that `hotlens info` shows.
type Overview struct {
	Recording
	Events []Event
	// Assessed is the event that Binaries and Findings measure by.
	Assessed profile.Event
	Binaries []Binary // the costliest first
	Findings []trust.Finding
}

// Recording is what can be said without opening any binary.
type Recording struct {
	Name               string
	Header             *perfdata.Header
	Losses             perfdata.Losses
	Start, End         uint64 // nanoseconds
	Processes, Threads int    // those with samples
}

// StackKind is how an event's call stacks were recorded.
type StackKind string

// The kinds of stack, under the names that --call-graph gives them.
const (
	NoStacks      StackKind = ""
	FramePointers StackKind = "fp"
	StackCopies   StackKind = "dwarf"
	BranchRecords StackKind = "lbr"
)

// Event is an event and how it was sampled.
type Event struct {
	profile.Event
	Frequency   uint64 // samples a second, or 0
	FixedPeriod uint64 // events for each sample, or 0
	Precision   int
	Stacks      StackKind
	StackCopy   uint32 // bytes
}

// Binary is a module that stacks pass through, and what was found of it.
type Binary struct {
	Name, Path  string
	BuildID     string
	FoundAt     string
	DebugInfoAt string
	HasLines    bool // also without debug information, from Go's table or a jitdump
	Symbols     int
	Stripped    bool
	Problem     *module.Problem
	Cost        profile.Cost // its own
}

// Describe returns the facts about the recording itself.
func Describe(s *query.Subject, file *perfdata.File) Recording {
	processes, threads := map[int32]bool{}, map[int32]bool{}
	for _, thread := range s.Threads {
		processes[thread.PID], threads[thread.TID] = true, true
	}
	return Recording{Name: file.Name, Header: &file.Header, Losses: file.Losses, Start: s.Start, End: s.End, Processes: len(processes), Threads: len(threads)}
}

// Build looks for every binary that the recording's stacks pass through.
func Build(s *query.Subject, file *perfdata.File, filter *query.Filter) (*Overview, error) {
	event, _, err := s.OneEvent(filter)
	if err != nil {
		return nil, err
	}
	modules := slices.DeleteFunc(s.UsedModules(), func(m *module.Module) bool { return m.Kind == module.Marker || !filter.AllowsModule(m) })
	o := &Overview{Recording: Describe(s, file), Assessed: s.Events[event], Binaries: make([]Binary, len(modules))}
	for i, e := range file.Events {
		o.Events = append(o.Events, describeEvent(s.Events[i], e))
	}
	parallel.Each(len(modules), func(_, i int) {
		m := modules[i]
		o.Binaries[i] = Binary{
			Name: m.Name, Path: m.Path, BuildID: m.HexBuildID(), FoundAt: m.FoundAt(), DebugInfoAt: m.DebugInfoAt(),
			HasLines: m.HasLines(), Symbols: len(m.Symbols().Symbols), Stripped: m.IsStripped(), Problem: m.Problem(),
		}
	})
	// Missing and damaged units come to light only when they are read.
	s.Frames(true)
	assessment := trust.Assess(s, file, filter, event, trust.Everything())
	o.Assessed.Total, o.Findings = assessment.Total, assessment.Findings
	for i, m := range modules {
		o.Binaries[i].Cost = assessment.ByModule[m.ID]
	}
	slices.SortFunc(o.Binaries, func(a, b Binary) int {
		return cmp.Or(cmp.Compare(b.Cost.Period, a.Cost.Period), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(a.BuildID, b.BuildID))
	})
	return o, nil
}

func describeEvent(loaded profile.Event, recorded *perfdata.Event) Event {
	e := Event{Event: loaded, FixedPeriod: recorded.Period, Precision: recorded.Precision()}
	if recorded.Flags.Has(perfdata.FlagFrequency) {
		e.Frequency, e.FixedPeriod = recorded.Period, 0
	}
	switch {
	case recorded.SampleType.Has(perfdata.SampleStackUser):
		e.Stacks, e.StackCopy = StackCopies, recorded.UserStackSize
	case recorded.BranchSampleType&perfdata.BranchCallStack != 0:
		e.Stacks = BranchRecords
	case loaded.HasStacks:
		e.Stacks = FramePointers
	}
	return e
}
