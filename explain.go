package hotlens

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/explain"
)

// ExplainOptions say what to explain.
type ExplainOptions struct {
	// Symbol, if set, keeps only the time in that function and in all that it calls.
	Symbol string
	// Top, if positive, is the most findings to return.
	Top int
}

// Explanation says why a program is slow.
type Explanation struct {
	Event    Event
	Findings []Finding // the costliest first
	// Warnings also say what the recording cannot show.
	Warnings []string
}

// Finding is a cause of slowness, and where it costs.
type Finding struct {
	// Kind is a word such as "division" or "allocation", or "hot_code" for no known cause.
	// Later versions know more kinds.
	Kind string
	Cost Cost
	// Where has its costliest lines in the user's own code, the costliest first. It is empty if no stack leads there.
	Where []Position
	// Evidence and Advice are sentences for people.
	Evidence, Advice string
}

// Explain looks for the known causes of slowness in the view's samples.
func (v *View) Explain(ctx context.Context, options ExplainOptions) (*Explanation, error) {
	result, warnings, err := v.explorer.Explain(ctx, v.filter, explain.Options{Symbol: options.Symbol, Top: max(0, options.Top)})
	if err != nil {
		return nil, err
	}
	findings := convert(result.Findings, func(f explain.Finding) Finding {
		where := convert(f.Sites, func(site explain.Site) Position { return Position{newFrame(site.Function), site.File, site.Line} })
		return Finding{Kind: string(f.Kind), Cost: Cost(f.Cost), Where: where, Evidence: f.Evidence, Advice: f.Advice}
	})
	event := newEvent(result.Event)
	event.Total = Cost(result.Total)
	return &Explanation{Event: event, Findings: findings, Warnings: warnings}, nil
}
