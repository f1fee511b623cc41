package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// This file hands out a very long table a page at a time, so that its first rows need
// not wait until all are sorted, and the rows need never be in memory together.

const (
	pageRows = 1 << 13
	// longestWhole is the most rows that are not worth dividing.
	longestWhole = 16 * pageRows
)

// pager has the rows of a table that no page has had yet.
type pager struct {
	*builder
	all      candidates
	details  details
	event    profile.EventID
	sorted   []int32 // the next ones
	unsorted []int32 // those after them
	count    int     // of the whole table's rows
}

// RowCount returns the number of rows on all pages together.
func (t *Table) RowCount() int {
	if t.pager == nil {
		return len(t.Rows)
	}
	return t.pager.count
}

// Pages yields the table, and then the same table with each further page of rows. It can be ranged over once.
func (t *Table) Pages(yield func(*Table) bool) {
	for page := t; yield(page) && t.pager != nil && len(t.pager.sorted)+len(t.pager.unsorted) > 0; {
		page = new(*t)
		t.pager.fill(page)
	}
}

// Specimens returns the first page's rows, and after them enough others, without costs, that every value
// of every key occurs. Columns can be measured by them. Call it before Pages.
func (t *Table) Specimens() []*Row {
	p := t.pager
	if p == nil {
		return t.Rows
	}
	rows := slices.Clone(t.Rows)
	metGroups, metWheres := map[uint64]bool{}, make([]bool, len(p.wheres.wheres.Values))
	for _, numbers := range [...][]int32{p.sorted, p.unsorted} {
		for i, n := range numbers {
			key := p.all.keys[n]
			// The rows of a group are numbered together, which spares the map.
			isNewGroup := (i == 0 || key.group != p.all.keys[numbers[i-1]].group) && !metGroups[key.group]
			if isNewGroup || !metWheres[key.where] {
				metGroups[key.group], metWheres[key.where] = true, true
				rows = append(rows, new(p.describe(key)))
			}
		}
	}
	return rows
}

// fill gives a table the next rows.
func (p *pager) fill(table *Table) {
	if len(p.sorted) == 0 {
		p.sortMore()
	}
	page := p.sorted[:min(len(p.sorted), pageRows)]
	p.sorted = p.sorted[len(page):]
	table.Rows = p.makeRows(p.all.sums, &p.details, page)
	table.graphs = p.planGraphs(p.event, p.all.sums, page)
}

// sortMore takes about a page of rows at first, and then several times as many as have been taken. So there are few passes over the rest.
func (p *pager) sortMore() {
	const growth, sampleSize = 4, 2048
	wanted := max(pageRows, growth*(p.count-len(p.unsorted)))
	if len(p.unsorted) <= 2*wanted {
		p.sorted, p.unsorted = p.unsorted, nil
		p.sort(p.all, p.sorted)
		return
	}
	// A sample shows roughly which row will be the last of those.
	sample, compare := make([]ranked, sampleSize), p.comparison(p.all.sums)
	for i := range sample {
		sample[i] = p.rank(p.all.sums, p.unsorted[i*len(p.unsorted)/sampleSize])
	}
	slices.SortFunc(sample, compare)
	last, rest := sample[wanted*sampleSize/len(p.unsorted)], p.unsorted[:0]
	p.sorted = nil
	for _, n := range p.unsorted {
		// Rows that only their names can order stay together.
		if p.rankOf(p.all.sums, n) >= last.leading && compare(p.rank(p.all.sums, n), last) <= 0 {
			p.sorted = append(p.sorted, n)
		} else {
			rest = append(rest, n)
		}
	}
	p.unsorted = rest
	p.sort(p.all, p.sorted)
}
