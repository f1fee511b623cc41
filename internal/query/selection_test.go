package query_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

func TestSelectAgreesWithLookingAtEachSample(t *testing.T) {
	type key struct {
		Group uint64
		Stack profile.StackID
	}
	for seed := range uint64(32) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := &profile.Profile{
			Events: make([]profile.Event, 2), Threads: []profile.Thread{{TID: 0}, {TID: 1}, {TID: 2}},
			Stacks: make([]profile.Stack, 9), Samples: profile.NewSamples(5000, false), End: 5000,
		}
		filter, grouping := &query.Filter{}, &query.Grouping{ByThread: []uint64{4, 8, 8}}
		byTime, byCPU, byThread, perSample := seed&1 != 0, seed&2 != 0, seed&4 != 0, seed&8 != 0
		if byTime {
			filter.Times = []query.TimeRange{{From: 700, To: 4100}}
		}
		if byCPU {
			filter.CPUs = []int{0, 2}
		}
		if byThread {
			filter.TIDs = []int32{0, 2}
		}
		if perSample {
			grouping.BySample = func(i int) uint64 { return uint64(i % 2) }
		}
		want, total := map[key]profile.Cost{}, profile.Cost{}
		var event profile.EventID
		var thread profile.ThreadID
		for i, s := 0, &p.Samples; i < s.Len(); i++ {
			if random.IntN(3+int(seed/16)*1500) == 0 {
				event, thread = profile.EventID(random.IntN(2)), profile.ThreadID(random.IntN(3))
			}
			s.Event[i], s.Thread[i], s.Time[i], s.CPU[i] = event, thread, uint64(i), int16(random.IntN(3))
			s.Stack[i], s.Period[i] = profile.StackID(1+random.IntN(8)), random.Uint64N(100)
			if event != 0 || byTime && (i < 700 || i > 4100) || byCPU && s.CPU[i] == 1 {
				continue
			}
			if total.Add(s.Cost(i)); !byThread || thread != 1 {
				k := key{grouping.ByThread[thread], s.Stack[i]}
				if perSample {
					k.Group += uint64(i % 2)
				}
				want[k] = profile.Cost{Samples: want[k].Samples + 1, Period: want[k].Period + s.Period[i]}
			}
		}
		view, err := query.NewSubject(p, module.NewSet(module.Options{}, module.Origin{}), nil).View(t.Context(), *filter)
		if err != nil {
			t.Fatal(err)
		}
		selection := view.Select([]profile.EventID{0}, grouping)
		got := map[key]profile.Cost{}
		for _, bucket := range selection.Buckets {
			for _, weighted := range bucket.Stacks {
				got[key{bucket.Group, weighted.Stack}] = weighted.Cost
			}
		}
		if difference := cmp.Diff(want, got); difference != "" || selection.Totals[0] != total {
			t.Fatalf("seed %d: total %v, want %v\n%s", seed, selection.Totals[0], total, difference)
		}
	}
}
