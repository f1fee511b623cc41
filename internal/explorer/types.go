package explorer

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/query"
)

// Types lays out the data types that the samples of the main event accessed. It also
// returns the warnings with an error, since missing debug information often explains an unknown name.
func (e *Explorer) Types(ctx context.Context, filter query.Filter, options layout.Options) (*layout.Result, []string, error) {
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*layout.Result, []string, error) { return layOut(v, options) })
}

func layOut(v *query.View, options layout.Options) (*layout.Result, []string, error) {
	result, err := layout.Build(v, options)
	return result, warningsOf(v, trust.Concerns{Names: true, DebugInfo: true, Types: true}, otherEvents(v)...), err
}

type sampledTypes struct {
	result   *layout.Result
	warnings []string
}

// SampledTypes is Types for all that were accessed. The result is shared, and must not be changed.
func (e *Explorer) SampledTypes(ctx context.Context, filter query.Filter) (*layout.Result, []string, error) {
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*layout.Result, []string, error) {
		known, err := e.layouts.Get(v.Context(), keyOf(v), func() (found sampledTypes, err error) {
			found.result, found.warnings, err = layOut(v, layout.Options{})
			return found, err
		})
		return known.result, known.warnings, err
	})
}
