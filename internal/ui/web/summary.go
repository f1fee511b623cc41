package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// cost is a number of samples and their period. Large answers hold many, so it is a pair.
type cost [2]uint64

func costOf(c profile.Cost) cost { return cost{c.Samples, c.Period} }

type recordingAnswer struct {
	Name      string  `json:"name"`
	Before    string  `json:"before,omitempty"`
	Events    []event `json:"events"`
	Event     string  `json:"event"` // the one to start with
	Inlined   bool    `json:"inlined"`
	Mine      bool    `json:"mine"`
	Collapsed bool    `json:"collapsed"`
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
	subject, err := s.recording.Contents(r.ctx, r.filter)
	if err != nil {
		return nil, err
	}
	first := subject.Sampled[0]
	answer := recordingAnswer{Name: subject.Header.Name, Event: subject.Events[first].Name, Inlined: !r.filter.NoInline, Flags: flagsOf(&r.filter)}
	answer.Mine, answer.Collapsed = r.filter.Mine, r.filter.CollapseRecursion
	if s.comparison != nil {
		answer.Before = s.options.Runs.Before[0].Header().Name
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
	return append(flags, stackFlagsOf(&f.StackFilter)...)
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
