package explorer

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// Explain says why the main event's cost is where it is. Its warnings say how far that can be
// trusted. They also come with an error, since a missing binary often explains an unknown name.
func (e *Explorer) Explain(ctx context.Context, filter query.Filter, options explain.Options) (*explain.Explanation, []string, error) {
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*explain.Explanation, []string, error) {
		var limits []string
		options.Branches, limits = e.summarizeBranches(v)
		result, err := explain.Build(v, options)
		if err != nil {
			return nil, warningsOf(v, trust.Concerns{Names: true}), err
		}
		// Lines matter only where the findings point.
		within := slices.DeleteFunc(result.Modules(), func(m *module.Module) bool { return m.InKernel })
		concerns := trust.Concerns{Names: true, Stacks: true, DebugInfo: len(within) > 0, Within: within}
		return result, warningsOf(v, concerns, slices.Concat(result.Limits, limits)...), nil
	})
}
