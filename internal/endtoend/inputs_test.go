package endtoend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// profiledProgram writes Go's own CPU and heap profiles into the folder that it runs in.
const profiledProgram = `package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

type node struct {
	next  *node
	value int
}

//go:noinline
func walk(n *node) (sum int) {
	for range 1 << 16 {
		sum += n.value
		n = n.next
	}
	return sum
}

var kept []byte

func main() {
	runtime.MemProfileRate = 1
	kept = make([]byte, 3<<20)
	ring := make([]node, 1<<16)
	for i := range ring {
		ring[i].next = &ring[(i*40501+1)%len(ring)]
	}
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	for i, route := range []string{"/a", "/b"} {
		pprof.Do(context.Background(), pprof.Labels("route", route), func(context.Context) {
			for used := new(syscall.Rusage); used.Utime.Nano() < int64(i+1)*200e6; syscall.Getrusage(0, used) {
				walk(&ring[0])
			}
		})
	}
	pprof.StopCPUProfile()
	runtime.GC()
	heap, _ := os.Create("heap.pprof")
	pprof.WriteHeapProfile(heap)
}
`

func periodBy(found []structured.Row, key func(structured.Row) string) map[string]uint64 {
	periods := map[string]uint64{}
	for _, row := range found {
		if row.Self.Period > 0 {
			periods[key(row)] += row.Self.Period
		}
	}
	return periods
}

func TestGosOwnProfilesGivePprofsFigures(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the program must be an ELF file")
	}
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	writeFile(t, in("main.go"), profiledProgram)
	testenv.Run(t, folder, "go", "build", "-o", "app", "main.go")
	testenv.Run(t, folder, in("app"))
	cpu, heap := in("cpu.pprof"), in("heap.pprof")
	byPprof := func(path string, flags ...string) map[string]uint64 {
		periods := map[string]uint64{}
		top := testenv.Run(t, "", "go", append(append([]string{"tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0"}, flags...), path)...)
		for _, found := range regexp.MustCompile(`(?m)^ *([1-9]\d*)\w* +\S+% +\S+% +\S+ +\S+%  (\S+)`).FindAllStringSubmatch(top, -1) {
			periods[found[2]], _ = strconv.ParseUint(found[1], 10, 64)
		}
		return periods
	}
	function := func(row structured.Row) string { return row.Func }
	all := byPprof(cpu, "-unit=ns")
	equal(t, "CPU", periodBy(rows(t, cpu, "func"), function), all)
	equal(t, "one label", periodBy(rows(t, cpu, "func", "--label", "route=/b"), function), byPprof(cpu, "-unit=ns", "-tagfocus=route=/b"))
	equal(t, "heap", periodBy(rows(t, heap, "func", "--event", "alloc_space"), function), byPprof(heap, "-unit=B", "-sample_index=alloc_space"))
	byLabel := periodBy(rows(t, cpu, "label:route,func"), func(row structured.Row) string { return row.Labels["route"] + row.Func })
	equal(t, "by label", byLabel["/amain.walk"]+byLabel["/bmain.walk"], all["main.walk"])
	matches(t, hotlens(t, "annotate", "-i", cpu, "main.walk", "--code-with-type"), `n = n\.next`, `main\.node \+0 \(next\)`)
	matches(t, hotlens(t, "report", "-i", heap, "--event", "inuse_space", "-s", "srcline", "-g", "none"), `3\.00 MiB  main\.go:29`)
	matches(t, hotlens(t, "script", "-i", cpu, "--label", "route=/a", "-G"), `cpu: route=/a .* main\.walk`)

	again := exported(t, "pprof", "-i", cpu)
	matches(t, testenv.Run(t, "", "go", "tool", "preprofile", "-i", again), `main\.walk`)
	equal(t, "exported", byPprof(again, "-unit=ns", "-tagfocus=route=/b")["main.walk"], byLabel["/bmain.walk"])

	// Another build must not lend its names, and the profile's own must serve.
	writeFile(t, in("main.go"), strings.ReplaceAll(profiledProgram, "walk", "other"))
	testenv.Run(t, folder, "go", "build", "-o", "app", "main.go")
	equal(t, "rebuilt", periodBy(rows(t, cpu, "func"), function), all)
	testenv.Run(t, folder, "mv", heap, in("old.pprof"))
	testenv.Run(t, folder, in("app"))
	matches(t, fmt.Sprint(compare(t, in("old.pprof"), heap, "-s", "srcline").Warnings), `matched by their numbers`)
}

func TestFoldedStacksComeOutAsTheyWentIn(t *testing.T) {
	const stacks = "main;draw 1000\nmain;parse 200\nmain;parse;malloc 3800\n"
	path := writeFile(t, filepath.Join(t.TempDir(), "a.folded"), stacks)
	for _, input := range []string{path, exported(t, "bundle", "-i", path), exported(t, "pprof", "-i", path)} {
		equal(t, "stacks", hotlens(t, "export", "--format", "folded", "-i", input), stacks)
		equal(t, "samples", selfBy(rows(t, input, "sym"), sym)["malloc"], 3800)
	}
}

func TestTheKindsOfCoreAreAddedUpWhereOneEventIsShown(t *testing.T) {
	atom, core := perftest.Cycles(0), perftest.Cycles(0)
	atom.Name, core.Name = "cpu_atom/cycles/P", "cpu_core/cycles/P"
	f := load(t, "bfd", atom, core)
	for event, count := range []int{2, 30} {
		for range count {
			f.Sample(perftest.Sample{Event: event, IP: f.at("first", "")})
		}
	}
	path := f.write()
	for event, want := range map[string]int{"": 32, "cycles": 32, "cycles:P": 32, "cpu_atom/cycles/": 2, "cpu_core/cycles/P": 30} {
		equal(t, "folded "+event, hotlens(t, "export", "--format", "folded", "-i", path, "--event", event), fmt.Sprintf("prog;first %d\n", want))
		equal(t, "script "+event, strings.Count(hotlens(t, "script", "-i", path, "--event", event), "\n"), want)
		matches(t, hotlens(t, "diff", path, path, "--event", event), fmt.Sprintf(`in %d samples`, want))
	}
	matches(t, hotlens(t, "report", "-i", path), `2 +of event 'cpu_atom/cycles/P'`, `30 +of event 'cpu_core/cycles/P'`)
	matches(t, hotlens(t, "report", "-i", path, "--event", "cycles:P"), `32 +of event 'cycles:P'`)
	p, err := pprof.ParseData([]byte(hotlens(t, "export", "--format", "pprof", "-i", path)))
	if err != nil {
		t.Fatal(err)
	}
	totals := map[string]int64{}
	for _, sample := range p.Sample {
		for i, value := range sample.Value {
			totals[p.SampleType[i].Type] += value
		}
	}
	equal(t, "exported", []int64{totals["cpu_atom/cycles/P_samples"], totals["samples"], totals[p.DefaultSampleType]}, []int64{2, 32, 32_000})
}

func TestAnExportIsNoMoreReadableThanItsRecording(t *testing.T) {
	recording := counted(t, "bfd", map[string]int{"first": 1})
	for _, format := range []string{"bundle", "html", "pprof", "folded", "svg"} {
		output := writeFile(t, filepath.Join(t.TempDir(), "out"), "")
		if err := errors.Join(os.Chmod(output, 0o666), os.Chmod(recording, 0o640)); err != nil {
			t.Fatal(err)
		}
		hotlens(t, "export", "--format", format, "-i", recording, "-o", output)
		info, err := os.Stat(output)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "the mode of "+format, info.Mode().Perm(), 0o640)
	}
}
