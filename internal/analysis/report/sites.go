package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/profile"
)

// Where is the part of a row that comes from a place in code.
type Where struct {
	DSO string
	// Symbol is set for sym and symoff, and for srcline where there is no line.
	Symbol *query.Frame
	// Offset, from the start of Symbol, is set for symoff, and for srcline where there is no line.
	Offset   uint64
	Function *query.Frame
	File     string // empty if unknown
	Line     int
}

func (w *Where) compare(other *Where) int {
	return cmp.Or(strings.Compare(w.DSO, other.DSO), query.CompareFrames(w.Symbol, other.Symbol), cmp.Compare(w.Offset, other.Offset),
		query.CompareFrames(w.Function, other.Function), strings.Compare(w.File, other.File), cmp.Compare(w.Line, other.Line))
}

// hidden stands for a Where that the filter leaves out.
const hidden int32 = -1

// site is a Where and the frame that it belongs to.
type site struct {
	Where
	frame *query.Frame
	shown bool
}

// numberedSite is a site that one worker has met, and in the end the id of its Where.
type numberedSite struct {
	site
	id int32
}

// sites gives each location its Wheres: first the one that gets its own cost, then,
// if stacks matter, one for each of its frames from the outermost in.
type sites struct {
	wheres query.Interner[Where]
	all    *query.PerLocation[*numberedSite]
	ids    *query.PerLocation[int32]
	count  int
}

func newSites(s *query.Subject, options *Options) *sites {
	keys := options.Keys
	plan := siteFinder{
		Subject: s, filter: &options.Filter,
		byDSO: keys.Has(DSO), bySymbol: keys.Has(Symbol, SymbolOffset), byOffset: keys.Has(SymbolOffset), byFunction: keys.Has(Function),
		byFile: keys.Has(SourceFile, SourceLine), byLine: keys.Has(SourceLine),
		inlined: options.Inlined, perFrame: options.Children || options.Inclusive || options.Graph != nil,
	}
	if plan.bySymbol || plan.byFunction || plan.byFile || len(options.Filter.Symbols) > 0 || options.Graph != nil {
		plan.places = s.Places()
	}
	// Reading inline chains is the costly part, so do it only where they show.
	plan.chains = options.Inlined && (plan.byFunction || options.Graph != nil || options.Children && plan.bySymbol || plan.perFrame && plan.byFile)
	result := &sites{count: len(s.Locations)}
	var finders []*siteFinder
	result.all = query.Collect(s, func() func([]*numberedSite, profile.LocationID) []*numberedSite {
		finder := plan
		finder.reader, finder.met, finder.perSymbol = s.NewChainReader(), map[site]*numberedSite{}, map[*query.Frame][]*numberedSite{}
		finders = append(finders, &finder)
		return finder.find
	})
	for _, finder := range finders {
		for _, met := range finder.met {
			if met.id = hidden; met.shown {
				met.id = result.wheres.ID(met.Where)
			}
		}
	}
	result.ids = query.Number(result.all, func(met *numberedSite) int32 { return met.id })
	return result
}

func (s *sites) self(location profile.LocationID) int32 { return s.ids.At(location)[0] }

// inclusiveKeys lists the distinct Wheres that a stack through each location is charged to.
func (s *sites) inclusiveKeys() *query.PerLocation[int32] {
	keys := query.NewPerLocation[int32](s.count)
	var distinct []int32
	for location := range profile.LocationID(s.count) {
		distinct = distinct[:0]
		for _, id := range s.ids.At(location) {
			if id != hidden && !slices.Contains(distinct, id) {
				distinct = append(distinct, id)
			}
		}
		keys.Set(location, distinct)
	}
	return keys
}

// siteFinder is one worker's state.
type siteFinder struct {
	*query.Subject
	filter *query.Filter
	places []query.Place // nil if the keys need no names

	byDSO, bySymbol, byOffset, byFunction, byFile, byLine bool
	inlined, perFrame, chains                             bool

	reader  *query.ChainReader
	symbols []*query.Frame
	single  [1]query.Link
	met     map[site]*numberedSite
	// perSymbol holds the lists of whole symbols, if the keys tell nothing within one apart.
	perSymbol map[*query.Frame][]*numberedSite
}

func (f *siteFinder) intern(s site) *numberedSite {
	met := f.met[s]
	if met == nil {
		met = &numberedSite{site: s}
		f.met[s] = met
	}
	return met
}

func (f *siteFinder) find(dst []*numberedSite, location profile.LocationID) []*numberedSite {
	if f.places == nil {
		m := f.ModuleOf(location)
		only := site{shown: f.filter.AllowsModule(m)}
		if f.byDSO {
			only.DSO = m.Name
		}
		return append(dst, f.intern(only))
	}
	place := f.places[location]
	f.symbols = f.AppendSymbols(f.symbols[:0], place)
	if f.chains || f.byOffset || f.byFile {
		return f.appendSites(dst, place)
	}
	innermost := f.symbols[len(f.symbols)-1]
	list := f.perSymbol[innermost]
	if list == nil {
		list = f.appendSites(nil, place)
		f.perSymbol[innermost] = list
	}
	return append(dst, list...)
}

func (f *siteFinder) appendSites(dst []*numberedSite, place query.Place) []*numberedSite {
	chain := f.chainAt(place)
	own := f.site(place, f.symbols[len(f.symbols)-1], chain[0])
	// A filter that names a function, or something inlined here, also wants the cost of its labels.
	for i := 0; i < len(chain)-1 && !own.shown; i++ {
		own.shown = f.filter.AllowsFrame(chain[i].Function)
	}
	own.shown = own.shown || f.filter.AllowsFrame(f.symbols[0])
	if dst = append(dst, f.intern(own)); !f.perFrame {
		return dst
	}
	for _, symbol := range f.symbols {
		dst = append(dst, f.intern(f.site(place, symbol, chain[len(chain)-1])))
	}
	for i := len(chain) - 2; i >= 0; i-- {
		dst = append(dst, f.intern(f.site(place, chain[i].Function, chain[i])))
	}
	return dst
}

// chainAt returns at least one link.
func (f *siteFinder) chainAt(place query.Place) []query.Link {
	if f.chains {
		if chain := f.reader.At(place); len(chain) > 0 {
			return chain
		}
	}
	f.single[0] = query.Link{Function: f.symbols[0]}
	if f.byFile && place.Found {
		f.single[0].File, f.single[0].Line, _ = place.Module.Line(place.Address)
	}
	return f.single[:]
}

func (f *siteFinder) site(place query.Place, frame *query.Frame, link query.Link) site {
	result := site{frame: frame, shown: f.filter.AllowsFrame(frame)}
	if f.byDSO {
		result.DSO = place.Module.Name
	}
	// Without a line, the best that stands for one is the instruction.
	lineless := f.byLine && link.File == ""
	if f.bySymbol || lineless {
		result.Symbol = frame
	}
	if (f.byOffset || lineless) && frame.Kind != query.Source {
		result.Offset = distance(frame.Address, place.Address)
	}
	if f.byFunction {
		result.Function = link.Function
	}
	if f.byFile {
		result.File = link.File
	}
	if f.byLine {
		result.Line = link.Line
	}
	return result
}

// distance wraps around for a cold part, which can lie before its function.
func distance(from, to addr.ELF) uint64 { return uint64(to - from) }
