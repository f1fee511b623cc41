package explorer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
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
	events, err := subject.EventsWithSamples(&options.Filter)
	if err != nil {
		return nil, nil, err
	}
	if result, err = listAt(subject, options, spot, events); err != nil {
		return nil, nil, err
	}
	concerns := trust.Concerns{DebugInfo: options.Source || options.Types, Within: result.Modules(), Stacks: true, Types: options.Types}
	return result, func() []string { return e.warnings(&options.Filter, events[0], concerns, result.Warnings...) }, nil
}

// listAt is listing.NewAt, but shows it only the samples that pass through a machine function.
func listAt(s *query.Subject, options listing.Options, spot listing.Spot, events []profile.EventID) (*listing.Listing, error) {
	if spot.Inlined != nil || options.Filter.Data != nil {
		return listing.NewAt(s, options, spot)
	}
	function := query.Place{Module: spot.Module, Symbol: spot.Module.Symbols().Lookup(spot.Address)}.Function()
	leader := s.Events[events[0]].Leader
	group := slices.DeleteFunc(slices.Clone(events), func(e profile.EventID) bool { return s.Events[e].Leader != leader })
	part, totals := calltree.Through(s, &options.Filter, group, func(p query.Place) bool { return p.Module == spot.Module && p.Function() == function })
	result, err := listing.NewAt(part, options, spot)
	if err != nil {
		return nil, err
	}
	for column := range result.Events {
		result.Events[column].Total = totals[group[column]]
	}
	return result, nil
}
