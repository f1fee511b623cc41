package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

type rowKey struct {
	group uint64
	where int32
}

// sums has the costs of all the rows that a table could have, which are numbered from 0. There can
// be millions. A Row is large and full of pointers, so only those that are shown get one.
type sums struct {
	columns int
	keys    []rowKey
	costs   []profile.Cost // for each key, its self cost by column and then its inclusive cost
}

func newSums(columns, expected int) *sums {
	return &sums{columns: columns, keys: make([]rowKey, 0, expected), costs: make([]profile.Cost, 0, 2*columns*expected)}
}

func (s *sums) add(key rowKey) int32 {
	s.keys = append(s.keys, key)
	s.costs = append(s.costs, make([]profile.Cost, 2*s.columns)...)
	return int32(len(s.keys) - 1)
}

func (s *sums) self(n int32) []profile.Cost     { return s.costs[2*int(n)*s.columns:][:s.columns] }
func (s *sums) children(n int32) []profile.Cost { return s.costs[(2*int(n)+1)*s.columns:][:s.columns] }

// summand is some of the cost of one group's rows.
type summand struct {
	column int
	isSelf bool
	shares []query.KeyCost // by Where
}

// summandsOf returns those of each group, with all self cost first, and the most rows that they can make.
func (b *builder) summandsOf(events []profile.EventID) (groups []uint64, summands [][]summand, most int) {
	var numbers query.Interner[uint64]
	take := func(byEvent [][]query.GroupCosts, isSelf bool) {
		for column, event := range events {
			for _, part := range byEvent[event] {
				group := numbers.ID(part.Group)
				if int(group) == len(summands) {
					summands = append(summands, nil)
				}
				summands[group] = append(summands[group], summand{column, isSelf, part.Shares})
			}
		}
	}
	take(b.self, true)
	if b.inclusive != nil {
		take(b.inclusive, false)
	}
	for _, ofGroup := range summands {
		shares := 0
		for _, s := range ofGroup {
			if s.isSelf || b.Children {
				shares += len(s.shares)
			}
		}
		most += min(shares, len(b.wheres.wheres.Values))
	}
	return numbers.Values, summands, most
}

// addUp takes one group at a time, so that an array can stand for a map of all keys.
func (b *builder) addUp(events []profile.EventID) *sums {
	groups, summands, most := b.summandsOf(events)
	s := newSums(len(events), most)
	latest := slices.Repeat([]int32{-1}, len(b.wheres.wheres.Values)) // the last row of each Where
	for i, group := range groups {
		first := int32(len(s.keys))
		for _, part := range summands[i] {
			makesRows := part.isSelf || b.Children && b.view.Events[events[part.column]].HasStacks
			for _, share := range part.shares {
				n := &latest[share.Key]
				if *n < first && !makesRows {
					continue
				} else if *n < first {
					*n = s.add(rowKey{group, share.Key})
				}
				if part.isSelf {
					s.self(*n)[part.column].Add(share.Cost)
				}
				if !part.isSelf || b.inclusive == nil {
					s.children(*n)[part.column].Add(share.Cost)
				}
			}
		}
	}
	return s
}

// selfCosts adds up each bucket's stacks by the Where that they end in. The result is by event.
func (b *builder) selfCosts() [][]query.GroupCosts {
	ofLocation := make([]int32, len(b.view.Locations))
	for location := range ofLocation {
		ofLocation[location] = b.wheres.self(profile.LocationID(location))
	}
	parts, costs := make([][]query.GroupCosts, len(b.view.Events)), make([]profile.Cost, len(b.wheres.wheres.Values))
	var touched []int32
	for _, bucket := range b.selection.Buckets {
		touched = touched[:0]
		for _, weighted := range bucket.Stacks {
			if where := ofLocation[b.view.Leaf(weighted.Stack)]; where != hidden && !weighted.Cost.IsZero() {
				if costs[where].IsZero() {
					touched = append(touched, where)
				}
				costs[where].Add(weighted.Cost)
			}
		}
		shares := make([]query.KeyCost, len(touched))
		for i, where := range touched {
			shares[i] = query.KeyCost{Key: where, Cost: costs[where]}
			costs[where] = profile.Cost{}
		}
		parts[bucket.Event] = append(parts[bucket.Event], query.GroupCosts{Group: bucket.Group, Shares: shares})
	}
	return parts
}

// makeRows gives rows to some of the sums. They lie in memory in the order in which a renderer reads them.
func (b *builder) makeRows(s *sums, d *details, order []int32) []*Row {
	rows, room := make([]*Row, len(order)), make([]Row, len(order))
	costs := make([]profile.Cost, 0, 2*s.columns*len(order))
	own := func(shared []profile.Cost) []profile.Cost {
		costs = append(costs, shared...)
		return slices.Clip(costs[len(costs)-len(shared):])
	}
	for i, n := range order {
		row := &room[i]
		*row = b.describe(s.keys[n])
		row.Self, row.Children = own(s.self(n)), own(s.children(n))
		d.attach(row, s.keys[n])
		rows[i] = row
	}
	return rows
}

// describe returns a row with no costs.
func (b *builder) describe(key rowKey) Row {
	row := b.groups.describe(key.group)
	row.Where = b.wheres.wheres.Values[key.where]
	return row
}
