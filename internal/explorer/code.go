package explorer

import (
	"context"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/query"
)

// Annotate chooses functions and passes their listing to show, which decodes them one by one and
// returns any further warnings. A missing binary often explains an unknown name, so warnings come with an error too.
func (e *Explorer) Annotate(ctx context.Context, filter query.Filter, options listing.Options, show func(l *listing.Listing, warnings []string) ([]string, error)) ([]string, error) {
	need, onlyCode := needsNames, options.NamesOnlyCode(e.Events())
	if onlyCode {
		need = needsCode
	}
	_, warnings, err := ask(ctx, e, filter, need, func(v *query.View) (any, []string, error) {
		var limits []string
		options.Branches, limits = e.summarizeBranches(v)
		var list *listing.Listing
		var err error
		var finishWarnings func(trust.Concerns, ...string) []string
		concerns := trust.Concerns{Names: options.Symbol == "", OnlyCode: onlyCode, Stacks: true}
		parallel.Do(func() { list, err = listing.New(v, options) }, func() { finishWarnings = beginWarnings(v, concerns) },
			func() { listing.PreloadModel(&v.Header, options) })
		if err != nil {
			return nil, warningsOf(v, trust.Concerns{Names: true}), err
		}
		warnings := append(finishWarnings(withListing(concerns, list, &options), list.Warnings...), limits...)
		// What has been printed cannot be taken back.
		if e.modules.CheckFiles(); v.Err() != nil {
			return nil, nil, v.Err()
		}
		later, err := show(list, warnings)
		return nil, append(warnings, later...), err
	})
	return warnings, err
}

// withListing adds the concern for the debug information of the listed functions.
func withListing(concerns trust.Concerns, list *listing.Listing, options *listing.Options) trust.Concerns {
	concerns.Within, concerns.Types = list.Modules(), options.Types
	concerns.DebugInfo = (options.Source || options.Types) && len(concerns.Within) > 0
	return concerns
}

// CodeRequest names one function to list.
type CodeRequest struct {
	listing.Options
	// Spot, if its Module is set, takes the place of Options.Symbol.
	Spot listing.Spot
	// Index chooses among the functions that the request means. FindInlined chooses Spot.Inlined instead.
	Index       int
	FindInlined bool
	// Nested asks for Code.Nesting.
	Nested bool
}

// Code is one function of a listing.
type Code struct {
	*listing.Function
	Listing listing.Summary
	Index   int // of the function in the listing
	Nesting *listing.Nesting
}

// Code lists one function. Like Annotate, it also returns the warnings with an error.
func (e *Explorer) Code(ctx context.Context, filter query.Filter, request CodeRequest) (*Code, []string, error) {
	return ask(ctx, e, filter, needsNames, func(v *query.View) (*Code, []string, error) {
		var limits []string
		request.Branches, limits = e.summarizeBranches(v)
		var list *listing.Listing
		var err error
		if request.Spot.Module != nil {
			list, err = listing.NewAt(v, request.Options, request.Spot)
		} else {
			list, err = listing.New(v, request.Options)
		}
		if err != nil {
			return nil, warningsOf(v, trust.Concerns{Names: true}), err
		}
		if list.Len() == 0 {
			return nil, nil, errors.New("no function of that name has code and reaches --percent-limit; lower it")
		}
		code := &Code{Listing: list.Summary, Index: min(request.Index, list.Len()-1)}
		if request.FindInlined {
			code.Index = max(0, slices.Index(list.Functions, request.Spot.Inlined))
		}
		var warnings []string
		concerns := withListing(trust.Concerns{Stacks: true}, list, &request.Options)
		parallel.Do(func() {
			// This fails only if the context has ended, and then the answer is dropped.
			if tally, err := e.codeTallies.Get(v.Context(), keyOf(v), func() (*trust.Tally, error) { return trust.NewTally(v, concerns), nil }); err == nil {
				warnings = warningsFrom(v, tally)(concerns, list.Warnings...)
			}
		}, func() {
			code.Function = list.NewReader().Function(code.Index)
			if request.Nested {
				code.Nesting = list.Nest(code.Index, code.Function)
			}
		})
		for _, warning := range slices.Concat(code.Warnings, limits) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		return code, warnings, nil
	})
}
