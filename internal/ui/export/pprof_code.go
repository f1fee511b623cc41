package export

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// The numbers of the fields of profile.proto that describe code.
const (
	mappingID, mappingStart, mappingLimit, mappingOffset, mappingFile, mappingBuildID = 1, 2, 3, 4, 5, 6
	mappingHasFunctions, mappingHasFiles, mappingHasLines, mappingHasInlined          = 7, 8, 9, 10
	locationID, locationMapping, locationAddress, locationLine                        = 1, 2, 3, 4
	lineFunction, lineNumber                                                          = 1, 2
	functionID, functionName, functionLinkedName, functionFile, functionStart         = 1, 2, 3, 4, 5
)

// mapping covers the pages of a module that have locations.
type mapping struct {
	module                   *module.Module
	id, start, limit, offset uint64
	hasFunctions, hasLines   bool
}

// functionIn exists because pprof keeps the file with the function, and not with the line.
type functionIn struct {
	frame *query.Frame
	file  string
}

func (p *pprofWriter) readEntries() *query.PerLocation[query.Entry] {
	return query.Collect(p.Context(), p.Subject, func() func([]query.Entry, profile.LocationID) []query.Entry {
		reader := p.NewEntryReader(query.Detail{Inlined: p.Inlined(), Lines: true})
		return func(dst []query.Entry, location profile.LocationID) []query.Entry {
			if p.idOf[location] == 0 {
				return dst
			}
			return append(dst, reader.At(location)...)
		}
	})
}

// writeCode writes the locations, and their functions and mappings. A location has the
// address that objdump shows, so equal builds merge whatever address they ran at.
func (p *pprofWriter) writeCode(entries *query.PerLocation[query.Entry]) {
	mappings, byModule := p.layOutMappings()
	functions := map[functionIn]uint64{}
	var location, line message
	addLine := func(frame *query.Frame, at query.Link) {
		key := functionIn{frame, at.File}
		if functions[key] == 0 {
			functions[key] = uint64(len(functions) + 1)
			p.writeFunction(functions[key], frame, at)
		}
		line = line[:0].number(lineFunction, functions[key]).number(lineNumber, uint64(at.Line))
		location = location.nested(locationLine, line)
	}
	for _, id := range p.used {
		place := p.Places()[id]
		location = location[:0].number(locationID, uint64(p.idOf[id])).number(locationAddress, addressOf(place))
		bare := len(location)
		for _, entry := range slices.Backward(entries.At(id)) {
			if entry.Frame.Linked != "" { // pprof has its own name for a bare address, and may find a better one
				addLine(entry.Frame, entry.Link)
			}
		}
		if m := byModule[place.Module.ID]; m != nil {
			m.hasFunctions, m.hasLines = m.hasFunctions || len(location) > bare, m.hasLines || entries.At(id)[0].File != ""
			location = location.number(locationMapping, m.id)
		}
		p.write(profileLocation, location)
	}
	for _, m := range mappings {
		p.write(profileMapping, message{}.number(mappingID, m.id).number(mappingStart, m.start).number(mappingLimit, m.limit).number(mappingOffset, m.offset).
			number(mappingFile, p.text(m.module.Path)).number(mappingBuildID, p.text(m.module.HexBuildID())).flag(mappingHasFunctions, m.hasFunctions).
			flag(mappingHasFiles, m.hasLines).flag(mappingHasLines, m.hasLines).flag(mappingHasInlined, m.hasLines && p.Inlined()))
	}
}

func (p *pprofWriter) writeFunction(id uint64, frame *query.Frame, at query.Link) {
	function := message{}.number(functionID, id).number(functionName, p.text(frame.Name())).
		number(functionLinkedName, p.text(frame.Linked)).number(functionFile, p.text(at.File))
	if at.Function != nil {
		function = function.number(functionStart, uint64(at.Function.DeclaredAt))
	}
	p.write(profileFunction, function)
}

// layOutMappings puts the program first, where pprof looks for it.
func (p *pprofWriter) layOutMappings() (mappings, byModule []*mapping) {
	byModule = make([]*mapping, len(p.Modules.All()))
	for _, id := range p.used {
		if place := p.Places()[id]; place.Module.Kind != module.Marker && place.Module.Kind != module.Unknown {
			if byModule[place.Module.ID] == nil {
				byModule[place.Module.ID] = &mapping{module: place.Module, start: math.MaxUint64}
			}
			byModule[place.Module.ID].cover(addressOf(place), p.Locations[id])
		}
	}
	for _, m := range p.UsedModules() {
		if byModule[m.ID] != nil {
			mappings = append(mappings, byModule[m.ID])
		}
	}
	slices.SortStableFunc(mappings, func(x, y *mapping) int { return cmp.Compare(x.rank(), y.rank()) })
	for i, m := range mappings {
		m.id = uint64(i + 1)
	}
	return mappings, byModule
}

// addressOf gives 0, which stands for none, for an address that was made up.
func addressOf(place query.Place) uint64 {
	if place.Module.Kind == module.Given && place.Found {
		return 0
	}
	return uint64(place.Address)
}

func (m *mapping) cover(address uint64, location profile.Location) {
	const pageMask = 0xfff
	start := address &^ pageMask
	if start < m.start {
		if m.start = start; m.module.Kind == module.Binary {
			m.offset = uint64(location.Instruction()) &^ pageMask
		}
	}
	m.limit = max(m.limit, start+pageMask+1, address)
}

func (m *mapping) rank() int {
	switch {
	case m.module.Kind != module.Binary && m.module.Kind != module.Given:
		return 2
	case strings.Contains(m.module.Name, ".so"):
		return 1
	}
	return 0
}
