// Package web is the browser UI: a page, and the answers to its questions. A server
// gives those on demand, and an offline page carries the likeliest with it.
// The questions and answers are private to the page, whose source is in the folder page.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Options say what the page shows.
type Options struct {
	// Filter is where the page starts. The page can narrow it, choose another event, and turn inlined functions on and off.
	Filter   query.Filter
	NoSource bool // leave out the text of source files
	// Runs, if it has any before, adds a comparison. The recording on show is the last run after, and is not listed.
	Runs explorer.Runs
}

// Site answers the page's questions about one recording. It is safe for concurrent use.
type Site struct {
	options    Options
	event      string // the one to start with
	recording  *explorer.Explorer
	contents   *explorer.Contents
	frames     frameIDs
	typeIDs    sync.Map             // of knownType, by the ids that the page was given
	comparison *explorer.Comparison // nil with no earlier recording
	turns      chan struct{}        // holds one item for each question under way
}

// New reads the recording's samples and names, so that the first view need not wait.
// Its warnings are those that a report would have.
func New(ctx context.Context, recording *explorer.Explorer, options Options) (*Site, []string, error) {
	s := &Site{options: options, recording: recording, turns: make(chan struct{}, mostAtOnce)}
	calls, err := recording.Calls(ctx, options.Filter)
	if err != nil {
		return nil, nil, err
	}
	s.event = calls.Event.Name
	if s.contents, err = recording.Contents(ctx, options.Filter); err != nil {
		return nil, nil, err
	}
	if runs := options.Runs; len(runs.Before) > 0 {
		runs.After = append(slices.Clone(runs.After), recording)
		runs.FiltersNameLatest = true
		if s.comparison, err = explorer.CompareRuns(ctx, runs); err != nil {
			return nil, nil, err
		}
	}
	warnings, err := recording.StackWarnings(ctx, options.Filter)
	return s, warnings, err
}

// mostAtOnce bounds the memory of the questions under way. One screen asks about four, and each uses all cores.
const mostAtOnce = 4

// request is a question's parameters, and the filter that they ask for.
type request struct {
	url.Values
	ctx    context.Context
	filter query.Filter
}

// requestError is a fault in a question, as opposed to one in the recording.
type requestError struct{ error }

var errNoSuchQuestion = errors.New("there is no such page; reload it")

func (s *Site) questions() map[string]func(*request) (any, error) {
	return map[string]func(*request) (any, error){
		"recording": s.describe, "trust": s.trust, "findings": s.findings, "timeline": s.timeline, "functions": s.functions,
		"tree": s.tree, "matches": s.matches, "code": s.code, "types": s.types, "type": s.layout,
		"waits": s.waits, "sharing": s.sharedLines,
		"table": s.table, "keys": sortKeys, "heat": s.heatMap, "chart": s.chart,
		"changes": s.changes, "changed-lines": s.changedLines, "changed-tree": s.changedTree,
	}
}

// answer returns a value to be sent as JSON. The work stops when the context ends.
func (s *Site) answer(ctx context.Context, question string, parameters url.Values) (any, error) {
	ask := s.questions()[question]
	if ask == nil {
		return nil, errNoSuchQuestion
	}
	r, err := s.parse(ctx, parameters)
	if err != nil {
		return nil, requestError{err}
	}
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
		return ask(r)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Site) parse(ctx context.Context, parameters url.Values) (*request, error) {
	r := &request{Values: parameters, ctx: ctx, filter: s.options.Filter}
	if r.Has("inline") {
		r.filter.NoInline = r.Get("inline") != "1"
	}
	// Naming the event spares warnings about the others, which the page has a menu for.
	r.filter.Event = cmp.Or(r.Get("event"), s.event)
	if r.Has("comm") {
		r.filter.Comms = s.threadNames(r.Get("comm"))
	}
	for name, ids := range map[string]*[]int32{"pid": &r.filter.PIDs, "tid": &r.filter.TIDs} {
		if !r.Has(name) {
			continue
		}
		*ids = nil
		for text := range strings.SplitSeq(r.Get(name), ",") {
			id, err := strconv.ParseInt(text, 10, 32)
			if err != nil {
				return nil, fmt.Errorf("the %s %q in the address is not a number", name, text)
			}
			*ids = append(*ids, int32(id))
		}
	}
	if err := r.applyStackFilters(); err != nil {
		return nil, err
	}
	if r.Has("label") {
		label, err := query.ParseLabel(r.Get("label"))
		if err != nil {
			return nil, err
		}
		r.filter.Labels = []profile.Label{label}
	}
	if r.Has("time") {
		chosen, err := s.parseRange(r.Get("time"))
		if err != nil {
			return nil, err
		}
		r.filter.Narrow(chosen, s.contents.Start, s.contents.End)
	}
	return r, nil
}

// threadNames returns the names that the page shows as a text. JSON cannot carry one that is not UTF-8.
func (s *Site) threadNames(shown string) []string {
	var names []string
	for _, thread := range s.contents.Threads {
		if plain.String(thread.Name) == shown && !slices.Contains(names, thread.Name) {
			names = append(names, thread.Name)
		}
	}
	if names == nil {
		return []string{shown}
	}
	return names
}

// parseRange reads FROM-TO in nanoseconds since the first sample, which JavaScript's numbers hold exactly.
func (s *Site) parseRange(text string) (query.TimeRange, error) {
	first, last, _ := strings.Cut(text, "-")
	from, fromErr := strconv.ParseUint(first, 10, 62)
	to, toErr := strconv.ParseUint(last, 10, 62)
	start := s.contents.Start
	if fromErr != nil || toErr != nil || from > to || start+to < start {
		return query.TimeRange{}, requestError{fmt.Errorf("%q in the address is not a range of time", text)}
	}
	return query.TimeRange{From: start + from, To: start + to}, nil
}

// count returns a parameter that counts something, within [0, most].
func (r *request) count(name string, usual, most int) int {
	value, err := strconv.Atoi(r.Get(name))
	if err != nil || value < 0 {
		return usual
	}
	return min(value, most)
}

// parts returns the parts of a parameter that is a path.
func (r *request) parts(name string) []string {
	return strings.FieldsFunc(r.Get(name), func(c rune) bool { return c == '.' })
}

// each converts a list. The result is never nil, which JSON would write as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
