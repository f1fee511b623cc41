package explain

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

// commandFor returns the command that shows a finding's detail.
func (q *inquiry) commandFor(v *verdict, culprits hits, sites []Site) []string {
	switch {
	case v.command != nil:
		return v.command
	// A second --focus would widen the first.
	case v.focus != "" && q.focus() == "" && isSpread(culprits) && dearestLine(culprits)[0].site.standing == ofUser:
		command := []string{"report", "--mine", "--focus", v.focus, "-s", "srcline", "-g", "none", "--no-children"}
		if q.Filter.MineDir != "" {
			command[1] += "=" + q.Filter.MineDir
		}
		if q.Filter.Hide != nil {
			command = append(command, "--hide", q.Filter.Hide.String())
		}
		return command
	case len(sites) == 0:
		return []string{"report", "-g", "none", "--no-children", "--top", "20"}
	case sites[0].Host == nil:
		return reportUnder(sites[0].Function)
	}
	// The listing is that of the machine function, where an inlined one has its loop around it.
	host := sites[0].Host
	if len(host.Name()) > longestName {
		return []string{"annotate", "--hot", "--dsos", host.Module.Name, fmt.Sprintf("%#x", uint64(host.Address))}
	}
	return []string{"annotate", "--hot", host.Name()}
}

// reportUnder returns the command that lists a function and all that it calls.
func reportUnder(f *query.Frame) []string {
	return []string{"report", "--show-from", query.Exactly(f.GroupName()).String(), "-g", "none", "--top", "20"}
}

// focus returns a pattern for frames of which every examined sample has one, or "".
func (q *inquiry) focus() string {
	if q.symbol != nil {
		var patterns []string
		for _, f := range q.symbol.frames {
			patterns = append(patterns, query.Exactly(f.GroupName()).String())
		}
		slices.Sort(patterns)
		return strings.Join(slices.Compact(patterns), "|")
	}
	for _, pattern := range [...]*regexp.Regexp{q.Filter.Focus, q.Filter.ShowFrom} {
		if pattern != nil {
			return pattern.String()
		}
	}
	return ""
}

// withFilter adds to a command the flags that choose the examined samples. It leaves out
// those that choose by where a sample landed, since a finding's line can lie further out.
func (q *inquiry) withFilter(command []string) []string {
	f, flags := &q.Filter, []string{command[0]}
	for _, r := range f.Times {
		flags = append(flags, "--time", spellTimes(r))
	}
	flags = slices.Concat(flags, query.ListFlag("--cpu", f.CPUs), query.ListFlag("--comms", f.Comms), query.ListFlag("--pid", f.PIDs), query.ListFlag("--tid", f.TIDs))
	for _, label := range f.Labels {
		flags = append(flags, "--label", label.Key+"="+label.Value)
	}
	if f.Ignore != nil {
		flags = append(flags, "--ignore", f.Ignore.String())
	}
	// The instances of a template can have names without end, and a listing of the symbol itself needs no focus.
	const longestFocus = 4 * longestName
	if focus := q.focus(); focus != "" && len(focus) <= longestFocus && focus != query.Exactly(command[len(command)-1]).String() {
		flags = append(flags, "--focus", focus)
	}
	return append(flags, command[1:]...)
}

func spellTimes(r query.TimeRange) string {
	if r.Relative {
		percent := func(share float64) string { return strconv.FormatFloat(math.Round(share*1e12)/1e10, 'f', -1, 64) + "%" }
		return percent(r.FromShare) + "-" + percent(r.ToShare)
	}
	inSeconds := func(time uint64) string {
		if time == math.MaxUint64 {
			return ""
		}
		return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%09d", time/1e9, time%1e9), "0"), ".")
	}
	return inSeconds(r.From) + "," + inSeconds(r.To)
}
