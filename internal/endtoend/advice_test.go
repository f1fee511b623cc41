package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func demoFlags() []string {
	return []string{"-O2", "-g", "-static", "-nostdlib", "-fno-stack-protector"}
}

// advisedDemo writes the demo's source with the advised order, and with assertions
// that have the compiler confirm each offset and the size.
func advisedDemo(t testing.TB) string {
	t.Helper()
	advice := decode[structured.Types](t, "annotate", "", "--demo", "--data-type=order").Types[0].Advice[0]
	equal(t, "advice", fmt.Sprint(advice.Fields, advice.LinesBefore, advice.LinesAfter), "[cents quantity open] 3 1")
	members, checks := "", fmt.Sprintf("_Static_assert(sizeof(struct order) == %d, \"size\");\n", advice.SizeAfter)
	for _, member := range advice.Order {
		members += fmt.Sprintf("    __typeof__(%s) %s;\n", member.Type, member.Name)
		checks += fmt.Sprintf("_Static_assert(__builtin_offsetof(struct order, %s) == %d, \"offset\");\n", member.Name, member.Offset)
	}
	source, err := os.ReadFile("../demo/testdata/orders.c")
	if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`(?s)struct order \{.*?\};\n`).FindString(string(source))
	path := filepath.Join(t.TempDir(), "orders.c")
	if err := os.WriteFile(path, []byte(strings.Replace(string(source), declaration, "struct order {\n"+members+"};\n"+checks, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCompilerLaysOutTheAdvisedOrderAsPredicted(t *testing.T) {
	compile(t, advisedDemo(t), demoFlags()...)
}

// BenchmarkDemoAdvice reports how much faster the demo program runs once it follows the advice.
func BenchmarkDemoAdvice(b *testing.B) {
	programs := [...]string{compile(b, "../demo/testdata/orders.c", demoFlags()...), compile(b, advisedDemo(b), demoFlags()...)}
	var spent [len(programs)]time.Duration
	for b.Loop() {
		for i, program := range programs {
			start := time.Now()
			testenv.Run(b, "", program)
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "speed-up")
}
