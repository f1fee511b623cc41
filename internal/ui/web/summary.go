package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/analysis/timeline"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// cost is a number of samples and their period. Large answers hold many, so it is a pair.
type cost [2]uint64

func costOf(c profile.Cost) cost { return cost{c.Samples, c.Period} }

type recordingAnswer struct {
	Name    string  `json:"name"`
	Before  string  `json:"before,omitempty"`
	Events  []event `json:"events"`
	Event   string  `json:"event"` // the one to start with
	Inlined bool    `json:"inlined"`
	// Flags is the part of the command line that the page cannot widen.
	Flags []string `json:"flags,omitempty"`
}

type event struct {
	Name      string `json:"name"`
	Total     cost   `json:"total"`
	HasStacks bool   `json:"has_stacks"`
	IsTime    bool   `json:"is_time"`
	IsWait    bool   `json:"is_wait"`
}

func (s *Site) describe(r *request) (any, error) {
	subject := s.recording.Subject()
	first, _, err := subject.OneEvent(&r.filter)
	if err != nil {
		return nil, err
	}
	answer := recordingAnswer{Name: s.recording.Recording().Name, Event: subject.Events[first].Name, Inlined: r.inlined, Flags: flagsOf(&r.filter)}
	if s.options.Before != nil {
		answer.Before = s.options.Before.Recording().Name
	}
	for id, e := range subject.Events {
		if !e.Total.IsZero() || id == int(first) {
			answer.Events = append(answer.Events, event{e.Name, costOf(e.Total), e.HasStacks, e.IsTime, e.IsInterval})
		}
	}
	return answer, nil
}

func flagsOf(f *query.Filter) []string {
	flags := slices.Concat(flag("comms", f.Comms), flag("pid", f.PIDs), flag("tid", f.TIDs), flag("cpu", f.CPUs), flag("dsos", f.DSOs), flag("symbols", f.Symbols))
	if len(f.Times) > 0 {
		flags = append(flags, "--time")
	}
	return flags
}

func flag[T any](name string, values []T) []string {
	if len(values) == 0 {
		return nil
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return []string{"--" + name + " " + strings.Join(texts, ",")}
}

type trustAnswer struct {
	structured.Info
	// Consequences has, for each finding, what completes "… of the cost".
	Consequences []string `json:"consequences"`
}

func (s *Site) trust(r *request) (any, error) {
	overview, warnings, err := s.recording.Overview(&r.filter)
	if err != nil {
		return nil, err
	}
	answer := trustAnswer{Info: structured.NewInfo(overview, warnings)}
	for _, finding := range overview.Findings {
		answer.Consequences = append(answer.Consequences, finding.Kind.Consequence())
	}
	return answer, nil
}

type timelineAnswer struct {
	From    uint64  `json:"from"` // nanoseconds since the first sample
	To      uint64  `json:"to"`
	All     track   `json:"all"`
	Tracks  []track `json:"tracks"`
	Omitted int     `json:"omitted"`
}

type track struct {
	Name    string   `json:"name"`
	PID     int32    `json:"pid"`
	TID     int32    `json:"tid"`
	Total   cost     `json:"total"`
	Periods []uint64 `json:"periods"`
	Waiting []uint64 `json:"waiting,omitempty"`
}

func (s *Site) timeline(r *request) (any, error) {
	const usualTracks, mostTracks, leastColumns, mostColumns, samplesPerColumn = 40, 5000, 40, 400, 8
	subject := s.recording.Subject()
	options := timeline.Options{Filter: r.filter, Tracks: r.count("tracks", usualTracks, mostTracks), Columns: mostColumns}
	options.From, options.To = timeline.Span(subject)
	share := 1.0
	if r.Has("zoom") {
		zoom, err := s.parseRange(r.Get("zoom"))
		if err != nil {
			return nil, err
		}
		share = min(1, float64(zoom.To-zoom.From)/float64(options.To-options.From+1))
		options.From, options.To = zoom.From, zoom.To
	}
	// Columns with a sample or two would show the beat of the timer instead of the load.
	options.Columns = min(max(int(share*float64(subject.Samples.Len()))/samplesPerColumn, leastColumns), mostColumns)
	result, err := s.recording.Timeline(options)
	if err != nil {
		return nil, err
	}
	convert := func(t timeline.Track) track {
		return track{plain.String(t.Name), t.PID, t.TID, costOf(t.Total), t.Periods, t.Waiting}
	}
	return timelineAnswer{options.From - subject.Start, options.To - subject.Start, convert(result.All), each(result.Tracks, convert), result.Omitted}, nil
}

// mostRows bounds a list of functions. A search finds the rest.
const mostRows = 1000

type functionsAnswer struct {
	Base  cost          `json:"base"` // of percentages
	Shown cost          `json:"shown"`
	Rows  []functionRow `json:"rows"`
	Count int           `json:"count"` // with those that were cut off
}

type functionRow struct {
	frame
	Self  cost `json:"self"`
	Total cost `json:"total"`
}

// functions lists symbols or inlined functions by their own cost, or both by their total.
func (s *Site) functions(r *request) (any, error) {
	functions, calls, err := s.recording.Functions(&r.filter, r.inlined)
	if err != nil {
		return nil, err
	}
	order, matches := r.Get("order"), nameMatcher(r.Get("search"))
	functions = slices.DeleteFunc(functions, func(f calltree.Function) bool {
		return order != "total" && (f.Frame.Kind == query.Source) != (order == "inlined") || !matches(f.Frame)
	})
	if order == "total" {
		slices.SortStableFunc(functions, func(a, b calltree.Function) int { return cmp.Compare(b.Total.Period, a.Total.Period) })
	}
	rows := each(functions[:min(len(functions), mostRows)], func(f calltree.Function) functionRow {
		return functionRow{s.frames.describe(f.Frame), costOf(f.Self), costOf(f.Total)}
	})
	return functionsAnswer{costOf(calls.Event.Total), costOf(calls.Shown()), rows, len(functions)}, nil
}

// nameMatcher finds text in names, whatever its case. The page highlights by the same rule.
func nameMatcher(text string) func(*query.Frame) bool {
	text = strings.ToLower(text)
	return func(f *query.Frame) bool { return text == "" || strings.Contains(strings.ToLower(nameOf(f)), text) }
}

// matches gives the cost of the stacks that hold a name.
func (s *Site) matches(r *request) (any, error) {
	if err := s.narrowToData(r); err != nil {
		return nil, err
	}
	calls, err := s.recording.Calls(&r.filter, r.inlined)
	if err != nil {
		return nil, err
	}
	return costOf(calls.Through(nameMatcher(r.Get("search")))), nil
}
