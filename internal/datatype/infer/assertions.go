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
	shape  *catalog.Shape // that the second word then points to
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
		s := ta.types.Of(ref)
		if s != nil && s.Kind == datatype.KindPointer {
			s = ta.types.Pointee(s)
		}
		if s != nil && s.Kind != datatype.KindOpaque {
			ta.found = append(ta.found, assertion{first, word, ta.Addresses[i], s})
		}
	}
}

// appendAsserted appends what the data word of an interface points to, given the last assertion about it.
func (ta *typeAssertions) appendAsserted(views []pointerView, data ssa.Value, inst int) []pointerView {
	var last *assertion
	for i := range ta.found {
		t := &ta.found[i]
		isLatest := ta.Dominates(t.first, inst) && (last == nil || ta.Dominates(last.first, t.first))
		if isLatest && ta.isPair(t, data.Node) {
			last = t
		}
	}
	if last == nil {
		return views
	}
	from := origin{at: ta.Graph.Insts[last.first].Addr, kind: datatype.FromAssertion}
	return append(views, pointerView{shape: last.shape, offset: data.Offset, rank: rankNear, evidence: datatype.EvidenceFlow, origin: from})
}

// isPair reports whether an assertion tests the word that goes with a data word.
func (ta *typeAssertions) isPair(t *assertion, data ssa.ID) bool {
	first, second := &ta.Nodes[t.word.Node], &ta.Nodes[data]
	if second.Kind == ssa.Load && (t.loaded == second.A.Plus(-pointerSize) || first.Kind == ssa.Load && first.A == second.A.Plus(-pointerSize)) {
		return true
	}
	first, second = ta.stored(first), ta.stored(second)
	switch {
	case first.Kind != second.Kind:
		return false
	case first.Kind == ssa.Load:
		return first.A == second.A.Plus(-pointerSize)
	case first.Kind == ssa.Entry || first.Kind == ssa.Result:
		return first.Inst == second.Inst && slices.Index(ta.abi.Arguments, first.Reg)+1 == slices.Index(ta.abi.Arguments, second.Reg)
	}
	return first.Kind == ssa.Phi && first.Inst == second.Inst
}

// stored looks through a load from the stack to the value that was put there.
func (ta *typeAssertions) stored(n *ssa.Node) *ssa.Node {
	for i := 0; i < maxStepDepth && n.Kind == ssa.Load && n.B.Computed(); i++ {
		n = &ta.Nodes[n.B.Node]
	}
	return n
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
