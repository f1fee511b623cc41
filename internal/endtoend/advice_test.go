package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

func demoFlags() []string {
	return []string{"-O2", "-g", "-static", "-nostdlib", "-fno-stack-protector"}
}

// layouts has structs whose best order is known from how they are used.
const layouts = "../analysis/layout/testdata/layouts.c"

// followAdvice writes a C source with a struct in its advised order, and with assertions
// that have the compiler confirm each offset and the size.
func followAdvice(t testing.TB, sourcePath, typeName string, advice structured.Advice) string {
	t.Helper()
	members, checks := "", fmt.Sprintf("_Static_assert(sizeof(%s) == %d, \"size\");\n", typeName, advice.SizeAfter)
	for _, member := range advice.Order {
		members += fmt.Sprintf("    __typeof__(%s) %s;\n", member.Type, member.Name)
		checks += fmt.Sprintf("_Static_assert(__builtin_offsetof(%s, %s) == %d, \"offset\");\n", typeName, member.Name, member.Offset)
	}
	source, err := os.ReadFile(sourcePath)
	if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`(?s)` + typeName + ` \{.*?\};\n`).FindString(string(source))
	path := filepath.Join(t.TempDir(), filepath.Base(sourcePath))
	if err := os.WriteFile(path, []byte(strings.Replace(string(source), declaration, typeName+" {\n"+members+"};\n"+checks, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func advisedDemo(t testing.TB) string {
	t.Helper()
	advice := decode[structured.Types](t, "annotate", "", "--demo", "--data-type=order").Types[0].Advice[0]
	equal(t, "advice", fmt.Sprint(advice.Fields, advice.LinesBefore, advice.LinesAfter), "[cents quantity open] 3 1")
	return followAdvice(t, "../demo/testdata/orders.c", "struct order", advice)
}

// adviceFor records a case of layouts.c, and returns the advice on its struct.
func adviceFor(t testing.TB, binary, name string) []structured.Advice {
	t.Helper()
	laidOut := decode[structured.Types](t, "annotate", recordCommand(t, "", binary, name), "--data-type="+name).Types[0]
	if laidOut.Samples < 20 {
		t.Skipf("%s has %d samples, which are too few for any advice", name, laidOut.Samples)
	}
	return laidOut.Advice
}

func TestOnlyAnOrderThatCanHelpIsAdvised(t *testing.T) {
	binary := compile(t, layouts, "-O2", "-g")
	for name, want := range map[string]string{
		"account": "[balance limit fees] on 3 lines, and then 1", "session": "[id quotas] on 2 lines, and then 1", "ring": "", "settings": "", "stat": "",
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			for _, advice := range adviceFor(t, binary, name) {
				got += fmt.Sprintf("%s on %d lines, and then %d", advice.Fields, advice.LinesBefore, advice.LinesAfter)
				compile(t, followAdvice(t, layouts, "struct "+name, advice))
			}
			equal(t, "advice", got, want)
		})
	}
}

func TestOnlyOwnGoTypesGetAdvice(t *testing.T) {
	p := compileProgram(t, "go build -o prog main.go", map[string]string{"main.go": `package main

import "runtime/debug"

type own struct {
	first int64
	cold  [20]int64
	last  int64
}

//go:noinline
func useOwn(o *own) int64 { return o.first * o.last }

//go:noinline
func useLibrary(b *debug.BuildInfo) int { return len(b.GoVersion) * len(b.Settings) }

func main() { debug.FreeOSMemory(); println(useOwn(new(own)), useLibrary(new(debug.BuildInfo))) }
`})
	for range 30 {
		p.sample("main.use")
	}
	got := map[string]int{}
	for _, laidOut := range decode[structured.Types](t, "annotate", p.Write(t), "--data-type").Types {
		got[laidOut.Name] = len(laidOut.Advice)
	}
	equal(t, "advice", got, map[string]int{"main.own": 1, "runtime/debug.BuildInfo": 0})
}

func TestCompilerLaysOutTheAdvisedOrderAsPredicted(t *testing.T) {
	compile(t, advisedDemo(t), demoFlags()...)
}

// BenchmarkLayoutAdvice gives how many times less CPU time each program takes with its struct in the advised order.
func BenchmarkLayoutAdvice(b *testing.B) {
	demo, advised := compile(b, "../demo/testdata/orders.c", demoFlags()...), compile(b, advisedDemo(b), demoFlags()...)
	b.Run("demo", func(b *testing.B) { compareSpeed(b, []string{demo}, []string{advised}) })
	binary := compile(b, layouts, "-O2", "-g")
	for _, name := range []string{"account", "session"} {
		advised := compile(b, followAdvice(b, layouts, "struct "+name, adviceFor(b, binary, name)[0]), "-O2")
		b.Run(name, func(b *testing.B) { compareSpeed(b, []string{binary, name}, []string{advised, name}) })
	}
}
