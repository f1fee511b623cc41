package ssa

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/x86"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

const (
	registers = 4
	nop       = 0x90
)

// randomCode returns copies, additions, spills, reloads and branches, one byte each.
func randomCode(random *rand.Rand) []disasm.Inst {
	insts := make([]disasm.Inst, 4+random.IntN(20))
	for i := range insts {
		in := x86.Arch{}.Decode([]byte{nop}, addr.ELF(i))
		to, from := disasm.Reg(random.IntN(registers)), disasm.Reg(random.IntN(registers))
		slot := disasm.Mem{Base: x86.RSP, Index: disasm.NoReg, Disp: -8 * int64(1+random.IntN(2)), Size: 8}
		switch in.Width = 8; random.IntN(5) {
		case 0:
			in.Op, in.Dst, in.Src = disasm.OpMove, to, from
		case 1:
			in.Op, in.Dst, in.Src, in.Imm, in.HasImm = disasm.OpAdd, to, from, random.Int64N(100), true
		case 2:
			slot.Flags = disasm.MemWrite
			in.Op, in.Src, in.Mem = disasm.OpStore, from, slot
		case 3:
			slot.Flags = disasm.MemRead
			in.Op, in.Dst, in.Mem = disasm.OpLoad, to, slot
		default:
			in.Op, in.Flow, in.Target = disasm.OpOther, disasm.FlowBranch, addr.ELF(2+random.IntN(len(insts)-2))
		}
		if i < 2 { // No correct program reads a slot before writing it.
			slot.Flags, slot.Disp = disasm.MemWrite, -8*int64(1+i)
			in = x86.Arch{}.Decode([]byte{nop}, addr.ELF(i))
			in.Op, in.Src, in.Mem, in.Width = disasm.OpStore, from, slot, 8
		}
		in.Reads, in.Writes = in.Src.Set(), in.Dst.Set()
		insts[i] = in
	}
	return insts
}

// Registers that share a node must differ by their offsets in every run, and only instructions that ran can dominate.
func TestValuesHoldWhenTheCodeRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var f Function
	related := 0
	for range 2000 {
		insts := randomCode(random)
		f.Build(Input{
			Graph: flow.NewGraph(arch.AMD64, insts, 0, nil), ABI: &arch.AMD64.C,
			CFA: func(addr.ELF) (disasm.Reg, int64, bool) { return 0, 0, false },
		})
		held, stack, ran := [registers]int64{1e6, 2e6, 3e6, 4e6}, map[int64]int64{}, map[int]bool{}
		for i, steps := 0, 0; i < len(insts) && steps < 100; i, steps = i+1, steps+1 {
			ran[i] = true
			for j := range insts {
				if f.Dominates(j, i) && !ran[j] {
					t.Fatalf("%d is said to dominate %d in %+v", j, i, insts)
				}
			}
			for r := range disasm.Reg(registers) {
				for other := range r {
					if a, b := f.RegisterAt(r, i), f.RegisterAt(other, i); a.Node == b.Node && a.Computed() {
						if related++; held[r]-a.Offset != held[other]-b.Offset {
							t.Fatalf("before %d, %v and %v are %d and %d in %+v", i, a, b, held[r], held[other], insts)
						}
					}
				}
			}
			switch in := &insts[i]; {
			case in.Op == disasm.OpStore:
				stack[in.Mem.Disp] = held[in.Src]
			case in.Op == disasm.OpLoad:
				held[in.Dst] = stack[in.Mem.Disp]
			case in.Dst != disasm.NoReg:
				held[in.Dst] = held[in.Src] + in.Imm
			case random.IntN(2) == 0:
				i = int(in.Target) - 1
			}
		}
	}
	if related < 10000 {
		t.Errorf("only %d pairs shared a node", related)
	}
}

// Each rung of a ladder may jump back to the one before. A register that only the last changes
// thus reaches the first, however many passes it takes to see that the others must keep it.
func TestAValueClimbsDownALadderOfLoops(t *testing.T) {
	for _, rungs := range []int{3, 5 * maxLivePasses} {
		insts := make([]disasm.Inst, rungs+3)
		for i := range insts {
			in := &insts[i]
			*in = x86.Arch{}.Decode([]byte{nop}, addr.ELF(i))
			switch i {
			case 0:
				in.Op, in.Dst, in.Src, in.Width = disasm.OpMove, x86.RBX, x86.RAX, 8
			case rungs + 1:
				in.Op, in.Dst, in.Src, in.Width = disasm.OpMove, x86.RAX, x86.RCX, 8
			case rungs + 2:
				in.Op, in.Flow, in.Target = disasm.OpOther, disasm.FlowBranch, addr.ELF(rungs)
			default:
				in.Op, in.Flow, in.Target = disasm.OpOther, disasm.FlowBranch, addr.ELF(i-1)
			}
			in.Reads, in.Writes = in.Src.Set(), in.Dst.Set()
		}
		var f Function
		f.Build(Input{
			Graph: flow.NewGraph(arch.AMD64, insts, 0, nil), ABI: &arch.AMD64.C,
			CFA: func(addr.ELF) (disasm.Reg, int64, bool) { return 0, 0, false },
		})
		sources := []ID{f.RegisterAt(x86.RAX, 0).Node}
		for i := 0; i < len(sources); i++ {
			for _, operand := range f.Nodes[sources[i]].Operands {
				if !slices.Contains(sources, operand.Node) {
					sources = append(sources, operand.Node)
				}
			}
		}
		if !slices.Contains(sources, f.RegisterAt(x86.RCX, rungs+1).Node) {
			t.Errorf("with %d rungs, the first never reads what the last wrote", rungs)
		}
	}
}
