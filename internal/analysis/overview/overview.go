// Package overview describes a recording: its header, events and binaries, and how
// far its results can be trusted.
package overview

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Overview is all that `hotlens info` shows.
type Overview struct {
	Recording
	Events []profile.Event
	Labels map[string][]string // the values of each key
	// Assessed is the event that Binaries and Findings measure by.
	Assessed profile.Event
	Binaries []Binary // the costliest first
	Findings []trust.Finding
}

// Recording is what can be said without opening any binary.
type Recording struct {
	profile.Header
	Start, End         uint64 // nanoseconds
	Processes, Threads int    // those with samples
}

// Started returns when profiling began, if the input itself says so.
func (r *Recording) Started() (time.Time, bool) {
	return r.Date.Add(-r.Duration).UTC(), r.Format == profile.Pprof && !r.Date.IsZero()
}

// Binary is a module that stacks pass through, and what was found of it.
type Binary struct {
	Name, Path  string
	BuildID     string
	FoundAt     string
	DebugInfoAt string
	IsGiven     bool // the profile itself names its code
	HasLines    bool // also without debug information, from Go's table or a jitdump
	Symbols     int
	Stripped    bool
	Problem     *module.Problem
	Cost        profile.Cost // its own
}

// Describe returns the facts about the recording itself.
func Describe(s *query.Subject) Recording {
	processes, threads := map[int32]bool{}, map[int32]bool{}
	for _, thread := range s.Threads {
		if thread != profile.NoThread() {
			processes[thread.PID], threads[thread.TID] = true, true
		}
	}
	return Recording{Header: s.Header, Start: s.Start, End: s.End, Processes: len(processes), Threads: len(threads)}
}

// Build looks for every binary that the recording's stacks pass through.
func Build(v *query.View) *Overview {
	s, event := v.Recorded(), v.MainEvent()
	modules := slices.DeleteFunc(s.UsedModules(), func(m *module.Module) bool { return m.Kind == module.Marker || !v.ShowsModule(m) })
	o := &Overview{Recording: Describe(s.Subject), Events: s.RecordedEvents(), Labels: s.LabelValues(), Assessed: s.Events[event], Binaries: make([]Binary, len(modules))}
	parallel.Each(len(modules), func(_, i int) {
		m := modules[i]
		o.Binaries[i] = Binary{
			Name: m.Name, Path: m.Path, BuildID: m.HexBuildID(), FoundAt: m.FoundAt(), DebugInfoAt: m.DebugInfoAt(),
			IsGiven: m.Kind == module.Given, HasLines: m.HasLines(), Symbols: len(m.Symbols().Symbols), Stripped: m.IsStripped(), Problem: m.Problem(),
		}
	})
	// Missing and damaged units come to light only when they are read.
	s.Filter.NoInline = false
	s.Frames()
	assessment := trust.Assess(v, trust.Everything())
	o.Assessed.Total, o.Findings = assessment.Total, assessment.Findings
	for i, m := range modules {
		o.Binaries[i].Cost = assessment.ByModule[m.ID]
	}
	slices.SortFunc(o.Binaries, func(a, b Binary) int {
		return cmp.Or(cmp.Compare(b.Cost.Period, a.Cost.Period), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(a.BuildID, b.BuildID))
	})
	return o
}
