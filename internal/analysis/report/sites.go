package report

import (
	"cmp"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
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
	if w.DSO != other.DSO {
		return strings.Compare(w.DSO, other.DSO)
	}
	if order := query.CompareFrames(w.Symbol, other.Symbol); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(w.Offset, other.Offset),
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

// numberedSite is the frame of a site, and the id of its Where.
type numberedSite struct {
	frame *query.Frame
	id    int32
}

// sites gives each location its Wheres: first the one that gets its own cost, then,
// if stacks matter, one for each of its frames from the outermost in.
type sites struct {
	wheres query.Interner[Where]
	all    *query.PerLocation[*numberedSite]
	ids    *query.PerLocation[int32]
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
	result := &sites{}
	if plan.places != nil && !plan.chains && !plan.byOffset && !plan.byFile {
		result.findBySymbol(&plan)
	} else {
		result.findByLocation(&plan)
	}
	result.ids = query.Number(result.all, func(met *numberedSite) int32 { return met.id })
	return result
}

// findBySymbol serves keys that tell nothing within a symbol apart, so that its locations share one list.
func (s *sites) findBySymbol(f *siteFinder) {
	alike, distinct := f.FirstInSymbol()
	s.all = query.NewPerLocation[*numberedSite](len(alike))
	s.wheres.Reserve(distinct)
	var list []*numberedSite
	for id, first := range alike {
		if location := profile.LocationID(id); first != location {
			s.all.Share(location, first)
			continue
		}
		found := f.find(first)
		list = list[:0]
		for i := range found {
			if i > 0 && found[i] == found[i-1] {
				list = append(list, list[i-1])
			} else {
				list = append(list, &numberedSite{found[i].frame, s.number(&found[i])})
			}
		}
		s.all.Set(first, list)
	}
}

// findByLocation works on all cores, and numbers afterwards what each has met.
func (s *sites) findByLocation(plan *siteFinder) {
	var metByWorker []map[site]*numberedSite
	s.all = query.Collect(plan.Subject, func() func([]*numberedSite, profile.LocationID) []*numberedSite {
		finder, met := *plan, map[site]*numberedSite{}
		finder.reader, metByWorker = plan.NewChainReader(), append(metByWorker, met)
		return func(dst []*numberedSite, location profile.LocationID) []*numberedSite {
			for _, found := range finder.find(location) {
				numbered := met[found]
				if numbered == nil {
					numbered = &numberedSite{frame: found.frame}
					met[found] = numbered
				}
				dst = append(dst, numbered)
			}
			return dst
		}
	})
	for _, met := range metByWorker {
		for found, numbered := range met {
			numbered.id = s.number(&found)
		}
	}
}

func (s *sites) number(found *site) int32 {
	if !found.shown {
		return hidden
	}
	return s.wheres.ID(found.Where)
}

func (s *sites) self(location profile.LocationID) int32 { return s.ids.At(location)[0] }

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
	found   []site
}

// find returns a location's sites, which are valid until the next call.
func (f *siteFinder) find(location profile.LocationID) []site {
	if f.places == nil {
		m := f.ModuleOf(location)
		if f.found = append(f.found[:0], site{shown: f.filter.AllowsModule(m)}); f.byDSO {
			f.found[0].DSO = m.Name
		}
		return f.found
	}
	place := f.places[location]
	f.symbols = f.AppendSymbols(f.symbols[:0], place)
	chain := f.chainAt(place)
	own := f.site(place, f.symbols[len(f.symbols)-1], chain[0])
	// A filter that names a function, or something inlined here, also wants the cost of its labels.
	for i := 0; i < len(chain)-1 && !own.shown; i++ {
		own.shown = f.filter.AllowsFrame(chain[i].Function)
	}
	own.shown = own.shown || f.filter.AllowsFrame(f.symbols[0])
	if f.found = append(f.found[:0], own); !f.perFrame {
		return f.found
	}
	for _, symbol := range f.symbols {
		f.found = append(f.found, f.site(place, symbol, chain[len(chain)-1]))
	}
	for i := len(chain) - 2; i >= 0; i-- {
		f.found = append(f.found, f.site(place, chain[i].Function, chain[i]))
	}
	return f.found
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
