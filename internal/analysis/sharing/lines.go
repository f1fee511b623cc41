package sharing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Result is the cache lines that threads share. It owns its memory.
type Result struct {
	Event     string // its name, or the names of several
	CacheLine int64
	// Total is all cost, and Addressed the part whose samples have a data address.
	Total, Addressed profile.Cost
	// HITMs counts the samples that found their line changed in another core's cache.
	// If there are any, percentages are of those. Otherwise they are of Total.
	HITMs   uint64
	Lines   []*Line // the dearest first
	Omitted int
}

// Line is one shared cache line.
type Line struct {
	Address addr.Runtime // in the process of its first sample
	Region  string
	Verdict Verdict // that of most of its cost
	// Cost is that of the samples that were contended.
	Cost     profile.Cost
	HITMs    uint64
	Percent  float64
	Accesses []*Access // by offset
}

// Access is the samples of one line of source that used the same bytes in the same way.
type Access struct {
	Offset int64 // within the line
	Size   int   // 0 if unknown
	// Variable is a global with the members that lead to the bytes, such as slots[1].hits.
	Variable string
	// Type and Field are those of the instruction's operand, where they are known.
	Type  *datatype.Type
	Field string
	// FieldOffset is that of the field within Type.
	FieldOffset int64

	query.Site
	Instruction query.Instruction // of the site: the access, or the call that led to it

	Writes, IsAtomic bool
	Verdict          Verdict
	Cost             profile.Cost
	HITMs            uint64
	Threads          []profile.Thread // by id
}

// Name returns the best name of the data, or "" if it has none.
func (a *Access) Name() string {
	switch {
	case a.Variable != "":
		return a.Variable
	case a.Type == nil:
		return ""
	}
	return cmp.Or(query.WriteField(query.OwnMembers(a.Type, a.FieldOffset)), query.ShortTypeName(a.Type.Name))
}

// Options describe a result.
type Options struct {
	Limit float64 // lines below this percentage are left out
	Top   int     // if positive, the most lines
}

// ErrNoAddresses is the error for a recording that has neither addresses nor registers.
var ErrNoAddresses = errors.New("no sample has a data address; " + query.NoAddressesRemedy)

// Build gathers the evidence, and lists the shared lines.
func Build(v *query.View, options Options) (*Result, error) {
	if !v.CanHaveAddresses() {
		addresses, err := v.DataAddresses()
		if err == nil && !slices.ContainsFunc(addresses, func(a profile.DataAddress) bool { return a.Use.Has(profile.Accessed) }) {
			return nil, ErrNoAddresses
		}
	}
	evidence, err := Gather(v)
	if err != nil {
		return nil, err
	}
	return evidence.Lines(options), v.Err()
}

// sharedLine is a line with its samples, which are named only if it is shown.
type sharedLine struct {
	*Line
	accesses []access
}

// Lines lists the shared lines that have a contended sample in the view.
func (e *Evidence) Lines(options Options) *Result {
	v := e.view
	result := &Result{CacheLine: v.CacheLine(), Total: e.Total, Addressed: e.Addressed, HITMs: e.hitms}
	var names []string
	for _, event := range e.Events {
		names = append(names, v.Events[event].Name)
	}
	result.Event = strings.Join(names, ", ")

	isShown := make([]bool, v.Samples.Len())
	v.EachSample(e.Events, func(row int, _ profile.Cost) { isShown[row] = true })
	var lines []sharedLine
	e.eachLine(func(accesses []access) {
		if line := e.addUp(accesses, isShown); line != nil {
			lines = append(lines, sharedLine{line, accesses})
		}
	})
	slices.SortStableFunc(lines, func(a, b sharedLine) int { return cmp.Compare(b.Percent, a.Percent) })
	shown := slices.DeleteFunc(slices.Clone(lines), func(l sharedLine) bool { return l.Percent < options.Limit })
	if options.Top > 0 {
		shown = shown[:min(len(shown), options.Top)]
	}
	result.Omitted = len(lines) - len(shown)
	if len(shown) == 0 {
		return result
	}
	n := newNamer(e, shown)
	for _, line := range shown {
		line.Accesses = n.describe(line.accesses)
		result.Lines = append(result.Lines, line.Line)
	}
	return result
}

// addUp returns nil for a line that is not shared.
func (e *Evidence) addUp(accesses []access, isShown []bool) *Line {
	if !slices.ContainsFunc(accesses, func(a access) bool { return a.verdict.IsShared() && isShown[a.row] }) {
		return nil
	}
	first := &e.addresses[accesses[0].row]
	line := &Line{Address: first.Address - first.Address%addr.Runtime(e.view.CacheLine()), Region: e.view.RegionName(first)}
	var votes tally
	for i := range accesses {
		if a := &accesses[i]; a.verdict.IsShared() && isShown[a.row] {
			line.Cost.Add(a.cost)
			line.HITMs += a.hitms()
			votes.add(a)
		}
	}
	line.Verdict, line.Percent = votes.winner(), query.Percent(line.Cost.Period, e.Total.Period)
	if e.hitms > 0 {
		line.Percent = query.Percent(line.HITMs, e.hitms)
	}
	return line
}

func (a *access) hitms() uint64 {
	if a.isHITM {
		return a.cost.Samples
	}
	return 0
}

// tally counts samples by verdict.
type tally struct{ truly, falsely, unknown uint64 }

func (t *tally) add(a *access) {
	switch a.verdict {
	case True:
		t.truly += a.cost.Samples
	case False:
		t.falsely += a.cost.Samples
	case Unknown:
		t.unknown += a.cost.Samples
	}
}

func (t *tally) winner() Verdict {
	switch {
	case t.falsely > t.truly:
		return False
	case t.truly > 0:
		return True
	case t.unknown > 0:
		return Unknown
	}
	return NoEvidence
}

// Advice says in a sentence what to do about the line.
func (l *Line) Advice() string {
	switch l.Verdict {
	case False:
		return "The threads use different bytes of it. Give each part a cache line of its own, by alignment or padding."
	case True:
		return "The threads use the same bytes, so padding will not help. Write them less often, or give each thread a copy."
	}
	return "Another core wrote it, but none of that core's accesses was sampled. Record for longer, or record all processes that map it."
}

// Notes say what the result cannot show.
func (r *Result) Notes() []string {
	const enough = 10 // per cent; ordinary code spends more than this just after a load or a store
	if share := query.Percent(r.Addressed.Period, r.Total.Period); share < enough && !r.Total.IsZero() {
		return []string{fmt.Sprintf("only %.0f%% of the cost has a data address; the rest is in the kernel, uses no memory, or overwrote the register that held the address", share)}
	}
	return nil
}
