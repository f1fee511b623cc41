package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/query"
)

// target is a function to list, and the samples that concern it.
type target struct {
	frame         *query.Frame
	focus         addr.ELF     // of the label that was asked for, or 0
	ranges        []addr.Range // in the order of listing
	copies        []inlinedCopy
	omittedCopies int
	// isExtra marks a part of the function that was asked for, which is listed only if it has samples.
	isExtra bool

	self, children Costs
	visits         []*visit
}

// inlinedCopy is the code of one call of an inlined function.
type inlinedCopy struct {
	site   callSite
	ranges []addr.Range
}

type callSite struct {
	host *query.Frame
	file string
	line int
}

func symbolTarget(s *query.Subject, m *module.Module, function object.SymbolID) *target {
	return &target{frame: s.SymbolFrame(m, function), ranges: m.Symbols().Ranges(function)}
}

func chooseTargets(options *Options, g *gatherer) ([]*target, error) {
	v := g.View
	if options.Symbol == "" {
		// A name is itself the choice of code. Without one, the filter makes it.
		g.onlyShown = true
		targets := g.worthListing(g.sampledFunctions(), options)
		g.gatherSymbols(targets)
		return targets, nil
	}
	search := newSearch(options.Symbol, options, g)
	allowed := func(modules []*module.Module) []*module.Module {
		return slices.DeleteFunc(slices.Clone(modules), func(m *module.Module) bool { return !v.ShowsModule(m) || m.Kind == module.Marker })
	}
	used := allowed(v.Recorded().UsedModules())
	targets := search.widening(used, v.Inlined() && options.Source)
	if len(targets) == 0 {
		// Binaries that no stack passes through come last, because each is another file to open.
		targets = search.widening(allowed(v.Modules.All()), false)
	}
	if len(targets) == 0 {
		return nil, search.explainUnknown(used)
	}
	return targets, search.checkCopy(targets)
}
