package record

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/input"
	"github.com/hotlens/hotlens/internal/testenv"
)

// record fills in what a test does not care about, and returns the warnings too.
func record(t *testing.T, o *Options) (summary *Summary, warnings string) {
	t.Helper()
	needRecording(t)
	if o.Output == "" {
		o.Output = filepath.Join(t.TempDir(), "perf.data")
	}
	if o.Started == nil {
		o.Started = func(string) {}
	}
	if o.Events == nil {
		o.Events = []Group{{{Name: "cpu-clock"}}}
	}
	o.Warn = func(warning string) { warnings += warning + "\n" }
	summary, err := Run(o)
	if err != nil {
		t.Fatal(err)
	}
	return summary, warnings
}

// seen is a sample that has been read back.
type seen struct {
	event  string
	pid    int
	period time.Duration
	stack  string // innermost first, each name ending in a semicolon
}

func readBack(t *testing.T, path string) []seen {
	t.Helper()
	opened, err := input.Open(t.Context(), []input.Input{{Path: path}}, module.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	stream, err := opened.Stream(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	modules, described := opened.Modules, opened.Describe()
	var samples []seen
	warnings, err := stream.Each(func(s *source.Sample) error {
		var stack strings.Builder
		for _, frame := range s.Frames {
			m := modules.At(frame.Module)
			if address, ok := m.Address(frame.Instruction()); ok {
				if id := m.Symbols().Lookup(address); id != object.NoSymbol {
					stack.WriteString(strings.TrimPrefix(m.Symbols().Symbols[id].Name, "github.com/hotlens/hotlens/internal/record.") + ";")
				}
			}
		}
		samples = append(samples, seen{described.Events[s.Event].Name, int(s.Thread.PID), time.Duration(s.Period), stack.String()})
		return nil
	})
	if warnings = append(warnings, described.Header.Warnings...); err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return samples
}

// timeIn adds up the periods of an event's samples whose stack has these frames.
func timeIn(samples []seen, event, frames string) (total time.Duration) {
	for _, s := range samples {
		if strings.HasPrefix(s.event, event) && strings.Contains(s.stack, frames) {
			total += s.period
		}
	}
	return total
}

func TestACommandIsRecordedWithItsChildren(t *testing.T) {
	for _, o := range []*Options{{}, {Compression: 1}, {CallGraph: CallGraph{Method: FramePointers}}} {
		o.Command = actor("parent", "spin")
		summary, _ := record(t, o)
		samples := readBack(t, o.Output)
		if got := timeIn(samples, "cpu-clock", "act;TestMain;"); got < 50*time.Millisecond || len(samples) != int(summary.Samples) {
			t.Errorf("%+v: 100 ms of work measure %v; %d samples of %d are read", o.CallGraph, got, len(samples), summary.Samples)
		}
		if slices.ContainsFunc(samples, func(s seen) bool { return s.pid == os.Getpid() }) {
			t.Error("the recorder itself is sampled")
		}
		if info, err := os.Stat(o.Output); err != nil || info.Mode().Perm() != 0o600 || info.Size() != summary.Bytes {
			t.Errorf("the file is %v, %v", info, err)
		}
	}
}

func TestPerfReadsAndUnwindsTheRecording(t *testing.T) {
	perf, folder := testenv.Tool(t, "perf"), t.TempDir()
	const source = `volatile long n; void leaf(void) { while (++n < 50000000); } void middle(void) { leaf(); n++; } int main(void) { middle(); return 0; }`
	testenv.RunInput(t, folder, source, "gcc", "-O1", "-fno-omit-frame-pointer", "-fno-inline", "-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567", "-o", "program", "-xc", "-")
	group, _ := ParseEvents("{cpu-clock,page-faults}")
	for _, o := range []*Options{{}, {Compression: 3, Events: group, OffCPU: true}} {
		o.Command = exec.Command(filepath.Join(folder, "program"))
		summary, _ := record(t, o)
		script := testenv.Run(t, "", perf, "script", "-i", o.Output, "-F", "comm,ip,sym", "--no-inline")
		all, leaves, whole := strings.Count(script, "program"), strings.Count(script, " leaf\n"), strings.Count(script, " main\n")
		if all != int(summary.Samples) || leaves == 0 || whole < leaves {
			t.Errorf("of %d samples perf shows %d: %d in leaf, and %d from main", summary.Samples, all, leaves, whole)
		}
		if whole > all { // perf would show a chain of frame pointers as well as the unwound stack
			t.Errorf("perf shows main %d times in %d samples", whole, all)
		}
		if ids := testenv.Run(t, "", perf, "buildid-list", "-i", o.Output); !strings.Contains(ids, "0123456789abcdef0123456789abcdef01234567 "+o.Command.Path) {
			t.Errorf("perf lists these build ids:\n%s", ids)
		}
		if kept := testenv.Run(t, "", perf, "buildid-cache", "--list"); !strings.Contains(kept, o.Command.Path) {
			t.Errorf("perf finds these in its cache:\n%s", kept)
		}
	}
}

func TestACommandThatCannotInheritItsCountersIsAttachedTo(t *testing.T) {
	needRecording(t)
	var warnings string
	events, _ := ParseEvents("{cpu-clock,task-clock}:S")
	r := newRecorder(Options{
		Output: filepath.Join(t.TempDir(), "perf.data"), Events: events, NoCache: true, Started: func(string) {},
		Command: exec.Command("sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exit 7"),
		Warn:    func(warning string) { warnings += warning },
	})
	r.try = func(request *perfdata.Request, cpu int) error {
		return cmp.Or(before612()(request), r.openAndClose(request, cpu))
	}
	summary, err := r.run()
	if err != nil {
		t.Fatal(err)
	}
	samples := readBack(t, r.Output)
	if timeIn(samples, "task-clock", "__libc_start_main") == 0 || summary.Status != 7 || !strings.Contains(warnings, "before Linux 6.12") {
		t.Errorf("%d samples, status %d, warnings %q", len(samples), summary.Status, warnings)
	}
}

func TestAPipeIsReadLikeAFile(t *testing.T) {
	for _, level := range []int{0, 1} {
		var pipe bytes.Buffer
		o := &Options{Command: actor("spin"), Pipe: &pipe, Compression: level, NoCache: true}
		summary, _ := record(t, o)
		if err := os.WriteFile(o.Output, pipe.Bytes(), 0o600); err != nil || timeIn(readBack(t, o.Output), "cpu-clock", "spin;spinFor;") == 0 {
			t.Errorf("level %d: the work is missing: %v", level, err)
		}
		if got := strings.Count(testenv.RunInput(t, "", pipe.String(), "perf", "script", "-i", "-", "-F", "event"), "cpu-clock"); got != int(summary.Samples) {
			t.Errorf("level %d: perf shows %d samples of %d", level, got, summary.Samples)
		}
	}
}

func TestARecordingOutlivesItsBinary(t *testing.T) {
	self, err := os.ReadFile(actor().Path)
	program := filepath.Join(t.TempDir(), "program")
	if err != nil || os.WriteFile(program, self, 0o700) != nil {
		t.Fatal("cannot copy the test binary")
	}
	o := &Options{Command: exec.Command(program, "act", "delete")}
	_, warnings := record(t, o)
	if timeIn(readBack(t, o.Output), "cpu-clock", "spin;spinFor;") == 0 {
		t.Errorf("no sample has a name; warnings: %s", warnings)
	}
}

func TestARunningProcessIsRecordedWithItsChildren(t *testing.T) {
	needRecording(t)
	target := actor("parent", "forever")
	target.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := target.Start(); err != nil {
		t.Fatal(err)
	}
	defer target.Wait()                                   //nolint:errcheck // it is killed
	defer syscall.Kill(-target.Process.Pid, unix.SIGKILL) //nolint:errcheck // it may be gone
	for len((system{os.DirFS("/")}).withDescendants([]int{target.Process.Pid})) < 2 {
		time.Sleep(10 * time.Millisecond)
	}
	// The recording ends when its target does.
	o := &Options{Processes: []int{target.Process.Pid}, NoCache: true, Started: func(string) {
		time.AfterFunc(500*time.Millisecond, func() { _ = syscall.Kill(-target.Process.Pid, unix.SIGKILL) })
	}}
	record(t, o)
	if timeIn(readBack(t, o.Output), "cpu-clock", "spin;spinFor;act;") == 0 {
		t.Error("the child's work is missing")
	}
	if kept, _ := os.ReadDir(os.Getenv("HOME")); len(kept) > 0 {
		t.Errorf("-N left %v", kept)
	}
}

func TestWholeCPUsAreRecorded(t *testing.T) {
	if err := newRecorder(Options{SystemWide: true}).try(dummyEvent(), 0); err != nil {
		t.Skipf("this user may not: %v", err)
	}
	o := &Options{SystemWide: true, Command: actor("spin"), CallGraph: CallGraph{Method: NoStacks}, NoCache: true, OffCPU: true}
	summary, _ := record(t, o)
	samples := readBack(t, o.Output)
	own := slices.DeleteFunc(slices.Clone(samples), func(s seen) bool { return s.pid != os.Getpid() })
	if timeIn(samples, "cpu-clock", "spin;") == 0 || timeIn(own, "offcpu-time", "[blocked, no stack];") == 0 {
		t.Error("the command's work or the recorder's waiting is missing")
	}
	if got := strings.Count(testenv.Run(t, "", "perf", "script", "-i", o.Output, "-F", "event,ip,dso"), "cpu-clock:"); got != int(summary.Samples) {
		t.Errorf("perf shows %d samples of %d", got, summary.Samples)
	}
}

func TestOffCPUTimeIsWhereTheThreadWaits(t *testing.T) {
	o := &Options{Command: actor("nap"), OffCPU: true, NoCache: true}
	frames := "nap;act;"
	if _, warnings := record(t, o); strings.Contains(warnings, "will have no stacks") {
		frames = "[blocked, no stack];"
	}
	if got := timeIn(readBack(t, o.Output), "offcpu-time", frames); got < napTime*9/10 {
		t.Errorf("a nap of %v measures %v in %s", napTime, got, frames)
	}
}

func TestAnOrdinaryUserCanRecord(t *testing.T) {
	needRecording(t)
	if level, _ := (system{os.DirFS("/")}).number(paranoidSetting); level > 2 {
		t.Skip("kernel.perf_event_paranoid allows only root")
	}
	folder := t.TempDir()
	if os.Chmod(filepath.Dir(folder), 0o711) != nil || os.Chmod(folder, 0o777) != nil {
		t.Fatal("cannot share the folder")
	}
	path := filepath.Join(folder, "perf.data")
	if said, err := actor("nobody", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	if got := timeIn(readBack(t, path), "offcpu-time", ""); got < 90*time.Millisecond {
		t.Errorf("a sleep of 100 ms measures %v", got)
	}
}

func TestASignalLeavesAWholeFileAndEndsTheCommand(t *testing.T) {
	signals := make(chan os.Signal, 1)
	o := &Options{Command: actor("forever"), Signals: signals, NoCache: true, Started: func(string) {
		time.AfterFunc(200*time.Millisecond, func() { signals <- os.Interrupt })
	}}
	if summary, _ := record(t, o); summary.Status != 128+int(unix.SIGTERM) || len(readBack(t, o.Output)) != int(summary.Samples) {
		t.Errorf("got %+v", summary)
	}
}

func TestAnEarlierRecordingIsKept(t *testing.T) {
	folder := t.TempDir()
	o := &Options{Output: filepath.Join(folder, "perf.data"), Command: exec.Command("sh", "-c", "exit 7"), NoCache: true}
	if err := os.WriteFile(o.Output, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	if summary, _ := record(t, o); summary.Status != 7 {
		t.Errorf("the status is %d", summary.Status)
	}
	o.Command = exec.Command(filepath.Join(folder, "missing"))
	if _, err := Run(o); err == nil || !strings.Contains(err.Error(), "cannot run") {
		t.Errorf("got %v", err)
	}
	readBack(t, o.Output)
	old, _ := os.ReadFile(o.Output + ".old")
	if files, _ := os.ReadDir(folder); string(old) != "earlier" || len(files) != 2 {
		t.Errorf("the folder has %v", files)
	}
}

func TestLostSamplesAreReported(t *testing.T) {
	// No sample with a stack copy of this size fits in the ring.
	o := &Options{Command: actor("spin"), RingSize: os.Getpagesize(), CallGraph: CallGraph{Method: StackCopies, Size: maxStackCopy}, NoCache: true}
	if _, warnings := record(t, o); !strings.Contains(warnings, "were lost") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestRunningOutOfRoomIsReported(t *testing.T) {
	needRecording(t)
	path := filepath.Join(t.TempDir(), "perf.data")
	if said, err := actor("limited", path).CombinedOutput(); err == nil || !bytes.Contains(said, []byte("only the start")) {
		t.Fatalf("%v: %s", err, said)
	}
	if len(readBack(t, path)) == 0 {
		t.Error("no sample is left")
	}
}
