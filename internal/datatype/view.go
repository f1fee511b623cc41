package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// view is one way to see a value as a pointer: it is the address of a shape,
// plus offset, plus any multiple of stride. Without a shape, it counts from the
// start of a space, where variables are found by address.
type view struct {
	shape          *shape
	offset, stride int64
	// low and high limit the view to some bytes of the shape, unless high is 0.
	low, high int64
	origin    origin
	space     ssa.ID
	distance  int32 // breaks ties in rank: the lesser wins
	rank      rank
	evidence  Evidence
	alias     bool // a scalar variable that DWARF places in memory, mostly in the member that it was copied from
	single    bool // it comes from a reference, so not even a scalar has neighbours unless array is set
	array     bool // there are more of the shape before and after it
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

func (v view) plus(n int64) view {
	v.offset += n
	return v
}

// step adds an unknown multiple of stride.
func (v view) step(stride int64) view {
	if v.shape != nil && v.shape.Size > 0 && stride != 0 && stride%v.shape.Size == 0 && !v.shape.open {
		v.array, stride = true, 0
	}
	v.stride = gcd(v.stride, stride)
	return v
}

// derived returns the view as it passes to another value.
func (v view) derived() view {
	v.rank, v.evidence = min(v.rank, rankDeclared), max(v.evidence, EvidenceFlow)
	return v
}

func (v *view) isGuess() bool { return v.evidence == EvidenceInferred }

func (v *view) sameAs(w *view) bool {
	if v.offset != w.offset || v.space != w.space || v.low != w.low || v.high != w.high || v.isGuess() != w.isGuess() {
		return false
	}
	return v.shape == w.shape || v.shape != nil && w.shape != nil && v.shape.Type == w.shape.Type && v.shape.class == w.shape.class
}

func findSame(views []view, v *view) *view {
	for i := range views {
		if views[i].sameAs(v) {
			return &views[i]
		}
	}
	return nil
}

// absorb strengthens a view by an equal one.
func (v *view) absorb(w view) {
	array, stride := v.array || w.array, gcd(v.stride, w.stride)
	if v.stride == 0 || w.stride == 0 {
		stride = 0 // An exact offset says more.
	}
	if w.rank > v.rank {
		*v = w
	}
	v.array, v.stride = array, stride
}

// merge adds a view to a list, unless an equal one is there.
func merge(views []view, v view) []view {
	if known := findSame(views, &v); known != nil {
		known.absorb(v)
		return views
	}
	return append(views, v)
}

// viewsOf appends the views that a value has at an instruction.
func (a *analysis) viewsOf(views []view, value ssa.Value, inst int) []view {
	switch value.Node {
	case ssa.Undefined:
		return views
	case ssa.Zero:
		if isAbsoluteAddress(value.Offset) {
			views = append(views, view{space: ssa.Image, offset: value.Offset, rank: rankLive})
		}
		return views
	case ssa.Image, ssa.Frame, ssa.Thread:
		return append(views, view{space: value.Node, offset: value.Offset, rank: rankLive})
	}
	f, first := &a.facts[value.Node], len(views)
	views = append(views, f.views...)
	derived := len(views)
	for i := range f.claims {
		v := a.seenFrom(&f.claims[i], inst)
		if known := findSame(views[first:derived], &v); known != nil {
			known.absorb(v)
		} else {
			views = append(views, v)
		}
	}
	for i := first; i < len(views); i++ {
		views[i].offset += value.Offset
	}
	if len(a.assertions) > 0 && len(f.views) == 0 {
		views = a.appendAsserted(views, value, inst)
	}
	// Code that is not position independent adds an array's address to an index.
	if at := value.Offset + f.base; (isAbsoluteAddress(at) || f.isCPUOffset) && !slices.ContainsFunc(f.views, func(v view) bool { return v.shape == nil }) {
		views = append(views, view{space: ssa.Image, offset: at, stride: f.stride, rank: rankDeclared, evidence: EvidenceFlow})
	}
	return views
}

// isAbsoluteAddress reports whether a constant is too large for an offset. Linkers
// place a binary that is not position independent at 2 MiB or above.
func isAbsoluteAddress(n int64) bool { return n >= 1<<21 || n < -1<<21 }

func (a *analysis) hasViews(id ssa.ID) bool {
	return id >= ssa.Image && id <= ssa.Thread || len(a.facts[id].views)+len(a.facts[id].claims) > 0
}

// borrow returns an empty list to hand back with release.
func (a *analysis) borrow() []view {
	if n := len(a.buffers) - 1; n >= 0 {
		views := a.buffers[n]
		a.buffers = a.buffers[:n]
		return views[:0]
	}
	return make([]view, 0, maxViews)
}

func (a *analysis) release(views []view) { a.buffers = append(a.buffers, views) }
