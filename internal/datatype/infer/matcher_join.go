package infer

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
)

// appendJoined appends a view of one operand, as far as the others support it.
func (mt *matcher) appendJoined(views []pointerView, v pointerView, incoming []pointerView, inputs []phiInput, own int) []pointerView {
	joined, supported := mt.supportedByAll(v, incoming, inputs, own)
	if supported {
		return mergeJoined(views, joined)
	}
	// Pointers to different members still agree on the type of those members.
	for inner, ok := v.inner(); ok; inner, ok = inner.inner() {
		if joined, supported := mt.supportedByAll(inner, incoming, inputs, own); supported {
			views = mergeJoined(views, joined)
			break
		}
	}
	v.rank = min(v.rank, rankPossible)
	if inputs[own].back && v.shape != nil && v.offset != 0 {
		return views // Each trip round the loop would add another offset.
	}
	return merge(views, v)
}

// mergeJoined drops a view that differs from an earlier one only by its stride.
func mergeJoined(views []pointerView, v pointerView) []pointerView {
	for i := range views {
		known := views[i]
		known.offset = v.offset
		if known.sameAs(&v) && known.rank >= v.rank && isReachable(&views[i], v.offset) {
			return views
		}
	}
	return merge(views, v)
}

func isReachable(v *pointerView, offset int64) bool {
	gap := offset - v.offset
	return gap == 0 || v.stride != 0 && gap%v.stride == 0 || v.array && gap%v.shape.Size == 0
}

func (mt *matcher) supportedByAll(v pointerView, incoming []pointerView, inputs []phiInput, own int) (pointerView, bool) {
	for i, from := range inputs {
		if i == own || from.first == from.end {
			continue
		}
		var best pointerView
		candidates := incoming[from.first:from.end]
		for j := range candidates {
			if candidates[j].sameAs(&v) && candidates[j].rank >= v.rank {
				candidates = candidates[j : j+1]
				break
			}
		}
		for j := range candidates {
			if !mayAgree(&v, &candidates[j]) {
				continue
			}
			if joined := v; mt.support(&joined, &v, &candidates[j], from.back || inputs[own].back) && joined.rank > best.rank {
				best = joined
			}
		}
		if best.rank == 0 {
			if onlyBytes(incoming[from.first:from.end]) && v.shape != nil && !v.shape.IsScalar() {
				continue
			}
			return v, false
		}
		v = best
	}
	return v, true
}

// onlyBytes reports whether a pointer is known only as one to characters, which may be anything.
func onlyBytes(views []pointerView) bool {
	for i := range views {
		if views[i].shape == nil || views[i].shape.Size != 1 {
			return false
		}
	}
	return true
}

func mayAgree(v, w *pointerView) bool {
	return v.shape == nil || w.shape == nil || w.shape.Size >= v.shape.Size || w.shape.OpenEnded
}

// support changes joined, a copy of v, so that it covers w too. It fails if no view does.
func (mt *matcher) support(joined, v, w *pointerView, inLoop bool) bool {
	joined.evidence = max(v.evidence, w.evidence)
	if !inLoop { // What comes round a loop is mostly what went into it.
		joined.rank = min(v.rank, w.rank)
	}
	switch gap := w.offset - v.offset; {
	case v.shape == nil || w.shape == nil:
		joined.step(arith.GCD(w.stride, gap))
		return v.space == w.space
	case v.shape.Type == w.shape.Type:
		joined.array = v.array || w.array
		joined.step(w.stride)
		joined.step(gap)
		whole := gap == 0 || v.shape.Size > 0 && gap%v.shape.Size == 0
		if whole || v.shape.IsScalar() || mt.inOneArray(v, w) {
			return true
		}
		joined.offset = min(v.offset, w.offset)
		return !inLoop && v.stride == 0 && w.stride == 0 && mt.areSiblingPointers(v, w)
	}
	joined.step(w.stride)
	if v.shape.Size > 0 && w.stride != 0 && w.stride%v.shape.Size != 0 && !v.shape.IsScalar() {
		joined.stride = w.stride
	}
	return mt.Encloses(w.shape, w.wrapped()-v.offset, v.shape.Type) || v.array && mt.Encloses(w.shape, w.wrapped()-v.wrapped(), v.shape.Type)
}

// areSiblingPointers reports whether two views of a type point to pointers of one type in it.
func (mt *matcher) areSiblingPointers(v, w *pointerView) bool {
	first, second := mt.Locate(v.shape, catalog.Probe{Offset: v.offset, Size: pointerSize}), mt.Locate(v.shape, catalog.Probe{Offset: w.offset, Size: pointerSize})
	return first.Fit == catalog.FitExact && second.Fit == catalog.FitExact && first.Leaf.Kind == datatype.KindPointer && first.Leaf.Type == second.Leaf.Type &&
		first.Member != second.Member && !first.Ambiguous && !second.Ambiguous
}

// inOneArray reports whether two views of a type point into the same array in it, or just outside it.
func (mt *matcher) inOneArray(v, w *pointerView) bool {
	stride := arith.GCD(arith.GCD(v.stride, w.stride), w.offset-v.offset)
	var starts [2][2]int64
	for i, offset := range [...]int64{v.wrapped(), w.wrapped()} {
		for j, at := range [...]int64{offset, offset + stride} {
			starts[i][j] = -1 - int64(i) // none, and unequal to any of the other view
			if found := mt.Locate(v.shape, catalog.Probe{Offset: at, Stride: stride}); found.InArray && found.StrayStride == 0 {
				starts[i][j] = at - found.Skipped
			}
		}
	}
	return starts[0][0] == starts[1][0] || starts[0][1] == starts[1][0] || starts[0][0] == starts[1][1]
}
