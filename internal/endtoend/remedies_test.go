package endtoend

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

// follow runs the command of a finding in a folder, with hotlens standing for this program.
func follow(t *testing.T, dir, command string) (output string) {
	t.Helper()
	for step := range strings.SplitSeq(command, " && ") {
		if args, isOurs := strings.CutPrefix(step, "hotlens "); isOurs {
			words := testenv.Run(t, dir, "sh", "-c", `printf '%s\n' `+args)
			output = hotlens(t, strings.Split(strings.TrimSpace(words), "\n")...)
		} else {
			output = testenv.Run(t, dir, "sh", "-ec", step)
		}
	}
	return output
}

// recordWithPerf runs perf record, and returns the recording's path.
func recordWithPerf(t *testing.T, dir, arguments string) string {
	t.Helper()
	testenv.Tool(t, "perf")
	if testenv.Run(t, dir, "sh", "-c", "perf record -q -N -e cpu-clock:u -F 999 -o perf.data "+arguments+" >/dev/null 2>&1 || echo refused") != "" {
		testenv.Unavailable(t, "perf may not record here")
	}
	return filepath.Join(dir, "perf.data")
}

func TestCommandThatUnpacksAPerfArchiveWorks(t *testing.T) {
	p := compileProgram(t, "gcc -O2 a.c -o prog", map[string]string{"a.c": countsItems})
	p.sample("main")
	file, err := object.Open(p.path("prog"))
	if err != nil {
		t.Fatal(err)
	}
	p.BuildIDs[p.path("prog")] = file.BuildID
	folder := fmt.Sprintf(".build-id/%x/%x", file.BuildID[:1], file.BuildID[1:])
	file.Close()
	p.sh("mkdir -p empty " + folder + "; mv prog " + folder + "/elf; tar czf kept.tar.gz .build-id; rm -r .build-id")
	command := findingOf(t, p.Write(t), "missing_binary", "--search-path", p.path("kept.tar.gz")).Command
	matches(t, follow(t, p.dir, strings.ReplaceAll(command, "DIR", p.path("empty"))), `prog +\d+ `)
}

func TestCommandForFoldedFunctionsShowsWhichRan(t *testing.T) {
	p := compileProgram(t, "gcc -O2 -g -ffunction-sections -fuse-ld=gold -Wl,--icf=all a.c b.c main.c -o prog", map[string]string{
		"a.c": "extern volatile long s;\nvoid first(long n) " + busyLoop,
		"b.c": "extern volatile long s;\nvoid second(long n) " + busyLoop,
		"main.c": "volatile long s;\nvoid first(long), second(long);\n__attribute__((noinline)) void calls_second(void) { second(200000000); s++; }\n" +
			"int main(void) { first(0); calls_second(); }\n",
	})
	matches(t, follow(t, p.dir, findingOf(t, recordWithPerf(t, p.dir, "./prog"), "folded_functions").Command), "calls_second")
}

// The program does what python -X perf does: it calls through a stub that has neither unwind rules nor a frame pointer.
func TestPythonsPerfMapGetsAdviceToWriteAJITDump(t *testing.T) {
	p := compileProgram(t, "gcc -O2 -g a.c -o prog", map[string]string{"a.c": `#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
volatile long s;
static void evaluate(long n) ` + busyLoop + `int main(void) {
	char name[40], *stub = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(stub, "\x48\x83\xec\x08\xff\xd6\x48\x83\xc4\x08\xc3", 11); // sub $8,%rsp; call *%rsi; add $8,%rsp; ret
	sprintf(name, "perf-%d.map", getpid());
	fprintf(fopen(name, "w"), "%lx b py::work:a.py\n", (long)stub);
	((void (*)(long, void *))stub)(200000000, evaluate);
}
`})
	finding := findingOf(t, recordWithPerf(t, p.dir, "--call-graph dwarf ./prog -X perf a.py"), "broken_stacks")
	if finding == nil {
		t.Fatal("there is no finding")
	}
	matches(t, finding.Command, `-- \S*prog -X perf_jit a.py$`)
}

func TestAdviceOnAMissingKernelImageNamesRealOptions(t *testing.T) {
	const kernel = 0xffff_ffff_8100_0000
	r := perftest.New(perftest.Cycles(0))
	r.MapKernel(kernel, 1<<24, kernel, "[kernel.kallsyms]_text")
	r.Sample(perftest.Sample{IP: kernel, Mode: perfdata.ModeKernel})
	data := r.Write(t)
	p := &builtProgram{t: t, dir: filepath.Dir(data)}
	p.save("symbols", "ffffffff81000000 T _text\n")
	_, advice, _ := attempt("annotate", "--stdio", "-i", data, "--kallsyms", p.path("symbols"), "_text")
	options := regexp.MustCompile("(`perf record )?(--[a-z-]+)").FindAllStringSubmatch(advice, -1)
	if len(options) < 2 {
		t.Fatalf("the advice is %q", advice)
	}
	for _, option := range options {
		help := hotlens(t, "annotate", "--help")
		if option[1] != "" {
			testenv.Tool(t, "perf")
			help = testenv.Run(t, p.dir, "sh", "-c", "perf record -h 2>&1 || true")
		}
		matches(t, help, option[2]+`\b`)
	}
}

func TestCommandsThatFindFilesWork(t *testing.T) {
	for _, c := range []struct{ kind, recorded, harm string }{
		{"missing_binary", "./prog", "rm prog"},
		{"mismatched_binary", "./prog", "gcc -O0 a.c -o prog"},
		{"unreadable_binary", "./prog", "echo text > prog"},
		{"missing_symbols", "./prog", "strip prog"},
		{"missing_debug_info", "./prog", "strip -g prog"},
		{"changed_binary", "-B ./prog", "touch -d '1 minute ago' perf.data"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			p := compileProgram(t, "gcc -O2 -g a.c -o prog; mkdir -p kept/deep; cp prog kept/deep", map[string]string{
				"a.c": "volatile long s;\n__attribute__((noinline)) static void work(long n) " + busyLoop + "int main(void) { work(200000000); }\n",
			})
			data := recordWithPerf(t, p.dir, c.recorded)
			p.sh(c.harm)
			finding := findingOf(t, data, c.kind)
			if finding == nil {
				t.Fatalf("there is no such finding:\n%s", hotlens(t, "info", "-i", data))
			}
			command := strings.ReplaceAll(finding.Command, "DIR", p.path("kept"))
			after := follow(t, p.dir, command)
			if !strings.HasPrefix(command, "hotlens info") {
				after = hotlens(t, "info", "-i", data)
			}
			matches(t, after, `% +prog +\d+ +(in the binary|/)`)
			if strings.Contains(after, finding.Cause) {
				t.Errorf("after %s:\n%s", command, after)
			}
		})
	}
}

func TestCommandsThatRecordAgainWork(t *testing.T) {
	for kind, harm := range map[string]func(*perftest.Recording){
		"lost_samples": func(r *perftest.Recording) {
			r.AddStamped(2, 0, perftest.PID, perftest.PID, perftest.IDOf(0), uint64(10))
		},
		"throttling":    func(r *perftest.Recording) { r.AddStamped(5, 0, perftest.PID, perftest.PID, [3]uint64{}) },
		"unmapped_code": func(r *perftest.Recording) { r.Stack(10, 8) },
	} {
		t.Run(kind, func(t *testing.T) {
			p := compileProgram(t, "gcc -O2 a.c -o prog", map[string]string{
				"a.c": "volatile long s;\n__attribute__((noinline)) static void work(long n) " + busyLoop + "int main(void) { work(100000000); }\n",
			})
			recordWithPerf(t, p.dir, "-m 16M true") // asks whether that buffer is allowed
			p.Events[0].Period = 250_000
			p.sample("main")
			harm(p.Recording)
			data := p.Write(t)
			follow(t, filepath.Dir(data), strings.Replace(findingOf(t, data, kind).Command, "-- COMMAND", "-N -o perf.data -e cpu-clock:u -- "+p.path("prog"), 1))
			matches(t, hotlens(t, "report", "-i", data), `\] work`)
			if left := findingOf(t, data, kind); left != nil {
				t.Errorf("the new recording still has %+v", left)
			}
		})
	}
}
