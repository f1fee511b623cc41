package explorer_test

import (
	"debug/elf"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/demo"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
)

func openDemo(t *testing.T) *explorer.Explorer {
	t.Helper()
	recording, err := explorer.Open(t.Context(), explorer.Options{Path: demo.Name, Input: demo.Recording(), Files: module.Options{Sealed: demo.Files()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { recording.Close() })
	return recording
}

func TestTreesAddUpToTheirRows(t *testing.T) {
	recording := openDemo(t)
	for _, key := range report.AllKeys() {
		if key.IsTag() {
			continue // the recording has nothing for them to read
		}
		for i, options := range []report.Options{
			{Keys: report.Keys{key}, Children: true},
			{Keys: report.Keys{key}, Children: true},
			{Keys: report.Keys{key, report.Symbol}, Children: true},
			{Keys: report.Keys{key, report.Function}},
		} {
			var filter query.Filter
			filter.NoInline = i == 1
			result, _, err := recording.Report(t.Context(), filter, options)
			if err != nil {
				t.Fatal(err)
			}
			trees, _, err := recording.Trees(t.Context(), filter, options)
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range result.Tables[0].Rows {
				calls := trees.Of(row)
				if calls.SelfCallers.Total != row.Self[0] || options.Children && (calls.Callers.Total != row.Children[0] || calls.Callees.Total != row.Children[0]) {
					t.Errorf("by %s, %s has %v of %v, but its trees have %v, %v and %v", options.Keys, row.Value(key),
						row.Self[0], row.Children[0], calls.SelfCallers.Total, calls.Callers.Total, calls.Callees.Total)
				}
			}
		}
	}
}

func TestAListingAtAPlaceEqualsOneFromAllSamples(t *testing.T) {
	const binary = "../endtoend/testdata/bin/bfd"
	r := perftest.New(perftest.Cycles(perfdata.SampleCallchain), perftest.Clock(perfdata.SampleCallchain))
	r.Group = 2
	bias, random := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000), rand.New(rand.NewPCG(1, 2))
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text := file.Section(".text")
	for range 3000 {
		chain := []uint64{perfdata.ContextUser}
		for range 1 + random.IntN(4) {
			chain = append(chain, bias+text.Addr+random.Uint64N(text.Size))
		}
		r.Sample(perftest.Sample{Event: random.IntN(2), IP: chain[1], Chain: chain, TID: perftest.PID + random.Int32N(2), Period: 1 + random.Uint64N(99)})
	}
	recording, err := explorer.Open(t.Context(), explorer.Options{Path: r.Write(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	compared := 0
	for _, filter := range []query.Filter{{}, {Event: "cpu-clock", TIDs: []int32{perftest.PID}}, {Times: []query.TimeRange{{Relative: true, FromShare: 0.2, ToShare: 0.7}}}} {
		options := listing.Options{Grouped: true, Source: true, Types: true}
		for i, count := 0, 1; i < count; i++ {
			want, _, err := recording.Code(t.Context(), filter, explorer.CodeRequest{Options: options, Index: i})
			if err != nil {
				t.Fatal(err)
			}
			got, _, err := recording.Code(t.Context(), filter, explorer.CodeRequest{Options: options, Spot: listing.SpotOf(want.Frame)})
			if err != nil {
				t.Fatal(err)
			}
			got.Warnings, count = nil, want.Listing.Len() // only a function that is asked for is warned of
			if compared++; !reflect.DeepEqual(got.Listing.Events, want.Listing.Events) || !reflect.DeepEqual(got.Function, want.Function) {
				t.Errorf("%s differs under %+v", want.Frame.Name(), filter)
			}
		}
	}
	if compared < 30 {
		t.Errorf("only %d listings were compared", compared)
	}
}
