package listing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/query"
)

// arrangeCopies joins the copies of each call site, numbers them, and sets the
// ranges to list: those of all copies, or of the one chosen.
func (t *target) arrangeCopies(chosen int) {
	slices.SortFunc(t.copies, func(a, b inlinedCopy) int {
		return cmp.Or(query.CompareFrames(a.site.host, b.site.host), strings.Compare(a.site.file, b.site.file), cmp.Compare(a.site.line, b.site.line))
	})
	var joined []inlinedCopy
	for _, next := range t.copies {
		if last := len(joined) - 1; last >= 0 && joined[last].site == next.site {
			joined[last].ranges = append(joined[last].ranges, next.ranges...)
		} else {
			joined = append(joined, inlinedCopy{next.site, slices.Clone(next.ranges)})
		}
	}
	t.copies = joined
	for i := range t.copies {
		if t.copies[i].ranges = union(t.copies[i].ranges); chosen == 0 || chosen == i+1 {
			t.ranges = append(t.ranges, t.copies[i].ranges...)
		} else {
			t.copies[i].ranges = nil
		}
	}
	t.ranges = union(t.ranges)
}

// keepCostliestCopies leaves all but some copies out of the listing. That spares the analysis of
// the functions that hold the others, of which a container's accessor has thousands.
func (t *target) keepCostliestCopies(most int) {
	var listed []*inlinedCopy
	for i := range t.copies {
		if t.copies[i].ranges != nil {
			listed = append(listed, &t.copies[i])
		}
	}
	if most <= 0 || len(listed) <= most {
		return
	}
	periodAt := map[addr.ELF]uint64{}
	for _, visit := range t.visits {
		for _, stop := range visit.stops {
			periodAt[stop.address] += visit.costs.At(0).Period
		}
	}
	sampled, periods := slices.Sorted(maps.Keys(periodAt)), map[*inlinedCopy]uint64{}
	for _, c := range listed {
		for _, r := range c.ranges {
			for at, _ := slices.BinarySearch(sampled, r.Start); at < len(sampled) && sampled[at] < r.End; at++ {
				periods[c] += periodAt[sampled[at]]
			}
		}
	}
	slices.SortStableFunc(listed, func(a, b *inlinedCopy) int { return cmp.Compare(periods[b], periods[a]) })
	t.ranges, t.omittedCopies = nil, len(listed)-most
	for _, c := range listed[:most] {
		t.ranges = append(t.ranges, c.ranges...)
	}
	for _, c := range listed[most:] {
		c.ranges = nil
	}
	t.ranges = union(t.ranges)
}

// union returns disjoint ranges in ascending order. A recursive function's copies lie within each other.
func union(ranges []addr.Range) []addr.Range {
	slices.SortFunc(ranges, func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	var disjoint []addr.Range
	for _, r := range ranges {
		if last := len(disjoint) - 1; last >= 0 && r.Start <= disjoint[last].End {
			disjoint[last].End = max(disjoint[last].End, r.End)
		} else {
			disjoint = append(disjoint, r)
		}
	}
	return disjoint
}

func covers(disjoint []addr.Range, a addr.ELF) bool {
	i, _ := slices.BinarySearchFunc(disjoint, a, func(r addr.Range, a addr.ELF) int {
		if r.End <= a {
			return -1
		}
		return 1
	})
	return i < len(disjoint) && disjoint[i].Contains(a)
}

// placeCopies gives each instruction of an inlined function the copy that it
// belongs to: of nested ones, the outermost, so that the copies' costs add up.
func (b *functionBuilder) placeCopies() {
	b.copyOf = make([]*Copy, len(b.Instructions))
	sizes := make([]addr.ELF, len(b.Instructions))
	for i, source := range b.target.copies {
		if source.ranges == nil {
			continue
		}
		placed := &Copy{Number: i + 1, Host: source.site.host, File: source.site.file, Line: source.site.line}
		b.Copies = append(b.Copies, placed)
		var size addr.ELF
		for _, r := range source.ranges {
			size += r.End - r.Start
		}
		for _, r := range source.ranges {
			for at := b.indexOf(r.Start); at >= 0 && at < len(b.Instructions) && b.Instructions[at].Address < r.End; at++ {
				if size > sizes[at] {
					b.copyOf[at], sizes[at] = placed, size
				}
			}
		}
	}
	for i, placed := range b.copyOf {
		if placed != nil && (i == 0 || b.copyOf[i-1] != placed) {
			b.notes(i).Copy = placed
		}
	}
}
