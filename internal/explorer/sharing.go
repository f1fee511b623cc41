package explorer

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/query"
)

// SharedLines finds the cache lines that threads use at the same time while one of them writes.
func (e *Explorer) SharedLines(ctx context.Context, filter query.Filter, options sharing.Options) (*sharing.Result, []string, error) {
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*sharing.Result, []string, error) {
		result, err := sharing.Build(v, options)
		if err != nil {
			return nil, nil, err
		}
		return result, warningsOf(v, trust.Concerns{Names: true}, result.Notes()...), nil
	})
}
