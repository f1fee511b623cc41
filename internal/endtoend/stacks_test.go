package endtoend

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// These tests record real programs, whose true stacks are plain from their source.

const withFramePointers = " -fno-omit-frame-pointer -momit-leaf-frame-pointer"

func needAMD64(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are for linux/amd64")
	}
}

func buildStacksProgram(t *testing.T, command, source string) string {
	t.Helper()
	needAMD64(t)
	words, binary := strings.Fields(command), filepath.Join(t.TempDir(), "program")
	testenv.Run(t, "", words[0], append(words[1:], source, "-o", binary)...)
	return binary
}

func recordStacks(t *testing.T, options string, command ...string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "perf.data")
	// Without --no-bpf-event, perf waits a second at the end.
	args := slices.Concat(strings.Fields("record -q -N --no-bpf-event -e cpu-clock:u -F 999 "+options), []string{"-o", data, "--"}, command)
	if output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "perf"), args...).CombinedOutput(); err != nil {
		testenv.Unavailable(t, "perf cannot record here: %v\n%s", err, output)
	}
	return data
}

// wantStacks demands that nearly all stacks with a frame match a pattern, and have no mark unless that names one.
// The rest may belong to the loader.
func wantStacks(t *testing.T, data, frame, pattern string) {
	t.Helper()
	var all, right int
	var wrong []string
	for _, line := range folded(t, data, "--no-inline") {
		cut := strings.LastIndexByte(line, ' ')
		_, stack, _ := strings.Cut(line[:cut], ";")
		count, _ := strconv.Atoi(line[cut+1:])
		if !strings.Contains(stack, frame) {
			continue
		}
		all += count
		isMarked := strings.Contains(stack, "[cut stack") || strings.Contains(stack, "[unknown callers")
		if regexp.MustCompile(pattern).MatchString(stack) && (!isMarked || strings.Contains(pattern, `\[`)) {
			right += count
		} else {
			wrong = append(wrong, line)
		}
	}
	if all == 0 || 10*right < 9*all {
		t.Errorf("%d of %d stacks with %s match %s; others are %q", right, all, frame, pattern, wrong)
	}
}

// stackFinding returns the largest finding about stacks, or one with no kind if none has a tenth of the cost.
func stackFinding(t *testing.T, data string) structured.Finding {
	t.Helper()
	for _, finding := range decode[structured.Info](t, "info", data).Trust {
		if strings.HasPrefix(finding.Kind.Consequence(), "lacks") && finding.Percent >= 10 {
			return finding
		}
	}
	return structured.Finding{}
}

func TestStacksAreWholeOrRepaired(t *testing.T) {
	for build, modes := range map[string]map[string]string{
		"gcc -O2 -pthread" + withFramePointers + " | -g": {
			"direct": `main;outer;inner;spin$`,
			"tail":   `main;tail_caller;inner;spin$`,
			"main":   `main;spin$`,
			"hread":  `in_thread;outer;inner;spin$`,
			"alt":    `main;interrupted;[^;]+;handler;inner;spin$`,
			"coro":   `^[^;]+;in_coroutine;outer;inner;spin$`,
			"libc":   `main;clear;[^;]*memset[^;]*$`,
		},
		"gcc -O2 -pthread -static -s -Wl,--export-dynamic | --call-graph dwarf": {"coro": `$`},
		"gcc -O2 -pthread | --call-graph dwarf":                                 {"coro": `in_coroutine;outer;inner;spin$`},
		"musl-gcc -O2 -static | --call-graph dwarf":                             {"direct": `main;outer;inner;spin$`, "hread": `in_thread;outer;inner;spin$`},
		"musl-gcc -O2 -static -s | --call-graph dwarf":                          {"direct": `$`, "hread": `$`},
		"musl-gcc -O2 | --call-graph dwarf":                                     {"direct": `main;outer;inner;spin$`, "hread": `in_thread;outer;inner;spin$`},
		"musl-gcc -O2" + withFramePointers + " | -g":                            {"direct": `main;outer;inner;spin$`, "hread": `in_thread;outer;inner;spin$`},
	} {
		t.Run(build, func(t *testing.T) {
			command, options, _ := strings.Cut(build, " | ")
			binary := buildStacksProgram(t, command, "testdata/stacks/shapes.c")
			for mode, pattern := range modes {
				data := recordStacks(t, options, binary, mode)
				frame := "spin"
				if mode == "libc" {
					frame = "memset"
				} else if !strings.Contains(pattern, frame) {
					frame = "" // it is stripped
				}
				wantStacks(t, data, frame, pattern)
				if finding := stackFinding(t, data); finding.Kind != "" {
					t.Errorf("%s: %+v", mode, finding)
				}
			}
		})
	}
}

func TestEachMarkHasARemedyThatWorks(t *testing.T) {
	const plain, framed = "gcc -O2 -pthread", "gcc -O2 -pthread" + withFramePointers
	binaries := map[string]string{}
	for _, build := range []string{plain, framed} {
		binaries[build] = buildStacksProgram(t, build, "testdata/stacks/shapes.c")
	}
	for _, test := range []struct {
		build, options, mode string
		marked               string
		kind                 trust.Kind
		mended               string
	}{
		{plain, "-g", "direct", `^\[cut stack: no frame pointer\];spin$`, trust.MissingFramePointers, `main;outer;inner;spin$`},
		{framed, "-g", "pointer", `main;by_pointer;\[unknown callers\];spin$`, trust.UnknownCallers, `main;by_pointer;inner;spin$`},
		{framed, "-g", "recursive", `^\[cut stack: too deep\];(deep;)+inner;spin$`, trust.CutStacks, `main;(deep;){201}inner;spin$`},
		{framed, "--call-graph fp,3", "recursive", `^\[cut stack: too deep\];deep;deep;inner;spin$`, trust.CutStacks, `main;(deep;){201}inner;spin$`},
		{framed, "--call-graph dwarf,1024", "recursive", `^\[cut stack\];(deep;)+inner;spin$`, trust.CutStacks, `main;(deep;){201}inner;spin$`},
		{framed, "--call-graph dwarf", "alt", `^\[cut stack: signal stack\];.*handler;inner;spin$`, trust.SwitchedStacks, `main;interrupted;.*handler;inner;spin$`},
		{framed, "--call-graph dwarf,32768", "sparse", `^\[cut stack: unreadable\];sparse;inner;spin$`, trust.BrokenStacks, `in_fresh_thread;sparse;inner;spin$`},
	} {
		t.Run(test.mode+" "+test.options, func(t *testing.T) {
			data := recordStacks(t, test.options, binaries[test.build], test.mode)
			finding := stackFinding(t, data)
			if limit, _ := os.ReadFile("/proc/sys/kernel/perf_event_max_stack"); finding.Kind == "" && string(limit) != "127\n" {
				t.Skip("this machine allows deeper chains than most")
			}
			wantStacks(t, data, "spin", test.marked)
			if finding.Kind != test.kind {
				t.Fatalf("the finding is %+v", finding)
			}
			testenv.Run(t, "", "sh", "-c", finding.Command)
			wantStacks(t, data, "spin", test.mended)
		})
	}
}

func TestCxxAndRustGetTheirCallers(t *testing.T) {
	data := recordStacks(t, "-g", buildStacksProgram(t, "g++ -O2 -g -fno-devirtualize"+withFramePointers, "testdata/stacks/shapes.cc"))
	matches(t, strings.Join(folded(t, data), "\n"), `main;render;draw;[^;]*operator\(\);Shape::spin`)

	data = recordStacks(t, "-g", buildStacksProgram(t, "rustc -O", "testdata/stacks/shapes.rs"))
	// Recent releases of the standard library have frame pointers, so a chain skips only the program's own functions.
	wantStacks(t, data, "spin", `(\[unknown callers\]|\[cut stack: no frame pointer\]);spin$`)
	matches(t, stackFinding(t, data).Command, "--call-graph dwarf")
	data = recordStacks(t, "-g", buildStacksProgram(t, "rustc -O -C force-frame-pointers=yes", "testdata/stacks/shapes.rs"))
	wantStacks(t, data, "spin", `main;outer;inner;spin$`)
}

func TestARestoredFrameIsMarkedInJSONAndInABundle(t *testing.T) {
	data := recordStacks(t, "-g", buildStacksProgram(t, "gcc -O2 -pthread"+withFramePointers, "testdata/stacks/shapes.c"), "direct")
	bundle := filepath.Join(t.TempDir(), "stacks.hotlens")
	hotlens(t, "export", "-i", data, "--format", "bundle", "--no-source", "-o", bundle)
	for _, input := range []string{data, bundle} {
		byName := map[string]structured.Row{}
		for _, row := range rows(t, input, "sym", "--children", "-g", "graph,0,callee") {
			byName[row.Sym] = row
		}
		spin, inner := byName["spin"], byName["inner"]
		if spin.Self.Samples == 0 || inner.InferredSamples != spin.Self.Samples || !inner.Inferred || spin.Inferred || byName["outer"].Inferred {
			t.Fatalf("spin is %+v, and inner %+v", spin, inner)
		}
		if caller := spin.Graph[0].Next[0]; caller.Sym != "inner" || !caller.Inferred || caller.Next[0].Inferred {
			t.Errorf("the caller of spin is %+v", caller)
		}
	}
}

func TestGoStacksPassTheSystemStackAndCgo(t *testing.T) {
	needAMD64(t)
	testenv.Tool(t, "gcc")
	build := func(cFlags string) string {
		binary := filepath.Join(t.TempDir(), "program")
		testenv.Run(t, "testdata/stacks/cgo", "env", "CGO_ENABLED=1", "CGO_CFLAGS="+cFlags, "go", "build", "-buildvcs=false", "-o", binary, ".")
		return binary
	}
	const fromMain = `^runtime.goexit[^;]*;runtime.main;main.main;`
	wantWhole := func(data, inC string) {
		t.Helper()
		wantStacks(t, data, "main.spin", fromMain+`main.inner;main.spin$`)
		wantStacks(t, data, "spin_in_c", fromMain+`main.callC;main._Cfunc_spin_in_c[^;]*;runtime.cgocall;runtime.asmcgocall.*;`+inC+`;spin_in_c$`)
		wantStacks(t, data, "runtime.tracebackPCs", fromMain+`main.trace;runtime.callers;runtime.systemstack.*runtime.tracebackPCs`)
	}
	binary := build("-O2 -g -fno-omit-frame-pointer") // as the remedy says

	data := recordStacks(t, "--call-graph dwarf", binary)
	wantStacks(t, data, "spin_in_c", `^\[cut stack: Go system stack\];runtime.asmcgocall`)
	finding := stackFinding(t, data)
	if finding.Kind != trust.SwitchedStacks {
		t.Fatalf("the finding is %+v", finding)
	}
	testenv.Run(t, "", "sh", "-c", finding.Command)
	wantWhole(data, `\[unknown callers\]`) // the runtime calls cgo's wrapper through a pointer

	hotlens(t, "record", "-q", "-N", "-e", "cpu-clock:u", "-o", data, "--", "sh", "-c", binary+"; true")
	wantWhole(data, `_cgo_\w+_Cfunc_spin_in_c`)
}

func TestEqualDoubtsKeepTheirOrderWhicheverStackComesFirst(t *testing.T) {
	const unmapped = 0x1234
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		first := load(t, "bfd", perftest.Cycles(0).ByFramePointers())
		binaries := []*fixture{first, mapInto(t, first.Recording, "lld", "lld", 0x7000_0000_0000)}
		for _, i := range order {
			first.Stack(5, binaries[i].at("first", "^add"), unmapped)
		}
		var culprits []string
		for _, finding := range decode[structured.Info](t, "info", first.write()).Trust {
			if finding.Kind == trust.MissingFramePointers {
				culprits = append(culprits, finding.DSO)
			}
		}
		equal(t, "the binaries without frame pointers", culprits, []string{"bfd", "lld"})
	}
}
