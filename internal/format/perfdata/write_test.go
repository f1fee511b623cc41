package perfdata_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

// disk is a sink with limited room.
type disk struct {
	data []byte
	room int
}

func (d *disk) WriteAt(p []byte, offset int64) (int, error) {
	end := min(int(offset)+len(p), d.room)
	d.data = append(d.data, make([]byte, max(0, end-len(d.data)))...)
	if n := copy(d.data[offset:], p); n < len(p) {
		return n, syscall.ENOSPC
	}
	return len(p), nil
}

func (d *disk) Truncate(size int64) error {
	d.data = d.data[:size]
	return nil
}

type unobserved struct{}

func (unobserved) Sampled(int32)            {}
func (unobserved) Changed(*perfdata.Change) {}

// writeStacks writes samples whose stack copies are noise, which does not compress, and returns the copies.
func writeStacks(t *testing.T, sink perfdata.Sink, level int) (w *perfdata.Writer, stacks [][]byte) {
	event := perftest.Clock(perfdata.SampleStackUser)
	event.UserStackSize = 8192
	w, err := perfdata.NewWriter(sink, []*perfdata.Request{{Attr: event.Attr, Name: "timer", IDs: []uint64{perftest.IDOf(0)}}}, level, unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	w.Name(perftest.PID, perftest.PID, "worker")
	w.Map(&perfdata.Change{Mode: perfdata.ModeUser, Executable: true, PID: perftest.PID, TID: perftest.PID, Start: 0x1000, Length: 0x1000, Name: "/no/program", BuildID: "12345678"}, 5)
	noise, kernel := rand.NewChaCha8([32]byte{}), perftest.New(event)
	for i := range 200 {
		stack := make([]byte, [...]int{0, 1, 8, 4099, 8191, 8192}[i%6])
		_, _ = noise.Read(stack)
		kernel.Sample(perftest.Sample{IP: 0x1234, Stack: stack})
		if w.Copy(kernel.Records[i]); i%40 == 9 {
			_ = w.EndRound()
		}
		stacks = append(stacks, stack)
	}
	return w, stacks
}

func readStacks(t *testing.T, data []byte) (file *perfdata.File, stacks [][]byte) {
	file, err := perfdata.Read(t.Context(), "written", bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var s perfdata.Sample
	window := file.NewWindow()
	for block := range file.Blocks {
		for r := window.Samples(block); r.Next(&s); {
			stacks = append(stacks, slices.Clone(s.Stack))
		}
		window.Release(block)
	}
	return file, stacks
}

func writtenAbout() *perfdata.Description {
	return &perfdata.Description{PossibleCPUs: 2, Header: perfdata.Header{
		Hostname: "host", Arch: "x86_64", CPUs: 2, CommandLine: []string{"record", "12345678"}, CacheLineSize: 128,
		BuildIDs: []perfdata.BuildID{{Path: "/no/program", ID: "12345678", Mode: perfdata.ModeUser}},
	}}
}

func TestWrittenRecordingsAreReadBack(t *testing.T) {
	for _, level := range []int{0, 1, 19} {
		sink, about := &disk{room: 1 << 30}, writtenAbout()
		w, want := writeStacks(t, sink, level)
		w.Lost(perftest.IDOf(0), 7)
		if cut, err := w.Finish(about); cut != nil || err != nil {
			t.Fatal(cut, err)
		}
		file, got := readStacks(t, sink.data)
		if !slices.EqualFunc(got, want, bytes.Equal) || len(file.Warnings) > 0 {
			t.Errorf("level %d: the stacks differ; warnings: %q", level, file.Warnings)
		}
		if h := file.Header; h.Compressed != (level > 0) || h.CacheLineSize != 128 || !slices.Equal(h.CommandLine, about.CommandLine) || !slices.Equal(h.BuildIDs, about.BuildIDs) {
			t.Errorf("level %d: the header is %+v", level, h)
		}
		if file.Losses.Samples != 7 || file.Events[0].Name != "timer" || file.Changes[0].Name != "worker" || file.Changes[1].BuildID != "12345678" {
			t.Errorf("level %d: got %+v and %+v", level, file.Losses, file.Changes)
		}
		if used := len(slices.Concat(want...)); len(sink.data) > used+100*len(want) || w.Size() != int64(len(sink.data)) {
			t.Errorf("level %d: %d bytes of stacks take %d, and the writer says %d", level, used, len(sink.data), w.Size())
		}
	}
}

func TestPerfReadsPiecesThatDoNotShrink(t *testing.T) {
	sink, path := &disk{room: 1 << 30}, filepath.Join(t.TempDir(), "perf.data")
	w, stacks := writeStacks(t, sink, 1)
	cut, err := w.Finish(writtenAbout())
	if err := errors.Join(cut, err, os.WriteFile(path, sink.data, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", t.TempDir())
	if got := strings.Count(testenv.Run(t, "", "perf", "script", "-i", path, "-F", "comm,ip,dso"), "worker"); got != len(stacks) {
		t.Errorf("perf shows %d samples of %d", got, len(stacks))
	}
}

func TestAFullDiskLeavesAWholeRecording(t *testing.T) {
	for _, level := range []int{0, 1} {
		whole := &disk{room: 1 << 30}
		w, _ := writeStacks(t, whole, level)
		_, _ = w.Finish(writtenAbout())
		for _, room := range []int{100_000, 400_000, len(whole.data) - 1} {
			sink := &disk{room: room}
			w, want := writeStacks(t, sink, level)
			if cut, err := w.Finish(writtenAbout()); !errors.Is(cut, syscall.ENOSPC) || err != nil {
				t.Fatalf("with room for %d: %v, %v", room, cut, err)
			}
			file, got := readStacks(t, sink.data)
			if len(got) == 0 || !slices.EqualFunc(got, want[:len(got)], bytes.Equal) || len(file.Warnings) > 0 || len(file.Header.BuildIDs) != 1 {
				t.Errorf("with room for %d: %d samples, and the warnings %q", room, len(got), file.Warnings)
			}
		}
	}
}

func TestAKilledRecorderLeavesItsSamples(t *testing.T) {
	sink := &disk{room: 1 << 30}
	w, want := writeStacks(t, sink, 1)
	if err := w.EndRound(); err != nil {
		t.Fatal(err)
	}
	if file, got := readStacks(t, sink.data); !file.Header.Cut || len(got) != len(want) {
		t.Errorf("%d samples of %d; cut: %v", len(got), len(want), file.Header.Cut)
	}
}

// writeFrames writes samples that compress well, enough for several frames. Each stack begins with the number of its sample.
func writeFrames(t *testing.T, count int) []byte {
	event := perftest.Clock(perfdata.SampleStackUser)
	event.UserStackSize = 8192
	sink := &disk{room: 1 << 30}
	w, err := perfdata.NewWriter(sink, []*perfdata.Request{{Attr: event.Attr, Name: "timer", IDs: []uint64{perftest.IDOf(0)}}}, 1, unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	w.Name(perftest.PID, perftest.PID, "worker")
	kernel, stack := perftest.New(event), make([]byte, 8000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(stack)
	for i := range count {
		binary.LittleEndian.PutUint32(stack, uint32(i))
		kernel.Sample(perftest.Sample{IP: 0x1234, Stack: stack})
		if w.Copy(kernel.Records[i]); i%100 == 9 {
			_ = w.EndRound()
		}
	}
	if cut, err := w.Finish(writtenAbout()); cut != nil || err != nil {
		t.Fatal(cut, err)
	}
	return sink.data
}

func TestOurCompressedRecordingsNeedNoTemporaryFile(t *testing.T) {
	const count = 5000 // enough for each buffer to be used several times
	data := writeFrames(t, count)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	file, stacks := readStacks(t, data)
	for i, stack := range stacks {
		if int(binary.LittleEndian.Uint32(stack)) != i || !bytes.Equal(stack[4:], stacks[0][4:]) {
			t.Fatalf("sample %d has another's stack", i)
		}
	}
	if len(stacks) != count || len(file.Warnings) > 0 || len(data) > count*8000/100 {
		t.Errorf("%d samples in %d bytes, and the warnings %q", len(stacks), len(data), file.Warnings)
	}
}

// A deferred chain is found by the scan, whose buffers later frames overwrite.
func TestDeferredChainsOutliveTheirFrame(t *testing.T) {
	const count, recordDeferred = 2000, 22
	event, sink := perftest.Cycles(perfdata.SampleCallchain), &disk{room: 1 << 30}
	w, err := perfdata.NewWriter(sink, []*perfdata.Request{{Attr: event.Attr, Name: "cycles", IDs: []uint64{perftest.IDOf(0)}}}, 1, unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	kernel := perftest.New(event)
	for cookie := uint64(1); cookie <= count; cookie++ {
		kernel.Sample(perftest.Sample{Chain: []uint64{perfdata.ContextKernel, 1, perfdata.ContextUserDeferred, cookie}})
		kernel.AddStamped(recordDeferred, 2, 1, 1, cookie, uint64(5000), slices.Repeat([]uint64{cookie}, 5000))
		w.Copy(kernel.Records[0])
		w.Copy(kernel.Records[1])
		kernel.Records = kernel.Records[:0]
	}
	if cut, err := w.Finish(writtenAbout()); cut != nil || err != nil {
		t.Fatal(cut, err)
	}
	samples := samplesOf(read(t, sink.data))
	for i, s := range samples {
		if last := s.Chain[len(s.Chain)-1]; last != uint64(i+1) {
			t.Fatalf("sample %d has the chain of sample %d", i+1, last)
		}
	}
	same(t, "samples", len(samples), count)
}

func TestPerfReadsARecordingOfManyFrames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "perf.data")
	if err := os.WriteFile(path, writeFrames(t, 1000), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", t.TempDir())
	if got := strings.Count(testenv.Run(t, "", "perf", "script", "-i", path, "-F", "comm"), "worker"); got != 1000 {
		t.Errorf("perf shows %d samples of 1000", got)
	}
}

func TestADamagedFrameLosesOnlyItself(t *testing.T) {
	data := writeFrames(t, 1000)
	frames := bytes.SplitAfter(data, []byte("\x28\xb5\x2f\xfd"))
	frames[2][0] = 0xff // the second frame's header
	file, stacks := readStacks(t, data)
	if len(stacks) < 700 || len(stacks) >= 1000 || binary.LittleEndian.Uint32(stacks[len(stacks)-1]) != 999 || len(file.Warnings) != 1 || !file.Header.Cut {
		t.Errorf("%d samples, and the warnings %q", len(stacks), file.Warnings)
	}
}
