package endtoend

import (
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// countedEvent returns a hardware event by its name, with the kernel's number for it.
func countedEvent(name string) perftest.Event {
	event := perftest.Cycles(0)
	event.Name, event.Config = name, map[string]uint64{"instructions:pp": 1, "instructions:upp": 1, "cache-misses:pp": 3, "branches:pp": 4, "branch-misses:pp": 5}[name]
	return event
}

// count adds samples of one event that stand for a number of its occurrences.
func (f *fixture) count(event int, ip uint64, samples int, occurrences uint64) {
	for range samples {
		f.Sample(perftest.Sample{Event: event, IP: ip, Period: occurrences / uint64(samples)})
	}
}

func figuresBy(rows []structured.Row, name func(structured.Row) string) map[string]map[string]float64 {
	figures := map[string]map[string]float64{}
	for _, row := range rows {
		figures[name(row)] = row.Figures
	}
	return figures
}

func TestRatesByFunctionLineAndLoop(t *testing.T) {
	const cycles, instructions, branches, branchMisses, cacheMisses = 0, 1, 2, 3, 4
	f := load(t, "bfd", countedEvent("cycles:pp"), countedEvent("instructions:pp"), countedEvent("branches:pp"), countedEvent("branch-misses:pp"), countedEvent("cache-misses:pp"))
	// The first loop is measured on a line of stir, and the second on one of mix.
	slow, fast := f.all("heavy", "^sar")[0].address, f.all("heavy", "^jne")[1].address
	for event, counts := range map[int][2]uint64{
		cycles: {8000, 2000}, instructions: {4000, 6000}, branches: {1000, 1000}, branchMisses: {200, 0}, cacheMisses: {40, 120},
	} {
		f.count(event, f.bias+slow, 20, counts[0])
		if counts[1] > 0 {
			f.count(event, f.bias+fast, 40, counts[1])
		}
	}
	f.count(cycles, f.at("first", "."), 3, 3000)
	f.count(instructions, f.at("first", "."), 3, 3000)
	data := f.write()

	ofSlow := map[string]float64{"ipc": 0.5, "branch_miss_percent": 20, "cache_mpki": 10}
	ofFast := map[string]float64{"ipc": 3, "branch_miss_percent": 0, "cache_mpki": 20}
	equal(t, "by symbol", figuresBy(rows(t, data, "sym"), sym), map[string]map[string]float64{
		"heavy": {"ipc": 1, "branch_miss_percent": 10, "cache_mpki": 16}, "first": nil, // too few samples
	})
	equal(t, "by function", figuresBy(rows(t, data, "func", "-S", "heavy"), func(row structured.Row) string { return row.Func }),
		map[string]map[string]float64{"stir": ofSlow, "mix": ofFast})
	equal(t, "by line", figuresBy(rows(t, data, "srcline", "-S", "heavy"), func(row structured.Row) string { return row.SrcLine }),
		map[string]map[string]float64{"mix.h:2": ofSlow, "mix.h:6": ofFast})
	loops := annotate(t, data, "heavy")[0].Loops
	equal(t, "by loop", []map[string]float64{loops[0].Figures, loops[1].Figures}, []map[string]float64{ofSlow, ofFast})
	matches(t, hotlens(t, "annotate", "-i", data, "heavy"), `IPC 0.50, Branch Miss 20.00%, Cache MPKI 10.00`)
	matches(t, hotlens(t, "report", "-i", data, "-s", "sym"), `IPC +Branch Miss +Cache MPKI`, `1.00 +10.00% +16.00 .*heavy`)
}

func TestEventsThatCountOtherCodeGiveNoRate(t *testing.T) {
	f := load(t, "bfd", countedEvent("cycles:pp"), countedEvent("instructions:upp"))
	f.count(0, f.at("heavy", "."), 50, 5000)
	f.count(1, f.at("heavy", "."), 50, 5000)
	equal(t, "figures", rows(t, f.write(), "sym")[0].Figures, nil)
}
