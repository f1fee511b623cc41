package text

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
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
	Quiet bool // no comment lines
	Ratio bool // a column of the cost after over the cost before
}

// changeWidth is that of what appendChange writes.
const changeWidth = 56

func changeHeadings(event *diff.Event) string {
	return "#    Before      After    Change        " + intervalHeading(event) + "  "
}

// Diff draws, for each event, the verdict, the places that explain it, and then all rows.
func Diff(w io.Writer, result *diff.Result, options DiffOptions) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, table := range result.Tables {
		headings, widths := diffColumns(result.Keys, table)
		var line []byte
		if !options.Quiet {
			line = options.appendVerdict(line, table.Event)
			line = options.appendPlaces(line, result.Keys, table)
			line = appendSides(line, table.Event, result.Children)
			line = append(line, changeHeadings(table.Event)...)
			if options.Ratio {
				line = append(line, "    Ratio"...)
			}
			if result.Children {
				line = append(line, "      Self  "...)
			}
			line = appendValues(line, headings, widths)
		}
		_, _ = out.Write(line) // a bufio.Writer keeps its first error for Flush
		values := make([]string, len(result.Keys))
		for _, row := range table.Rows {
			line = options.appendChange(line[:0], table.Event, row.Leading())
			if options.Ratio {
				line = appendRatio(line, row.Leading())
			}
			if result.Children {
				line = options.appendSelf(line, table.Event, &row.Change)
			}
			for i, key := range result.Keys {
				values[i] = shortValue(key, row.Values[i])
			}
			_, _ = out.Write(appendValues(line, values, widths))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

func diffColumns(keys report.Keys, table *diff.Table) (headings []string, widths []int) {
	const widest = 40 // a longer value pushes its own row aside, and not the column
	headings, widths = make([]string, len(keys)), make([]int, len(keys))
	for i, key := range keys {
		headings[i] = Heading(key)
		widths[i] = len(headings[i])
		for _, row := range table.Rows {
			widths[i] = max(widths[i], min(widest, utf8.RuneCountInString(plain.String(shortValue(key, row.Values[i])))))
		}
	}
	widths[len(widths)-1] = 0
	return headings, widths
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

func (s Style) appendVerdict(dst []byte, event *diff.Event) []byte {
	_, color := markOf(&event.Shown)
	dst = s.end(append(s.begin(append(dst, "# "...), color), verdictWord(&event.Shown)...), color)
	return fmt.Appendf(dst, ": %s\n#\n", verdictSentence(event, plain.String(event.Name)))
}

func (s Style) appendPlaces(dst []byte, keys report.Keys, table *diff.Table) []byte {
	heading := placesHeading(table)
	if heading == "" {
		return dst
	}
	dst = fmt.Appendf(dst, "# %s\n", heading)
	for _, place := range table.Places {
		dst = s.appendGrowth(append(dst, "# "...), table.Event, &place.Change)
		dst = fmt.Appendf(dst, "  %s: %s to %s\n",
			placeName(keys, place, plain.String), amount(table.Event, place.Before.Period), amount(table.Event, place.After.Period))
	}
	return append(dst, "#\n"...)
}

// appendSides says what was compared, and how to read the rows.
func appendSides(dst []byte, event *diff.Event, inclusive bool) []byte {
	dst = fmt.Appendf(dst, "# Before: %s\n", sideSentence(event, event.Earlier, event.Total.Before, plain.String))
	dst = fmt.Appendf(dst, "# After:  %s\n", sideSentence(event, event.Later, event.Total.After, plain.String))
	if inclusive {
		dst = append(dst, "# "+inclusiveNote+"\n"...)
	}
	return fmt.Appendf(dst, "# %s A * marks a change beyond %s.\n#\n", baseNote(event), noiseName(event))
}

func markOf(c *diff.Change) (mark byte, color string) {
	switch c.Verdict() {
	case diff.Worse:
		return '*', red
	case diff.Better:
		return '*', green
	}
	return ' ', ""
}

func (s Style) appendGrowth(dst []byte, event *diff.Event, c *diff.Change) []byte {
	_, color := markOf(c)
	return s.end(fmt.Appendf(s.begin(dst, color), " %9s", growthText(event, c)), color)
}

func (s Style) appendMark(dst []byte, c *diff.Change) []byte {
	mark, color := markOf(c)
	return s.end(append(s.begin(append(dst, ' '), color), mark), color)
}

func (s Style) appendChange(dst []byte, event *diff.Event, c *diff.Change) []byte {
	if c.IsZero() {
		return appendRepeat(dst, ' ', changeWidth)
	}
	dst = fmt.Appendf(dst, "%11s%11s", amount(event, c.Before.Period), amount(event, c.After.Period))
	dst = fmt.Appendf(s.appendGrowth(dst, event, c), "  %8s to %8s", DiffGrowth(event, c.Low), DiffGrowth(event, c.High))
	return s.appendMark(dst, c)
}

// appendSelf gives the change in self cost beside that in inclusive cost.
func (s Style) appendSelf(dst []byte, event *diff.Event, c *diff.Change) []byte {
	if c.IsZero() {
		return appendRepeat(dst, ' ', len("      Self  "))
	}
	return s.appendMark(s.appendGrowth(dst, event, c), c)
}

func appendRatio(dst []byte, c *diff.Change) []byte {
	if c.Before.Period == 0 {
		return append(dst, "      new"...)
	}
	return fmt.Appendf(dst, " %8.3f", c.Ratio())
}

// DiffAnnotation draws a function's lines before and after.
func DiffAnnotation(w io.Writer, a *diff.Annotation, options DiffOptions) error {
	var out []byte
	if !options.Quiet {
		out = fmt.Appendf(options.appendVerdict(out, a.Event), "# %s: %s to %s, %s %s\n#\n", plain.String(a.Symbol),
			amount(a.Event, a.Cost.Before.Period), amount(a.Event, a.Cost.After.Period), growthText(a.Event, &a.Cost), judgement(a.Event, &a.Cost))
		out = append(appendSides(out, a.Event, a.IsInclusive), changeHeadings(a.Event)+"    Was    Now    Source\n"...)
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
