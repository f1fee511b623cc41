package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// relevance is the part of a function that can bear on the answers that are wanted.
// Samples touch few of its accesses, and the rest need no types.
//
// Every rule that carries facts from one node to another must have its link here.
// Then a relevant node goes through the same states as it would if all were relevant.
type relevance struct {
	nodes    []ssa.ID // in order
	accesses []int32  // the instructions whose computed addresses are relevant, in order
	lessons  []int32  // the instructions from which a relevant node may learn, in order
	links    []link   // from 1
	isAll    bool
}

// link leads to a node whose facts bear on another's.
type link struct {
	teacher ssa.ID
	lesson  int32 // the instruction that brings the two together, or noLesson
	next    int32 // of the same learner
}

const noLesson = -1

// findNeeded marks the nodes that addresses are computed from. No other needs a type.
func (a *analysis) findNeeded() {
	work := a.nodes[:0]
	need := func(v ssa.Value) {
		if f := &a.facts[v.Node]; !f.isNeeded {
			f.isNeeded, work = true, append(work, v.Node)
		}
	}
	for i, address := range a.Addresses {
		if in := &a.Graph.Insts[i]; in.Mem.Present() {
			a.facts[address.Node].isAddress = true
			need(address)
		} else if in.Indirect {
			need(a.CallTarget(i))
		}
	}
	for len(work) > 0 {
		n := &a.Nodes[work[len(work)-1]]
		work = work[:len(work)-1]
		need(n.A)
		need(n.B)
		for _, operand := range n.Operands {
			need(operand.Value)
		}
	}
	a.nodes = work
}

// findRelevant marks what bears on the accesses of some instructions, or with all set, on any.
func (a *analysis) findRelevant(asked []int, all bool) {
	a.relevance = relevance{nodes: a.nodes[:0], accesses: a.accesses[:0], lessons: a.lessons[:0], links: append(a.links[:0], link{}), isAll: all}
	a.linkUsers()
	for i := range a.Graph.Insts {
		a.linkInstruction(i)
	}
	for _, i := range asked {
		a.markRelevant(a.Addresses[i].Node)
	}
	for id := 0; all && id < len(a.Nodes); id++ {
		if a.facts[id].isNeeded {
			a.markRelevant(ssa.ID(id))
		}
	}
	for next := 0; next < len(a.nodes); next++ {
		a.markTeachers(a.nodes[next])
	}
	slices.Sort(a.nodes)
	slices.Sort(a.lessons)
	a.lessons = slices.Compact(a.lessons)
	for i, address := range a.Addresses {
		if address.Computed() && a.facts[address.Node].isRelevant && a.Graph.Insts[i].Mem.Present() {
			a.accesses = append(a.accesses, int32(i))
		}
	}
}

func (a *analysis) markRelevant(id ssa.ID) {
	if f := &a.facts[id]; !f.isRelevant && id != ssa.Undefined {
		f.isRelevant, a.nodes = true, append(a.nodes, id)
	}
}

func (a *analysis) markTeachers(id ssa.ID) {
	n, f := &a.Nodes[id], &a.facts[id]
	for i := f.firstLink; i != 0; i = a.links[i].next {
		if a.markRelevant(a.links[i].teacher); a.links[i].lesson != noLesson {
			a.lessons = append(a.lessons, a.links[i].lesson)
		}
	}
	switch {
	case n.Kind == ssa.Scaled && n.Factor != -1 && !f.isAddress: // An index has only a stride.
	case n.Kind == ssa.Phi && !f.isNeeded: // It has only claims.
	default:
		a.markRelevant(n.A.Node)
		a.markRelevant(n.B.Node)
		for _, operand := range n.Operands {
			a.markRelevant(operand.Node)
		}
	}
}

func (a *analysis) link(learner, teacher ssa.ID, lesson int) {
	f := &a.facts[learner]
	a.links = append(a.links, link{teacher, int32(lesson), f.firstLink})
	f.firstLink = int32(len(a.links) - 1)
}

// canLearn reports whether a value takes types from its uses.
func (a *analysis) canLearn(v ssa.Value) bool { return v.Computed() && a.facts[v.Node].isNeeded }

// linkUsers has the links of learnFromNode.
func (a *analysis) linkUsers() {
	for id := range a.Nodes {
		n := &a.Nodes[id]
		link := func(operand ssa.Value) {
			if a.canLearn(operand) && (n.Kind != ssa.Sum || !isIndex(&a.Nodes[operand.Node])) {
				a.link(operand.Node, ssa.ID(id), noLesson)
			}
		}
		switch {
		case !n.Used:
		case n.Kind == ssa.Phi:
			for _, operand := range n.Operands {
				link(operand.Value)
			}
		case n.Kind == ssa.Sum:
			link(n.A)
			link(n.B)
		case !a.facts[id].isNeeded:
		case n.Kind == ssa.Masked && keepsPointer(n.Factor):
			link(n.A)
		case n.Kind == ssa.Load:
			link(n.B)
		}
	}
}

// linkInstruction has the links of learnFromInstruction and targetsOf.
func (a *analysis) linkInstruction(i int) {
	in, address := &a.Graph.Insts[i], a.Addresses[i]
	if base, index, ok := a.biasedOperands(i); ok {
		a.link(address.Node, base.Node, noLesson)
		a.link(address.Node, index.Node, noLesson)
	}
	for word, value := range a.storedWords(i) {
		if at := address.Plus(int64(word) * pointerSize); a.learnsFromStore(at, value) {
			a.link(value.Node, address.Node, i)
		}
	}
	if x, y := a.comparedWords(i); x.Computed() && y.Computed() {
		for _, pair := range [...][2]ssa.Value{{x, y}, {y, x}} {
			if a.canLearn(pair[0]) {
				a.link(pair[0].Node, pair[1].Node, i)
			}
		}
	}
	if in.Indirect && in.Flow == disasm.FlowCall && a.calls[i].signature == nil {
		for _, r := range append(slices.Clip(a.abi.Arguments), a.abi.IndirectResult) {
			if argument := a.RegisterAt(r, i); argument.Computed() || argument.Node == ssa.Frame {
				a.link(argument.Node, a.CallTarget(i).Node, i)
			}
		}
	}
}
