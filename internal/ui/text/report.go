package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Measure is a column of cost in a report, under its name in perf's -F.
type Measure string

// The measures.
const (
	Overhead         Measure = "overhead"
	ChildrenOverhead Measure = "overhead_children"
	SampleCount      Measure = "sample"
	Period           Measure = "period"
	// Figures stands for all the figures that a table has, which may be none.
	Figures Measure = "figures"
	// Time is shown only for the events that are read in seconds. It is inclusive where the table has rows for callers.
	Time Measure = "time"
)

// Column is a measure, or else a sort key.
type Column struct {
	Measure Measure
	Key     report.Key
}

// ReportOptions describe the look of a report.
type ReportOptions struct {
	Style
	Columns []Column
	Graph   GraphOptions
	Quiet   bool // no comment lines
	// Separator, if set, parts the columns instead of padding. Within a name it becomes a dot.
	Separator string
	FullPaths bool // of source files
	ByLatency bool // periods are latencies
	// Hierarchy nests the rows by their keys, down to HierarchyLimit per cent.
	Hierarchy      bool
	HierarchyLimit float64
}

// ReportWriter draws a report, one table after another.
type ReportWriter struct {
	out     *bufio.Writer // keeps its first error for every later call
	options ReportOptions
}

// NewReportWriter starts a report. Nothing is written before the first table.
func NewReportWriter(w io.Writer, recording *profile.Header, options ReportOptions) *ReportWriter {
	out := bufio.NewWriterSize(w, 64<<10)
	if !options.Quiet && recording.Format == profile.PerfData {
		fmt.Fprintf(out, "# Total Lost Samples: %d\n", recording.Losses.Samples)
		if recording.Losses.Records > 0 {
			fmt.Fprintf(out, "# Records lost to full buffers: %d (these can be the same drops)\n", recording.Losses.Records)
		}
	}
	return &ReportWriter{out, options}
}

// Table draws a table, if it has samples.
func (w *ReportWriter) Table(table *report.Table) error {
	out, options := w.out, &w.options
	var total profile.Cost
	for _, event := range table.Events {
		total.Add(event.Total)
	}
	if total.IsZero() {
		return out.Flush()
	}
	t := newTableWriter(table, options)
	if !options.Quiet {
		fmt.Fprintf(out, "#\n# Samples: %s of %s\n# %s\n#\n", roughCount(total.Samples), eventsTitle(table), totalLine(table, total, options))
		if table.MovesData {
			fmt.Fprintf(out, "# %s\n#\n", skidNote)
		}
	}
	if options.Hierarchy {
		_, _ = out.Write(append(t.appendHierarchy(nil), '\n'))
		return out.Flush()
	}
	if !options.Quiet {
		_, _ = out.Write(t.appendHeadings(nil))
	}
	graphs := graphWriter{GraphOptions: options.Graph, Style: options.Style, total: table.Events[0].Total, out: out}
	var line []byte
	writeRow := func(row int, graph *calltree.Node) error {
		line = t.appendRow(line[:0], row)
		_, err := out.Write(line)
		if graph != nil && err == nil {
			graphs.write(graph)
		}
		return err
	}
	for page := range table.Pages {
		if t.turnTo(page); page.EachRow(writeRow) != nil {
			break // Flush has the error too
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}

func totalLine(table *report.Table, total profile.Cost, options *ReportOptions) string {
	name := "Event count (approx.)"
	switch event := &table.Events[0]; {
	case len(table.Events) == 1 && event.IsImported():
		return "Total: " + plain.Period(total.Period, event)
	case table.Branches == report.ByBranchCount:
		name = "Branch records, each of which counts as a sample"
	case table.Branches == report.ByBranchCycles:
		name = "Cycles in the branch records"
	case options.ByLatency:
		name = "Total weight"
	}
	return fmt.Sprintf("%s: %d", name, total.Period)
}

// roughCount abbreviates as perf does.
func roughCount(count uint64) string {
	unit := " "
	for _, next := range [...]string{"K", "M", "G"} {
		if count > 1000 {
			count, unit = count/1000, next
		}
	}
	return strconv.FormatUint(count, 10) + unit
}

func eventsTitle(table *report.Table) string {
	if len(table.Events) == 1 {
		return "event '" + eventsName(table.Events, "") + "'"
	}
	return "events '" + eventsName(table.Events, table.GroupName) + "'"
}

func eventsName(events []profile.Event, group string) string {
	if len(events) == 1 {
		return plain.String(events[0].Name)
	}
	if group == "" || group == "{anon_group}" {
		group = "anon group"
	}
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = event.Name
	}
	return plain.String(group + " { " + strings.Join(names, ", ") + " }")
}

type tableWriter struct {
	*ReportOptions
	table       *report.Table
	columns     []tableColumn
	typeIsShown bool
}

type tableColumn struct {
	Column
	heading string
	width   int // for a measure, of one event's part
	// Any other column has a text for each row of the page in hand.
	cells   []string
	cellsOf func([]*report.Row) []string
}

// textColumn returns a column that is neither a measure nor a key.
func textColumn(table *report.Table, heading string, width int, cellOf func(*report.Row) string) tableColumn {
	cellsOf := func(rows []*report.Row) []string {
		cells := make([]string, len(rows))
		for i, row := range rows {
			cells[i] = cellOf(row)
		}
		return cells
	}
	return tableColumn{heading: heading, width: width, cells: cellsOf(table.Rows), cellsOf: cellsOf}
}

// maxPadding keeps one very long name from pushing all later columns off the screen.
const maxPadding = 120

func newTableWriter(table *report.Table, options *ReportOptions) *tableWriter {
	t := &tableWriter{ReportOptions: options, table: table}
	specimens := table.Specimens()
	t.typeIsShown = slices.ContainsFunc(options.Columns, func(c Column) bool { return c.Key.IsAboutData() && c.Key != report.Field })
	for _, column := range options.Columns {
		c := tableColumn{Column: column, width: 8}
		switch column.Measure {
		case Figures:
			t.columns = append(t.columns, figureColumns(table)...)
			continue
		case ChildrenOverhead:
			if c.heading = "Children"; !table.HasChildren {
				continue
			}
		case Overhead:
			if c.heading = "Overhead"; table.HasChildren {
				c.heading = "Self"
			}
		case Time:
			if c.heading, c.width = "Time", 10; !query.IsReadInSeconds(&table.Events[0]) || len(table.Events) > 1 {
				continue
			}
		case SampleCount:
			c.heading, c.width = "Samples", 12
		case Period:
			c.heading, c.width = plain.PeriodHeading(&table.Events[0]), 12
			for _, event := range table.Events {
				c.width = max(c.width, len(strconv.FormatUint(event.Total.Period, 10))+1)
			}
		default:
			c.heading = Heading(column.Key)
			c.cells, c.width = keyCells(specimens, column.Key, options.FullPaths, t.typeIsShown) // the first are the rows of this page
			c.width = max(c.width, len(c.heading))
			c.cellsOf = func(rows []*report.Row) []string {
				cells, _ := keyCells(rows, column.Key, options.FullPaths, t.typeIsShown)
				return cells
			}
		}
		t.columns = append(t.columns, c)
	}
	if table.HasSpent {
		t.columns = append(t.columns, textColumn(table, SpentHeading, len(SpentHeading), Spent))
	}
	return t
}

// turnTo goes on to a page of the table. The columns keep their widths.
func (t *tableWriter) turnTo(page *report.Table) {
	if page == t.table {
		return
	}
	t.table = page
	for i := range t.columns {
		if c := &t.columns[i]; c.Measure == "" {
			c.cells = c.cellsOf(page.Rows)
		}
	}
}

// keyCells returns the text of a key in each row, and the width to pad it to.
func keyCells(rows []*report.Row, key report.Key, fullPaths, typeIsShown bool) (cells []string, width int) {
	const rowsAtATime = 2048
	cells = make([]string, len(rows))
	widths := make([]int, 1+len(rows)/rowsAtATime)
	parallel.Each(len(widths), func(_, part int) {
		widest := 0
		for i := part * rowsAtATime; i < min(len(rows), (part+1)*rowsAtATime); i++ {
			cell := Cell(rows[i], key)
			if key == report.Field && rows[i].Type != nil && !typeIsShown {
				cell = Cell(rows[i], report.Type) + ": " + cell
			}
			if fullPaths && (key == report.SourceLine || key == report.SourceFile) {
				folder, _ := path.Split(rows[i].File)
				cell = plain.String(folder) + cell
			}
			cells[i], widest = cell, max(widest, utf8.RuneCountInString(cell))
		}
		widths[part] = widest
	})
	return cells, min(maxPadding, slices.Max(widths))
}

// Heading returns the title of a key's column.
func Heading(key report.Key) string {
	switch key {
	case report.Comm:
		return "Command"
	case report.Thread, report.ThreadByTID:
		return "    Pid:Command"
	case report.Process:
		return "Process"
	case report.CPU:
		return "CPU"
	case report.DSO:
		return "Shared Object"
	case report.Symbol:
		return "Symbol"
	case report.SymbolOffset:
		return "Symbol Offset"
	case report.SymbolSize:
		return "Symbol size"
	case report.Function:
		return "Function"
	case report.SourceLine:
		return "Source:Line"
	case report.SourceFile:
		return "Source File"
	case report.Type:
		return "Data Type"
	case report.TypeOffset:
		return "Data Type Offset"
	case report.TypeCacheLine:
		return "Data Type Cacheline"
	case report.Field:
		return "Field"
	}
	return plain.String(key.TagHeading())
}

// Cell returns a row's value of a key, safe for a terminal.
func Cell(row *report.Row, key report.Key) string {
	value := plain.String(row.ShortValue(key))
	switch key {
	case report.Thread, report.ThreadByTID:
		return fmt.Sprintf("%7s:%s", value, plain.String(row.Comm))
	case report.Process:
		return fmt.Sprintf("%7s", value)
	case report.CPU:
		return fmt.Sprintf("%03d", row.CPU)
	case report.Symbol, report.SymbolOffset:
		if row.Symbol.Kind == query.Source {
			value += " (inlined)"
		}
		if row.Symbol.Module.InKernel {
			return "[k] " + value
		}
		return "[.] " + value
	}
	return value
}

func (t *tableWriter) appendHeadings(dst []byte) []byte {
	if t.Separator != "" {
		var titles []string
		for _, c := range t.columns {
			count := 1
			if c.Measure != "" {
				count = len(t.table.Events)
			}
			titles = append(titles, slices.Repeat([]string{c.heading}, count)...)
		}
		return t.appendSeparated(append(dst, "# "...), titles)
	}
	titles, dots := []byte("#"), []byte("#")
	for i, c := range t.columns {
		gap, width := min(2, i+1), c.width
		titles, dots = appendRepeat(titles, ' ', gap), appendRepeat(dots, ' ', gap)
		if c.Measure != "" {
			width *= len(t.table.Events)
			titles = appendRight(titles, []byte(c.heading), width)
		} else {
			titles = appendLeft(titles, c.heading, width)
		}
		dots = appendRepeat(dots, '.', width)
	}
	return fmt.Appendf(dst, "%s\n%s\n#\n", bytes.TrimRight(titles, " "), dots)
}

func (t *tableWriter) appendRow(dst []byte, index int) []byte {
	row := t.table.Rows[index]
	if t.Separator != "" {
		var cells []string
		for _, c := range t.columns {
			if c.Measure == "" {
				cells = append(cells, c.cells[index])
			}
			for column := 0; c.Measure != "" && column < len(t.table.Events); column++ {
				c.width = 0
				cells = append(cells, string(t.appendMeasure(nil, c, row, column, t.table.Events[column].Total)))
			}
		}
		return t.appendSeparated(dst, cells)
	}
	for i, c := range t.columns {
		dst = append(dst, "  "...)
		switch {
		case c.Measure != "":
			for column, event := range t.table.Events {
				dst = t.appendMeasure(dst, c, row, column, event.Total)
			}
		case i == len(t.columns)-1:
			dst = append(dst, c.cells[index]...)
		default:
			dst = appendLeft(dst, c.cells[index], c.width)
		}
	}
	return append(bytes.TrimRight(dst, " "), '\n')
}

func (t *tableWriter) appendSeparated(dst []byte, cells []string) []byte {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), t.Separator, ".")
	}
	return append(append(dst, strings.Join(cells, t.Separator)...), '\n')
}

func (t *tableWriter) appendMeasure(dst []byte, c tableColumn, row *report.Row, column int, total profile.Cost) []byte {
	switch c.Measure {
	case ChildrenOverhead:
		return t.appendHeated(dst, query.Percent(row.Children[column].Period, total.Period), c.width)
	case Overhead:
		return t.appendHeated(dst, query.Percent(row.Self[column].Period, total.Period), c.width)
	case Time:
		return appendRight(dst, []byte(TimeCell(t.table, row, column)), c.width)
	case SampleCount:
		return appendNumber(dst, row.Self[column].Samples, 10, c.width)
	}
	if event := &t.table.Events[column]; event.IsImported() && t.Separator == "" {
		return appendRight(dst, []byte(plain.Period(row.Self[column].Period, event)), c.width)
	}
	return appendNumber(dst, row.Self[column].Period, 10, c.width)
}
