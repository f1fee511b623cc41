package endtoend

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// plantedSample is a sample in real code. Its times follow from its position.
type plantedSample struct {
	stack  []instruction // from the innermost out
	event  int
	thread int32
	period uint64
}

func disassemble(t *testing.T, binary string) (all []instruction) {
	t.Helper()
	symbol := ""
	listing := testenv.Run(t, "", "objdump", "--no-show-raw-insn", "-d", "-j", ".text", binary)
	for _, match := range regexp.MustCompile(`(?m)^\w+ <(.*)>:$|^ +(\w+):\t(.*)$`).FindAllStringSubmatch(listing, -1) {
		if match[1] != "" {
			symbol = match[1]
			continue
		}
		if last := len(all) - 1; last >= 0 {
			all[last].end = hex(t, match[2])
		}
		all = append(all, instruction{symbol: symbol, address: hex(t, match[2]), text: match[3]})
	}
	return slices.DeleteFunc(all, func(i instruction) bool { return i.end == 0 || strings.Contains(i.text, "nop") })
}

// plantSamples crowds them round the instructions that causes are recognised by. Many have equal
// costs, so that there are ties, and with deep stacks a selection lists one stack several times.
func plantSamples(random *rand.Rand, code []instruction) (samples []plantedSample) {
	telling, calls := regexp.MustCompile(`^(i?div|sqrt|lock|rep|imul|adds[sd]|mov +(0x\w+)?\(%r)`), slices.Clone(code)
	calls = slices.DeleteFunc(calls, func(i instruction) bool { return !strings.HasPrefix(i.text, "call") || i.symbol != "main" })
	depth := pick(random, []int{1, 40})
	for range 6 {
		at := random.IntN(len(code) - 3)
		for !telling.MatchString(code[at].text) {
			at = random.IntN(len(code) - 3)
		}
		period := pick(random, []uint64{1000, 3000})
		for i := range 120 {
			s := plantedSample{stack: []instruction{code[at+i%3]}, event: i / 3 % 2, thread: perftest.PID + int32(i/6%2), period: period}
			for range depth {
				s.stack = append(s.stack, pick(random, calls))
			}
			samples = append(samples, s)
		}
	}
	random.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
	return samples
}

func writePlanted(t *testing.T, binary string, samples []plantedSample) string {
	t.Helper()
	// Page faults have no skid and no causes, so that their findings have the very lines of a report.
	faults := perftest.Clock(perfdata.SampleCallchain)
	faults.Name, faults.Config = "page-faults", perfdata.SoftwarePageFaults
	r := perftest.New(perftest.Clock(perfdata.SampleCallchain), faults)
	r.Exec(perftest.PID, "lead")
	bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
	r.Comm(perftest.PID, aide, "aide")
	for i, s := range samples {
		chain := []uint64{perfdata.ContextUser, bias + s.stack[0].address}
		for _, call := range s.stack[1:] {
			chain = append(chain, bias+call.end)
		}
		r.Now = uint64(1000+i) * millisecond
		r.Sample(perftest.Sample{Event: s.event, TID: s.thread, IP: chain[1], Chain: chain, Period: s.period})
	}
	return r.Write(t)
}

func costOf(samples []plantedSample, keeps func(plantedSample) bool) (cost structured.Self) {
	for _, s := range samples {
		if keeps(s) {
			cost.Samples, cost.Period = cost.Samples+1, cost.Period+s.period
		}
	}
	return cost
}

// checkSums sees that no sample counts twice, and that every share is of the total.
func checkSums(t *testing.T, e structured.Explanation) {
	t.Helper()
	fits := func(what string, parts []structured.CauseSite, whole structured.Self) {
		var sum structured.Self
		for _, part := range parts {
			sum.Samples, sum.Period = sum.Samples+part.Samples, sum.Period+part.Period
			if want := 100 * float64(part.Period) / float64(e.Period); math.Abs(part.Percent-want) > 0.01 {
				t.Errorf("%s: want %.2f%%, got %+v", what, want, part)
			}
		}
		if sum.Samples > whole.Samples || sum.Period > whole.Period {
			t.Errorf("%s have %+v of %+v: %+v", what, sum, whole, e.Findings)
		}
	}
	var findings []structured.CauseSite
	for _, f := range e.Findings {
		if f.Kind != explain.Unoptimized {
			findings = append(findings, f.CauseSite)
		}
		if fits("the sites", f.Sites, f.Self); len(f.Sites) > 0 {
			fits("the callers", f.Callers, f.Sites[0].Self)
		}
	}
	fits("the findings", findings, e.Examined)
	if len(findings) == 0 {
		t.Error("there are no findings")
	}
}

// checkCommand sees that a listing holds a finding's line, and no more samples than were examined there.
func checkCommand(t *testing.T, f structured.Cause, examinedIn func(function string) uint64) {
	t.Helper()
	arguments := argumentsOf(t, f)
	if arguments[0] != "annotate" || strings.Contains(f.Command, "--data-type") {
		hotlens(t, arguments...)
		return
	}
	listing, host := hotlens(t, append(arguments, "--stdio")...), arguments[len(arguments)-1]
	matches(t, listing, fmt.Sprintf(`\(%d samples`, examinedIn(host)), `\b`+strings.TrimPrefix(f.Address, "0x")+`:`)
}

func TestFindingsAddUpToWhatWasSampled(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", patientBuilds()[".c"]+" -D_FORTIFY_SOURCE=2")
	code := slices.DeleteFunc(disassemble(t, binary), func(i instruction) bool { return i.symbol == "_start" || strings.Contains(i.symbol, "_clones") })
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			samples := plantSamples(rand.New(rand.NewPCG(seed, 0)), code)
			data, function := writePlanted(t, binary, samples), samples[0].stack[0].symbol
			isTime := func(s plantedSample) bool { return s.event == 0 }
			for _, test := range []struct {
				flags string
				scope []plantedSample
				keeps func(plantedSample) bool
			}{
				{"", samples, isTime},
				{"--time 1.1,1.5", samples[100:501], isTime},
				{fmt.Sprint("--tid ", aide), samples, func(s plantedSample) bool { return isTime(s) && s.thread == aide }},
				{"--comms lead --time 1.2,", samples[200:], func(s plantedSample) bool { return isTime(s) && s.thread == lead }},
				{function, samples, func(s plantedSample) bool {
					return isTime(s) && (function == "main" || s.stack[0].symbol == function)
				}},
			} {
				e := decode[structured.Explanation](t, "explain", data, strings.Fields("--event cpu-clock "+test.flags)...)
				equal(t, "the total with "+test.flags, e.Self, costOf(test.scope, isTime))
				equal(t, "what is examined with "+test.flags, e.Examined, costOf(test.scope, test.keeps))
				checkSums(t, e)
				checkCommand(t, e.Findings[0], func(host string) uint64 {
					return costOf(test.scope, func(s plantedSample) bool { return test.keeps(s) && s.stack[0].symbol == host }).Samples
				})
			}
			checkLinesAgainstReport(t, data)
			slices.Reverse(samples)
			checkOtherForms(t, data, writePlanted(t, binary, samples))
		})
	}
}

func checkLinesAgainstReport(t *testing.T, data string) {
	t.Helper()
	want := selfBy(rows(t, data, "func,srcline", "--event", "page-faults", "--mine"), func(row structured.Row) string { return fmt.Sprint(row.Func, row.Line) })
	for _, f := range decode[structured.Explanation](t, "explain", data, "--event", "page-faults").Findings {
		for _, site := range f.Sites {
			equal(t, fmt.Sprint("the samples at line ", site.Line), site.Samples, want[fmt.Sprint(site.Function, site.Line)])
		}
	}
}

// checkOtherForms sees that the findings depend on the samples, and not on how they are stored.
func checkOtherForms(t *testing.T, data, backwards string) {
	t.Helper()
	findingsOf := func(data string, args ...string) []structured.Cause {
		e := decode[structured.Explanation](t, "explain", data, args...)
		checkSums(t, e)
		for i := range e.Findings {
			e.Findings[i].Command = ""
		}
		return e.Findings
	}
	want := findingsOf(data, "--event", "cpu-clock")
	equal(t, "the findings of the samples in reverse", findingsOf(backwards, "--event", "cpu-clock"), want)
	equal(t, "the findings of a bundle", findingsOf(asBundle(t, data), "--event", "cpu-clock"), want)
	findingsOf(data, "-i", backwards, "--event", "cpu-clock")
	for _, format := range []string{"pprof", "folded"} {
		exported := filepath.Join(t.TempDir(), format)
		hotlens(t, "export", "-i", data, "--event", "cpu-clock", "--format", format, "-o", exported)
		e := decode[structured.Explanation](t, "explain", exported)
		checkSums(t, e)
		matches(t, runCommandOf(t, e.Findings[0]), regexp.QuoteMeta(e.Findings[0].Function))
	}
}
