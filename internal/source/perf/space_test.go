package perf

import (
	"math/rand/v2"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
)

// TestViewAgreesWithReplayingTheMappings asks in random order, so that the view's cache is tested too.
func TestViewAgreesWithReplayingTheMappings(t *testing.T) {
	const addresses, moments = 40, 60
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		current := &space{}
		var owners [addresses]mapping
		want := map[*space]map[uint64][addresses]mapping{}
		for now := range uint64(moments) {
			switch random.IntN(8) {
			case 0:
				parent := current
				current = &space{}
				current.inherit(parent, now)
				parent.mappings = append(parent.mappings, mapping{end: addresses, since: now + 1, module: 999}) // too late to be inherited
			case 1, 2, 3:
				start := addr.Runtime(random.IntN(addresses))
				m := mapping{start: start, end: min(addresses, start+addr.Runtime(random.IntN(12))), since: now, offset: addr.Offset(random.IntN(99)), module: profile.ModuleID(now + 1)}
				current.mappings = append(current.mappings, m)
				for pc := m.start; pc < m.end; pc++ {
					owners[pc] = m
				}
			}
			if want[current] == nil {
				want[current] = map[uint64][addresses]mapping{}
			}
			want[current][now] = owners
		}
		for s, byTime := range want {
			v := view{space: s}
			for range 200 {
				pc, now := addr.Runtime(random.IntN(addresses)), random.Uint64N(moments)
				owners, alive := byTime[now]
				if !alive {
					continue
				}
				got, m := v.at(pc, now), owners[pc]
				if got.mapped != (m.module != 0) || got.mapped && (got.module != m.module || addr.Offset(pc-got.bias) != addr.Offset(pc-m.start)+m.offset) {
					t.Fatalf("seed %d: address %d at time %d gives %+v, want %+v", seed, pc, now, *got, m)
				}
			}
		}
	}
}
