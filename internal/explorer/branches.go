package explorer

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
)

// HasBranches reports whether the recording has branch records, without loading them.
func (e *Explorer) HasBranches() bool { return e.source.Describe().HasBranches() }

// branchSubject loads the samples that have branch records on first use, apart from the others.
func (e *Explorer) branchSubject(ctx context.Context) (*query.Subject, error) {
	return e.branches.Get(ctx, struct{}{}, func() (*query.Subject, error) {
		e.progress.Report("Reading branch records", 0, 0)
		loaded, err := source.LoadBranches(ctx, e.source)
		if err != nil {
			return nil, err
		}
		return query.NewSubject(loaded, e.modules, e.namer).JoinCores(), nil
	})
}

// summarizeBranches returns the branch records of a view's samples, or nil if there are none, and what they cannot show.
// A result is whole without them, so a failure to read them is only a warning.
func (e *Explorer) summarizeBranches(v *query.View) (*branches.Summary, []string) {
	if !e.HasBranches() {
		return nil, nil
	}
	filter := v.Filter
	filter.Data, filter.ByLatency = nil, false
	summary, err := e.branchSummaries.Get(v.Context(), filter.Key(), func() (*branches.Summary, error) {
		subject, err := e.branchSubject(v.Context())
		if err != nil {
			return nil, err
		}
		view, err := subject.View(v.Context(), filter)
		if err != nil {
			return nil, err
		}
		return branches.Summarize(view), view.Err()
	})
	if err != nil {
		return nil, []string{"branch records are left out: " + err.Error()}
	}
	return summary, summary.Limits()
}
