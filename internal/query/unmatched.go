package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/profile"
)

// Unmatched explains the parts of the filter that nothing in the recording meets, or that they leave no sample between them.
func (v *View) Unmatched() []string {
	f := &v.Filter
	var comms, pids, tids []string
	if len(f.Comms)+len(f.PIDs)+len(f.TIDs) > 0 {
		for _, t := range v.Threads {
			comms = append(comms, t.Name)
			pids = append(pids, fmt.Sprint(t.PID))
			tids = append(tids, fmt.Sprint(t.TID))
		}
	}
	warnings := slices.Concat(
		unmatched("--comms", f.Comms, comms), v.code.warnings, unmatched("--pid", numbers(f.PIDs), pids), unmatched("--tid", numbers(f.TIDs), tids), v.unmatchedLabels())
	if len(f.CPUs) > 0 && !slices.ContainsFunc(v.Samples.CPU, func(cpu int16) bool { return cpu >= 0 }) {
		warnings = append(warnings, "--cpu matches nothing, because the samples do not say which CPU they ran on; record with --sample-cpu")
	}
	for _, r := range f.Times {
		if !r.Relative && (r.To < v.Start || r.From > v.End) {
			warnings = append(warnings, fmt.Sprintf("--time lies outside the recording, whose samples run from %.6f to %.6f; give those times, or shares such as 0%%-50%%",
				float64(v.Start)/1e9, float64(v.End)/1e9))
		}
	}
	// A recording with no samples at all has a warning of its own.
	if len(warnings) == 0 && v.Samples.Len() > 0 && v.AnyLanding().IsEmpty() {
		return []string{v.WhyEmpty()}
	}
	return warnings
}

// IsEmpty reports whether the view has no sample of its events.
func (v *View) IsEmpty() bool {
	for range v.batches(v.events, make([]profile.Cost, len(v.Events)), false) {
		return false
	}
	return true
}

// WhyEmpty explains a view that IsEmpty.
func (v *View) WhyEmpty() string {
	event, flags := &v.Events[v.MainEvent()], v.Filter.flagsThatDropSamples()
	switch {
	case event.Total.IsZero():
		return "the recording has no sample of " + event.Name
	case len(flags) == 0:
		return "the filters leave no sample of " + event.Name + "; widen them"
	case len(flags) == 1:
		return fmt.Sprintf("%s leaves no sample of %s; widen it", flags[0], event.Name)
	}
	return fmt.Sprintf("%s together leave no sample of %s; widen them", strings.Join(flags, " and "), event.Name)
}

func (f *Filter) flagsThatDropSamples() (flags []string) {
	for flag, isGiven := range map[string]bool{
		"--time": len(f.Times) > 0, "--cpu": len(f.CPUs) > 0, "--comms": len(f.Comms) > 0, "--pid": len(f.PIDs) > 0, "--tid": len(f.TIDs) > 0,
		"--label": len(f.Labels) > 0, "--dsos": len(f.DSOs) > 0, "--symbols": len(f.Symbols) > 0, "--hide-unresolved": f.OnlyNamed,
		"--focus": f.Focus != nil, "--ignore": f.Ignore != nil, "--show-from": f.ShowFrom != nil, "--hide": f.Hide != nil,
	} {
		if isGiven {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags
}

func unmatched(flag string, wanted, known []string) (warnings []string) {
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			warnings = append(warnings, matchesNothing(flag, name, known))
		}
	}
	return warnings
}

func matchesNothing(flag, value string, known []string) string {
	return fmt.Sprintf("%s %s matches nothing in the recording%s", flag, value, Suggest(value, known))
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
