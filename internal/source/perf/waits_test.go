package perf_test

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

const (
	switchedIn   = 0
	switchedOut  = 1 << 13
	preemptedOut = switchedOut | 1<<14
)

// schedule builds a recording of one process's context switches.
type schedule struct {
	*perftest.Recording
	cpuWide bool
}

func newSchedule(cpuWide bool) schedule {
	switches := perftest.Clock(perfdata.SampleCallchain)
	switches.Name, switches.Config = "cs", perfdata.SoftwareContextSwitches
	return schedule{perftest.New(perftest.Clock(0), switches), cpuWide}
}

func (s schedule) turn(time uint64, tid int32, misc uint16) {
	if s.Now = time; s.cpuWide {
		s.AddStamped(15, misc, perftest.PID, tid, int32(77), int32(77))
	} else {
		s.AddStamped(14, misc, perftest.PID, tid)
	}
}

func (s schedule) stack(time uint64, tid int32, ip uint64) {
	s.Now = time
	s.Sample(perftest.Sample{Event: 1, TID: tid, IP: ip, Chain: []uint64{perfdata.ContextUser, ip}})
}

func (s schedule) exit(time uint64, tid int32) {
	s.Now = time
	s.AddStamped(4, 0, perftest.PID, tid, int32(perftest.PID), int32(1), tid, int32(1), time)
}

// cause is what a wait's innermost frame says.
type cause int

const (
	placed cause = iota // it has a stack
	blocked
	preempted
	begunBefore
)

type interval struct {
	TID              int32
	From, Length, IP uint64
	Cause            cause
}

func waitsIn(t rapid.TB, data []byte) (waits []interval, warnings []string) {
	file, err := perfdata.Read(context.Background(), "test", bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	modules := module.NewSet(module.Options{Sealed: fstest.MapFS{}}, module.Origin{})
	recording, p := load(t, file, modules)
	causes := map[string]cause{"[blocked, no stack]": blocked, "[preempted, no stack]": preempted, profile.WaitedBefore: begunBefore}
	var total profile.Cost
	each(t, recording, func(s *source.Sample) {
		if !p.Events[s.Event].IsInterval {
			return
		}
		w := interval{TID: s.Thread.TID, From: s.Time, Length: s.Period, IP: uint64(s.Frames[0].PC)}
		if m := modules.At(s.Frames[0].Module); m.Kind == module.Marker {
			w.Cause = causes[m.Symbols().Symbols[0].Name]
		}
		waits = append(waits, w)
		total.Add(profile.Cost{Samples: 1, Period: s.Period})
	})
	if last := p.Events[len(p.Events)-1]; last.IsInterval && last.Total != total {
		t.Fatalf("the waits load as %v, and stream as %v", last.Total, total)
	}
	slices.SortFunc(waits, func(a, b interval) int { return cmp.Or(cmp.Compare(a.TID, b.TID), cmp.Compare(a.From, b.From)) })
	return waits, p.Header.Warnings
}

func TestWaitsAreTheGapsBetweenSwitches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSchedule(rapid.Bool().Draw(t, "CPU-wide"))
		s.BigEndian = rapid.Bool().Draw(t, "big-endian")
		copies := rapid.IntRange(1, 2).Draw(t, "events that report switches")
		var want []interval
		for tid := int32(1); tid <= 3; tid++ {
			now := uint64(10)
			for range rapid.IntRange(0, 5).Draw(t, "waits") {
				w := interval{TID: tid, From: now + 10, Length: rapid.Uint64Range(10, 1e6).Draw(t, "length")}
				misc := uint16(switchedOut)
				switch w.Cause = cause(rapid.IntRange(0, 2).Draw(t, "cause")); w.Cause {
				case placed:
					w.IP = 0x1000 + now
					s.stack(w.From-1, tid, w.IP)
				case preempted:
					misc = preemptedOut
				}
				for range copies {
					s.turn(w.From, tid, misc)
					s.turn(w.From+w.Length, tid, switchedIn)
				}
				want, now = append(want, w), w.From+w.Length
			}
		}
		s.Records = rapid.Permutation(s.Records).Draw(t, "order") // each CPU has a buffer of its own
		got, _ := waitsIn(t, s.File())
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestWaitsAtTheEdges(t *testing.T) {
	for name, test := range map[string]struct {
		build func(schedule)
		want  []interval
	}{
		"open at the end": {func(s schedule) {
			s.turn(100, 1, switchedOut)
			s.Now = 900
			s.Sample(perftest.Sample{TID: 2})
		}, []interval{{1, 100, 800, 0, blocked}}},
		"open at the start": {func(s schedule) {
			s.Now = 40
			s.Sample(perftest.Sample{TID: 2})
			s.turn(100, 1, switchedIn)
		}, []interval{{1, 40, 60, 0, begunBefore}}},
		"open until the recorder's last word": {func(s schedule) {
			s.turn(100, 1, switchedOut)
			s.turn(900, -1, switchedIn)
		}, []interval{{1, 100, 800, 0, blocked}}},
		"the idle task": {func(s schedule) { s.turn(100, 0, switchedOut); s.turn(200, 0, switchedIn) }, nil},
		"a lost switch in": {func(s schedule) {
			s.stack(99, 1, 0x1000)
			s.turn(100, 1, switchedOut)
			s.stack(499, 1, 0x2000)
			s.turn(500, 1, switchedOut)
			s.turn(600, 1, switchedIn)
		}, []interval{{1, 500, 100, 0x2000, placed}}},
		"an id that is used again": {func(s schedule) {
			s.exit(90, 1)
			s.turn(100, 1, switchedOut)
			s.Now = 400
			s.Fork(perftest.PID, 1, perftest.PID)
			s.turn(500, 1, switchedIn)
			s.turn(600, 1, switchedOut)
			s.turn(650, 1, switchedIn)
		}, []interval{{1, 600, 50, 0, blocked}}},
		"recorded by perf already": {func(s schedule) {
			s.Events[1].Name = "offcpu-time"
			s.turn(100, 1, switchedOut)
			s.turn(200, 1, switchedIn)
		}, nil},
		"for the decoder of a hardware trace": {func(s schedule) {
			s.Add(71, 0, [5]uint64{})
			s.turn(100, 1, switchedOut)
			s.turn(200, 1, switchedIn)
		}, nil},
	} {
		s := newSchedule(true)
		test.build(s)
		if got, _ := waitsIn(t, s.File()); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestAWaitNeedsAPlaceOrACause(t *testing.T) {
	for _, test := range []struct {
		release       string
		stacks, waits bool
	}{{"4.16.3", false, false}, {"4.16.3", true, true}, {"4.17.0", false, true}, {"5.4.0-1", false, true}} {
		s := newSchedule(false)
		if !test.stacks {
			s.Events = s.Events[:1]
		}
		s.Add(80, 0, uint64(4), uint32(8), test.release)
		s.turn(100, 1, switchedOut)
		s.turn(200, 1, switchedIn)
		waits, warnings := waitsIn(t, s.Pipe())
		if (len(waits) > 0) != test.waits || strings.Contains(strings.Join(warnings, ""), "sched:sched_switch") == test.waits {
			t.Errorf("%+v: got %v and the warnings %q", test, waits, warnings)
		}
	}
}

func TestAProfileEndsWithItsLastWait(t *testing.T) {
	s := newSchedule(false)
	s.turn(1000, 1, preemptedOut)
	s.turn(9000, 1, switchedIn)
	file, err := perfdata.Open(t.Context(), s.Write(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, p := load(t, file, module.NewSet(module.Options{}, module.Origin{}))
	e := p.Events[2]
	if e.Name != "offcpu-time" || e.Leader != 2 || e.Unit != profile.Nanoseconds || p.Start != 1000 || p.End != 9000 {
		t.Errorf("got %+v from %d to %d", e, p.Start, p.End)
	}
}

func FuzzWaits(f *testing.F) {
	s := newSchedule(true)
	s.stack(99, 1, 0x1000)
	s.turn(100, 1, switchedOut)
	s.turn(200, 1, switchedIn)
	s.exit(300, 1)
	f.Add(slices.Concat(s.Records...))
	f.Fuzz(func(t *testing.T, records []byte) {
		s := newSchedule(true)
		s.Records = [][]byte{records}
		waitsIn(t, s.Pipe())
	})
}

// The layout is that of perf 6.16. The sample's own fields describe the BPF program that wrote it.
func TestNewerPerfPutsAWaitInTheRawField(t *testing.T) {
	for _, bigEndian := range []bool{false, true} {
		event := perftest.Clock(perfdata.SampleRaw)
		event.Name, event.Config = "offcpu-time", perfdata.SoftwareBPFOutput
		r := perftest.New(event)
		r.BigEndian = bigEndian
		r.Map(7, 0x1000, 0x1000, 0, "/program")
		raw := r.Encode(nil, int32(7), int32(8), uint64(3e9), uint64(3), perfdata.ContextUser, uint64(0x1010), uint64(0x1020), uint32(0))
		r.Sample(perftest.Sample{Mode: perfdata.ModeKernel, IP: 1 << 63, Raw: raw})
		r.Sample(perftest.Sample{Raw: raw[:20]})
		_, p := read(t, r)
		if e := p.Events[0]; e.Total != (profile.Cost{Samples: 1, Period: 3e9}) || !e.HasStacks || len(p.Header.Warnings) != 1 {
			t.Fatalf("got %+v and the warnings %q", e, p.Header.Warnings)
		}
		leaf := p.Stacks[p.Samples.Stack[0]]
		caller := p.Stacks[leaf.Parent]
		if thread := p.Threads[p.Samples.Thread[0]]; thread.PID != 7 || thread.TID != 8 || p.Locations[leaf.Location].Offset != 0x10 || p.Locations[caller.Location].Offset != 0x20 {
			t.Errorf("got %v at %v", thread, p.Locations)
		}
	}
}
