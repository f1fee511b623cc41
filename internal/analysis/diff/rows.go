package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe a comparison.
type Options struct {
	Keys report.Keys
	// Children also compares inclusive cost, and orders and gates the rows by that.
	Children bool
}

// DefaultKeys returns the sort order of perf diff.
func DefaultKeys() report.Keys { return report.Keys{report.DSO, report.Symbol} }

// Result has one table for each event that the recordings share.
type Result struct {
	Options
	Tables   []*Table
	Warnings []string
}

// Table is the rows of one event: the significant ones first, each part by the size of its change.
type Table struct {
	*Event
	// Places are the few that explain the verdict, the largest change first. No sample counts for two of them.
	Places []*Place
	Rows   []*Row
}

// Row is the cost of one combination of the keys' values.
type Row struct {
	Change // in self cost
	// Inclusive is nil without Options.Children.
	Inclusive *Change
	// Values has one for each key: as the later side has it, if it has the row.
	Values []string
	// Earlier and Later are the costliest of the report rows that were matched in one run, or nil.
	Earlier, Later *report.Row
}

// Leading returns the change that the row is ordered and gated by.
func (r *Row) Leading() *Change { return cmp.Or(r.Inclusive, &r.Change) }

// Compare matches the rows of the runs' reports.
func (p *Pair) Compare(ctx context.Context, filter query.Filter, options Options) (*Result, error) {
	if needsFunction(options.Keys) {
		filter.NoInline = false
	}
	events, warnings, err := p.events(ctx, filter)
	if err != nil {
		return nil, err
	}
	result := &Result{Options: options, Warnings: warnings}
	matcher := &rowMatcher{options.Keys, newLineMatcher(p)}
	for _, event := range events {
		b := &tableBuilder{Table: &Table{Event: event}, pair: p, matcher: matcher, byID: map[string]*Row{}}
		// With several events, a false alarm in any of them counts.
		risk := event.risk() / float64(len(events))
		if err := b.compareSelf(risk); err != nil {
			return nil, err
		}
		b.Places = p.explain(b.Table, options.Keys, risk)
		if options.Children {
			warnings, err := b.compareInclusive(risk)
			if err != nil {
				return nil, err
			}
			result.Warnings = append(result.Warnings, warnings...)
		}
		slices.SortStableFunc(b.Rows, func(x, y *Row) int { return compareChanges(x.Leading(), y.Leading()) })
		result.Tables = append(result.Tables, b.Table)
	}
	if options.Keys.Has(report.Thread, report.ThreadByTID, report.Process) {
		result.Warnings = append(result.Warnings, "threads and processes have other ids in each run; unless both recordings are of one run, sort by comm")
	}
	if p.areSidesApartInTime() && result.Tables[0].Shown.Significant() {
		result.Warnings = append(result.Warnings, "all runs of one side were recorded before those of the other, so a machine that "+
			"got faster or slower meanwhile looks like a change; to rule that out, mix the runs of both sides in random order")
	}
	result.Warnings = append(result.Warnings, matcher.lines.warnings()...)
	return result, ctx.Err()
}

type tableBuilder struct {
	*Table
	pair    *Pair
	matcher *rowMatcher
	byID    map[string]*Row
}

// reportRow is a row of one run's report.
type reportRow struct {
	*report.Row
	tally noise.Tally // its inclusive cost in a report with children, and else its self cost
}

// rowID tells the rows of one report apart.
type rowID struct {
	report.Who
	report.Where
	report.What
	tags string
}

func idOf(row *report.Row) rowID {
	id := rowID{Who: row.Who, Where: row.Where, What: row.What}
	for _, tag := range row.Tags {
		id.tags += fmt.Sprintf("%q%d", tag.Text, tag.Number)
	}
	return id
}

func (r *eventRun) report(options report.Options) ([]reportRow, error) {
	own, err := report.Build(r.view, options)
	if err != nil {
		return nil, err
	}
	squared := own
	if r.squared != nil {
		if squared, err = report.Build(r.squared, options); err != nil {
			return nil, err
		}
	}
	squares := map[rowID]*report.Row{}
	if squared != own {
		for _, row := range squared.Tables[0].Rows {
			squares[idOf(row)] = row
		}
	}
	rows := make([]reportRow, len(own.Tables[0].Rows))
	for i, row := range own.Tables[0].Rows {
		// In a report without children, Children is the self cost.
		rows[i] = reportRow{row, r.tally(row.Children[0], cmp.Or(squares[idOf(row)], row).Children[0])}
	}
	return rows, nil
}

// rowFor returns the row that a report's row counts for, and makes it if it is new.
func (b *tableBuilder) rowFor(from *report.Row, run int) *Row {
	values, id := b.matcher.identify(from, b.pair.isLater(run))
	row := b.byID[id]
	if row == nil {
		row = &Row{Values: values}
		b.byID[id] = row
		b.Rows = append(b.Rows, row)
	}
	if b.pair.isLater(run) {
		row.Later = cmp.Or(row.Later, from)
	} else {
		row.Earlier = cmp.Or(row.Earlier, from)
	}
	return row
}

func (b *tableBuilder) compareSelf(risk float64) error {
	reports, errs := make([][]reportRow, len(b.runs)), make([]error, len(b.runs))
	parallel.Each(len(b.runs), func(_, run int) {
		reports[run], errs[run] = b.runs[run].report(report.Options{Keys: b.matcher.reportKeys()})
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for run, rows := range slices.Backward(reports) {
		for _, from := range rows {
			b.add(&b.rowFor(from.Row, run).Change, run, from.tally)
		}
	}
	family := make([]*Change, len(b.Rows))
	for i, row := range b.Rows {
		family[i] = &row.Change
	}
	b.judge(risk, family...)
	return nil
}

func (b *tableBuilder) compareInclusive(risk float64) (warnings []string, err error) {
	if warnings, err = b.checkInclusive(); err != nil {
		return nil, err
	}
	inclusive := map[*Row]*Change{}
	for run, r := range slices.Backward(b.runs) {
		// A function and its clone can be on one stack, so they are matched before their costs are added up.
		rows, err := r.report(report.Options{Keys: b.matcher.reportKeys(), Children: true, Join: func(where report.Where) string {
			_, id := b.matcher.identify(&report.Row{Where: where}, b.pair.isLater(run))
			return id
		}})
		if err != nil {
			return nil, err
		}
		for _, from := range rows {
			row := b.rowFor(from.Row, run)
			inclusive[row] = cmp.Or(inclusive[row], &Change{})
			b.add(inclusive[row], run, from.tally)
		}
	}
	family := make([]*Change, len(b.Rows))
	for i, row := range b.Rows {
		row.Inclusive = cmp.Or(inclusive[row], &Change{})
		family[i] = row.Inclusive
	}
	b.judge(risk, family...)
	return warnings, nil
}
