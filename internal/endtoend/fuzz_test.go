package endtoend

import (
	"bytes"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

var damageRounds = flag.Uint("damage", 60, "how many damaged recordings and binaries to try")

// survives runs real queries. Each must give a result, or fail with a message.
func survives(t *testing.T, recording []byte, root string) {
	t.Helper()
	for _, args := range [][]string{
		{"report", "-s", "pid,cpu,sym,srcline,typeoff", "--children", "-g"}, {"annotate", "--code-with-type"}, {"annotate", "mix"},
		{"annotate", "--data-type", "--insn-stat"}, {"script", "-F", "+srcline,+brstack,+data_src"}, {"info"}, {"export", "--format", "folded"},
	} {
		var stderr bytes.Buffer
		status := cli.Main(append(args, "-i", "-", "--symfs", root), cli.Streams{In: bytes.NewReader(recording), Out: io.Discard, Err: &stderr})
		if status != 0 && (status != 1 || stderr.Len() == 0) {
			t.Fatalf("%v: status %d: %s", args, status, &stderr)
		}
	}
}

// rootWith returns a folder for --symfs that holds only /prog.
func rootWith(t testing.TB, binary []byte) string {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "prog"), binary, 0o600); err != nil {
		t.Fatal(err)
	}
	return root
}

func fixtureBytes(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/bin/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// everywhere samples the first 8 KiB of /prog, where every fixture has its code.
func everywhere(step uint64) *perftest.Recording {
	const base, stackPointer, programCounter = 0x400000, 7, 8
	event := perftest.Clock(perfdata.SampleCallchain | perfdata.SampleRegsUser | perfdata.SampleStackUser)
	event.UserRegisters, event.UserStackSize = 1<<stackPointer|1<<programCounter, 32
	r := perftest.New(event)
	r.Exec(perftest.PID, "prog")
	r.Map(perftest.PID, base, 0x2000, 0, "/prog")
	r.MapKernel(1<<63, 0x1000, 1<<63, "[kernel.kallsyms]_text")
	r.Fork(5, 5, perftest.PID)
	for ip := uint64(base + 0x400); ip < base+0x1400; ip += step {
		r.Sample(perftest.Sample{IP: ip, ABI: 2, Registers: []uint64{0x7000, ip}, Stack: r.Encode(nil, uint64(base+0x10f9), uint64(0), uint64(base+0x1370))})
	}
	return r
}

func recordingSeeds() [][]byte {
	r := everywhere(0x1f1)
	seeds := [][]byte{r.File(), r.Pipe()}
	r.Compress(300, true)

	leader := perftest.Cycles(perfdata.SampleRead | perfdata.SampleBranchStack | perfdata.SampleRaw | perfdata.SampleWeight | perfdata.SampleDataSource)
	leader.ReadFormat, leader.BranchSampleType = perfdata.ReadGroup|perfdata.ReadID, perfdata.BranchCallStack
	group := perftest.New(leader, leader)
	group.BigEndian, group.Group, group.BuildIDs["/other"] = true, 2, "abc"
	group.Map(perftest.PID, 0, 0x2000, 0, "/prog")
	group.Sample(perftest.Sample{IP: 0x1090, Counters: []uint64{1, 2}, Branches: [][3]uint64{{0x10f4, 0x1090}}})
	return append(seeds, r.File(), group.File())
}

func binarySeeds(t testing.TB) [][]byte {
	return [][]byte{fixtureBytes(t, "bfd"), fixtureBytes(t, "lld"), fixtureBytes(t, "arm64"), fixtureBytes(t, "types"), fixtureBytes(t, "names"), fixtureBytes(t, "stripped")}
}

func FuzzRecording(f *testing.F) {
	for _, seed := range recordingSeeds() {
		f.Add(seed)
	}
	root := rootWith(f, fixtureBytes(f, "bfd"))
	f.Fuzz(func(t *testing.T, recording []byte) { survives(t, recording, root) })
}

func FuzzBinary(f *testing.F) {
	for _, seed := range binarySeeds(f) {
		f.Add(seed)
	}
	recording := everywhere(13).File()
	f.Fuzz(func(t *testing.T, binary []byte) { survives(t, recording, rootWith(t, binary)) })
}

func damage(random *rand.Rand, seeds [][]byte) []byte {
	data := slices.Clone(seeds[random.IntN(len(seeds))])
	for range 1 + random.IntN(12) {
		// Padding fills much of a binary, and damage there shows nothing.
		at := random.IntN(len(data))
		for tries := 0; data[at] == 0 && tries < 3; tries++ {
			at = random.IntN(len(data))
		}
		data[at] = []byte{0, 0x7f, 0x80, 0xff, byte(random.Uint32())}[random.IntN(5)]
	}
	return data
}

func TestDamagedInputNeverCrashes(t *testing.T) {
	recordings, binaries := recordingSeeds(), binarySeeds(t)
	recording, root := everywhere(13).File(), rootWith(t, binaries[0])
	for seed := range uint64(*damageRounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		survives(t, damage(random, recordings), root)
		survives(t, recording, rootWith(t, damage(random, binaries)))
	}
}
