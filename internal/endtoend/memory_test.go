package endtoend

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// dataSource packs a perf_mem_data_src as the kernel's perf_event.h lays it out.
type dataSource struct{ op, level, snoop, lock, tlb, levelNumber, remote, snoopx, blocked, hops uint64 }

func (d dataSource) pack() uint64 {
	return d.op | d.level<<5 | d.snoop<<19 | d.lock<<24 | d.tlb<<26 | d.levelNumber<<33 | d.remote<<37 | d.snoopx<<38 | d.blocked<<40 | d.hops<<43
}

func memoryFixture(t *testing.T) *fixture {
	return load(t, "bfd", perftest.Cycles(perfdata.SampleAddr|perfdata.SampleWeight|perfdata.SampleDataSource))
}

func TestMemorySamplesAreWeighedByLatency(t *testing.T) {
	const load, hit, none, modified, locked, inL1, walked = 2, 2, 2, 16, 2, 8, 32
	near := dataSource{op: load, level: hit, levelNumber: 1, snoop: none, tlb: hit | inL1}
	far := dataSource{op: load, level: hit, levelNumber: 3, remote: 1, snoop: modified, lock: locked, tlb: 4 | walked, blocked: 2}
	f := memoryFixture(t)
	for range 9 {
		f.Sample(perftest.Sample{IP: f.at("first", "."), Period: 1, Weight: 5, DataSource: near.pack()})
	}
	f.Sample(perftest.Sample{IP: f.at("second", "."), Period: 1, Weight: 300, DataSource: far.pack()})
	data := f.write()

	got := rows(t, data, "mem,snoop,tlb,locked,blocked,local_weight", "--mem-mode")
	equal(t, "costs", []uint64{got[0].Self.Samples, got[0].Self.Period, got[1].Self.Samples, got[1].Self.Period}, []uint64{1, 300, 9, 45})
	equal(t, "keys", []structured.Tags{*got[0].Tags, *got[1].Tags}, []structured.Tags{
		{Mem: "Remote L3 hit", Snoop: "HitM", TLB: "Walker miss", Locked: "Yes", Blocked: "Data", LocalWeight: new(uint64(300))},
		{Mem: "L1 hit", Snoop: "None", TLB: "L1 hit", Locked: "No", Blocked: "N/A", LocalWeight: new(uint64(5))},
	})
	equal(t, "the first row by samples", rows(t, data, "sym")[0].Sym, "first")
}

// The values are those on which perf's versions agree: before 6.4 it also printed the old flags of a level beside its number.
func TestDataSourcesReadAsInPerf(t *testing.T) {
	f, random := memoryFixture(t), rand.New(rand.NewPCG(3, 4))
	for range 300 {
		d := dataSource{op: 1 << random.IntN(5), snoop: 1 << random.IntN(5), lock: random.Uint64N(3), tlb: 2<<random.IntN(2) | 8<<random.IntN(4), blocked: 1 << random.IntN(3)}
		if d.level = 2 << random.IntN(2); random.IntN(2) == 0 {
			d.level |= 8 << [...]int{0, 2, 3, 4, 5, 6, 7, 8, 9, 10}[random.IntN(10)]
		} else {
			d.levelNumber = [...]uint64{1, 2, 3, 4, 13, 14}[random.IntN(6)]
		}
		f.Sample(perftest.Sample{IP: f.at("first", "."), DataSource: d.pack()})
	}
	data := f.write()
	t.Setenv("HOME", t.TempDir())
	equal(t, "text", strings.Fields(hotlens(t, "script", "-i", data, "-F", "data_src")), strings.Fields(testenv.Run(t, "", "perf", "script", "-i", data, "-F", "data_src")))
}
