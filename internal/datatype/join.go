package datatype

import "github.com/hotlens/hotlens/internal/machine/flow/ssa"

// arrival is the views of one operand of a phi, as a range of a shared list.
type arrival struct {
	first, end int
	back       bool
}

// maxArrivals is how many of a phi's operands are compared.
const maxArrivals = 8

// joinViews appends the views of a phi. One that every typed operand supports keeps its
// rank, even if some reach it through an enclosing type; the others become mere possibilities.
func (a *analysis) joinViews(views []view, id ssa.ID) []view {
	n := &a.Nodes[id]
	var arrivals [maxArrivals]arrival
	var count int
	var stride int64 // of the loop that the phi heads
	incoming := a.borrow()
	spaces, space := true, ssa.Undefined
	for _, operand := range n.Operands {
		if step, ok := a.stepFrom(id, operand.Value, 0); ok {
			stride = gcd(stride, step)
			continue
		}
		first := len(incoming)
		if count < maxArrivals {
			incoming = a.appendDerived(incoming, operand.Value, int(operand.Inst))
		}
		if len(incoming) == first {
			continue
		}
		if count == 0 {
			space = incoming[first].space
		}
		spaces = spaces && space != ssa.Undefined && incoming[first].space == space && (operand.Back || incoming[first].offset == incoming[0].offset)
		arrivals[count] = arrival{first, len(incoming), operand.Back}
		count++
	}
	if !spaces {
		incoming = a.resolveArrivals(incoming, arrivals[:count], int(n.Inst))
	}
	for i, from := range arrivals[:count] {
		for _, v := range incoming[from.first:from.end] {
			if findSame(views, &v) == nil && len(views) < 2*maxViews {
				views = a.appendJoined(views, v, incoming, arrivals[:count], i)
			}
		}
	}
	a.release(incoming)
	for i := range views {
		views[i] = views[i].step(stride)
	}
	for i := range a.facts[id].claims {
		if c := &a.facts[id].claims[i]; c.step(stride).array {
			c.array = true
		}
	}
	return views
}

// maxStepDepth bounds the sums and joins between a loop's phi and its next value.
const maxStepDepth = 4

// stepFrom reports whether a value is a phi plus a multiple of some step.
func (a *analysis) stepFrom(phi ssa.ID, v ssa.Value, depth int) (step int64, ok bool) {
	n := &a.Nodes[v.Node]
	switch {
	case v.Node == phi:
		return gcd(0, v.Offset), true
	case v.Node < phi || depth == maxStepDepth:
	case n.Kind == ssa.Sum:
		for _, pair := range [...][2]ssa.Value{{n.A, n.B}, {n.B, n.A}} {
			if step, ok := a.stepFrom(phi, pair[0].Plus(v.Offset+pair[1].Offset+a.facts[pair[1].Node].base), depth+1); ok {
				return gcd(step, a.facts[pair[1].Node].stride), true
			}
		}
	case n.Kind == ssa.Phi && len(n.Operands) <= maxStepDepth:
		for _, operand := range n.Operands {
			more, ok := gcd(0, operand.Offset), operand.Node == v.Node
			if !ok {
				if more, ok = a.stepFrom(phi, operand.Plus(v.Offset), depth+1); !ok {
					return 0, false
				}
			}
			step = gcd(step, more)
		}
		return step, len(n.Operands) > 0
	}
	return 0, false
}

// resolveArrivals turns addresses of variables into typed views, so that different variables of one type can join.
func (a *analysis) resolveArrivals(incoming []view, arrivals []arrival, inst int) []view {
	resolved, one := a.borrow(), a.borrow()
	for i := range arrivals {
		from := &arrivals[i]
		one = a.resolveSpaces(append(one[:0], incoming[from.first:from.end]...), inst)
		from.first = len(resolved)
		for _, v := range one {
			if v.low == 0 && v.high == v.shape.Size && !v.alias {
				v.high = 0
			}
			resolved = append(resolved, v.derived())
		}
		from.end = len(resolved)
	}
	a.release(one)
	a.release(incoming)
	return resolved
}

// appendJoined appends a view of one operand, as far as the others support it.
func (a *analysis) appendJoined(views []view, v view, incoming []view, arrivals []arrival, own int) []view {
	joined, supported := a.supportedByAll(v, incoming, arrivals, own)
	if supported {
		return mergeJoined(views, joined)
	}
	// Pointers to different members still agree on the type of those members.
	for inner, ok := v.inner(); ok; inner, ok = inner.inner() {
		if joined, supported := a.supportedByAll(inner, incoming, arrivals, own); supported {
			views = mergeJoined(views, joined)
			break
		}
	}
	if v.rank = min(v.rank, rankPossible); arrivals[own].back && v.shape != nil && v.offset != 0 {
		return views // Each trip round the loop would add another offset.
	}
	return merge(views, v)
}

// mergeJoined drops a view that differs from an earlier one only by its stride.
func mergeJoined(views []view, v view) []view {
	for i := range views {
		known := views[i]
		known.offset = v.offset
		if known.sameAs(&v) && known.rank >= v.rank && isReachable(&views[i], v.offset) {
			return views
		}
	}
	return merge(views, v)
}

func isReachable(v *view, offset int64) bool {
	gap := offset - v.offset
	return gap == 0 || v.stride != 0 && gap%v.stride == 0 || v.array && gap%v.shape.Size == 0
}

func (a *analysis) supportedByAll(v view, incoming []view, arrivals []arrival, own int) (view, bool) {
	for i, from := range arrivals {
		if i == own || from.first == from.end {
			continue
		}
		var best view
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
			if joined, ok := a.support(v, candidates[j], from.back || arrivals[own].back); ok && joined.rank > best.rank {
				best = joined
			}
		}
		if best.rank == 0 {
			if onlyBytes(incoming[from.first:from.end]) && v.shape != nil && !v.shape.isScalar() {
				continue
			}
			return v, false
		}
		v = best
	}
	return v, true
}

// onlyBytes reports whether a pointer is known only as one to characters, which may be anything.
func onlyBytes(views []view) bool {
	for i := range views {
		if views[i].shape == nil || views[i].shape.Size != 1 {
			return false
		}
	}
	return true
}

func mayAgree(v, w *view) bool {
	return v.shape == nil || w.shape == nil || w.shape.Size >= v.shape.Size || w.shape.open
}

// support returns v as it must be to cover w too.
func (a *analysis) support(v, w view, inLoop bool) (view, bool) {
	joined := v
	joined.evidence = max(v.evidence, w.evidence)
	if !inLoop { // What comes round a loop is mostly what went into it.
		joined.rank = min(v.rank, w.rank)
	}
	switch gap := w.offset - v.offset; {
	case v.shape == nil || w.shape == nil:
		return joined.step(gcd(w.stride, gap)), v.space == w.space
	case v.shape.Type == w.shape.Type:
		joined.array = v.array || w.array
		joined = joined.step(w.stride).step(gap)
		whole := gap == 0 || v.shape.Size > 0 && gap%v.shape.Size == 0
		if whole || v.shape.isScalar() || a.inOneArray(v, w) {
			return joined, true
		}
		joined.offset = min(v.offset, w.offset)
		return joined, !inLoop && v.stride == 0 && w.stride == 0 && a.areTwinPointers(v, w)
	}
	joined = joined.step(w.stride)
	if v.shape.Size > 0 && w.stride != 0 && w.stride%v.shape.Size != 0 && !v.shape.isScalar() {
		joined.stride = w.stride
	}
	return joined, a.encloses(w.shape, w.wrapped()-v.offset, v.shape.Type) || v.array && a.encloses(w.shape, w.wrapped()-v.wrapped(), v.shape.Type)
}

// areTwinPointers reports whether two views of a type point to pointers of one type in it.
func (a *analysis) areTwinPointers(v, w view) bool {
	first, second := a.locate(v.shape, probe{offset: v.offset, size: pointerSize}), a.locate(v.shape, probe{offset: w.offset, size: pointerSize})
	return first.fit == fitExact && second.fit == fitExact && first.leaf.Kind == KindPointer && first.leaf.Type == second.leaf.Type &&
		first.member != second.member && !first.ambiguous && !second.ambiguous
}

// inOneArray reports whether two views of a type point into the same array in it, or just outside it.
func (a *analysis) inOneArray(v, w view) bool {
	stride := gcd(gcd(v.stride, w.stride), w.offset-v.offset)
	var starts [2][2]int64
	for i, offset := range [...]int64{v.wrapped(), w.wrapped()} {
		for j, at := range [...]int64{offset, offset + stride} {
			starts[i][j] = -1 - int64(i)
			if found := a.locate(v.shape, probe{offset: at, stride: stride}); found.inArray && found.stride == 0 {
				starts[i][j] = at - found.skipped
			}
		}
	}
	return starts[0][0] == starts[1][0] || starts[0][1] == starts[1][0] || starts[0][0] == starts[1][1]
}

// wrapped returns the offset within one element, if the view is of an array.
func (v *view) wrapped() int64 {
	if v.array && v.shape.Size > 0 {
		return modulo(v.offset, v.shape.Size)
	}
	return v.offset
}

// inner returns the view of the member or element that v points into.
func (v view) inner() (view, bool) {
	s := v.shape
	if s == nil {
		return v, false
	}
	v.offset, v.array, v.low, v.high = v.wrapped(), false, 0, 0
	if s.Kind == KindArray && s.elem.Size > 0 {
		stride := v.stride
		v.shape, v.offset, v.array, v.stride = s.elem, modulo(v.offset, s.elem.Size), true, 0
		return v.step(stride), true
	}
	for i := range s.Members {
		if s.Kind == KindStruct && s.reaches(i, v.offset) && s.Members[i].BitSize == 0 {
			v.shape, v.offset = s.parts[i], v.offset-s.Members[i].Offset
			return v, true
		}
	}
	return v, false
}
