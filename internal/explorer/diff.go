package explorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// Runs are the recordings of a comparison: one for each run of the program, and at least one on each side.
type Runs struct {
	Before, After []*Explorer
	// Operations is nil, or says how much work each run did: first those of Before, then those of After.
	Operations []float64
	// FiltersNameLatest says that the times and thread ids of filters are those of the last run.
	FiltersNameLatest bool
}

// Comparison answers questions about several recordings, which must stay open. It is safe for concurrent use.
type Comparison struct {
	pair       *diff.Pair
	recordings []*Explorer
}

// Compare is CompareRuns for one run a side.
func Compare(ctx context.Context, before, after *Explorer) (*Comparison, error) {
	return CompareRuns(ctx, Runs{Before: []*Explorer{before}, After: []*Explorer{after}})
}

// CompareRuns loads all recordings.
func CompareRuns(ctx context.Context, runs Runs) (*Comparison, error) {
	if err := runs.check(); err != nil {
		return nil, err
	}
	c := &Comparison{recordings: slices.Concat(runs.Before, runs.After)}
	loaded := make([]diff.Run, len(c.recordings))
	err := c.pass(ctx, func(ctx context.Context) error {
		errs := make([]error, len(loaded))
		parallel.Each(len(loaded), func(_, i int) {
			loaded[i].Name = c.recordings[i].Header().Name
			loaded[i].Subject, errs[i] = c.recordings[i].subject(ctx, needsNames)
		})
		return cmp.Or(errs...)
	})
	if err != nil {
		return nil, err
	}
	for i, count := range runs.Operations {
		loaded[i].Operations = count
	}
	split := len(runs.Before)
	c.pair = diff.New(diff.Setup{Before: loaded[:split], After: loaded[split:], FiltersNameLatest: runs.FiltersNameLatest})
	return c, nil
}

func (r *Runs) check() error {
	isNoCount := func(count float64) bool { return !(count > 0) || math.IsInf(count, 0) }
	switch {
	case len(r.Before) == 0 || len(r.After) == 0:
		return errors.New("a comparison needs a recording on each side")
	case len(r.Operations) != 0 && len(r.Operations) != len(r.Before)+len(r.After) || slices.ContainsFunc(r.Operations, isNoCount):
		return errors.New("operations must be given as a positive number for each recording, or for none")
	}
	return nil
}

// pass takes work through the doors of all recordings. With an error, what it made must be dropped.
func (c *Comparison) pass(ctx context.Context, work func(context.Context) error) error {
	var through func(ctx context.Context, recordings []*Explorer) error
	through = func(ctx context.Context, recordings []*Explorer) (err error) {
		if len(recordings) == 0 {
			return work(ctx)
		}
		refusal := recordings[0].door.pass(ctx, func(ctx context.Context) {
			err = through(ctx, recordings[1:])
			recordings[0].modules.CheckFiles()
		})
		return cmp.Or(refusal, err)
	}
	return through(ctx, c.recordings)
}

// Rows compares cost by sort keys.
func (c *Comparison) Rows(ctx context.Context, filter query.Filter, options diff.Options) (result *diff.Result, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Compare(ctx, filter, options); err == nil {
			concerns := trust.Concerns{Names: options.Keys.NeedNames(), DebugInfo: options.Keys.NeedDebugInfo(), Stacks: options.Children}
			warnings = warningsOfBoth(result.Tables[0].Event, concerns, result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

// Annotate compares the source lines of a function.
func (c *Comparison) Annotate(ctx context.Context, filter query.Filter, options diff.AnnotateOptions) (result *diff.Annotation, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Annotate(ctx, filter, options); err == nil {
			warnings = warningsOfBoth(result.Event, trust.Concerns{DebugInfo: true, Stacks: options.Children, Within: result.Modules}, result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

// Tree merges the stacks of all recordings, without the paths below a share of both totals.
func (c *Comparison) Tree(ctx context.Context, filter query.Filter, leastShare float64) (result *diff.Tree, warnings []string, err error) {
	err = c.pass(ctx, func(ctx context.Context) (err error) {
		if result, err = c.pair.Tree(ctx, filter, leastShare); err == nil {
			warnings = warningsOfBoth(result.Event, stackConcerns(), result.Warnings)
		}
		return err
	})
	return result, warnings, err
}

// warningsOfBoth gives each side's warnings. Runs of one side mostly have the same ones with other figures, so those are given once.
func warningsOfBoth(event *diff.Event, concerns trust.Concerns, own []string) []string {
	var warnings []string
	views, split := event.Views(), len(event.Earlier.Names)
	withoutFigures := func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}
	for _, side := range [...][]*query.View{views[:split], views[split:]} {
		firstRun := map[string]int{}
		for run, v := range side {
			for _, warning := range warningsOf(v, concerns) {
				gist := strings.Map(withoutFigures, warning)
				if first, known := firstRun[gist]; !known || first == run {
					firstRun[gist] = run
					warnings = append(warnings, v.Header.Name+": "+warning)
				}
			}
		}
	}
	return slices.Concat(warnings, own)
}

// CheckHotBinaries fails if a program or library with at least a percentage of any
// recording's cost is not at hand as recorded: a regression could hide in its one row.
// The kernel and generated code do not count, since a CI job can seldom name them.
func (c *Comparison) CheckHotBinaries(ctx context.Context, event *diff.Event, percent float64) error {
	for run, compared := range event.Views() {
		_, _, err := ask(ctx, c.recordings[run], compared.Filter, needsNames, func(v *query.View) (any, []string, error) {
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
