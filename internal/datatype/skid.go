package datatype

import (
	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/disasm"
)

// Previous is the instruction that ran before a sampled one, to which an
// imprecise sample's data cost belongs.
type Previous struct {
	Kind    PreviousKind
	Address addr.ELF // with PreviousHere and PreviousInferred
}

// PreviousKind says where the instruction is, and how sure that is.
type PreviousKind uint8

// The kinds of previous instruction.
const (
	PreviousUnknown  PreviousKind = iota // paths join here and disagree
	PreviousHere                         // in this function; paths that join agree on the access
	PreviousInferred                     // in this function: on the loop's back edge, or else on the only path that touches data
	PreviousCaller                       // this is the entry, so the call in the caller's frame
	PreviousReturn                       // this follows a call, so the callee's return
)

// Before returns the instruction that ran before the one at an address.
func (f *Function) Before(a addr.ELF) Previous {
	g := f.graph
	i, ok := g.Find(a)
	if !ok {
		return Previous{}
	}
	b := g.BlockOf(i)
	if i > g.Blocks[b].First {
		return f.ranAs(i - 1)
	}
	var all, loops, data agreement
	var harmless Previous
	if b == g.Entry {
		all.add(f, Previous{Kind: PreviousCaller})
	}
	for _, pred := range g.Blocks[b].Preds {
		if g.Blocks[pred].Reachable || !g.Blocks[b].Reachable { // Padding never runs.
			previous := f.ranAs(g.Blocks[pred].End - 1)
			if all.add(f, previous); g.IsBackEdge(pred, b) {
				loops.add(f, previous)
			}
			if access := f.AccessAt(previous.Address); access != nil && !access.onStack {
				data.add(f, previous)
			} else if previous.Kind == PreviousHere && (harmless.Kind == PreviousUnknown || access == nil) {
				harmless = previous
			}
		}
	}
	switch {
	case !all.broken:
		return all.Previous
	case !loops.broken && loops.Kind == PreviousHere:
		return Previous{PreviousInferred, loops.Address}
	case b == g.Entry || data.broken:
	case data.Kind == PreviousHere: // Only memory outside the stack stalls for long.
		return Previous{PreviousInferred, data.Address}
	case harmless.Kind == PreviousHere:
		return Previous{PreviousInferred, harmless.Address}
	}
	return Previous{}
}

// ranAs returns what a sample that follows an instruction is charged to.
func (f *Function) ranAs(i int) Previous {
	insts := f.graph.Insts
	switch in := &insts[i]; {
	case in.Flow == disasm.FlowCall:
		return Previous{Kind: PreviousReturn}
	case in.Flow == disasm.FlowBranch && i > 0 && insts[i-1].Fusible && f.graph.BlockOf(i-1) == f.graph.BlockOf(i):
		i-- // The compare and the jump retire as one.
	}
	return Previous{PreviousHere, insts[i].Addr}
}

// agreement keeps the first of several answers, and whether another touches different data.
type agreement struct {
	Previous
	broken bool
}

func (a *agreement) add(f *Function, p Previous) {
	if a.Kind == PreviousUnknown {
		a.Previous = p
	}
	first, other := f.AccessAt(a.Address), f.AccessAt(p.Address)
	same := first == other || first != nil && other != nil &&
		first.Outcome == other.Outcome && first.Type == other.Type && first.Offset == other.Offset
	a.broken = a.broken || a.Kind != p.Kind || !same
}
