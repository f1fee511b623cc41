package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// claim is a view with the places in the code where it is made.
type claim struct {
	pointerView
	ranges []claimRange
}

// claimRange is some instructions at which a claim is made.
type claimRange struct {
	instRange
	firstSubtree flow.Subtree // of its first instruction
	lastSubtree  flow.Subtree // of its last
	depth        int32        // of the variable's scope
	strength     rank         // the most that it can give
	// transient marks a variable that is passing through a stack slot, which holds other things at other times.
	transient bool
}

// isHomeAt reports whether a variable on the stack is in scope at an instruction, and more than passing through.
func (c *claim) isHomeAt(inst int) bool {
	return slices.ContainsFunc(c.ranges, func(s claimRange) bool { return s.has(inst) && s.strength == rankLive && !s.transient })
}

// Bounds on the work for one value. The frame has a claim for each variable on the stack.
const (
	maxClaims      = 128
	maxFrameClaims = 1 << 14
	maxViews       = 5
)

// maxUses is how many uses are kept for one claim.
const maxUses = 24

func (ft *factTable) takesClaims(value ssa.Value) bool {
	f, n := &ft.facts[value.Node], &ft.Nodes[value.Node]
	// What no address is computed from matters only for what it says of its operands.
	return f.isRelevant && (value.Node == ssa.Frame || value.Computed() && (f.isNeeded || n.Used && (n.Kind == ssa.Phi || n.Kind == ssa.Sum)))
}

// claim records that a value has a view in a range, and reports whether that is news.
func (ft *factTable) claim(value ssa.Value, v pointerView, at claimRange) bool {
	if !ft.takesClaims(value) || v.shape == nil || v.shape.Size <= 1 && v.shape.IsEmpty() {
		return false
	}
	v.offset -= value.Offset
	f, limit := &ft.facts[value.Node], maxFrameClaims
	if value.Node != ssa.Frame {
		limit = maxClaims
		f.foldElement(&v)
	}
	// A location from DWARF is always kept, for its evidence.
	if known := findSame(f.views, &v); known != nil && at.strength < rankLive && known.rank >= at.strength && known.isArrayIf(&v) {
		return false
	}
	at.firstSubtree, at.lastSubtree = ft.SubtreeAt(int(at.first)), ft.SubtreeAt(int(at.end-1))
	for i := len(f.claims) - 1; i >= 0; i-- {
		if known := &f.claims[i]; known.sameAs(&v) && known.stride == v.stride {
			added := ft.addRange(known, at)
			if !added && known.isArrayIf(&v) {
				return false
			}
			known.array = known.array || v.array
			ft.touch(f)
			return true
		}
	}
	if len(f.claims) >= limit {
		return false
	}
	f.claims = append(f.claims, claim{v, ft.appendRange(nil, at)})
	ft.touch(f)
	return true
}

// appendRange is append within the arena, which the next function reuses.
func (ft *factTable) appendRange(ranges []claimRange, at claimRange) []claimRange {
	if len(ranges) == cap(ranges) {
		room := max(1, 2*len(ranges))
		if cap(ft.rangeArena)-len(ft.rangeArena) < room {
			const chunk = 4096
			ft.rangeArena = make([]claimRange, 0, max(room, chunk))
		}
		used := len(ft.rangeArena)
		ft.rangeArena = ft.rangeArena[:used+room]
		ranges = append(ft.rangeArena[used:used:used+room], ranges...)
	}
	return append(ranges, at)
}

func (ft *factTable) addRange(c *claim, at claimRange) (added bool) {
	switch last := &c.ranges[len(c.ranges)-1]; {
	case at.strength < rankLive:
		if r, _ := ft.rankAt(c, int(at.first)); r >= at.strength || len(c.ranges) >= maxUses {
			return false
		}
	case last.isContinuedBy(&at):
		if at.end > last.end {
			last.end, last.lastSubtree = at.end, at.lastSubtree
		}
		return true
	}
	c.ranges = ft.appendRange(c.ranges, at)
	return true
}

// foldElement folds a view of a scalar into a claim of the same type that lies whole elements away.
func (f *fact) foldElement(v *pointerView) {
	if size := v.shape.Size; v.high == 0 && size > 0 && v.shape.IsScalar() && !v.isReference {
		for i := range f.claims {
			c := &f.claims[i]
			sameElements := c.shape.Type == v.shape.Type && c.high == 0 && !c.isReference && c.stride == v.stride
			if sameElements && c.offset != v.offset && (c.offset-v.offset)%size == 0 {
				v.offset, v.array = c.offset, true
				return
			}
		}
	}
}

func claimAt(inst int, strength rank) claimRange {
	return claimRange{instRange: instRange{int32(inst), int32(inst + 1)}, strength: strength}
}

// seeFrom sets v to a claim's view with the rank that it has at an instruction, which may be 0.
func (ft *factTable) seeFrom(v *pointerView, c *claim, inst int) {
	*v = c.pointerView
	v.rank, v.distance = ft.rankAt(c, inst)
	if v.rank < rankLive {
		v.evidence = max(v.evidence, datatype.EvidenceFlow)
	}
}

// rankAt returns how surely a claim holds at an instruction, and a distance that breaks ties.
// Among live variables, that of the deepest scope is the nearest.
func (ft *factTable) rankAt(c *claim, inst int) (best rank, nearest int32) {
	for i := range c.ranges {
		if s := &c.ranges[i]; s.has(inst) && s.strength == rankLive && (best == 0 || -s.depth < nearest) {
			best, nearest = rankLive, -s.depth
		}
	}
	if best == rankLive {
		return best, nearest
	}
	here := ft.SubtreeAt(inst)
	for i := range c.ranges {
		s := &c.ranges[i]
		r, distance := min(s.strength, rankNear), max(s.first-int32(inst), int32(inst)-s.end+1)
		switch {
		case s.transient || r < best || r == best && distance >= nearest:
			continue
		case s.dominates(here, inst):
		case here.Includes(s.firstSubtree):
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

// isContinuedBy reports whether a variable's next location starts within s or right after it, so that the two can be one.
func (s *claimRange) isContinuedBy(next *claimRange) bool {
	alike := s.strength == rankLive && s.transient == next.transient
	adjoins := s.first <= next.first && next.first <= s.end
	return alike && adjoins && (s.depth == next.depth || next.end <= s.end)
}

// dominates reports whether every path to an instruction, whose subtree is here, passes the start or the end of s.
func (s *claimRange) dominates(here flow.Subtree, inst int) bool {
	if s.firstSubtree.Includes(here) {
		return true
	}
	last := s.end - 1
	return last > s.first && s.lastSubtree.Includes(here) && (s.lastSubtree != here || int(last) <= inst)
}
