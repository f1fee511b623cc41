package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// resolver says what the address of an access may point to, given the facts so far. It changes none of them.
type resolver struct {
	*function
	*scopeTree
	*factTable
	*matcher
	variantFinder variantFinder
}

// targetsOf returns, in a borrowed list, the typed views of the address that an instruction accesses.
func (rs *resolver) targetsOf(address ssa.Value, inst int) []pointerView {
	views := rs.viewsOf(rs.borrow(), address, inst)
	if base, index, ok := rs.biasedOperands(inst); ok && address == rs.Addresses[inst] && rs.pointerLikelihood(index.Node) < likelyPointer {
		m, first := &rs.Graph.Insts[inst].Mem, len(views)
		views = rs.appendDerived(views, base.Plus(m.Disp), inst)
		for i := first; i < len(views); i++ {
			views[i].step(rs.facts[index.Node].stride * int64(m.Scale))
			views[i].rank = min(views[i].rank, rankUsed)
		}
	}
	if rs.readsRawMemory(address, inst) {
		views = slices.DeleteFunc(views, func(v pointerView) bool { return v.rank < rankLive && !v.isGuess() && rs.isClaimedOutside(&v, inst) })
	}
	if len(views) > 1 && rs.language == dwarf.LanguageCPlusPlus {
		rs.alignDowncasts(views)
	}
	return rs.resolveSpaces(views, inst)
}

// alignDowncasts moves a class that is said to start where its base is declared to be, though that base lies
// further in. gcc gives the result of such a cast the location of its operand.
func (mt *matcher) alignDowncasts(views []pointerView) {
	for _, base := range views {
		if base.rank != rankDeclared || base.origin.kind != datatype.FromLoad || !base.isWholeStruct() || base.isGuess() {
			continue
		}
		for i := range views {
			v := &views[i]
			if v.offset != base.offset || v.origin.kind != datatype.FromVariable || !v.isWholeStruct() {
				continue
			}
			if at, ok := v.shape.OffsetOfBase(base.shape.Type); ok {
				v.offset += at
			}
		}
	}
}

// readsRawMemory reports whether an instruction reads through a pointer that its own inlined function loaded
// as bytes or void. An allocator does so with its free list, before its caller gives the block a type.
func (rs *resolver) readsRawMemory(address ssa.Value, inst int) bool {
	in, n := &rs.Graph.Insts[inst], &rs.Nodes[address.Node]
	if n.Kind != ssa.Load || n.A.Node == ssa.Frame || address.Offset < 0 || in.Mem.Is(disasm.MemWrite) || in.Mem.Size != pointerSize {
		return false
	}
	f := &rs.facts[address.Node]
	raw := len(f.views) == 0 && f.isVoid || len(f.views) > 0 && onlyBytes(f.views)
	return raw && len(f.claims) > 0 && rs.isWithin(int(n.Inst), rs.functionAt(inst))
}

// isClaimedOutside reports whether a view comes from other code than the inlined function that holds an instruction.
func (rs *resolver) isClaimedOutside(v *pointerView, inst int) bool {
	at, found := rs.Graph.Find(v.origin.at)
	return found && !rs.isWithin(at, rs.functionAt(inst))
}

// resolveSpaces replaces each view of a space by views of the variables that an access there may touch.
func (rs *resolver) resolveSpaces(views []pointerView, inst int) []pointerView {
	if !slices.ContainsFunc(views, func(v pointerView) bool { return v.shape == nil }) {
		return views
	}
	kept := 0
	for i, n := 0, len(views); i < n; i++ {
		switch v := views[i]; {
		case v.shape != nil:
		case v.space == ssa.Frame:
			views = rs.appendLocals(views, v, inst)
		default:
			views = rs.appendGlobal(views, v, v.offset)
			if v.stride != 0 { // The index may count from 1.
				views = rs.appendGlobal(views, v, v.offset+v.stride)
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
func inSpace(variable, space pointerView) pointerView {
	variable.offset += space.offset
	variable.stride = arith.GCD(variable.stride, space.stride)
	variable.rank, variable.evidence = min(variable.rank, space.rank), max(variable.evidence, space.evidence)
	if variable.high == 0 && !variable.shape.OpenEnded && (!variable.shape.IsScalar() || space.stride == 0) {
		variable.high = variable.shape.Size
	}
	variable.array = false
	return variable
}

func (rs *resolver) appendLocals(views []pointerView, frame pointerView, inst int) []pointerView {
	claims, first, owned := rs.facts[ssa.Frame].claims, len(views), false
	for i := range claims {
		c := &claims[i]
		end := c.high
		if end == 0 {
			end = max(c.shape.Size, 1)
		}
		if at := c.offset + frame.offset; at >= end || at+frame.stride < c.low {
			continue
		}
		var v, after pointerView
		rs.seeFrom(&v, c, inst)
		// A store to a variable's slot comes before DWARF says that it lives there.
		if next := inst + 1; v.rank < rankLive && rs.Graph.Insts[inst].Mem.Is(disasm.MemWrite) && next < len(rs.Graph.Insts) {
			if rs.seeFrom(&after, c, next); after.rank == rankLive {
				v = after
			}
		}
		// A temporary that is known only on other paths may share its slot with anything.
		if v.rank > rankElsewhere || v.rank > 0 && c.high != 0 {
			views = append(views, inSpace(v, frame))
			owned = owned || frame.stride == 0 && c.shape.IsScalar() && c.isHomeAt(inst)
		}
	}
	if owned { // A struct of another scope that shares the slot would fit better, but is not there.
		return views[:first+len(slices.DeleteFunc(views[first:], func(v pointerView) bool { return v.rank < min(frame.rank, rankLive) }))]
	}
	return views
}
