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
	numbers map[rowKey]int32
	shown   []*Row // by number; nil for those that are left out
}

func newSums(columns, expected int) *sums {
	return &sums{
		columns: columns, keys: make([]rowKey, 0, expected),
		costs: make([]profile.Cost, 0, 2*columns*expected), numbers: make(map[rowKey]int32, expected),
	}
}

func (s *sums) add(key rowKey) int32 {
	s.keys = append(s.keys, key)
	s.costs = append(s.costs, make([]profile.Cost, 2*s.columns)...)
	return int32(len(s.keys) - 1)
}

// number adds the key if it is new.
func (s *sums) number(key rowKey) int32 {
	n, known := s.numbers[key]
	if !known {
		n = s.add(key)
		s.numbers[key] = n
	}
	return n
}

func (s *sums) self(n int32) []profile.Cost     { return s.costs[2*int(n)*s.columns:][:s.columns] }
func (s *sums) children(n int32) []profile.Cost { return s.costs[(2*int(n)+1)*s.columns:][:s.columns] }

// row returns nil unless the key has a row that is shown.
func (s *sums) row(key rowKey) *Row {
	if n, known := s.numbers[key]; known {
		return s.shown[n]
	}
	return nil
}

func (b *builder) addUp(events []profile.EventID) *sums {
	expected := len(b.self[events[0]])
	if b.Children && b.inclusive != nil {
		// Each worker can have a share of the same key.
		expected = min(len(b.inclusive[events[0]]), len(b.buckets[events[0]])*len(b.wheres.wheres.Values))
	}
	s := newSums(len(events), expected)
	for column, event := range events {
		for _, share := range b.self[event] {
			n := s.number(rowKey{share.Group, share.Key})
			s.self(n)[column] = share.Cost
			if b.inclusive == nil {
				s.children(n)[column] = share.Cost
			}
		}
	}
	for column := 0; b.inclusive != nil && column < len(events); column++ {
		callersGetRows := b.Children && b.view.Events[events[column]].HasStacks
		for _, share := range b.inclusive[events[column]] {
			key := rowKey{share.Group, share.Key}
			if callersGetRows {
				s.children(s.number(key))[column].Add(share.Cost)
			} else if n, known := s.numbers[key]; known {
				s.children(n)[column].Add(share.Cost)
			}
		}
	}
	return s
}

// selfCosts adds up each bucket's stacks by the Where that they end in. The result is by event.
func (b *builder) selfCosts() [][]query.KeyCost {
	ofLocation := make([]int32, len(b.view.Locations))
	for location := range ofLocation {
		ofLocation[location] = b.wheres.self(profile.LocationID(location))
	}
	shares, costs := make([][]query.KeyCost, len(b.view.Events)), make([]profile.Cost, len(b.wheres.wheres.Values))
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
		for _, where := range touched {
			shares[bucket.Event] = append(shares[bucket.Event], query.KeyCost{Group: bucket.Group, Key: where, Cost: costs[where]})
			costs[where] = profile.Cost{}
		}
	}
	return shares
}

// makeRows gives rows to some of the sums. They lie in memory in the order in which a renderer reads them.
func (b *builder) makeRows(s *sums, order []int32) []*Row {
	rows, room := make([]*Row, len(order)), make([]Row, len(order))
	costs := make([]profile.Cost, 0, 2*s.columns*len(order))
	own := func(shared []profile.Cost) []profile.Cost {
		costs = append(costs, shared...)
		return slices.Clip(costs[len(costs)-len(shared):])
	}
	s.shown = make([]*Row, len(s.keys))
	for i, n := range order {
		row := &room[i]
		*row = b.describe(s.keys[n])
		row.Self, row.Children = own(s.self(n)), own(s.children(n))
		rows[i], s.shown[n] = row, row
	}
	return rows
}

// describe returns a row with no costs.
func (b *builder) describe(key rowKey) Row {
	row := b.groups.describe(key.group)
	row.Where = b.wheres.wheres.Values[key.where]
	return row
}
