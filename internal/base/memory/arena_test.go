package memory

import (
	"slices"
	"testing"
)

func TestArenaValuesAreZeroAndApart(t *testing.T) {
	var arena Arena[int]
	var all [][]int
	for n := range 1500 {
		values := arena.Make(n % 7 * n)
		if len(values) != n%7*n || slices.Max(append(values, 0)) != 0 {
			t.Fatalf("slice %d is %v", n, values)
		}
		for i := range values {
			values[i] = n
		}
		all = append(all, values)
		if got := *arena.New(-1); got != -1 {
			t.Fatalf("New gave %d", got)
		}
	}
	for n, values := range all {
		if slices.ContainsFunc(values, func(value int) bool { return value != n }) {
			t.Fatalf("slice %d was overwritten", n)
		}
	}
}
