package perfdata_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

func read(t testing.TB, data []byte) *perfdata.File {
	t.Helper()
	file, err := perfdata.Read(t.Context(), "input", bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func words(file *perfdata.File, data []byte) (values []uint64) {
	for word := range slices.Chunk(data, 8) {
		values = append(values, file.Order.U64(word))
	}
	return values
}

// samplesOf turns the samples back into what the builder takes.
func samplesOf(file *perfdata.File) (samples []perftest.Sample) {
	for block := range file.Blocks {
		var s perfdata.Sample
		for reader := file.NewWindow().Samples(block); reader.Next(&s); {
			sample := perftest.Sample{
				Event: s.Event.Index, Mode: s.Mode, PID: s.PID, TID: s.TID, CPU: uint32(s.CPU), IP: uint64(s.IP), Address: uint64(s.Address), Period: s.Period,
				Chain: slices.Concat(words(file, s.Chain), words(file, s.DeferredChain)), Raw: slices.Clone(s.Raw), ABI: s.RegistersABI,
				Registers: words(file, s.Registers), Stack: slices.Clone(s.Stack), Weight: s.Weight, DataSource: s.DataSource,
			}
			for entry := range slices.Chunk(s.Branches, perfdata.BranchSize) {
				sample.Branches = append(sample.Branches, [3]uint64(words(file, entry)))
			}
			samples = append(samples, sample)
		}
	}
	return samples
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func warns(t testing.TB, file *perfdata.File, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(file.Warnings, "\n"), text) {
		t.Errorf("no warning says %q: %q", text, file.Warnings)
	}
}

// randomRecording has events whose samples differ in their fields.
func randomRecording(random *rand.Rand, count int) (*perftest.Recording, []perftest.Sample) {
	r := perftest.New()
	r.BigEndian = random.IntN(2) == 0
	for i := range 1 + random.IntN(3) {
		const optional = perfdata.SampleAddr | perfdata.SampleCallchain | perfdata.SampleID | perfdata.SampleStreamID | perfdata.SampleRaw |
			perfdata.SampleBranchStack | perfdata.SampleRegsUser | perfdata.SampleStackUser | perfdata.SampleWeight | perfdata.SampleDataSource
		event := perftest.Cycles(perfdata.SampleType(random.Uint64()) & optional)
		event.Name, event.UserRegisters, event.UserStackSize = fmt.Sprint("event", i), 0b1011, 64
		event.BranchSampleType = random.Uint64() & (perfdata.BranchHWIndex | perfdata.BranchCounters)
		r.Events = append(r.Events, event)
	}
	var samples []perftest.Sample
	for range count {
		s := perftest.Sample{Event: random.IntN(len(r.Events)), Mode: perfdata.ModeKernel, PID: 1 + random.Int32N(9), TID: 20, CPU: random.Uint32N(8), IP: random.Uint64(), Period: 1 + random.Uint64N(99)}
		has := r.Events[s.Event].SampleType.Has
		if has(perfdata.SampleAddr) {
			s.Address = random.Uint64()
		}
		if has(perfdata.SampleCallchain) {
			s.Chain = []uint64{perfdata.ContextKernel, s.IP, 5}[:1+random.IntN(3)]
		}
		if has(perfdata.SampleRaw) {
			s.Raw = []byte("twelve bytes")
		}
		if has(perfdata.SampleBranchStack) {
			s.Branches = [][3]uint64{{1, 2, 3}, {4, 5, 6}}[:1+random.IntN(2)]
		}
		if has(perfdata.SampleRegsUser) && random.IntN(4) > 0 {
			s.ABI, s.Registers = perfdata.RegistersABI64, []uint64{7, 8, 9}
		}
		if has(perfdata.SampleStackUser) {
			s.Stack = bytes.Repeat([]byte{0xab}, 1+random.IntN(64))
		}
		if has(perfdata.SampleWeight) {
			s.Weight = random.Uint64()
		}
		if has(perfdata.SampleDataSource) {
			s.DataSource = random.Uint64()
		}
		r.Comm(s.PID, s.TID, "name")
		r.Sample(s)
		samples = append(samples, s)
	}
	return r, samples
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

func TestEveryContainerGivesBackItsSamples(t *testing.T) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, want := randomRecording(random, 30)
		containers := map[string][]byte{"file": r.File(), "pipe": r.Pipe(), "gzip": gzipped(r.File()), "zstd": encoder.EncodeAll(r.Pipe(), nil)}
		r.Compress(1+random.IntN(700), seed%2 == 0)
		containers["-z"], containers["-z into a pipe"] = r.File(), r.Pipe()
		for name, data := range containers {
			file, what := read(t, data), fmt.Sprint("seed ", seed, ", ", name)
			same(t, what, samplesOf(file), want)
			same(t, what+": warnings", file.Warnings, nil)
			last := len(r.Events) - 1
			same(t, what+": attribute", file.Events[last].Attr, r.Events[last].Attr)
			same(t, what+": names", []string{file.Events[last].Name, file.Header.Arch, file.Changes[1].Name}, []string{r.Events[last].Name, "x86_64", "name"})
			same(t, what+": the time of a change", file.Changes[1].Time, 3000)
		}
	}
}

func TestLargeStreamIsSpooledAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	event := perftest.Cycles(perfdata.SampleStackUser)
	event.UserStackSize = 60000
	r := perftest.New(event)
	r.Sample(perftest.Sample{IP: 1, Stack: []byte{1}})
	r.Records = slices.Repeat(r.Records, 400)
	pipe := r.Pipe()
	same(t, "samples", len(samplesOf(read(t, pipe))), 400)
	left, _ := os.ReadDir(folder)
	same(t, "files left", len(left), 0)

	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	if _, err := perfdata.Read(t.Context(), "input", bytes.NewReader(pipe), nil); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("with nowhere to spool: %v", err)
	}
}

func TestThreadsDirectory(t *testing.T) {
	r, want := randomRecording(rand.New(rand.NewPCG(1, 0)), 30)
	folder, records := t.TempDir(), r.Records
	write := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r.Records = records[:20]
	write("data", r.File())
	write("data.2", slices.Concat(records[20:40]...))
	r.Records = records[40:]
	r.Compress(100, false)
	write("data.10", slices.Concat(r.Records...))
	write("data.0", nil)
	file, err := perfdata.Open(t.Context(), folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	same(t, "samples", samplesOf(file), want)
}

func TestCutRecordingGivesItsWholeSamplesAndAWarning(t *testing.T) {
	r, all := randomRecording(rand.New(rand.NewPCG(2, 0)), 6)
	for name, whole := range map[string][]byte{"file": r.File(), "pipe": r.Pipe()} {
		first := bytes.Index(whole, r.Records[0])
		for size := range first + len(slices.Concat(r.Records...)) {
			file, err := perfdata.Read(t.Context(), "input", bytes.NewReader(whole[:size]), nil)
			if err != nil {
				if size >= first {
					t.Fatalf("%s cut at %d: %v", name, size, err)
				}
				continue
			}
			end, count := first, 0
			for end+len(r.Records[count]) <= size {
				end, count = end+len(r.Records[count]), count+1
			}
			same(t, fmt.Sprint(name, " cut at ", size), len(samplesOf(file)), len(all[:count/2]))
			// A pipe that ends between records cannot be told from a whole one.
			if name == "file" || size > end {
				warns(t, file, "cut")
			}
			if name == "file" {
				warns(t, file, "some binaries may not be checked")
			}
		}
	}
}

func TestKilledRecordingHasNoSizeAndNoFeatures(t *testing.T) {
	r := perftest.New(perftest.Clock(0))
	r.Stack(3, 0x1000)
	whole := r.File()
	killed := whole[:bytes.Index(whole, r.Records[2])+len(r.Records[2])]
	clear(killed[48:56])
	file := read(t, killed)
	same(t, "samples", len(samplesOf(file)), 3)
	same(t, "the name from the attribute", file.Events[0].Name, "cpu-clock:HG")
	warns(t, file, "perf record was killed")
}

func TestDamagedHeaderIsAnError(t *testing.T) {
	r := perftest.New(perftest.Clock(0))
	r.Stack(1, 0x1000)
	for name, offset := range map[string]int{"attribute size": 16, "attribute table's offset": 24, "attribute table's size": 32, "records' offset": 40} {
		data := r.File()
		data[offset+4] = 0xc0
		if _, err := perfdata.Read(t.Context(), "input", bytes.NewReader(data), nil); err == nil || !strings.Contains(err.Error(), "record again") {
			t.Errorf("a huge %s: %v", name, err)
		}
	}
}

func TestRecordsThatAreNotSamples(t *testing.T) {
	r := perftest.New(perftest.Clock(0))
	r.Stack(1, 1)
	r.Add(71, 0, uint64(24), [32]byte{}) // AUXTRACE, whose payload lies beyond its size
	r.Records = append(r.Records, bytes.Repeat([]byte{9, 0, 0, 0, 0, 0, 8, 0}, 3))
	r.Add(32775, 0, uint64(0))
	r.Add(84, 0, uint64(0))
	r.AddStamped(2, 0, 1, 1, uint64(0), uint64(7))
	r.AddStamped(13, 0, 1, 1, uint64(5))
	r.AddStamped(10, 2|1<<14, 1, 1, int32(1), int32(1), uint64(0x1000), uint64(0x2000), uint64(0), [24]byte{3, 0, 0, 0, 'a', 'b', 'c', 'x'}, uint64(0), "/bin/x")
	r.Stack(1, 2)
	file := read(t, append(r.Pipe(), "[ perf record: Woken up 1 times to write data ]\n"...))
	same(t, "samples", len(samplesOf(file)), 2)
	same(t, "losses are never added up", file.Losses, perfdata.Losses{Records: 7, Samples: 5})
	same(t, "the build id in a mapping", file.Changes[0].BuildID, "abc")
	warns(t, file, "(1 of type 32775)")
	warns(t, file, "hardware trace")
	warns(t, file, "bytes of text")
}

func TestGroupReadGivesASampleForEachCounterThatMoved(t *testing.T) {
	leader := perftest.Cycles(perfdata.SampleRead)
	leader.ReadFormat = perfdata.ReadGroup | perfdata.ReadID | perfdata.ReadTimeEnabled | perfdata.ReadLost
	r := perftest.New(leader, leader, leader)
	for _, counters := range [][]uint64{{10, 5, 0}, {30, 5, 1}, {30, 5, 1}, {31, 9, 3}} {
		r.Sample(perftest.Sample{Counters: counters})
	}
	file := read(t, r.File())
	var got [][2]uint64
	for _, s := range samplesOf(file) {
		got = append(got, [2]uint64{uint64(s.Event), s.Period})
	}
	same(t, "events and periods", got, [][2]uint64{{0, 10}, {1, 5}, {0, 20}, {2, 1}, {0, 1}, {1, 4}, {2, 2}})
	same(t, "the block's count", file.Blocks[0].Samples, len(got))
}

func TestFixedPeriodStandsInForAMissingOne(t *testing.T) {
	event := perftest.Clock(0)
	event.SampleType &^= perfdata.SamplePeriod
	r := perftest.New(event)
	r.Sample(perftest.Sample{Period: 5})
	same(t, "period", samplesOf(read(t, r.File()))[0].Period, event.Period)
}

func TestDeferredChainsJoinTheirSamples(t *testing.T) {
	r := perftest.New(perftest.Cycles(perfdata.SampleCallchain))
	for _, cookie := range []uint64{77, 77, 78} {
		r.Sample(perftest.Sample{Chain: []uint64{perfdata.ContextKernel, 1, perfdata.ContextUserDeferred, cookie}})
	}
	r.AddStamped(22, 2, 1, 1, uint64(77), uint64(2), []uint64{2, 3})
	var got [][]uint64
	for _, s := range samplesOf(read(t, r.File())) {
		got = append(got, s.Chain[1:])
	}
	same(t, "chains", got, [][]uint64{{1, 2, 3}, {1, 2, 3}, {1}})
}

func TestVectorRegistersAreSkipped(t *testing.T) {
	event := perftest.Cycles(perfdata.SampleRegsUser | perfdata.SampleWeight)
	event.UserRegisters = 0b11
	r := perftest.New(event)
	r.Sample(perftest.Sample{ABI: 2 | 4, Registers: []uint64{7, 8, 2, 2, 1, 1, 0, 0, 0, 0, 0}, Weight: 99})
	s := samplesOf(read(t, r.File()))[0]
	same(t, "registers and what follows", append(s.Registers, s.ABI, s.Weight), []uint64{7, 8, 2, 99})
}

// The names are those that `perf evlist` prints for these attributes.
func TestNamesFromAttributes(t *testing.T) {
	const host = perfdata.FlagExcludeGuest
	for want, attr := range map[string]perfdata.Attr{
		"cycles":                {Flags: host},
		"cycles:HG":             {},
		"instructions:ppH":      {Config: 1, Flags: host | perfdata.WithPrecision(2)},
		"page-faults:u":         {Type: perfdata.TypeSoftware, Config: 2, Flags: perfdata.FlagExcludeKernel | perfdata.FlagExcludeHypervisor},
		"L1-dcache-load-misses": {Type: perfdata.TypeCache, Config: 1 << 16, Flags: host},
		"LLC-stores":            {Type: perfdata.TypeCache, Config: 2 | 1<<8, Flags: host},
	} {
		same(t, "name", attr.DefaultName(), want)
	}
}

func TestTracepointPayload(t *testing.T) {
	r := perftest.New(perftest.Event{Attr: perfdata.Attr{Type: perfdata.TypeTracepoint, Config: 316, SampleType: perfdata.SampleRaw}})
	format := "name: wake\nID: 316\nformat:\n\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n" +
		"\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;\n\tfield:short prio;\toffset:8;\tsize:2;\tsigned:1;\n" +
		"\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;\n\tfield:long gone;\toffset:90;\tsize:8;\tsigned:1;\n"
	tracing := r.Encode(nil, []byte("\x17\x08\x44tracing0.6\x00\x00\x08"), uint32(4096), []byte("header_page\x00"), uint64(0), []byte("header_event\x00"), uint64(0),
		uint32(0), uint32(1), []byte("sched\x00"), uint32(1), uint64(len(format)), []byte(format))
	tracing = append(tracing, make([]byte, -len(tracing)&7)...)
	r.Add(66, 0, uint32(len(tracing)), uint32(0))
	r.Records = append(r.Records, tracing)
	r.Sample(perftest.Sample{Raw: r.Encode(nil, int32(1), []byte("sh\x00\x00"), int16(-5), int16(0), uint32(3<<16|16), []byte("/x\x00"))})
	file := read(t, r.Pipe())
	same(t, "name", file.Events[0].Name, "sched:wake")
	same(t, "payload", string(file.Events[0].Format.AppendPayload(nil, samplesOf(file)[0].Raw, file.Order)), "comm=sh prio=-5 path=/x gone=?")
}
