package explorer

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Comparison answers questions about two recordings, which must stay open. It is safe for concurrent use.
type Comparison struct {
	pair  *diff.Pair
	sides [2]*Explorer
}

// Compare loads both recordings.
func Compare(before, after *Explorer) *Comparison {
	parallel.Do(func() { before.Subject() }, func() { after.Subject() })
	side := func(e *Explorer) diff.Side { return diff.Side{Subject: e.Subject(), Name: e.Header().Name} }
	return &Comparison{diff.New(side(before), side(after)), [...]*Explorer{before, after}}
}

// Identify returns what is equal for the frames of the same code in both recordings.
func (c *Comparison) Identify(frame *query.Frame) diff.Identity { return c.pair.Identify(frame) }

// Rows compares cost by sort keys.
func (c *Comparison) Rows(options diff.Options) (*diff.Result, []string, error) {
	options.CacheLine = c.sides[1].cacheLine()
	result, err := c.pair.Compare(options)
	if err != nil {
		return nil, nil, err
	}
	concerns := trust.Concerns{Names: options.Keys.NeedNames(), DebugInfo: options.Keys.NeedDebugInfo()}
	return result, c.warnings(&options.Filter, result.Tables[0].Event, concerns, result.Warnings), nil
}

// Annotate compares the source lines of a function.
func (c *Comparison) Annotate(symbol string, options diff.Options) (*diff.Annotation, []string, error) {
	result, err := c.pair.Annotate(symbol, options)
	if err != nil {
		return nil, nil, err
	}
	return result, c.warnings(&options.Filter, result.Event, trust.Concerns{DebugInfo: true, Within: result.Modules}, result.Warnings), nil
}

// Tree merges the stacks of both recordings, without the paths below a share of both totals.
func (c *Comparison) Tree(options diff.Options, leastShare float64) (*diff.Tree, []string, error) {
	result, err := c.pair.Tree(options, leastShare)
	if err != nil {
		return nil, nil, err
	}
	return result, c.warnings(&options.Filter, result.Event, trust.Concerns{Names: true, Stacks: true}, result.Warnings), nil
}

func (c *Comparison) eachSide(event *diff.Event, visit func(*Explorer, profile.EventID)) {
	before, after := event.IDs()
	visit(c.sides[0], before)
	visit(c.sides[1], after)
}

func (c *Comparison) warnings(filter *query.Filter, event *diff.Event, concerns trust.Concerns, own []string) []string {
	var warnings []string
	c.eachSide(event, func(e *Explorer, id profile.EventID) {
		for _, warning := range e.warnings(filter, id, concerns) {
			warnings = append(warnings, e.Header().Name+": "+warning)
		}
	})
	return slices.Concat(warnings, own)
}

// CheckHotBinaries fails if a program or library with at least a percentage of either
// recording's cost is not at hand as recorded: a regression could hide in its one row.
// The kernel and generated code do not count, since a CI job can seldom name them.
func (c *Comparison) CheckHotBinaries(filter *query.Filter, event *diff.Event, percent float64) (err error) {
	c.eachSide(event, func(e *Explorer, id profile.EventID) {
		for _, finding := range trust.Assess(e.Subject(), filter, id, trust.Concerns{Names: true}).Findings {
			m := finding.Module
			if err == nil && m != nil && m.Kind == module.Binary && (m.Problem() != nil || finding.Kind == trust.ChangedBinary) && finding.Share >= percent {
				err = fmt.Errorf("%s has %.1f%% of the cost of %s and cannot be compared: %s; %s", m.Name, finding.Share, e.Header().Name, finding.Cause, finding.Remedy)
			}
		}
	})
	return err
}
