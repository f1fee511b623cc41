package infer

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// pointerView is one way to see a value as a pointer: it is the address of a shape,
// plus offset, plus any multiple of stride. Without a shape, it counts from the
// start of a space, where variables are found by address.
type pointerView struct {
	shape          *catalog.Shape
	offset, stride int64
	// low and high limit the view to some bytes of the shape, unless high is 0.
	low, high   int64
	origin      origin
	space       ssa.ID // ssa.Image, ssa.Frame or ssa.Thread, if there is no shape
	distance    int32  // breaks ties in rank: the lesser wins
	rank        rank
	evidence    datatype.Evidence
	alias       bool // a scalar variable that DWARF places in memory, mostly in the member that it was copied from
	isReference bool // it comes from a reference, so not even a scalar has neighbours unless array is set
	array       bool // there are more of the shape before and after it
}

// rank says how surely a view holds at an instruction.
type rank uint8

const (
	rankElsewhere rank = iota + 1 // claimed on some other path
	rankPossible                  // claimed on one of the paths from here or to here
	rankUsed                      // the code uses the pointer so on this path
	rankDeclared                  // by the member or function that gave the pointer
	rankNear                      // DWARF says so on this path
	rankLive                      // DWARF says so here
)

func (v pointerView) plus(n int64) pointerView {
	v.offset += n
	return v
}

// step adds an unknown multiple of stride.
func (v *pointerView) step(stride int64) {
	switch {
	case stride == 0:
	case v.walksArrayBy(stride):
		v.array = true
	default:
		v.stride = arith.GCD(v.stride, stride)
	}
}

// walksArrayBy reports whether a stride is some whole elements of the view's shape.
func (v *pointerView) walksArrayBy(stride int64) bool {
	return stride != 0 && v.shape != nil && v.shape.Size > 0 && stride%v.shape.Size == 0 && !v.shape.OpenEnded
}

// passOn weakens the view as it passes to another value.
func (v *pointerView) passOn() {
	v.rank, v.evidence = min(v.rank, rankDeclared), max(v.evidence, datatype.EvidenceFlow)
}

func (v *pointerView) isGuess() bool { return v.evidence == datatype.EvidenceInferred }

func (v *pointerView) sameAs(w *pointerView) bool {
	if v.offset != w.offset || v.space != w.space || v.low != w.low || v.high != w.high || v.isGuess() != w.isGuess() {
		return false
	}
	return v.shape == w.shape || v.shape != nil && w.shape != nil && v.shape.Type == w.shape.Type && v.shape.VtableOf == w.shape.VtableOf
}

func findSame(views []pointerView, v *pointerView) *pointerView {
	for i := range views {
		if views[i].sameAs(v) {
			return &views[i]
		}
	}
	return nil
}

// absorb strengthens a view by an equal one.
func (v *pointerView) absorb(w *pointerView) {
	array, stride := v.array || w.array, arith.GCD(v.stride, w.stride)
	if v.stride == 0 || w.stride == 0 {
		stride = 0 // An exact offset says more.
	}
	if w.rank > v.rank {
		*v = *w
	}
	v.array, v.stride = array, stride
}

// merge adds a view to a list, unless an equal one is there.
func merge(views []pointerView, v pointerView) []pointerView {
	if known := findSame(views, &v); known != nil {
		known.absorb(&v)
		return views
	}
	return append(views, v)
}

// isAbsoluteAddress reports whether a constant is too large for an offset. Linkers
// place a binary that is not position independent at 2 MiB or above.
func isAbsoluteAddress(n int64) bool { return n >= 1<<21 || n < -1<<21 }

// isArrayIf reports whether v knows of neighbouring elements wherever w does.
func (v *pointerView) isArrayIf(w *pointerView) bool { return v.array || !w.array }

// isWholeStruct reports whether the view is of a type with members, and not limited to some of its bytes.
func (v *pointerView) isWholeStruct() bool {
	return v.shape != nil && v.shape.HasMembers() && v.high == 0
}

// wrapped returns the offset within one element, if the view is of an array.
func (v *pointerView) wrapped() int64 {
	if v.array && v.shape.Size > 0 {
		return arith.Modulo(v.offset, v.shape.Size)
	}
	return v.offset
}

// inner returns the view of the member or element that v points into.
func (v pointerView) inner() (pointerView, bool) {
	s := v.shape
	if s == nil {
		return v, false
	}
	v.offset, v.array = v.wrapped(), false
	v.low, v.high = 0, 0
	if s.Kind == datatype.KindArray && s.ElemShape.Size > 0 {
		stride := v.stride
		v.shape, v.offset = s.ElemShape, arith.Modulo(v.offset, s.ElemShape.Size)
		v.array, v.stride = true, 0
		v.step(stride)
		return v, true
	}
	for i := range s.Members {
		if s.Kind == datatype.KindStruct && s.Reaches(i, v.offset) && s.Members[i].BitSize == 0 {
			v.shape, v.offset = s.Parts[i], v.offset-s.Members[i].Offset
			return v, true
		}
	}
	return v, false
}

// origin is where a view was found. It becomes a datatype.Origin if the view gives an answer.
type origin struct {
	variable dwarf.Ref // with datatype.FromVariable and datatype.FromGlobal
	at       addr.ELF  // of the instruction that shows the type
	kind     datatype.OriginKind
}
