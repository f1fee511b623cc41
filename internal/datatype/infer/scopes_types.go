package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// scopePointee is a struct that a scope has a pointer to, whether or not DWARF says where.
type scopePointee struct {
	shape                 *catalog.Shape
	variable              dwarf.Entry // invalid if it has no concrete entry
	isResult, isParameter bool
}

func (s *scope) isInlined() bool { return s.entry.Tag() == dwarf.TagInlinedSubroutine }

// scopeAt returns the innermost scope of an instruction.
func (st *scopeTree) scopeAt(inst int) int32 {
	if st.innermost == nil {
		st.innermost = make([]int32, len(st.code.Insts))
		for s := int32(1); int(s) < len(st.scopes); s++ {
			for _, r := range st.rangesOf(s) {
				for i := r.first; i < r.end; i++ {
					st.innermost[i] = s
				}
			}
		}
	}
	return st.innermost[inst]
}

// functionAt returns the scope of the innermost function, inlined or not, at an instruction.
func (st *scopeTree) functionAt(inst int) int32 {
	s := st.scopeAt(inst)
	for s > 0 && !st.scopes[s].isInlined() {
		s = st.scopes[s].parent
	}
	return s
}

func (st *scopeTree) isWithin(inst int, outer int32) bool {
	s := st.scopeAt(inst)
	for s > outer {
		s = st.scopes[s].parent
	}
	return s == outer
}

func (st *scopeTree) isLocated(variable dwarf.Entry, inst int) bool {
	for r := range variable.Value(dwarf.AttrLocation).Locations {
		if r.Contains(st.code.Insts[inst].Addr) {
			return true
		}
	}
	return false
}

// resultOf returns the struct that an inlined call returns a pointer to, or nil.
func (st *scopeTree) resultOf(index int32) *catalog.Shape {
	if !st.scopes[index].isInlined() {
		return nil
	}
	return st.catalog.StructBehind(st.scopes[index].entry)
}

func (st *scopeTree) pointeesIn(index int32) []scopePointee {
	s := &st.scopes[index]
	if s.pointees != nil {
		return s.pointees
	}
	s.pointees = []scopePointee{}
	if result := st.resultOf(index); result != nil {
		s.pointees = append(s.pointees, scopePointee{shape: result, isResult: true})
	}
	var concrete []dwarf.Ref
	for i := s.lastVariable; i > 0; i = st.variables[i-1].previous {
		e := st.variables[i-1].entry
		concrete = append(concrete, e.Value(dwarf.AttrAbstractOrigin).Ref())
		if pointee := st.catalog.StructBehind(e); pointee != nil {
			s.pointees = append(s.pointees, scopePointee{shape: pointee, variable: e, isParameter: e.Tag() == dwarf.TagFormalParameter})
		}
	}
	// gcc moves the outermost variables of an inlined function into a block.
	for inner := index + 1; int(inner) < len(st.scopes) && st.scopes[inner].depth > s.depth; inner++ {
		for i := st.scopes[inner].lastVariable; i > 0 && st.scopes[inner].parent == index; i = st.variables[i-1].previous {
			concrete = append(concrete, st.variables[i-1].entry.Value(dwarf.AttrAbstractOrigin).Ref())
		}
	}
	// clang leaves out of a copy the variables that it optimised away.
	for e := range s.entry.Value(dwarf.AttrAbstractOrigin).Ref().Entry().Children {
		if (e.Tag() == dwarf.TagVariable || e.Tag() == dwarf.TagFormalParameter) && !slices.Contains(concrete, e.Ref) {
			if pointee := st.catalog.StructBehind(e); pointee != nil {
				s.pointees = append(s.pointees, scopePointee{shape: pointee, isParameter: e.Tag() == dwarf.TagFormalParameter})
			}
		}
	}
	return s.pointees
}

// allPointees returns the distinct structs that any scope of the function has a pointer to.
func (st *scopeTree) allPointees() []*catalog.Shape {
	if st.distinctPointees == nil {
		st.distinctPointees = []*catalog.Shape{}
		seen := map[*datatype.Type]bool{}
		for s := range st.scopes {
			for _, m := range st.pointeesIn(int32(s)) {
				if !seen[m.shape.Type] {
					seen[m.shape.Type] = true
					st.distinctPointees = append(st.distinctPointees, m.shape)
				}
			}
		}
	}
	return st.distinctPointees
}
