package endtoend

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// stacksFile writes folded stacks.
func stacksFile(t testing.TB, counts map[string]int) string {
	t.Helper()
	var text strings.Builder
	for _, stack := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintln(&text, stack, counts[stack])
	}
	path := filepath.Join(t.TempDir(), "run.folded")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// explanation gives the verdict and the places of the first event.
func (d diffDocument) explanation() string {
	text := d.Events[0].Verdict
	for _, place := range d.Events[0].Places {
		text += fmt.Sprint(", ", place.Sym, map[bool]string{true: " and callees"}[place.WithCallees], " ", place.Before, " ", place.After)
	}
	return text
}

func TestDiffExplainsItsVerdict(t *testing.T) {
	thin := func(count int) map[string]int {
		stacks := map[string]int{"main;idle": 2000}
		for i := range 40 {
			stacks[fmt.Sprint("main;serve;render;part", i)] = count
		}
		return stacks
	}
	for name, c := range map[string]struct {
		before, after map[string]int
		want          string
	}{
		"nothing": {map[string]int{"main;a": 1000}, map[string]int{"main;a": 1010}, "within_noise"},
		"one function under many callers": {
			map[string]int{"main;a;hash": 300, "main;b;hash": 300, "main;a": 900}, map[string]int{"main;a;hash": 600, "main;b;hash": 600, "main;a": 900},
			"worse, hash 600 1200",
		},
		"work moved into its caller": {
			map[string]int{"main;parse": 200, "main;parse;malloc": 3800, "main;draw": 1000, "main;draw;malloc": 500},
			map[string]int{"main;parse": 1000, "main;draw": 1000, "main;draw;malloc": 500},
			"better, parse and callees 4000 1000",
		},
		"a gain and a loss that cancel": {
			map[string]int{"main;a": 1000, "main;b": 2000}, map[string]int{"main;a": 2000, "main;b": 1001}, "within_noise, a 1000 2000, b 2000 1001",
		},
		"spread thinly below one function": {thin(50), thin(75), "worse, render and callees 2000 3000"},
	} {
		before, after := stacksFile(t, c.before), stacksFile(t, c.after)
		equal(t, name, compare(t, before, after).explanation(), c.want)
		equal(t, name+", by function", len(compare(t, before, after, "-s", "func").Events[0].Places), strings.Count(c.want, ","))
	}
}

func TestDiffGatesOnInclusiveCost(t *testing.T) {
	slow := stacksFile(t, map[string]int{"main;parse": 200, "main;parse;malloc": 3800, "main;draw": 1000})
	fast := stacksFile(t, map[string]int{"main;parse": 1000, "main;draw": 1000})
	_, stderr, status := attempt("diff", slow, fast, "--fail-above", "5")
	equal(t, "status by self cost", status, 3)
	matches(t, stderr, `the total fell.*--children`)
	matches(t, hotlens(t, "diff", slow, fast, "--children", "--fail-above", "5"), `^# Better: `, `4.000K +1.000K +-60.00% .*\* +\+16.00% \* .*parse\n`)

	// Showing fewer rows does not open the gate.
	stdout, _, status := attempt("diff", fast, slow, "--children", "--fail-above", "100", "--top", "1", "-c", "ratio", "-b", "--format", "markdown")
	equal(t, "status of the reverse", status, 3)
	matches(t, stdout, "^### Worse: ", "\\| `parse`.*, with all that it calls \\| 1.000K \\| 4.000K \\| \\*\\*\\+150.00%\\*\\*", "(?s)The gate failed.*- The total: \\+150.00%.*- and 3 more")
}

func TestDiffGatesOnALossThatIsSpreadThinly(t *testing.T) {
	run := func(count int) string {
		stacks := map[string]int{}
		for i := range 50 {
			stacks[fmt.Sprint("task", i)] = count
		}
		return stacksFile(t, stacks)
	}
	args := []string{"diff", "--fail-above", "5", "--before", run(100), "--before", run(101), "--after", run(130), "--after", run(131)}
	stdout, stderr, status := attempt(args...)
	equal(t, "status", status, 3)
	matches(t, stdout+stderr, `spread thinly`, `regression: the total grew by 29.85%`)
	// One run a side by self cost judges only rows, as it always has.
	hotlens(t, "diff", "--fail-above", "5", run(100), run(130))
}

// Random stacks with recursion, clones and cold parts, against a count of the stacks that have each function.
func TestDiffCountsASampleOnceForAFunctionAndItsClones(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	want, files := map[string][2]float64{}, [2]string{}
	for side := range files {
		stacks := map[string]int{}
		for range 200 {
			var frames []string
			functions, count := map[string]bool{}, 1+random.IntN(9)
			for range 1 + random.IntN(6) {
				function := pick(random, []string{"a", "b", "c", "d"})
				functions[function] = true
				frames = append(frames, function+pick(random, []string{"", ".constprop.0", ".isra.1", ".cold"}))
			}
			stacks[strings.Join(frames, ";")] += count
			for function := range functions {
				costs := want[function]
				costs[side] += float64(count)
				want[function] = costs
			}
		}
		files[side] = stacksFile(t, stacks)
	}
	for _, keys := range []string{"sym", "dso,func"} {
		got := map[string][2]float64{}
		for _, row := range compare(t, files[0], files[1], "--children", "-s", keys).Events[0].Rows {
			got[row.Sym+row.Func] = [2]float64{row.ChildrenBefore, row.ChildrenAfter}
		}
		equal(t, keys, got, want)
	}
}

func TestDiffOfInclusiveLinesAgainstTheModel(t *testing.T) {
	before, earlier := newModel(t, 1)
	after, later := newModel(t, 2)
	keys := modelKeys()
	byLine := keys[slices.IndexFunc(keys, func(key modelKey) bool { return key.keys == "srcline" })]
	_, wantBefore := byLine.costs(earlier)
	_, wantAfter := byLine.costs(later)
	rows := compare(t, before, after, "--children", "-s", "srcline").Events[0].Rows
	for _, row := range rows {
		equal(t, row.SrcLine, []float64{row.ChildrenBefore, row.ChildrenAfter}, []float64{float64(wantBefore[row.SrcLine].Period), float64(wantAfter[row.SrcLine].Period)})
	}
	equal(t, "there is a row for each line", len(rows) >= max(len(wantBefore), len(wantAfter)), true)

	caller := compare(t, before, after, "--children", "--annotate", "caller")
	for _, line := range caller.Lines {
		name := fmt.Sprint("main.c:", line.AfterLine)
		equal(t, name, []uint64{line.BeforeSamples, line.AfterSamples}, []uint64{wantBefore[name].Samples, wantAfter[name].Samples})
	}
	_, functions := keys[slices.IndexFunc(keys, func(key modelKey) bool { return key.keys == "func" })].costs(later)
	equal(t, "caller, which calls itself", caller.AfterSamples, functions["caller"].Samples)
}

func TestDiffOfOneOperation(t *testing.T) {
	before := stacksFile(t, map[string]int{"main;parse": 4000, "main;draw": 1000})
	after := stacksFile(t, map[string]int{"main;parse": 2500, "main;draw": 2500})
	document := compare(t, before, after, "--operations", "10000,25000", "--fail-above", "5")
	equal(t, "verdict", document.explanation(), "better, parse 0.4 0.1")
	parse := document.Events[0].Rows[0].Change
	equal(t, "the interval is not rounded away", -0.33 < parse.Low && parse.Low < -0.3 && -0.3 < parse.High && parse.High < -0.27, true)
	matches(t, hotlens(t, "diff", before, after, "--operations", "10000,25000"), `for one operation went from 0.5 to 0.2, -60.00%`)
}

func runFlags(t *testing.T, flag string, counts ...int) (args []string) {
	for _, count := range counts {
		args = append(args, flag, stacksFile(t, map[string]int{"main;work": count}))
	}
	return args
}

func compareRuns(t *testing.T, args ...[]string) (document diffDocument) {
	t.Helper()
	if err := json.Unmarshal([]byte(hotlens(t, append([]string{"diff", "--format", "json"}, slices.Concat(args...)...)...)), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestDiffOfSeveralRunsGoesByTheirSpread(t *testing.T) {
	noisy := runFlags(t, "--before", 9000, 10000, 11000)
	equal(t, "noisy runs", compareRuns(t, noisy, runFlags(t, "--after", 10000, 11000, 12000)).explanation(), "within_noise")
	equal(t, "steady runs", compareRuns(t, runFlags(t, "--before", 9950, 10000, 10050), runFlags(t, "--after", 10950, 11000, 11050)).explanation(), "worse, work 10000 11000")
	equal(t, "one later run", compareRuns(t, noisy, runFlags(t, "--after", 12000)).explanation(), "within_noise")

	// With 4 degrees of freedom, Student's t is 2.776 at 95%.
	total := compareRuns(t, noisy, runFlags(t, "--after", 10000, 11000, 12000)).Events[0].Change
	equal(t, "the margin", math.Abs(total.High-1000-2.776*1000*math.Sqrt(2.0/3)) < 2, true)

	// The runs differ only in how much they did.
	document := compareRuns(t, noisy, runFlags(t, "--after", 11000, 12100, 13200), []string{"--operations", "90,100,110,100,110,120"})
	equal(t, "operations for each run", document.explanation(), "worse, work 100 110")

	for message, args := range map[string][]string{
		"given twice":          slices.Concat(noisy, noisy[:2], runFlags(t, "--after", 1)),
		"give both":            noisy,
		"belongs to neither":   slices.Concat(noisy, runFlags(t, "--after", 1), []string{"stray"}),
		"3 numbers for 4":      slices.Concat(noisy, runFlags(t, "--after", 1), []string{"--operations", "1,2,3"}),
		"number of operations": {"--operations", "0,1"},
		`"NaN" is not`:         {"--operations", "NaN,1"},
		"from standard input":  {"--before", "-", "--after", "-"},
	} {
		_, stderr, status := attempt(append([]string{"diff"}, args...)...)
		equal(t, message, status, 2)
		matches(t, stderr, message)
	}
}

// threeThreads records the main thread and two workers, in first, second and third, for a second each and one after the other.
func threeThreads(t *testing.T, start uint64, firstTID int32, periods [3]uint64) string {
	f := load(t, "bfd")
	for _, tid := range []int32{firstTID, firstTID + 1, firstTID + 2} {
		f.Fork(firstTID, tid, perftest.PID)
	}
	f.Comm(firstTID, firstTID+1, "worker")
	f.Comm(firstTID, firstTID+2, "worker")
	f.Now, f.Tick = start*1e9, 1e6
	for i, function := range []string{"first", "second", "third"} {
		for range 1000 {
			f.Sample(perftest.Sample{PID: firstTID, TID: firstTID + int32(i), IP: f.at(function, ""), Period: periods[i]})
		}
	}
	return f.write()
}

func TestDiffCarriesFiltersOverToTheOtherSide(t *testing.T) {
	before, after := threeThreads(t, 100, 10, [3]uint64{1000, 1000, 2000}), threeThreads(t, 500, 70, [3]uint64{2000, 1000, 1000})
	for flags, want := range map[string]string{
		"--time 501,501.9995":        "within_noise [bfd second 1000 1000]",
		"--time 102,":                "better [bfd third 1000 1000 *]",
		"--time ,500.4995":           "worse [bfd first 500 500 *]",
		"--time 0%-10%":              "worse [bfd first 300 300 *]",
		"--tid 72":                   "better [bfd third 1000 1000 *]",
		"--tid 11":                   "within_noise [bfd second 1000 1000]",
		"--pid 70 --comms prog":      "worse [bfd first 1000 1000 *]",
		"--comms worker --time 502,": "better [bfd third 1000 1000 *]",
	} {
		document := compare(t, before, after, strings.Fields(flags)...)
		equal(t, flags, fmt.Sprint(document.Events[0].Verdict, " ", document.changes(dsoAndSym)), want)
	}
	// Whoever names a thread of each run has said what corresponds.
	equal(t, "an id of each", compare(t, before, after, "--tid", "11,72").changes(dsoAndSym), []string{"bfd third 0 1000 *", "bfd second 1000 0 *"})
	matches(t, hotlens(t, "diff", before, after, "--tid", "72"), `^# Better: the chosen part of cycles:pp went from 2.000M to 1.000M, -25.00% of the total before`)
}

func TestDiffWarnsOfRunsThatWereNotMixed(t *testing.T) {
	runs := func(flag string, period uint64, starts ...uint64) (args []string) {
		for _, start := range starts {
			args = append(args, flag, threeThreads(t, start, 10, [3]uint64{period, period, period}))
		}
		return args
	}
	before := runs("--before", 1000, 100, 300)
	matches(t, fmt.Sprint(compareRuns(t, before, runs("--after", 2000, 400, 500)).Warnings), `mix the runs`)
	equal(t, "mixed runs", strings.Contains(fmt.Sprint(compareRuns(t, before, runs("--after", 2000, 200, 400)).Warnings), "mix the runs"), false)
}

// Rows that differ only in a key of each sample must keep their own sums of squared periods.
func TestDiffByAKeyOfEachSample(t *testing.T) {
	record := func(steady int) string {
		f := load(t, "bfd", perftest.Cycles(perfdata.SampleWeight))
		for range steady {
			f.Sample(perftest.Sample{IP: f.at("first", ""), Weight: 4})
		}
		for range 3 {
			f.Sample(perftest.Sample{IP: f.at("first", ""), Weight: 300, Period: 50_000})
		}
		return f.write()
	}
	rows := compare(t, record(2000), record(3000), "-s", "sym,local_weight").Events[0].Rows
	// Counts of 2,000 and 3,000 differ with a deviation of 71, and 99% of that is 2.58 deviations.
	equal(t, "the margin of the steady row", math.Abs(rows[0].High-1e6-182e3) < 10e3, true)
	equal(t, "rows", len(rows), 2)
}

func TestDiffChargesAWaitToTheCodeThatWaits(t *testing.T) {
	record := func(inCaller uint64) string {
		waits := perftest.Clock(perfdata.SampleCallchain)
		waits.Name = "offcpu-time"
		f := load(t, "bfd", waits)
		const scheduler = 0xffff_ffff_8100_1000
		f.MapKernel(0xffff_ffff_8100_0000, 1<<20, 0xffff_ffff_8100_0000, "[kernel.kallsyms]_text")
		for function, length := range map[string]uint64{"caller": inCaller, "heavy": 1000} {
			chain := []uint64{perfdata.ContextKernel, scheduler, perfdata.ContextUser, f.at(function, ""), f.after("_start", callOf(function))}
			for range 500 {
				f.Sample(perftest.Sample{Mode: perfdata.ModeKernel, IP: scheduler, Chain: chain, Period: length})
			}
		}
		return f.write()
	}
	equal(t, "waits", compare(t, record(4000), record(1000)).explanation(), "better, caller 2e+06 500000")
}

func TestDiffNeverSavesMoreThanEverything(t *testing.T) {
	record := func(periods ...uint64) string {
		f := load(t, "bfd")
		for _, period := range periods {
			f.Sample(perftest.Sample{IP: f.at("first", ""), Period: period})
		}
		return f.write()
	}
	event := compare(t, record(1e9, 5), record(7)).Events[0]
	equal(t, "the lower bounds", []float64{event.Low, event.Rows[0].Low}, []float64{-event.Before, -event.Before})
}

func TestDiffKeepsNamesTextInMarkdown(t *testing.T) {
	const name = "operator|<b>`@all`"
	summary := hotlens(t, "diff", stacksFile(t, map[string]int{name: 100}), stacksFile(t, map[string]int{name: 900}), "-s", "sym", "--format", "markdown")
	matches(t, summary, "\n\\| `` operator\\\\\\|<b>`@all` `` \\| 100 \\| 900 \\|")
}
