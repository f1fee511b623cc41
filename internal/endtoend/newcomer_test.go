package endtoend

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// scripted runs a script that turns sources into the files "whole" and "prog". It
// records prog with samples at the start of functions, which it looks up in whole.
func scripted(t *testing.T, sources map[string]string, script string, counts map[string]int) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the programs must be ELF files")
	}
	testenv.Tool(t, strings.Fields(script)[0])
	folder := t.TempDir()
	for name, text := range sources {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Run(t, folder, "sh", "-ec", script)
	file, err := elf.Open(filepath.Join(folder, "whole"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	r := perftest.New(perftest.Cycles(0))
	bias := r.MapBinary(t, perftest.PID, filepath.Join(folder, "prog"), 0x5555_0000_0000)
	for name, count := range counts {
		i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return strings.Contains(s.Name, name) && s.Size > 0 })
		if i < 0 {
			t.Fatalf("there is no symbol %s", name)
		}
		r.Stack(count, bias+symbols[i].Value)
	}
	return r.Write(t)
}

func findings(t *testing.T, data string) (lines []string) {
	t.Helper()
	for _, f := range decode[structured.Info](t, "info", data).Trust {
		lines = append(lines, fmt.Sprintf("%.0f%% %s", f.Percent, f.Kind))
	}
	return lines
}

var twoFiles = map[string]string{
	"a.c": "int hidden(int); int shown(int x) { return hidden(x) + 1; } int main(int n, char **v) { return shown(n); }",
	"b.c": `__attribute__((visibility("hidden"))) int hidden(int x) { return 3 * x; }`,
}

func TestExportsOfAStrippedBinaryHaveNames(t *testing.T) {
	data := scripted(t, twoFiles, "gcc -rdynamic a.c b.c -o whole; strip whole -o prog", map[string]int{"shown": 70, "hidden": 30})
	equal(t, "findings", findings(t, data), []string{"70% missing_debug_info", "30% missing_symbols"})
	equal(t, "remedies in the text", strings.Count(hotlens(t, "info", "-i", data), "To mend it"), 1)

	bundle := filepath.Join(t.TempDir(), "bundle")
	hotlens(t, "export", "-i", data, "--format", "bundle", "-o", bundle)
	for _, f := range decode[structured.Info](t, "info", bundle).Trust {
		matches(t, f.Remedy+"\n"+f.Command, `^export the bundle again .*\nhotlens export .*--format bundle`)
	}
	equal(t, "the bundle's findings", findings(t, bundle), findings(t, data))
}

func TestCodeThatDWARFLeavesOutIsReported(t *testing.T) {
	data := scripted(t, twoFiles, "gcc -c b.c; gcc -g a.c b.o -o whole; cp whole prog", map[string]int{"shown": 70, "hidden": 30})
	equal(t, "findings", findings(t, data), []string{"30% missing_debug_info"})
	for function, want := range map[string]bool{"hidden": true, "shown": false} {
		_, stderr, _ := attempt("annotate", "-i", data, function)
		equal(t, "a warning for "+function, strings.Contains(stderr, "has debug information, but not for "+function), want)
	}
}

func TestRustIsToldOfCargo(t *testing.T) {
	sources := map[string]string{"a.rs": "#[inline(never)] fn _busy() { println!(); } fn main() { _busy() }"}
	data := scripted(t, sources, "rustc -C strip=debuginfo a.rs -o whole; cp whole prog", map[string]int{"5_busy": 9})
	matches(t, hotlens(t, "info", "-i", data), `debug = true .* Cargo's profile`)
	equal(t, "the name", rows(t, data, "sym")[0].Sym, "a::_busy")
}

func TestGoWithoutDWARFLacksOnlyTypes(t *testing.T) {
	sources := map[string]string{"a.go": `package main
type counter struct{ n int }
func (c *counter) add(x int) { c.n += x * x }
var total counter
//go:noinline
func busy(x int) { total.add(x) }
func main() { busy(3) }`}
	data := scripted(t, sources, "go build -ldflags=-w -o whole a.go; cp whole prog", map[string]int{"main.busy": 9})
	equal(t, "findings", findings(t, data), []string{"100% missing_types"})
	matches(t, hotlens(t, "annotate", "-i", data, "counter.add"), `Inlined copies of main\.\(\*counter\)\.add`, `main\.busy at a\.go:6`)
}

func TestLongTemplateNamesAreShortenedInText(t *testing.T) {
	sources := map[string]string{"a.cc": `#include <map>
#include <string>
int busy(std::map<std::string, std::string> &m, const std::string &key) { return m.find(key) != m.end(); }
int main() {}`}
	data := scripted(t, sources, "g++ -O2 -g a.cc -o whole; cp whole prog", map[string]int{"busy": 9})
	const long = "std::_Select1st<std::pair<std::__cxx11::basic_string<char"
	for flag, want := range map[string]bool{"-q": false, "-v": true} {
		equal(t, "whole names with "+flag, strings.Contains(hotlens(t, "annotate", "-i", data, flag, "busy"), long), want)
	}
	matches(t, hotlens(t, "annotate", "-i", data, "std::map::find"), `Inlined copies of std::map<`)
}

func TestColdVariantsAreCounted(t *testing.T) {
	sources := map[string]string{"a.rs": `pub enum E { A(u8), B(u8), C(u8), D(u8), E(u8), F(u8), G(u16) }
#[inline(never)] fn busy(e: &E) { std::hint::black_box(e); }
fn main() { busy(&E::A(1)) }`}
	data := scripted(t, sources, "rustc -g -Awarnings a.rs -o whole; cp whole prog", map[string]int{"4busy": 9})
	text := hotlens(t, "annotate", "-i", data, "--data-type=a::E")
	equal(t, "variants listed", strings.Count(text, "(variant)"), 4)
	matches(t, text, `3 more variants with no cost`)
	equal(t, "variants listed with -v", strings.Count(hotlens(t, "annotate", "-i", data, "--data-type=a::E", "-v"), "(variant)"), 7)
}
