package disasm

import "github.com/hotlens/hotlens/internal/machine/arch"

// Limits on the search for a register's value.
const (
	maxLookBack   = 64      // instructions, in straight-line code
	maxTraceSteps = 1 << 23 // instructions and edges, for all of a tracer's searches
	maxTraceDepth = 6       // copies and additions
)

// tracer follows registers back to the instructions that wrote them.
type tracer struct {
	insts     []Inst
	abi       *arch.ABI // only for tables
	graph     *Graph    // nil to look back only through straight-line code
	clobbered RegSet    // by a call

	stores  map[place][]int // built on first use
	steps   int
	visited []int32 // for each block, the last search that saw it
	search  int32
	queue   []int32
}

func (t *tracer) writes(in *Inst, r Reg) bool {
	return in.Writes.Has(r) || in.Flow == FlowCall && t.clobbered.Has(r)
}

// lastWrite returns the last instruction of a block before end that writes r.
func (t *tracer) lastWrite(block *Block, end int, r Reg) (int, bool) {
	for i := end - 1; i >= block.First; i-- {
		if t.steps++; t.writes(&t.insts[i], r) {
			return i, true
		}
	}
	return 0, false
}

// definitions returns the instructions whose write to r can reach insts[i],
// nearest first. It is empty if the caller's value can, or if the search is too long.
func (t *tracer) definitions(i int, r Reg) []int {
	if r == NoReg || t.steps > maxTraceSteps {
		return nil
	}
	if t.graph == nil {
		return t.straightDefinition(i, r)
	}
	blocks, start := t.graph.Blocks, t.graph.blockOf[i]
	if j, ok := t.lastWrite(&blocks[start], i, r); ok {
		return []int{j}
	}
	if t.visited == nil {
		t.visited = make([]int32, len(blocks))
	}
	t.search++
	var found []int
	t.queue = append(t.queue[:0], start)
	for n := 0; n < len(t.queue); n++ {
		block := &blocks[t.queue[n]]
		if t.steps += len(block.Preds); t.queue[n] == t.graph.Entry || t.steps > maxTraceSteps {
			return nil
		}
		for _, pred := range block.Preds {
			// Padding falls into the code after it, but never runs.
			if t.visited[pred] == t.search || block.Reachable && !blocks[pred].Reachable {
				continue
			}
			t.visited[pred] = t.search
			if j, ok := t.lastWrite(&blocks[pred], blocks[pred].End, r); ok {
				found = append(found, j)
			} else {
				t.queue = append(t.queue, pred)
			}
		}
	}
	return found
}

func (t *tracer) straightDefinition(i int, r Reg) []int {
	for j := i - 1; j >= max(0, i-maxLookBack); j-- {
		in := &t.insts[j]
		if in.End() != t.insts[j+1].Addr || in.Flow == FlowJump || in.Flow == FlowReturn || in.Flow == FlowTrap {
			return nil
		}
		if !t.writes(in, r) {
			continue
		}
		// Another path may join between the write and the use.
		for k := range t.insts {
			jump := &t.insts[k]
			if jump.Target > in.Addr && jump.Target <= t.insts[i].Addr && (k < j || k > i) {
				return nil
			}
		}
		return []int{j}
	}
	return nil
}

// origin returns the one instruction that computed the value which r holds
// before insts[i], looking through copies.
func (t *tracer) origin(i int, r Reg) (int, bool) {
	for range maxTraceDepth {
		found := t.definitions(i, r)
		if len(found) == 0 || t.insts[found[0]].Dst != r {
			break
		}
		in := &t.insts[found[0]]
		for _, other := range found[1:] {
			if !sameFixedLoad(in, &t.insts[other]) {
				return 0, false
			}
		}
		if in.Op != OpMove || in.Width != 8 {
			return found[0], true
		}
		i, r = found[0], in.Src
	}
	return 0, false
}

func sameFixedLoad(a, b *Inst) bool {
	_, fixed := a.Mem.Absolute()
	return fixed && a.Op == OpLoad && b.Op == OpLoad && a.Dst == b.Dst && a.Mem == b.Mem
}

// constant returns the value of r before insts[i] if it is the same on every path. NoReg is 0.
func (t *tracer) constant(i int, r Reg, depth int) (int64, bool) {
	if r == NoReg || depth > maxTraceDepth {
		return 0, r == NoReg
	}
	var value int64
	found := t.definitions(i, r)
	for n, j := range found {
		v, ok := t.result(j, r, depth+1)
		if !ok || n > 0 && v != value {
			return 0, false
		}
		value = v
	}
	return value, len(found) > 0
}

// result returns the constant that insts[i] leaves in r.
func (t *tracer) result(i int, r Reg, depth int) (int64, bool) {
	in := &t.insts[i]
	source, offset := in.Src, int64(0)
	switch {
	case in.Dst != r || in.Width < 4:
		return 0, false
	case in.Op == OpMoveImm:
		return in.Imm, true
	case in.Op == OpAddress && in.Mem.Index == NoReg:
		source, offset = in.Mem.Base, in.Mem.Disp
	case in.Op == OpAdd && in.HasImm:
		offset = in.Imm
	case in.Op != OpMove:
		return 0, false
	}
	v, ok := t.constant(i, source, depth)
	return v + offset, ok
}
