package explorer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// Comparison answers questions about two recordings, which must stay open. It is safe for concurrent use.
type Comparison struct {
	pair  *diff.Pair
	sides [2]*Explorer
}

// Compare loads both recordings.
func Compare(ctx context.Context, before, after *Explorer) (*Comparison, error) {
	c := &Comparison{sides: [...]*Explorer{before, after}}
	var sides [2]diff.Side
	err := c.pass(ctx, func(ctx context.Context) error {
		var errs [2]error
		parallel.Each(len(sides), func(_, i int) {
			sides[i].Name = c.sides[i].Header().Name
			sides[i].Subject, errs[i] = c.sides[i].subject(ctx, needsNames)
		})
		return cmp.Or(errs[:]...)
	})
	if err != nil {
		return nil, err
	}
	c.pair = diff.New(sides[0], sides[1])
	return c, nil
}

// pass takes work through the doors of both recordings. With an error, what it made must be dropped.
func (c *Comparison) pass(ctx context.Context, work func(context.Context) error) error {
	var err, inner error
	outer := c.sides[0].door.pass(ctx, func(ctx context.Context) {
		inner = c.sides[1].door.pass(ctx, func(ctx context.Context) {
			err = work(ctx)
			for _, side := range c.sides {
				side.modules.CheckFiles()
			}
		})
	})
	return cmp.Or(outer, inner, err)
}

// Rows compares cost by sort keys.
func (c *Comparison) Rows(ctx context.Context, filter query.Filter, options diff.Options) (result *diff.Result, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Compare(ctx, filter, options); err == nil {
			concerns := trust.Concerns{Names: options.Keys.NeedNames(), DebugInfo: options.Keys.NeedDebugInfo()}
			warnings = warningsOfBoth(result.Tables[0].Event, concerns, result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

// Annotate compares the source lines of a function.
func (c *Comparison) Annotate(ctx context.Context, filter query.Filter, symbol string) (result *diff.Annotation, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Annotate(ctx, filter, symbol); err == nil {
			warnings = warningsOfBoth(result.Event, trust.Concerns{DebugInfo: true, Within: result.Modules}, result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

// Tree merges the stacks of both recordings, without the paths below a share of both totals.
func (c *Comparison) Tree(ctx context.Context, filter query.Filter, leastShare float64) (result *diff.Tree, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Tree(ctx, filter, leastShare); err == nil {
			warnings = warningsOfBoth(result.Event, stackConcerns(), result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

func warningsOfBoth(event *diff.Event, concerns trust.Concerns, own []string) []string {
	var warnings []string
	before, after := event.Views()
	for _, v := range [...]*query.View{before, after} {
		for _, warning := range warningsOf(v, concerns) {
			warnings = append(warnings, v.Header.Name+": "+warning)
		}
	}
	return slices.Concat(warnings, own)
}

// CheckHotBinaries fails if a program or library with at least a percentage of either
// recording's cost is not at hand as recorded: a regression could hide in its one row.
// The kernel and generated code do not count, since a CI job can seldom name them.
func (c *Comparison) CheckHotBinaries(ctx context.Context, filter query.Filter, event *diff.Event, percent float64) error {
	for side, name := range [...]string{event.BeforeName, event.Name} {
		filter.Event = name
		_, _, err := ask(ctx, c.sides[side], filter, needsNames, func(v *query.View) (any, []string, error) {
			return nil, nil, checkHotBinaries(v, percent)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func checkHotBinaries(v *query.View, percent float64) error {
	for _, finding := range trust.Assess(v, trust.Concerns{Names: true}).Findings {
		m := finding.Module
		isNotAsRecorded := m != nil && m.Kind == module.Binary && (m.Problem() != nil || finding.Kind == trust.ChangedBinary)
		if isNotAsRecorded && finding.Share >= percent {
			return fmt.Errorf("%s has %.1f%% of the cost of %s and cannot be compared: %s; %s", m.Name, finding.Share, v.Header.Name, finding.Cause, finding.Remedy)
		}
	}
	return nil
}
