package module

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// A module of the kind Given has no file: a pprof profile or folded stacks name its code
// themselves. They name only the points that stacks pass through, so the module makes up a symbol
// table around those. Each point gets one address, and each function the addresses of its points.

// Position is a line in a source function.
type Position = object.Position

// firstPoint is the offset of a given module's first point. No machine has code at such an address,
// so any other offset can stand for the address of code that has no name.
const firstPoint addr.Offset = 1 << 63

// WhyGiven says why no binary serves in place of a given module, and what would show its instructions.
type WhyGiven struct {
	Cause, Remedy string
	NeedsFile     bool // the remedy is to provide the binary
}

// givenCode is what a profile says about a module.
type givenCode struct {
	points    [][]Position           // innermost first
	offsets   map[string]addr.Offset // by a text made of the positions
	key       []byte
	whyNoCode WhyGiven
}

// AddGiven returns the module that stands for a binary whose code is named by the profile. The path
// and the raw build id may be empty. whyNoCode is told to whoever asks for its instructions.
func (s *Set) AddGiven(path, buildID string, whyNoCode WhyGiven) *Module {
	m := s.Add(Identity{Kind: Given, Path: cmp.Or(path, s.At(UnknownUser).Path), BuildID: buildID})
	if m.given == nil {
		m.given = &givenCode{offsets: map[string]addr.Offset{}, whyNoCode: whyNoCode}
	}
	return m
}

// ExpectPoints makes room for about that many points, in a module from AddGiven that has none yet.
func (m *Module) ExpectPoints(count int) {
	if len(m.given.points) == 0 {
		m.given.points, m.given.offsets = make([][]Position, 0, count), make(map[string]addr.Offset, count)
	}
}

// AddPoint returns the offset, in a module from AddGiven, of the point with these positions: at least
// one, the innermost inlined function first. Like Set.Add, it belongs to loading.
func (m *Module) AddPoint(positions []Position) addr.Offset {
	key := m.given.key[:0]
	for _, p := range positions {
		key = append(binary.AppendUvarint(key, uint64(len(p.Function))), p.Function...)
		key = append(binary.AppendUvarint(key, uint64(len(p.File))), p.File...)
		key = binary.AppendVarint(key, int64(p.Line))
	}
	m.given.key = key
	offset, known := m.given.offsets[string(key)]
	if !known {
		offset = firstPoint + addr.Offset(len(m.given.points))
		m.given.offsets[string(key)] = offset
		m.given.points = append(m.given.points, slices.Clone(positions))
	}
	return offset
}

// Points returns the arguments of AddPoint, in the order of their offsets.
func (m *Module) Points() [][]Position { return m.given.points }

// PointIndex returns which of a given module's Points an offset is, if it can be one.
func PointIndex(offset addr.Offset, points int) (int, bool) {
	return int(offset - firstPoint), uint64(offset-firstPoint) < uint64(points)
}

// loadGiven lays the functions out one after another, each with room for its points.
func (m *Module) loadGiven() *contents {
	points := m.given.points
	found := &contents{given: make(givenLines, 1+len(points)), symbols: make([]object.Candidate, 0, len(points))}
	symbolOf, byName := make([]int, len(points)), make(map[string]int, len(points))
	for i, point := range points {
		name := point[len(point)-1].Function
		symbol, known := byName[name]
		if !known {
			symbol = len(found.symbols)
			byName[name] = symbol
			found.symbols = append(found.symbols, object.Candidate{Name: name, Type: elf.STT_FUNC})
		}
		symbolOf[i] = symbol
		found.symbols[symbol].Size++
	}
	free := make([]addr.ELF, len(found.symbols)) // by symbol: its next address
	end := addr.ELF(1)                           // to some callers, address 0 is none
	for i := range found.symbols {
		found.symbols[i].Start, free[i] = end, end
		end += addr.ELF(found.symbols[i].Size)
	}
	addresses := make([]addr.ELF, len(points))
	for i, symbol := range symbolOf {
		addresses[i] = free[symbol]
		free[symbol]++
		found.given[addresses[i]] = points[i]
	}
	found.address = func(offset addr.Offset) (addr.ELF, bool) {
		if point, ok := PointIndex(offset, len(points)); ok {
			return addresses[point], true
		}
		return 0, false
	}
	return found
}

// givenLines holds the positions at each address.
type givenLines [][]Position

func (g givenLines) Positions(dst []Position, a addr.ELF) []Position {
	if a >= addr.ELF(len(g)) {
		return dst
	}
	return append(dst, g[a]...)
}

// saysMoreThanNames reports whether any point has a file or an inlined function.
func (g givenLines) saysMoreThanNames() bool {
	return slices.ContainsFunc(g, func(point []Position) bool { return len(point) > 1 || len(point) == 1 && point[0].File != "" })
}

// WhyOnlyGiven says why a given module has no instructions and no types. It is nil for any other module.
func (m *Module) WhyOnlyGiven() *WhyGiven {
	if m.given == nil {
		return nil
	}
	return &m.given.whyNoCode
}

func (m *Module) explainGiven() error {
	why := m.WhyOnlyGiven()
	if m.HasLines() {
		return fmt.Errorf("%s; `hotlens report -s func,srcline` shows the cost by line; for instructions, %s", why.Cause, why.Remedy)
	}
	return fmt.Errorf("%s; %s", why.Cause, why.Remedy)
}
