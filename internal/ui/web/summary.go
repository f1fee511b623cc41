package web

import (
	"maps"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// cost is a number of samples and their period. Large answers hold many, so it is a pair.
type cost [2]uint64

func costOf(c profile.Cost) cost { return cost{c.Samples, c.Period} }

func (c cost) plus(other cost) cost { return cost{c[0] + other[0], c[1] + other[1]} }

type recordingAnswer struct {
	Name      string  `json:"name"`
	Before    string  `json:"before,omitempty"`
	Events    []event `json:"events"`
	Event     string  `json:"event"` // the one to start with
	Inlined   bool    `json:"inlined"`
	Mine      bool    `json:"mine"`
	Collapsed bool    `json:"collapsed"`
	HasWaits  bool    `json:"has_waits,omitempty"`
	CanShare  bool    `json:"can_share,omitempty"`
	HasCode   bool    `json:"has_code"` // some binary's instructions may be at hand
	// Labels are those to choose from, as KEY=VALUE.
	Labels []string `json:"labels,omitempty"`
	// Flags is the part of the command line that the page cannot widen.
	Flags []string `json:"flags,omitempty"`
}

type event struct {
	Name      string `json:"name"`
	Total     cost   `json:"total"`
	HasStacks bool   `json:"has_stacks"`
	IsTime    bool   `json:"is_time"`
	IsBytes   bool   `json:"is_bytes"`
	IsWait    bool   `json:"is_wait"`
	HasTimes  bool   `json:"has_times"`
	// IsImported tells that another profiler added the samples up, so that they have no threads.
	IsImported bool `json:"is_imported"`
}

func (s *Site) describe(r *request) (any, error) {
	subject, err := s.recording.Contents(r.ctx, r.filter)
	if err != nil {
		return nil, err
	}
	first := subject.Sampled[0]
	answer := recordingAnswer{Name: subject.Header.Name, Event: subject.Events[first].Name, Inlined: !r.filter.NoInline, Flags: flagsOf(&r.filter)}
	answer.Mine, answer.Collapsed = r.filter.Mine, r.filter.CollapseRecursion
	if len(s.options.Filter.Labels) == 0 {
		answer.Labels = labelChoices(subject.Labels)
	}
	if s.comparison != nil {
		answer.Before = s.options.Runs.Before[0].Header().Name
	}
	answer.HasWaits, answer.CanShare = s.recording.HasWaits(), subject.CanShare
	answer.HasCode = len(subject.Used) == 0 || slices.ContainsFunc(subject.Used, func(m *module.Module) bool { return m.WhyOnlyGiven() == nil })
	for id, e := range subject.Events {
		if !e.Total.IsZero() && !e.IsForWaits() && !slices.Contains(subject.Derived, e.Name) || id == int(first) {
			answer.Events = append(answer.Events, newEvent(&e))
		}
	}
	for _, name := range subject.Derived {
		if name == answer.Event {
			continue
		}
		derived, err := s.recording.Contents(r.ctx, query.Filter{Event: name})
		if err != nil {
			return nil, err
		}
		answer.Events = append(answer.Events, newEvent(&derived.Events[derived.Sampled[0]]))
	}
	return answer, nil
}

func newEvent(e *profile.Event) event {
	return event{e.Name, costOf(e.Total), e.HasStacks, e.Unit == profile.Nanoseconds, e.Unit == profile.Bytes, e.IsInterval, e.HasTimes, e.IsImported()}
}

// labelChoices leaves out a key with more values than a menu can show, such as the id of a request.
func labelChoices(values map[string][]string) (choices []string) {
	const mostValues = 200
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if len(values[key]) > mostValues || strings.Contains(key, "=") {
			continue
		}
		for _, value := range values[key] {
			choices = append(choices, key+"="+value)
		}
	}
	return choices
}

func flagsOf(f *query.Filter) []string {
	lists := slices.Concat(query.ListFlag("--comms", f.Comms), query.ListFlag("--pid", f.PIDs), query.ListFlag("--tid", f.TIDs),
		query.ListFlag("--cpu", f.CPUs), query.ListFlag("--dsos", f.DSOs), query.ListFlag("--symbols", f.Symbols))
	var flags []string
	for flagAndValue := range slices.Chunk(lists, 2) {
		flags = append(flags, strings.Join(flagAndValue, " "))
	}
	for _, label := range f.Labels {
		flags = append(flags, "--label "+label.Key+"="+label.Value)
	}
	if len(f.Times) > 0 {
		flags = append(flags, "--time")
	}
	return append(flags, stackFlagsOf(&f.StackFilter)...)
}

type trustAnswer struct {
	structured.Info
	// Consequences has, for each finding, what completes "… of the cost".
	Consequences []string `json:"consequences"`
}

func (s *Site) trust(r *request) (any, error) {
	overview, warnings, err := s.recording.Overview(r.ctx, r.filter)
	if err != nil {
		return nil, err
	}
	answer := trustAnswer{Info: structured.NewInfo(overview, warnings)}
	for _, finding := range overview.Findings {
		answer.Consequences = append(answer.Consequences, finding.Kind.Consequence())
	}
	return answer, nil
}
