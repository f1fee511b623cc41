package symname

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns up to limit of the names that someone who typed wanted may have meant, best first.
func Nearest(wanted string, known []string, limit int) []string {
	type scored struct {
		name  string
		score int
	}
	lower := strings.ToLower(wanted)
	tolerance := 1 + len(lower)/4 // one slip, and another for every four letters
	var near []scored
	for _, name := range known {
		candidate := strings.ToLower(name)
		score := min(editDistance(lower, candidate, tolerance), editDistance(lower, Unqualified(candidate), tolerance))
		switch {
		case score <= tolerance:
			near = append(near, scored{name, score})
		case len(lower) > 2 && strings.Contains(candidate, lower):
			near = append(near, scored{name, tolerance + len(candidate) - len(lower)})
		}
	}
	slices.SortFunc(near, func(a, b scored) int { return cmp.Or(a.score-b.score, cmp.Compare(a.name, b.name)) })
	near = slices.Compact(near)
	result := make([]string, min(limit, len(near)))
	for i := range result {
		result[i] = near[i].name
	}
	return result
}

// editDistance is Levenshtein's distance, or some number above limit if it exceeds that.
func editDistance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal, row[j+1] = row[j+1], min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
