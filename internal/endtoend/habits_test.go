package endtoend

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

// habitual has a sample each 10 ms from the first second on: 5 in first and 3 in second, both below caller, and 2 with no name.
func habitual(t *testing.T) *fixture {
	f := load(t, "bfd", perftest.Clock(perfdata.SampleCallchain))
	f.Now, f.Tick = uint64(time.Second), uint64(10*time.Millisecond)
	start := f.after("_start", callOf("caller"))
	f.Stack(5, f.at("first", "^add"), f.after("caller", callOf("first")), start)
	f.Stack(3, f.at("second", "^add"), f.after("caller", callOf("second")), start)
	f.Stack(2, 0x1234, f.after("_start", callOf("heavy")))
	return f
}

// printedWords joins the words of a command's output by spaces, and its lines by semicolons.
func printedWords(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "; ")
}

func TestPerfsHabitsInAReport(t *testing.T) {
	data := habitual(t).write()
	for flags, want := range map[string]string{
		"-s sym -U":                                "62.50% [.] first; 37.50% [.] second",
		"-s sym -S second --percentage relative":   "100.00% [.] second",
		"-s sym --symbol-filter sec":               "30.00% [.] second",
		"-s parent -p caller":                      "80.00% caller; 20.00% [other]",
		"-s parent -p caller|second -x":            "50.00% caller; 30.00% second",
		"-s time --time-quantum 70ms":              "50.00% 0.980000; 50.00% 1.050000",
		"-s dso,sym -H --dso bfd":                  "80.00% bfd; 50.00% [.] first; 30.00% [.] second",
		"-s sym -U --children --max-stack 2":       "100.00% 0.00% [.] caller; 62.50% 62.50% [.] first; 37.50% 37.50% [.] second",
		"-s sym -S first -g folded,caller,srcline": "50.00% [.] first; 50.00% _start main.c:65;caller main.c:14;first main.c:8",
	} {
		args := append([]string{"report", "-i", data, "-q", "--no-children", "-g", "none"}, strings.Fields(flags)...)
		equal(t, flags, printedWords(hotlens(t, args...)), want)
	}
	equal(t, "--ignore-callees", selfBy(rows(t, data, "sym", "--ignore-callees", "^caller$"), sym)["caller"], 8)
}

func TestPerfsHabitsInAScript(t *testing.T) {
	f := habitual(t)
	f.Fork(77, 77, perftest.PID)
	data, add := f.write(), f.all("first", "^add")[0]
	for flags, want := range map[string]string{
		"-G -F time --reltime --top 3":    "0.000000:; 0.010000:; 0.020000:",
		"-G -F time --deltatime --top 3":  "0.000000:; 0.010000:; 0.010000:",
		"-F ip,sym --max-stack 2 --top 1": fmt.Sprintf("%x first; %x caller", f.bias+add.address, f.after("caller", callOf("first"))),
		// The instruction is add $0x1,%rax.
		"-G -F ip,insn,insnlen --top 1": fmt.Sprintf("%x ilen: 4 insn: 48 83 c0 01", f.bias+add.address),
	} {
		equal(t, flags, printedWords(hotlens(t, append([]string{"script", "-i", data}, strings.Fields(flags)...)...)), want)
	}
	matches(t, hotlens(t, "script", "-i", data, "-G", "-F", "ip,dsoff,srccode", "--source-path", "testdata/code"),
		fmt.Sprintf(`^ +\w+ \(.*/bfd\+%#x\)\n\|8 +KEEP void first\(void\)`, add.address))
	matches(t, hotlens(t, "script", "-i", data, "-F", "tid", "--show-task-events", "--show-mmap-events"),
		`^ +4242 PERF_RECORD_COMM exec: prog:4242/4242\n +4242 PERF_RECORD_MMAP 4242/4242: \[0x555500001000\(0x1000\) @ 0x1000\]: x .*/bfd\n`,
		`PERF_RECORD_FORK\(77:77\):\(4242:4242\)\n$`)
}

func TestTracepointsReadAsInPerf(t *testing.T) {
	data := recordOwn(t, "--call-graph none -e sched:sched_process_exec,sched:sched_process_fork,raw_syscalls:*,signal:*", "sh", "-c", "ls / >/dev/null; true")
	got := printedWords(hotlens(t, "script", "-i", data, "-F", "event,trace"))
	matches(t, got, `sched_process_exec: filename=\S*ls pid=\d+`, `sys_exit: NR \d+ = -2;`)
	equal(t, "text", got, printedWords(testenv.Run(t, "", "perf", "script", "-i", data, "-F", "event,trace")))
}
