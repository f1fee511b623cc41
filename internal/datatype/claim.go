package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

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
	scope     flow.Subtree // of its first instruction
	lastScope flow.Subtree // of its last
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
	at.scope, at.lastScope = a.SubtreeAt(int(at.first)), a.SubtreeAt(int(at.end-1))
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
	here := a.SubtreeAt(inst)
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

// recycled returns n empty facts that keep the memory of the old ones' lists.
func recycled(facts []fact, n int) []fact {
	if n > cap(facts) {
		return make([]fact, n)
	}
	facts = facts[:n]
	for i := range facts {
		facts[i] = fact{claims: facts[i].claims[:0], views: facts[i].views[:0]}
	}
	return facts
}
