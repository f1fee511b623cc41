package object

import "strings"

// hotName returns f for gcc's f.cold (f.cold.7 before gcc 9) and LLVM's f.cold.1.
func hotName(name string) (string, bool) {
	end := len(name)
	for end > 0 && name[end-1]-'0' <= 9 {
		end--
	}
	if end < len(name) {
		name = strings.TrimSuffix(name[:end], ".")
	}
	return strings.CutSuffix(name, ".cold")
}

// attachColdParts makes each f.cold a part of f. Static functions can share a
// name, so a local f from the same source file comes before a global one.
// owners gives the symbol that each candidate became.
func (t *Table) attachColdParts(candidates []Candidate, owners []SymbolID) {
	hasPart := map[string]bool{}
	var parts []int
	for i := range candidates {
		if name, ok := hotName(candidates[i].Name); ok && owners[i] != NoSymbol && t.Symbols[owners[i]].Kind == Function {
			hasPart[name], parts = true, append(parts, i)
		}
	}
	if len(hasPart) == 0 {
		return
	}
	type scopedName struct {
		name string
		unit uint32
	}
	// Linkers turn hidden functions into locals, away from their own file's symbols,
	// so a name that only one function has is good from anywhere.
	const anyUnit, ambiguous = ^uint32(0), NoSymbol
	functions := map[scopedName]SymbolID{}
	for i := range candidates {
		c, owner := &candidates[i], owners[i]
		if !hasPart[c.Name] || owner == NoSymbol || t.Symbols[owner].Kind != Function {
			continue
		}
		if _, isCold := hotName(t.Symbols[owner].Name); isCold {
			continue
		}
		for _, key := range [...]scopedName{{c.Name, c.Unit}, {c.Name, anyUnit}} {
			if other, taken := functions[key]; taken && other != owner {
				functions[key] = ambiguous
			} else {
				functions[key] = owner
			}
		}
	}
	for _, i := range parts {
		name, _ := hotName(candidates[i].Name)
		if t.Symbols[owners[i]].Name != candidates[i].Name {
			continue
		}
		for _, unit := range [...]uint32{candidates[i].Unit, 0, anyUnit} {
			if function, found := functions[scopedName{name, unit}]; found {
				t.attach(owners[i], function)
				break
			}
		}
	}
}

func (t *Table) attach(part, function SymbolID) {
	if function == NoSymbol || t.Symbols[part].Kind != Function {
		return
	}
	if t.coldParts == nil {
		t.coldParts = map[SymbolID][]SymbolID{}
	}
	t.coldParts[function] = append(t.coldParts[function], part)
	for id, end := t.Within(t.Symbols[part].Range); id < end; id++ {
		if t.Symbols[id].Function == part {
			t.Symbols[id].Function = function
		}
	}
	t.Symbols[part].Kind = ColdPart
}
