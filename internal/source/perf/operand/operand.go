// Package operand computes the address that a sample accessed from the sample's registers.
//
// A timer's sample lands just after the instruction that stalled. The decoder knows that
// instruction's memory operand, such as 8(%rdi,%rax,4), and the sample has the values
// of the registers. If the instruction overwrote one of them, as mov (%rax),%rax does, the
// old value can sometimes be computed again from the instructions before it.
package operand

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/profile"
)

// Operand is the memory access that the samples at one address belong to.
type Operand struct {
	Size    uint16
	Use     profile.Use
	OnStack bool // its base is the stack pointer

	address formula // nil if the registers do not give it
}

// Address evaluates the operand. bias is the runtime address of the binary's address 0.
func (o *Operand) Address(bias addr.Runtime, register func(arch.Reg) (uint64, bool)) (addr.Runtime, bool) {
	if o.address == nil {
		return 0, false
	}
	m := machine{bias: uint64(bias), register: register}
	address := o.address(&m)
	return addr.Runtime(address), !m.lacksRegister
}

// Finder finds operands, and remembers them. The zero value is ready. It is not safe for concurrent use.
type Finder struct {
	operands map[sampled]*Operand
	graphs   map[function]*flow.Graph
}

type sampled struct {
	module  *module.Module
	address addr.ELF
	exact   bool
}

type function struct {
	module *module.Module
	symbol object.SymbolID
}

// Find returns the access of the samples at an address, or nil if there is none or it is not known.
// An exact sample belongs to the instruction at that address, which has not run yet.
func (f *Finder) Find(m *module.Module, at addr.ELF, exact bool) *Operand {
	key := sampled{m, at, exact}
	found, known := f.operands[key]
	if !known {
		if f.operands == nil {
			f.operands, f.graphs = map[sampled]*Operand{}, map[function]*flow.Graph{}
		}
		if graph := f.graphAt(m, at); graph != nil {
			found = Of(m.Arch().Spec(), graph, at, exact)
		}
		f.operands[key] = found
	}
	return found
}

func (f *Finder) graphAt(m *module.Module, at addr.ELF) *flow.Graph {
	table := m.Symbols()
	symbol := table.Lookup(at)
	if symbol == object.NoSymbol || m.CheckCode(at) != nil {
		return nil
	}
	key := function{m, table.Symbols[symbol].Function}
	if f.graphs[key] == nil {
		var insts []disasm.Inst
		for _, r := range table.Ranges(key.symbol) {
			insts = m.Decode(insts, r, nil)
		}
		slices.SortFunc(insts, func(x, y disasm.Inst) int { return cmp.Compare(x.Addr, y.Addr) })
		f.graphs[key] = flow.NewGraph(m.Arch().Spec(), insts, table.Symbols[key.symbol].Start, m.Code)
	}
	return f.graphs[key]
}

// Of is Finder.Find within the graph of a function.
func Of(spec *arch.Arch, graph *flow.Graph, at addr.ELF, exact bool) *Operand {
	landed, ok := graph.Find(at)
	if !ok {
		return nil
	}
	// An interrupt leaves a repeated string instruction half done, with the registers at its next element.
	access, ran := landed, landed
	if !exact && !graph.Insts[landed].Mem.Is(disasm.MemString) {
		if access, ran, ok = ranBefore(graph, landed); !ok {
			return nil
		}
	}
	inst := &graph.Insts[access]
	if !inst.Mem.Present() {
		return nil
	}
	block := graph.Blocks[graph.BlockOf(access)]
	h := history{insts: graph.Insts[block.First:ran]}
	o := &Operand{Size: inst.Mem.Size, Use: profile.Accessed, OnStack: inst.Mem.Base == spec.StackPointer}
	o.address = h.address(&inst.Mem, access-block.First, 0)
	if inst.Mem.Is(disasm.MemWrite) || isStoredBack(graph.Insts[access:block.End]) {
		o.Use |= profile.Written
	}
	if inst.Mem.Is(disasm.MemAtomic) {
		o.Use |= profile.Atomic
	}
	return o
}

// ranBefore returns the instruction that a late sample belongs to, and the end of
// those of its block that have run. It fails if several can have run last.
func ranBefore(graph *flow.Graph, landed int) (access, ran int, ok bool) {
	ran = landed
	if block := graph.BlockOf(landed); landed == graph.Blocks[block].First {
		from, known := arrivedFrom(graph, block)
		if !known {
			return 0, 0, false
		}
		ran = graph.Blocks[from].End
	}
	access = ran - 1
	last := &graph.Insts[access]
	if last.Flow == disasm.FlowCall { // what ran last is the callee's return
		return 0, 0, false
	}
	isFused := last.Flow == disasm.FlowBranch && access > graph.Blocks[graph.BlockOf(access)].First && graph.Insts[access-1].Fusible
	if isFused { // the compare and the jump retire as one
		access--
	}
	return access, ran, true
}

// arrivedFrom returns the block that ran before one. A block that loops to itself
// nearly always came from itself, which serves a loop that spins on a flag.
func arrivedFrom(graph *flow.Graph, block int32) (int32, bool) {
	preds := slices.DeleteFunc(slices.Clone(graph.Blocks[block].Preds), func(pred int32) bool { return !graph.Blocks[pred].Reachable })
	switch {
	case slices.Contains(preds, block):
		return block, true
	case len(preds) == 1 && block != graph.Entry:
		return preds[0], true
	}
	return 0, false
}

// isStoredBack reports whether one of the later instructions stores to the place that the first loads from.
// The wait for a cache line that another core has shows at the load, even if the store is its cause.
func isStoredBack(insts []disasm.Inst) bool {
	loaded := &insts[0].Mem
	used := loaded.Base.Set() | loaded.Index.Set()
	for i := 1; i < len(insts); i++ {
		if insts[i-1].Writes&used != 0 || insts[i-1].Flow == disasm.FlowCall {
			return false
		}
		m := &insts[i].Mem
		isSamePlace := m.Base == loaded.Base && m.Index == loaded.Index && m.Scale == loaded.Scale && m.Disp == loaded.Disp && m.Segment == loaded.Segment
		if isSamePlace && m.Is(disasm.MemWrite) {
			return true
		}
	}
	return false
}
