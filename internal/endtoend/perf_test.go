package endtoend

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "workload")
	testenv.Run(t, "", "gcc", append(flags, source, "-o", binary)...)
	return binary
}

func record(t testing.TB, binary, options string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "perf.data")
	if !strings.Contains(options, "-e ") {
		options += " -e cpu-clock:u"
	}
	args := slices.Concat([]string{"record", "-q", "-N", "-o", data}, strings.Fields(options), []string{"--", binary})
	if output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "perf"), args...).CombinedOutput(); err != nil {
		testenv.Unavailable(t, "perf cannot record here: %v\n%s", err, output)
	}
	return data
}

// perfCounts returns the samples of the first event by the given keys, as perf report counts them.
func perfCounts(t testing.TB, data, keys string, args ...string) map[string]uint64 {
	t.Helper()
	text := testenv.Run(t, "", "perf", append([]string{"report", "-i", data, "--stdio", "--no-children", "--no-group", "--no-inline", "-g", "none", "-F", "sample," + keys}, args...)...)
	counts := map[string]uint64{}
	for _, match := range regexp.MustCompile(`(?m)^ {2,}(\d+) +(.*?) *$`).FindAllStringSubmatch(strings.Split(text, "# Event count")[1], -1) {
		count, _ := strconv.ParseUint(match[1], 10, 64)
		counts[strings.Join(strings.Fields(strings.ReplaceAll(match[2], "[.] ", "")), " ")] += count
	}
	return counts
}

func TestCountsEqualPerfs(t *testing.T) {
	binary := compile(t, "testdata/code/workload.c", "-g")
	for _, options := range []string{"", "-z", "--threads", "-g --buildid-mmap", "-e {cpu-clock,task-clock}:Su", "--aio --call-graph dwarf,8192 --sample-cpu"} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			data := record(t, binary, "-F 1000 "+options)
			equal(t, "by command and binary", selfBy(rows(t, data, "comm,dso"), commAndDSO), perfCounts(t, data, "comm,dso"))
			got, want := selfBy(rows(t, data, "sym", "--dsos", "workload"), sym), perfCounts(t, data, "sym", "--dsos", "workload")
			// Whether perf gives a label's samples to the label or to its function depends on the shape of its tree of symbols.
			equal(t, "main and its label", got["main"]+got["phase"], want["main"]+want["phase"])
			for _, name := range []string{"order", "on_signal", "in_child", "read_clock"} {
				equal(t, name, got[name], want[name])
			}
			if got["phase"] == 0 || got["order"] == 0 {
				t.Errorf("too few samples to compare: %v", got)
			}
		})
	}
}

func TestScriptEqualsPerfs(t *testing.T) {
	data := record(t, compile(t, "testdata/code/workload.c", "-g"), "-F 1000 --sample-cpu")
	const fields = "comm,pid,tid,cpu,time,period,event,ip,dso"
	equal(t, "words", strings.Fields(hotlens(t, "script", "-i", data, "-F", fields)), strings.Fields(testenv.Run(t, "", "perf", "script", "-i", data, "-F", fields)))
}

func TestRealStacksAreThoseOfTheSource(t *testing.T) {
	options := "-F 2000 --call-graph dwarf,16384"
	if os.Geteuid() == 0 {
		options += " -m 16M" // the usual buffer holds 16 ms of these samples, and a busy machine keeps perf waiting longer
	}
	for _, flags := range []string{"-O1", "-O1 -static", "-O1 -no-pie -fno-asynchronous-unwind-tables"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			stacks := folded(t, record(t, compile(t, "testdata/code/workload.c", strings.Fields("-g "+flags)...), options))
			for leaf, path := range map[string]string{
				";order ": `;_start;.*;main;phase;.*qsort.*;order `, ";on_signal ": `;_start;.*;main;phase;.*raise;.*;on_signal `,
				";in_child ": `;_start;.*;main;phase;in_child `, ";read_clock;": `;_start;.*;main;phase;read_clock;.*clock_gettime`,
			} {
				through := slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool { return !strings.Contains(stack, leaf) || strings.Contains(stack, "_dl_") })
				if len(through) == 0 {
					t.Errorf("no stack has %s", leaf)
				}
				for _, stack := range through {
					matches(t, stack, path)
				}
			}
		})
	}
}

func TestTimerSamplesLandOnTheFieldThatStalls(t *testing.T) {
	binary := compile(t, "../demo/testdata/orders.c", demoFlags()...)
	event := decode[structured.Report](t, "report", record(t, binary, "-F 1000"), "-s", "field").Events[0]
	byField := selfBy(event.Rows, field)
	// The program is bound by its loads of these three, and touches no other.
	if hot := byField["open"] + byField["quantity"] + byField["cents"]; 2*hot < event.Samples || byField["id"]+byField["note"]+byField["address"] > 0 {
		t.Errorf("%d samples are charged as %v", event.Samples, byField)
	}
}
