package infer

import (
	"cmp"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// pointees appends, as copies of v, what the word at an offset of a type may point to.
func (mt *matcher) pointees(views []pointerView, s *catalog.Shape, offset int64, v pointerView) []pointerView {
	mt.PointersAt(s, offset, func(pointer *catalog.Shape, holds dwarf.Ref) {
		if v.shape = mt.pointeeOf(pointer, holds); v.shape != nil {
			v.array, v.isReference = holds.Valid(), pointer.IsReference
			views = merge(views, v)
		}
	})
	return views
}

// pointeeOf returns what a pointer points to, or nil, and notes if that is damaged.
func (mt *matcher) pointeeOf(pointer *catalog.Shape, holds dwarf.Ref) *catalog.Shape {
	if holds.Valid() {
		return mt.types.Of(holds)
	}
	pointee := mt.types.Pointee(pointer)
	if pointee == nil {
		mt.refusedType = cmp.Or(mt.types.RefusedTarget(pointer), mt.refusedType)
	}
	return pointee
}

// heldAt appends, as copies of v, what the pointer that an access reads or writes points to.
func (mt *matcher) heldAt(views []pointerView, found *match, v pointerView) []pointerView {
	switch {
	case found.Ambiguous:
		return weakenIfSeveral(mt.pointees(views, found.Leaf, found.InLeaf, v))
	case found.Fit != catalog.FitExact || found.Leaf.Kind != datatype.KindPointer:
	case found.Leaf.VtableOf != nil:
		if v.shape = mt.types.VirtualMethod(found.Leaf.VtableOf, found.offset/pointerSize); v.shape != nil {
			return append(views, v)
		}
	default:
		v.isReference = found.Leaf.IsReference
		v.array = found.RealPointee.Valid()
		if v.shape = mt.pointeeOf(found.Leaf, found.RealPointee); v.shape != nil {
			return append(views, v)
		}
	}
	return views
}

func (mt *matcher) passedViews(views []pointerView, p passedWord, v pointerView) []pointerView {
	if p.byAddress {
		v.shape, v.offset = p.shape, p.offset
		return append(views, v)
	}
	return mt.pointees(views, p.shape, p.offset, v)
}

func weakenIfSeveral(views []pointerView) []pointerView {
	if len(views) > 1 {
		for i := range views {
			views[i].rank = min(views[i].rank, rankPossible)
		}
	}
	return views
}
