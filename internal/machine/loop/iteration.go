package loop

import (
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// iteration is one trip round a loop, run on symbols: every value is an expression in
// what the locations held at the header. Comparing a location's value at the end
// with that at the start then shows how it moves from one iteration to the next.
type iteration struct {
	*Function
	cells cells
	// nodes starts with one of kind atHeader for each location, so that a location is also a node.
	nodes     []node
	zero      value
	addresses map[int]value  // of each access
	loads     map[int]int32  // the node that each instruction loads, unless that is from a cell
	state     []value        // of each location, while an instruction runs
	writesOf  map[int]writes // by loop, once asked for
	atEnd     []value        // of each location, when the next iteration starts
}

// value is a node plus a constant.
type value struct {
	node   int32
	offset int64
}

func (v value) plus(n int64) value { return value{v.node, v.offset + n} }

type nodeKind uint8

const (
	atHeader nodeKind = iota
	constant          // zero
	sum               // of two inputs
	scaled            // an input times factor
	product           // of two inputs
	masked            // the bitwise and of two inputs
	loaded            // from the address that is its input
	computed          // by any other pure function of its inputs
	chosen            // one of its inputs, by a branch or a conditional move
	unknown           // by a call, an inner loop, or an instruction that was not decoded
)

type node struct {
	kind   nodeKind
	inputs []value
	factor int64
}

func (f *Function) runIteration(loop int, body []int32) *iteration {
	it := &iteration{Function: f, cells: f.findCells(body), addresses: map[int]value{}, loads: map[int]int32{}, writesOf: map[int]writes{}}
	start := make([]value, it.cells.count())
	for location := range start {
		start[location] = it.add(atHeader)
	}
	it.zero = it.add(constant)
	after := make(map[int32][]value, len(body))
	for n, v := range body {
		it.state = start
		if n > 0 {
			it.state = it.join(f.dominators.Vertices[v].Preds, after)
			it.forgetCycle(v, loop)
		}
		for i, end := f.span(v); i < end; i++ {
			it.run(i)
		}
		after[v] = it.state
	}
	it.atEnd = it.join(f.Loops[loop].Latches, after)
	return it
}

func (it *iteration) add(kind nodeKind, inputs ...value) value {
	it.nodes = append(it.nodes, node{kind: kind, inputs: inputs})
	return value{node: int32(len(it.nodes) - 1)}
}

// join returns the state where paths meet, from those of the vertices that have run.
func (it *iteration) join(preds []int32, after map[int32][]value) []value {
	var state []value
	firstNew := int32(len(it.nodes))
	for _, pred := range preds {
		if state == nil {
			state = slices.Clone(after[pred])
			continue
		}
		for location, v := range after[pred] {
			switch known := state[location]; {
			case v == known:
			case known.node >= firstNew:
				it.nodes[known.node].inputs = append(it.nodes[known.node].inputs, v)
			default:
				state[location] = it.add(chosen, known, v)
			}
		}
	}
	return state
}

// writes is the locations that some blocks write.
type writes struct {
	registers disasm.RegSet
	cells     []int
}

// forgetCycle makes unknown all that changes round an inner loop, if one starts at a vertex.
func (it *iteration) forgetCycle(v int32, loop int) {
	vertices := it.dominators.Vertices
	if !slices.ContainsFunc(vertices[v].Preds, func(pred int32) bool { return vertices[pred].Rank >= vertices[v].Rank }) {
		return
	}
	// A cycle with two entries is no natural loop, and may span the whole body.
	if inner := it.Innermost(v); it.Loops[inner].Header == v {
		loop = inner
	}
	w, known := it.writesOf[loop]
	if !known {
		body := it.body(loop)
		w.registers = it.written(body)
		for _, v := range body {
			for i, end := it.span(v); i < end; i++ {
				m := &it.Graph.Insts[i].Mem
				if cell, ok := it.cells.at(m); ok && m.Is(disasm.MemWrite) && !slices.Contains(w.cells, cell) {
					w.cells = append(w.cells, cell)
				}
			}
		}
		it.writesOf[loop] = w
	}
	changed := it.add(unknown)
	it.set(w.registers, changed)
	for _, cell := range w.cells {
		it.state[cell] = changed
	}
}

func (it *iteration) set(registers disasm.RegSet, v value) {
	for ; registers != 0; registers &= registers - 1 {
		it.state[bits.TrailingZeros64(uint64(registers))] = v
	}
}

func (it *iteration) read(r disasm.Reg) value {
	if r == disasm.NoReg {
		return it.zero
	}
	return it.state[r.Slot()]
}

func (it *iteration) run(inst int) {
	in := &it.Graph.Insts[inst]
	m := &in.Mem
	var address value
	if m.Present() || in.Op == disasm.OpAddress {
		address = it.sum(it.read(m.Base), it.scale(it.read(m.Index), int64(m.Scale))).plus(m.Disp)
	}
	operand := it.zero
	cell, isCell := it.cells.at(m)
	if m.Present() {
		it.addresses[inst] = address
	}
	switch {
	case !m.Is(disasm.MemRead):
	case isCell:
		operand = it.state[cell]
	case it.cells.overflows || m.Is(disasm.MemAtomic):
		operand = it.add(unknown)
	default:
		operand = it.add(loaded, address)
		it.loads[inst] = operand.node
	}
	if in.Flow == disasm.FlowCall || !in.Valid {
		it.set(it.clobbers(inst), it.add(unknown))
		return
	}
	if in.Writes == 0 && !isCell {
		return
	}
	base, result := it.read(m.Base), it.result(inst, address, operand)
	if isCell && m.Is(disasm.MemWrite) {
		it.state[cell] = result
	}
	if others := in.Writes &^ in.Dst.Set(); others != 0 && in.Dst != disasm.NoReg {
		it.set(others, it.other(inst, operand))
		it.set(in.Dst.Set(), result)
	} else {
		it.set(in.Writes, result)
	}
	if movesBase(m) && m.Step != 0 {
		it.set(m.Base.Set(), base.plus(int64(m.Step)))
	} else if movesBase(m) {
		it.set(m.Base.Set(), it.add(unknown))
	}
}

// result returns what an instruction computes. It ignores the widths of numbers: an index seldom overflows.
func (it *iteration) result(inst int, address, operand value) value {
	in := &it.Graph.Insts[inst]
	first, second := it.read(in.Src), it.scale(it.read(in.Src2), 1<<in.Shift)
	if in.Src == disasm.NoReg {
		first = operand
	}
	if in.HasImm {
		second = it.zero.plus(in.Imm)
	} else if in.Src2 == disasm.NoReg {
		second = operand
	}
	switch in.Op {
	case disasm.OpMove, disasm.OpExtend, disasm.OpLoad, disasm.OpLoadPair:
		return first
	case disasm.OpMoveImm:
		return second
	case disasm.OpStore:
		return it.read(in.Src).plus(in.Imm)
	case disasm.OpAddress:
		return address
	case disasm.OpAdd:
		return it.sum(first, second)
	case disasm.OpSub:
		return it.sum(first, it.scale(second, -1))
	case disasm.OpMul:
		return it.multiply(first, second)
	case disasm.OpMulAdd:
		return it.sum(it.read(in.Src3), it.multiply(first, second))
	case disasm.OpShiftLeft:
		if in.HasImm {
			return it.scale(first, 1<<(in.Imm&63))
		}
	case disasm.OpAnd:
		return it.add(masked, first, second)
	case disasm.OpSelect:
		return it.add(chosen, first, second)
	case disasm.OpPush, disasm.OpPop:
		return it.add(unknown)
	}
	return it.other(inst, operand)
}

// other returns the result of an instruction whose operation is not modelled, but whose inputs are.
func (it *iteration) other(inst int, operand value) value {
	form, inputs := it.Form(inst), []value{operand}
	for set := form.Reads; set != 0; set &= set - 1 {
		inputs = append(inputs, it.state[bits.TrailingZeros64(uint64(set))])
	}
	if form.ReadsFlags || form.SystemCall {
		inputs = append(inputs, it.add(unknown))
	}
	return it.add(computed, inputs...)
}

func (it *iteration) sum(a, b value) value {
	switch it.zero.node {
	case a.node:
		return b.plus(a.offset)
	case b.node:
		return a.plus(b.offset)
	}
	return it.add(sum, a, b)
}

func (it *iteration) scale(v value, factor int64) value {
	switch {
	case v.node == it.zero.node:
		return it.zero.plus(v.offset * factor)
	case factor == 1:
		return v
	}
	result := it.add(scaled, v)
	it.nodes[result.node].factor = factor
	return result
}

func (it *iteration) multiply(a, b value) value {
	switch it.zero.node {
	case a.node:
		return it.scale(b, a.offset)
	case b.node:
		return it.scale(a, b.offset)
	}
	return it.add(product, a, b)
}
