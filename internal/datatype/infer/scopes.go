package infer

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

// scopeTree is what a function's DWARF entry lists: its blocks, inlined calls and variables.
// It answers by instruction, and reads a type only when it is asked for one.
type scopeTree struct {
	code    *flow.Graph
	catalog *catalog.Catalog

	scopes     []scope // the function first; parents before children
	variables  []variable
	callSites  map[addr.ELF]dwarf.Ref // callees by return address
	damaged    bool
	rangeArena []instRange

	innermost        []int32          // each instruction's scope, once asked for
	distinctPointees []*catalog.Shape // once asked for
}

// scope is a function, an inlined call or a block.
type scope struct {
	entry  dwarf.Entry
	parent int32
	depth  int32
	ranges []instRange // once asked for
	known  bool

	pointees     []scopePointee // once asked for
	lastVariable int32          // a position in variables, counting from 1
}

type variable struct {
	entry    dwarf.Entry
	scope    int32
	shape    *catalog.Shape // see hasType
	previous int32          // in the same scope, counting from 1
}

// instRange is the instructions [first, end).
type instRange struct{ first, end int32 }

func (r instRange) has(inst int) bool { return uint32(int32(inst)-r.first) < uint32(r.end-r.first) }

// read reads the scopes of a function, in the memory of those before.
func (st *scopeTree) read(entry dwarf.Entry) {
	clear(st.callSites)
	if st.callSites == nil {
		st.callSites = map[addr.ELF]dwarf.Ref{}
	}
	*st = scopeTree{code: st.code, catalog: st.catalog, callSites: st.callSites, scopes: st.scopes[:0], variables: st.variables[:0], rangeArena: st.rangeArena[:0]}
	st.scopes = append(st.scopes, scope{entry: entry, parent: -1})
	current := int32(0)
	w := entry.Walk()
	for w.Next() {
		for int(st.scopes[current].depth) >= w.Depth {
			current = st.scopes[current].parent
		}
		switch e := w.Entry; e.Tag() {
		case dwarf.TagLexicalBlock, dwarf.TagInlinedSubroutine:
			st.scopes = append(st.scopes, scope{entry: e, parent: current, depth: int32(w.Depth)})
			current = int32(len(st.scopes) - 1)
			continue
		case dwarf.TagGNUParameterPack:
			continue
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			st.variables = append(st.variables, variable{entry: e, scope: current, previous: st.scopes[current].lastVariable})
			st.scopes[current].lastVariable = int32(len(st.variables))
		case dwarf.TagCallSite:
			st.noteCall(e.Value(dwarf.AttrCallReturnPC), e.Value(dwarf.AttrCallOrigin))
		case dwarf.TagGNUCallSite:
			st.noteCall(e.Value(dwarf.AttrLowPC), e.Value(dwarf.AttrAbstractOrigin))
		}
		w.SkipChildren()
	}
	st.damaged = w.Failed()
}

func (st *scopeTree) noteCall(returnAddress, callee dwarf.Value) {
	if at, ok := returnAddress.Address(); ok && callee.Valid() {
		st.callSites[at] = callee.Ref()
	}
}

// rangeOf returns the instructions that start in a range. An empty range gives the one at its address.
func (st *scopeTree) rangeOf(r addr.Range) instRange {
	first, exact := st.code.Find(r.Start)
	end, _ := st.code.Find(r.End)
	if r.Start == r.End && exact {
		end++
	}
	return instRange{int32(first), int32(end)}
}

// rangesOf returns the instructions of a scope.
func (st *scopeTree) rangesOf(index int32) []instRange {
	s := &st.scopes[index]
	if !s.known {
		s.known = true
		first := len(st.rangeArena)
		for r := range s.entry.Ranges {
			st.rangeArena = append(st.rangeArena, st.rangeOf(r))
		}
		s.ranges = st.rangeArena[first:]
	}
	return s.ranges
}
