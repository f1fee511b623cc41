package parallel

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, size := range []int{0, 1, 4095, 4096, 4097, 20001} {
		items := make([]int, size)
		for i := range items {
			items[i] = random.IntN(size)
		}
		want := slices.Sorted(slices.Values(items))
		if Sort(items, cmp.Compare); !slices.Equal(items, want) {
			t.Errorf("%d items are not in order", size)
		}
	}
}
