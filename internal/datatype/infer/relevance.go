package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// relevance is the stage that finds the part of a function that can bear on the wanted
// answers, as a program slice does. Samples touch few accesses, and the rest need no types.
//
// Every rule that carries facts from one node to another must have its dependency here.
// Then a relevant node goes through the same states as it would if all were relevant.
type relevance struct {
	*function
	*factTable

	nodes        []ssa.ID     // in order
	accesses     []int32      // the instructions whose computed addresses are relevant, in order
	uses         []int32      // the instructions that can type a relevant node, in order
	dependencies []dependency // from 1
	isAll        bool
}

// dependency leads to a node whose facts bear on another's.
type dependency struct {
	source ssa.ID
	use    int32 // the instruction that brings the two together, or noUse
	next   int32 // of the same dependent node
}

const noUse = -1

// findNeeded marks the nodes that addresses, and some further pointers, are computed from. No other needs a type.
func (rl *relevance) findNeeded(pointers []ssa.Value) {
	work := rl.nodes[:0]
	need := func(v ssa.Value) {
		if f := &rl.facts[v.Node]; !f.isNeeded {
			f.isNeeded = true
			work = append(work, v.Node)
		}
	}
	for i, address := range rl.Addresses {
		if in := &rl.Graph.Insts[i]; in.Mem.Present() {
			rl.facts[address.Node].isAddress = true
			need(address)
		} else if in.Indirect {
			need(rl.CallTarget(i))
		}
	}
	for _, pointer := range pointers {
		need(pointer)
	}
	for len(work) > 0 {
		n := &rl.Nodes[work[len(work)-1]]
		work = work[:len(work)-1]
		need(n.A)
		need(n.B)
		for _, operand := range n.Operands {
			need(operand.Value)
		}
	}
	rl.nodes = work
}

// findRelevant marks what bears on the accesses of some instructions, or with all set, on any.
func (rl *relevance) findRelevant(asked []int, all bool) {
	rl.nodes, rl.accesses, rl.uses = rl.nodes[:0], rl.accesses[:0], rl.uses[:0]
	rl.dependencies = append(rl.dependencies[:0], dependency{})
	rl.isAll = all
	rl.dependOnUsers()
	for i := range rl.Graph.Insts {
		rl.dependOnInstruction(i)
	}
	for _, i := range asked {
		rl.markRelevant(rl.Addresses[i].Node)
	}
	for id := 0; all && id < len(rl.Nodes); id++ {
		if rl.facts[id].isNeeded {
			rl.markRelevant(ssa.ID(id))
		}
	}
	for next := 0; next < len(rl.nodes); next++ {
		rl.markSources(rl.nodes[next])
	}
	slices.Sort(rl.nodes)
	slices.Sort(rl.uses)
	rl.uses = slices.Compact(rl.uses)
	for i, address := range rl.Addresses {
		if address.Computed() && rl.facts[address.Node].isRelevant && rl.Graph.Insts[i].Mem.Present() {
			rl.accesses = append(rl.accesses, int32(i))
		}
	}
}

func (rl *relevance) markRelevant(id ssa.ID) {
	if f := &rl.facts[id]; !f.isRelevant && id != ssa.Undefined {
		f.isRelevant = true
		rl.nodes = append(rl.nodes, id)
	}
}

func (rl *relevance) markSources(id ssa.ID) {
	n, f := &rl.Nodes[id], &rl.facts[id]
	for i := f.firstDependency; i != 0; i = rl.dependencies[i].next {
		rl.markRelevant(rl.dependencies[i].source)
		if rl.dependencies[i].use != noUse {
			rl.uses = append(rl.uses, rl.dependencies[i].use)
		}
	}
	switch {
	case n.Kind == ssa.Scaled && n.Factor != -1 && !f.isAddress: // An index has only a stride.
	case n.Kind == ssa.Phi && !f.isNeeded: // It has only claims.
	default:
		rl.markRelevant(n.A.Node)
		rl.markRelevant(n.B.Node)
		for _, operand := range n.Operands {
			rl.markRelevant(operand.Node)
		}
	}
}

func (rl *relevance) depend(dependent, source ssa.ID, use int) {
	f := &rl.facts[dependent]
	rl.dependencies = append(rl.dependencies, dependency{source, int32(use), f.firstDependency})
	f.firstDependency = int32(len(rl.dependencies) - 1)
}

// dependOnUsers has the dependencies of inferFromNode.
func (rl *relevance) dependOnUsers() {
	for id := range rl.Nodes {
		n := &rl.Nodes[id]
		depend := func(operand ssa.Value) {
			if rl.isTypedByUses(operand) && (n.Kind != ssa.Sum || !isIndex(&rl.Nodes[operand.Node])) {
				rl.depend(operand.Node, ssa.ID(id), noUse)
			}
		}
		switch {
		case !n.Used:
		case n.Kind == ssa.Phi:
			for _, operand := range n.Operands {
				depend(operand.Value)
			}
		case n.Kind == ssa.Sum:
			depend(n.A)
			depend(n.B)
		case !rl.facts[id].isNeeded:
		case n.Kind == ssa.Masked && keepsPointer(n.Factor):
			depend(n.A)
		case n.Kind == ssa.Load:
			depend(n.B)
		}
	}
}

// dependOnInstruction has the dependencies of inferFromInstruction and targetsOf.
func (rl *relevance) dependOnInstruction(i int) {
	in, address := &rl.Graph.Insts[i], rl.Addresses[i]
	if in.Mem.Index == disasm.NoReg && !in.Mem.Is(disasm.MemWrite) && in.Op != disasm.OpCompare && !in.Indirect {
		return // as for most
	}
	if base, index, ok := rl.biasedOperands(i); ok {
		rl.depend(address.Node, base.Node, noUse)
		rl.depend(address.Node, index.Node, noUse)
	}
	for word, value := range rl.storedWords(i) {
		if at := address.Plus(int64(word) * pointerSize); rl.isTypedByStore(at, value) {
			rl.depend(value.Node, address.Node, i)
		}
	}
	if x, y := rl.comparedWords(i); x.Computed() && y.Computed() {
		for _, pair := range [...][2]ssa.Value{{x, y}, {y, x}} {
			if rl.isTypedByUses(pair[0]) {
				rl.depend(pair[0].Node, pair[1].Node, i)
			}
		}
	}
	if in.Indirect && in.Flow == disasm.FlowCall && rl.calls.at(i).signature == nil {
		for _, r := range append(slices.Clip(rl.abi.Arguments), rl.abi.IndirectResult) {
			if argument := rl.RegisterAt(r, i); argument.Computed() || argument.Node == ssa.Frame {
				rl.depend(argument.Node, rl.CallTarget(i).Node, i)
			}
		}
	}
}
