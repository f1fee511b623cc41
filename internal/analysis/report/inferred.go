package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// findInferred returns, for each row, the cost of the stacks in which a frame of it was not recorded, but inferred from the code.
func (b *builder) findInferred(event profile.EventID) map[rowKey]profile.Cost {
	locations, stacks := b.view.Locations, b.view.Stacks
	if !slices.ContainsFunc(locations, func(l profile.Location) bool { return l.IsInferred }) {
		return nil
	}
	nearest := make([]profile.StackID, len(stacks)) // the stack itself or its nearest caller that is inferred
	for id := 1; id < len(stacks); id++ {
		nearest[id] = nearest[stacks[id].Parent]
		if locations[stacks[id].Location].IsInferred {
			nearest[id] = profile.StackID(id)
		}
	}
	costs := map[rowKey]profile.Cost{}
	var counted []int32 // recursion counts once
	for _, bucket := range b.buckets[event] {
		for _, weighted := range bucket.Stacks {
			counted = counted[:0]
			for id := nearest[weighted.Stack]; id != profile.NoStack; id = nearest[stacks[id].Parent] {
				for _, where := range b.wheres.ids.At(stacks[id].Location) {
					if key := (rowKey{bucket.Group, where}); !slices.Contains(counted, where) {
						cost := costs[key]
						cost.Add(weighted.Cost)
						costs[key], counted = cost, append(counted, where)
					}
				}
			}
		}
	}
	return costs
}
