package perf_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
)

func read(t *testing.T, r *perftest.Recording) (*perf.Recording, *profile.Profile) {
	t.Helper()
	file, err := perfdata.Read(t.Context(), "test", bytes.NewReader(r.File()), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return load(t, file, module.NewSet(module.Options{Sealed: fstest.MapFS{}}, module.Origin{}))
}

func TestTheForkLimitIsToldExactlyWhenMappingsAreLostToIt(t *testing.T) {
	for _, forks := range []int32{1000, 1001} {
		r := perftest.New(perftest.Clock(0))
		r.Map(1, 0x1000, 0x1000, 0, "/program")
		for pid := int32(2); pid <= 1+forks; pid++ {
			r.Fork(pid, pid, pid-1)
			r.Map(pid, 0x9000, 0x1000, 0, "/plugin")
		}
		r.Sample(perftest.Sample{PID: 1 + forks, TID: 1 + forks, IP: 0x1010})
		_, p := read(t, r)
		isLost, isTold := p.Locations[0].Module == module.UnknownUser, p.Header.ForkLimit == 1000
		if want := forks > 1000; isLost != want || isTold != want {
			t.Errorf("%d forks: lost %v, told %v", forks, isLost, isTold)
		}
	}
}

func TestAFloodOfPackedForksIsRefused(t *testing.T) {
	r := perftest.New(perftest.Clock(0))
	r.Fork(2, 2, 1)
	r.Records = [][]byte{bytes.Repeat(slices.Concat(r.Records...), 400_000)}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(r.Pipe()) // into memory
	_ = w.Close()
	if _, err := perfdata.Read(t.Context(), "test", &packed, nil); err == nil || !strings.Contains(err.Error(), "more forks") {
		t.Errorf("got %v", err)
	}
}

func TestAnEndedContextStopsTheWorkAndSpoilsNothing(t *testing.T) {
	r := busyRecording()
	recording, whole := read(t, r)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, opening := perfdata.Read(ended, "test", bytes.NewReader(r.File()), nil)
	_, loading := recording.Load(ended, source.LoadOptions{})
	_, streaming := recording.Stream(ended)
	for _, err := range []error{opening, loading, streaming} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	if again, err := recording.Load(t.Context(), source.LoadOptions{}); err != nil || !slices.Equal(again.Events, whole.Events) {
		t.Errorf("the next load differs: %v", err)
	}
}
