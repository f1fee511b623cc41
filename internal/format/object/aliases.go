package object

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/hotlens/hotlens/internal/base/symname"
)

// alias is another name at the address of a symbol.
type alias struct {
	name             string
	symbol           SymbolID
	unit             uint32 // see Candidate
	mayBeOwnFunction bool   // see Alias
}

// Alias is another name of a symbol's code.
type Alias struct {
	Name string
	// MayBeOwnFunction is false if the name is surely no function with a body of its own in the
	// source. If it is true, a linker may have folded that function and this one, since their code was equal.
	MayBeOwnFunction bool
}

func (t *Table) firstAlias(id SymbolID) (int, bool) {
	return slices.BinarySearchFunc(t.aliases, id, func(a alias, id SymbolID) int { return cmp.Compare(a.symbol, id) })
}

// HasAliases reports whether Aliases has any.
func (t *Table) HasAliases(id SymbolID) bool {
	_, found := t.firstAlias(id)
	return found
}

// Aliases returns the other names that start where a symbol does.
func (t *Table) Aliases(id SymbolID) []Alias {
	first, _ := t.firstAlias(id)
	var aliases []Alias
	for _, a := range t.aliases[first:] {
		if a.symbol != id {
			break
		}
		aliases = append(aliases, Alias{a.name, a.mayBeOwnFunction})
	}
	return aliases
}

// mayBeOwnFunction goes by custom: C makes its aliases weak, but C++ does that to every inline function.
func (c *Candidate) mayBeOwnFunction() bool {
	return c.Type == elf.STT_FUNC && c.Size > 0 && (c.Binding != elf.STB_WEAK || symname.IsMangled(c.Name))
}

// IsResolver reports whether a symbol is an indirect function: its code only picks, when the
// program is loaded, the implementation that suits the processor.
func (t *Table) IsResolver(id SymbolID) bool {
	_, found := slices.BinarySearch(t.resolvers, id)
	return found
}

// Resolvers returns the symbols for which IsResolver holds. The caller must not change the slice.
func (t *Table) Resolvers() []SymbolID { return t.resolvers }

// Names yields every name of every symbol, aliases included.
func (t *Table) Names(yield func(string, SymbolID) bool) {
	for id := range t.Symbols {
		if !yield(t.Symbols[id].Name, SymbolID(id)) {
			return
		}
	}
	for _, a := range t.aliases {
		if !yield(a.name, a.symbol) {
			return
		}
	}
}
