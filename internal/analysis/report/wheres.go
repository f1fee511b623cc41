package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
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
	Size     uint64 // of Symbol, for symbol_size; 0 if unknown
}

func (w *Where) compare(other *Where) int {
	if w.DSO != other.DSO {
		return strings.Compare(w.DSO, other.DSO)
	}
	if order := query.CompareFrames(w.Symbol, other.Symbol); order != 0 {
		return order
	}
	if order := cmp.Or(cmp.Compare(w.Offset, other.Offset), query.CompareFrames(w.Function, other.Function)); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(w.File, other.File), cmp.Compare(w.Line, other.Line))
}

// hidden stands for a Where that the filter leaves out.
const hidden int32 = -1

// wherePlan is all that the Wheres of a location depend on, apart from the view.
type wherePlan struct {
	byDSO, bySymbol, byOffset, byFunction, byFile, byLine bool

	perFrame      bool // stacks matter, so each frame needs a Where
	needsNames    bool // binaries must be opened
	detail        query.Detail
	mergeUnnamed  bool
	innermostOwns bool
	bySize        bool
	points        Points
}

func newWherePlan(v *query.View, o *Options) wherePlan {
	p := wherePlan{
		byDSO: o.Keys.Has(DSO), bySymbol: o.Keys.Has(Symbol, SymbolOffset), byOffset: o.Keys.Has(SymbolOffset),
		byFunction: o.Keys.Has(Function), byFile: o.Keys.Has(SourceFile, SourceLine), byLine: o.Keys.Has(SourceLine),
		perFrame: o.Children || o.Inclusive || o.Graph != nil, mergeUnnamed: o.MergeUnnamed, innermostOwns: o.InnermostOwns,
	}
	if o.Graph != nil {
		p.points = o.Graph.Points
	}
	// As in perf, symbols of one size stay apart.
	p.bySize = o.Keys.Has(SymbolSize)
	p.bySymbol = p.bySymbol || p.bySize
	p.needsNames = p.bySymbol || p.byFunction || p.byFile || o.Graph != nil
	// Reading inline chains is the costly part, so do it only where they show.
	showsInlined := p.byFunction || p.innermostOwns || o.Graph != nil || o.Children && p.bySymbol || p.perFrame && p.byFile
	p.detail = query.Detail{Inlined: v.Inlined() && showsInlined, Lines: p.byFile || p.points == ByLine}
	return p
}

// frameWhere is a frame of a location, and the Where that it counts for.
type frameWhere struct {
	Where
	frame *query.Frame
	shown bool
}

// frameID is a frameWhere once its Where has an id.
type frameID struct {
	frame *query.Frame
	id    int32
}

// whereTable gives each location its Wheres: first the one that gets its self cost, then,
// if stacks matter, one for each of its frames from the outermost in. It is immutable once built.
type whereTable struct {
	wheres query.Interner[Where]
	frames *query.PerLocation[*frameID]
	ids    *query.PerLocation[int32]
	files  map[string]string // copies of the paths, which can lie in mapped files
}

// whereTableOf shares the table among views that differ only in their samples.
func whereTableOf(v *query.View, options *Options) (*whereTable, error) {
	plan := newWherePlan(v, options)
	return query.Remember(v, plan, func() *whereTable {
		t := &whereTable{files: map[string]string{}}
		if plan.needsNames && plan.detail == (query.Detail{}) && !plan.byOffset && plan.points == WholeFunctions && !v.TellsInstructionsApart() {
			t.fillBySymbol(v, &plan)
		} else {
			t.fillByLocation(v, &plan)
		}
		t.ids = query.Number(t.frames, func(f *frameID) int32 { return f.id })
		return t
	})
}

// fillBySymbol serves keys that tell nothing within a symbol apart, so that its locations share one list.
func (t *whereTable) fillBySymbol(v *query.View, plan *wherePlan) {
	finder := newWhereFinder(v, plan)
	firsts, distinct := v.FirstInSymbol()
	t.frames = query.NewPerLocation[*frameID](len(firsts))
	t.wheres.Reserve(distinct)
	var list []*frameID
	for id, first := range firsts {
		if location := profile.LocationID(id); first != location {
			t.frames.Share(location, first)
			continue
		}
		found := finder.find(first)
		list = list[:0]
		for i := range found {
			if i > 0 && found[i] == found[i-1] {
				list = append(list, list[i-1])
			} else {
				list = append(list, &frameID{found[i].frame, t.number(&found[i])})
			}
		}
		t.frames.Set(first, list)
	}
}

// fillByLocation works on all cores, and numbers afterwards what each has met.
func (t *whereTable) fillByLocation(v *query.View, plan *wherePlan) {
	const usualMost = 1 << 14 // beyond this, locations mostly share their Wheres
	var expected int
	if plan.needsNames {
		expected = min(len(v.Locations)/2, usualMost)
	}
	var metByWorker []map[frameWhere]*frameID
	t.frames = query.Collect(v.Context(), v.Subject, func() func([]*frameID, profile.LocationID) []*frameID {
		finder, met := newWhereFinder(v, plan), make(map[frameWhere]*frameID, expected)
		metByWorker = append(metByWorker, met)
		return func(dst []*frameID, location profile.LocationID) []*frameID {
			var numbered *frameID
			all := finder.find(location)
			for i, found := range all {
				if i == 0 || found != all[i-1] {
					numbered = met[found]
				}
				if numbered == nil {
					numbered = &frameID{frame: found.frame}
					met[found] = numbered
				}
				dst = append(dst, numbered)
			}
			return dst
		}
	})
	most := 0
	for _, met := range metByWorker {
		most += len(met)
	}
	t.wheres.Reserve(most)
	for _, met := range metByWorker {
		for found, numbered := range met {
			numbered.id = t.number(&found)
		}
	}
}

func (t *whereTable) number(found *frameWhere) int32 {
	if !found.shown {
		return hidden
	}
	where := found.Where
	if where.File != "" {
		if t.files[where.File] == "" {
			file := strings.Clone(where.File)
			t.files[file] = file
		}
		where.File = t.files[where.File]
	}
	return t.wheres.ID(where)
}

// joined returns the table with each set of Wheres that have one key replaced by the first of them.
func (t *whereTable) joined(keyOf func(Where) string) *whereTable {
	wheres := t.wheres.Values
	// Ids depend on how the work was scheduled, so which Where is first must not.
	inOrder := make([]int32, len(wheres))
	for id := range inOrder {
		inOrder[id] = int32(id)
	}
	slices.SortFunc(inOrder, func(a, b int32) int { return wheres[a].compare(&wheres[b]) })
	firstOf, firstByKey := make([]int32, len(wheres)), map[string]int32{}
	for _, id := range inOrder {
		key := keyOf(wheres[id])
		if _, known := firstByKey[key]; !known {
			firstByKey[key] = id
		}
		firstOf[id] = firstByKey[key]
	}
	joined := *t
	joined.ids = query.Number(t.ids, func(id int32) int32 {
		if id == hidden {
			return hidden
		}
		return firstOf[id]
	})
	return &joined
}

func (t *whereTable) self(location profile.LocationID) int32 { return t.ids.At(location)[0] }

// whereFinder is one worker's state.
type whereFinder struct {
	*wherePlan
	view   *query.View
	reader *query.EntryReader
	found  []frameWhere
}

func newWhereFinder(v *query.View, plan *wherePlan) *whereFinder {
	return &whereFinder{wherePlan: plan, view: v, reader: v.NewEntryReader(plan.detail)}
}

// find returns a location's list for a whereTable, which is valid until the next call.
func (f *whereFinder) find(location profile.LocationID) []frameWhere {
	if !f.needsNames {
		self := frameWhere{shown: f.view.Shows(location)}
		if f.byDSO {
			self.DSO = f.view.ModuleOf(location).Name
		}
		f.found = append(f.found[:0], self)
		return f.found
	}
	place, entries := f.view.Places()[location], f.reader.At(location)
	owner := query.Owner(entries)
	if f.innermostOwns {
		owner = entries[len(entries)-1]
	}
	f.found = append(f.found[:0], f.describe(place, &owner, f.view.Shows(location)))
	for i := 0; f.perFrame && i < len(entries); i++ {
		f.found = append(f.found, f.describe(place, &entries[i], f.view.ShowsEntry(&entries[i])))
	}
	return f.found
}

func (f *whereFinder) describe(place query.Place, entry *query.Entry, shown bool) frameWhere {
	result := frameWhere{frame: entry.Frame, shown: shown}
	if f.mergeUnnamed {
		result.frame = f.view.Grouped(entry.Frame)
	}
	if f.byDSO {
		result.DSO = place.Module.Name
	}
	// Without a line, the best that stands for one is the instruction.
	lineless := f.byLine && entry.File == ""
	if f.bySymbol || lineless {
		result.Symbol = result.frame
	}
	hasOffsets := entry.Frame.Kind != query.Source && place.Module.Kind != module.Given
	if (f.byOffset || lineless) && hasOffsets {
		// This wraps around in a cold part that lies before its function, and is shown as negative.
		result.Offset = uint64(place.Address - entry.Frame.Address)
	}
	if f.byFunction {
		result.Function = entry.Function
	}
	if f.byFile {
		result.File = entry.File
	}
	if f.byLine {
		result.Line = entry.Line
	}
	if f.bySize && entry.Frame.Symbol != object.NoSymbol {
		symbol := &entry.Frame.Module.Symbols().Symbols[entry.Frame.Symbol]
		result.Size = uint64(symbol.End - symbol.Start)
	}
	if f.points != WholeFunctions && entry.Frame.Kind != query.Unnamed {
		result.frame = f.view.AtPoint(result.frame, f.pointOf(place, entry))
	}
	return result
}

func (f *whereFinder) pointOf(place query.Place, entry *query.Entry) string {
	switch {
	case f.points == ByLine && entry.File != "":
		return fmt.Sprintf("%s:%d", path.Base(entry.File), entry.Line)
	case entry.Frame.Kind == query.Source:
		return fmt.Sprintf("%#x", uint64(place.Address))
	}
	return fmt.Sprintf("%+#x", int64(place.Address-entry.Frame.Address))
}
