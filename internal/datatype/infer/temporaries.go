package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// A compiler lets objects share a stack slot if they never live at once. DWARF gives a variable
// its slot for its whole scope, even before it is made, and says nothing of temporaries. So
// the calls around an access show better what is there: a store fills the object that the
// next call is given, and a load reads the one that the last call was given.

// maxStepsToCall is how many instructions may lie between an access and that call.
const maxStepsToCall = 48

// passedObject is a part of the frame whose address a call is given.
type passedObject struct {
	pointerView
	// isWhole tells that the object has that very type. A pointer may have been cast, but a reference or this seldom is.
	isWhole bool
}

// settleSlot removes, from the views of an access to the frame, those of other objects that share the slot.
func (an *answerer) settleSlot(views []pointerView, inst int) []pointerView {
	// A load may be a destructor's, and those have any line.
	if !an.Graph.Insts[inst].Mem.Is(disasm.MemRead) {
		views = slices.DeleteFunc(views, func(v pointerView) bool { return v.high != 0 && an.isDeclaredAfter(v.origin.variable, inst) })
	}
	// Only an exception reaches such a block, so the graph does not show which objects are alive in it.
	isCleanup := !an.Graph.Blocks[an.Graph.BlockOf(inst)].Reachable
	views = slices.DeleteFunc(views, func(v pointerView) bool {
		return (isCleanup || v.rank == rankElsewhere) && an.isForeignAt(v.shape, inst)
	})
	object, ok := an.objectPassedNear(inst)
	if !ok {
		return views
	}
	var passed match
	p := an.probeAt(inst)
	if !an.try(&passed, &object.pointerView, p) {
		return views
	}
	isRival := func(v pointerView) bool {
		var m match
		return !an.try(&m, &v, p) || !an.isSameObject(&m, &passed)
	}
	// An inlined function that is running has been given its object as surely as any call.
	isInUse := func(v pointerView) bool {
		return v.rank == rankLive && an.isParameterAt(v.origin.variable, inst) && an.fitsExactly(v, p) && isRival(v)
	}
	if slices.ContainsFunc(views, isInUse) {
		return views
	}
	if slices.ContainsFunc(views, func(v pointerView) bool { return !isRival(v) && v.origin.kind != datatype.FromArgument }) {
		return slices.DeleteFunc(views, isRival)
	}
	if object.isWhole && passed.Fit >= catalog.FitSeveral {
		return append(slices.DeleteFunc(views, isRival), object.pointerView)
	}
	return views
}

// isDeclaredAfter reports whether an instruction is of an inlined call that stands before a variable's declaration, in its scope.
func (st *scopeTree) isDeclaredAfter(declared dwarf.Ref, inst int) bool {
	i := slices.IndexFunc(st.variables, func(v variable) bool { return v.entry.Ref == declared })
	if i < 0 || !st.isWithin(inst, st.variables[i].scope) {
		return false
	}
	var outermostCall dwarf.Entry
	for s := st.scopeAt(inst); s != st.variables[i].scope; s = st.scopes[s].parent {
		if st.scopes[s].isInlined() {
			outermostCall = st.scopes[s].entry
		}
	}
	callLine, _ := outermostCall.Value(dwarf.AttrCallLine).Int()
	declarationLine, _ := declared.Entry().Inherited(dwarf.AttrDeclLine).Int()
	return 0 < callLine && callLine < declarationLine && st.variables[i].entry.Tag() == dwarf.TagVariable
}

// isForeignAt reports whether the inlined function at an instruction is given structs, and a struct has nothing to do with any of them.
func (st *scopeTree) isForeignAt(s *catalog.Shape, inst int) (isForeign bool) {
	function := st.functionAt(inst)
	if function == 0 || !s.HasMembers() {
		return false
	}
	for _, p := range st.pointeesIn(function) {
		if p.shape.Type == s.Type || len(st.catalog.OffsetsOf(s, p.shape.Type))+len(st.catalog.OffsetsOf(p.shape, s.Type)) > 0 {
			return false
		}
		isForeign = isForeign || p.isParameter
	}
	return isForeign
}

// isParameterAt reports whether a variable is a parameter of the innermost function at an instruction, and that is inlined.
func (st *scopeTree) isParameterAt(declared dwarf.Ref, inst int) bool {
	s := st.functionAt(inst)
	for i := st.scopes[s].lastVariable; i > 0 && s > 0; i = st.variables[i-1].previous {
		if e := st.variables[i-1].entry; e.Ref == declared {
			return e.Tag() == dwarf.TagFormalParameter
		}
	}
	return false
}

func (mt *matcher) fitsExactly(v pointerView, p catalog.Probe) bool {
	var m match
	return mt.try(&m, &v, p) && m.Fit == catalog.FitExact && m.shape.HasMembers()
}

// isSameObject reports whether two matches are of one type at one place, or one is a part of the other.
func (mt *matcher) isSameObject(m, other *match) bool {
	return m.shape.Type == other.shape.Type && m.probe.Offset == other.probe.Offset || mt.isInside(m, other) || mt.isInside(other, m)
}

// objectPassedNear follows the code forward from a store, or backward from a load, to a call that is given the bytes accessed.
func (an *answerer) objectPassedNear(inst int) (passedObject, bool) {
	offset, next := an.Addresses[inst].Offset, an.onlyBefore
	if !an.Graph.Insts[inst].Mem.Is(disasm.MemRead) {
		next = an.likelyAfter
	}
	at := inst
	for range maxStepsToCall {
		if at = next(at); at < 0 {
			break
		}
		in, address := &an.Graph.Insts[at], an.Addresses[at]
		if in.Mem.Is(disasm.MemWrite) && address.Node == ssa.Frame && address.Offset <= offset && offset < address.Offset+int64(in.Mem.Size) {
			break
		}
		if in.Flow != disasm.FlowCall && in.Flow != disasm.FlowTrap {
			continue
		}
		if object, ok := an.objectPassedAt(at, offset); ok {
			return object, true
		}
		if an.calls.at(at).signature == nil && an.passesFrameBelow(at, offset) {
			break
		}
	}
	return passedObject{}, false
}

// objectPassedAt returns the struct that a call is given which holds a byte of the frame.
func (an *answerer) objectPassedAt(call int, offset int64) (object passedObject, ok bool) {
	sig := an.calls.at(call).signature
	if sig == nil {
		return object, false
	}
	found := pointerView{rank: rankLive, evidence: datatype.EvidenceFlow, origin: origin{at: an.Graph.Insts[call].Addr, kind: datatype.FromArgument}}
	views := an.borrow()
	defer func() { an.release(views) }()
	for _, p := range sig.parameters {
		value := an.RegisterAt(p.reg, call)
		if value.Node != ssa.Frame {
			continue
		}
		if views = an.passedViews(views[:0], p, found); len(views) != 1 {
			continue
		}
		if v := views[0].plus(offset - value.Offset); v.shape.HasMembers() && v.offset >= 0 && v.offset < v.shape.Size {
			return passedObject{v, v.isReference || p.byAddress || p.parameter.Entry().Inherited(dwarf.AttrArtificial).Flag()}, true
		}
	}
	return object, false
}

// passesFrameBelow reports whether a call of unknown signature may be given an object that holds a byte of the frame.
func (fn *function) passesFrameBelow(call int, offset int64) bool {
	return slices.ContainsFunc(fn.abi.Arguments, func(r disasm.Reg) bool {
		value := fn.RegisterAt(r, call)
		return value.Node == ssa.Frame && value.Offset <= offset
	})
}

// likelyAfter returns the instruction that runs after another unless a branch is taken, or -1.
func (fn *function) likelyAfter(inst int) int {
	block := &fn.Graph.Blocks[fn.Graph.BlockOf(inst)]
	if inst+1 < block.End {
		return inst + 1
	}
	for _, b := range block.Succs {
		if next := &fn.Graph.Blocks[b]; next.First < next.End && (len(block.Succs) == 1 || next.First == block.End) {
			return next.First
		}
	}
	return -1
}

// onlyBefore returns the one instruction that can run before another, or -1.
func (fn *function) onlyBefore(inst int) int {
	block := &fn.Graph.Blocks[fn.Graph.BlockOf(inst)]
	switch {
	case inst > block.First:
		return inst - 1
	case len(block.Preds) == 1 && fn.Graph.Blocks[block.Preds[0]].First < fn.Graph.Blocks[block.Preds[0]].End:
		return fn.Graph.Blocks[block.Preds[0]].End - 1
	}
	return -1
}
