package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// typeAssertions are the places where Go code tests the type that an interface holds.
type typeAssertions struct {
	*function
	found []assertion
}

// assertion is a test that an interface holds a type.
type assertion struct {
	first  int            // instruction of the block that runs if it does
	word   ssa.Value      // the interface's first word
	loaded ssa.Value      // or its address
	shape  *catalog.Shape // that the second word then points to; nil if DWARF lacks it
}

func (ta *typeAssertions) findAssertions() {
	for i := range ta.Graph.Insts {
		in := &ta.Graph.Insts[i]
		if in.Op != disasm.OpCompare || in.HasImm {
			continue
		}
		table, word := ta.RegisterAt(in.Src, i), ta.RegisterAt(in.Src2, i)
		if table.Node != ssa.Image {
			table, word = word, table
		}
		first, ok := ta.afterEquality(i)
		if table.Node != ssa.Image || !ok {
			continue
		}
		// The constant is a type's descriptor, or a method table whose second word is.
		ref := ta.goType(table.Offset)
		if !ref.Valid() {
			ref = ta.goType(int64(ta.pointerAt(addr.ELF(table.Offset + pointerSize))))
		}
		s := ta.behindDataWord(ta.types.Of(ref))
		if s != nil && s.Kind == datatype.KindOpaque {
			s = nil
		}
		ta.found = append(ta.found, assertion{first, word, ta.Addresses[i], s})
	}
}

// behindDataWord returns what the data word points to in an interface that holds a type. A pointer,
// or a struct of just one, is that word itself.
func (ta *typeAssertions) behindDataWord(held *catalog.Shape) *catalog.Shape {
	word := held
	for word != nil && len(word.Parts) == 1 {
		word = word.Parts[0]
	}
	if word != nil && word.Kind == datatype.KindPointer {
		return ta.types.Pointee(word)
	}
	return held
}

// asserted returns what the data word of an interface points to, given the last assertion about it.
func (ta *typeAssertions) asserted(data ssa.Value, inst int) (v pointerView, how pairing) {
	var last *assertion
	for i := range ta.found {
		t := &ta.found[i]
		if !ta.Dominates(t.first, inst) {
			continue
		}
		p := ta.pairingWith(t, data.Node)
		if t.shape == nil && p != paired {
			continue
		}
		if p > how || p == how && last != nil && ta.Dominates(last.first, t.first) {
			last, how = t, p
		}
	}
	if last == nil {
		return v, unpaired
	}
	from := origin{at: ta.Graph.Insts[last.first].Addr, kind: datatype.FromAssertion}
	return pointerView{shape: last.shape, offset: data.Offset, rank: rankNear, evidence: datatype.EvidenceFlow, origin: from}, how
}

// pairing says how surely two values are the two words of one interface.
type pairing int

const (
	unpaired    pairing = iota
	maybePaired         // they are joined at one place, as unrelated values are too
	paired
)

// pairingWith tells whether an assertion tests the word that goes with a data word.
func (ta *typeAssertions) pairingWith(t *assertion, data ssa.ID) pairing {
	if second := &ta.Nodes[data]; second.Kind == ssa.Load && t.loaded == second.A.Plus(-pointerSize) {
		return paired
	}
	return ta.pairingOf(t.word.Node, data, 0)
}

func (ta *typeAssertions) pairingOf(x, y ssa.ID, depth int) pairing {
	if areAdjacentLoads(&ta.Nodes[x], &ta.Nodes[y]) {
		return paired
	}
	x, y = ta.stored(x), ta.stored(y)
	first, second := &ta.Nodes[x], &ta.Nodes[y]
	isSamePlace := first.Kind == second.Kind && first.Inst == second.Inst
	pairs := func(x, y ssa.ID) bool {
		return depth < maxPairDepth && ta.pairingOf(x, y, depth+1) == paired
	}
	switch {
	case first == second:
	case areAdjacentLoads(first, second):
		return paired
	case isSamePlace && (first.Kind == ssa.Entry || first.Kind == ssa.Result):
		if slices.Index(ta.abi.Arguments, first.Reg)+1 == slices.Index(ta.abi.Arguments, second.Reg) {
			return paired
		}
	case isSamePlace && first.Kind == ssa.Phi:
		for i := range min(len(first.Operands), len(second.Operands), maxStepDepth) {
			if pairs(first.Operands[i].Node, second.Operands[i].Node) {
				return paired
			}
		}
		return maybePaired
	// A word that is spilled on one path and kept on another is joined with itself.
	case first.Kind == ssa.Phi && len(first.Operands) > 0 && (second.Kind != ssa.Phi || x > y):
		if pairs(first.Operands[0].Node, y) {
			return paired
		}
	case second.Kind == ssa.Phi && len(second.Operands) > 0:
		if pairs(x, second.Operands[0].Node) {
			return paired
		}
	}
	return unpaired
}

// maxPairDepth is through how many joins the two words are followed back.
const maxPairDepth = 5

func areAdjacentLoads(first, second *ssa.Node) bool {
	return first.Kind == ssa.Load && second.Kind == ssa.Load && first.A == second.A.Plus(-pointerSize)
}

// stored looks through a load from the stack to the value that was put there.
func (ta *typeAssertions) stored(id ssa.ID) ssa.ID {
	for i := 0; i < maxStepDepth && ta.Nodes[id].Kind == ssa.Load && ta.Nodes[id].B.Computed(); i++ {
		id = ta.Nodes[id].B.Node
	}
	return id
}

// afterEquality returns the instruction that runs only after a comparison found its operands equal.
func (ta *typeAssertions) afterEquality(compare int) (int, bool) {
	g := ta.Graph
	branch := &g.Insts[g.Blocks[g.BlockOf(compare)].End-1]
	next := branch.Target
	if branch.Cond == disasm.CondNotEqual {
		next = branch.End()
	} else if branch.Cond != disasm.CondEqual {
		return 0, false
	}
	first, ok := g.Find(next)
	return first, ok && len(g.Blocks[g.BlockOf(first)].Preds) == 1
}
