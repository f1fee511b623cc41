package diff

import (
	"hash/fnv"
	"io"
	"maps"
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/query"
)

// traits is a hashed set of what a line was compiled to: the columns of its
// expressions, its kinds of instruction, and the functions that it calls. They
// stand in for its text, which an edit in place has usually overwritten.
type traits [4]uint64

// The kinds of trait, which keep equal values of different kinds apart.
const (
	traitColumn    = 'c'
	traitOperation = 'o'
	traitImmediate = 'i'
	traitCallee    = 'n'
)

func (t *traits) add(kind byte, value uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	bit := (value<<8 | uint64(kind)) * goldenRatio >> 56
	t[bit/64] |= 1 << (bit % 64)
}

func (t *traits) addName(name string) {
	hash := fnv.New32a()
	_, _ = io.WriteString(hash, name)
	t.add(traitCallee, uint64(hash.Sum32()))
}

// likeness is Jaccard's index.
func (t *traits) likeness(other *traits) float64 {
	var both, either int
	for i := range t {
		both, either = both+bits.OnesCount64(t[i]&other[i]), either+bits.OnesCount64(t[i]|other[i])
	}
	return float64(both) / float64(max(1, either))
}

// codeLines holds the traits of one function's lines in one file, by number.
type codeLines map[int]*traits

// readCode describes the lines of a module's sampled functions, and of all that is inlined there.
func readCode(s *query.Subject, m *module.Module) map[fileOf]codeLines {
	functions, table := map[fileOf]codeLines{}, m.Symbols()
	seen, chains := map[object.SymbolID]bool{object.NoSymbol: true}, s.NewChainReader()
	var code []disasm.Inst
	var raw []dwarf.Frame
	for _, place := range s.Places() {
		if place.Module != m || seen[place.Function()] {
			continue
		}
		seen[place.Function()] = true
		code = code[:0]
		for _, r := range table.Ranges(place.Function()) {
			code = m.Decode(code, r, nil)
		}
		for i := range code {
			place.Address, raw = code[i].Addr, m.Frames(raw[:0], code[i].Addr)
			for depth, link := range chains.At(place) {
				key := fileOf{link.Function, link.File}
				if functions[key] == nil {
					functions[key] = codeLines{}
				}
				line := functions[key][link.Line]
				if line == nil {
					line = &traits{}
					functions[key][link.Line] = line
				}
				line.add(traitColumn, uint64(raw[depth].Column))
				if depth > 0 {
					line.addName(raw[depth-1].Name)
				} else {
					line.addInstruction(m, code, i)
				}
			}
		}
	}
	return functions
}

func (t *traits) addInstruction(m *module.Module, code []disasm.Inst, i int) {
	inst := &code[i]
	t.add(traitOperation, uint64(inst.Op)<<8|uint64(inst.Flow))
	if inst.HasImm {
		t.add(traitImmediate, uint64(inst.Imm))
	}
	if inst.Flow == disasm.FlowCall {
		if target, ok := m.TargetOf(code, i); ok {
			t.addName(plainName(target.Symbol))
		}
	}
}

// match is an old line and its new number.
type match struct{ old, now int }

// alignCode matches lines in order so that their likeness is greatest. Lines move
// together, at first by shift, and each change in how far they move has a cost. So
// a line keeps its place in its function unless the code around it shows otherwise.
func alignCode(old, now codeLines, shift int) []match {
	const (
		shiftCost = 0.5  // half of what a perfect match gains, so that one such line can prove a shift
		matchGain = 0.01 // lets a line that was edited beyond recognition keep its place
		reach     = 256  // lines added or removed within one function
	)
	type chain struct {
		match
		score    float64
		previous *chain
	}
	start := &chain{}
	byShift := map[int]*chain{shift: start}
	nows := slices.Sorted(maps.Keys(now))
	best := make([]*chain, len(nows)) // the best so far that ends at each new line
	overall, passed := start, start   // passed is the best that ends before the lines within reach
	first := 0
	for _, from := range slices.Sorted(maps.Keys(old)) {
		for ; first < len(nows) && nows[first] < from+shift-reach; first++ {
			if best[first] != nil && best[first].score > passed.score {
				passed = best[first]
			}
		}
		earlier := passed
		for j := first; j < len(nows) && nows[j] <= from+shift+reach; j++ {
			next := &chain{match{from, nows[j]}, earlier.score - shiftCost, earlier}
			if same := byShift[nows[j]-from]; same != nil && same.score >= next.score {
				next.score, next.previous = same.score, same
			}
			next.score += matchGain + old[from].likeness(now[nows[j]])
			byShift[nows[j]-from] = next
			if best[j] != nil && best[j].score > earlier.score {
				earlier = best[j]
			}
			if best[j] == nil || next.score > best[j].score {
				best[j] = next
			}
			if next.score > overall.score {
				overall = next
			}
		}
	}
	var matches []match
	for c := overall; c != start; c = c.previous {
		matches = append(matches, c.match)
	}
	slices.Reverse(matches)
	return matches
}

// followMatches moves a line as far as the match before it, or at first by shift,
// unless that would carry it into the next match.
func followMatches(matches []match, shift, line int) (int, bool) {
	next, exact := slices.BinarySearchFunc(matches, line, func(m match, line int) int { return m.old - line })
	if exact {
		return matches[next].now, true
	}
	if next > 0 {
		shift = matches[next-1].now - matches[next-1].old
	}
	return line + shift, line+shift > 0 && (next == len(matches) || line+shift < matches[next].now)
}
