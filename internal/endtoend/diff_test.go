package endtoend

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

type diffRow struct {
	Comm, DSO, Sym, Func, SrcLine, Type, Field string
	BeforeLine                                 int  `json:"before_line"`
	AfterLine                                  int  `json:"after_line"`
	WithCallees                                bool `json:"with_callees"`
	structured.Change
	ChildrenBefore float64 `json:"children_before"`
	ChildrenAfter  float64 `json:"children_after"`
}

type diffDocument struct {
	Warnings []string
	Events   []struct {
		Name, Verdict string
		structured.Change
		Shown        structured.Change
		Rows, Places []diffRow
	}
	Lines             []structured.DiffLine
	structured.Change // of an annotated function
}

func compare(t testing.TB, before, after string, args ...string) (document diffDocument) {
	t.Helper()
	if err := json.Unmarshal([]byte(hotlens(t, append([]string{"diff", before, after, "--format", "json"}, args...)...)), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

// changes lists the rows of the first event as "name before after", with a star if significant.
func (d diffDocument) changes(name func(diffRow) string) (lines []string) {
	for _, row := range d.Events[0].Rows {
		lines = append(lines, fmt.Sprint(name(row), " ", row.BeforeSamples, " ", row.AfterSamples)+map[bool]string{true: " *"}[row.Significant])
	}
	return lines
}

func dsoAndSym(row diffRow) string { return row.DSO + " " + row.Sym }

// counted records samples at the start of a fixture's functions.
func counted(t testing.TB, binary string, counts map[string]int, events ...perftest.Event) string {
	f := load(t, binary, events...)
	for symbol, count := range counts {
		f.Stack(count, f.at(symbol, ""), f.after("caller", callOf("first")))
	}
	return f.write()
}

func TestDiffMatchesRowsAcrossBuildsAndNames(t *testing.T) {
	before := counted(t, "bfd", map[string]int{"first": 2000, "second": 500, "cloned.constprop.0": 30, "with_cold": 10, "with_cold.cold": 5, "rx": 3})
	after := counted(t, "gold", map[string]int{"first": 2040, "second": 900, "cloned.constprop.0": 33, "with_cold": 14, "third": 60})
	equal(t, "rows", compare(t, before, after).changes(dsoAndSym),
		[]string{"gold second 500 900 *", "gold third 0 60 *", "gold first 2000 2040", "gold cloned 30 33", "gold rx 3 0", "gold with_cold 15 14"})
	equal(t, "rows above a limit", len(compare(t, before, after, "--percent-limit", "5").Events[0].Rows), 3)

	// second grew by 400 of 2548.
	for threshold, want := range map[string]int{"0": 3, "15.6": 3, "15.8": 0} {
		_, stderr, status := attempt("diff", before, after, "--fail-above", threshold)
		equal(t, "status at "+threshold, status, want)
		equal(t, "the regression is named", strings.Contains(stderr, "second grew by 15.70%"), want == 3)
	}
	hotlens(t, "diff", after, before, "--fail-above", "0")
	_, stderr, status := attempt("diff", before, after, "--fail-above", "5", "--dsos", "mistyped")
	equal(t, "a gate on nothing", []any{status, strings.Contains(stderr, "could never trip")}, []any{1, true})
	matches(t, hotlens(t, "diff", before, after, "--format", "svg"), `<title>second&#10;\+15.70%[^<]*from 500 to 900 samples</title>`,
		`<title>first&#10;[^<]*within sampling noise`, `<title>caller&#10;[^<]*from 2548 to 3047 samples`)
}

func TestDiffComparesPeriodsAndNotSamples(t *testing.T) {
	fast := perftest.Cycles(perfdata.SampleCallchain)
	fast.Period /= 10
	before, after := counted(t, "bfd", map[string]int{"first": 200, "second": 200}), counted(t, "bfd", map[string]int{"first": 2000, "second": 1000}, fast)
	equal(t, "rows", compare(t, before, after).changes(dsoAndSym), []string{"bfd second 200 1000 *", "bfd first 200 2000"})
}

func TestDiffDoesNotTrustAFewLongPeriods(t *testing.T) {
	record := func(long uint64) string {
		f := load(t, "bfd")
		f.Stack(3000, f.at("first", ""))
		f.Sample(perftest.Sample{IP: f.at("first", ""), Period: long})
		return f.write()
	}
	before, after := record(1000), record(2_000_000)
	equal(t, "rows", compare(t, before, after).changes(dsoAndSym), []string{"bfd first 3001 3001"})
	matches(t, hotlens(t, "diff", before, after, "--annotate", "first"), `# first: .*within sampling noise`)
	matches(t, hotlens(t, "diff", before, after, "--format", "svg"), `<title>first&#10;[^<]*within sampling noise`)
}

func TestDiffOfDifferentEvents(t *testing.T) {
	counts := map[string]int{"first": 10}
	named := func(name string) string {
		event := perftest.Cycles(0)
		event.Name = name
		return counted(t, "bfd", counts, event)
	}
	matches(t, fmt.Sprint(compare(t, named("cycles:u"), named("cpu/cycles/pp")).Warnings), `cycles:u is compared with cpu/cycles/pp`)
	for _, pair := range [][2]string{{"cycles", "cpu-clock"}, {"sched:sched_switch", "sched:sched_wakeup"}, {"cpu/event=0x3c/", "cpu/event=0xc0/"}} {
		_, stderr, status := attempt("diff", named(pair[0]), named(pair[1]))
		equal(t, "status", status, 1)
		matches(t, stderr, `no event in common: only .* has `+pair[0])
	}
	both := load(t, "bfd", perftest.Clock(0), perftest.Cycles(0))
	both.Sample(perftest.Sample{Event: 0, IP: both.at("first", "")})
	both.Sample(perftest.Sample{Event: 1, IP: both.at("first", "")})
	document := compare(t, named("cycles:pp"), both.write())
	equal(t, "rows", document.changes(dsoAndSym), []string{"bfd first 10 1"})
	matches(t, fmt.Sprint(document.Warnings), `not every event is compared: only .* has cpu-clock`)

	_, stderr, status := attempt("diff", named("cycles:pp"), load(t, "bfd").write(), "--fail-above", "1")
	equal(t, "status with no samples", status, 1)
	matches(t, stderr, `has no samples`)
}

func TestDiffWithAMissingBinary(t *testing.T) {
	gone := perftest.New(perftest.Cycles(0))
	gone.Map(perftest.PID, 0x1000, 0x1000, 0x1000, filepath.Join(t.TempDir(), "bfd"))
	gone.Stack(100, 0x1100)
	gone.Stack(200, 0x1200)
	before, after := gone.Write(t), counted(t, "bfd", map[string]int{"first": 100, "second": 200})
	equal(t, "rows", compare(t, before, after).changes(dsoAndSym), []string{"bfd [bfd] 300 300"})
	_, stderr, status := attempt("diff", before, after, "--fail-above", "10")
	equal(t, "status", status, 1)
	matches(t, stderr, `bfd has 100.0% of the cost of .* and cannot be compared`)
}

// compiled builds source in a folder, and records a sample at every few bytes of its code.
func compiled(t testing.TB, folder, name, source string, command ...string) string {
	t.Helper()
	binary, path := filepath.Join(t.TempDir(), "prog"), filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, folder, command[0], append(command[1:], path, "-o", binary)...)
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	r := perftest.New(perftest.Cycles(0))
	bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
	for _, symbol := range symbols {
		for at := uint64(0); strings.Contains(symbol.Name, "work") && at < symbol.Size; at += 2 {
			r.Stack(1, bias+symbol.Value+at)
		}
	}
	return r.Write(t)
}

// editedProgram returns two versions of a program, and the later number of each earlier line.
func editedProgram(random *rand.Rand) (old, now string, moved map[int]int) {
	statement := func() string {
		n := 2 + random.IntN(90)
		return fmt.Sprintf([]string{"    s += p[%d];", "    sink = s * %d;", "    if (s > %d) s ^= sink;", "    s = other(s, %d);", "    p[%d] = s >> 3;",
			"    for (int i = 0; i < sink; i++) s += p[i] / %d;"}[random.IntN(6)], n)
	}
	olds := []string{"volatile long sink; __attribute__((noinline)) long other(long a, long b) { return sink + a * b; } int main(void) { return 0; }"}
	nows, moved := slices.Clone(olds), map[int]int{}
	both := func(line string) {
		olds, nows = append(olds, line), append(nows, line)
		moved[len(olds)] = len(nows)
	}
	for function := range 20 {
		nows = append(nows, slices.Repeat([]string{"// a comment"}, random.IntN(3))...)
		both(fmt.Sprintf("long work%d(long *p, long s) {", function))
		for range 12 {
			switch random.IntN(16) {
			case 0:
				nows = append(nows, statement())
			case 1:
				nows = append(nows, "", "    // a comment")
			case 2:
				olds = append(olds, statement())
			}
			both(statement())
		}
		both("    return s;")
		both("}")
	}
	return strings.Join(olds, "\n") + "\n", strings.Join(nows, "\n") + "\n", moved
}

func TestDiffFollowsLinesThatMoved(t *testing.T) {
	old, now, moved := editedProgram(rand.New(rand.NewPCG(1, 2)))
	gcc, folder := []string{"gcc", "-O2", "-g"}, t.TempDir()
	before, elsewhere := compiled(t, folder, "a.c", old, gcc...), compiled(t, t.TempDir(), "a.c", now, gcc...)
	check := func(how, after string, leastPercent int) {
		right, all := 0, 0
		for _, row := range compare(t, before, after, "-s", "srcline").Events[0].Rows {
			if want, kept := moved[row.BeforeLine]; kept {
				if all++; row.SrcLine == fmt.Sprint("a.c:", want) {
					right++
				}
			}
		}
		if t.Logf("by %s, %d of %d lines are matched rightly", how, right, all); all < 200 || 100*right < leastPercent*all {
			t.Errorf("that is below %d%%", leastPercent)
		}
	}
	check("text", elsewhere, 100)
	for _, line := range compare(t, before, elsewhere, "--annotate", "work7").Lines {
		if want, kept := moved[line.BeforeLine]; kept && (line.AfterLine != want || *line.BeforeText != *line.AfterText) {
			t.Errorf("line %d is shown beside line %d, not %d", line.BeforeLine, line.AfterLine, want)
		}
	}

	// An edit in place leaves only the later text. File times can be coarse.
	if err := os.Chtimes(hottestBinary(t, before), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	inPlace := compiled(t, folder, "a.c", now, gcc...)
	check("code", inPlace, 92)
	matches(t, fmt.Sprint(compare(t, before, inPlace, "-s", "srcline").Warnings), `the text of a.c is not at hand for both builds`)
}

// hottestBinary returns the path of a recording's costliest binary.
func hottestBinary(t testing.TB, data string) string {
	return decode[struct{ Binaries []struct{ Path string } }](t, "info", data).Binaries[0].Path
}

func TestDiffIgnoresRustHashes(t *testing.T) {
	const source = "#[inline(never)] fn work(n: u64) -> u64 { std::hint::black_box(n) * 3 }\nfn main() { work(1); }\n"
	record := func(salt string) string {
		return compiled(t, t.TempDir(), "a.rs", source, "rustc", "-Cprefer-dynamic", "-Cmetadata="+salt)
	}
	before, after := record("one"), record("two")
	for _, flag := range []string{"--demangle", "--no-demangle"} {
		if rows := compare(t, before, after, flag).Events[0].Rows; len(rows) != 1 || rows[0].Before != rows[0].After {
			t.Errorf("with %s, the rows are %+v", flag, rows)
		}
	}
}

func TestDiffFollowsFieldsThatMoved(t *testing.T) {
	record := func(members string) string {
		return compiled(t, t.TempDir(), "a.c", "struct s {"+members+"};\nlong work(struct s *p) { return p->hot; }\nint main(void) { return 0; }\n", "gcc", "-O2", "-g")
	}
	document := compare(t, record("long cold, warm, hot;"), record("long cold, hot, warm;"), "-s", "type,field")
	if !slices.ContainsFunc(document.Events[0].Rows, func(r diffRow) bool {
		return r.Type == "struct s" && r.Field == "hot" && r.Before > 0 && r.After == r.Before
	}) {
		t.Errorf("the field is not one row in %+v", document.Events[0].Rows)
	}
}

// inlinedIntoItself returns a recording in which every sample lies in work.
func inlinedIntoItself(t *testing.T) string {
	const source = `volatile long sink;
long work(int n) {
    if (n < 2)
        return sink;
    return work(n - 1) + work(n - 2);
}
int main(void) { return 0; }
`
	data := compiled(t, t.TempDir(), "a.c", source, "gcc", "-O2", "-g")
	if len(annotate(t, data, "work")) < 2 {
		t.Skip("this compiler does not inline a recursion")
	}
	return data
}

func TestCollapsedRecursionKeepsSelfCostInOneRow(t *testing.T) {
	data := inlinedIntoItself(t)
	equal(t, "the report", hotlens(t, "report", "-q", "-s", "sym", "--collapse-recursion", "-i", data), hotlens(t, "report", "-q", "-s", "sym", "-i", data))
}

func TestDiffCountsCodeOnceWhereAFunctionIsInlinedIntoItself(t *testing.T) {
	data := inlinedIntoItself(t)
	// Every sample lies in work, so each line has the self cost that a report gives it.
	want := selfBy(rows(t, data, "srcline"), func(row structured.Row) string { return row.SrcLine })
	got, all := map[string]uint64{}, uint64(0)
	document := compare(t, data, data, "--annotate", "work")
	for _, line := range document.Lines {
		if line.AfterSamples > 0 {
			got[fmt.Sprint("a.c:", line.AfterLine)] = line.AfterSamples
			all += want[fmt.Sprint("a.c:", line.AfterLine)]
		}
	}
	equal(t, "lines", got, want)
	equal(t, "the function", document.AfterSamples, all)
}

func TestDiffGivesAmountsForAnEventThatHadNoCost(t *testing.T) {
	record := func(misses int) string {
		f := load(t, "bfd", perftest.Clock(0), countedEvent("cache-misses:pp"))
		f.Stack(10, f.at("first", ""))
		f.count(1, f.at("second", ""), misses, uint64(misses))
		return f.write()
	}
	before, after := record(0), record(500)
	text, stderr, status := attempt("diff", before, after, "--event", "cache-misses", "--fail-above", "5")
	equal(t, "status", status, 3)
	matches(t, text, `Worse: cache-misses:pp went from 0 to 500, \+500 \(\+4\d\d\.?\d* to \+5\d\d`, `(?m)^ +0 +500 +\+500 .* second$`)
	matches(t, stderr, `second grew by 500, and there was no cache-misses:pp before`)
	matches(t, hotlens(t, "diff", before, after, "--event", "cache-misses", "--format", "svg"), `new, from 0 to 500 samples`)
}

func TestDiffComparesOnlyTheFirstOfTwoEventsOfOneName(t *testing.T) {
	f := load(t, "bfd", perftest.Cycles(0), perftest.Cycles(0))
	f.count(0, f.at("first", ""), 10, 1000)
	f.count(1, f.at("second", ""), 20, 1000)
	data := f.write()
	document := compare(t, data, data)
	equal(t, "events", len(document.Events), 1)
	equal(t, "rows", document.changes(dsoAndSym), []string{"bfd first 10 10"})
	matches(t, fmt.Sprint(document.Warnings), `recorded more than once`)
}

func TestDiffRefusesEventsOfDifferentUnits(t *testing.T) {
	clock := perftest.Clock(0)
	clock.Name = "samples"
	_, stderr, status := attempt("diff", counted(t, "bfd", map[string]int{"first": 10}, clock), stacksFile(t, map[string]int{"first": 10}))
	matches(t, fmt.Sprint(status, stderr), `^1.*measure samples in different units`)
}

func TestDiffDoesNotTakeUnreadableCodeForCodeWithNoCost(t *testing.T) {
	record := func(source string) string {
		return compiled(t, t.TempDir(), "a.c", source+"int main(void) { return 0; }\n", "gcc", "-O2", "-g")
	}
	const work, other = "long work(long n) { return 3 * n; }\n", "long other_work(long n) { return 5 * n; }\n"
	without, before, after := record(other), record(work), record(work+other)
	equal(t, "the cost of a new function before", compare(t, without, after, "--annotate", "work").Before, 0)
	sums := exported(t, "pprof", "-i", before)
	if err := os.Remove(hottestBinary(t, before)); err != nil {
		t.Fatal(err)
	}
	for _, earlier := range []string{before, sums} {
		_, stderr, status := attempt("diff", earlier, after, "--annotate", "work")
		matches(t, fmt.Sprint(status, stderr), `(?s)^1.*the lines of work cannot be compared`)
	}
}
