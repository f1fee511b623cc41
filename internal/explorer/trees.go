package explorer

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/query"
)

func stackConcerns() trust.Concerns { return trust.Concerns{Names: true, Stacks: true} }

// Trees prepares the callers and callees of a report's rows, to be expanded on
// demand. Keep the result for as long as the filter and the options hold: making it is the slow part.
func (e *Explorer) Trees(ctx context.Context, filter query.Filter, options report.Options) (*report.Trees, []string, error) {
	return ask(ctx, e, filter, needOfFrames(&filter), func(v *query.View) (*report.Trees, []string, error) {
		trees, err := report.NewTrees(v, options)
		return trees, warningsOf(v, stackConcerns()), err
	})
}

// Calls returns the tree of all samples of the main event. StackWarnings has the warnings that go with it.
func (e *Explorer) Calls(ctx context.Context, filter query.Filter) (*calltree.Calls, error) {
	calls, _, err := ask(ctx, e, filter, needOfFrames(&filter), func(v *query.View) (*calltree.Calls, []string, error) {
		calls, err := e.calls.Get(v.Context(), keyOf(v), func() (*calltree.Calls, error) { return calltree.NewCalls(v) })
		return calls, nil, err
	})
	return calls, err
}

// Chart returns the stacks of the costliest thread in the order of time.
func (e *Explorer) Chart(ctx context.Context, filter query.Filter, columns int) (*calltree.Chart, error) {
	chart, _, err := ask(ctx, e, filter, needOfFrames(&filter), func(v *query.View) (*calltree.Chart, []string, error) {
		chart, err := calltree.NewChart(v, columns)
		return chart, nil, err
	})
	return chart, err
}

// keyOf is equal for views of the same samples of one main event, however that was named.
func keyOf(v *query.View) string {
	filter := v.Filter
	filter.Event = v.Events[v.MainEvent()].Name
	return filter.Key()
}

// StackWarnings returns what trees should be read with.
func (e *Explorer) StackWarnings(ctx context.Context, filter query.Filter) ([]string, error) {
	_, warnings, err := ask(ctx, e, filter, needsNames, func(v *query.View) (any, []string, error) { return nil, warningsOf(v, stackConcerns()), nil })
	return warnings, err
}

// Stacks returns the stacks of the main event, merged by name.
func (e *Explorer) Stacks(ctx context.Context, filter query.Filter) (*calltree.Named, []string, error) {
	return ask(ctx, e, filter, needOfFrames(&filter), func(v *query.View) (*calltree.Named, []string, error) {
		stacks := calltree.ByName(v)
		return stacks, warningsOf(v, stackConcerns(), otherEvents(v)...), nil
	})
}
