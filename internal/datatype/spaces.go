package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// targetsOf returns, in a borrowed list, the typed views of the address that an instruction accesses.
func (a *analysis) targetsOf(address ssa.Value, inst int) []view {
	views := a.viewsOf(a.borrow(), address, inst)
	if base, index, ok := a.biasedOperands(inst); ok && address == a.Addresses[inst] && a.pointerness(index.Node) < likelyPointer {
		m, first := &a.Graph.Insts[inst].Mem, len(views)
		views = a.appendDerived(views, base.Plus(m.Disp), inst)
		for i := first; i < len(views); i++ {
			views[i] = views[i].step(a.facts[index.Node].stride * int64(m.Scale))
			views[i].rank = min(views[i].rank, rankUsed)
		}
	}
	if a.readsRawMemory(address, inst) {
		views = slices.DeleteFunc(views, func(v view) bool { return v.rank < rankLive && !v.isGuess() && a.isClaimedOutside(&v, inst) })
	}
	return a.resolveSpaces(views, inst)
}

// biasedOperands returns the registers of an address whose index has had a constant taken
// from it, as in table[code-257]. That may lead far outside the array.
func (a *analysis) biasedOperands(inst int) (base, index ssa.Value, ok bool) {
	if m := &a.Graph.Insts[inst].Mem; m.Index != disasm.NoReg && m.Base != disasm.NoReg {
		base, index = a.RegisterAt(m.Base, inst), a.RegisterAt(m.Index, inst)
	}
	return base, index, index.Offset < 0 && index.Computed()
}

// readsRawMemory reports whether an instruction reads through a pointer that its own inlined function loaded
// as bytes or void. An allocator does so with its free list, before its caller gives the block a type.
func (a *analysis) readsRawMemory(address ssa.Value, inst int) bool {
	in, n := &a.Graph.Insts[inst], &a.Nodes[address.Node]
	if n.Kind != ssa.Load || n.A.Node == ssa.Frame || address.Offset < 0 || in.Mem.Is(disasm.MemWrite) || in.Mem.Size != pointerSize {
		return false
	}
	f := &a.facts[address.Node]
	raw := len(f.views) == 0 && f.isVoid || len(f.views) > 0 && onlyBytes(f.views)
	return raw && len(f.claims) > 0 && a.isWithin(int(n.Inst), a.functionAt(inst))
}

// isClaimedOutside reports whether a view comes from other code than the inlined function that holds an instruction.
func (a *analysis) isClaimedOutside(v *view, inst int) bool {
	at, found := a.Graph.Find(v.origin.at)
	return found && !a.isWithin(at, a.functionAt(inst))
}

// resolveSpaces replaces each view of a space by views of the variables that an access there may touch.
func (a *analysis) resolveSpaces(views []view, inst int) []view {
	kept := 0
	for i, n := 0, len(views); i < n; i++ {
		switch v := views[i]; {
		case v.shape != nil:
		case v.space == ssa.Frame:
			views = a.appendLocals(views, v, inst)
		default:
			views = a.appendGlobal(views, v, v.offset)
			if v.stride != 0 { // The index may count from 1.
				views = a.appendGlobal(views, v, v.offset+v.stride)
			}
		}
	}
	for _, v := range views {
		if v.shape != nil {
			views[kept] = v
			kept++
		}
	}
	return views[:kept]
}

// inSpace returns a variable's view as it is reached through a view of its space.
func inSpace(variable, space view) view {
	variable.offset += space.offset
	variable.stride = gcd(variable.stride, space.stride)
	variable.rank, variable.evidence = min(variable.rank, space.rank), max(variable.evidence, space.evidence)
	if variable.high == 0 && !variable.shape.open && (!variable.shape.isScalar() || space.stride == 0) {
		variable.high = variable.shape.Size
	}
	variable.array = false
	return variable
}

func (a *analysis) appendLocals(views []view, frame view, inst int) []view {
	claims, first, owned := a.facts[ssa.Frame].claims, len(views), false
	for i := range claims {
		c := &claims[i]
		end := c.high
		if end == 0 {
			end = max(c.shape.Size, 1)
		}
		if at := c.offset + frame.offset; at >= end || at+frame.stride < c.low {
			continue
		}
		v := a.seenFrom(c, inst)
		// A store to a variable's slot comes before DWARF says that it lives there.
		if next := inst + 1; v.rank < rankLive && a.Graph.Insts[inst].Mem.Is(disasm.MemWrite) && next < len(a.Graph.Insts) {
			if after := a.seenFrom(c, next); after.rank == rankLive {
				v = after
			}
		}
		// A temporary that is known only on other paths may share its slot with anything.
		if v.rank > rankElsewhere || v.rank > 0 && c.high != 0 {
			views = append(views, inSpace(v, frame))
			owned = owned || frame.stride == 0 && c.shape.isScalar() && c.isHomeAt(inst)
		}
	}
	if owned { // A struct of another scope that shares the slot would fit better, but is not there.
		return views[:first+len(slices.DeleteFunc(views[first:], func(v view) bool { return v.rank < min(frame.rank, rankLive) }))]
	}
	return views
}

func (a *analysis) appendGlobal(views []view, space view, at int64) []view {
	if !a.entry.Valid() {
		return views
	}
	var v view
	var ok bool
	switch {
	case space.space == ssa.Thread && a.language == dwarf.LanguageGo && at == -pointerSize:
		if g := a.conventionViews(nil, "runtime.g"); len(g) > 0 {
			v, ok = view{shape: a.types.pointerTo(g[0].shape), offset: pointerSize, origin: g[0].origin}, true
		}
	case space.space == ssa.Thread:
		v, ok = a.threadLocalAt(at - a.threadBlock())
		v.offset -= a.threadBlock()
	default:
		v, ok = a.globalAt(at)
	}
	if !ok {
		return views
	}
	v.rank = rankLive
	return append(views, inSpace(v, space))
}

// globalAt returns the variable at an address, as a view of address 0.
func (a *analysis) globalAt(at int64) (view, bool) {
	if v, ok := a.variableAt(a.index.basicsOf(a.entry.Unit()).globals, at); ok {
		return v, true
	}
	name, start, named := a.binary.DataSymbolAt(addr.ELF(at))
	if !named {
		return view{}, false
	}
	if v, ok := a.variableAt(a.index.everything().globals, at); ok {
		return v, true
	}
	if v, ok := a.variableAt(a.index.unitWithBodies(a.entry.Unit()).globals, at); ok {
		return v, true
	}
	v, ok := a.externalNamed(name)
	return v.plus(-int64(start)), ok
}

// threadLocalAt is globalAt for an offset in the thread's block.
func (a *analysis) threadLocalAt(at int64) (view, bool) {
	if v, ok := a.variableAt(a.index.unitWithBodies(a.entry.Unit()).threaded, at); ok {
		return v, true
	}
	if v, ok := a.variableAt(a.index.everything().threaded, at); ok {
		return v, true
	}
	// On arm64, compilers give these variables no location.
	name, start, ok := a.binary.ThreadSymbolAt(at)
	if !ok {
		return view{}, false
	}
	v, ok := a.externalNamed(name)
	return v.plus(-start), ok
}

func (a *analysis) variableAt(sorted []global, at int64) (view, bool) {
	for _, g := range lastAtOrBefore(sorted, at) {
		s := a.types.typeOf(g.ref.Entry())
		if s == nil || s.Kind == KindOpaque {
			continue
		}
		offset := at - g.address + g.offset
		if g.end == 0 && (offset < s.Size || s.Size == 0 && s.Kind == KindArray) || offset < g.end {
			return view{shape: s, offset: g.offset - g.address, low: g.offset, high: g.end, origin: origin{variable: g.ref, kind: fromGlobal}}, true
		}
	}
	return view{}, false
}

func (a *analysis) externalNamed(symbol string) (view, bool) {
	ref := a.index.external(a.entry.Unit(), symbol)
	s := a.types.typeOf(ref.Entry())
	return view{shape: s, origin: origin{variable: ref, kind: fromGlobal}}, s != nil && s.Kind != KindOpaque
}

// threadBlock returns the offset from the thread pointer of an executable's thread-local variables.
func (a *analysis) threadBlock() int64 {
	return a.arch.ThreadBlock(a.binary.ThreadStorage())
}

// slotViews appends what a word of the binary that is no variable points to: it is a GOT slot or a literal.
func (a *analysis) slotViews(views []view, slot addr.ELF) []view {
	if name, ok := a.binary.ImportAt(slot); ok {
		if v, ok := a.externalNamed(name); ok {
			v.rank, v.evidence = rankDeclared, EvidenceFlow
			views = append(views, v)
		}
	} else if target := a.pointerAt(slot); target != 0 {
		views = append(views, view{space: ssa.Image, offset: int64(target), rank: rankDeclared, evidence: EvidenceFlow})
	}
	return views
}

// conventionViews appends the type that the kernel or Go's runtime keeps in a register.
func (a *analysis) conventionViews(views []view, name string) []view {
	for _, e := range a.index.aggregatesNamed(name) {
		if s := a.types.of(e.Ref); s != nil && e.Tag() == dwarf.TagStructureType {
			return append(views, view{shape: s, rank: rankDeclared, evidence: EvidenceFlow, origin: origin{kind: fromConvention}})
		}
	}
	return views
}
