package object

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// PerfMap is the list of functions that a JIT compiler writes to /tmp/perf-PID.map.
type PerfMap struct {
	// Symbols do not overlap: where the entries do, the later one holds.
	Symbols []Candidate
	reused  []addr.Range // by start, and so by end
}

// ParsePerfMap reads lines of the form "START SIZE name", and skips all others. Names point into text.
func ParsePerfMap(text []byte) *PerfMap {
	var entries []Candidate
	for line := range Lines(text) {
		start, rest, _ := cutHex(line)
		if size, name, ok := cutHex(rest); ok && start+size > start {
			entries = append(entries, Candidate{Name: name, Start: addr.ELF(start), Size: size, Type: elf.STT_FUNC})
		}
	}
	m := &PerfMap{Symbols: entries}
	var furthest Candidate // of the entries so far, the one that ends last
	overlaps := false
	for _, i := range sortedByStart(entries) {
		e := entries[i]
		shared := addr.Range{Start: e.Start, End: min(e.end(), furthest.end())}
		overlaps = overlaps || shared.Start < shared.End
		isRenamed := shared.Start < shared.End && e.Name != furthest.Name
		isKnown := len(m.reused) > 0 && shared.End <= m.reused[len(m.reused)-1].End
		if isRenamed && !isKnown {
			m.reused = append(m.reused, shared)
		}
		if e.end() > furthest.end() {
			furthest = e
		}
	}
	if overlaps {
		m.Symbols = latestParts(entries)
	}
	return m
}

func (c *Candidate) end() addr.ELF { return c.Start + addr.ELF(c.Size) }

// IsReused reports whether the map gives an address more than one name.
func (m *PerfMap) IsReused(a addr.ELF) bool {
	i := sort.Search(len(m.reused), func(i int) bool { return m.reused[i].End > a })
	return i < len(m.reused) && m.reused[i].Contains(a)
}

// latestParts cuts each entry down to the parts that no later one covers.
func latestParts(entries []Candidate) []Candidate {
	bounds := make([]addr.ELF, 0, 2*len(entries))
	for i := range entries {
		bounds = append(bounds, entries[i].Start, entries[i].end())
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)
	// The bounds cut the addresses into pieces, which the entries take, the latest first. As in
	// a union-find structure, following skip from a piece leads to the next one that is still free.
	skip := make([]int, len(bounds))
	for i := range skip {
		skip[i] = i
	}
	free := func(i int) int {
		for ; skip[i] != i; i = skip[i] {
			skip[i] = skip[skip[i]]
		}
		return i
	}
	parts := make([]Candidate, 0, len(entries))
	for _, e := range slices.Backward(entries) {
		first, _ := slices.BinarySearch(bounds, e.Start)
		for i := free(first); bounds[i] < e.end(); i = free(i) {
			part := e
			for part.Start = bounds[i]; bounds[i] < e.end() && skip[i] == i; i++ {
				skip[i] = i + 1
			}
			part.Size = uint64(bounds[i] - part.Start)
			parts = append(parts, part)
		}
	}
	slices.SortFunc(parts, func(a, b Candidate) int { return cmp.Compare(a.Start, b.Start) })
	return parts
}
