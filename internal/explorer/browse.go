package explorer

import (
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/trust"
)

// Trees prepares the callers and callees of a report's rows, to be expanded on
// demand. Keep the result for as long as the options hold: making it is the slow part.
func (e *Explorer) Trees(options report.Options) (*report.Trees, []string, error) {
	subject := e.Subject()
	options.CacheLine = e.cacheLine()
	trees, err := report.NewTrees(subject, options)
	if err != nil {
		return nil, nil, err
	}
	event, _, err := subject.OneEvent(&options.Filter)
	return trees, e.warnings(&options.Filter, event, trust.Concerns{Names: true, Stacks: true}), err
}

// ListingAt is Listing for an exact place instead of a name. It has at least one
// function, and more only for a source function that is both inlined and called.
// Its warnings take a pass over the samples, which can run while the function is built.
func (e *Explorer) ListingAt(options listing.Options, spot listing.Spot) (result *listing.Listing, warnings func() []string, err error) {
	subject := e.Subject()
	event, _, err := subject.OneEvent(&options.Filter)
	if err != nil {
		return nil, nil, err
	}
	if result, err = listing.NewAt(subject, options, spot); err != nil {
		return nil, nil, err
	}
	concerns := trust.Concerns{DebugInfo: options.Source || options.Types, Within: result.Modules(), Stacks: true, Types: options.Types}
	return result, func() []string { return e.warnings(&options.Filter, event, concerns, result.Warnings...) }, nil
}
