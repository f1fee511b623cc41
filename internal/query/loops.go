package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// DecodeLoops decodes a function with its cold parts, and finds its loops. It returns nil if the code is not at hand.
// executed, which may be nil, lists in order some addresses at which instructions are known to start.
func DecodeLoops(m *module.Module, function object.SymbolID, executed []addr.ELF) *loop.Function {
	var insts []disasm.Inst
	ranges := m.Symbols().Ranges(function)
	slices.SortFunc(ranges, func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) }) // a cold part can lie before its function
	for _, r := range ranges {
		insts = m.Decode(insts, r, executed)
	}
	return loop.Find(LoopInput(m, insts, m.Symbols().Symbols[function].Start))
}

// LoopInput describes for loop.Find a function that is decoded already, in the order of addresses. The result keeps insts.
func LoopInput(m *module.Module, insts []disasm.Inst, entry addr.ELF) loop.Input {
	input := loop.Input{Decoder: m.Arch(), Insts: insts, Entry: entry, Read: m.Code, IsGo: m.IsGo()}
	if image := m.Image(); image != nil {
		input.Read = image.Read // The loader fills in the tables of computed gotos.
	}
	table := m.Symbols()
	input.Callee = func(i int) string {
		if !insts[i].Indirect {
			if id := table.Lookup(insts[i].Target); id != object.NoSymbol {
				return strings.TrimSuffix(table.Symbols[id].Name, "@plt")
			}
		} else if slot, ok := insts[i].Mem.Absolute(); ok {
			target, _ := m.SlotTarget(slot)
			return target.Symbol
		}
		return ""
	}
	return input
}
