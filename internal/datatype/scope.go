package datatype

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// outline is what a function's entry lists, before any type is read.
type outline struct {
	scopes    []scope // the function first; parents before children
	variables []variable
	callSites map[addr.ELF]dwarf.Ref // callees by return address
	damaged   bool
	runArena  []run

	innermost []int32  // each instruction's scope, once asked for
	mentioned []*shape // once asked for
}

// scope is a function, an inlined call or a block.
type scope struct {
	entry  dwarf.Entry
	parent int32
	depth  int32
	runs   []run // once asked for
	known  bool

	mentions     []mention // once asked for
	lastVariable int32     // a position in variables, counting from 1
}

type variable struct {
	entry    dwarf.Entry
	scope    int32
	shape    *shape // see hasType
	previous int32  // in the same scope, counting from 1
}

// run is the instructions [first, end).
type run struct{ first, end int32 }

func (r run) has(inst int) bool { return uint32(int32(inst)-r.first) < uint32(r.end-r.first) }

// readOutline reuses the memory of the outline before.
func (o *outline) readOutline(function dwarf.Entry) {
	if clear(o.callSites); o.callSites == nil {
		o.callSites = map[addr.ELF]dwarf.Ref{}
	}
	*o = outline{scopes: append(o.scopes[:0], scope{entry: function, parent: -1}), variables: o.variables[:0], callSites: o.callSites, runArena: o.runArena[:0]}
	current := int32(0)
	w := function.Walk()
	for w.Next() {
		for int(o.scopes[current].depth) >= w.Depth {
			current = o.scopes[current].parent
		}
		switch e := w.Entry; e.Tag() {
		case dwarf.TagLexicalBlock, dwarf.TagInlinedSubroutine:
			o.scopes = append(o.scopes, scope{entry: e, parent: current, depth: int32(w.Depth)})
			current = int32(len(o.scopes) - 1)
			continue
		case dwarf.TagGNUParameterPack:
			continue
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			o.variables = append(o.variables, variable{entry: e, scope: current, previous: o.scopes[current].lastVariable})
			o.scopes[current].lastVariable = int32(len(o.variables))
		case dwarf.TagCallSite:
			o.noteCall(e.Value(dwarf.AttrCallReturnPC), e.Value(dwarf.AttrCallOrigin))
		case dwarf.TagGNUCallSite:
			o.noteCall(e.Value(dwarf.AttrLowPC), e.Value(dwarf.AttrAbstractOrigin))
		}
		w.SkipChildren()
	}
	o.damaged = w.Failed()
}

func (o *outline) noteCall(returnAddress, callee dwarf.Value) {
	if at, ok := returnAddress.Address(); ok && callee.Valid() {
		o.callSites[at] = callee.Ref()
	}
}

// runOf returns the instructions that start in a range. An empty range gives the one at its address.
func (a *analysis) runOf(r addr.Range) run {
	first, exact := a.Graph.Find(r.Start)
	end, _ := a.Graph.Find(r.End)
	if r.Start == r.End && exact {
		end++
	}
	return run{int32(first), int32(end)}
}

// runsOf returns the instructions of a scope.
func (a *analysis) runsOf(index int32) []run {
	s := &a.scopes[index]
	if !s.known {
		s.known = true
		first := len(a.runArena)
		for r := range s.entry.Ranges {
			a.runArena = append(a.runArena, a.runOf(r))
		}
		s.runs = a.runArena[first:]
	}
	return s.runs
}
