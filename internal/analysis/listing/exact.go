package listing

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/query"
)

// Spot names one function exactly, where a name could mean several.
type Spot struct {
	Module *module.Module
	// Address lies in the function. Unless it is the function's start, the listing opens there.
	Address addr.ELF
	// Inlined, if set, is a frame of kind query.Source, whose copies are listed instead.
	Inlined *query.Frame
}

// SpotOf returns where a frame's code is.
func SpotOf(frame *query.Frame) Spot {
	if frame.Kind == query.Source {
		return Spot{Module: frame.Module, Inlined: frame}
	}
	return Spot{Module: frame.Module, Address: frame.Address}
}

// Plus returns the spot a number of bytes further on.
func (s Spot) Plus(offset uint64) Spot {
	s.Address += addr.ELF(offset)
	return s
}

// Destination returns the code that a call runs in the end: past a PLT stub where
// that is known, and for an indirect call, the costliest callee that stacks show.
func (i *Instruction) Destination() (Spot, bool) {
	if i.Notes == nil {
		return Spot{}, false
	}
	known := func(t *Target) bool { return t != nil && t.Module != nil && t.Address != 0 }
	target := i.Target
	if target != nil && target.Through != nil {
		target = target.Through
	}
	if known(target) {
		return Spot{Module: target.Module, Address: target.Address}, true
	}
	for _, callee := range i.Callees {
		if spot := SpotOf(callee.Frame); callee.Frame.Kind != query.Unnamed && (!known(i.Target) || spot != Spot{Module: i.Target.Module, Address: i.Target.Address}) {
			return spot, true
		}
	}
	if known(i.Target) {
		return Spot{Module: i.Target.Module, Address: i.Target.Address}, true
	}
	return Spot{}, false
}

// NewAt lists the one function at a spot, whether or not it has samples or the
// filter shows its binary. It ignores the Symbol and Limit of the options.
func NewAt(v *query.View, options Options, spot Spot) (*Listing, error) {
	m := spot.Module
	options.Limit, options.Top = 0, 0
	if spot.Inlined != nil {
		options.Symbol, options.Source = spot.Inlined.Linked, true
		return list(v, options, func(options *Options, g *gatherer) ([]*target, error) { return copiesOf(spot.Inlined, options, g) })
	}
	if m.Kind == module.Marker || m.Symbols().Lookup(spot.Address) == object.NoSymbol {
		return nil, fmt.Errorf("no symbol of %s covers %#x, so its code cannot be listed; `hotlens info` says what is missing", m.Name, uint64(spot.Address))
	}
	function := query.Place{Module: m, Symbol: m.Symbols().Lookup(spot.Address)}.Function()
	t := symbolTarget(v.Subject, m, function)
	if spot.Address != t.frame.Address {
		t.focus = spot.Address
	}
	options.Symbol = t.frame.Linked
	inFunction := func(p query.Place) bool { return p.Module == m && p.Function() == function }
	return list(v.AnyLanding().Through(inFunction), options, func(_ *Options, g *gatherer) ([]*target, error) {
		g.gatherSymbols([]*target{t})
		return []*target{t}, nil
	})
}

// copiesOf finds the inlined copies of a source function, but not those of its namesakes.
// Its machine code, if it also has some, comes along.
func copiesOf(frame *query.Frame, options *Options, g *gatherer) ([]*target, error) {
	search := newSearch(frame.Linked, options, g)
	search.inlined = frame
	targets := search.widening([]*module.Module{frame.Module}, true)
	targets = slices.DeleteFunc(targets, func(t *target) bool { return t.copies != nil && t.frame != frame })
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s has no code for %s", frame.Module.Name, frame.Name())
	}
	return targets, search.checkCopy(targets)
}
