package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// candidates are the rows that a table could have, by their numbers in sums.
type candidates struct {
	*sums
	where func(n int32) *Where
	// frames returns those that the row is named after; some may be nil.
	frames func(n int32) [5]*query.Frame
	// compareNames orders two rows of equal cost.
	compareNames func(x, y int32) int
}

func (b *builder) candidatesOf(s *sums) candidates {
	wheres := b.wheres.wheres.Values
	return candidates{
		sums:  s,
		where: func(n int32) *Where { return &wheres[s.keys[n].where] },
		frames: func(n int32) [5]*query.Frame {
			where := &wheres[s.keys[n].where]
			return [5]*query.Frame{where.Symbol, where.Function}
		},
		compareNames: func(x, y int32) int {
			if s.keys[x].group == s.keys[y].group {
				return wheres[s.keys[x].where].compare(&wheres[s.keys[y].where])
			}
			first, second := b.describe(s.keys[x]), b.describe(s.keys[y])
			return compareNames(&first, &second)
		},
	}
}

// choose returns the rows that the options do not rule out.
func (b *builder) choose(table *Table, all candidates) []int32 {
	shown := make([]int32, 0, len(all.keys))
	hasText := func(frame *query.Frame) bool { return frame != nil && strings.Contains(frame.Name(), b.SymbolText) }
	for n := range int32(len(all.keys)) {
		if b.SymbolText == "" {
			shown = append(shown, n)
		} else if frames := all.frames(n); slices.ContainsFunc(frames[:], hasText) {
			shown = append(shown, n)
		}
	}
	for column := 0; b.Relative && column < len(table.Events); column++ {
		total := &table.Events[column].Total
		*total = profile.Cost{}
		for _, n := range shown {
			total.Add(all.self(n)[column])
		}
	}
	if b.Limit > 0 {
		shown = slices.DeleteFunc(shown, func(n int32) bool { return !table.reaches(b.leadingCosts(all.sums, n), b.Limit) })
	}
	return shown
}

// arrange puts the chosen rows in order, and returns as many as are to be shown.
func (b *builder) arrange(all candidates, shown []int32) []int32 {
	if b.Top <= 0 || b.Top >= len(shown) {
		b.sort(all, shown)
		return shown
	}
	// Plain numbers sort far faster than rows, and tell which rows can be among the first.
	ranks := make([]uint64, len(shown))
	for i, n := range shown {
		ranks[i] = b.rankOf(all.sums, n)
	}
	slices.Sort(ranks)
	least := ranks[len(ranks)-b.Top]
	shown = slices.DeleteFunc(shown, func(n int32) bool { return b.rankOf(all.sums, n) < least })
	b.sort(all, shown)
	return shown[:b.Top]
}

// rankOf returns the figure that rows are ordered by, the greatest first.
func (b *builder) rankOf(s *sums, n int32) uint64 {
	switch {
	case b.BySamples:
		return s.self(n)[0].Samples
	case b.ByChildren && b.Children:
		return s.children(n)[0].Period
	}
	return s.self(n)[0].Period
}

// leadingCosts returns the costs that limits and thresholds go by.
func (b *builder) leadingCosts(s *sums, n int32) []profile.Cost {
	if b.Children {
		return s.children(n)
	}
	return s.self(n)
}

// reaches reports whether any of some costs, one for each event, is at least a percentage.
func (t *Table) reaches(costs []profile.Cost, percent float64) bool {
	for i, cost := range costs {
		if query.Percent(cost.Period, t.Events[i].Total.Period) >= percent {
			return true
		}
	}
	return false
}

// ranked is a row with a copy of what decides its place, but for its names. In a table of a
// million rows, looking that up at each comparison would take most of the time.
type ranked struct {
	leading        uint64       // see rankOf
	self, children profile.Cost // of the first event
	thread         int32        // see groups.threadRank
	number         int32
}

func (b *builder) rank(s *sums, n int32) ranked {
	return ranked{b.rankOf(s, n), s.self(n)[0], s.children(n)[0], b.groups.threadRank(s.keys[n].group), n}
}

// comparison returns the order of rows by cost and then by thread.
func (b *builder) comparison(all *sums) func(x, y ranked) int {
	byChildren := b.ByChildren && b.Children
	return func(x, y ranked) int {
		if x.leading != y.leading {
			return cmp.Compare(y.leading, x.leading)
		}
		var self, children int
		if all.columns > 1 {
			self, children = compareCosts(all.self(y.number), all.self(x.number)), compareCosts(all.children(y.number), all.children(x.number))
		} else if x.self != y.self || x.children != y.children {
			self, children = compareCost(y.self, x.self), compareCost(y.children, x.children)
		}
		switch {
		case self == 0 && children == 0:
			return cmp.Compare(x.thread, y.thread)
		case byChildren:
			return cmp.Or(children, -self) // of two with one total, the caller has less of its own, and comes first
		}
		return cmp.Or(self, children)
	}
}

// sort orders rows by cost, and then by name.
func (b *builder) sort(all candidates, rows []int32) {
	ranks, compare := make([]ranked, len(rows)), b.comparison(all.sums)
	for i, n := range rows {
		ranks[i] = b.rank(all.sums, n)
	}
	parallel.Sort(ranks, compare)
	var ties [][]int32
	first := 0
	for i := range ranks {
		rows[i] = ranks[i].number
		if i+1 == len(ranks) || compare(ranks[i], ranks[i+1]) != 0 {
			ties, first = append(ties, rows[first:i+1]), i+1
		}
	}
	// The ties at the end are the longest, so they go first.
	parallel.Each(len(ties), func(_, i int) { b.sortByName(all, ties[len(ties)-1-i]) })
}

// sortByName takes rows of one cost and one thread. It also demangles their names, ahead of the renderer.
func (b *builder) sortByName(all candidates, rows []int32) {
	if b.Top == 0 {
		all.name(rows)
	}
	if len(rows) == 1 {
		return
	}
	// Here too, a copy of what mostly decides spares following several pointers at each comparison.
	type named struct {
		dso, name string
		number    int32
	}
	names, canCopy := make([]named, len(rows)), !b.Keys.Has(CPU) // which comes before any name
	hasSymbols := b.Keys.Has(Symbol, SymbolOffset, SymbolSize, SourceLine)
	for i, n := range rows {
		if names[i].number = n; !canCopy {
			continue
		}
		where := all.where(n)
		leading := where.Function
		if hasSymbols {
			leading = where.Symbol
		}
		if names[i].dso = where.DSO; leading != nil {
			names[i].name = leading.Linked
		}
	}
	slices.SortFunc(names, func(x, y named) int {
		if x.dso != y.dso {
			return strings.Compare(x.dso, y.dso)
		}
		if order := strings.Compare(x.name, y.name); order != 0 {
			return order
		}
		return all.compareNames(x.number, y.number)
	})
	for i := range names {
		rows[i] = names[i].number
	}
}

func (c candidates) name(rows []int32) {
	for _, n := range rows {
		for _, frame := range c.frames(n) {
			if frame != nil {
				frame.Name()
			}
		}
	}
}

func compareNames(x, y *Row) int {
	if x.Who != y.Who {
		return x.Who.compare(y.Who)
	}
	if order := x.Where.compare(&y.Where); order != 0 {
		return order
	}
	return cmp.Or(x.What.compare(&y.What), x.Tags.compare(y.Tags))
}

func (w Who) compare(other Who) int {
	return cmp.Or(strings.Compare(w.Comm, other.Comm), cmp.Compare(w.PID, other.PID), cmp.Compare(w.TID, other.TID), cmp.Compare(w.CPU, other.CPU))
}

func compareCost(x, y profile.Cost) int {
	return cmp.Or(cmp.Compare(x.Period, y.Period), cmp.Compare(x.Samples, y.Samples))
}

func compareCosts(x, y []profile.Cost) int { return slices.CompareFunc(x, y, compareCost) }
