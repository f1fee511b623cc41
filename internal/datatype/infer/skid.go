package infer

import (
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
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

// instruction is all that a Function keeps of one.
type instruction struct {
	address addr.ELF
	Previous
}

type previous struct {
	inst int32
	kind PreviousKind
}

// Before returns the instruction that ran before the one at an address.
func (f *Function) Before(a addr.ELF) Previous {
	i := sort.Search(len(f.insts), func(i int) bool { return f.insts[i].address >= a })
	if i == len(f.insts) || f.insts[i].address != a {
		return Previous{}
	}
	return f.insts[i].Previous
}

// skid finds what ran before each instruction of a function whose accesses are known.
type skid struct {
	*Function
	*flow.Graph
}

// concerned returns, in order, the instructions whose accesses matter to some samples
// and those that the samples land late on. With no samples, all do.
func (s skid) concerned(samples *Samples) (asked, late []int) {
	if samples == nil {
		late = make([]int, len(s.Insts))
		for i := range late {
			late[i] = i
		}
		asked = slices.Clone(late)
	} else {
		asked, late = s.indexes(samples.Exact), s.indexes(samples.Late)
		for _, i := range late {
			if block := &s.Blocks[s.BlockOf(i)]; i > block.First {
				asked = append(asked, int(s.ranAs(i-1).inst))
			} else {
				for _, pred := range block.Preds {
					asked = append(asked, int(s.ranAs(s.Blocks[pred].End-1).inst))
				}
			}
		}
		slices.Sort(asked)
	}
	return slices.DeleteFunc(slices.Compact(asked), func(i int) bool {
		return !s.Insts[i].Mem.Is(disasm.MemRead | disasm.MemWrite | disasm.MemStack)
	}), late
}

func (s skid) indexes(addresses []addr.ELF) (insts []int) {
	for _, a := range addresses {
		if i, ok := s.Find(a); ok {
			insts = append(insts, i)
		}
	}
	slices.Sort(insts)
	return slices.Compact(insts)
}

func (s skid) instructions(late []int) []instruction {
	insts := make([]instruction, len(late))
	for n, i := range late {
		var p previous
		if b := s.BlockOf(i); i > s.Blocks[b].First {
			p = s.ranAs(i - 1)
		} else {
			p = s.beforeBlock(b)
		}
		insts[n] = instruction{s.Insts[i].Addr, Previous{Kind: p.kind}}
		if p.kind == PreviousHere || p.kind == PreviousInferred {
			insts[n].Address = s.Insts[p.inst].Addr
		}
	}
	return insts
}

func (s skid) beforeBlock(b int32) previous {
	block := &s.Blocks[b]
	if len(block.Preds) == 1 && b != s.Entry {
		return s.ranAs(s.Blocks[block.Preds[0]].End - 1)
	}
	var all, loops, data agreement
	var harmless previous
	if b == s.Entry {
		all.add(previous{kind: PreviousCaller}, nil)
	}
	for _, pred := range block.Preds {
		if !s.Blocks[pred].Reachable && block.Reachable {
			continue // Padding never runs.
		}
		var access *datatype.Access
		p := s.ranAs(s.Blocks[pred].End - 1)
		if in := &s.Insts[p.inst]; p.kind == PreviousHere && in.Mem.Flags != 0 {
			access = s.AccessAt(in.Addr)
		}
		all.add(p, access)
		if s.IsBackEdge(pred, b) {
			loops.add(p, access)
		}
		if access != nil && !access.OnStack {
			data.add(p, access)
		} else if p.kind == PreviousHere && (harmless.kind == PreviousUnknown || access == nil) {
			harmless = p
		}
	}
	switch {
	case !all.broken:
		return all.previous
	case !loops.broken && loops.kind == PreviousHere:
		return previous{loops.inst, PreviousInferred}
	case b == s.Entry || data.broken:
	case data.kind == PreviousHere: // Only memory outside the stack stalls for long.
		return previous{data.inst, PreviousInferred}
	case harmless.kind == PreviousHere:
		return previous{harmless.inst, PreviousInferred}
	}
	return previous{}
}

// ranAs returns what a sample that follows an instruction is charged to.
func (s skid) ranAs(i int) previous {
	if s.Insts[i].Flow == disasm.FlowCall {
		return previous{int32(i), PreviousReturn}
	}
	return previous{int32(s.RetiresAs(i)), PreviousHere}
}

// agreement keeps the first of several answers, and whether another touches different data.
type agreement struct {
	previous
	access *datatype.Access
	broken bool
}

func (a *agreement) add(p previous, access *datatype.Access) {
	if a.kind == PreviousUnknown {
		a.previous, a.access = p, access
	}
	same := a.access == access || a.access != nil && access != nil &&
		a.access.Outcome == access.Outcome && a.access.Type == access.Type && a.access.Offset == access.Offset
	a.broken = a.broken || a.kind != p.kind || !same
}
