package text

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// WaitsOptions describe the look of a summary of waits.
type WaitsOptions struct {
	Style
	// Verbose shows every thread and every waker, and whole stacks.
	Verbose bool
}

// What a summary shows unless it is verbose.
const (
	shownThreads = 12
	shownWakers  = 3
	shownCallers = 2
)

func nanoseconds(time uint64) string {
	if time == 0 {
		return "-"
	}
	return plain.Amount(time, profile.Nanoseconds)
}

// Waits draws where each thread's time went, and then the causes of its waits.
func Waits(w io.Writer, summary *waits.Summary, options WaitsOptions) error {
	out := bufio.NewWriter(w)
	for _, line := range options.ThreadLines(summary) {
		fmt.Fprintln(out, line)
	}
	for i, cause := range summary.Causes {
		if i == 0 || cause.IsHeldUp != summary.Causes[i-1].IsHeldUp {
			fmt.Fprintf(out, "\n%s\n", options.paint(nil, bold, WaitsHeading(cause.IsHeldUp)))
		}
		for _, line := range options.causeLines(cause) {
			fmt.Fprintln(out, line)
		}
	}
	if summary.Omitted > 0 {
		fmt.Fprintf(out, "\n%d smaller causes are left out; --top shows more.\n", summary.Omitted)
	} else if len(summary.Causes) == 0 {
		fmt.Fprintln(out, "\nNo waits to show.")
	}
	return out.Flush()
}

// WaitsHeading is the title of the causes that hold threads up, or of the others.
func WaitsHeading(isHeldUp bool) string {
	if isHeldUp {
		return "Held up: the thread had work to do"
	}
	return "Idle: the thread slept, or waited for work or for an answer"
}

// ThreadLines returns the table of threads, with its headings first.
func (o WaitsOptions) ThreadLines(summary *waits.Summary) []string {
	const format = "%10s %10s %10s %10s  %8s  %s"
	lines := []string{string(o.paint(nil, bold, fmt.Sprintf(format, "Running", "Runnable", "Held up", "Idle", "Tid", "Thread")))}
	for i, t := range summary.Threads {
		if i == shownThreads && !o.Verbose {
			return append(lines, fmt.Sprintf(format, "", "", "", "", "", fmt.Sprintf("and %d more; -v shows all", len(summary.Threads)-i)))
		}
		lines = append(lines, fmt.Sprintf(format, nanoseconds(t.Running), nanoseconds(t.Runnable), nanoseconds(t.HeldUp), nanoseconds(t.Idle),
			strconv.Itoa(int(t.TID)), plain.String(t.Name)))
	}
	return lines
}

// causeLines returns a cause in one line, and then its details.
func (o WaitsOptions) causeLines(c *waits.Cause) []string {
	color := ""
	if c.IsHeldUp {
		color = red
	}
	lines := []string{fmt.Sprintf("%s  %s", o.paint(nil, color, fmt.Sprintf("%10s", nanoseconds(c.Cost.Period))), plain.String(CauseTitle(c)))}
	detail := func(format string, args ...any) {
		lines = append(lines, strings.Repeat(" ", 14)+plain.String(fmt.Sprintf(format, args...)))
	}
	if len(c.Stack) > 0 {
		detail("in %s", o.stack(c.Stack))
	}
	detail("%s", CauseCounts(c))
	for i, waker := range c.Wakers {
		share := query.Percent(waker.Cost.Period, c.Cost.Period)
		isMinor := i == shownWakers || share < 5
		if isMinor && i > 0 && !o.Verbose || len(c.Wakers) == 1 && waker.Name == waits.UnknownWaker {
			break
		}
		if len(waker.Stack) == 0 {
			detail("%3.0f%% woken by %s", share, waker.Name)
		} else {
			detail("%3.0f%% woken by %s in %s", share, waker.Name, o.stack(waker.Stack))
		}
	}
	return lines
}

// stack writes the code that waits, and then its callers.
func (o WaitsOptions) stack(sites []waits.Site) string {
	if o.Verbose {
		names := make([]string, len(sites))
		for i, site := range sites {
			names[i] = site.String()
		}
		return strings.Join(names, " < ")
	}
	names := []string{ShortSite(sites[0])}
	for _, site := range sites[1:] {
		if len(names) <= shownCallers && !query.IsRuntime(site.Function) {
			names = append(names, ShortSite(query.Site{Function: site.Function}))
		}
	}
	return strings.Join(names, " < ")
}

// The texts below are not yet safe for a terminal.

// ShortSite fits a function and its line on a screen.
func ShortSite(site query.Site) string {
	const longest = 60
	return symname.Shorten(site.Function.Name(), longest) + site.Position()
}

// CauseTitle says who waits for what.
func CauseTitle(c *waits.Cause) string {
	if c.Threads > 1 {
		return fmt.Sprintf("%s (%d threads) %s", c.Comm, c.Threads, waits.Phrase(c.Kind, c.Lock))
	}
	return c.Comm + " " + waits.Phrase(c.Kind, c.Lock)
}

// CauseCounts says how many waits there were, and how long.
func CauseCounts(c *waits.Cause) string {
	counts := fmt.Sprintf("%d waits, the longest %s", c.Cost.Samples, nanoseconds(c.Longest))
	if c.Cost.Samples == 1 {
		counts = "1 wait"
	}
	if c.Runnable > 0 && c.Kind != waits.Preempted {
		counts += fmt.Sprintf("; runnable for %s of the time", nanoseconds(c.Runnable))
	}
	return counts
}

// TimeCell returns a row's value of the measure Time.
func TimeCell(table *report.Table, row *report.Row, event int) string {
	if table.HasChildren {
		return nanoseconds(row.Children[event].Period)
	}
	return nanoseconds(row.Self[event].Period)
}
