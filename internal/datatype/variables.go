package datatype

import (
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// sighting is a variable, or a piece of one, in one place over a run of instructions.
type sighting struct {
	place
	site
	*variable
	fixed bool // it is the variable's only location
}

// claimVariables turns the locations of variables into claims about values.
func (a *analysis) claimVariables() {
	a.frameBase = place{base: baseCFA} // also what DWARF 2's lists of frame bases spell out
	if base := a.entry.Value(dwarf.AttrFrameBase); isBlock(base) {
		for _, expr := range base.Locations {
			for _, p := range placesOf(expr) {
				a.frameBase = p
			}
		}
	}
	for i := range a.variables {
		v := &a.variables[i]
		s := sighting{variable: v, site: site{depth: a.scopes[v.scope].depth, strength: rankLive}}
		for r, expr := range v.entry.Value(dwarf.AttrLocation).Locations {
			for _, s.place = range placesOf(expr) {
				if s.fixed = r == dwarf.Everywhere; !s.fixed {
					s.run = a.runOf(r)
					a.claimSighting(s)
					continue
				}
				for _, s.run = range a.runsOf(v.scope) {
					a.claimSighting(s)
				}
			}
		}
	}
}

// hasType reads a variable's type, which few need, and reports whether it is sound.
func (a *analysis) hasType(v *variable) bool {
	if v.shape == nil {
		v.shape = a.types.typeOf(v.entry)
		a.badTypes = a.badTypes || v.shape == nil
	}
	return v.shape != nil
}

func (a *analysis) claimSighting(s sighting) {
	if s.first >= s.end {
		return
	}
	if s.base == baseFrameBase {
		s.base, s.reg = a.frameBase.base, a.frameBase.reg
		s.moveBy(a.frameBase.offset)
		s.settle(a.BodyOffset(s.reg))
	} else if s.fixed {
		s.settle(a.BodyOffset(s.reg))
	}
	if s.base == baseRegister {
		s.settle(a.FrameOffset(s.reg, int(s.first)))
	}
	switch {
	case s.base == baseCFA && s.indirect:
		a.claimHeld(a.Slot(s.inner), s)
		a.claimPointerInFrame(s)
	case s.indirect:
	case s.base == baseCFA:
		a.claimValue(ssa.Value{Node: ssa.Frame}, s)
		if !s.isValue && s.stride == 0 && a.hasType(s.variable) {
			a.claimSlots(s)
		}
	case s.base == baseRegister:
		a.claimHeld(a.Register(s.reg), s)
	case s.base == baseEntryValue:
		a.claimValue(a.EntryValue(s.reg), s)
	}
}

func (p *place) moveBy(n int64) {
	if p.indirect {
		p.inner += n
	} else {
		p.offset += n
	}
}

// settle restates a place that is based on the stack or frame pointer.
func (p *place) settle(frameOffset int64, inFrame bool) {
	if inFrame && p.base == baseRegister {
		p.base = baseCFA
		p.moveBy(frameOffset)
	}
}

// claimPointerInFrame types the slot through which a variable is reached.
func (a *analysis) claimPointerInFrame(s sighting) {
	if s.isValue || s.offset != 0 || s.high != 0 || !a.facts[ssa.Frame].isRelevant || !a.hasType(s.variable) {
		return
	}
	s.variable, s.place = &variable{entry: s.entry, shape: a.types.pointerTo(s.shape)}, place{offset: s.inner}
	a.claimValue(ssa.Value{Node: ssa.Frame}, s)
}

// maxSlotsInVariable bounds the words of a variable on the stack that are followed as values.
const maxSlotsInVariable = 8

// claimSlots applies a variable on the stack to the values that its slots hold.
func (a *analysis) claimSlots(s sighting) {
	size := s.shape.Size
	if s.high != 0 {
		size = s.high - s.low
	}
	for at := int64(0); at < min(size, maxSlotsInVariable*pointerSize); at += pointerSize {
		// Loads from a slot that is exposed find the variable by themselves.
		if !a.Exposed(s.offset+at) || !s.fixed {
			word := s
			word.place = place{isValue: true, low: s.low + at, high: s.low + min(size, at+pointerSize)}
			a.claimHeld(a.Slot(s.offset+at), word)
		}
	}
}

// claimHeld applies a sighting to each value that a location holds during it.
func (a *analysis) claimHeld(l ssa.Location, s sighting) {
	a.Holds(l, int(s.first), int(s.end), func(v ssa.Value, first, end int) {
		if !a.facts[v.Node].isRelevant || !a.hasType(s.variable) || s.isValue && s.shape.Kind != KindPointer && s.shape.Size < pointerSize {
			return
		}
		// gcc gives a parameter passed by address one register for good, even if it reuses that register.
		if kind := a.Nodes[v.Node].Kind; s.fixed && !s.isValue && !s.indirect && s.depth == 0 && kind != ssa.Entry && v.Computed() {
			return
		}
		s.run = run{int32(first), int32(end)}
		a.claimValue(v, s)
	})
}

// claimValue applies a sighting whose place is based on a value.
func (a *analysis) claimValue(base ssa.Value, s sighting) {
	value := base.Plus(s.offset)
	if !a.facts[value.Node].isRelevant || !a.hasType(s.variable) {
		return
	}
	v := view{origin: origin{s.entry.Ref, a.Graph.Insts[s.first].Addr, fromVariable}}
	if !s.isValue {
		v.shape, v.offset, v.low, v.high = s.shape, s.low, s.low, s.high
		if v.high == 0 && !s.shape.open {
			v.high = s.shape.Size
		}
		s.fleeting = value.Node == ssa.Frame && !s.fixed && (s.high != 0 || s.shape.Size <= pointerSize)
		v.alias = value.Node != ssa.Frame && (s.shape.isScalar() || s.high != 0)
		a.claim(value, v.step(s.stride), s.site)
		return
	}
	if s.shape.Kind == KindInteger && value.Computed() {
		a.facts[value.Node].isInteger = true
	}
	if s.high != 0 && s.high-s.low < pointerSize {
		return
	}
	views := a.pointees(a.borrow(), s.shape, s.low, v)
	for _, v := range views {
		if len(views) > 1 {
			s.strength = rankPossible
		}
		a.claim(value, v.step(s.stride), s.site)
	}
	if f := &a.facts[value.Node]; len(views) == 0 {
		a.pointersAt(s.shape, s.low, func(*shape, dwarf.Ref) { f.isVoid = true })
	}
	a.release(views)
}

// pointees appends, as copies of v, what the word at an offset of a type may point to.
func (a *analysis) pointees(views []view, s *shape, offset int64, v view) []view {
	a.pointersAt(s, offset, func(pointer *shape, holds dwarf.Ref) {
		if v.shape = a.pointeeOf(pointer, holds); v.shape != nil {
			v.array, v.single = holds.Valid(), pointer.single
			views = merge(views, v)
		}
	})
	return views
}

func (a *analysis) pointeeOf(pointer *shape, holds dwarf.Ref) *shape {
	if holds.Valid() {
		return a.types.of(holds)
	}
	pointee := a.types.pointee(pointer)
	a.badTypes = a.badTypes || pointee == nil && pointer.target.Valid() && a.types.of(pointer.target) == nil
	return pointee
}
