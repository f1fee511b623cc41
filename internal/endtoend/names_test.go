package endtoend

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// builtProgram is a program that a test builds in a folder of its own, and a recording of it.
type builtProgram struct {
	*perftest.Recording
	t       *testing.T
	dir     string
	bias    uint64
	symbols []elf.Symbol
}

// compileProgram writes some files, and runs a script that builds ./prog from them. Its first word is the compiler.
func compileProgram(t *testing.T, script string, files map[string]string) *builtProgram {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are built for x86-64 Linux")
	}
	t.Parallel()
	testenv.Tool(t, strings.Fields(script)[0])
	p := &builtProgram{Recording: perftest.New(perftest.Cycles(0)), t: t, dir: t.TempDir()}
	for name, text := range files {
		p.save(name, text)
	}
	p.sh(script)
	file, err := elf.Open(p.path("prog"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	p.symbols, _ = file.Symbols()
	p.Exec(perftest.PID, "prog")
	p.bias = p.MapBinary(t, perftest.PID, p.path("prog"), 0x5555_0000_0000)
	return p
}

func (p *builtProgram) path(name string) string { return filepath.Join(p.dir, name) }

func (p *builtProgram) sh(script string) { p.t.Helper(); testenv.Run(p.t, p.dir, "sh", "-ec", script) }

func (p *builtProgram) save(name, text string) {
	p.t.Helper()
	if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o700); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(p.path(name), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

// sample takes one sample at every byte of the functions whose symbols have a text in them, and returns their number.
func (p *builtProgram) sample(part string) (count uint64) {
	p.t.Helper()
	seen := map[uint64]bool{}
	for _, symbol := range p.symbols {
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || !strings.Contains(symbol.Name, part) || seen[symbol.Value] {
			continue
		}
		seen[symbol.Value] = true
		for i := range symbol.Size {
			p.Sample(perftest.Sample{IP: p.bias + symbol.Value + i})
		}
		count += symbol.Size
	}
	if count == 0 {
		p.t.Fatalf("no function has %s in its symbol", part)
	}
	return count
}

// wantNamed checks that each name selects the samples wherever a name is taken.
func wantNamed(t *testing.T, data string, samples uint64, names ...string) {
	t.Helper()
	for _, name := range names {
		var reported uint64
		for _, row := range rows(t, data, "comm", "--symbols", name) {
			reported += row.Self.Samples
		}
		scripted := uint64(strings.Count(hotlens(t, "script", "-i", data, "--symbols", name), "\n"))
		equal(t, "the samples of "+name+" in annotate, report and script",
			[]uint64{annotate(t, data, name)[0].Self.Samples, reported, scripted}, []uint64{samples, samples, samples})
	}
}

func findingOf(t *testing.T, data, kind string, args ...string) *structured.Finding {
	t.Helper()
	findings := decode[structured.Info](t, "info", data, args...).Trust
	if i := slices.IndexFunc(findings, func(f structured.Finding) bool { return string(f.Kind) == kind }); i >= 0 {
		return &findings[i]
	}
	return nil
}

const busyLoop = "{ for (long i = 0; i < n; i++) s += i; }\n"

func TestFoldedFunctionsGiveAllTheirNames(t *testing.T) {
	const build = "gcc -O2 -g -ffunction-sections -fuse-ld=gold a.c b.c main.c -o prog -Wl,--icf="
	files := map[string]string{
		"a.c":    "extern volatile long s;\nvoid first(long n) " + busyLoop + "void other_name(long) __attribute__((weak, alias(\"first\")));\n",
		"b.c":    "extern volatile long s;\nvoid second(long n) " + busyLoop,
		"main.c": "volatile long s;\nvoid first(long), second(long);\nint main(int n, char **v) { first(n); second(n); }\n",
	}
	t.Run("folded", func(t *testing.T) {
		p := compileProgram(t, build+"all", files)
		samples, data := p.sample("second"), p.Write(t)
		wantNamed(t, data, samples, "first", "second", "other_name")
		row := rows(t, data, "sym")[0]
		equal(t, "the names", slices.Sorted(slices.Values(append(row.FoldedWith, row.Sym))), []string{"first", "second"})
		for _, command := range [][]string{{"report", "--stdio"}, {"annotate", "--stdio", "first"}} {
			_, warnings, _ := attempt(append(command, "-i", data)...)
			matches(t, warnings, "first", "second", "folded")
		}
	})
	t.Run("after following the remedy", func(t *testing.T) {
		p := compileProgram(t, build+"none -fno-ipa-icf", files)
		p.sample("second")
		equal(t, "the finding", findingOf(t, p.Write(t), "folded_functions"), nil)
	})
}

func TestNameFindsTheBodyThatTheCompilerMoved(t *testing.T) {
	for name, c := range map[string]struct {
		script, file, source, hot string
		names                     []string
	}{
		"versions for processors": {
			"g++ -O2 -g a.cc -o prog", "a.cc", "volatile long s;\nnamespace ns { __attribute__((target_clones(\"avx2\", \"default\"))) void sum(long n) " + busyLoop +
				"}\nint main(int n, char **) { ns::sum(n); }\n", ".avx2", []string{"sum", "ns::sum", "ns::sum(long)", "ns::sum.avx2"},
		},
		"an indirect function": {
			"gcc -O2 a.c -o prog", "a.c", "volatile long s;\nstatic void fast(long n) " + busyLoop + "static void slow(long n) { s = n; }\n" +
				"static void *pick(void) { return s ? slow : fast; }\nvoid sum(long) __attribute__((ifunc(\"pick\")));\nint main(int n, char **v) { sum(n); }\n",
			"fast", []string{"sum", "fast", "fast+0x4"},
		},
		"a parallel region": {
			"gcc -O2 -fopenmp a.c -o prog", "a.c", "volatile long s;\nvoid sum(long n) {\n#pragma omp parallel\n" + busyLoop + "}\nint main(int n, char **v) { sum(n); }\n",
			"_omp_fn", []string{"sum"},
		},
		"an async function": {
			"rustc --edition 2021 -O -g -o prog task.rs", "task.rs", "use std::{future::Future, hint::black_box};\nasync fn handle() { black_box(1); }\n" +
				"fn main() { black_box(Box::new(handle()) as Box<dyn Future<Output = ()>>); }\n", "4task6handle", []string{"handle", "task::handle", "crate::handle"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := compileProgram(t, c.script, map[string]string{c.file: c.source})
			samples := p.sample(c.hot)
			wantNamed(t, p.Write(t), samples, c.names...)
		})
	}
}

func TestInlinedFunctionsThatPrintAlikeAreRowsOfTheirOwn(t *testing.T) {
	const (
		adds, subtracts = "{ s += n; s += n; }", "{ s -= n; s -= n; s -= n; }"
		start           = "volatile long s;\n"
		end             = "\nint main(int n, char **) { run(n); }\n"
		run             = "__attribute__((noinline)) void run(long n) "
	)
	for name, c := range map[string]struct {
		script, part string
		files        map[string]string
	}{
		"lambdas in one line": {"g++ -O2 -g a.cc -o prog", "operator()", map[string]string{
			"a.cc": start + run + "{ auto a = [&] " + adds + "; auto b = [&] " + subtracts + "; a(); b(); }" + end,
		}},
		"methods with only line tables": {"clang++-19 -O2 -gline-tables-only a.cc -o prog", "next", map[string]string{
			"a.cc": start + "struct A { static void next(long n) " + adds + " };\nstruct B { static void next(long n) " + subtracts + " };\n" + run + "{ A::next(n); B::next(n); }" + end,
		}},
		"static functions in files of one name": {"gcc -O2 -g a/util.c b/util.c -o prog", "next", map[string]string{
			"a/util.c": start + "static void next(long n) " + adds + "\nvoid run_a(long n) { next(n); }\nint main(void) {}\n",
			"b/util.c": "extern " + start + "static void next(long n) " + subtracts + "\nvoid run_b(long n) { next(n); }\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := compileProgram(t, c.script, c.files)
			p.sample("run")
			alike := slices.DeleteFunc(rows(t, p.Write(t), "func"), func(row structured.Row) bool { return !strings.HasSuffix(row.Func, c.part) })
			equal(t, "the rows", len(alike), 2)
			equal(t, "the functions that the printed name finds", len(annotate(t, p.Write(t), alike[0].Func)), 2)
		})
	}
}

func TestCallThroughTheGOTIsNamed(t *testing.T) {
	p := compileProgram(t, "gcc -O2 -fPIC -fno-plt -pie -Wa,-mrelax-relocations=no -Wl,--no-relax a.c b.c -o prog", map[string]string{
		"a.c": "void callee(void);\nint main(void) { callee(); return 1; }\n", "b.c": "void callee(void) {}\n",
	})
	p.sample("callee")
	matches(t, hotlens(t, "annotate", "--stdio", "-i", p.Write(t), "main"), `call +\*0x\w+\(%rip\).*\n.*-> callee\n`)
}

func TestCostWithoutANameHasAFinding(t *testing.T) {
	t.Run("static functions stripped", func(t *testing.T) {
		p := compileProgram(t, "gcc -O2 a.c -o prog", map[string]string{
			"a.c": "volatile long s;\n__attribute__((noinline)) static void hidden(long n) " + busyLoop + "int main(int n, char **v) { hidden(n); }\n",
		})
		p.sample("hidden")
		p.sh("mkdir far; cp prog far/whole; strip -x prog")
		data := p.Write(t)
		equal(t, "the share", findingOf(t, data, "missing_symbols").Percent, 100)
		equal(t, "after following the remedy", rows(t, data, "sym", "--search-path", p.path("far"))[0].Sym, "hidden")
	})
	t.Run("a partial list", func(t *testing.T) {
		const pid, jit, kernel = 5_000_000, 0x7f00_0000_0000, 0xffff_ffff_8100_0000
		r := perftest.New(perftest.Cycles(0))
		r.Map(pid, jit, 1<<16, 0, "//anon")
		r.MapKernel(kernel, 1<<24, kernel, "[kernel.kallsyms]_text")
		for _, offset := range []uint64{0, 0x8000} {
			r.Sample(perftest.Sample{PID: pid, IP: jit + offset})
			r.Sample(perftest.Sample{PID: pid, IP: kernel + offset, Mode: perfdata.ModeKernel})
		}
		data := r.Write(t)
		p := &builtProgram{t: t, dir: filepath.Dir(data)}
		unnamed := func(perfMap, kallsyms string) (percent float64) {
			p.save(fmt.Sprintf("perf-%d.map", pid), "7f0000000000 10 listed\n"+perfMap)
			p.save("symbols", "ffffffff81000000 T _text\n"+kallsyms)
			for _, f := range decode[structured.Info](t, "info", data, "--kallsyms", p.path("symbols")).Trust {
				if f.Kind == "missing_symbols" {
					percent += f.Percent
				}
			}
			return percent
		}
		equal(t, "the share", unnamed("", ""), 50)
		equal(t, "with whole lists", unnamed("7f0000008000 10 late\n", "ffffffff81008000 T late\n"), 0)
	})
}

const countsItems = "struct item { long count; } *volatile items;\nint main(void) {\n\treturn items->count++;\n}\n"

func TestSourceThatCannotBeTheBuiltOneGetsAMessage(t *testing.T) {
	p := compileProgram(t, "gcc -O2 -g a.c -o prog", map[string]string{"a.c": countsItems})
	p.sample("main")
	data := p.Write(t)
	utf16 := "\xff\xfe" + string(bytes.Join(bytes.Split([]byte(countsItems), nil), []byte{0})) + "\x00"
	for text, want := range map[string]string{utf16: "UTF-16", "struct item;\n": "ends at line 1", countsItems: "^$"} {
		p.save("a.c", text)
		if err := os.Chtimes(p.path("a.c"), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
		listing, warnings, _ := attempt("annotate", "--stdio", "-i", data, "main")
		matches(t, warnings, want)
		equal(t, "the listing has the text", strings.Contains(listing, "return items"), text == countsItems)
		equal(t, "the listing has escapes", strings.Contains(listing, `\x00`), false)
	}
}

func TestNoTypeToShowSaysWhy(t *testing.T) {
	why := func(p *builtProgram, args ...string) string {
		_, warnings, _ := attempt(append([]string{"annotate", "--stdio", "--data-type", "-i", p.Write(p.t)}, args...)...)
		_, why, _ := strings.Cut(warnings, "no type to show: ")
		return why
	}
	t.Run("with types", func(t *testing.T) {
		p := compileProgram(t, "gcc -O2 -g a.c -o prog", map[string]string{"a.c": countsItems + "long square(long n) { return n * n; }\n"})
		p.sample("square")
		matches(t, why(p), "access no variable")
		p.sample("main")
		equal(t, "with typed accesses", why(p), "")
		matches(t, why(p, "--comms", "another"), "--comms leaves no sample")
		matches(t, why(p, "--percent-limit", "100"), "--percent-limit")
		p.sh("rm prog")
		matches(t, why(p), "prog was not found")
	})
	t.Run("without", func(t *testing.T) {
		p := compileProgram(t, "gcc -O2 a.c -o prog", map[string]string{"a.c": countsItems})
		p.sample("main")
		matches(t, why(p), "build it with -g")
	})
	for _, depth := range []int{250, 1000} {
		t.Run(fmt.Sprint("nested ", depth), func(t *testing.T) {
			source := "struct s0 { long count; };\n"
			for i := range depth {
				source += fmt.Sprintf("struct s%d { struct s%d inner; };\n", i+1, i)
			}
			source += fmt.Sprintf("long get(struct s%d *p) { return *(long *)p; }\nint main(void) {}\n", depth)
			p := compileProgram(t, "gcc -O2 -g a.c -o prog", map[string]string{"a.c": source})
			p.sample("get")
			matches(t, why(p), "too_deep")
		})
	}
}

func TestTheSymbolsOfADestructorAreOneSourceFunction(t *testing.T) {
	p := compileProgram(t, "g++ -O2 -g a.cc -o prog", map[string]string{
		"a.cc": "volatile long s;\nstruct Shape { virtual ~Shape(); };\nShape::~Shape() { s++; }\nint main() { delete new Shape; }\n",
	})
	samples := p.sample("5ShapeD")
	data := p.Write(t)
	equal(t, "the symbols", len(rows(t, data, "sym", "--no-demangle")), 2)
	functions := rows(t, data, "func", "--no-demangle")
	equal(t, "the source functions, and the samples of the first", []uint64{uint64(len(functions)), functions[0].Self.Samples}, []uint64{1, samples})
	// The deleting destructor, D0, must not lend its name to the others because a sample came to it first.
	matches(t, functions[0].Func, `ShapeD[24]Ev$`)
}
