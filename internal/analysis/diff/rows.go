package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe a comparison.
type Options struct {
	Keys report.Keys
}

// DefaultKeys returns the sort order of perf diff.
func DefaultKeys() report.Keys { return report.Keys{report.DSO, report.Symbol} }

// Result has one table for each event that the recordings share.
type Result struct {
	Keys     report.Keys
	Tables   []*Table
	Warnings []string
}

// Table is the rows of one event: the significant ones first, each part by the size of its change.
type Table struct {
	*Event
	Rows []*Row
}

// Row is the own cost of one combination of the keys' values.
type Row struct {
	Change
	// Values has one for each key: as the later recording has it, if it has the row.
	Values []string
	// Earlier and Later are the costliest of the report rows that were matched, or nil.
	Earlier, Later *report.Row
}

// Compare matches the rows of the two recordings' reports.
func (p *Pair) Compare(ctx context.Context, filter query.Filter, options Options) (*Result, error) {
	if matchesLines(options.Keys) {
		filter.NoInline = false
	}
	events, warnings, err := p.events(ctx, &filter)
	if err != nil {
		return nil, err
	}
	result, lines := &Result{Keys: options.Keys, Warnings: warnings}, newLineMatcher(p)
	for _, event := range events {
		table, err := p.table(event, &options, lines)
		if err != nil {
			return nil, err
		}
		family := make([]*Change, len(table.Rows))
		for i, row := range table.Rows {
			family[i] = &row.Change
		}
		judge(family, event.typical(), (1-Confidence)/float64(len(events)))
		slices.SortStableFunc(table.Rows, func(a, b *Row) int { return compareChanges(&a.Change, &b.Change) })
		result.Tables = append(result.Tables, table)
	}
	if options.Keys.Has(report.Thread, report.ThreadByTID, report.Process) {
		result.Warnings = append(result.Warnings, "threads and processes have other ids in each run; unless both recordings are of one run, sort by comm")
	}
	result.Warnings = append(result.Warnings, lines.warnings()...)
	return result, nil
}

func compareChanges(a, b *Change) int {
	if a.Significant() != b.Significant() {
		if a.Significant() {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(math.Abs(b.Growth()), math.Abs(a.Growth())), cmp.Compare(b.After.Period, a.After.Period))
}

type rowID struct {
	report.Who
	report.Where
	report.What
}

// measured is one side's report, and each row's period in the squared recording.
type measured struct {
	rows    []*report.Row
	squared map[rowID]uint64
	err     error
}

// matchesLines reports whether the key func must be added: a line is matched through the function that it lies in.
func matchesLines(keys report.Keys) bool {
	return keys.Has(report.SourceLine, report.SourceFile) && !keys.Has(report.Function)
}

func (p *Pair) measure(event *Event, options *Options, side int) measured {
	wanted := report.Options{Keys: options.Keys}
	if matchesLines(wanted.Keys) {
		wanted.Keys = append(slices.Clone(wanted.Keys), report.Function)
	}
	own, err := report.Build(event.views[side], wanted)
	if err != nil {
		return measured{err: err}
	}
	result := measured{rows: own.Tables[0].Rows, squared: map[rowID]uint64{}}
	if squared := event.squared(side); squared != nil {
		if own, result.err = report.Build(squared, wanted); result.err == nil {
			for _, row := range own.Tables[0].Rows {
				result.squared[rowID{row.Who, row.Where, row.What}] = row.Self[0].Period
			}
		}
	}
	return result
}

func (p *Pair) table(event *Event, options *Options, lines *lineMatcher) (*Table, error) {
	var reports [2]measured
	parallel.Each(len(reports), func(_, side int) { reports[side] = p.measure(event, options, side) })
	if err := errors.Join(reports[before].err, reports[after].err); err != nil {
		return nil, err
	}
	if options.Keys.Has(report.SourceLine) {
		for _, row := range reports[after].rows {
			lines.learn(row.Function, row.File)
		}
	}
	table, byKey := &Table{Event: event}, map[string]*Row{}
	for _, side := range [...]int{after, before} {
		for _, from := range reports[side].rows {
			values, matched := make([]string, len(options.Keys)), make([]string, len(options.Keys))
			for i, key := range options.Keys {
				values[i], matched[i] = p.value(from, key, side, lines)
			}
			id := strings.Join(matched, "\x00")
			row := byKey[id]
			if row == nil {
				row = &Row{Values: values}
				byKey[id], table.Rows = row, append(table.Rows, row)
			}
			if side == after {
				row.Later = cmp.Or(row.Later, from)
			} else {
				row.Earlier = cmp.Or(row.Earlier, from)
			}
			cost := from.Self[0]
			row.add(side, cost, event.spreads[side].squares(cost.Period, reports[side].squared[rowID{from.Who, from.Where, from.What}]))
		}
	}
	return table, nil
}

// value returns a row's value of a key to show, and the one to match by.
func (p *Pair) value(row *report.Row, key report.Key, side int, lines *lineMatcher) (shown, matched string) {
	b := p.binaries()
	switch key {
	case report.Comm:
		shown = b.comm(row.Comm)
	case report.DSO:
		shown = b.name(row.DSO)
	case report.Symbol:
		return b.frameName(row.Symbol)
	case report.Function:
		return b.frameName(row.Function)
	case report.SymbolOffset:
		if shown, matched = b.frameName(row.Symbol); b.isNameless(row.Symbol) {
			return shown, matched
		}
		offset := fmt.Sprintf("%+#x", int64(row.Offset))
		return shown + offset, matched + offset
	case report.SourceLine:
		// An offset does not outlive a rebuild, so code with no line counts by function.
		if row.File == "" || b.isNameless(row.Function) {
			return b.frameName(row.Function)
		}
		shown, matched = row.Value(key), fmt.Sprint(row.File, ":", row.Line)
		if side == after {
			return shown, matched
		}
		file, line, found := lines.follow(row.Function, row.File, row.Line)
		if !found {
			return shown + " (before)", matched + " (before)"
		}
		return fmt.Sprint(path.Base(file), ":", line), fmt.Sprint(file, ":", line)
	case report.SourceFile:
		if shown = row.Value(key); b.isNameless(row.Function) {
			shown = report.Unknown
		}
	default:
		shown = row.Value(key)
	}
	return shown, shown
}

// Regressions returns the significant rows that grew by more than a percentage of the earlier total.
func (t *Table) Regressions(percent float64) []*Row {
	return slices.DeleteFunc(slices.Clone(t.Rows), func(row *Row) bool {
		return !row.Significant() || 100*row.Growth() <= percent*float64(t.Total.Before.Period)
	})
}

// DropBelow removes the rows that are not significant and have less than a percentage of each total.
func (t *Table) DropBelow(percent float64) {
	t.Rows = slices.DeleteFunc(t.Rows, func(row *Row) bool {
		return !row.Significant() && max(query.Percent(row.Before.Period, t.Total.Before.Period), query.Percent(row.After.Period, t.Total.After.Period)) < percent
	})
}
