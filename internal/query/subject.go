// Package query holds what all analyses share. A Subject is a profile with the names of its
// code, which are worked out lazily and once. Subject.View compiles a Filter into a View, and
// a view hands its samples to an analysis, added up by stack or one by one.
package query

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/recent"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype/infer"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// Subject is a profile together with its modules. It is safe for concurrent use.
type Subject struct {
	*profile.Profile
	*Namer
	Modules *module.Set

	// Places returns the place of every location.
	Places func() []Place
	// PlacesOfCode is Places by PlaceOfCode.
	PlacesOfCode func() []Place

	// recorded is the subject itself, unless a stack filter made this one from another. Its
	// locations are then parts of that one's, and both have the same samples in the same order.
	recorded        *Subject
	parts           []part              // by location
	recordedEntries *PerLocation[Entry] // by recorded location

	// coresApart is set if this subject came from its JoinCores.
	coresApart *Subject

	// whole is the subject itself, unless this one is a variant of it: see variantFor.
	whole     *Subject
	variants  recent.Cache[variant, *Subject]
	schedule  func() *Schedule
	addresses *lazyAddresses
	// remembered holds what analyses have worked out of all samples.
	remembered recent.Cache[any, any]

	codeViews                recent.Cache[string, *codeView]
	symbolsOnly, withInlined func() *PerLocation[*Frame]

	byModule  func() [][]profile.LocationID
	touches   [SkidOn + 1]func() *Touches
	analyzers []analyzerSlot // by module
	workshop  infer.Workshop
	// touchesNear spares a listing that work each time that its samples are filtered anew.
	touchesNear recent.Cache[nearKey, *Touches]
}

type analyzerSlot struct {
	once     mmap.Once
	analyzer *infer.Analyzer
}

// NewSubject returns the subject for a profile and the modules that it was loaded with.
func NewSubject(p *profile.Profile, modules *module.Set, namer *Namer) *Subject {
	s := &Subject{Profile: p, Namer: namer, Modules: modules}
	s.byModule = sync.OnceValue(s.groupByModule)
	s.Places = sync.OnceValue(func() []Place { return s.findPlaces(PlaceOf) })
	s.PlacesOfCode = sync.OnceValue(func() []Place { return s.findPlaces(PlaceOfCode) })
	s.recorded, s.whole = s, s
	s.schedule = sync.OnceValue(s.newSchedule)
	s.addresses = &lazyAddresses{}
	s.symbolsOnly = sync.OnceValue(func() *PerLocation[*Frame] { return s.collectFrames(false) })
	s.withInlined = sync.OnceValue(func() *PerLocation[*Frame] { return s.collectFrames(true) })
	s.analyzers = make([]analyzerSlot, len(modules.All()))
	for skid := range s.touches {
		s.touches[skid] = sync.OnceValue(func() *Touches { return s.findTouches(Skid(skid), s.PlacesOfCode(), nil) })
	}
	return s
}

// Place is a location in terms of its binary.
type Place struct {
	Module *module.Module
	// Address lies within the instruction: for a return address, within the call.
	// Unless Found is set, it is only a number to show.
	Address addr.ELF
	Symbol  object.SymbolID // the innermost: a label rather than its function
	Found   bool
}

// PlaceOf looks up one location.
func PlaceOf(modules *module.Set, l profile.Location) Place {
	m := modules.At(l.Module)
	address, found := m.Address(l.Instruction())
	if !found {
		return Place{Module: m, Address: m.BareAddress(l.Offset), Symbol: object.NoSymbol}
	}
	return Place{Module: m, Address: address, Symbol: m.Symbols().Lookup(address), Found: true}
}

// PlaceOfCode is PlaceOf for a question about instructions alone. Where those are
// not at hand, it gives no symbol, which spares reading all of the kernel's.
func PlaceOfCode(modules *module.Set, l profile.Location) Place {
	if m := modules.At(l.Module); m.IsOnlyListed() {
		address, found := m.Address(l.Instruction())
		return Place{Module: m, Address: address, Symbol: object.NoSymbol, Found: found}
	}
	return PlaceOf(modules, l)
}

// nowhereIn returns a place that has no code.
func nowhereIn(m *module.Module) Place { return Place{Module: m, Symbol: object.NoSymbol} }

// Function returns the function that the place lies in, or object.NoSymbol.
func (p Place) Function() object.SymbolID {
	if p.Symbol == object.NoSymbol {
		return object.NoSymbol
	}
	return p.Module.Symbols().Symbols[p.Symbol].Function
}

// RunsOnTo reports whether code can run from the place straight on to another: in one function, and forwards.
func (p Place) RunsOnTo(end Place) bool {
	// Without symbols, only the distance can tell. No real block is this long.
	const longestBlock = 1 << 14
	if p.Module != end.Module || p.Address > end.Address || p.Function() != end.Function() {
		return false
	}
	return p.Symbol != object.NoSymbol || end.Address-p.Address < longestBlock
}

// Leaf returns where the samples of a stack landed.
func (s *Subject) Leaf(stack profile.StackID) profile.LocationID { return s.Stacks[stack].Location }

// ModuleOf returns a location's module, without opening it.
func (s *Subject) ModuleOf(location profile.LocationID) *module.Module {
	return s.Modules.At(s.Locations[location].Module)
}

// UsedModules returns the modules that any stack passes through, the most varied first.
func (s *Subject) UsedModules() []*module.Module {
	var used []*module.Module
	for _, locations := range s.byModule() {
		// The marks of incomplete stacks are no code, and are there whether a stack has them or not.
		if m := s.ModuleOf(locations[0]); m.ID != module.StackEnds {
			used = append(used, m)
		}
	}
	return used
}

// groupByModule puts large groups first, so that the slowest work starts soonest.
func (s *Subject) groupByModule() [][]profile.LocationID {
	groups := make([][]profile.LocationID, len(s.Modules.All()))
	for id, l := range s.Locations {
		groups[l.Module] = append(groups[l.Module], profile.LocationID(id))
	}
	groups = slices.DeleteFunc(groups, func(group []profile.LocationID) bool { return len(group) == 0 })
	slices.SortStableFunc(groups, func(a, b []profile.LocationID) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

func (s *Subject) findPlaces(placeOf func(*module.Set, profile.Location) Place) []Place {
	places, groups := make([]Place, len(s.Locations)), s.byModule()
	parallel.Each(len(groups), func(_, group int) {
		for _, id := range groups[group] {
			places[id] = placeOf(s.Modules, s.Locations[id])
		}
	})
	return places
}

// FirstInSymbol returns, for each location, the first that lies in the same symbol, or
// itself if it lies in none; and how many different ones that makes.
func (s *Subject) FirstInSymbol() (firsts []profile.LocationID, distinct int) {
	places := s.Places()
	firsts = make([]profile.LocationID, len(places))
	var seen []profile.LocationID // by symbol of the module in hand: a location + 1
	for _, group := range s.byModule() {
		for _, location := range group {
			symbol := int(places[location].Symbol)
			if symbol >= len(seen) {
				seen = append(seen, make([]profile.LocationID, symbol+1-len(seen))...)
			}
			if symbol >= 0 && seen[symbol] != 0 {
				firsts[location] = seen[symbol] - 1
				continue
			}
			firsts[location] = location
			distinct++
			if symbol >= 0 {
				seen[symbol] = location + 1
			}
		}
		seen = seen[:0]
	}
	return firsts, distinct
}

// frames returns the frames of every location, with or without the functions inlined there.
func (s *Subject) frames(inlined bool) *PerLocation[*Frame] {
	if inlined {
		return s.withInlined()
	}
	return s.symbolsOnly()
}
