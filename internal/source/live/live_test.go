package live_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source/live"
)

// machine plays the recorder of top. Its time passes only when a test says so.
type machine struct {
	*perftest.Recording
	t      *testing.T
	feed   live.Feed
	viewer *explorer.Explorer
}

const codeAt, codeSize = 0x10000, 0x100000

func newMachine(t *testing.T) *machine {
	m := &machine{Recording: perftest.New(perftest.Clock(perfdata.SampleCallchain)), t: t}
	_, _ = m.feed.Write(m.Pipe())
	return m
}

func (m *machine) start(pid int32, name string) {
	m.Fork(pid, pid, 1)
	m.Exec(pid, name)
	m.Map(pid, codeAt, codeSize, 0, "/gone/"+name)
}

func (m *machine) end(pid int32) {
	const recordExit = 4
	m.AddStamped(recordExit, 0, pid, pid, pid, int32(1), pid, int32(1), m.Now)
}

func (m *machine) run(pid int32, samples int, stack ...uint64) {
	for range samples {
		m.Sample(perftest.Sample{PID: pid, IP: stack[0], Chain: append([]uint64{perfdata.ContextUser}, stack...)})
	}
}

// cut ends a second.
func (m *machine) cut() {
	_, _ = m.feed.Write(slices.Concat(m.Records...))
	m.Records, m.Now = nil, m.Now+uint64(time.Second)
	if err := m.feed.Cut(m.t.Context()); err != nil {
		m.t.Fatal(err)
	}
}

// update ends a second, and returns the samples that top then shows for each thread name and binary.
func (m *machine) update() map[string]uint64 {
	m.cut()
	var err error
	if m.viewer == nil {
		if m.viewer, err = explorer.OpenLive(m.t.Context(), &m.feed, live.PerfDecay, explorer.Options{}); err == nil {
			m.t.Cleanup(func() { _ = m.viewer.Close() })
		}
	} else {
		err = m.viewer.Advance(m.t.Context(), true)
	}
	if err != nil {
		m.t.Fatal(err)
	}
	table, err := m.viewer.Table(m.t.Context(), query.Filter{}, report.Options{Keys: report.DefaultKeys()})
	if err != nil {
		m.t.Fatal(err)
	}
	shown := map[string]uint64{}
	for _, row := range table.Rows {
		shown[row.Comm+" "+row.DSO] += row.Self[0].Samples
	}
	return shown
}

func TestOldSamplesFadeAsInPerf(t *testing.T) {
	m := newMachine(t)
	m.start(10, "early")
	m.start(11, "steady")
	m.run(10, 800, codeAt)
	for second := range 70 {
		m.run(11, 100, codeAt)
		shown, kept := m.update(), math.Pow(7.0/8, float64(second))
		if early, steady := uint64(math.Round(800*kept)), uint64(math.Round(800-700*kept)); shown["early early"] != early || shown["steady steady"] != steady {
			t.Fatalf("after %d s: got %v, want %d and %d", second, shown, early, steady)
		}
	}
}

func TestNamesOutliveAPauseOfTheScreen(t *testing.T) {
	m := newMachine(t)
	m.start(10, "first")
	m.run(10, 1, codeAt)
	m.update()
	m.end(10)
	m.cut()
	m.start(10, "second") // the same id again
	m.Fork(11, 11, 10)
	m.cut()
	m.cut()
	m.run(10, 3, codeAt)
	m.run(11, 4, codeAt)
	if shown := m.update(); shown["second second"] != 7 || shown["first first"] != 1 {
		t.Errorf("got %v", shown)
	}
}

func heapInUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// Each second brings a program that never ran before, and stacks that were never seen, as in a long build.
func TestMemoryStaysLevelForAnHour(t *testing.T) {
	const quarter = 15 * 60
	m, random := newMachine(t), rand.New(rand.NewPCG(1, 2))
	m.start(2, "server")
	before := heapInUse()
	var peaks [4]uint64
	for second := range int32(4 * quarter) {
		pid := 100 + second
		m.start(pid, fmt.Sprint("job", second))
		for _, pid := range []int32{2, 2, pid, pid} {
			m.run(pid, 1, codeAt+random.Uint64N(codeSize), codeAt+random.Uint64N(codeSize))
		}
		m.end(pid)
		if shown := m.update(); shown["server server"] == 0 {
			t.Fatalf("after %d s, the server has lost its names: %v", second, shown)
		}
		if second%20 == 0 {
			peaks[second/quarter] = max(peaks[second/quarter], heapInUse()-before)
		}
	}
	t.Logf("the peak of each quarter of an hour, in bytes: %v", peaks)
	if peaks[3] > peaks[0]*11/10 {
		t.Error("the heap grows")
	}
}
