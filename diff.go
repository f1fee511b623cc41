package hotlens

import (
	"context"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/explorer"
)

// Run is one recording of a comparison.
type Run struct {
	Profile *Profile
	// Operations, if set for all runs, is how much work this one did. Costs are then compared for one operation.
	Operations float64
}

// DiffOptions describe a comparison.
type DiffOptions struct {
	// Filter applies to every run.
	Filter Filter
	// Keys are what rows are matched by: ByFunction if there are none.
	Keys []Key
	// Inclusive compares each row together with all that it calls.
	Inclusive bool
}

// Comparison is how the cost of one event changed.
type Comparison struct {
	// Event is as the latest run has it, but with no Total.
	Event Event
	// Total is the change in all that the filter keeps: the verdict.
	Total    Change
	Rows     []ChangedRow // the significant ones first, each part by the size of its change
	Warnings []string
}

// ChangedRow is the change in one combination of the keys' values.
type ChangedRow struct {
	Values []string // one for each key
	Change
}

// Change is a cost on both sides, in the event's unit. With several runs, it is their mean.
type Change struct {
	Before, After float64
	// Low and High bound the true growth, which After - Before measures.
	Low, High float64
	// Significant tells that noise does not explain the difference.
	Significant bool
}

// Diff compares runs from before and after a change, which may be of different builds. With one
// run a side it allows only for sampling noise. With several, it also allows for how much they differ.
func Diff(ctx context.Context, before, after []Run, options DiffOptions) (*Comparison, error) {
	keys, err := parseKeys(options.Keys)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(before, after)
	if slices.ContainsFunc(all, func(r Run) bool { return r.Profile == nil }) {
		return nil, errors.New("a run of the comparison has no profile")
	}
	explorerOf := func(r Run) *explorer.Explorer { return r.Profile.explorer }
	runs := explorer.Runs{Before: convert(before, explorerOf), After: convert(after, explorerOf)}
	if slices.ContainsFunc(all, func(r Run) bool { return r.Operations != 0 }) {
		runs.Operations = convert(all, func(r Run) float64 { return r.Operations })
	}
	comparison, err := explorer.CompareRuns(ctx, runs)
	if err != nil {
		return nil, err
	}
	result, warnings, err := comparison.Rows(ctx, options.Filter.compile(), diff.Options{Keys: keys, Children: options.Inclusive})
	if err != nil {
		return nil, err
	}
	table := result.Tables[0]
	latest := table.Views()[len(all)-1]
	event := newEvent(latest.Events[latest.MainEvent()])
	event.Total = Cost{}
	rows := convert(table.Rows, func(row *diff.Row) ChangedRow { return ChangedRow{row.Values, newChange(row.Leading())} })
	return &Comparison{Event: event, Total: newChange(&table.Shown), Rows: rows, Warnings: warnings}, nil
}

func newChange(c *diff.Change) Change {
	return Change{Before: c.Before.Period, After: c.After.Period, Low: c.Low, High: c.High, Significant: c.Significant()}
}
