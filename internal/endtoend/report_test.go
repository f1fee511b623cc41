package endtoend

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// randomProfile returns a recording of random stacks, and the inclusive samples of each function in it.
func randomProfile(t *testing.T, seed uint64, samples int) (data string, inclusive map[string]uint64) {
	random, f := rand.New(rand.NewPCG(seed, 0)), load(t, "bfd")
	f.Fork(perftest.PID, perftest.PID+1, perftest.PID)
	f.Comm(perftest.PID, perftest.PID+1, "worker")
	// Padding belongs to no function, so keep to instructions that do something.
	code := slices.DeleteFunc(slices.Clone(f.instructions), func(i instruction) bool {
		return strings.Contains(i.text, "nop") || strings.HasPrefix(i.text, "xchg") || strings.Contains(i.symbol, "plt") || i.end == i.address+1 && i.text != "ret"
	})
	owners := map[string]string{"global_func": "labelled", "local_notype": "labelled", "with_cold.cold": "with_cold"}
	inclusive = map[string]uint64{}
	for range samples {
		chain, seen := []uint64{perfdata.ContextUser}, map[string]bool{}
		for depth := range 1 + random.IntN(12) {
			i := code[random.IntN(len(code))]
			chain = append(chain, f.bias+i.address+uint64(min(depth, 1)))
			seen[i.symbol], seen[owners[i.symbol]] = true, true
		}
		for name := range seen {
			inclusive[name]++
		}
		f.Sample(perftest.Sample{IP: chain[1], Chain: chain, TID: perftest.PID + random.Int32N(2), CPU: random.Uint32N(4), Period: 1 + random.Uint64N(1000)})
	}
	delete(inclusive, "")
	delete(inclusive, "twin") // two functions
	return f.write(), inclusive
}

func TestOwnCostAddsUpToTheSameTotalInEveryView(t *testing.T) {
	const samples = 500
	for seed := range uint64(3) {
		data, _ := randomProfile(t, seed, samples)
		for _, keys := range []string{"comm", "pid,cpu", "tgid", "dso", "sym", "symoff", "func", "srcline", "srcfile", "type", "sym,typeoff", "typecln,func", "field,comm", "comm,dso,sym,func,srcline"} {
			event := decode[structured.Report](t, "report", data, "-s", keys).Events[0]
			var sum structured.Self
			for _, row := range event.Rows {
				sum.Samples, sum.Period = sum.Samples+row.Self.Samples, sum.Period+row.Self.Period
				if row.Children.Samples < row.Self.Samples || row.Children.Samples > samples {
					t.Errorf("-s %s: a row has %d own and %d inclusive samples", keys, row.Self.Samples, row.Children.Samples)
				}
			}
			equal(t, "-s "+keys, sum, event.Self)
			equal(t, "the event's samples", event.Samples, samples)
		}
		var inStacks, onInstructions, onLines uint64
		for _, line := range folded(t, data) {
			count, _ := strconv.ParseUint(line[strings.LastIndexByte(line, ' ')+1:], 10, 64)
			inStacks += count
		}
		for _, function := range annotate(t, data) {
			for _, i := range function.Instructions {
				onInstructions += i.Self.Samples
			}
			for _, line := range function.Lines {
				onLines += line.Self.Samples
			}
		}
		inScript := uint64(strings.Count(hotlens(t, "script", "-i", data), "cycles:pp:"))
		equal(t, "folded, instructions, lines, script", []uint64{inStacks, onInstructions, onLines, inScript}, slices.Repeat([]uint64{samples}, 4))
	}
}

func TestInclusiveCostCountsEachSampleOnce(t *testing.T) {
	for seed := range uint64(3) {
		data, want := randomProfile(t, seed, 500)
		got := map[string]uint64{}
		for _, row := range rows(t, data, "sym", "--no-inline", "-g", "graph,0,caller") {
			if row.Sym != "twin" {
				got[row.Sym] = row.Children.Samples
			}
			equal(t, "the top of "+row.Sym+"'s graph", row.Graph[0].Samples, row.Children.Samples)
		}
		equal(t, "report", got, want)
		for _, function := range annotate(t, data) {
			if function.Name != "twin" {
				equal(t, "annotate "+function.Name, function.Children.Samples, want[function.Name])
			}
		}
	}
}

func TestOutputDoesNotDependOnTheNumberOfWorkers(t *testing.T) {
	data, _ := randomProfile(t, 7, 20000) // several blocks
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, args := range [][]string{{"report", "-g", "graph,2"}, {"report", "-s", "pid,typeoff,srcline"}, {"annotate", "--code-with-type"}, {"annotate", "--data-type", "--insn-stat"}, {"export", "--format", "folded"}, {"export", "--format", "pprof"}} {
		runtime.GOMAXPROCS(1)
		want := hotlens(t, append(args, "-i", data)...)
		runtime.GOMAXPROCS(5)
		if hotlens(t, append(args, "-i", data)...) != want {
			t.Errorf("%v gives other output with 5 workers than with 1", args)
		}
	}
}

// twoCallers has first called from caller 3 times and from labelled once, then 4 samples in second.
func twoCallers(t *testing.T) string {
	f := load(t, "bfd")
	f.Now = 1_000_000_000
	f.Tick = 1_000_000_000
	viaCaller := f.after("_start", callOf("caller"))
	f.Stack(3, f.at("first", "."), f.after("caller", callOf("first")), viaCaller)
	f.Stack(1, f.at("first", "."), f.after("global_func", callOf("first")), f.after("_start", callOf("labelled")))
	f.Tick = 0
	f.Fork(7, 7, perftest.PID)
	f.Comm(7, 7, "child")
	f.Tick = 1_000_000_000
	for range 4 {
		f.Sample(perftest.Sample{PID: 7, CPU: 1, IP: f.at("second", "."), Chain: []uint64{perfdata.ContextUser, f.at("second", "."), f.after("caller", callOf("second")), viaCaller}})
	}
	return f.write()
}

func TestFiltersHideOrRebase(t *testing.T) {
	data := twoCallers(t)
	for flags, want := range map[string]string{
		"":                    "8 map[first:4 second:4]",
		"--comms child":       "8 map[second:4]",
		"--pid 4242":          "8 map[first:4]",
		"--tid 7,8":           "8 map[second:4]",
		"--symbols first":     "8 map[first:4]",
		"--dsos libc.so.6":    "8 map[]",
		"--cpu 1-3":           "4 map[second:4]",
		"--time 2,5":          "4 map[first:3 second:1]",
		"--time ,1.000000000": "1 map[first:1]",
		"--time 50%/2":        "4 map[second:4]",
		"--time 0%-50%":       "4 map[first:4]",
		"--percent-limit 51":  "8 map[]",
	} {
		event := decode[structured.Report](t, "report", data, append(strings.Fields(flags), "-s", "sym", "--no-children")...).Events[0]
		equal(t, flags, fmt.Sprint(event.Samples, selfBy(event.Rows, sym)), want)
	}
}

func TestCallGraphForms(t *testing.T) {
	data := twoCallers(t)
	for flags, want := range map[string]string{
		"--no-children -S first": `
    50.00%  [.] first
            |
            ---first
               |
               |--37.50%--caller
               |          _start
               |
                --12.50%--global_func
                          labelled
                          _start`,
		"--no-children -S first -g fractal,30": `
    50.00%  [.] first
            |
            ---first
               |
                --75.00%--caller
                          _start`,
		"--no-children -S first -g folded,caller,count": `
    50.00%  [.] first
3 _start;caller;first
1 _start;labelled;global_func;first`,
		"--no-children -S second -gflat": `
    50.00%  [.] second
           50.00%
                second
                caller
                _start`,
		"-S caller": `
    87.50%     0.00%  [.] caller
            |
            ---caller
               |
               |--50.00%--second
               |
                --37.50%--first`,
		"-S caller -g callee": `
    87.50%     0.00%  [.] caller
            |
            ---caller
               _start`,
	} {
		equal(t, flags, "\n"+strings.TrimRight(hotlens(t, append([]string{"report", "-q", "-i", data, "-s", "sym"}, strings.Fields(flags)...)...), "\n"), want)
	}
}
