package module

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/disasm/arm64"
	"github.com/hotlens/hotlens/internal/disasm/x86"
	"github.com/hotlens/hotlens/internal/object"
)

// maxFunctionSize is far above real functions, and bounds what a damaged symbol can cost.
const maxFunctionSize = 8 << 20

// Arch returns the decoder for the module's code, or nil if there is none.
func (m *Module) Arch() disasm.Arch {
	switch m.Machine() {
	case elf.EM_X86_64:
		return x86.Arch{}
	case elf.EM_AARCH64:
		return arm64.Arch{}
	}
	return nil
}

// CheckCode returns why the code at an address cannot be decoded, or nil.
func (m *Module) CheckCode(a addr.ELF) error {
	switch {
	case m.Arch() == nil && m.Machine() != elf.EM_NONE:
		return fmt.Errorf("%s is code for %s, and only x86-64 and arm64 can be annotated; `hotlens report -s sym,srcline` shows its cost by line",
			m.Name, machineName(m.Machine()))
	case m.Arch() == nil || len(m.Code(a, 1)) == 0:
		return m.explainNoCode()
	}
	return nil
}

// Decode appends the instructions of a range, or none if CheckCode fails. One starts
// at each symbol in it, and at each of the sorted addresses that were seen to execute.
func (m *Module) Decode(dst []disasm.Inst, r addr.Range, executed []addr.ELF) []disasm.Inst {
	arch := m.Arch()
	code := m.Code(r.Start, int(min(r.End-r.Start, maxFunctionSize)))
	if arch == nil || len(code) == 0 {
		return dst
	}
	restarts, table := slices.Clip(executed), m.Symbols()
	for id, end := table.Within(addr.Range{Start: r.Start + 1, End: r.End}); id < end; id++ {
		restarts = append(restarts, table.Symbols[id].Start)
	}
	if len(restarts) > len(executed) {
		slices.Sort(restarts)
	}
	return disasm.DecodeRange(dst, arch, code, r.Start, restarts)
}

func (m *Module) explainNoCode() error {
	switch {
	case m.Problem() != nil:
		return fmt.Errorf("%s; %s", m.Problem().Cause, m.Problem().Remedy)
	case m.Kind == JIT:
		return fmt.Errorf("%s has names for the code of %s, but not the code; have the runtime write a jitdump (node --perf-prof), and record with -k 1", m.FoundAt(), m.Name)
	case m.Kind == Generated:
		return fmt.Errorf("the code of %s was only in the kernel's memory; run as root while it is still loaded", m.Name)
	case m.InKernel:
		return fmt.Errorf("the code of %s is not at hand; install the kernel's debug package, name its vmlinux with --vmlinux, or record with --kcore", m.Name)
	}
	return fmt.Errorf("the code of %s is not at hand; put the binary itself, not only its debug file, in a folder named with --search-path", m.Name)
}

func machineName(machine elf.Machine) string {
	switch machine {
	case elf.EM_386:
		return "32-bit x86"
	case elf.EM_ARM:
		return "32-bit Arm"
	}
	return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
}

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
	if strings.HasSuffix(target.Symbol, stubSuffix) {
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
	slot, ok := file.SlotAt(a)
	if ok && slot.Name != "" {
		return m.importTarget(slot.Name), true
	}
	pointer := slot.Resolver
	if word := file.Relocated(a, 8); !ok && len(word) == 8 {
		pointer = addr.ELF(file.Order.U64(word))
	}
	id := table.Lookup(pointer)
	if id == object.NoSymbol || table.Symbols[id].Start != pointer {
		return Target{}, false
	}
	if ok {
		pointer = 0
	}
	return Target{Module: m, Address: pointer, Symbol: table.Symbols[id].Name}, true
}

// importTarget looks a symbol up as the dynamic loader does: in the order of
// loading, but for the loader itself, which comes last.
func (m *Module) importTarget(name string) Target {
	for _, loaders := range [...]bool{false, true} {
		for _, other := range m.process {
			if other.Kind != Binary || strings.HasPrefix(other.Name, "ld-") != loaders {
				continue
			}
			if export, ok := other.exported()[name]; ok && export.Indirect {
				return Target{Module: other, Symbol: name}
			} else if ok {
				return Target{Module: other, Address: export.Address, Symbol: name}
			}
		}
	}
	return Target{Symbol: name}
}

// kernelTarget looks up a function that a kernel module calls in the kernel itself.
func (m *Module) kernelTarget(name string) Target {
	if kernel := m.set.kernel(); kernel.Kind == Kernel {
		if export, ok := kernel.exported()[name]; ok {
			return Target{Module: kernel, Address: export.Address, Symbol: name}
		}
	}
	return Target{Symbol: name}
}

func (m *Module) exported() map[string]object.Export {
	return m.exports.get(func() map[string]object.Export {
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
