package object

import (
	"cmp"
	"debug/elf"
	"math/bits"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Candidate is a symbol as its source states it, before aliases and labels are sorted out.
type Candidate struct {
	Name    string
	Start   addr.ELF
	Size    uint64   // 0 if unknown
	Limit   addr.ELF // where a symbol with no size ends at the latest
	Unit    uint32   // for a local symbol, which source file it came from; else 0
	Binding elf.SymBind
	Type    elf.SymType
}

// Kind says how a symbol relates to a function.
type Kind uint8

// The kinds of symbol.
const (
	Function Kind = iota
	Label         // a sizeless symbol within a function
	ColdPart      // f.cold: blocks of f that the compiler moved away
)

// SymbolID is an index into Table.Symbols.
type SymbolID int32

// NoSymbol stands for an address that no symbol covers.
const NoSymbol SymbolID = -1

// Symbol is a named range of code or data.
type Symbol struct {
	Name string // as linked, so possibly mangled
	// Range is the whole extent: a function's covers its labels. A label's ends at the next label.
	addr.Range
	Function SymbolID // the function it belongs to, which for a function is itself
	Kind     Kind
}

// Table finds symbols by address. It is immutable.
type Table struct {
	Symbols []Symbol // by start address

	// Disjoint spans in ascending order; each ends where the next starts.
	spanStarts []addr.ELF
	spanOwners []SymbolID
	// spansBefore has, for each stretch of 2^stretchBits addresses, how many spans start before it. One more ends it.
	spansBefore []uint32
	stretchBits uint8

	aliases   []alias    // by symbol
	resolvers []SymbolID // in order
	coldParts map[SymbolID][]SymbolID
}

// NewTable builds a table from candidates. Of several at one address, it keeps
// the name that perf would show, except that a weak export such as getppid beats a
// local alias such as __GI___getppid.
func NewTable(candidates []Candidate) *Table {
	order := sortedByStart(candidates)
	t := &Table{Symbols: make([]Symbol, 0, len(candidates))}
	// Most functions are followed by padding, which is a span too.
	t.spanStarts = make([]addr.ELF, 0, 2*len(candidates))
	t.spanOwners = make([]SymbolID, 0, 2*len(candidates))
	units := make([]uint32, 0, len(candidates)) // by symbol
	var open []SymbolID                         // sized symbols that cover the current address, innermost last
	for len(order) > 0 {
		start, count := candidates[order[0]].Start, 1
		for count < len(order) && candidates[order[count]].Start == start {
			count++
		}
		same := order[:count]
		order = order[count:]
		best := &candidates[same[0]]
		for _, index := range same[1:] {
			if preference(&candidates[index], best) < 0 {
				best = &candidates[index]
			}
		}
		next := ^addr.ELF(0)
		if len(order) > 0 {
			next = candidates[order[0]].Start
		}
		open = t.closeSpans(open, start)
		open = t.add(best, next, open)
		if t.lastStartsAt(start) {
			units = append(units, best.Unit)
			t.noteOtherNames(best, candidates, same)
		}
	}
	t.closeSpans(open, ^addr.ELF(0))
	t.indexSpans()
	t.attachColdParts(func(id SymbolID) uint32 { return units[id] })
	return t
}

// noteOtherNames takes the candidates at the address of the symbol just added, which best has named.
func (t *Table) noteOtherNames(best *Candidate, candidates []Candidate, same []int32) {
	id, isResolver := SymbolID(len(t.Symbols)-1), false
	for _, index := range same {
		other := &candidates[index]
		isResolver = isResolver || other.Type == elf.STT_GNU_IFUNC
		if other != best && other.Name != best.Name {
			t.aliases = append(t.aliases, alias{other.Name, id, other.Unit, other.mayBeOwnFunction() && best.mayBeOwnFunction()})
		}
	}
	if isResolver {
		t.resolvers = append(t.resolvers, id)
	}
}

func (t *Table) lastStartsAt(a addr.ELF) bool {
	return len(t.Symbols) > 0 && t.Symbols[len(t.Symbols)-1].Start == a
}

// preference is negative if a is the better name for an address that both have.
func preference(a, b *Candidate) int {
	prefer := func(forA, forB bool) int {
		switch {
		case forA == forB:
			return 0
		case forA:
			return -1
		}
		return 1
	}
	underscores := func(name string) int { return len(name) - len(strings.TrimLeft(name, "_")) }
	return cmp.Or(
		prefer(a.Size > 0, b.Size > 0),
		prefer(a.Type != elf.STT_NOTYPE, b.Type != elf.STT_NOTYPE),
		prefer(a.Binding != elf.STB_LOCAL, b.Binding != elf.STB_LOCAL),
		prefer(a.Binding != elf.STB_WEAK, b.Binding != elf.STB_WEAK),
		underscores(a.Name)-underscores(b.Name),
		len(b.Name)-len(a.Name),
	)
}

// add appends a symbol, given where the next one starts, and returns the new open list.
func (t *Table) add(c *Candidate, next addr.ELF, open []SymbolID) []SymbolID {
	id := SymbolID(len(t.Symbols))
	symbol := Symbol{Name: c.Name, Range: addr.Range{Start: c.Start, End: c.Start + addr.ELF(c.Size)}, Function: id}
	switch {
	case c.Size > 0:
	case len(open) > 0:
		symbol.Kind, symbol.Function = Label, open[len(open)-1]
		symbol.End = min(next, t.Symbols[symbol.Function].End)
	default:
		symbol.End = min(next, c.Limit)
	}
	if symbol.End <= symbol.Start {
		return open // such as _etext, which marks the end of a section
	}
	t.Symbols = append(t.Symbols, symbol)
	t.startSpan(c.Start, id)
	if symbol.Kind == Label {
		return open
	}
	return append(open, id)
}

// closeSpans ends the open symbols that stop by an address. One that enclosed them resumes.
func (t *Table) closeSpans(open []SymbolID, until addr.ELF) []SymbolID {
	for len(open) > 0 && t.Symbols[open[len(open)-1]].End <= until {
		end := t.Symbols[open[len(open)-1]].End
		for len(open) > 0 && t.Symbols[open[len(open)-1]].End <= end {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			t.startSpan(end, open[len(open)-1])
		} else {
			t.startSpan(end, NoSymbol)
		}
	}
	return open
}

func (t *Table) startSpan(start addr.ELF, owner SymbolID) {
	if last := len(t.spanStarts) - 1; last >= 0 && t.spanStarts[last] == start {
		t.spanOwners[last] = owner
		return
	}
	t.spanStarts = append(t.spanStarts, start)
	t.spanOwners = append(t.spanOwners, owner)
}

// Lookup returns the innermost symbol that covers an address.
func (t *Table) Lookup(a addr.ELF) SymbolID {
	if len(t.spanStarts) == 0 || a < t.spanStarts[0] {
		return NoSymbol
	}
	stretch := min(uint64(a-t.spanStarts[0])>>t.stretchBits, uint64(len(t.spansBefore)-2))
	first, end := t.spansBefore[stretch], t.spansBefore[stretch+1]
	span, exact := slices.BinarySearch(t.spanStarts[first:end], a)
	if !exact {
		span--
	}
	return t.spanOwners[int(first)+span]
}

// indexSpans cuts the addresses into equal stretches of a few spans each, so that a search takes few steps.
func (t *Table) indexSpans() {
	if len(t.spanStarts) == 0 {
		return
	}
	const spansPerStretch = 2
	lowest := t.spanStarts[0]
	width := uint64(t.spanStarts[len(t.spanStarts)-1] - lowest)
	t.stretchBits = uint8(bits.Len64(width / uint64(1+len(t.spanStarts)/spansPerStretch)))
	t.spansBefore = make([]uint32, width>>t.stretchBits+2)
	for _, start := range t.spanStarts {
		t.spansBefore[uint64(start-lowest)>>t.stretchBits+1]++
	}
	for i := 1; i < len(t.spansBefore); i++ {
		t.spansBefore[i] += t.spansBefore[i-1]
	}
}

// Ranges returns the code of a function: its own range, then those of its cold parts.
func (t *Table) Ranges(function SymbolID) []addr.Range {
	ranges := []addr.Range{t.Symbols[function].Range}
	for _, part := range t.coldParts[function] {
		ranges = append(ranges, t.Symbols[part].Range)
	}
	return ranges
}

// Gaps returns those of some ranges, which are in order, that neither start in a symbol nor hold one's start.
func (t *Table) Gaps(ranges []addr.Range) []addr.Range {
	var gaps []addr.Range
	symbol, span := 0, 0 // the first that start at or after the range, and after it
	for _, r := range ranges {
		for symbol < len(t.Symbols) && t.Symbols[symbol].Start < r.Start {
			symbol++
		}
		for span < len(t.spanStarts) && t.spanStarts[span] <= r.Start {
			span++
		}
		holdsSymbol := symbol < len(t.Symbols) && t.Symbols[symbol].Start < r.End
		startsInSymbol := span > 0 && t.spanOwners[span-1] != NoSymbol
		if !holdsSymbol && !startsInSymbol {
			gaps = append(gaps, r)
		}
	}
	return gaps
}

// Within returns the ids [first, end) of the symbols that start in a range.
func (t *Table) Within(r addr.Range) (first, end SymbolID) {
	position := func(a addr.ELF) SymbolID {
		index, _ := slices.BinarySearchFunc(t.Symbols, a, func(s Symbol, a addr.ELF) int { return cmp.Compare(s.Start, a) })
		return SymbolID(index)
	}
	return position(r.Start), position(r.End)
}
