package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype/ssa"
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

// fact is what is known of one node.
type fact struct {
	claims    []claim // made about it from outside
	views     []view  // that follow from its operands
	changed   int32   // the clock when either last changed
	learnt    int32   // the clock when its operands last learnt from it
	firstLink int32   // in relevance.links
	flowed    int32   // the clock when views was last computed

	// As an integer, it is base plus any multiple of stride.
	base, stride int64
	hasStride    bool

	isInteger   bool // by its declaration
	isCPUOffset bool
	isVoid      bool // a pointer to nothing known
	isNeeded    bool // to compute an address
	isAddress   bool
	isRelevant  bool  // to the answers that are wanted
	updates     uint8 // of views
}

// claim is a view with the places in the code where it is made.
type claim struct {
	view
	sites []site
}

type site struct {
	run
	scope     ssa.Dominion // of its first instruction
	lastScope ssa.Dominion // of its last
	depth     int32        // of the variable's scope
	strength  rank         // the most that it can give
	// fleeting marks a variable that is passing through a stack slot, which holds other things at other times.
	fleeting bool
}

// isHomeAt reports whether a variable on the stack is in scope at an instruction, and more than passing through.
func (c *claim) isHomeAt(inst int) bool {
	return slices.ContainsFunc(c.sites, func(s site) bool { return s.has(inst) && s.strength == rankLive && !s.fleeting })
}

// Bounds on the work for one value.
const (
	maxClaims      = 128
	maxFrameClaims = 1 << 14
	maxViews       = 5
)

// maxUses is how many places of use are kept for one claim.
const maxUses = 24

func (a *analysis) takesClaims(value ssa.Value) bool {
	f, n := &a.facts[value.Node], &a.Nodes[value.Node]
	// What no address is computed from matters only for what it says of its operands.
	return f.isRelevant && (value.Node == ssa.Frame || value.Computed() && (f.isNeeded || n.Used && (n.Kind == ssa.Phi || n.Kind == ssa.Sum)))
}

// claim records that a value has a view at a site, and reports whether that is news.
func (a *analysis) claim(value ssa.Value, v view, at site) bool {
	if !a.takesClaims(value) || v.shape == nil || v.shape.Size <= 1 && v.shape.isEmpty() {
		return false
	}
	v.offset -= value.Offset
	f, limit := &a.facts[value.Node], maxFrameClaims
	if value.Node != ssa.Frame {
		limit = maxClaims
		f.foldElement(&v)
	}
	if known := findSame(f.views, &v); known != nil && at.strength < rankLive && known.rank >= at.strength && (known.array || !v.array) {
		return false
	}
	at.scope, at.lastScope = a.Dominion(int(at.first)), a.Dominion(int(at.end-1))
	for i := len(f.claims) - 1; i >= 0; i-- {
		if known := &f.claims[i]; known.sameAs(&v) && known.stride == v.stride {
			if !a.addSite(known, at) && (known.array || !v.array) {
				return false
			}
			known.array = known.array || v.array
			a.touch(f)
			return true
		}
	}
	if len(f.claims) >= limit {
		return false
	}
	f.claims = append(f.claims, claim{v, a.appendSite(nil, at)})
	a.touch(f)
	return true
}

// appendSite is append within the arena, which the next function reuses.
func (a *analysis) appendSite(sites []site, at site) []site {
	if len(sites) == cap(sites) {
		room := max(1, 2*len(sites))
		if cap(a.siteArena)-len(a.siteArena) < room {
			a.siteArena = make([]site, 0, max(room, 4096))
		}
		used := len(a.siteArena)
		a.siteArena = a.siteArena[:used+room]
		sites = append(a.siteArena[used:used:used+room], sites...)
	}
	return append(sites, at)
}

func (a *analysis) addSite(c *claim, at site) (added bool) {
	switch last := &c.sites[len(c.sites)-1]; {
	case at.strength < rankLive:
		if r, _ := a.rankAt(c, int(at.first)); r >= at.strength || len(c.sites) >= maxUses {
			return false
		}
	case last.strength == rankLive && last.fleeting == at.fleeting && last.first <= at.first && at.first <= last.end && (last.depth == at.depth || at.end <= last.end):
		if at.end > last.end {
			last.end, last.lastScope = at.end, at.lastScope
		}
		return true
	}
	c.sites = a.appendSite(c.sites, at)
	return true
}

// foldElement folds a view of a scalar into a claim of the same type that lies whole elements away.
func (f *fact) foldElement(v *view) {
	if size := v.shape.Size; v.high == 0 && size > 0 && v.shape.isScalar() && !v.single {
		for i := range f.claims {
			c := &f.claims[i]
			if c.shape.Type == v.shape.Type && c.high == 0 && !c.single && c.offset != v.offset && (c.offset-v.offset)%size == 0 && c.stride == v.stride {
				v.offset, v.array = c.offset, true
				return
			}
		}
	}
}

func (a *analysis) touch(f *fact) {
	a.clock++
	f.changed = a.clock
}

func siteAt(inst int, strength rank) site {
	return site{run: run{int32(inst), int32(inst + 1)}, strength: strength}
}

// seenFrom returns a claim's view with the rank that it has at an instruction, which may be 0.
func (a *analysis) seenFrom(c *claim, inst int) view {
	v := c.view
	if v.rank, v.distance = a.rankAt(c, inst); v.rank < rankLive {
		v.evidence = max(v.evidence, EvidenceFlow)
	}
	return v
}

func (a *analysis) rankAt(c *claim, inst int) (best rank, nearest int32) {
	for i := range c.sites {
		if s := &c.sites[i]; s.has(inst) && s.strength == rankLive && (best == 0 || -s.depth < nearest) {
			best, nearest = rankLive, -s.depth
		}
	}
	if best == rankLive {
		return best, nearest
	}
	here := a.Dominion(inst)
	for i := range c.sites {
		s := &c.sites[i]
		r, distance := min(s.strength, rankNear), max(s.first-int32(inst), int32(inst)-s.end+1)
		switch {
		case s.fleeting || r < best || r == best && distance >= nearest:
			continue
		case s.scope.Includes(here) || s.end > s.first+1 && s.lastScope.Includes(here) && (s.lastScope != here || int(s.end-1) <= inst):
		case here.Includes(s.scope):
			r = min(r, rankPossible)
		default:
			r = rankElsewhere
		}
		if r > best || r == best && distance < nearest {
			best, nearest = r, distance
		}
	}
	return best, nearest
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
