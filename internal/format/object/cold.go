package object

import (
	"encoding/binary"
	"strings"
)

// hotName returns f for gcc's f.cold (f.cold.7 before gcc 9) and LLVM's f.cold.1.
func hotName(name string) (string, bool) {
	end := len(name)
	for end > 0 && '0' <= name[end-1] && name[end-1] <= '9' {
		end--
	}
	if end < len(name) {
		name = strings.TrimSuffix(name[:end], ".")
	}
	return strings.CutSuffix(name, ".cold")
}

// nameFilter rules out most names that are not in a set, far faster than a map.
type nameFilter [1 << 16]bool

// goldenRatio is the multiplier of Fibonacci hashing, which leaves the best-mixed bits at the top.
const goldenRatio = 0x9e3779b1

// flagOf hashes only the length, the end and the middle, since mangled names are long and start alike.
func (f *nameFilter) flagOf(name string) *bool {
	hash := uint32(len(name))
	if n := len(name); n >= 4 {
		hash += binary.LittleEndian.Uint32([]byte(name[n-4:])) + 31*binary.LittleEndian.Uint32([]byte(name[n/2-2:n/2+2]))
	}
	return &f[hash*goldenRatio>>16]
}

// attachColdParts makes each f.cold a part of f. Static functions can share a
// name, so a local f from the same source file comes before a global one.
func (t *Table) attachColdParts(unitOf func(SymbolID) uint32) {
	var parts []SymbolID
	var mayHavePart nameFilter
	for id := range t.Symbols {
		if name, isCold := hotName(t.Symbols[id].Name); isCold && t.Symbols[id].Kind == Function {
			*mayHavePart.flagOf(name) = true
			parts = append(parts, SymbolID(id))
		}
	}
	if len(parts) == 0 {
		return
	}
	// Most names belong to one function. Only for the others does the source file matter.
	const ambiguous = NoSymbol
	type owner struct {
		function SymbolID
		unit     uint32
	}
	type scopedName struct {
		name string
		unit uint32
	}
	byName, byUnit := make(map[string]owner, len(parts)), map[scopedName]SymbolID{}
	noteInUnit := func(name string, o owner) {
		if other, taken := byUnit[scopedName{name, o.unit}]; taken && other != o.function {
			o.function = ambiguous
		}
		byUnit[scopedName{name, o.unit}] = o.function
	}
	note := func(name string, unit uint32, function SymbolID) {
		if _, isCold := hotName(t.Symbols[function].Name); isCold || t.Symbols[function].Kind != Function {
			return
		}
		first, taken := byName[name]
		if !taken {
			byName[name] = owner{function, unit}
			return
		}
		if first.function != ambiguous {
			noteInUnit(name, first)
		}
		noteInUnit(name, owner{function, unit})
		if first.function != function {
			byName[name] = owner{function: ambiguous}
		}
	}
	for id := range SymbolID(len(t.Symbols)) {
		if name := t.Symbols[id].Name; *mayHavePart.flagOf(name) {
			note(name, unitOf(id), id)
		}
	}
	for _, a := range t.aliases {
		if *mayHavePart.flagOf(a.name) {
			note(a.name, a.unit, a.symbol)
		}
	}
	t.coldParts = make(map[SymbolID][]SymbolID, len(parts))
	for _, part := range parts {
		name, _ := hotName(t.Symbols[part].Name)
		// Linkers turn hidden functions into locals, away from their own file's symbols,
		// so a name that only one function has is good from anywhere.
		if only, found := byName[name]; found && only.function != ambiguous {
			t.attach(part, only.function)
		} else if local, found := byUnit[scopedName{name, unitOf(part)}]; found {
			t.attach(part, local)
		} else if global, found := byUnit[scopedName{name, 0}]; found {
			t.attach(part, global)
		}
	}
}

func (t *Table) attach(part, function SymbolID) {
	if function == NoSymbol || t.Symbols[part].Kind != Function {
		return
	}
	t.coldParts[function] = append(t.coldParts[function], part)
	for id := part; int(id) < len(t.Symbols) && t.Symbols[id].Start < t.Symbols[part].End; id++ {
		if t.Symbols[id].Function == part {
			t.Symbols[id].Function = function
		}
	}
	t.Symbols[part].Kind = ColdPart
}
