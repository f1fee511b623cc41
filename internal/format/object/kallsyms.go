package object

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Kallsyms is a kernel's list of its own code symbols, by runtime address.
type Kallsyms struct {
	// Code holds the symbols of each loadable module by its name, and the kernel's own under "". No table is empty.
	Code map[string]*Table
	// Anchors holds the symbols that perf measures a kernel's load address by.
	Anchors map[string]addr.ELF
}

// lastSymbolSize bounds a symbol that no other follows.
const lastSymbolSize = 4096

// ParseKallsyms reads the text of /proc/kallsyms or System.map. Names point into it.
// Lines that it does not understand are skipped, and so are hidden (zero) addresses.
func ParseKallsyms(text []byte) *Kallsyms {
	k := &Kallsyms{Code: map[string]*Table{}, Anchors: map[string]addr.ELF{}}
	lists := map[string][]Symbol{} // by module
	// A module's lines come together, so its list stays out of the map while they do.
	owner, list := "", make([]Symbol, 0, bytes.Count(text, []byte{'\n'})+1)
	for line := range Lines(text) {
		start, rest, ok := cutHex(line)
		hasKindAndName := len(rest) >= 3 && rest[1] == ' '
		if !ok || start == 0 || start == ^uint64(0) || !hasKindAndName {
			continue
		}
		name, module := rest[2:], ""
		if name[len(name)-1] == ']' {
			if bracket := strings.LastIndexByte(name, '['); bracket > 0 {
				name, module = strings.TrimRight(name[:bracket], " \t"), name[bracket+1:len(name)-1]
			}
		}
		if name == "_text" || name == "_stext" {
			k.Anchors[name] = addr.ELF(start)
		}
		kind := rest[0]
		isCode := kind == 't' || kind == 'T' || kind == 'w' || kind == 'W' // text, or weak
		if !isCode || name == "" || isToolMarker(name) {
			continue
		}
		if module != owner {
			lists[owner] = list
			owner, list = module, lists[module]
		}
		// Setting the fields in place is faster than storing a whole symbol.
		list = append(list, Symbol{})
		symbol := &list[len(list)-1]
		symbol.Name, symbol.Start = name, addr.ELF(start)
	}
	lists[owner] = list
	for owner, list := range lists {
		if len(list) > 0 {
			k.Code[owner] = adjoiningTable(list)
		}
	}
	return k
}

// adjoiningTable makes a table, in place, of functions that each end where the next starts.
func adjoiningTable(listed []Symbol) *Table {
	for i := 1; i < len(listed); i++ {
		if listed[i].Start < listed[i-1].Start {
			slices.SortStableFunc(listed, func(a, b Symbol) int { return cmp.Compare(a.Start, b.Start) })
			break
		}
	}
	t := &Table{spanStarts: make([]addr.ELF, 0, len(listed)+1), spanOwners: make([]SymbolID, 0, len(listed)+1)}
	var id SymbolID
	for i := range listed {
		name, start := listed[i].Name, listed[i].Start
		end := start + min(lastSymbolSize, ^start)
		if i+1 < len(listed) {
			end = listed[i+1].Start
		}
		// Of several names for an address, perf shows the last.
		if end == start {
			t.aliases = append(t.aliases, alias{name: name, symbol: id})
			continue
		}
		t.startSpan(start, id)
		symbol := &listed[id]
		symbol.Name, symbol.Start, symbol.End, symbol.Function = name, start, end, id
		id++
	}
	t.Symbols = listed[:id]
	t.startSpan(t.Symbols[id-1].End, NoSymbol)
	t.indexSpans()
	t.attachColdParts(func(SymbolID) uint32 { return 0 })
	return t
}
