package infer

import (
	"cmp"
	"debug/elf"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/testenv"
)

var (
	fullAccuracy = flag.String("accuracy", "", "run the whole accuracy benchmark, keeping its builds and a list of the misses in this `folder`")
	coverageOf   = flag.String("coverage", "", "count the typed accesses in this `binary[:debug file]`")
	identifier   = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// truthLabel starts the name of a symbol that marks an instruction whose field is known.
const truthLabel = "truth."

// A suite is some programs that are built in one way. Its figure is that of all their accesses together.
type suite struct {
	name     string
	sources  string // a pattern in testdata/accuracy
	compiler string // for C
	flags    string
	floor
}

// floor is the least percentage of right answers, and the most of wrong ones.
type floor struct{ leastRight, mostWrong float64 }

// looseFloor is for the builds of which the docs promise nothing, such as those of other releases of a compiler.
var looseFloor = floor{90, 2}

// suites returns those that guard the docs' figures for -O2, and with -accuracy, the other builds too.
// No rule may be made or tuned by looking at the misses in heldout: they stand for a user's program.
func suites() []suite {
	const arm = "aarch64-linux-gnu-gcc"
	all := []suite{
		{"gcc C", "*.c", "gcc", "-O2", floor{98.8, 0.1}},
		{"gcc C++", "*.cc", "gcc", "-O2", floor{99.5, 0.15}},
		{"gcc held-out C", "heldout/*.c", "gcc", "-O2", floor{98.5, 0.2}},
		{"gcc held-out C++", "heldout/*.cc", "gcc", "-O2", floor{98.5, 0.2}},
		{"clang held-out C", "heldout/*.c", "clang-19", "-O2", floor{98.5, 0.2}},
		{"clang held-out C++", "heldout/*.cc", "clang-19", "-O2", floor{98.5, 0.3}},
	}
	if *fullAccuracy == "" {
		return all
	}
	return append(all,
		suite{"clang C", "*.c", "clang-19", "-O2", looseFloor}, suite{"clang C++", "*.cc", "clang-19", "-O2", looseFloor},
		suite{"gcc held-out -O0", "heldout/*.c*", "gcc", "-O0", looseFloor}, suite{"gcc held-out -O3", "heldout/*.c*", "gcc", "-O3", looseFloor},
		suite{"gcc held-out -Os", "heldout/*.c*", "gcc", "-Os", looseFloor}, suite{"arm64 held-out", "heldout/*.c*", arm, "-O2 -idirafter /usr/include", looseFloor})
}

// TestAccuracy compares the field named for each access with the one that the compiler says is accessed.
func TestAccuracy(t *testing.T) {
	if *fullAccuracy == "" && os.Getenv("HOTLENS_CI") == "" {
		t.Skip("it compiles many libraries; give -accuracy, or set HOTLENS_CI=1")
	}
	for _, s := range suites() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			sources, _ := filepath.Glob(filepath.Join("testdata", "accuracy", s.sources)) // the pattern is sound
			var all tally
			for _, source := range sources {
				t.Run(filepath.Base(source), func(t *testing.T) { all.add(s.measure(t, source)) })
			}
			version, target := testenv.Run(t, "", s.compiler, "-dumpversion"), testenv.Run(t, "", s.compiler, "-dumpmachine")
			if s.compiler == "gcc" && version != "12\n" || !strings.HasPrefix(target, "x86_64") {
				s.floor = looseFloor
			}
			all.check(t, s.floor)
		})
	}
}

// measure builds a program, unless the folder of -accuracy has it from an earlier run.
func (s suite) measure(t *testing.T, source string) tally {
	isClang, label, agrees := strings.HasPrefix(s.compiler, "clang"), labelWithGCC, agreesWithGCC
	if isClang {
		label, agrees = labelWithClang, agreesWithClang
	}
	command := strings.Fields(s.compiler + " " + s.flags + " -idirafter /usr/share/gnulib/lib -idirafter " + filepath.Dir(source))
	if strings.HasSuffix(source, ".cc") {
		command[0] = strings.NewReplacer("gcc", "g++", "clang", "clang++").Replace(command[0])
	}
	dir := workFolder(t, filepath.Base(source)+"_"+strings.Split(command[0], "-")[0]+command[1])
	binary, list := filepath.Join(dir, "program"), filepath.Join(dir, "fields")
	text, err := os.ReadFile(list)
	if err != nil {
		assembly, fields := label(t, command, source)
		testenv.RunInput(t, dir, assembly, command[0], "-x", "assembler", "-", "-o", binary, "-lm", "-Wl,--unresolved-symbols=ignore-all")
		text = []byte(strings.Join(fields, "\n"))
		save(t, list, text)
	}
	truth := labelledFields(t, binary, strings.Split(string(text), "\n"))
	if !isClang {
		dropUnions(t, truth, binary)
	}
	return compareWithTruth(t, binary, truth, agrees)
}

func workFolder(t *testing.T, name string) string {
	if *fullAccuracy == "" {
		return t.TempDir()
	}
	dir := filepath.Join(*fullAccuracy, name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func save(t *testing.T, path string, contents []byte) {
	if err := os.WriteFile(path, contents, 0o644); err != nil {
		t.Fatal(err)
	}
}

// labelledFields returns the field that each labelled instruction accesses.
func labelledFields(t *testing.T, binary string, fields []string) map[addr.ELF]string {
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	truth := map[addr.ELF]string{}
	symbols, _ := file.Symbols() // with none, the suite has too few accesses
	for _, symbol := range symbols {
		if number, ok := strings.CutPrefix(symbol.Name, truthLabel); ok {
			i, _ := strconv.Atoi(number)
			truth[addr.ELF(symbol.Value)] = fields[i]
		}
	}
	return truth
}

// tally counts accesses. Those that are neither right nor wrong got no field.
type tally struct{ total, right, wrong float64 }

func (a *tally) add(b tally) { *a = tally{a.total + b.total, a.right + b.right, a.wrong + b.wrong} }

func (a *tally) String() string {
	return fmt.Sprintf("%5.0f accesses, %6.2f%% right, %4.2f%% wrong", a.total, 100*a.right/a.total, 100*a.wrong/a.total)
}

func (a *tally) check(t *testing.T, f floor) {
	const fewest = 150 // accesses; fewer mean that the truth was not read
	t.Logf("%v: %s", a, t.Name())
	if a.total < fewest || 100*a.right < f.leastRight*a.total || 100*a.wrong > f.mostWrong*a.total {
		t.Errorf("want at least %v%% right and at most %v%% wrong", f.leastRight, f.mostWrong)
	}
}

// compareWithTruth also lists the accesses that are not right in a file named misses, beside the binary.
func compareWithTruth(t *testing.T, binary string, truth map[addr.ELF]string, agrees func(*datatype.Access, string) bool) (counted tally) {
	p := open(t, binary)
	analyzer := newAnalyzer(p)
	var misses []byte
	for _, at := range slices.Sorted(maps.Keys(truth)) {
		access := analyzer.Function(at).AccessAt(at)
		if access == nil {
			continue // One pattern became several instructions.
		}
		counted.total++
		verdict := "none"
		if agrees(access, truth[at]) {
			counted.right++
			continue
		} else if access.Field != "" {
			verdict = "wrong"
			counted.wrong++
		}
		function, _, _ := p.FunctionAt(at)
		misses = fmt.Appendf(misses, "%s\t%x\t%s\t%s\t%s\t%s\n", verdict, at, p.text(at), truth[at], describeAccess(access), function)
	}
	save(t, filepath.Join(filepath.Dir(binary), "misses"), misses)
	t.Logf("%v: %s", &counted, t.Name())
	return counted
}

// TestCoverage reports how many accesses get a type in a binary for which there is no truth.
func TestCoverage(t *testing.T) {
	paths := strings.Split(cmp.Or(*coverageOf, "testdata/plain-x86.elf"), ":")
	p := openWithDebug(t, paths[0], paths[len(paths)-1])
	analyzer, counts, total, typed := newAnalyzer(p), map[string]int{}, 0, 0
	for _, entry := range p.functions() {
		if f := analyzer.Function(entry); f != nil {
			for _, access := range f.Accesses {
				switch {
				case access.Outcome == datatype.Typed:
					counts[access.Evidence.String()]++
					typed++
				case access.Outcome != datatype.Unresolved || access.Reason == datatype.Constant:
					continue
				default:
					counts[string(access.Reason)]++
				}
				total++
			}
		}
	}
	t.Logf("%d accesses, %.1f%% typed: %v", total, 100*float64(typed)/float64(total), counts)
	if typed < total*9/10 {
		t.Error("want at least 90% typed")
	}
}

func describeAccess(a *datatype.Access) string {
	switch a.Outcome {
	case datatype.Typed:
		return fmt.Sprintf("%.60s +%#x (%s) %v: %s", a.Type.Name, a.Offset, a.Field, a.Evidence, a.Explanation())
	case datatype.Unresolved:
		return string(a.Reason)
	}
	return a.Explanation()
}
