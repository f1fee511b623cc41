package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// DiffOptions describe the look of a comparison.
type DiffOptions struct {
	Style
	Before, After string // the recordings' names
	Quiet         bool   // no comment lines
}

const changeHeadings = "#    Before      After    Change        Interval (99%)"

// Diff draws a table for each event.
func Diff(w io.Writer, result *diff.Result, options DiffOptions) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, table := range result.Tables {
		const widest = 40 // a longer value pushes its own row aside, and not the column
		widths, headings := make([]int, len(result.Keys)), make([]string, len(result.Keys))
		for i, key := range result.Keys {
			headings[i] = Heading(key)
			widths[i] = len(headings[i])
			for _, row := range table.Rows {
				widths[i] = max(widths[i], min(widest, utf8.RuneCountInString(plain.String(shortValue(key, row.Values[i])))))
			}
		}
		widths[len(widths)-1] = 0
		line := options.appendHeader(nil, table.Event)
		if !options.Quiet {
			line = appendValues(append(line, changeHeadings+"  "...), headings, widths)
		}
		values := make([]string, len(result.Keys))
		_, _ = out.Write(line) // a bufio.Writer keeps its first error for Flush
		for _, row := range table.Rows {
			for i, key := range result.Keys {
				values[i] = shortValue(key, row.Values[i])
			}
			_, _ = out.Write(appendValues(options.appendChange(line[:0], table.Event, &row.Change), values, widths))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

func shortValue(key report.Key, value string) string {
	if key == report.Type {
		return query.ShortTypeName(value)
	}
	return value
}

func appendValues(dst []byte, values []string, widths []int) []byte {
	for i, value := range values {
		dst = appendLeft(append(dst, "  "...), plain.String(value), widths[i])
	}
	return append(dst, '\n')
}

func (o *DiffOptions) appendHeader(dst []byte, event *diff.Event) []byte {
	if o.Quiet {
		return dst
	}
	total := &event.Total
	dst = fmt.Appendf(dst, "# Event '%s'\n", plain.String(event.Name))
	dst = fmt.Appendf(dst, "# Before: %s in %d samples, %s\n", amount(event, total.Before.Period), total.Before.Samples, plain.String(o.Before))
	dst = fmt.Appendf(dst, "# After:  %s in %d samples, %s\n", amount(event, total.After.Period), total.After.Samples, plain.String(o.After))
	dst = fmt.Appendf(dst, "# Total:  %s\n#\n", verdict(event, total))
	return append(dst, "# Percentages are of the total before. A * marks a change beyond sampling noise.\n#\n"...)
}

func verdict(event *diff.Event, c *diff.Change) string {
	judgement := "within sampling noise"
	if c.Significant() {
		judgement = "beyond sampling noise"
	}
	return fmt.Sprintf("%+.2f%% (%+.2f%% to %+.2f%%), %s", event.Percent(c.Growth()), event.Percent(c.Low), event.Percent(c.High), judgement)
}

// amount gives a period to about four digits.
func amount(event *diff.Event, period uint64) string {
	units, value := []string{"", "K", "M", "G", "T"}, float64(period)
	if event.IsTime {
		units = []string{" ns", " us", " ms", " s"}
	}
	if period < 1000 {
		return strconv.FormatUint(period, 10) + units[0]
	}
	for ; value >= 999.95 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	return strconv.FormatFloat(value, 'f', max(0, 3-int(math.Log10(value*1.00005))), 64) + units[0]
}

func (s Style) appendChange(dst []byte, event *diff.Event, c *diff.Change) []byte {
	if c.Before.IsZero() && c.After.IsZero() {
		return appendRepeat(dst, ' ', len(changeHeadings)+2)
	}
	mark, color := ' ', ""
	if c.Significant() {
		if mark, color = '*', green; c.Growth() > 0 {
			color = red
		}
	}
	dst = fmt.Appendf(dst, "%11s%11s", amount(event, c.Before.Period), amount(event, c.After.Period))
	dst = s.end(fmt.Appendf(s.begin(dst, color), " %+8.2f%%", event.Percent(c.Growth())), color)
	dst = fmt.Appendf(dst, "  %+7.2f%% to %+7.2f%% ", event.Percent(c.Low), event.Percent(c.High))
	return s.end(append(s.begin(dst, color), byte(mark)), color)
}

// DiffAnnotation draws a function's lines before and after.
func DiffAnnotation(w io.Writer, a *diff.Annotation, options DiffOptions) error {
	out := options.appendHeader(nil, a.Event)
	if !options.Quiet {
		out = fmt.Appendf(out, "# %s: %s to %s, %s\n#\n", plain.String(a.Symbol), amount(a.Event, a.Cost.Before.Period), amount(a.Event, a.Cost.After.Period), verdict(a.Event, &a.Cost))
		out = append(out, changeHeadings+"      Was    Now    Source\n"...)
	}
	file := ""
	for _, line := range a.Lines {
		version := cmp.Or(line.Later, line.Earlier)
		if base := path.Base(version.File); version.File != "" && base != file && !options.Quiet {
			file, out = base, fmt.Appendf(out, "# %s\n", plain.String(version.File))
		}
		mark := byte(' ')
		switch {
		case version.File == "":
		case line.Later == nil:
			mark = '-'
		case line.Earlier == nil:
			mark = '+'
		case line.IsEdited():
			out = appendVersion(appendLineNumbers(options.appendChange(out, a.Event, &diff.Change{}), line.Earlier, nil), '-', line.Earlier)
			mark = '+'
		}
		out = appendVersion(appendLineNumbers(options.appendChange(out, a.Event, &line.Change), line.Earlier, line.Later), mark, version)
	}
	_, err := w.Write(out)
	return err
}

func appendLineNumbers(dst []byte, versions ...*diff.Version) []byte {
	const width = 7
	for _, version := range versions {
		if version == nil || version.Number == 0 {
			dst = appendRepeat(dst, ' ', width)
		} else {
			dst = appendNumber(dst, uint64(version.Number), 10, width)
		}
	}
	return dst
}

func appendVersion(dst []byte, mark byte, version *diff.Version) []byte {
	text := []byte{' ', ' ', mark, ' '}
	switch {
	case version.File == "":
		text = append(text, "(code with no line)"...)
	case version.HasText:
		text = plain.AppendSource(text, version.Text)
	}
	return append(append(dst, strings.TrimRight(string(text), " ")...), '\n')
}
