package query

import (
	"cmp"

	"github.com/hotlens/hotlens/internal/profile"
)

// HeaviestStack returns the stack with the greatest weight, or profile.NoStack if there is none. It adds up
// equal stacks that have different ids, and no id breaks a tie: ids depend on how the loading was scheduled.
func (s *Subject) HeaviestStack(weights map[profile.StackID]uint64) (best profile.StackID) {
	unifier := stackUnifier{stacks: s.Stacks, firstOf: map[profile.StackID]profile.StackID{}, firstWith: map[profile.Stack]profile.StackID{}}
	sums := map[profile.StackID]uint64{}
	for stack, weight := range weights {
		sums[unifier.first(stack)] += weight
	}
	var most uint64
	for stack, sum := range sums {
		if sum > most || sum == most && s.compareStacks(stack, best) > 0 {
			best, most = stack, sum
		}
	}
	return best
}

// stackUnifier gives equal stacks one id: that of the first which it meets.
type stackUnifier struct {
	stacks    []profile.Stack
	firstOf   map[profile.StackID]profile.StackID
	firstWith map[profile.Stack]profile.StackID // by a unified parent and a location
}

func (u *stackUnifier) first(id profile.StackID) profile.StackID {
	first, known := u.firstOf[id]
	if known || id == profile.NoStack {
		return first
	}
	key := profile.Stack{Parent: u.first(u.stacks[id].Parent), Location: u.stacks[id].Location}
	first = cmp.Or(u.firstWith[key], id)
	u.firstOf[id], u.firstWith[key] = first, first
	return first
}

// compareStacks orders stacks by their locations, from the innermost. A stack comes before those that add outer frames to it.
func (s *Subject) compareStacks(a, b profile.StackID) int {
	for ; a != profile.NoStack && b != profile.NoStack; a, b = s.Stacks[a].Parent, s.Stacks[b].Parent {
		x, y := s.Locations[s.Leaf(a)], s.Locations[s.Leaf(b)]
		if order := cmp.Or(cmp.Compare(x.Module, y.Module), cmp.Compare(x.Offset, y.Offset)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a, b) // at least one is NoStack, the lowest id
}
