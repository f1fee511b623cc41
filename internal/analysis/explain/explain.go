// Package explain says why a program is slow: which known cause the time goes to, at which
// line of the user's own code, and what to try.
//
// Build lays the samples before each kind of cause in turn, the most specific first (kinds.go).
// A kind claims the samples that it can account for, and what none claims is hot code with no
// known cause. A wrong cause is worse than none, so a kind speaks only on evidence from the
// stacks, the instructions or the data. It never goes by the names that the user chose.
package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options say what to explain.
type Options struct {
	// Symbol, if set, keeps only the time in that function and in all that it calls.
	Symbol string
	// Top, if not 0, is the most findings to give.
	Top int
	// Branches, if set, is the branch records of the same samples.
	Branches *branches.Summary
}

// Explanation is the findings about the view's main event. It owns its memory.
type Explanation struct {
	Event profile.Event
	// Total is the base of percentages. Examined is the part of it that the filter and Symbol keep.
	Total, Examined profile.Cost
	// Waited, if not 0, is nanoseconds of waiting that the percentages are also of.
	Waited   uint64
	Symbol   string
	Findings []Finding // the dearest first
	// Rest is the percentage that is spread too thinly for any finding, or 0 if that is little.
	Rest float64
	// Limits say what the recording cannot show, and how to record so that it can.
	Limits []string

	isOfPart bool // Total is that of some times or CPUs only
}

// Finding is a cause, and where it costs.
type Finding struct {
	Kind    Kind
	Title   string // the cause in a few words
	Cost    profile.Cost
	Percent float64
	// Sites are its dearest lines, the dearest first. There are none if no stack leads to the user's code.
	Sites []Site
	// Callers are the dearest lines that call the function of the first site.
	Callers []Site
	// Field is the one that a loop waits for, or nil.
	Field *Field
	// Evidence and Advice are whole sentences.
	Evidence, Advice string
	// Command is the arguments of a hotlens command that shows more, without those that name the recording and its event.
	Command []string
}

// Site is a line of the user's own code, or just a function where there is no debug information.
type Site struct {
	Function *query.Frame
	File     string // empty if unknown
	Line     int
	Text     string // of the line, if its file is at hand and unchanged
	Cost     profile.Cost
	Percent  float64
	// Spot is its dearest instruction, and Host the machine function that holds it. Host is nil if the code cannot be listed.
	Spot listing.Spot
	Host *query.Frame
}

// Build explains the view's main event.
func Build(v *query.View, options Options) (*Explanation, error) {
	about, err := findSymbol(v.Recorded(), options.Symbol)
	if err != nil {
		return nil, err
	}
	q := newInquiry(v, about)
	q.branches = options.Branches
	if err := q.gather(); err != nil {
		return nil, err
	}
	q.hotFunctions() // so that every kind sees the lines that are to blame
	for _, kind := range q.kinds {
		if v.Err() != nil {
			return nil, v.Err()
		}
		if kind.needsTime && !q.measuresTime() {
			continue
		}
		kind.find(q)
	}
	q.rebase()
	slices.SortStableFunc(q.findings, func(a, b Finding) int { return cmp.Compare(b.Percent, a.Percent) })
	if options.Top > 0 {
		q.findings = q.findings[:min(len(q.findings), options.Top)]
	}
	for i := range q.findings {
		q.findings[i].Command = q.withFilter(q.findings[i].Command)
	}
	return &Explanation{
		Event: v.Events[q.event], Total: q.total, Examined: q.examined, Symbol: options.Symbol,
		Findings: q.findings, Rest: q.rest(), Waited: q.waited, Limits: q.limits(), isOfPart: len(v.Filter.Times)+len(v.Filter.CPUs) > 0,
	}, nil
}

// rest returns Explanation.Rest. Without it, a small finding that comes first would pass for the main cost.
func (q *inquiry) rest() float64 {
	const worthTelling = 25 // per cent of what is examined
	left := q.unclaimed()
	if left.percentOf(q.hits) < worthTelling {
		return 0
	}
	return query.Percent(left.cost().Period, q.total.Period) * q.runningShare
}

// Modules returns the binaries that the findings' lines lie in.
func (e *Explanation) Modules() []*module.Module {
	modules := []*module.Module{}
	for _, finding := range e.Findings {
		for _, site := range finding.Sites {
			if !slices.Contains(modules, site.Function.Module) {
				modules = append(modules, site.Function.Module)
			}
		}
	}
	return modules
}

// Basis says in a sentence what the explanation rests on.
func (e *Explanation) Basis() string {
	text := fmt.Sprintf("%s of %s", counted(int(e.Examined.Samples), "sample"), e.Event.Name)
	if e.Event.Unit == profile.Nanoseconds {
		text += fmt.Sprintf(" (%.2f s)", float64(e.Examined.Period)/1e9)
	}
	if e.Symbol != "" {
		text += " in " + e.Symbol + " and what it calls"
	}
	if e.Examined != e.Total {
		whole := "the recording"
		if e.isOfPart {
			whole = "that part of the recording"
		}
		text += fmt.Sprintf(", which are %.1f%% of %s", query.Percent(e.Examined.Period, e.Total.Period), whole)
	}
	if e.Waited > 0 {
		text += ", and " + seconds(e.Waited) + " lost to waiting"
	}
	return text + "."
}

// HasRemedy reports whether the finding says more than that its code is hot.
func (f *Finding) HasRemedy() bool { return f.Title != unknownCause }
