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
	frame  *query.Frame
	focus  addr.ELF     // of the label that was asked for, or 0
	ranges []addr.Range // in the order of listing
	copies []inlinedCopy

	self, children Costs
	landed         map[addr.ELF]Costs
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

func chooseTargets(s *query.Subject, options *Options, g *gatherer) ([]*target, error) {
	if options.Symbol == "" {
		targets := sampledFunctions(s, &options.Filter, g.selection)
		g.gatherSymbols(targets)
		return targets, nil
	}
	search := search{Subject: s, options: options, gatherer: g, name: options.Symbol}
	allowed := func(modules []*module.Module) []*module.Module {
		return slices.DeleteFunc(slices.Clone(modules), func(m *module.Module) bool { return !options.Filter.AllowsModule(m) || m.Kind == module.Marker })
	}
	used := allowed(s.UsedModules())
	targets := search.widening(used, true)
	if len(targets) == 0 {
		// Binaries that no stack passes through come last, because each is another file to open.
		targets = search.widening(allowed(s.Modules.All()), false)
	}
	if len(targets) == 0 {
		return nil, search.explainUnknown(used)
	}
	return targets, search.checkCopy(targets)
}

func sampledFunctions(s *query.Subject, filter *query.Filter, selection *query.Selection) []*target {
	var targets []*target
	places, seen := s.Places(), map[*query.Frame]bool{}
	for _, bucket := range selection.Buckets {
		for _, weighted := range bucket.Stacks {
			place := places[s.Leaf(weighted.Stack)]
			if place.Symbol == object.NoSymbol || place.Module.Kind == module.Marker {
				continue
			}
			if frame := s.SymbolFrame(place.Module, place.Function()); !seen[frame] {
				if seen[frame] = true; filter.AllowsFrame(frame) {
					targets = append(targets, symbolTarget(s, place.Module, frame.Symbol))
				}
			}
		}
	}
	return targets
}
