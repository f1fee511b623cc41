package module

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// DotsQualifyNames reports whether a dot in the module's symbols separates the parts
// of a name, as in Go and Java. In C it starts a suffix of the compiler's.
func (m *Module) DotsQualifyNames() bool {
	return !m.InKernel && (m.Kind != Binary || m.IsInjected() || m.pclntab() != nil)
}

// FoldedWith returns the names, as linked, of the other functions that have a function's very code.
// Compilers and linkers keep one copy of functions whose instructions are equal, so a sample
// there can be of any of them. The many names that libraries give to one function are left out.
func (m *Module) FoldedWith(function object.SymbolID) []string {
	table := m.Symbols()
	if m.Kind != Binary || !table.HasAliases(function) {
		return nil
	}
	names := []string{table.Symbols[function].Name}
	for _, alias := range table.Aliases(function) {
		// A source spells few aliases. Without this bound, a thousand folded instances of a template would take quadratic time.
		const mostCompared = 8
		isAnother := func(known string) bool { return m.areTwoFunctions(known, alias.Name) }
		if alias.MayBeOwnFunction && allOf(names[:min(len(names), mostCompared)], isAnother) {
			names = append(names, alias.Name)
		}
	}
	return names[1:]
}

func allOf(names []string, test func(string) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !test(name) })
}

// areTwoFunctions judges two names of one address. Nothing in a symbol table tells a folded function from an alias.
func (m *Module) areTwoFunctions(a, b string) bool {
	a, b = symname.WithoutClone(a), symname.WithoutClone(b)
	if symname.IsMangled(a) && symname.IsMangled(b) {
		// A constructor or destructor has two symbols, and Rust's instances of one function differ only in a hash.
		return symname.Signature(a) != symname.Signature(b)
	}
	// C libraries export one function under its old and its new name, and keep a reserved one for their own use.
	isReserved := func(name string) bool { return strings.HasPrefix(name, "_") && !symname.IsMangled(name) }
	return a != b && !isReserved(a) && !isReserved(b) && !m.IsOfSystem()
}

// Implementations returns the functions among which an indirect function chooses, such as
// __strlen_avx2 for strlen, or nil for any other symbol. They are those whose address its resolver computes.
func (m *Module) Implementations(resolver object.SymbolID) []object.SymbolID {
	table := m.Symbols()
	if !table.IsResolver(resolver) {
		return nil
	}
	var functions []object.SymbolID
	for _, a := range m.constantAddresses(table.Symbols[resolver].Range) {
		id := table.Lookup(a)
		if id != object.NoSymbol && id != resolver && table.Symbols[id].Start == a && !slices.Contains(functions, id) {
			functions = append(functions, id)
		}
	}
	return functions
}

// constantAddresses returns the constants that some code puts in registers, directly
// or, as arm64 does, as a page and then an offset. It follows no branches.
func (m *Module) constantAddresses(code addr.Range) []addr.ELF {
	var constants []addr.ELF
	held := map[disasm.Reg]addr.ELF{}
	for _, inst := range m.Decode(nil, code, nil) {
		value, isKnown := inst.Mem.Absolute()
		switch {
		case inst.Op == disasm.OpMoveImm:
			value, isKnown = addr.ELF(inst.Imm), true
		case inst.Op == disasm.OpAdd && inst.HasImm:
			value, isKnown = held[inst.Src]
			value += addr.ELF(inst.Imm)
		case inst.Op != disasm.OpAddress:
			isKnown = false
		}
		if isKnown {
			held[inst.Dst] = value
			constants = append(constants, value)
		}
	}
	return constants
}

// ResolversOf is the reverse of Implementations.
func (m *Module) ResolversOf(function object.SymbolID) []object.SymbolID {
	return m.resolvers.Get(func() map[object.SymbolID][]object.SymbolID {
		resolvers := map[object.SymbolID][]object.SymbolID{}
		for _, resolver := range m.Symbols().Resolvers() {
			for _, id := range m.Implementations(resolver) {
				resolvers[id] = append(resolvers[id], resolver)
			}
		}
		return resolvers
	})[function]
}
