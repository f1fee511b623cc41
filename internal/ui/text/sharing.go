package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// SharedLines draws the cache lines that threads share.
func SharedLines(w io.Writer, result *sharing.Result, style Style) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, plain.String(SharingBasis(result)))
	for _, line := range result.Lines {
		fmt.Fprintf(out, "\n%s  %s\n", style.appendHeated(nil, line.Percent, 7), style.paint(nil, bold, SharedLineTitle(line)))
		for _, row := range AccessRows(result, line) {
			fmt.Fprintf(out, "%9s%s\n", "", row)
		}
		fmt.Fprintf(out, "%9s%s\n", "", line.Advice())
	}
	switch {
	case result.Omitted > 0:
		fmt.Fprintf(out, "\n%d more lines are left out; --top shows more.\n", result.Omitted)
	case len(result.Lines) == 0:
		fmt.Fprintln(out, "\n"+NoSharedLines)
	}
	return out.Flush()
}

// NoSharedLines stands for an empty result.
const NoSharedLines = "No cache line was seen in use by two threads at once while one of them wrote it."

// SharingBasis says in a sentence what a result rests on. It is not yet safe for a terminal.
func SharingBasis(r *sharing.Result) string {
	basis := fmt.Sprintf("%d samples of %s; %.0f%% of the cost has a data address.", r.Total.Samples, r.Event, query.Percent(r.Addressed.Period, r.Total.Period))
	if r.HITMs > 0 {
		return fmt.Sprintf("%s Percentages are of the %d samples that found their line changed in another core's cache (HITM).", basis, r.HITMs)
	}
	return basis
}

// SharedLineTitle is not yet safe for a terminal.
func SharedLineTitle(line *sharing.Line) string {
	verdict := map[sharing.Verdict]string{sharing.True: "True sharing", sharing.False: "False sharing", sharing.Unknown: "Sharing"}[line.Verdict]
	return fmt.Sprintf("%s of the line at %#x in %s", verdict, uint64(line.Address), line.Region)
}

// AccessRows returns a line's accesses as a table with its headings first.
func AccessRows(result *sharing.Result, line *sharing.Line) []string {
	cells := [][]string{{"Bytes", "Samples", "HITM", "Use", "Sharing", "Data", "Code", "Threads"}}
	for _, a := range line.Accesses {
		cells = append(cells, []string{
			ByteRange(a), fmt.Sprint(a.Cost.Samples), fmt.Sprint(a.HITMs), UseOf(a), cmp.Or(string(a.Verdict), "-"),
			plain.String(cmp.Or(a.Name(), query.UnknownType)), plain.String(ShortSite(a.Site)), plain.String(ThreadList(a.Threads)),
		})
	}
	const hitmColumn, firstLeftAligned = 2, 3
	widths := make([]int, len(cells[0]))
	for _, row := range cells {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var rows []string
	for _, row := range cells {
		var text []byte
		for i, cell := range row {
			switch {
			case i == hitmColumn && result.HITMs == 0:
			case i < firstLeftAligned:
				text = append(appendRight(text, []byte(cell), widths[i]), "  "...)
			default:
				text = append(appendLeft(text, cell, widths[i]), "  "...)
			}
		}
		rows = append(rows, strings.TrimRight(string(text), " "))
	}
	return rows
}

// ByteRange writes which bytes of its line an access uses, such as 8-15.
func ByteRange(a *sharing.Access) string {
	if a.Size <= 1 {
		return fmt.Sprint(a.Offset)
	}
	return fmt.Sprintf("%d-%d", a.Offset, a.Offset+int64(a.Size)-1)
}

// UseOf returns read, write or atomic.
func UseOf(a *sharing.Access) string {
	switch {
	case a.IsAtomic && a.Writes:
		return "atomic"
	case a.Writes:
		return "write"
	}
	return "read"
}

// ThreadList names a few threads, and counts the rest.
func ThreadList(threads []profile.Thread) string {
	const mostNamed = 3
	var names []string
	for _, t := range threads[:min(len(threads), mostNamed)] {
		names = append(names, fmt.Sprintf("%s %d", t.Name, t.TID))
	}
	if len(threads) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(threads)-mostNamed)
	}
	return strings.Join(names, ", ")
}
