package module

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
)

// maxFunctionSize is far above real functions, and bounds what a damaged symbol can cost.
const maxFunctionSize = 8 << 20

// Arch returns the decoder for the module's code, or nil if there is none.
func (m *Module) Arch() disasm.Arch { return decoders.For(arch.Of(m.Machine())) }

// CheckCode returns why the code at an address cannot be decoded, or nil.
func (m *Module) CheckCode(a addr.ELF) error {
	switch {
	case m.Kind == Given:
		return m.explainGiven()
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
	return m.DecodeWith(m.Arch(), dst, r, executed)
}

// DecodeWith is Decode by a decoder that m.Arch().Remembering has returned.
func (m *Module) DecodeWith(decoder disasm.Arch, dst []disasm.Inst, r addr.Range, executed []addr.ELF) []disasm.Inst {
	code := m.Code(r.Start, int(min(r.End-r.Start, maxFunctionSize)))
	if decoder == nil || len(code) == 0 {
		return dst
	}
	restarts, table := slices.Clip(executed), m.Symbols()
	for id, end := table.Within(addr.Range{Start: r.Start + 1, End: r.End}); id < end; id++ {
		restarts = append(restarts, table.Symbols[id].Start)
	}
	if len(restarts) > len(executed) {
		slices.Sort(restarts)
	}
	return disasm.DecodeRange(dst, decoder, code, r.Start, restarts)
}

// boundedRanges returns the code of a function, cold parts last, with no range above maxFunctionSize.
func boundedRanges(table *object.Table, function object.SymbolID) []addr.Range {
	ranges := table.Ranges(function)
	for i := range ranges {
		ranges[i].End = ranges[i].Start + min(ranges[i].End-ranges[i].Start, maxFunctionSize)
	}
	return ranges
}

func (m *Module) explainNoCode() error {
	cause, remedy := "the code of "+m.Name+" is not at hand", "put the binary itself, not only its debug file, in a folder named with --search-path"
	switch {
	case m.Problem() != nil:
		cause, remedy = m.Problem().Cause, m.Problem().Remedy
	case m.Kind == JIT:
		return fmt.Errorf("%s has names for the code of %s, but not the code; have the runtime write a jitdump (node --perf-prof), and record with -k 1", m.FoundAt(), m.Name)
	case m.Kind == Generated:
		cause, remedy = "the code of "+m.Name+" was only in the kernel's memory", "run as root while it is still loaded"
	case m.InKernel:
		remedy = "install the kernel's debug package, name its vmlinux with --vmlinux, or record as root with `perf record --kcore`"
		if m.Kind == KernelModule {
			remedy = "name the folder of the recorded kernel's modules with --search-path, or record as root with `perf record --kcore`"
		}
	}
	return fmt.Errorf("%s; %s", cause, m.set.FileRemedy(remedy))
}

func machineName(machine elf.Machine) string {
	if known := arch.Of(machine); known != nil {
		return known.Name
	}
	return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
}
