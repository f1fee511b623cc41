package endtoend

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// These tests play a processor that runs through objdump's listing of heavy, which has two loops that can
// each be skipped. It writes down its taken branches as hardware does, and counts everything for itself.

// The kernel's PERF_SAMPLE_BRANCH_* bits, and the flags of a perf_branch_entry.
const (
	anyBranch   = 1 << 3
	onlyCalls   = 1 << 4
	wrongGuess  = 1 << 0
	rightGuess  = 1 << 1
	cyclesShift = 4
)

type processor struct {
	*fixture
	random *rand.Rand
	// trips is how often each loop runs.
	trips [2]int
	// missShare is how many of the first loop's repeats are mispredicted.
	missShare float64
	// pace is the cycles of each instruction, or 0 for a processor that does not count them.
	pace uint64

	records [][3]uint64 // oldest first
	counted map[uint64]*structured.MeasuredBranch
}

func newProcessor(t *testing.T, name string, kinds uint64) *processor {
	event := perftest.Cycles(perfdata.SampleBranchStack)
	event.BranchSampleType = kinds
	return &processor{
		fixture: load(t, name, event), random: rand.New(rand.NewPCG(1, 2)), trips: [2]int{5, 12}, pace: 2,
		counted: map[uint64]*structured.MeasuredBranch{},
	}
}

// backEdges returns the branches that repeat the two loops.
func (p *processor) backEdges() []instruction { return p.all("heavy", `^(jne|b\.ne) `) }

// callHeavy runs from the call to the return.
func (p *processor) callHeavy() {
	code, call, backEdges := p.all("heavy", "."), p.all("_start", callOf("heavy"))[0], p.backEdges()
	jump := regexp.MustCompile(`(\w+) <heavy\+`)
	p.records = append(p.records, [3]uint64{p.bias + call.address, p.bias + code[0].address, rightGuess})
	var sinceBranch uint64
	var repeats int
	for i := 0; i >= 0; {
		in := code[i]
		if p.counted[in.address] == nil {
			p.counted[in.address] = &structured.MeasuredBranch{}
		}
		count, target, flags := p.counted[in.address], in.end, uint64(rightGuess)
		count.Executed++
		sinceBranch += p.pace
		switch match, loop := jump.FindStringSubmatch(in.text), slices.Index(backEdges, in); {
		case strings.HasPrefix(in.text, "ret"):
			target = call.end
		case loop >= 0:
			if repeats = (repeats + 1) % p.trips[loop]; repeats > 0 {
				target = hex(p.t, match[1])
			}
			if repeats > 0 && loop == 0 && p.random.Float64() < p.missShare {
				flags = wrongGuess
				count.Mispredicted++
			}
		case match != nil && p.random.IntN(4) == 0:
			target = hex(p.t, match[1])
		}
		if target != in.end {
			p.records = append(p.records, [3]uint64{p.bias + in.address, p.bias + target, flags | sinceBranch<<cyclesShift})
			count.Taken++
			count.Cycles += sinceBranch
			sinceBranch = 0
		}
		i = slices.IndexFunc(code, func(next instruction) bool { return next.address == target })
	}
}

// sample gives the newest record first, as the kernel does.
func (p *processor) sample(ip uint64, records [][3]uint64) {
	records = slices.Clone(records)
	slices.Reverse(records)
	p.Sample(perftest.Sample{IP: ip, Branches: records})
}

// recordCalls takes one sample for each call, with all of its branches, so that nothing is left to chance.
func (p *processor) recordCalls(calls int) string {
	for range calls {
		p.records = nil
		p.callHeavy()
		p.sample(p.bias+p.backEdges()[0].address, p.records)
	}
	return p.write()
}

// recordWindows takes samples that each hold only the last few branches.
func (p *processor) recordWindows(calls int) string {
	const depth, period = 16, 7
	for range calls {
		p.callHeavy()
	}
	for end := depth; end < len(p.records); end += period {
		p.sample(p.records[end-1][1], p.records[end-depth:end])
	}
	return p.write()
}

func eachProcessor(t *testing.T, test func(t *testing.T, p *processor)) {
	for _, name := range []string{"bfd", "arm64"} {
		t.Run(name, func(t *testing.T) { test(t, newProcessor(t, name, anyBranch)) })
	}
}

func isNear(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestAListingCountsWhatEachInstructionDid(t *testing.T) {
	eachProcessor(t, func(t *testing.T, p *processor) {
		p.missShare = 0.1
		got := map[uint64]*structured.MeasuredBranch{}
		for _, i := range annotate(t, p.recordCalls(100), "heavy")[0].Instructions {
			if b := i.Branch; b != nil {
				got[hex(t, i.Address)] = &structured.MeasuredBranch{Executed: b.Executed, Taken: b.Taken, Mispredicted: b.Mispredicted, Cycles: b.Cycles}
				if b.Taken > 0 {
					equal(t, "the IPC up to "+i.Address, b.IPC, 0.5)
				}
			}
		}
		equal(t, "counts", got, p.counted)
	})
}

func TestLoopsGetTheirTripCountsAndCycles(t *testing.T) {
	eachProcessor(t, func(t *testing.T, p *processor) {
		data := p.recordWindows(300)
		loops := annotate(t, data, "heavy")[0].Loops
		equal(t, "loops", len(loops), 2)
		for range 5 { // sums of fractions must not follow the order of a map
			equal(t, "the loops of another run", annotate(t, data, "heavy")[0].Loops, loops)
		}
		for n, l := range loops {
			body := slices.DeleteFunc(p.all("heavy", "."), func(i instruction) bool {
				return i.address < hex(t, l.Address) || i.address > p.backEdges()[n].address
			})
			if !isNear(l.Iterations, float64(p.trips[n]), 0.04) || !isNear(l.MeasuredCycles, float64(2*len(body)), 0.02) || l.MeasuredIPC != 0.5 {
				t.Errorf("%d iterations of %d instructions at 2 cycles each measure %+v", p.trips[n], len(body), l.LoopMeasures)
			}
		}
		matches(t, hotlens(t, "annotate", "-i", data, "heavy"), `(5|4\.9|5\.[01])\d* iterations, \d+.* an iteration at IPC 0.50`, `ran \d+x`, `taken (79|80|81)%`)
	})
}

func TestALongLoopGetsOnlyALowerBound(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	p.trips[0] = 2000
	l := annotate(t, p.recordWindows(5), "heavy")[0].Loops[0]
	if l.Iterations != 0 || l.LeastIterations < 100 || l.LeastIterations > 2000 {
		t.Errorf("a few runs of 2000 iterations measure %+v", l.LoopMeasures)
	}
}

// Samples by time crowd where the time goes, such as after a loop's last branch, which is mispredicted.
func TestOnlyEvenSamplesMeasureALoopThatIsLongerThanItsRecords(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	p.trips[0], p.Events[0].Name = 100, "branches:pp"
	if l := annotate(t, p.recordWindows(40), "heavy")[0].Loops[0]; !isNear(l.Iterations, 100, 0.1) {
		t.Errorf("sampled by branches, 100 iterations measure %+v", l.LoopMeasures)
	}
	p.Events[0].Name = "cycles:pp"
	if l := annotate(t, p.write(), "heavy")[0].Loops[0]; l.Iterations != 0 || l.LeastIterations < 16 || l.LeastIterations > 100 {
		t.Errorf("sampled by time, 100 iterations measure %+v", l.LoopMeasures)
	}
}

func TestBranchRecordsSayWhatTheyCannotShow(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	p.pace = 0
	data := p.recordCalls(30)
	text, warnings, _ := attempt("annotate", "-i", data, "heavy")
	matches(t, warnings, "no cycle counts")
	equal(t, "times are shown", strings.Contains(text, "IPC"), false)
	_, refusal, status := attempt("report", "-i", data, "--total-cycles")
	matches(t, fmt.Sprint(status, refusal), "^1.*no cycle counts")

	p = newProcessor(t, "bfd", onlyCalls)
	call := p.at("caller", `^call +\*`)
	for _, callee := range []string{"rx", "rx", "third", "rx"} {
		p.sample(call, [][3]uint64{{p.at("caller", callOf("third")), p.at("third", "."), rightGuess}, {call, p.at(callee, "."), rightGuess}})
	}
	data = p.write()
	text, warnings, _ = attempt("annotate", "-i", data, "caller")
	matches(t, warnings, "only some kinds of branch")
	matches(t, text, `taken 4x, to rx 75% / third 25%`)
	equal(t, "runs are shown", strings.Contains(text, "ran "), false)
}

// An interrupt leaves a record from wherever it struck.
func TestRecordsThatTheCodeCannotHaveMadeAreLeftOut(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	entry := [3]uint64{p.at("_start", callOf("heavy")), p.at("heavy", "."), rightGuess}
	p.sample(entry[1], [][3]uint64{entry, {p.at("heavy", "^sar"), 0xffffffff81000000, rightGuess}})
	p.sample(entry[1], [][3]uint64{entry, {p.at("heavy", "^jle"), p.at("heavy", "^sar"), rightGuess}})
	for _, i := range annotate(t, p.write(), "heavy")[0].Instructions {
		equal(t, i.Text, i.Branch, nil)
	}
}

func TestAReportCountsBranchRecords(t *testing.T) {
	eachProcessor(t, func(t *testing.T, p *processor) {
		p.missShare = 0.3
		data := p.recordCalls(50)
		var taken, missed, cycles uint64
		for _, count := range p.counted {
			taken, missed, cycles = taken+count.Taken, missed+count.Mispredicted, cycles+count.Cycles
		}
		got := selfBy(rows(t, data, "symbol_from,symbol_to,mispredict", "-b"), func(row structured.Row) string {
			return fmt.Sprint(row.SymbolFrom, " ", row.SymbolTo, " ", *row.Mispredict)
		})
		equal(t, "records", got, map[string]uint64{"_start heavy false": 50, "heavy _start false": 50, "heavy heavy true": missed, "heavy heavy false": taken - 50 - missed})

		var ofBlocks uint64
		for _, row := range rows(t, data, "block", "--total-cycles") {
			ofBlocks += row.Self.Period
		}
		equal(t, "cycles", ofBlocks, cycles)
	})
}

func TestPerfCountsTheSameBranches(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	p.missShare = 0.3
	data := p.recordCalls(50)
	t.Setenv("HOME", t.TempDir())
	want := map[string]uint64{}
	for _, match := range regexp.MustCompile(`(\w+)\+0x\w+/(\w+)\+0x\w+/(.)`).FindAllStringSubmatch(testenv.Run(t, "", "perf", "script", "-i", data, "-F", "brstacksym"), -1) {
		want[fmt.Sprint(match[1], match[2], match[3] == "M")]++
	}
	equal(t, "records", selfBy(rows(t, data, "symbol_from,symbol_to,mispredict"), func(row structured.Row) string {
		return fmt.Sprint(row.SymbolFrom, row.SymbolTo, *row.Mispredict)
	}), want)
}

func TestExplainFindsTheLineOfAMispredictedBranch(t *testing.T) {
	isAboutMisses := func(c structured.Cause) bool { return c.Kind == explain.BranchMisses }
	for share, isFound := range map[float64]bool{0.5: true, 0.03: false} {
		p := newProcessor(t, "bfd", anyBranch)
		p.missShare = share
		findings := decode[structured.Explanation](t, "explain", p.recordCalls(400)).Findings
		at := slices.IndexFunc(findings, isAboutMisses)
		if equal(t, fmt.Sprint("found at a share of ", share), at >= 0, isFound); at >= 0 {
			_, line, _ := strings.Cut(p.frames()[p.backEdges()[0].address][0], " ")
			equal(t, "line", fmt.Sprint(filepath.Base(findings[at].File), ":", findings[at].Line), line)
			matches(t, findings[at].Evidence, `taken 80% of the time`, `(4[7-9]|5[0-3])% of its branch records`)
		}
	}
}

func TestExplainTakesSampledMissesAsTheyAre(t *testing.T) {
	f := load(t, "bfd", countedEvent("branch-misses:pp"))
	f.Stack(100, f.at("heavy", "^jle"))
	finding := decode[structured.Explanation](t, "explain", f.write()).Findings[0]
	equal(t, "finding", fmt.Sprint(finding.Kind, " ", finding.Percent), "branch_misses 100")
}

func TestABundleKeepsBranchRecords(t *testing.T) {
	eachProcessor(t, func(t *testing.T, p *processor) {
		p.missShare = 0.5
		data, bundle := p.recordWindows(60), filepath.Join(t.TempDir(), "bundle")
		hotlens(t, "export", "-i", data, "--format", "bundle", "-o", bundle)
		for _, question := range []string{
			"annotate heavy --format json", "report -b -s srcline_from,srcline_to,mispredict --format json", "report --total-cycles -q", "script -F brstack,brstacksym",
		} {
			ask := func(input string) string { return hotlens(t, append(strings.Fields(question), "-i", input)...) }
			equal(t, question, ask(bundle), ask(data))
		}
	})
}

// Unoptimized code enters such a loop at its test, and comes back there from the call with no branch of its own.
func TestALoopThatEndsInACallGetsItsTripCount(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is in x86-64 assembly")
	}
	const source = `.globl main
.type main, @function
main:   jmp check
body:   call step
check:  dec %edi
repeat: jne body
leave:  ret
.size main, .-main
.type step, @function
step:   ret
.size step, .-step
.section .note.GNU-stack,"",@progbits
`
	folder := t.TempDir()
	binary := filepath.Join(folder, "prog")
	testenv.Run(t, folder, "gcc", "-o", binary, writeFile(t, filepath.Join(folder, "a.s"), source))
	event := perftest.Cycles(perfdata.SampleBranchStack)
	event.BranchSampleType = anyBranch
	r := perftest.New(event)
	bias, at := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000), map[string]uint64{}
	for _, symbol := range regexp.MustCompile(`(?m)^(\w+) \w (\w+)$`).FindAllStringSubmatch(testenv.Run(t, "", "nm", binary), -1) {
		at[symbol[2]] = bias + hex(t, symbol[1])
	}
	branch := func(from, to string) [3]uint64 { return [3]uint64{at[from], at[to], rightGuess} }
	const trips = 5
	iteration := [][3]uint64{branch("repeat", "body"), branch("body", "step"), branch("step", "check")}
	records := slices.Concat([][3]uint64{branch("_start", "main"), branch("main", "check")}, slices.Repeat(iteration, trips-1), [][3]uint64{branch("leave", "_start")})
	slices.Reverse(records)
	for range 100 {
		r.Sample(perftest.Sample{IP: at["check"], Branches: records})
	}
	equal(t, "iterations", annotate(t, r.Write(t), "main")[0].Loops[0].Iterations, trips)
}

func TestMergingLeavesOutBranchRecordsOfAnotherKind(t *testing.T) {
	all, calls := newProcessor(t, "bfd", anyBranch).recordCalls(10), newProcessor(t, "bfd", onlyCalls).recordCalls(20)
	blocks := func(more ...string) []structured.Row { return rows(t, all, "block", more...) }
	equal(t, "blocks", blocks("-i", calls), blocks())
	_, stderr, _ := attempt("report", "-b", "-i", all, "-i", calls)
	matches(t, stderr, `the branch records of .* are left out`)
}

func TestARowsSpotIsItsMostFrequentBranch(t *testing.T) {
	p := newProcessor(t, "bfd", anyBranch)
	often, seldom, start := p.backEdges()[0].address, p.backEdges()[1].address, p.at("heavy", ".")
	for branch, count := range map[[2]uint64]int{{often, rightGuess}: 2, {often, wrongGuess}: 2, {seldom, rightGuess}: 3} {
		p.sample(start, slices.Repeat([][3]uint64{{p.bias + branch[0], start, branch[1]}}, count))
	}
	recording, err := explorer.Open(t.Context(), explorer.Options{Path: p.write()})
	if err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	table, err := recording.Table(t.Context(), query.Filter{}, report.Options{Keys: report.Keys{report.SymbolFrom}, Branches: report.ByBranchCount})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the offset", table.Rows[0].Branch.Spot.Offset, p.bias+often-start)
}
