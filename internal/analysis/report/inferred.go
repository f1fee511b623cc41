package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// attachInferred gives each row the cost of the stacks in which a frame of it was not recorded, but inferred from the code.
func (b *builder) attachInferred(event profile.EventID, rowOf rowsByKey) {
	locations, stacks := b.view.Locations, b.view.Stacks
	if !slices.ContainsFunc(locations, func(l profile.Location) bool { return l.IsInferred }) {
		return
	}
	nearest := make([]profile.StackID, len(stacks)) // the stack itself or its nearest caller that is inferred
	for id := 1; id < len(stacks); id++ {
		nearest[id] = nearest[stacks[id].Parent]
		if locations[stacks[id].Location].IsInferred {
			nearest[id] = profile.StackID(id)
		}
	}
	var counted []*Row // recursion counts once
	for _, bucket := range b.buckets[event] {
		for _, weighted := range bucket.Stacks {
			counted = counted[:0]
			for id := nearest[weighted.Stack]; id != profile.NoStack; id = nearest[stacks[id].Parent] {
				for _, where := range b.wheres.ids.At(stacks[id].Location) {
					if row := rowOf(rowKey{bucket.Group, where}); row != nil && !slices.Contains(counted, row) {
						row.Inferred.Add(weighted.Cost)
						counted = append(counted, row)
					}
				}
			}
		}
	}
}
