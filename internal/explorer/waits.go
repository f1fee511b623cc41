package explorer

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// HasWaits reports whether the recording has off-CPU time.
func (e *Explorer) HasWaits() bool {
	return slices.ContainsFunc(e.Events(), func(event profile.Event) bool { return event.Name == profile.OffCPUEvent })
}

// eventFor chooses off-CPU time for the keys that only it has, unless an event is named.
func (e *Explorer) eventFor(named string, keys report.Keys) string {
	if named == "" && keys.AreAboutWaits() && e.HasWaits() {
		return profile.OffCPUEvent
	}
	return named
}

// Waits says where each thread's time went, and why threads waited. It ignores the filter's event.
func (e *Explorer) Waits(ctx context.Context, filter query.Filter, options waits.Options) (*waits.Summary, []string, error) {
	if !e.HasWaits() {
		return nil, nil, waits.ErrNoWaits
	}
	filter.Event = profile.OffCPUEvent
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*waits.Summary, []string, error) {
		summary, err := waits.Summarize(v, options)
		if err != nil {
			return nil, nil, err
		}
		return summary, warningsOf(v, trust.Concerns{Names: true}, summary.Notes...), nil
	})
}
