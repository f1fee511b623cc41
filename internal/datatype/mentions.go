package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// mention is a struct that a scope has a pointer to, whether or not DWARF says where.
type mention struct {
	shape                 *shape
	variable              dwarf.Entry // invalid if it has no concrete entry
	isResult, isParameter bool
}

func (s *scope) isInlined() bool { return s.entry.Tag() == dwarf.TagInlinedSubroutine }

// scopeAt returns the innermost scope of an instruction.
func (a *analysis) scopeAt(inst int) int32 {
	if a.innermost == nil {
		a.innermost = make([]int32, len(a.Graph.Insts))
		for s := int32(1); int(s) < len(a.scopes); s++ {
			for _, r := range a.runsOf(s) {
				for i := r.first; i < r.end; i++ {
					a.innermost[i] = s
				}
			}
		}
	}
	return a.innermost[inst]
}

// functionAt returns the scope of the innermost function, inlined or not, at an instruction.
func (a *analysis) functionAt(inst int) int32 {
	s := a.scopeAt(inst)
	for s > 0 && !a.scopes[s].isInlined() {
		s = a.scopes[s].parent
	}
	return s
}

func (a *analysis) isWithin(inst int, outer int32) bool {
	s := a.scopeAt(inst)
	for s > outer {
		s = a.scopes[s].parent
	}
	return s == outer
}

func (a *analysis) isLocated(variable dwarf.Entry, inst int) bool {
	for r := range variable.Value(dwarf.AttrLocation).Locations {
		if r.Contains(a.Graph.Insts[inst].Addr) {
			return true
		}
	}
	return false
}

// structBehind returns the struct that a pointer, or an iterator that is just a pointer, points to.
func (an *Analyzer) structBehind(typed dwarf.Entry) *shape {
	s := an.types.typeOf(typed)
	for s != nil && s.Kind == KindStruct && s.Size == pointerSize && len(s.parts) == 1 {
		s = s.parts[0]
	}
	if s == nil || s.Kind != KindPointer {
		return nil
	}
	if s = an.types.pointee(s); s == nil || !s.HasMembers() || s.isEmpty() {
		return nil
	}
	return s
}

// resultOf returns the struct that an inlined call returns a pointer to, or nil.
func (a *analysis) resultOf(index int32) *shape {
	if !a.scopes[index].isInlined() {
		return nil
	}
	return a.structBehind(a.scopes[index].entry)
}

func (a *analysis) mentionsIn(index int32) []mention {
	s := &a.scopes[index]
	if s.mentions != nil {
		return s.mentions
	}
	s.mentions = []mention{}
	if result := a.resultOf(index); result != nil {
		s.mentions = append(s.mentions, mention{shape: result, isResult: true})
	}
	var concrete []dwarf.Ref
	for i := s.lastVariable; i > 0; i = a.variables[i-1].previous {
		e := a.variables[i-1].entry
		concrete = append(concrete, e.Value(dwarf.AttrAbstractOrigin).Ref())
		if pointee := a.structBehind(e); pointee != nil {
			s.mentions = append(s.mentions, mention{shape: pointee, variable: e, isParameter: e.Tag() == dwarf.TagFormalParameter})
		}
	}
	// gcc moves the outermost variables of an inlined function into a block.
	for inner := index + 1; int(inner) < len(a.scopes) && a.scopes[inner].depth > s.depth; inner++ {
		for i := a.scopes[inner].lastVariable; i > 0 && a.scopes[inner].parent == index; i = a.variables[i-1].previous {
			concrete = append(concrete, a.variables[i-1].entry.Value(dwarf.AttrAbstractOrigin).Ref())
		}
	}
	// clang leaves out of a copy the variables that it optimised away.
	for e := range s.entry.Value(dwarf.AttrAbstractOrigin).Ref().Entry().Children {
		if (e.Tag() == dwarf.TagVariable || e.Tag() == dwarf.TagFormalParameter) && !slices.Contains(concrete, e.Ref) {
			if pointee := a.structBehind(e); pointee != nil {
				s.mentions = append(s.mentions, mention{shape: pointee, isParameter: e.Tag() == dwarf.TagFormalParameter})
			}
		}
	}
	return s.mentions
}

// allMentions returns the distinct structs that any scope of the function mentions.
func (a *analysis) allMentions() []*shape {
	if a.mentioned == nil {
		a.mentioned = []*shape{}
		seen := map[*Type]bool{}
		for s := range a.scopes {
			for _, m := range a.mentionsIn(int32(s)) {
				if !seen[m.shape.Type] {
					seen[m.shape.Type], a.mentioned = true, append(a.mentioned, m.shape)
				}
			}
		}
	}
	return a.mentioned
}
