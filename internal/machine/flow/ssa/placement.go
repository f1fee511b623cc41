package ssa

import (
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// blockState is what the locations have in one vertex of the dominator tree.
type blockState struct {
	writes locationSet
	joins  locationSet // those that are written on only some of the paths to it
	live   locationSet // those whose value on entry may yet be read
}

type locationSet []uint64

func (s locationSet) has(l Location) bool { return s[l>>6]>>(l&63)&1 != 0 }

func (s locationSet) add(l Location) {
	if l != NoLocation {
		s[l>>6] |= 1 << (l & 63)
	}
}

// placePhis fills in the sets of each block, and returns how many Phis they call for.
func (f *Function) placePhis() (count int) {
	words := f.locations/64 + 1
	f.sets = zeroed(f.sets, 3*words*len(f.blocks))
	for b, sets := 0, f.sets; b < len(f.blocks); b, sets = b+1, sets[3*words:] {
		block := &f.blocks[b]
		block.writes, block.joins, block.live = sets[:words], sets[words:2*words], sets[2*words:3*words]
		if b < len(f.Graph.Blocks) {
			f.findReadsAndWrites(b)
		}
	}
	f.findJoins()
	f.findLive()
	for b := range f.blocks {
		for i, joins := range f.blocks[b].joins {
			count += bits.OnesCount64(joins & f.blocks[b].live[i])
		}
	}
	return count
}

// findReadsAndWrites leaves in a block's live set what it reads before it writes it.
func (f *Function) findReadsAndWrites(b int) {
	block := &f.blocks[b]
	var read, written disasm.RegSet
	for i := f.Graph.Blocks[b].First; i < f.Graph.Blocks[b].End; i++ {
		in := &f.Graph.Insts[i]
		read |= in.Reads &^ written
		if in.Flow == disasm.FlowCall {
			call := f.Call(i)
			read |= call.Arguments &^ written
			written |= call.Results | call.Clobbers
		}
		written |= in.Writes
		if !in.Mem.Present() && in.Op != disasm.OpPush {
			continue
		}
		for l, end := f.operandSlots(i, disasm.MemRead); l < end; l++ {
			if !block.writes.has(l) {
				block.live.add(l)
			}
		}
		for l, end := f.writtenSlots(i); l < end; l++ {
			block.writes.add(l)
		}
	}
	f.addRegisters(block.live, read)
	f.addRegisters(block.writes, written)
}

func (f *Function) addRegisters(to locationSet, registers disasm.RegSet) {
	for registers &^= f.ABI.StackPointer.Set(); registers != 0; registers &= registers - 1 {
		to.add(f.registers[bits.TrailingZeros64(uint64(registers))])
	}
}

// maxLivePasses is enough for the loop nests of real code. To take all locations for live is still right.
const maxLivePasses = 16

// findLive adds to each block what its successors may read and it does not write.
func (f *Function) findLive() {
	for pass, changed := 0, true; changed; pass++ {
		if pass == maxLivePasses {
			for b := range f.blocks {
				copy(f.blocks[b].live, f.blocks[b].joins)
			}
			return
		}
		changed = false
		for _, b := range slices.Backward(f.Order) {
			block := &f.blocks[b]
			for _, next := range f.Vertices[b].Succs {
				for i, needed := range f.blocks[next].live {
					added := needed &^ block.writes[i] &^ block.live[i]
					block.live[i] |= added
					changed = changed || added != 0
				}
			}
		}
	}
}

// findJoins marks each location on the iterated dominance frontier of its writes.
// It gets a Phi there if it is live, and most are not.
func (f *Function) findJoins() {
	visited, visit := make([]int32, len(f.blocks)), int32(0)
	for changed := true; changed; {
		changed = false
		for _, b := range f.Order {
			join, joins := &f.Vertices[b], f.blocks[b].joins
			if len(join.Preds) < 2 {
				continue
			}
			visit++
			for _, pred := range join.Preds {
				for ; pred != join.Dominator && visited[pred] != visit; pred = f.Vertices[pred].Dominator {
					from := &f.blocks[pred]
					visited[pred] = visit
					for i, had := range joins {
						joins[i] |= from.writes[i] | from.joins[i]
						changed = changed || joins[i] != had
					}
				}
			}
		}
	}
}
