package input_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	proto "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/profile"
)

func encoded(p *proto.Profile) []byte {
	var out bytes.Buffer
	_ = p.WriteUncompressed(&out) // into memory
	return out.Bytes()
}

// cpuProfile has main call work, into which add is inlined, and code with no name in a library.
func cpuProfile() *proto.Profile {
	program := &proto.Mapping{ID: 1, Start: 0x400000, Limit: 0x500000, File: "/srv/app", BuildID: "abcd"}
	library := &proto.Mapping{ID: 2, Start: 0x7000, Limit: 0x8000, Offset: 0x2000, File: "/lib/libz.so"}
	main, work, add := &proto.Function{ID: 1, Name: "main", Filename: "m.go"}, &proto.Function{ID: 2, Name: "work", Filename: "m.go"}, &proto.Function{ID: 3, Name: "add", Filename: "a.go"}
	inMain := &proto.Location{ID: 1, Mapping: program, Address: 0x400010, Line: []proto.Line{{Function: main, Line: 5}}}
	inWork := &proto.Location{ID: 2, Mapping: program, Address: 0x400020, Line: []proto.Line{{Function: add, Line: 2}, {Function: work, Line: 9}}}
	inLibrary := &proto.Location{ID: 3, Mapping: library, Address: 0x7010}
	return &proto.Profile{
		SampleType: []*proto.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "microseconds"}},
		PeriodType: &proto.ValueType{Type: "cpu", Unit: "microseconds"}, Period: 10, TimeNanos: 5e9, DurationNanos: 2e9,
		Mapping: []*proto.Mapping{program, library}, Function: []*proto.Function{main, work, add}, Location: []*proto.Location{inMain, inWork, inLibrary},
		Sample: []*proto.Sample{
			{Location: []*proto.Location{inWork, inMain}, Value: []int64{3, 30}, Label: map[string][]string{"route": {"/a"}}, NumLabel: map[string][]int64{"id": {7}}},
			{Location: []*proto.Location{inLibrary, inMain}, Value: []int64{1, 10}},
			{Value: []int64{2, 20}},
		},
	}
}

// heapProfile has what Go writes for 4 samples of 64 bytes, none of them still in use.
func heapProfile() *proto.Profile {
	const rate = 512 << 10
	p, objects := cpuProfile(), int64(4/(1-math.Exp(-64.0/rate)))
	p.PeriodType, p.Period, p.DefaultSampleType = &proto.ValueType{Type: "space", Unit: "bytes"}, rate, "alloc_space"
	p.SampleType = []*proto.ValueType{
		{Type: "alloc_objects", Unit: "count"}, {Type: "alloc_space", Unit: "bytes"}, {Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"},
	}
	p.Sample = []*proto.Sample{{Location: p.Location[:1], Value: []int64{objects, 64 * objects, 0, 0}}}
	return p
}

func TestAPprofProfileNamesItsOwnCode(t *testing.T) {
	plain := encoded(cpuProfile())
	for _, inputs := range [][][]byte{{plain}, {gzipped(plain)}, {bundled(t, plain)}, {plain, plain}, {bundled(t, plain), plain}} {
		want, copies := costs{}, uint64(len(inputs))
		for stack, count := range map[string]uint64{"main@m.go:5;work@m.go:9;add@a.go:2 [{id 7} {route /a}]": 3, "main@m.go:5;libz.so+2010": 1, "[no stack]": 2} {
			want["samples "+stack] = counted(copies * count)
			want["cpu "+stack] = profile.Cost{Samples: copies * count, Period: copies * count * 10_000}
		}
		wantCosts(t, want, inputs...)
	}
}

func TestTheDefaultSampleTypeComesFirstAndKeepsItsUnit(t *testing.T) {
	type event struct {
		name         string
		unit         profile.Unit
		countsOthers bool
	}
	for p, want := range map[*proto.Profile][]event{
		cpuProfile():  {{"cpu", profile.Nanoseconds, false}, {"samples", profile.Count, true}},
		heapProfile(): {{"alloc_space", profile.Bytes, false}, {name: "alloc_objects"}, {name: "inuse_objects"}, {"inuse_space", profile.Bytes, false}},
	} {
		for _, data := range [][]byte{encoded(p), bundled(t, encoded(p))} {
			opened, err := open(data)
			if err != nil {
				t.Fatal(err)
			}
			var got []event
			for _, e := range opened.Describe().Events {
				got = append(got, event{e.Name, e.Unit, e.IsRedundant})
			}
			if h := opened.Describe().Header; !slices.Equal(got, want) || !h.Date.Equal(time.Unix(7, 0)) || h.Duration != 2*time.Second || h.Format != profile.Pprof {
				t.Errorf("got %v and %+v, want %v", got, h, want)
			}
			opened.Close()
		}
	}
}

func TestAHeapProfileCountsTheSamplesThatWereReallyTaken(t *testing.T) {
	p := heapProfile()
	objects := uint64(p.Sample[0].Value[0])
	wantCosts(t, costs{"alloc_objects main@m.go:5": {Samples: 4, Period: objects}, "alloc_space main@m.go:5": {Samples: 4, Period: 64 * objects}}, encoded(p))
}

func TestBadPprofProfilesAreRefused(t *testing.T) {
	changed := func(change func(*proto.Profile)) []byte {
		p := cpuProfile()
		change(p)
		return encoded(p)
	}
	whole := encoded(cpuProfile())
	wantRefusal(t, whole[:len(whole)/2], "damaged pprof profile")
	wantRefusal(t, gzipped(whole)[:len(gzipped(whole))-6], "cut or damaged")
	wantRefusal(t, changed(func(p *proto.Profile) { p.Sample[0].Value[1] = -5 }), "negative values")
	wantRefusal(t, changed(func(p *proto.Profile) { p.Sample[0].Value[1] = math.MaxInt64 }), "add up to more than")
	wantRefusal(t, changed(func(p *proto.Profile) { p.Sample[0].Value = nil }), "damaged pprof profile")
	wantRefusal(t, changed(func(p *proto.Profile) { p.Location = p.Location[1:] }), "damaged pprof profile")
	wantRefusal(t, changed(func(p *proto.Profile) {
		p.Function[0].Name = strings.Repeat("x", 100_000)
		p.Location[0].Line = slices.Repeat(p.Location[0].Line, 4000)
	}), "repeats longer names")
	wantRefusal(t, append(whole, bytes.Repeat([]byte{0x12, 0}, 4_000_001)...), "beyond the limit")
}

// The names and units are those that perf_to_profile and simpleperf's pprof_proto_generator.py write.
func TestConvertedRecordingsKeepTheirNumberOfSamples(t *testing.T) {
	for _, types := range [][]*proto.ValueType{
		{{Type: "cycles_sample", Unit: "count"}, {Type: "cycles_event", Unit: "count"}},
		{{Type: "cpu-cycles_samples", Unit: "samples"}, {Type: "cpu-cycles", Unit: "count"}},
		{{Type: "cpu-clock_samples", Unit: "samples"}, {Type: "cpu-clock", Unit: "nanoseconds"}},
	} {
		p := cpuProfile()
		p.SampleType, p.PeriodType, p.Period = types, nil, 0
		p.Sample = []*proto.Sample{{Location: p.Location[:1], Value: []int64{3, 750_000}}}
		wantCosts(t, costs{types[0].Type + " main@m.go:5": counted(3), types[1].Type + " main@m.go:5": {Samples: 3, Period: 750_000}}, encoded(p))
	}
}

func TestAnEventIsShownIfAnyMergedInputShowsIt(t *testing.T) {
	cpu, stacks := encoded(cpuProfile()), []byte(cleanStacks)
	for _, inputs := range [][][]byte{{cpu, stacks}, {stacks, cpu}} {
		opened, err := open(inputs...)
		if err != nil {
			t.Fatal(err)
		}
		if events := opened.Describe().Events; slices.ContainsFunc(events, func(e profile.Event) bool { return e.IsRedundant }) {
			t.Errorf("the samples of the folded stacks are hidden in %+v", events)
		}
		opened.Close()
	}
}
