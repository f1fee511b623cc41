package parallel

import "slices"

// Sort is slices.SortFunc, on two cores if there is enough to sort. compare must be safe for concurrent use.
func Sort[T any](items []T, compare func(a, b T) int) {
	const leastToSplit = 4096
	if len(items) < leastToSplit {
		slices.SortFunc(items, compare)
		return
	}
	left, right := slices.Clone(items[:len(items)/2]), items[len(items)/2:]
	Do(func() { slices.SortFunc(left, compare) }, func() { slices.SortFunc(right, compare) })
	// The merged items never catch up with those of right that are still to be read.
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && compare(right[0], left[0]) < 0 {
			items[i], right = right[0], right[1:]
		} else {
			items[i], left = left[0], left[1:]
		}
	}
}
