package module

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Target is where a call or a jump leads.
type Target struct {
	Module  *Module  // nil if no binary at hand defines Symbol
	Address addr.ELF // 0 if only the loader knows it, as for an indirect function
	Symbol  string   // as linked; empty in code that has no name
	// Through is where a PLT stub leads in turn, if that is known.
	Through *Target
}

// TargetOf returns where the call or jump insts[i] goes, if the binary tells.
func (m *Module) TargetOf(insts []disasm.Inst, i int) (Target, bool) {
	if !insts[i].Indirect && m.loaded().dump != nil {
		return m.jitTarget(insts[i].Addr, insts[i].Target), true
	}
	if !insts[i].Indirect {
		return m.targetAt(insts[i].Target), true
	}
	if slot, ok := disasm.IndirectSlot(m.Arch(), insts, i); ok {
		return m.SlotTarget(slot)
	}
	return Target{}, false
}

func (m *Module) targetAt(a addr.ELF) Target {
	target, table := Target{Module: m, Address: a}, m.Symbols()
	if id := table.Lookup(a); id != object.NoSymbol {
		target.Symbol = table.Symbols[id].Name
	}
	if file := m.loaded().file; file != nil && target.Symbol != "" && file.IsImport(a) {
		return m.kernelTarget(target.Symbol)
	}
	if m.IsStub(a) {
		const longestStub = 32
		if slot, ok := disasm.GOTSlot(m.Arch(), m.Code(a, longestStub), a); ok {
			if final, ok := m.SlotTarget(slot); ok && final.Module != nil {
				target.Through = &final
			}
		}
	}
	return target
}

// SlotTarget returns the function whose address the loader stores in a word.
// It fails for a variable, which the program may point elsewhere.
func (m *Module) SlotTarget(a addr.ELF) (Target, bool) {
	file := m.loaded().file
	if file == nil || !file.IsReadOnlyAfterLoad(a) {
		return Target{}, false
	}
	table := m.Symbols()
	slot, isFilledByLoader := file.SlotAt(a)
	if isFilledByLoader && slot.Name != "" {
		return m.importTarget(slot.Name), true
	}
	pointer := slot.Resolver
	if !isFilledByLoader {
		const wordSize = 8
		if word := file.Relocated(a, wordSize); len(word) == wordSize {
			pointer = addr.ELF(file.Order.U64(word))
		}
	}
	id := table.Lookup(pointer)
	if id == object.NoSymbol || table.Symbols[id].Start != pointer {
		return Target{}, false
	}
	if isFilledByLoader {
		pointer = 0 // this is the resolver of an indirect function, and not the function
	}
	return Target{Module: m, Address: pointer, Symbol: table.Symbols[id].Name}, true
}

// importTarget looks a symbol up as the dynamic loader does: in the order of
// loading, but for the loader itself, which comes last.
func (m *Module) importTarget(name string) Target {
	for _, wantLoader := range [...]bool{false, true} {
		for _, other := range m.process {
			isLoader := strings.HasPrefix(other.Name, "ld-")
			if other.Kind != Binary || isLoader != wantLoader {
				continue
			}
			if file := other.loaded().file; file == nil || !file.MayExport(name) {
				continue
			}
			switch export, ok := other.exported()[name]; {
			case ok && export.Indirect:
				return Target{Module: other, Symbol: name}
			case ok:
				return Target{Module: other, Address: export.Address, Symbol: name}
			}
		}
	}
	return Target{Symbol: name}
}

// kernelTarget looks up a function that a kernel module calls in the kernel itself.
func (m *Module) kernelTarget(name string) Target {
	if kernel := m.set.kernel; kernel != nil {
		if export, ok := kernel.exported()[name]; ok {
			return Target{Module: kernel, Address: export.Address, Symbol: name}
		}
	}
	return Target{Symbol: name}
}

func (m *Module) exported() map[string]object.Export {
	return m.exports.Get(func() map[string]object.Export {
		if m.Kind == Kernel {
			table, exports := m.Symbols(), map[string]object.Export{}
			for name, id := range table.Names {
				exports[name] = object.Export{Address: table.Symbols[id].Start}
			}
			return exports
		}
		if file := m.loaded().file; file != nil {
			return file.Exports()
		}
		return nil
	})
}

// NameAt returns the function, variable or GOT slot that an address lies in, and where that starts.
func (m *Module) NameAt(a addr.ELF) (name string, start addr.ELF, ok bool) {
	for _, tableOf := range [...]func() *object.Table{m.Symbols, m.Variables} {
		table := tableOf()
		if id := table.Lookup(a); id != object.NoSymbol {
			return table.Symbols[id].Name, table.Symbols[id].Start, true
		}
	}
	if file := m.loaded().file; file != nil {
		if slot, ok := file.SlotAt(a); ok && slot.Name != "" {
			return slot.Name + "@got", a, true
		}
	}
	return "", 0, false
}

// HasName reports whether the code at an address has a name of its own, and not one made from its address.
func (m *Module) HasName(a addr.ELF) bool {
	table := m.Symbols()
	id := table.Lookup(a)
	return id != object.NoSymbol && !IsMadeUp(table.Symbols[id].Name, table.Symbols[id].Start)
}

// IsStub reports whether an address lies in a PLT entry, which the linker made and no source describes.
func (m *Module) IsStub(a addr.ELF) bool {
	table := m.Symbols()
	id := table.Lookup(a)
	return id != object.NoSymbol && strings.HasSuffix(table.Symbols[id].Name, stubSuffix)
}
