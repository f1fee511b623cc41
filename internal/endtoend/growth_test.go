package endtoend

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// Code in a file that is not there has no names, so each address of it is a row of its own.
const goneCode = 0x40_0000

func recordingOfGoneCode(events int) *perftest.Recording {
	recording := perftest.New(slices.Repeat([]perftest.Event{perftest.Cycles(perfdata.SampleCallchain)}, events)...)
	for i := range recording.Events {
		recording.Events[i].Name = fmt.Sprint("event", i)
	}
	recording.Exec(perftest.PID, "prog")
	recording.Map(perftest.PID, goneCode, 1<<20, 0, "/gone/prog")
	return recording
}

// deepStack has one sample, whose frames all differ.
func deepStack(frames int) *perftest.Recording {
	recording, returns := recordingOfGoneCode(1), make([]uint64, frames-1)
	for i := range returns {
		returns[i] = goneCode + 16*uint64(i+1)
	}
	recording.Stack(1, goneCode, returns...)
	return recording
}

// wideRecording gives each thread of each event some stacks of 10 to 40 frames, out of 400.
func wideRecording(events, threads, stacks int) *perftest.Recording {
	recording, chance := recordingOfGoneCode(events), rand.New(rand.NewPCG(1, 2))
	for thread := range int32(threads) {
		recording.Comm(perftest.PID, perftest.PID+thread, fmt.Sprint("worker", thread))
		for i := range events * stacks {
			var chain []uint64
			for frame, depth := uint64(0), 10+chance.IntN(31); len(chain) < depth; frame = (7*frame + 1 + chance.Uint64N(3)) % 400 {
				chain = append(chain, goneCode+16*frame)
			}
			slices.Reverse(chain)
			recording.Sample(perftest.Sample{Event: i % events, TID: perftest.PID + thread, IP: chain[0], Chain: append([]uint64{perfdata.ContextUser}, chain...)})
		}
	}
	return recording
}

func TestEachFrameOfADeepStackHasTheRestAsItsGraph(t *testing.T) {
	const frames = 300
	var lengths, want []int
	for line := range strings.Lines(hotlens(t, "report", "-q", "-i", deepStack(frames).Write(t))) {
		if strings.Contains(line, "%") {
			lengths, want = append(lengths, 0), append(want, len(want)+1)
		} else if strings.Contains(line, "0x") {
			lengths[len(lengths)-1]++
		}
	}
	slices.Sort(lengths)
	equal(t, "the number of rows", len(lengths), frames)
	equal(t, "the frames of their graphs", lengths, want)
}

// closedPipe takes nothing, and counts the tries.
type closedPipe struct{ writes int }

func (p *closedPipe) Write([]byte) (int, error) {
	p.writes++
	return 0, errors.New("the reader has gone")
}

func TestAReportStopsWhenItsReaderHasGone(t *testing.T) {
	for name, recording := range map[string]*perftest.Recording{"deep": deepStack(4000), "wide": wideRecording(100, 1, 50)} {
		data := recording.Write(t)
		for _, format := range []string{"text", "json", "csv"} {
			var pipe closedPipe
			var errs strings.Builder
			status := cli.Main([]string{"report", "--children", "--format", format, "-i", data}, cli.Streams{In: strings.NewReader(""), Out: &pipe, Err: &errs})
			equal(t, name+" as "+format+": the status and the number of writes", []int{status, pipe.writes}, []int{1, 1})
			matches(t, errs.String(), "the reader has gone")
		}
	}
}

// stopwatch drops what is written, and notes when that began.
type stopwatch struct {
	first time.Time
	bytes int64
}

func (s *stopwatch) Write(text []byte) (int, error) {
	if s.bytes == 0 {
		s.first = time.Now()
	}
	s.bytes += int64(len(text))
	return len(text), nil
}

// BenchmarkLongReports prints the default report of recordings that make it very long.
func BenchmarkLongReports(b *testing.B) {
	for _, c := range []struct {
		name  string
		make  func() *perftest.Recording
		flags string
	}{
		{"600 events", func() *perftest.Recording { return wideRecording(600, 1, 50) }, ""},
		{"600 events as JSON", func() *perftest.Recording { return wideRecording(600, 1, 50) }, "--children -g graph --format json"},
		{"5000 thread names", func() *perftest.Recording { return wideRecording(1, 5000, 20) }, ""},
		{"5000 thread names as CSV", func() *perftest.Recording { return wideRecording(1, 5000, 20) }, "--children --format csv"},
		{"4000 frames", func() *perftest.Recording { return deepStack(4000) }, ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := c.make().Write(b)
			var waited time.Duration
			var out stopwatch
			for b.Loop() {
				out = stopwatch{}
				start := time.Now()
				if cli.Main(append([]string{"report", "-i", data}, strings.Fields(c.flags)...), cli.Streams{In: strings.NewReader(""), Out: &out, Err: io.Discard}) != 0 {
					b.Fatal("the report failed")
				}
				waited += out.first.Sub(start)
			}
			b.ReportMetric(float64(waited.Milliseconds())/float64(b.N), "ms-to-first-row")
			b.ReportMetric(float64(out.bytes)/1e6, "MB-printed")
		})
	}
}

// BenchmarkMissingBinaries should take ten times as long for ten times as many.
func BenchmarkMissingBinaries(b *testing.B) {
	for _, count := range []uint64{4000, 40_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			recording := recordingOfGoneCode(1)
			for i := range count {
				start := 1<<32 + 4096*i
				recording.Map(perftest.PID, start, 4096, 0, fmt.Sprint("/gone/test", i))
				recording.Stack(1, start+16, start+32)
			}
			data := recording.Write(b)
			for b.Loop() {
				hotlens(b, "info", "-i", data)
			}
		})
	}
}

func TestTooManyBinariesAreRefused(t *testing.T) {
	recording := recordingOfGoneCode(1)
	recording.Stack(1, goneCode)
	for i := range uint64(module.MaxModules) {
		recording.Map(perftest.PID, 1<<32+4096*i, 4096, 0, fmt.Sprint("/gone/", i))
	}
	data := recording.Write(t)
	_, stderr, status := attempt("report", "-i", data)
	equal(t, "the status", status, 1)
	matches(t, stderr, "more than 250000 binaries.*HOTLENS_NO_LIMITS=1")
	t.Setenv("HOTLENS_NO_LIMITS", "1")
	matches(t, hotlens(t, "report", "-s", "dso", "-g", "none", "-i", data), `100.00% +prog`)
}

// --top beyond the number of rows changes nothing, but for sorting them all at once.
func TestATableInPagesIsTheWholeTable(t *testing.T) {
	recording := wideRecording(1, 700, 20)
	// The widest name has the least cost, and so is on the last page.
	recording.Comm(perftest.PID, 7, "a_longer_name")
	recording.Sample(perftest.Sample{TID: 7, IP: goneCode, Period: 1, Chain: []uint64{perfdata.ContextUser, goneCode}})
	data := recording.Write(t)
	for _, graph := range []string{"none", "graph,0.18"} {
		paged := hotlens(t, "report", "-g", graph, "-i", data)
		if rows := strings.Count(paged, "[.]"); rows < 150_000 {
			t.Fatalf("%d rows are too few to need pages", rows)
		}
		if paged != hotlens(t, "report", "-g", graph, "--top", "1000000", "-i", data) {
			t.Errorf("with -g %s, the pages differ from the whole table", graph)
		}
	}
}

func TestARowOfTheLastPageBringsItsColumns(t *testing.T) {
	const cycles, instructions, others, elsewhere = 0, 1, 140_000, 0x7e00_0000_0000
	events := []perftest.Event{countedEvent("cycles:pp").ByFramePointers(), countedEvent("instructions:pp").ByFramePointers()}
	f := load(t, "bfd", events...)
	f.Map(perftest.PID, elsewhere, 1<<20, 0, "/gone/library")
	for i := range uint64(others) {
		f.Sample(perftest.Sample{IP: elsewhere + 4*i, Period: 1000, Chain: []uint64{perfdata.ContextUser, elsewhere + 4*i}})
	}
	// The cheapest row alone has enough samples for a rate, and spends its cost in a hidden function.
	hidden, caller := f.at("first", "^add"), f.after("caller", callOf("first"))
	for range 20 {
		for event, period := range []uint64{cycles: 2, instructions: 3} {
			f.Sample(perftest.Sample{Event: event, IP: hidden, Period: period, Chain: []uint64{perfdata.ContextUser, hidden, caller}})
		}
	}
	data, flags := f.Write(t), []string{"--no-children", "--no-inline", "-s", "sym", "--hide", "^first$"}

	rows := decode[structured.Report](t, "report", data, flags...).Events[cycles].Rows
	last := rows[len(rows)-1]
	equal(t, "the last row", []any{len(rows), last.Sym, last.Figures, last.SpentIn[0].Sym}, []any{others + 1, "caller", map[string]float64{"ipc": 1.5}, "first"})
	for _, format := range []string{"text", "csv"} {
		command := slices.Concat([]string{"report", "-g", "none", "-i", data, "--format", format}, flags)
		paged := hotlens(t, command...)
		if paged != hotlens(t, append(command, "--top", "1000000")...) {
			t.Errorf("as %s, the pages differ from the whole table", format)
		}
		if format == "text" {
			matches(t, paged, `(?m)1\.50 +\[\.\] caller +first 100%$`)
		}
	}
}
