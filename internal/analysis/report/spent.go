package report

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Spent is the part of a row's self cost that came from frames which a filter hides.
type Spent struct {
	// In is the outermost hidden frame: what the row's code called, such as malloc.
	In   *query.Frame
	Cost profile.Cost
}

// findSpent says what the rows spent their self cost of an event in.
func (b *builder) findSpent(event profile.EventID) map[rowKey][]Spent {
	type key struct {
		row rowKey
		in  *query.Frame
	}
	costs := map[key]profile.Cost{}
	for _, bucket := range b.buckets[event] {
		for _, weighted := range bucket.Stacks {
			location := b.view.Leaf(weighted.Stack)
			if in := b.view.SpentIn(location); in != nil {
				k := key{rowKey{bucket.Group, b.wheres.self(location)}, b.view.Grouped(in)}
				weighted.Cost.Add(costs[k])
				costs[k] = weighted.Cost
			}
		}
	}
	spent := map[rowKey][]Spent{}
	for k, cost := range costs {
		spent[k.row] = append(spent[k.row], Spent{k.in, cost})
	}
	return spent
}

// sortSpent puts the costliest first, in place.
func sortSpent(spent []Spent) []Spent {
	slices.SortFunc(spent, func(x, y Spent) int {
		return cmp.Or(cmp.Compare(y.Cost.Period, x.Cost.Period), query.CompareFrames(x.In, y.In))
	})
	return spent
}
