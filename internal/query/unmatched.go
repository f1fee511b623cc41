package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
)

// Unmatched explains the parts of the filter that nothing in the recording meets.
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
	return warnings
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
