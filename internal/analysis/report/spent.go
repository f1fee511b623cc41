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

// attachSpent says what the rows spent their self cost of an event in.
func (b *builder) attachSpent(table *Table, event profile.EventID, rowOf rowsByKey) {
	type key struct {
		row *Row
		in  *query.Frame
	}
	costs := map[key]profile.Cost{}
	for _, bucket := range b.buckets[event] {
		for _, weighted := range bucket.Stacks {
			location := b.view.Leaf(weighted.Stack)
			in := b.view.SpentIn(location)
			if in == nil {
				continue
			}
			if row := rowOf(rowKey{bucket.Group, b.wheres.self(location)}); row != nil {
				k := key{row, b.view.Grouped(in)}
				weighted.Cost.Add(costs[k])
				costs[k] = weighted.Cost
			}
		}
	}
	for k, cost := range costs {
		k.row.Spent = append(k.row.Spent, Spent{k.in, cost})
	}
	for _, row := range table.Rows {
		slices.SortFunc(row.Spent, func(x, y Spent) int {
			return cmp.Or(cmp.Compare(y.Cost.Period, x.Cost.Period), query.CompareFrames(x.In, y.In))
		})
	}
}
