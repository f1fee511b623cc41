package trust_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/input"
)

const (
	program = "../../demo/testdata/orders"
	library = 0x7f0000000000
	pid     = perftest.PID
)

// recording has the demo's program mapped. Its function revenue starts at inProgram.
type recording struct {
	*perftest.Recording
	inProgram uint64
	made      time.Time // when its file was written; now if zero
	files     map[string]string
}

func newRecording(t *testing.T, event perftest.Event) *recording {
	t.Setenv("DEBUGINFOD_URLS", "")
	r := &recording{Recording: perftest.New(event)}
	r.MapBinary(t, pid, program, 0)
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	r.inProgram = symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "revenue" })].Value
	return r
}

func (r *recording) assess(t *testing.T) (*query.Subject, *trust.Assessment) {
	path := r.Write(t)
	if err := os.Chtimes(path, r.made, r.made); err != nil {
		t.Fatal(err)
	}
	for name, text := range r.files {
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Dir(path))
	opened, err := input.Open(t.Context(), []input.Input{{Path: "perf.data"}}, module.Options{BuildIDDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	loaded, err := opened.Load(t.Context(), source.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	modules := opened.Modules
	subject := query.NewSubject(loaded, modules, query.NewNamer(modules, query.Naming{}))
	view, err := subject.View(t.Context(), query.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return subject, trust.Assess(view, trust.Everything())
}

func wantFindings(t *testing.T, a *trust.Assessment, want ...string) {
	t.Helper()
	var got []string
	for _, f := range a.Findings {
		got = append(got, fmt.Sprintf("%.0f%% %s: %s", f.Share, f.Kind, f.Command))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func TestEachDoubtHasItsShareAndCommand(t *testing.T) {
	path, _ := filepath.Abs(program)
	for name, c := range map[string]struct {
		add  func(*recording) // to 30 good samples
		want string
	}{
		"missing": {func(r *recording) {
			r.Map(pid, library, 4096, 0, "/nowhere/lib.so")
			r.Stack(10, library)
		}, "25% missing_binary: hotlens info --search-path DIR"},
		"a distribution's": {func(r *recording) {
			r.BuildIDs["/usr/lib/nowhere.so"] = "12345678"
			r.Map(pid, library, 4096, 0, "/usr/lib/nowhere.so")
			r.Stack(10, library)
		}, "25% missing_binary: DEBUGINFOD_URLS=https://debuginfod.elfutils.org/ hotlens info"},
		"only a caller": {func(r *recording) {
			r.Map(pid, library, 4096, 0, "/nowhere/lib.so")
			r.Stack(10, r.inProgram, library+9, library+99)
		}, "25% unnamed_callers: hotlens info --search-path DIR"},
		"rebuilt":  {func(r *recording) { r.BuildIDs[path] = "12345678" }, "100% mismatched_binary: hotlens info --search-path DIR"},
		"newer":    {func(r *recording) { r.made = time.Unix(0, 1) }, "100% changed_binary: perf record --buildid-mmap -- COMMAND"},
		"unmapped": {func(r *recording) { r.Stack(10, 8) }, "25% unmapped_code: perf record -m 16M -- COMMAND"},
		"reused": {func(r *recording) {
			r.files = map[string]string{fmt.Sprintf("perf-%d.map", pid): "7f0000000000 20 old\n7f0000000000 10 new\n"}
			r.Map(pid, library, 4096, 0, "//anon")
			r.Stack(4, library)
			r.Stack(6, library+0x10)
		}, "10% reused_addresses: perf record -k 1 -- COMMAND"},
		"lost":      {func(r *recording) { r.AddStamped(2, 0, pid, pid, perftest.IDOf(0), uint64(10)) }, "25% lost_samples: perf record -m 16M -- COMMAND"},
		"throttled": {func(r *recording) { r.AddStamped(5, 0, pid, pid, [3]uint64{}) }, "3% throttling: perf record -c 4000 -- COMMAND"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRecording(t, perftest.Cycles(perfdata.SampleCallchain))
			r.Stack(30, r.inProgram)
			c.add(r)
			_, assessment := r.assess(t)
			if name == "newer" && len(assessment.Findings) == 0 {
				t.Skip("the program's own date is the epoch")
			}
			wantFindings(t, assessment, c.want)
		})
	}
}

func TestWarningsAreOneLineAndOnlyWhenMaterial(t *testing.T) {
	for unnamed, want := range map[int]int{0: 0, 2: 0, 50: 1} {
		t.Run(fmt.Sprint(unnamed), func(t *testing.T) {
			r := newRecording(t, perftest.Cycles(0))
			r.Stack(1000, r.inProgram)
			for i := range uint64(2) {
				r.Map(pid, library+i<<12, 4096, 0, fmt.Sprintf("/nowhere/lib%d.so", i))
				r.Stack(unnamed, library+i<<12)
			}
			_, assessment := r.assess(t)
			if warnings := assessment.Warnings(); len(warnings) != want || want > 0 && !strings.HasPrefix(warnings[0], "9.1% of the cost has no names") {
				t.Errorf("the warnings are %q", warnings)
			}
		})
	}
}

func TestTimerIsImprecise(t *testing.T) {
	r := newRecording(t, perftest.Clock(0))
	r.Stack(5, r.inProgram)
	_, assessment := r.assess(t)
	wantFindings(t, assessment, "100% imprecise_event: perf record -e cycles:pp -- COMMAND")
}

func TestCutStacksAreCountedUnderTheirOwnRoot(t *testing.T) {
	const sp, ip, copied = 7, 8, 64
	event := perftest.Cycles(perfdata.SampleRegsUser | perfdata.SampleStackUser)
	event.Type = perfdata.TypeSoftware // or a precise address would have to fit the code
	event.UserRegisters, event.UserStackSize = 1<<sp|1<<ip, copied
	r := newRecording(t, event)
	// At a function's entry the return address is on top, so each of these words is one more frame.
	endless := r.Encode(nil, slices.Repeat([]uint64{r.inProgram + 1}, copied/8))
	for _, stack := range [][]byte{endless, make([]byte, copied), make([]byte, copied), make([]byte, copied)} {
		r.Sample(perftest.Sample{IP: r.inProgram, ABI: 2, Registers: []uint64{0x7ffc0000, r.inProgram}, Stack: stack})
	}
	subject, assessment := r.assess(t)
	wantFindings(t, assessment, "25% cut_stacks: perf record --call-graph dwarf,256 -- COMMAND")
	root := subject.Samples.Stack[0]
	for subject.Stacks[root].Parent != 0 {
		root = subject.Stacks[root].Parent
	}
	if name := subject.NewEntryReader(query.Detail{}).At(subject.Leaf(root))[0].Frame.Name(); name != "[cut stack]" {
		t.Errorf("the root is %s", name)
	}
}
