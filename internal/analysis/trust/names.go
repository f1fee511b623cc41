package trust

import (
	"cmp"
	"fmt"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// naming is how a module's symbols cover its own cost.
type naming struct {
	unnamed profile.Cost
	folded  map[object.SymbolID]profile.Cost // by function: those that have other functions' code too
}

// addUpNaming takes one pass for all modules, since there can be thousands.
func (a *assessor) addUpNaming(concerns Concerns) {
	a.naming = make([]naming, len(a.byModule))
	places := a.Places
	if concerns.OnlyCode {
		places = a.PlacesOfCode
	}
	for location, place := range places() {
		cost := a.byLocation[location]
		if cost.IsZero() || concerns.OnlyCode && place.Module.IsOnlyListed() {
			continue
		}
		m, n := place.Module, &a.naming[place.Module.ID]
		if place.Symbol == object.NoSymbol {
			n.unnamed.Add(cost)
			continue
		}
		table, function := m.Symbols(), place.Function()
		// The vDSO is always stripped, and its exports are the callers of the rest.
		if symbol := &table.Symbols[function]; m.Kind == module.Binary && module.IsMadeUp(symbol.Name, symbol.Start) {
			n.unnamed.Add(cost)
		} else if table.HasAliases(function) && !m.IsOfSystem() && len(a.SymbolFrame(m, function).FoldedWith) > 0 {
			if n.folded == nil {
				n.folded = map[object.SymbolID]profile.Cost{}
			}
			sum := n.folded[function]
			sum.Add(cost)
			n.folded[function] = sum
		}
	}
}

// checkUnnamed explains the cost that has no name in a module whose names were found.
func (a *assessor) checkUnnamed(m *module.Module, cost profile.Cost) {
	switch {
	case cost.IsZero() || m.Kind == module.Given:
	case m.IsStripped():
		a.addNoDebugFile(MissingSymbols, m, cost, m.Name+" is stripped, and does not export that code")
	case m.Kind == module.JIT || m.Kind == module.JITDump:
		a.add(MissingSymbols, m, cost, m.FoundAt()+" has no entry for that code",
			"record again, with the runtime naming its code from its start until it ends; a list that is written on request must be written after the recording",
			a.rerecord("", ""))
	case m.InKernel:
		a.addMissingFile(MissingSymbols, m, cost, cmp.Or(m.FoundAt(), m.Name)+" has no symbol for that code",
			"name the recorded kernel's image with --vmlinux, or a whole copy of its /proc/kallsyms with --kallsyms")
	case m.FoundAt() == "":
		a.add(MissingSymbols, m, cost, m.Name+" is code of the kernel's that no file holds", "look at its callers", a.showCallers("--dsos", m.Name))
	default:
		a.addNoDebugFile(MissingSymbols, m, cost, m.FoundAt()+" has symbols, but none for that code")
	}
}

// checkFolding finds the cost that lies in code which several functions share.
func (a *assessor) checkFolding(m *module.Module) {
	var total, most profile.Cost
	hottest, folded := object.NoSymbol, a.naming[m.ID].folded
	for function, cost := range folded {
		total.Add(cost)
		if hottest == object.NoSymbol || cmp.Or(cmp.Compare(cost.Period, most.Period), cmp.Compare(hottest, function)) > 0 {
			hottest, most = function, cost
		}
	}
	if hottest == object.NoSymbol {
		return
	}
	frame := a.SymbolFrame(m, hottest)
	cause := frame.DescribeFolding()
	if len(folded) > 1 {
		cause += fmt.Sprintf(", and %d more functions of %s have others' code", len(folded)-1, m.Name)
	}
	a.add(FoldedFunctions, m, total, cause,
		"build without folding (the linker's --icf=none, gcc's -fno-ipa-icf, a nightly rustc's -Z merge-functions=disabled), or see by the callers which one ran",
		a.showCallers("--symbols", frame.Linked))
}

// showCallers returns the command that lists the callers of the code that a filter names.
func (a *assessor) showCallers(filter, value string) string {
	command := a.read("report", "--stdio", "--no-children", "-g", "callee", filter, value)
	if !a.Events[a.event].HasStacks {
		return a.rerecord("--call-graph", "dwarf") + " && " + command
	}
	return command
}
