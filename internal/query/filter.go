package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// Filter chooses samples. An empty list allows everything.
//
// Times and CPUs cut the recording down, so percentages are of what remains.
// The others only hide things, and percentages stay those of the whole.
type Filter struct {
	Event      string // a name, with or without its modifiers
	Times      []TimeRange
	CPUs       []int
	Comms      []string
	PIDs, TIDs []int32
	DSOs       []string // short names or paths
	Symbols    []string
	Data       *DataFilter
	Skid       Skid // how samples are matched to data, here and in every view of types
}

// TimeRange is an interval that includes both ends.
type TimeRange struct {
	From, To uint64 // nanoseconds on the recording's clock
	// If Relative is set, the shares give the range as parts of the recording instead.
	Relative           bool
	FromShare, ToShare float64
}

// Within turns a relative range into an absolute one, for samples from start to end.
func (r TimeRange) Within(start, end uint64) TimeRange {
	if !r.Relative {
		return r
	}
	at := func(share float64) uint64 { return start + uint64(share*float64(end-start)+0.5) }
	if r.ToShare >= 1 {
		return TimeRange{From: at(r.FromShare), To: end}
	}
	return TimeRange{From: at(r.FromShare), To: at(r.ToShare) - 1} // so that slices do not overlap
}

// Scope is the part of a filter that sets the base of percentages.
type Scope struct {
	times []TimeRange
	cpus  []int
}

// Scope returns the filter's scope for samples from start to end.
func (f *Filter) Scope(start, end uint64) Scope {
	scope := Scope{cpus: f.CPUs}
	for _, r := range f.Times {
		scope.times = append(scope.times, r.Within(start, end))
	}
	// Time that two ranges share must count once.
	slices.SortFunc(scope.times, func(a, b TimeRange) int { return cmp.Compare(a.From, b.From) })
	for i, covered := 1, uint64(0); i < len(scope.times); i++ {
		if previous := scope.times[i-1]; previous.From <= previous.To {
			covered = max(covered, min(previous.To, math.MaxUint64-1)+1)
		}
		scope.times[i].From = max(scope.times[i].From, covered)
	}
	return scope
}

func (s *Scope) isEverything() bool { return len(s.times) == 0 && len(s.cpus) == 0 }

// Weigh reports whether a sample is in scope, and how much of its period is: all
// of it, unless the sample is an interval that the scope's times cut.
func (s *Scope) Weigh(event *profile.Event, time, period uint64, cpu int) (uint64, bool) {
	if !allows(s.cpus, cpu) {
		return 0, false
	}
	var within uint64
	for _, r := range s.times {
		if !event.IsInterval && r.From <= time && time <= r.To {
			return period, true
		}
		if from, to := max(r.From, time), min(r.To, time+period); event.IsInterval && from < to {
			within += to - from
		}
	}
	if len(s.times) == 0 {
		return period, true
	}
	return within, within > 0
}

func allows[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// AllowsThread reports whether a thread's samples are shown.
func (f *Filter) AllowsThread(t profile.Thread) bool {
	return allows(f.Comms, t.Name) && allows(f.PIDs, t.PID) && allows(f.TIDs, t.TID)
}

// AllowsModule reports whether a module's code is shown.
func (f *Filter) AllowsModule(m *module.Module) bool {
	return allows(f.DSOs, m.Name) || slices.Contains(f.DSOs, m.Path)
}

// AllowsFrame reports whether a frame is shown.
func (f *Filter) AllowsFrame(frame *Frame) bool {
	return f.AllowsModule(frame.Module) && (allows(f.Symbols, frame.Linked) || slices.Contains(f.Symbols, frame.Name()))
}

// ChooseEvents returns the events that the filter names, or all if it names none.
// A plain name such as cycles also finds cycles:u and cpu_core/cycles/.
func (f *Filter) ChooseEvents(events []profile.Event) ([]profile.EventID, error) {
	var exact, loose []profile.EventID
	var all []string
	for i, event := range events {
		all = append(all, event.Name)
		plain := event.Name
		if parts := strings.Split(plain, "/"); len(parts) == 3 && parts[1] != "" && !strings.Contains(parts[1], "=") {
			plain = parts[1]
		}
		switch {
		case f.Event == "" || f.Event == event.Name:
			exact = append(exact, profile.EventID(i))
		case plain == f.Event || strings.HasPrefix(plain, f.Event+":") || strings.HasPrefix(plain, f.Event+"/"):
			loose = append(loose, profile.EventID(i))
		}
	}
	switch {
	case len(exact) > 0:
		return exact, nil
	case len(loose) > 0:
		return loose, nil
	}
	return nil, fmt.Errorf("the recording has no event %q; give --event one of: %s", f.Event, strings.Join(all, ", "))
}

// OneEvent returns the first chosen event that has samples, for results that show
// only one. If others have samples too, and the filter did not rule them out, it warns.
func (s *Subject) OneEvent(f *Filter) (event profile.EventID, warnings []string, err error) {
	events, err := s.EventsWithSamples(f)
	if err != nil {
		return 0, nil, err
	}
	return events[0], s.WarnOfOtherEvents(events[:1], events), nil
}

// EventsWithSamples is ChooseEvents without those that never fired, unless none did.
func (s *Subject) EventsWithSamples(f *Filter) ([]profile.EventID, error) {
	events, err := f.ChooseEvents(s.Events)
	if err != nil {
		return nil, err
	}
	if sampled := slices.DeleteFunc(slices.Clone(events), func(e profile.EventID) bool { return s.Events[e].Total.IsZero() }); len(sampled) > 0 {
		return sampled, nil
	}
	return events[:1], nil
}

// WarnOfOtherEvents names the chosen events that are not shown.
func (s *Subject) WarnOfOtherEvents(shown, chosen []profile.EventID) []string {
	var others []string
	for _, event := range chosen {
		if !slices.Contains(shown, event) {
			others = append(others, s.Events[event].Name)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("showing %s; choose another event with --event: %s", s.Events[shown[0]].Name, strings.Join(others, ", "))}
}

// Unmatched explains the parts of a filter that nothing in the recording can meet.
func (s *Subject) Unmatched(f *Filter) []string {
	var warnings []string
	check := func(flag string, wanted, known []string) {
		for _, name := range wanted {
			if !slices.Contains(known, name) {
				warnings = append(warnings, fmt.Sprintf("%s %s matches nothing in the recording%s", flag, name, Suggest(name, known)))
			}
		}
	}
	var comms, dsos, pids, tids []string
	if len(f.Comms)+len(f.PIDs)+len(f.TIDs) > 0 {
		for _, t := range s.Threads {
			comms, pids, tids = append(comms, t.Name), append(pids, fmt.Sprint(t.PID)), append(tids, fmt.Sprint(t.TID))
		}
	}
	if len(f.DSOs) > 0 {
		for _, m := range s.UsedModules() {
			dsos = append(dsos, m.Name, m.Path)
		}
	}
	check("--comms", f.Comms, comms)
	check("--dsos", f.DSOs, dsos)
	check("--pid", numbers(f.PIDs), pids)
	check("--tid", numbers(f.TIDs), tids)
	if len(f.CPUs) > 0 && !slices.ContainsFunc(s.Samples.CPU, func(cpu int16) bool { return cpu >= 0 }) {
		warnings = append(warnings, "--cpu matches nothing, because the samples do not say which CPU they ran on; record with --sample-cpu")
	}
	for _, r := range f.Times {
		if !r.Relative && (r.To < s.Start || r.From > s.End) {
			warnings = append(warnings, fmt.Sprintf("--time lies outside the recording, whose samples run from %.6f to %.6f; give those times, or shares such as 0%%-50%%",
				float64(s.Start)/1e9, float64(s.End)/1e9))
		}
	}
	return warnings
}

func numbers(ids []int32) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = fmt.Sprint(id)
	}
	return texts
}

// Suggest returns "; did you mean …?" with the known names near a wanted one, or "".
func Suggest(wanted string, known []string) string {
	const mostSuggested = 5
	near := symname.Nearest(wanted, known, mostSuggested)
	if len(near) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(near, ", ") + "?"
}
