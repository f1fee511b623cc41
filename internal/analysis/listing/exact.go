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
func NewAt(s *query.Subject, options Options, spot Spot) (*Listing, error) {
	m := spot.Module
	if spot.Inlined == nil && (m.Kind == module.Marker || m.Symbols().Lookup(spot.Address) == object.NoSymbol) {
		return nil, fmt.Errorf("no symbol of %s covers %#x, so its code cannot be listed; `hotlens info` says what is missing", m.Name, uint64(spot.Address))
	}
	options.Limit, options.Filter.DSOs = 0, []string{m.Path, m.Name}
	search := options
	if spot.Inlined != nil {
		search.Symbol, search.Inlined, search.Source = spot.Inlined.Linked, true, true
	} else {
		// Looking for inlined copies would read all of the debug information.
		search.Symbol, search.Inlined, search.Copy = fmt.Sprintf("%#x", uint64(spot.Address)), false, 0
	}
	l, err := New(s, search)
	if err != nil {
		return nil, err
	}
	l.options.Inlined, l.options.Source = options.Inlined, options.Source
	l.targets = slices.DeleteFunc(l.targets, func(t *target) bool { return t.frame.Module != m })
	if spot.Inlined != nil {
		return l, l.keepInlined(spot.Inlined)
	}
	if len(l.targets) == 0 {
		// The search preferred another build of the same path, because this one has no cost there.
		l.targets = []*target{symbolTarget(s, m, query.Place{Module: m, Symbol: m.Symbols().Lookup(spot.Address)}.Function())}
	}
	if t := l.targets[0]; spot.Address == t.frame.Address {
		t.focus = 0
	} else {
		t.focus = spot.Address
	}
	return l, l.dropUndecodable()
}

// keepInlined drops the namesakes of a source function. Its machine code, if it also has some, stays.
func (l *Listing) keepInlined(frame *query.Frame) error {
	l.targets = slices.DeleteFunc(l.targets, func(t *target) bool { return t.copies != nil && t.frame != frame })
	if len(l.targets) == 0 {
		return fmt.Errorf("%s has no code for %s", frame.Module.Name, frame.Name())
	}
	return nil
}

// Frame returns the frame of the i-th function, without decoding it.
func (l *Listing) Frame(i int) *query.Frame { return l.targets[i].frame }
