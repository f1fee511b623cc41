// Package trust says how much of a profile's cost rests on something missing or
// doubtful, and what would mend that.
package trust

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Kind names a class of doubt. The values are those of the JSON.
type Kind string

// The kinds of finding.
const (
	MissingBinary        Kind = "missing_binary"
	MismatchedBinary     Kind = "mismatched_binary"
	UnreadableBinary     Kind = "unreadable_binary"
	ChangedBinary        Kind = "changed_binary"
	ReusedAddresses      Kind = "reused_addresses"
	FoldedFunctions      Kind = "folded_functions"
	UnnamedCallers       Kind = "unnamed_callers"
	UnmappedCode         Kind = "unmapped_code"
	MissingSymbols       Kind = "missing_symbols"
	MissingDebugInfo     Kind = "missing_debug_info"
	MissingTypes         Kind = "missing_types"
	DamagedDebugInfo     Kind = "damaged_debug_info"
	CutStacks            Kind = "cut_stacks"
	BrokenStacks         Kind = "broken_stacks"
	MissingFramePointers Kind = "missing_frame_pointers"
	UnknownCallers       Kind = "unknown_callers"
	SwitchedStacks       Kind = "switched_stacks"
	SchedulerStacks      Kind = "scheduler_stacks"
	LateStacks           Kind = "late_stacks"
	LostSamples          Kind = "lost_samples"
	Throttling           Kind = "throttling"
	ImpreciseEvent       Kind = "imprecise_event"
)

// Finding is one reason for doubt.
type Finding struct {
	Kind   Kind
	Module *module.Module // nil if it concerns no one binary
	// Cost is what it touches, and Share that as a percentage of the whole.
	// For lost samples, Share is estimated from their number.
	Cost          profile.Cost
	Share         float64
	Cause, Remedy string
	// Command carries out the remedy in a shell. DIR, FILE, BUNDLE and COMMAND stand for what only the user knows.
	Command string
}

// Concerns are what a result depends on. Only those are looked into, since each opens more files.
type Concerns struct {
	Names, DebugInfo, Stacks, Precision bool
	// OnlyCode, with Names, says that a function matters for its instructions, and that its name is not shown.
	OnlyCode bool
	// Types, with DebugInfo, says that lines alone will not do.
	Types bool
	// Coverage, with DebugInfo, looks up the line of every sampled address.
	Coverage bool
	// Within, if set, limits the concern for debug information to these modules.
	Within []*module.Module
}

// Everything is the concerns of someone who asks outright.
func Everything() Concerns {
	return Concerns{Names: true, DebugInfo: true, Stacks: true, Precision: true, Types: true, Coverage: true}
}

// Assessment is the findings about some events, the greatest share first.
type Assessment struct {
	Total    profile.Cost
	ByModule []profile.Cost // own cost, by module id
	Findings []Finding
}

// Assess looks at the view's samples of its main event, with their stacks as they were recorded.
func Assess(v *query.View, concerns Concerns) *Assessment {
	return NewTally(v, concerns).Assess(v, concerns)
}

// NewTally is the first step of Assess: the passes over all samples, which can run beside the analysis.
func NewTally(v *query.View, concerns Concerns) *Tally {
	a := &assessor{View: v.AnyLanding().Recorded(), Tally: &Tally{event: v.MainEvent(), byModule: make([]profile.Cost, len(v.Modules.All()))}}
	a.addUp(concerns)
	if concerns.Names {
		a.addUpNaming(concerns)
	}
	return a.Tally
}

// Assess is the second step, for any view of the same samples. Of the concerns, only Names, OnlyCode and Stacks must be those of the first.
func (t *Tally) Assess(v *query.View, concerns Concerns) *Assessment {
	a := &assessor{View: v.AnyLanding().Recorded(), Tally: t}
	return a.assess(concerns)
}

func (a *assessor) assess(concerns Concerns) *Assessment {
	for _, m := range a.Modules.All() {
		cost := a.byModule[m.ID]
		if cost.IsZero() || !a.ShowsModule(m) {
			continue
		}
		if concerns.Names {
			cost = a.checkNames(m)
		}
		if !cost.IsZero() && concerns.DebugInfo && (concerns.Within == nil || slices.Contains(concerns.Within, m)) {
			a.checkDebugInfo(m, cost, concerns)
		}
	}
	if concerns.Names || concerns.DebugInfo || concerns.Within != nil {
		a.checkDoubts()
	}
	// A walk by unwind tables ends at such a binary, which checkStacks reports.
	if concerns.Names && concerns.Stacks && a.Events[a.event].HasStacks && a.endingIn(unwind.MissingBinary).IsZero() {
		a.checkCallers()
	}
	a.checkStacks()
	a.checkLosses()
	if concerns.Precision && !a.Events[a.event].IsImported() { // another profiler offers no choice of event
		a.checkPrecision()
	}
	slices.SortStableFunc(a.findings, func(x, y Finding) int { return cmp.Compare(y.Share, x.Share) })
	return &Assessment{a.total, a.byModule, a.findings}
}

// ByRemedy groups the findings that are mended alike, in the order of each group's first.
func ByRemedy(findings []Finding) [][]Finding {
	var groups [][]Finding
	for _, f := range findings {
		i := slices.IndexFunc(groups, func(group []Finding) bool { return group[0].Remedy == f.Remedy && group[0].Command == f.Command })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}

// A share is material from materialPercent up, unless it is a stray sample or two.
const (
	materialPercent = 1
	materialSamples = 3
	evidentPercent  = 20
)

// Warnings returns one line for each kind of finding whose shares together are material.
func (a *Assessment) Warnings() []string {
	var warnings []string
	var done []Kind
	for _, first := range a.Findings {
		if slices.Contains(done, first.Kind) {
			continue
		}
		done = append(done, first.Kind)
		same := slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return f.Kind != first.Kind })
		var share float64
		var samples uint64
		for _, f := range same {
			share, samples = share+f.Share, samples+f.Cost.Samples
		}
		// Nearly every Go program has some cost in the scheduler, and nothing mends that.
		isMaterial := share >= materialPercent && samples >= materialSamples && first.Kind != SchedulerStacks
		if share >= evidentPercent || isMaterial {
			warnings = append(warnings, warning(same, share))
		}
	}
	return warnings
}

func warning(same []Finding, share float64) string {
	first := same[0]
	text := fmt.Sprintf("%.1f%% of the cost %s: %s", share, first.Kind.Consequence(), first.Cause)
	if first.Kind == LostSamples {
		text = fmt.Sprintf("about %.1f%% of the samples were lost: %s", share, first.Cause)
	}
	if first.Module != nil && len(same) > 1 {
		const mostNamed = 3
		var others []string
		for _, f := range same[1:min(len(same), 1+mostNamed)] {
			others = append(others, f.Module.Name)
		}
		if more := len(same) - 1 - len(others); more > 0 {
			others = append(others, fmt.Sprintf("%d more that `hotlens info` lists", more))
		}
		text += " (likewise " + strings.Join(others, ", ") + ")"
	}
	return text + "; " + first.Remedy
}

// Consequence completes "… of the cost".
func (k Kind) Consequence() string {
	switch k {
	case MissingDebugInfo, DamagedDebugInfo:
		return "may lack lines, inlined functions and types"
	case MissingTypes:
		return "has no data types"
	case ChangedBinary, ReusedAddresses, FoldedFunctions:
		return "may have wrong names"
	case UnnamedCallers:
		return "has callers without names"
	case CutStacks, BrokenStacks, MissingFramePointers, SwitchedStacks, SchedulerStacks:
		return "lacks its outer callers"
	case UnknownCallers, LateStacks:
		return "lacks some of its callers"
	case LostSamples:
		return "was lost"
	case Throttling:
		return "was sampled unevenly"
	case ImpreciseEvent:
		return "may lie an instruction or more after its cause"
	}
	return "has no names"
}
