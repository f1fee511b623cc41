package endtoend

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// patients are programs whose causes are known from how they were written.
const patients = "../analysis/explain/testdata/patients"

func patientBuilds() map[string]string {
	return map[string]string{".c": "gcc -O2 -g -pthread", ".cc": "g++ -O2 -g -pthread", ".rs": "rustc -O -g", ".go": "go build"}
}

func buildPatients(t testing.TB, extension, compiler string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are tuned for x86-64 Linux")
	}
	binary, words := filepath.Join(t.TempDir(), "patients"), strings.Fields(compiler)
	words = append(words, "-o", binary, patients+extension)
	if extension == ".c" {
		words = append(words, "-lm")
	}
	testenv.Run(t, "", words[0], words[1:]...)
	return binary
}

// patient is one case of a program.
type patient struct {
	name      string
	isHealthy bool
	kinds     []explain.Kind // its cause, or those that a healthy one must not be given
	lines     []int
}

func readPatients(t testing.TB, extension string) (all []patient) {
	t.Helper()
	source, err := os.ReadFile(patients + extension)
	if err != nil {
		t.Fatal(err)
	}
	mark := regexp.MustCompile(`\S +// (cause|healthy) (\w+) ([a-z_ ]+)$`)
	for i, text := range strings.Split(string(source), "\n") {
		match := mark.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		if len(all) == 0 || all[len(all)-1].name != match[2] {
			p := patient{name: match[2], isHealthy: match[1] == "healthy"}
			for kind := range strings.FieldsSeq(match[3]) {
				p.kinds = append(p.kinds, explain.Kind(kind))
			}
			all = append(all, p)
		}
		all[len(all)-1].lines = append(all[len(all)-1].lines, i+1)
	}
	return all
}

// recordCommand runs a command under hotlens's own recorder, and returns the recording.
func recordCommand(t testing.TB, flags string, command ...string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "perf.data")
	arguments := slices.Concat([]string{"record", "-q", "-N", "-e", "cpu-clock", "-F", "2000", "-o", data}, strings.Fields(flags), []string{"--"}, command)
	if _, stderr, status := attempt(arguments...); status != 0 {
		testenv.Unavailable(t, "cannot record here: %s", stderr)
	}
	return data
}

// causeOf returns the dearest finding of a kind, or an empty one.
func causeOf(e structured.Explanation, kind explain.Kind) structured.Cause {
	if i := slices.IndexFunc(e.Findings, func(f structured.Cause) bool { return f.Kind == kind }); i >= 0 {
		return e.Findings[i]
	}
	return structured.Cause{}
}

// The bounds are loose, since these are real recordings on whatever machine runs the test.
func TestPlantedCausesAreFoundAndCured(t *testing.T) {
	for extension, compiler := range patientBuilds() {
		t.Run(extension, func(t *testing.T) {
			binary := buildPatients(t, extension, compiler)
			for _, p := range readPatients(t, extension) {
				t.Run(p.name, func(t *testing.T) { checkPatient(t, binary, p) })
			}
		})
	}
}

func checkPatient(t *testing.T, binary string, p patient) {
	kind, flags := p.kinds[0], ""
	switch kind {
	case explain.BranchMisses:
		t.Skip("it takes branch records, which a timer lacks")
	case explain.Waiting, explain.Serial:
		flags = "--off-cpu"
	}
	examine := func(mode string) structured.Explanation {
		return decode[structured.Explanation](t, "explain", recordCommand(t, flags, binary, p.name, mode))
	}
	slow := examine("slow")
	if p.isHealthy {
		for _, kind := range append(p.kinds, explain.Unoptimized) {
			if found := causeOf(slow, kind); found.Percent > 20 {
				t.Errorf("it is given a cause that it lacks: %+v", found)
			}
		}
		return
	}
	if strings.HasSuffix(slow.Event, ":u") && (kind == explain.PageFaults || kind == explain.SystemCalls || kind == explain.Waiting) {
		t.Skip("this user may not sample the kernel")
	}
	// A busy machine adds waiting for a CPU, and so lowers every other share.
	leastPercent := 30.0
	if flags != "" {
		leastPercent = 0
	}
	i := slices.IndexFunc(slow.Findings, func(f structured.Cause) bool {
		return f.Kind == kind && f.Title != "No known cause" && f.Percent >= leastPercent && slices.Contains(p.lines, f.Line)
	})
	if i < 0 {
		t.Fatalf("want %s at one of the lines %v, and got %+v", kind, p.lines, slow.Findings)
	}
	for _, left := range examine("cured").Findings {
		if found := slow.Findings[i]; left.Title == found.Title && left.Period > found.Period/2 {
			t.Errorf("the cure leaves %d ns of %d: %+v", left.Period, found.Period, left)
		}
	}
}

// compareSpeed runs two commands in turn, and reports how many times less time the second takes: on a CPU, and by the clock.
func compareSpeed(b *testing.B, slow, cured []string) {
	var onCPU, elapsed [2]time.Duration
	for b.Loop() {
		for i, command := range [...][]string{slow, cured} {
			start, run := time.Now(), exec.CommandContext(b.Context(), command[0], command[1:]...)
			if err := run.Run(); err != nil {
				b.Fatal(err)
			}
			elapsed[i] += time.Since(start)
			onCPU[i] += run.ProcessState.UserTime() + run.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(float64(onCPU[0])/float64(onCPU[1]), "times-less-cpu")
	b.ReportMetric(float64(elapsed[0])/float64(elapsed[1]), "times-sooner")
}

// BenchmarkCures gives how much faster each program is once the advice is followed.
func BenchmarkCures(b *testing.B) {
	for extension, compiler := range patientBuilds() {
		binary := buildPatients(b, extension, compiler)
		for _, p := range readPatients(b, extension) {
			if !p.isHealthy {
				b.Run(fmt.Sprintf("%s/%s%s", p.kinds[0], p.name, extension), func(b *testing.B) {
					compareSpeed(b, []string{binary, p.name, "slow"}, []string{binary, p.name, "cured"})
				})
			}
		}
	}
	debug, release := buildPatients(b, ".c", "gcc -g -pthread"), buildPatients(b, ".c", patientBuilds()[".c"])
	b.Run("unoptimized/masking.c", func(b *testing.B) {
		compareSpeed(b, []string{debug, "masking", "slow"}, []string{release, "masking", "slow"})
	})
}

// sampleAfter makes a recording of a function, whose samples follow the instructions that match a pattern.
func sampleAfter(t *testing.T, objdump, binary, function, pattern string) string {
	t.Helper()
	r := perftest.New(perftest.Clock(0))
	bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
	listing := testenv.Run(t, "", objdump, "--no-show-raw-insn", "--disassemble="+function, binary)
	instructions, wanted := regexp.MustCompile(`(?m)^ +(\w+):\t(.*)$`).FindAllStringSubmatch(listing, -1), regexp.MustCompile(pattern)
	for i := 1; i < len(instructions); i++ {
		if wanted.MatchString(instructions[i-1][2]) {
			r.Stack(200, bias+hex(t, instructions[i][1]))
		}
	}
	return r.Write(t)
}

func TestCausesInArm64Code(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", "aarch64-linux-gnu-gcc -O2 -g -pthread")
	for _, test := range []struct {
		function, slowInstruction string
		want                      explain.Kind
	}{
		{"ring_walk", `^udiv`, explain.Division},
		{"total_of_list", `^ld`, explain.PointerChase},
		{"sum_by_links", `^ldr`, explain.PointerChase},
		{"sum_ages", `^ldr`, explain.StridedAccess},
		{"sum_in_order", `^fadd`, explain.DependencyChain},
		{"hash_bytes", `^mul`, explain.DependencyChain},
		{"mask", `^strb`, explain.ScalarLoop},
		{"checksum", `^ldr\s`, explain.DependencyChain},
		{"prefix_sums", `^str`, explain.HotCode},
		{"fold_blocks", `^ldp`, explain.HotCode},
		{"mask_apart", `^ldr`, explain.HotCode},
	} {
		data := sampleAfter(t, "aarch64-linux-gnu-objdump", binary, test.function, test.slowInstruction)
		if got := decode[structured.Explanation](t, "explain", data).Findings; len(got) == 0 || got[0].Kind != test.want {
			t.Errorf("%s: want %s, and got %+v", test.function, test.want, got)
		}
	}
}

// The shape of a loop is not enough: the samples must sit where the cause would put them.
func TestSamplesElsewhereAcquitADivision(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", patientBuilds()[".c"])
	for pattern, want := range map[string]bool{`^sqrtsd`: true, `^movsd +\(%r[sd]i`: false} {
		found := causeOf(decode[structured.Explanation](t, "explain", sampleAfter(t, "objdump", binary, "count_near", pattern)), explain.Division)
		equal(t, "a division is blamed for samples at "+pattern, found.Samples > 0, want)
	}
}

func TestUnoptimizedBuildsAreToldFromOthers(t *testing.T) {
	for compiler, want := range map[string]bool{
		"gcc -g": true, "gcc": true, "gcc -O2 -O0 -g": true, "clang-19 -g": true, "gcc -Og -g": false, "gcc -O1": false, "clang-19 -O1 -g": false,
	} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			data := sampleAfter(t, "objdump", buildPatients(t, ".c", compiler+" -pthread"), "hash_bytes", `.`)
			equal(t, "unoptimized", causeOf(decode[structured.Explanation](t, "explain", data), explain.Unoptimized).Samples > 0, want)
		})
	}
}

func TestAShortHotFunctionDoesNotHideAnUnoptimizedBuild(t *testing.T) {
	for compiler, want := range map[string]bool{"rustc": true, "rustc -O": false} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			binary := buildPatients(t, ".rs", compiler)
			r := perftest.New(perftest.Clock(0))
			bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
			// C's main only passes its arguments on.
			for _, symbol := range regexp.MustCompile(`(?m)^(\w+) [tT] (main|patients::\w+)$`).FindAllStringSubmatch(testenv.Run(t, "", "nm", "-C", binary), -1) {
				samples := 2
				if symbol[2] == "main" {
					samples = 200
				}
				r.Stack(samples, bias+hex(t, symbol[1]))
			}
			equal(t, "unoptimized", causeOf(decode[structured.Explanation](t, "explain", r.Write(t)), explain.Unoptimized).Samples > 0, want)
		})
	}
}

func TestAnExplanationFitsAPage(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", patientBuilds()[".c"])
	r := perftest.New(perftest.Clock(0))
	bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
	const functions = 30 // with more, each would have too small a share for a finding
	for _, symbol := range regexp.MustCompile(`(?m)^(\w+) T [a-z]`).FindAllStringSubmatch(testenv.Run(t, "", "nm", binary), functions) {
		r.Stack(20, bias+hex(t, symbol[1]))
	}
	data := r.Write(t)
	page := hotlens(t, "explain", "-i", data)
	if lines := strings.Count(page, "\n"); lines > 80 || lines < 70 {
		t.Errorf("the page has %d lines:\n%s", lines, page)
	}
	matches(t, page, `^Trust: `, `no call stacks`, `more findings, of [\d.]+% or less; --top \d+ shows all`)
	matches(t, hotlens(t, "explain", "-i", data, "--top", "99"), `(?m)^20\. `)
	matches(t, hotlens(t, "explain", "-i", data, "checksum"), `20 samples of cpu-clock.* in checksum`, `too few`)
	_, stderr, _ := attempt("explain", "-i", data, "checksun")
	matches(t, stderr, `did you mean checksum`)
}

func TestTheCommandOfAFindingRuns(t *testing.T) {
	for _, finding := range decode[structured.Explanation](t, "explain", "", "--demo").Findings {
		equal(t, "the kind", finding.Kind, explain.StridedAccess)
		matches(t, runCommandOf(t, finding), `struct order`)
	}
}

// argumentsOf has a shell split a finding's command.
func argumentsOf(t *testing.T, finding structured.Cause) []string {
	t.Helper()
	command := "printf '%s\\n' " + strings.TrimPrefix(finding.Command, "hotlens ")
	return strings.Split(strings.TrimSpace(testenv.Run(t, "", "sh", "-c", command)), "\n")
}

func runCommandOf(t *testing.T, finding structured.Cause) string {
	t.Helper()
	return hotlens(t, argumentsOf(t, finding)...)
}

func TestShortLoopsGetNoAdviceThatNeedsLongOnes(t *testing.T) {
	t.Parallel()
	for objdump, compiler := range map[string]string{"objdump": "gcc", "aarch64-linux-gnu-objdump": "aarch64-linux-gnu-gcc"} {
		binary := buildPatients(t, ".c", compiler+" -O2 -g -pthread")
		const working, adding = `^(mulss|addss|fmadd|str\s)`, `^(addsd|fadd)`
		for _, test := range []struct{ function, slowInstruction, want string }{
			{"brighten_six", working, "^Short loop .* at most 6 iterations"},
			{"sum_row", adding, "^Short loop .* at most 6 iterations"},
			{"sum_all_rows", adding, "^Dependency chain"},
			{"mix_planes", `^(xor +\(|ldr)`, "^No known cause"},
			// Its count is an argument, so only the samples on the way into the loop can tell.
			{"brighten", working, "^Loop that is not vectorized .* only if the loop runs 8 or more"},
			{"brighten", working + `|^(mov|lea|add|sxtw)\s`, "^Loop that seems short"},
		} {
			findings := decode[structured.Explanation](t, "explain", sampleAfter(t, objdump, binary, test.function, test.slowInstruction)).Findings
			f := findings[max(0, slices.IndexFunc(findings, func(f structured.Cause) bool { return f.Title != "No known cause" }))]
			matches(t, fmt.Sprint(f.Title, " in ", test.function, " by ", compiler, ": ", f.Evidence, f.Advice), test.want)
		}
	}
}

func TestDestructorsAtTheEndAreOneFinding(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "endings")
	for _, flags := range []string{"-g", "-g0"} {
		testenv.Run(t, "", "g++", "-O2", flags, "-pthread", "-o", binary, filepath.Join(filepath.Dir(patients), "endings.cc"))
		for name, want := range map[string]string{
			"returns": `global and static .* type std::map<`, "exits": `global and static .* type std::map<`, "own": `global and static .* type Catalogue`,
			"thread": `thread-local .* type std::list<int`, "skips": `^$`, "handler": `^$`,
		} {
			data := recordCommand(t, "", binary, name)
			e := decode[structured.Explanation](t, "explain", data)
			teardown := causeOf(e, explain.Teardown)
			matches(t, teardown.Evidence, want)
			if teardown.Samples > 0 {
				matches(t, runCommandOf(t, teardown), `::~`)
			}
			for _, f := range e.Findings {
				for _, site := range slices.Concat(f.Sites, f.Callers) {
					if site.Function == "_start" || f.Kind == explain.Teardown && site.Function == "main" {
						t.Errorf("%s %s: %s is blamed in %+v", flags, name, site.Function, f)
					}
				}
			}
		}
	}
}

// The program runs for 60 ms, stands still for 100, and runs for 40.
func TestWaitsAreSharedOutLikeOtherCost(t *testing.T) {
	t.Parallel()
	s := newScheduler(t)
	s.switches(0, 0, idleTask, runnable, lead)
	s.runs(0, 60, 0, lead, "first")
	s.switches(60, 0, lead, sleeping, idleTask)
	s.switches(160, 0, idleTask, runnable, lead)
	s.runs(160, 200, 0, lead, "second")
	s.switches(200, 0, lead, sleeping, idleTask)
	data := s.save()
	shares := func(args ...string) (all []string) {
		for _, f := range decode[structured.Explanation](t, "explain", data, args...).Findings {
			all = append(all, fmt.Sprintf("%.0f %s", f.Percent, cmp.Or(f.Function, string(f.Kind))))
		}
		return all
	}
	equal(t, "all", shares(), []string{"50 waiting", "30 first", "20 second"})
	equal(t, "a function that does not wait", shares("first"), []string{"60 first"})
	equal(t, "a part", shares("--time", "1.030,1.160"), []string{"77 waiting", "23 first"})
	equal(t, "the waits alone", shares("--event", "offcpu-time"), []string{"50 waiting"})
	equal(t, "an event that holds the waits", shares("--event", "wall-time")[1:], []string{"30 first", "20 second"})
}

func TestOneThreadOfSeveralStillContends(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", patientBuilds()[".c"])
	r := perftest.New(perftest.Clock(0))
	bias := r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)
	after := regexp.MustCompile(`\tlock .*\n +(\w+):`).FindStringSubmatch(testenv.Run(t, "", "objdump", "--no-show-raw-insn", "--disassemble=count_visits", binary))
	for i := range int32(200) {
		r.Sample(perftest.Sample{TID: perftest.PID + i%2, IP: bias + hex(t, after[1])})
	}
	found := causeOf(decode[structured.Explanation](t, "explain", r.Write(t), "--tid", fmt.Sprint(perftest.PID)), explain.Contention)
	equal(t, "the samples of one thread", found.Samples, 100)
}

// With the function hidden, one call of one line both opens a file and reads from it.
func TestEachSystemCallOfALineIsToldApart(t *testing.T) {
	folder := t.TempDir()
	source := `#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void library(void) { FILE *f = fopen("/dev/zero", "r"); static char b[1 << 17]; fread(b, 1, sizeof b, f); fclose(f); }
int main(void) { for (int i = 0; i < 60000; i++) library(); }`
	if err := os.WriteFile(filepath.Join(folder, "calls.c"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, folder, "gcc", "-O2", "-g", "-o", "calls", "calls.c")
	e := decode[structured.Explanation](t, "explain", recordCommand(t, "", filepath.Join(folder, "calls")), "--hide", "^library$")
	if strings.HasSuffix(e.Event, ":u") {
		t.Skip("this user may not sample the kernel")
	}
	matches(t, fmt.Sprint(e.Findings), `system calls? read\b`, `system calls? [^.]*open`)
}

func TestGosSystemCallsAreNamedWithoutTheKernel(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".go", patientBuilds()[".go"])
	r := perftest.New(perftest.Clock(perfdata.SampleCallchain))
	bias := r.MapBinary(t, perftest.PID, binary, 0x40_0000)
	code := disassemble(t, binary)
	after := func(function, pattern string) uint64 {
		wanted := regexp.MustCompile(pattern)
		return bias + code[slices.IndexFunc(code, func(i instruction) bool { return strings.HasSuffix(i.symbol, function) && wanted.MatchString(i.text) })].end
	}
	r.Stack(100, after(".Syscall6", `^syscall`), after("syscall.RawSyscall6", `^call .*Syscall6`), after("syscall.write", `^call .*Syscall`), after("main.main", `^call`))
	found := causeOf(decode[structured.Explanation](t, "explain", r.Write(t)), explain.SystemCalls)
	matches(t, found.Evidence+found.Advice, `the system call write\.`, `bufio.Writer`)
}

func TestWhatNoFindingHoldsIsTold(t *testing.T) {
	t.Parallel()
	stacks := "main;large 300\n"
	for i := range 70 {
		stacks += fmt.Sprintf("main;small%d 10\n", i)
	}
	data := filepath.Join(t.TempDir(), "stacks.folded")
	if err := os.WriteFile(data, []byte(stacks), 0o600); err != nil {
		t.Fatal(err)
	}
	matches(t, hotlens(t, "explain", "-i", data), `1\. 30\.0% `, `(?m)^70\.0% is spread too thinly`)
	equal(t, "the rest", decode[structured.Explanation](t, "explain", data).RestPercent, 70)
}

func TestTheNextCommandFindsTheSameFiles(t *testing.T) {
	t.Parallel()
	kallsyms := filepath.Join(t.TempDir(), "kallsyms")
	if err := os.WriteFile(kallsyms, []byte("10 T _text\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{"--kallsyms", kallsyms, "--prefix", "/src", "--prefix-strip", "2"}
	f := load(t, "bfd", perftest.Clock(perfdata.SampleCallchain))
	f.Stack(100, f.at("first", "."))
	matches(t, decode[structured.Explanation](t, "explain", f.write(), flags...).Findings[0].Command, regexp.QuoteMeta(strings.Join(flags, " ")))
}

func TestAnInlinedMemsetCountsOnce(t *testing.T) {
	t.Parallel()
	binary := buildPatients(t, ".c", patientBuilds()[".c"]+" -D_FORTIFY_SOURCE=2 -mstringop-strategy=rep_8byte")
	e := decode[structured.Explanation](t, "explain", sampleAfter(t, "objdump", binary, "wipe", `^rep stos`))
	equal(t, "the samples", causeOf(e, explain.Copying).Samples, e.Samples)
}
