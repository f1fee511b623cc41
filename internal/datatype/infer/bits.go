package infer

import (
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// bitTracer finds the bits of a word that the code cares about. It knows nothing of types.
type bitTracer struct{ *ssa.Function }

// maxBitSteps is how far from an access, in instructions, its mask is looked for.
const maxBitSteps = 16

// usedBits returns the bits of an access that the code around it reads or
// changes, or 0 if that is not clear. They tell bitfields in one byte apart.
func (bt bitTracer) usedBits(inst int) uint64 {
	in := &bt.Graph.Insts[inst]
	if in.Mem.Size == 0 || in.Mem.Size > pointerSize {
		return 0
	}
	all := ^uint64(0) >> (64 - 8*in.Mem.Size)
	var bits uint64
	switch {
	case in.Op == disasm.OpLoad:
		bits = bt.bitsAfterLoad(inst, all)
	case in.Op == disasm.OpStore && !in.HasImm:
		bits = bt.bitsOfUpdate(inst, all)
	case in.HasImm && in.Op == disasm.OpAnd:
		bits = ^uint64(in.Imm)
	case in.HasImm && (in.Op == disasm.OpTest || in.Op == disasm.OpOr || in.Op == disasm.OpXor):
		bits = uint64(in.Imm)
	case in.HasImm && in.Op == disasm.OpCompare && in.Imm == 0 && bt.testsSign(inst):
		bits = all &^ (all >> 1)
	}
	return bits & all
}

func (bt bitTracer) testsSign(compare int) bool {
	for i := compare + 1; i < min(compare+maxBitSteps, len(bt.Graph.Insts)); i++ {
		if cond := bt.Graph.Insts[i].Cond; cond != disasm.CondOther {
			return cond == disasm.CondNegative || cond == disasm.CondNotNegative || cond == disasm.CondLess || cond == disasm.CondGreaterEqual
		}
	}
	return false
}

// bitsOfUpdate returns the bits in which a store differs from the load before it.
func (bt bitTracer) bitsOfUpdate(store int, all uint64) uint64 {
	for i := store - 1; i >= max(0, store-maxBitSteps); i-- {
		if bt.Addresses[i] == bt.Addresses[store] && bt.Graph.Insts[i].Op == disasm.OpLoad {
			return bt.bitsAfterLoad(i, all)
		}
	}
	return 0
}

// loadedBits says what a register holds of a loaded word: the bits in kept, moved right by shift.
type loadedBits struct {
	kept    uint64
	changed uint64 // bits that were given new values
	shift   int
}

// at returns the bits of the word that a mask of the register selects.
func (c loadedBits) at(mask uint64) uint64 {
	if c.shift < 0 {
		return mask >> -c.shift
	}
	return mask << c.shift
}

// bitsAfterLoad follows a loaded word through straight-line code.
func (bt bitTracer) bitsAfterLoad(load int, all uint64) uint64 {
	insts := bt.Graph.Insts
	var copies [disasm.RegSlots + 1]loadedBits
	var read uint64
	holders := insts[load].Dst.Set()
	copies[min(insts[load].Dst.Slot(), disasm.RegSlots)].kept = all
	for i := load + 1; i < min(load+maxBitSteps, len(insts)) && holders != 0; i++ {
		in := &insts[i]
		from := in.Src
		switch {
		case in.Op == disasm.OpInsertBits:
			from = in.Dst
		case in.Op == disasm.OpAddress:
			from = in.Mem.Base
		case !holders.Has(from) && (in.Op == disasm.OpOr || in.Op == disasm.OpAdd):
			from = in.Src2
		}
		holds := holders.Has(from)
		c := copies[min(from.Slot(), disasm.RegSlots)]
		holders &^= in.Writes
		switch mask := c.at(uint64(in.Imm)); {
		case !holds:
		case in.Op == disasm.OpStore && bt.Addresses[i] == bt.Addresses[load]:
			return c.changed | all&^c.kept
		case in.HasImm && (in.Op == disasm.OpTest || in.Flow == disasm.FlowBranch):
			read |= mask & c.kept
		case in.Op == disasm.OpTest && bt.testsSign(i):
			read |= c.at(1 << (8*in.Width - 1))
		case c.follow(in) && in.Dst != disasm.NoReg:
			copies[in.Dst.Slot()], holders = c, holders|in.Dst.Set()
			if c.kept != all && in.Op != disasm.OpOr {
				read = c.kept
			}
		}
		if in.Flow != disasm.FlowNext {
			break
		}
	}
	return read
}

// follow applies an instruction that moves, masks or shifts the register.
func (c *loadedBits) follow(in *disasm.Inst) bool {
	mask := c.at(uint64(in.Imm))
	switch {
	case in.Op == disasm.OpMove || in.Op == disasm.OpExtend:
	case in.Op == disasm.OpAddress || in.Op == disasm.OpAdd && !in.HasImm: // clang merges a new value with an addition.
	case in.Op == disasm.OpOr || in.Op == disasm.OpXor:
		if in.HasImm {
			c.changed |= mask
		}
	case !in.HasImm:
		return false
	case in.Op == disasm.OpAnd:
		c.kept &= mask
	case in.Op == disasm.OpInsertBits:
		c.changed |= mask
	case in.Op == disasm.OpExtractBits:
		c.shift += int(in.Shift)
		c.kept &= c.at(uint64(in.Imm))
	case in.Op == disasm.OpShiftLeft:
		c.shift -= int(in.Imm & 63)
		c.kept &= c.at(^uint64(0) >> (64 - 8*min(in.Width, pointerSize)))
	default:
		return false
	}
	return true
}
