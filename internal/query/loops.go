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
	for _, r := range m.Symbols().Ranges(function) {
		insts = m.Decode(insts, r, executed)
	}
	return FindLoops(m, insts, m.Symbols().Symbols[function].Start, nil)
}

// FindLoops is DecodeLoops for a function that is decoded already. The result may keep insts, and
// takes over the memory of spare, which may be nil; see loop.Input.
func FindLoops(m *module.Module, insts []disasm.Inst, entry addr.ELF, spare *loop.Function) *loop.Function {
	for i := 1; i < len(insts); i++ {
		if insts[i].Addr < insts[i-1].Addr { // A cold part can lie before its function.
			insts = slices.Clone(insts)
			slices.SortFunc(insts, func(a, b disasm.Inst) int { return cmp.Compare(a.Addr, b.Addr) })
			break
		}
	}
	input := loop.Input{Decoder: m.Arch(), Insts: insts, Entry: entry, Read: m.Code, IsGo: m.IsGo(), Spare: spare}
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
	return loop.Find(input)
}
