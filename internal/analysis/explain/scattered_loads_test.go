package explain

import (
	"math/rand/v2"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
)

func TestFootprintIsTheSizeOfTheTablesAndNotTheirDistance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		tables, size := 1+random.Uint64N(4), uint64(1)<<(14+random.IntN(14))
		addresses := make([]addr.Runtime, 200+random.IntN(800))
		for i := range addresses {
			addresses[i] = addr.Runtime(random.Uint64N(tables)<<36 + random.Uint64N(size))
		}
		if ratio := footprint(addresses) / float64(tables*size); ratio < 0.7 || ratio > 1.4 || movesSteadily(addresses) {
			t.Errorf("%d tables of %d bytes measure %.2f times their size, or look like a walk", tables, size, ratio)
		}
	}
	if !movesSteadily([]addr.Runtime{10, 20, 30, 40, 5, 15, 25, 35, 45}) {
		t.Error("two walks through one array look random")
	}
}
