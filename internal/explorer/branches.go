package explorer

import (
	"context"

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
