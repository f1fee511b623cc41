package object

import (
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// sortedByStart returns the candidates' indices by address, and in their own order
// within one. It is a radix sort: tables have up to a million symbols, and nothing
// can be shown before they are in order.
func sortedByStart(candidates []Candidate) []int32 {
	order, starts := make([]int32, len(candidates)), make([]addr.ELF, len(candidates))
	var differing addr.ELF // the bits that are not the same in all addresses; higher ones need no pass
	for i := range candidates {
		order[i] = int32(i)
		starts[i] = candidates[i].Start
		differing |= starts[i] ^ starts[0]
	}
	if slices.IsSorted(starts) {
		return order
	}
	const digitBits, digits = 11, 1 << 11
	sorted := make([]int32, len(order))
	for shift := 0; shift < bits.Len64(uint64(differing)); shift += digitBits {
		var next [digits + 1]int32
		for _, start := range starts {
			next[start>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, i := range order {
			digit := starts[i] >> shift % digits
			sorted[next[digit]] = i
			next[digit]++
		}
		order, sorted = sorted, order
	}
	return order
}
