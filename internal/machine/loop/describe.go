package loop

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/timing"
)

// Description is what a loop does in its own blocks, leaving out the loops inside it. Each list is in address order.
type Description struct {
	Instructions int // without padding
	// VectorBits is the widest vector that it works on, or 0 if it takes one element at a time.
	VectorBits int
	Scalable   bool // SVE: VectorBits is only the least that a core may have

	// Accesses are its loads and stores, but for Spills and Reloads.
	Accesses   []Access
	IsTooLarge bool // for its accesses to be analysed, so none is listed
	// Spills store to a fixed place in the stack frame, and Reloads read from one.
	// In optimised code they mostly mean that the loop has run out of registers.
	Spills, Reloads []int

	Calls, SystemCalls []int
	Divisions          []int // also square roots
	Atomics            []int
}

// Access is a load or a store in a loop.
type Access struct {
	Inst    int
	Pattern Pattern
	// Stride is, with the pattern Stride, the bytes from one iteration's address to the next. It may be
	// negative. In an unrolled or vectorised loop, one iteration covers several elements.
	Stride int64
	// Spacing is the size of Stride, shared among the accesses that take turns on the same array:
	// a loop that is unrolled to read four ints has a Stride of 16, and a Spacing of 4.
	Spacing int64
	// IsLink marks, among accesses with the pattern Chase, a load whose result leads to the next iteration's address.
	IsLink bool
}

// maxFollowed is the most instructions, those of inner loops included, through which addresses are followed. The
// work grows with the blocks times the variables, and in a loop as large as an interpreter's it finds no pattern.
const maxFollowed = 2000

// Describe says what a loop does.
func (f *Function) Describe(loop int) Description {
	var d Description
	var accesses []int
	for _, block := range slices.Sorted(slices.Values(f.Loops[loop].Blocks)) {
		for i, end := f.span(block); i < end; i++ {
			d.addInstruction(f, i)
			switch m := &f.Graph.Insts[i].Mem; {
			case !m.Present():
			case f.frameRegs.Has(m.Base) && m.Index == disasm.NoReg:
				d.addStackAccess(m, i)
			default:
				accesses = append(accesses, i)
			}
		}
	}
	if len(accesses) == 0 {
		return d
	}
	body, size := f.body(loop), 0
	for _, v := range body {
		first, end := f.span(v)
		size += end - first
	}
	if d.IsTooLarge = size > maxFollowed; d.IsTooLarge {
		return d
	}
	ms := newMotions(f.runIteration(loop, body))
	for _, i := range accesses {
		d.addAccess(ms, i)
	}
	d.findSpacing(ms)
	return d
}

func (d *Description) addStackAccess(m *disasm.Mem, i int) {
	if m.Is(disasm.MemWrite) {
		d.Spills = append(d.Spills, i)
	}
	if m.Is(disasm.MemRead) {
		d.Reloads = append(d.Reloads, i)
	}
}

func (d *Description) addInstruction(f *Function, i int) {
	in := &f.Graph.Insts[i]
	if in.Op == disasm.OpNop {
		return
	}
	d.Instructions++
	// A form takes long to work out, and says nothing new of a jump or of plain integer arithmetic.
	var form timing.Form
	if usesVectors := (in.Reads|in.Writes)&f.input.Decoder.Spec().Vectors != 0; usesVectors || in.Op == disasm.OpOther && in.Flow == disasm.FlowNext {
		form = f.Form(i)
	}
	// Scalar code saves whole vector registers too.
	if !f.frameRegs.Has(in.Mem.Base) || in.Mem.Index != disasm.NoReg {
		d.VectorBits = max(d.VectorBits, form.VectorBits)
		d.Scalable = d.Scalable || form.Scalable
	}
	switch {
	case in.Flow == disasm.FlowCall:
		d.Calls = append(d.Calls, i)
	case form.SystemCall:
		d.SystemCalls = append(d.SystemCalls, i)
	case form.Divides:
		d.Divisions = append(d.Divisions, i)
	case in.Mem.Is(disasm.MemAtomic):
		d.Atomics = append(d.Atomics, i)
	}
}

func (d *Description) addAccess(ms *motions, i int) {
	m, moves := &ms.Graph.Insts[i].Mem, ms.of(ms.addresses[i].node)
	if m.Is(disasm.MemVectorIndex) && moves.pattern != Fixed {
		moves = motion{pattern: max(moves.pattern, Irregular)}
	}
	load, loads := ms.loads[i]
	d.Accesses = append(d.Accesses, Access{Inst: i, Pattern: moves.pattern, Stride: moves.bytes, IsLink: loads && ms.chases[load]})
}

// findSpacing looks for the copies of an access that unrolling makes. They have the
// same expression for their address, but for constants that are evenly spread over the stride.
func (d *Description) findSpacing(ms *motions) {
	type array struct {
		expression uint64
		size       uint16
	}
	offsets, arrays := map[array][]int64{}, make([]array, len(d.Accesses))
	for n, access := range d.Accesses {
		if access.Pattern == Stride {
			expression, offset := ms.split(ms.addresses[access.Inst], 0)
			arrays[n] = array{expression, ms.Graph.Insts[access.Inst].Mem.Size}
			offsets[arrays[n]] = append(offsets[arrays[n]], offset)
		}
	}
	for key := range offsets {
		slices.Sort(offsets[key])
		offsets[key] = slices.Compact(offsets[key])
	}
	for n := range d.Accesses {
		access, copies := &d.Accesses[n], offsets[arrays[n]]
		if access.Pattern != Stride {
			continue
		}
		access.Spacing = max(access.Stride, -access.Stride)
		even := access.Spacing / int64(len(copies))
		if copies[len(copies)-1]-copies[0] == access.Spacing-even {
			access.Spacing = even
		}
	}
}

// split returns a hash of the part of a value that is not constant, and the constant.
func (it *iteration) split(v value, depth int) (expression uint64, offset int64) {
	switch n := &it.nodes[v.node]; {
	case depth == maxStepDepth:
	case n.kind == sum:
		x, xOffset := it.split(n.inputs[0], depth+1)
		y, yOffset := it.split(n.inputs[1], depth+1)
		return x + y, xOffset + yOffset + v.offset
	case n.kind == scaled:
		x, xOffset := it.split(n.inputs[0], depth+1)
		return x * uint64(n.factor), xOffset*n.factor + v.offset
	case n.kind == loaded: // Unoptimised code loads the array's address anew for each access.
		x, xOffset := it.split(n.inputs[0], depth+1)
		return scramble(x + uint64(xOffset)), v.offset
	}
	return scramble(uint64(v.node)), v.offset
}

// scramble makes numbers look unrelated, as the terms of a hash that is a sum must.
func scramble(n uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	n = (n + 1) * golden
	return (n ^ n>>32) * golden
}
