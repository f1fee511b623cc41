package perf_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
)

func load(t rapid.TB, file *perfdata.File, modules *module.Set) (*perf.Recording, *profile.Profile) {
	recording, err := perf.Replay(context.Background(), file, modules)
	if err != nil {
		t.Fatal(err)
	}
	p, err := recording.Load(context.Background(), source.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return recording, p
}

func each(t rapid.TB, recording *perf.Recording, visit func(*source.Sample)) {
	stream, err := recording.Stream(context.Background())
	if err == nil {
		_, err = stream.Each(func(s *source.Sample) error { visit(s); return nil })
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Like samples come in long runs, which loading takes in bulk. Here everything changes in the
// middle of such runs, and the mappings and names come last in the file, as from another CPU's buffer.
func TestEachSampleLoadsAsItWasWritten(t *testing.T) {
	const start, kernel = 0x10000, 0xffffffff81000000
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 0))
		fixedPeriod := perftest.Clock(0)
		fixedPeriod.SampleType &^= perfdata.SamplePeriod
		r := perftest.New(perftest.Cycles(0), fixedPeriod, perftest.Clock(perfdata.SampleCallchain))
		r.BigEndian = seed%2 == 1
		r.MapKernel(kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
		var want []string
		var totals [3]profile.Cost
		var late [][]byte
		s := perftest.Sample{TID: 1, Mode: perfdata.ModeUser}
		var library, name string
		for i := range 3000 {
			if i == 0 || random.IntN(300) == 0 {
				library = fmt.Sprintf("lib%d.so", i)
				r.Map(perftest.PID, start, 0x1000, 0, "/nowhere/"+library)
				late, r.Records = append(late, r.Records[len(r.Records)-1]), r.Records[:len(r.Records)-1]
			}
			if i == 0 || random.IntN(300) == 0 {
				name = fmt.Sprint("name", i)
			}
			for tid := range int32(2) {
				if name == fmt.Sprint("name", i) {
					r.Comm(perftest.PID, 1+tid, name)
					late, r.Records = append(late, r.Records[len(r.Records)-1]), r.Records[:len(r.Records)-1]
				}
			}
			switch random.IntN(400) {
			case 0, 1:
				s.Event = random.IntN(3)
			case 2:
				s.TID = 3 - s.TID
			case 3:
				s.CPU++
			case 4:
				s.Mode = []perfdata.Mode{perfdata.ModeUser, perfdata.ModeKernel, perfdata.ModeGuestUser}[random.IntN(3)]
			}
			var places string
			s.Period, s.Chain = 1000, []uint64{perfdata.ContextUser}
			if s.Event != 1 {
				s.Period = 1 + random.Uint64N(9)
			}
			for depth := 0; depth == 0 || s.Event == 2 && s.Mode == perfdata.ModeUser && random.IntN(5) > 0; depth++ {
				offset, address, in := 1+random.Uint64N(4), uint64(start), library
				if s.Mode == perfdata.ModeKernel {
					address, in = kernel, "[kernel.kallsyms]"
				}
				if address += offset; s.Mode == perfdata.ModeGuestUser {
					offset, in = address, "[unknown]"
				} else if random.IntN(20) == 0 {
					address += 0x1000
					offset, in = address, "[unknown]"
				}
				places, s.Chain = places+fmt.Sprintf(" %s+%x %v", in, offset, depth > 0), append(s.Chain, address)
			}
			if s.IP = s.Chain[1]; len(s.Chain) == 2 {
				s.Chain = nil
			}
			want = append(want, fmt.Sprint(r.Now, s.Event, s.TID, s.CPU, s.Period, s.Event == 0, " "+name+places))
			totals[s.Event].Add(profile.Cost{Samples: 1, Period: s.Period})
			r.Sample(s)
		}
		r.Records = append(r.Records, late...)

		file, err := perfdata.Open(t.Context(), r.Write(t), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		modules := module.NewSet(module.Options{}, module.Origin{})
		_, p := load(t, file, modules)
		if p.Samples.Len() != len(want) || p.End != r.Now-r.Tick {
			t.Fatalf("seed %d: %d samples until %d", seed, p.Samples.Len(), p.End)
		}
		for i, c := 0, &p.Samples; i < len(want); i++ {
			var places string
			for id := c.Stack[i]; id != profile.NoStack; id = p.Stacks[id].Parent {
				l := p.Locations[p.Stacks[id].Location]
				places += fmt.Sprintf(" %s+%x %v", modules.At(l.Module).Name, uint64(l.Offset), l.IsReturn)
			}
			thread := p.Threads[c.Thread[i]]
			if got := fmt.Sprint(c.Time[i], c.Event[i], thread.TID, c.CPU[i], c.Period[i], c.Exact[i], " "+thread.Name+places); got != want[i] {
				t.Fatalf("seed %d, sample %d:\n got %s\nwant %s", seed, i, got, want[i])
			}
		}
		for event, total := range totals {
			if p.Events[event].Total != total {
				t.Errorf("seed %d: event %d has %v, want %v", seed, event, p.Events[event].Total, total)
			}
		}
	}
}

// Loading has a short cut for most chains, which a stream does not take. A program without
// frame pointers can put any word in one, and the next stack of a thread often starts like the last.
func TestChainsLoadAsTheyStream(t *testing.T) {
	const start = 0x10000
	words := []uint64{start + 1, start + 2, start + 0x1001, start + 0x5000, start + 3, start + 4, 0, perfdata.ContextUser, perfdata.ContextKernel}
	random, r := rand.New(rand.NewPCG(3, 4)), perftest.New(perftest.Clock(perfdata.SampleCallchain))
	r.Map(perftest.PID, start+0x1000, 0x1000, 0, "/nowhere/other.so")
	var returns []uint64
	for i := range 5000 {
		if i%500 == 0 {
			r.Map(perftest.PID, start, 0x1000, 0, fmt.Sprintf("/nowhere/lib%d.so", i))
		}
		returns = returns[random.IntN(len(returns)+1):]
		for range random.IntN(4) {
			returns = append([]uint64{words[random.IntN(1+random.IntN(len(words)))]}, returns...)
		}
		s := perftest.Sample{TID: 1 + random.Int32N(2), Mode: perfdata.ModeUser, IP: words[random.IntN(4)]}
		s.Chain = append([]uint64{perfdata.ContextUser, s.IP}, returns...)
		r.Sample(s)
	}
	file, err := perfdata.Open(t.Context(), r.Write(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	recording, p := load(t, file, module.NewSet(module.Options{}, module.Origin{}))
	row := 0
	each(t, recording, func(s *source.Sample) {
		var loaded, streamed []profile.Location
		for id := p.Samples.Stack[row]; id != profile.NoStack; id = p.Stacks[id].Parent {
			loaded = append(loaded, p.Locations[p.Stacks[id].Location])
		}
		for _, frame := range s.Frames {
			streamed = append(streamed, frame.Location)
		}
		if !slices.Equal(loaded, streamed) {
			t.Fatalf("sample %d loads as %v, and streams as %v", row, loaded, streamed)
		}
		row++
	})
	if row != 5000 {
		t.Errorf("%d samples were streamed", row)
	}
}
