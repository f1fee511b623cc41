package infer

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/datatype/location"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// declarations is the stage that turns what DWARF declares into the first claims: where
// each variable is, and what the signatures of the function and its callees pass in registers.
type declarations struct {
	*function
	*scopeTree
	*factTable
	*matcher

	frameBase location.Place // what DW_OP_fbreg counts from
}

// variableLocation is a variable, or a piece of one, in one place over a range of instructions.
type variableLocation struct {
	location.Place
	instRange
	*variable
	depth int32 // of its scope
	fixed bool  // it is the variable's only location
}

// claimVariables turns the locations of variables into claims about values.
func (dc *declarations) claimVariables() {
	dc.frameBase = location.Place{Base: location.BaseCFA} // also what DWARF 2's lists of frame bases spell out
	base := dc.entry.Value(dwarf.AttrFrameBase)
	if _, isExpression := base.Block(); isExpression {
		for _, expr := range base.Locations {
			for _, p := range location.PlacesOf(expr) {
				dc.frameBase = p
			}
		}
	}
	places := make([]location.Place, 0, 2)
	for i := range dc.variables {
		v := &dc.variables[i]
		s := variableLocation{variable: v, depth: dc.scopes[v.scope].depth}
		for r, expr := range v.entry.Value(dwarf.AttrLocation).Locations {
			places = location.AppendPlaces(places[:0], expr)
			for p := range places {
				s.fixed = r == dwarf.Everywhere
				if !s.fixed {
					s.Place, s.instRange = places[p], dc.rangeOf(r)
					dc.claimLocation(&s)
					continue
				}
				for _, inScope := range dc.rangesOf(v.scope) {
					s.Place, s.instRange = places[p], inScope
					dc.claimLocation(&s)
				}
			}
		}
	}
}

// hasType reads a variable's type, which few need, and reports whether it is sound.
func (dc *declarations) hasType(v *variable) bool {
	if v.shape == nil {
		v.shape = dc.types.TypeOf(v.entry)
		if v.shape == nil {
			dc.refusedType = v.entry.Inherited(dwarf.AttrType).Ref()
		}
	}
	return v.shape != nil
}

// claimLocation changes the place, to one that is based on the frame address if it can be.
func (dc *declarations) claimLocation(s *variableLocation) {
	if s.first >= s.end {
		return
	}
	if s.Base == location.BaseFrameBase {
		s.Base, s.Reg = dc.frameBase.Base, dc.frameBase.Reg
		s.MoveBy(dc.frameBase.Offset)
		s.RebaseOnCFA(dc.BodyOffset(s.Reg))
	} else if s.fixed {
		s.RebaseOnCFA(dc.BodyOffset(s.Reg))
	}
	if s.Base == location.BaseRegister {
		s.RebaseOnCFA(dc.FrameOffset(s.Reg, int(s.first)))
	}
	switch {
	case s.Base == location.BaseCFA && s.Indirect:
		dc.claimHeld(dc.Slot(s.Inner), s)
		dc.claimPointerInFrame(*s)
	case s.Indirect:
	case s.Base == location.BaseCFA:
		dc.claimValue(ssa.Value{Node: ssa.Frame}, s, s.instRange)
		if !s.IsValue && s.Stride == 0 && dc.hasType(s.variable) {
			dc.claimSlots(s)
		}
	case s.Base == location.BaseRegister:
		dc.claimHeld(dc.Register(s.Reg), s)
	case s.Base == location.BaseEntryValue:
		dc.claimValue(dc.EntryValue(s.Reg), s, s.instRange)
	}
}

// claimPointerInFrame types the slot through which a variable is reached.
func (dc *declarations) claimPointerInFrame(s variableLocation) {
	if s.IsValue || s.Offset != 0 || s.High != 0 || !dc.facts[ssa.Frame].isRelevant || !dc.hasType(s.variable) {
		return
	}
	s.variable, s.Place = &variable{entry: s.entry, shape: dc.types.PointerTo(s.shape)}, location.Place{Offset: s.Inner}
	dc.claimValue(ssa.Value{Node: ssa.Frame}, &s, s.instRange)
}

// maxSlotsInVariable bounds the words of a variable on the stack that are followed as values.
const maxSlotsInVariable = 8

// claimSlots applies a variable on the stack to the values that its slots hold.
func (dc *declarations) claimSlots(s *variableLocation) {
	size := s.shape.Size
	if s.High != 0 {
		size = s.High - s.Low
	}
	for at := int64(0); at < min(size, maxSlotsInVariable*pointerSize); at += pointerSize {
		// Loads from a slot that is exposed find the variable by themselves.
		if !dc.Exposed(s.Offset+at) || !s.fixed {
			word := *s
			word.Place = location.Place{IsValue: true, Low: s.Low + at, High: s.Low + min(size, at+pointerSize)}
			dc.claimHeld(dc.Slot(s.Offset+at), &word)
		}
	}
}

// claimHeld applies a location to each value that a location holds during it.
func (dc *declarations) claimHeld(l ssa.Location, s *variableLocation) {
	dc.Holds(l, int(s.first), int(s.end), func(v ssa.Value, first, end int) {
		if !dc.facts[v.Node].isRelevant || !dc.hasType(s.variable) || s.IsValue && s.shape.Kind != datatype.KindPointer && s.shape.Size < pointerSize {
			return
		}
		// gcc gives a parameter passed by address one register for good, even if it reuses that register.
		isPassedByAddress := s.fixed && !s.IsValue && !s.Indirect && s.depth == 0
		if isPassedByAddress && dc.Nodes[v.Node].Kind != ssa.Entry && v.Computed() {
			return
		}
		dc.claimValue(v, s, instRange{int32(first), int32(end)})
	})
}

// claimValue applies a location whose place is based on a value, during some of its instructions.
func (dc *declarations) claimValue(base ssa.Value, s *variableLocation, during instRange) {
	value := base.Plus(s.Offset)
	if !dc.facts[value.Node].isRelevant || !dc.hasType(s.variable) {
		return
	}
	at := claimRange{instRange: during, depth: s.depth, strength: rankLive}
	v := pointerView{origin: origin{variable: s.entry.Ref, at: dc.Graph.Insts[at.first].Addr, kind: datatype.FromVariable}}
	if !s.IsValue {
		v.shape, v.offset = s.shape, s.Low
		v.low, v.high = s.Low, s.High
		if v.high == 0 && !s.shape.OpenEnded {
			v.high = s.shape.Size
		}
		at.transient = value.Node == ssa.Frame && !s.fixed && (s.High != 0 || s.shape.Size <= pointerSize)
		v.alias = value.Node != ssa.Frame && (s.shape.IsScalar() || s.High != 0)
		v.step(s.Stride)
		dc.claim(value, v, at)
		return
	}
	if s.shape.Kind == datatype.KindInteger && value.Computed() {
		dc.facts[value.Node].isInteger = true
	}
	if s.High != 0 && s.High-s.Low < pointerSize {
		return
	}
	views := dc.pointees(dc.borrow(), s.shape, s.Low, v)
	for _, v := range views {
		if len(views) > 1 {
			at.strength = rankPossible
		}
		v.step(s.Stride)
		dc.claim(value, v, at)
	}
	if f := &dc.facts[value.Node]; len(views) == 0 {
		dc.PointersAt(s.shape, s.Low, func(*catalog.Shape, dwarf.Ref) { f.isVoid = true })
	}
	dc.release(views)
}
