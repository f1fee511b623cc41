package record

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/testenv"
)

// fixedWork has the deep and changing stacks of a real program. It prints its own CPU time, in milliseconds.
const fixedWork = `
import json, re, time
words = [f"w{i * 7919 % 10007}" for i in range(20000)]
for _ in range(100):
    text = json.dumps(sorted({word: len(word) for word in words}.items()))
    re.findall(r"w\d+7", text)
    json.loads(text)
print(time.process_time() * 1e3)`

func recordForBenchmark(output, mode string, command []string) error {
	o := &Options{Output: output, Command: exec.Command(command[0], command[1:]...), Events: []Group{{{Name: "cpu-clock"}}}, Compression: 1, NoCache: true}
	switch o.Command.Stdout = os.Stdout; mode {
	case "-z0":
		o.Compression = 0
	case "-g":
		o.CallGraph.Method = FramePointers
	case "--off-cpu":
		o.OffCPU = true
	case "--off-cpu,-g":
		o.OffCPU, o.CallGraph.Method = true, FramePointers
	case "--switch-events":
		o.Switches = true
	}
	return recordApart(o)
}

// percentInterrupted reads the clock for a while, and returns the share of that time that interrupts took.
// Unlike the time of fixed work, that hardly depends on what else the machine does.
func percentInterrupted() float64 {
	const shortestInterrupt, shortestPreemption = time.Microsecond, 200 * time.Microsecond
	var ran, interrupted time.Duration
	for start, last := time.Now(), time.Duration(0); ran < 500*time.Millisecond; {
		now := time.Since(start)
		if gap := now - last; gap < shortestInterrupt {
			ran += gap
		} else if gap < shortestPreemption {
			interrupted += gap
		}
		last = now
	}
	return 100 * interrupted.Seconds() / ran.Seconds()
}

// runUnder records a program that prints a number. It returns that, the milliseconds of CPU time of both, and the recording's megabytes.
func runUnder(b *testing.B, recorder string, program ...string) (printed, cpuTime, size float64) {
	output := filepath.Join(b.TempDir(), "perf.data")
	defer os.Remove(output)
	command, words := exec.Command(program[0], program[1:]...), strings.Fields(recorder)
	switch words[0] {
	case "hotlens":
		command = actor(slices.Concat([]string{"record", output, words[1]}, program)...)
	case "perf":
		flags := strings.Fields("record -N --no-bpf-event -e cpu-clock -o " + output)
		command = exec.Command(testenv.Tool(b, "perf"), slices.Concat(flags, words[1:], []string{"--"}, program)...)
	}
	text, err := command.Output()
	if _, scanErr := fmt.Sscan(string(text), &printed); err != nil || scanErr != nil {
		b.Fatal(recorder, err, scanErr)
	}
	if info, err := os.Stat(output); err == nil {
		size = float64(info.Size()) / 1e6
	}
	return printed, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds() * 1e3, size
}

// BenchmarkOverhead logs what each recorder costs. They take turns, so that a change in the machine's load reaches them all.
func BenchmarkOverhead(b *testing.B) {
	needRecording(b)
	python := testenv.Tool(b, "/usr/bin/python3", "python3")
	recorders := []string{
		"none", "hotlens default", "hotlens -z0", "hotlens -g",
		"perf --call-graph dwarf", "perf --call-graph dwarf,32768 -F 999", "perf --call-graph dwarf,32768 -F 999 -z", "perf -g",
	}
	runs := make([]struct{ interrupted, work, recorder, size []float64 }, len(recorders))
	for b.Loop() {
		for i, recorder := range recorders {
			interrupted, _, _ := runUnder(b, recorder, actor("interrupted").Args...)
			work, both, size := runUnder(b, recorder, python, "-c", fixedWork)
			r := &runs[i]
			r.interrupted, r.work, r.recorder, r.size = append(r.interrupted, interrupted), append(r.work, work), append(r.recorder, both-work), append(r.size, size)
		}
	}
	for i, r := range runs {
		b.Logf("%-40s interrupted %4.1f%%, work %4.0f ms (%.0f to %.0f), recorder %3.0f ms, %5.2f MB",
			recorders[i], median(r.interrupted), median(r.work), slices.Min(r.work), slices.Max(r.work), median(r.recorder), median(r.size))
	}
}

// BenchmarkSwitchOverhead logs what recording waits costs a program that switches 100,000 times in a second.
func BenchmarkSwitchOverhead(b *testing.B) {
	needRecording(b)
	program := filepath.Join(b.TempDir(), "switches")
	testenv.Run(b, "", "gcc", "-O2", "-pthread", "-o", program, "testdata/switches.c")
	recorders := []string{
		"none", "hotlens default", "hotlens --switch-events", "hotlens --off-cpu,-g", "hotlens --off-cpu",
		"perf --switch-events -e sched:sched_switch -e sched:sched_waking -g",
	}
	runs := make([]struct{ each, recorder, size []float64 }, len(recorders))
	for b.Loop() {
		for i, recorder := range recorders {
			const switches = 100_000
			each, both, size := runUnder(b, recorder, program)
			r := &runs[i]
			r.each, r.recorder, r.size = append(r.each, each), append(r.recorder, both-each*switches/1e3), append(r.size, size)
		}
	}
	for i, r := range runs {
		b.Logf("%-70s %5.2f us a switch (%.2f to %.2f), recorder %4.0f ms, %6.1f MB",
			recorders[i], median(r.each), slices.Min(r.each), slices.Max(r.each), median(r.recorder), median(r.size))
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
