package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/testenv"
)

// TestMain lets the test binary be the program that is recorded, or a recorder of its own.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "act" {
		os.Exit(m.Run())
	}
	if err := act(os.Args[2], os.Args[3:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func actor(role ...string) *exec.Cmd {
	self, _ := os.Executable()
	return exec.Command(self, append([]string{"act"}, role...)...)
}

func act(role string, args []string) error {
	switch role {
	case "spin":
		spinFor(100 * time.Millisecond)
	case "work":
		spin(1e9)
		fmt.Println(int64(cpuTime()))
	case "parent":
		return actor(args...).Run()
	case "delete":
		spinFor(300 * time.Millisecond)
		return os.Remove(os.Args[0])
	case "nap":
		nap()
	case "forever":
		spinFor(time.Minute)
	case "nobody":
		if os.Getuid() == 0 {
			if err := cmp.Or(syscall.Setuid(65534), unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0)); err != nil {
				return err
			}
		}
		return recordApart(&Options{Output: args[0], Command: exec.Command("sleep", "0.1"), OffCPU: true, NoCache: true})
	case "limited":
		return cmp.Or(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}),
			recordApart(&Options{Output: args[0], Command: actor("delay"), Frequency: 4000, NoCache: true}))
	case "delay":
		spinFor(300 * time.Millisecond)
	case "record":
		graph, err := ParseCallGraph(args[1])
		o := &Options{Output: args[0], Command: actor("work"), CallGraph: graph, Frequency: 4000, Events: []Group{{{Name: "cpu-clock"}}}}
		if o.Command.Stdout = os.Stdout; len(args) > 2 {
			o.Compression = 1
		}
		return cmp.Or(err, recordApart(o))
	default:
		return errors.New("no such role")
	}
	return nil
}

func recordApart(o *Options) error {
	o.Started, o.Warn = func(string) {}, func(warning string) { fmt.Fprintln(os.Stderr, warning) }
	_, err := Run(o)
	return err
}

func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

//go:noinline
func spin(rounds int) {
	x := 0
	for i := range rounds {
		x = x*3 + i
	}
	runtime.KeepAlive(x)
}

//go:noinline
func spinFor(d time.Duration) {
	for start := cpuTime(); cpuTime()-start < d; {
		spin(1e6)
	}
}

const napTime = 200 * time.Millisecond

//go:noinline
func nap() {
	for left := unix.NsecToTimespec(int64(napTime)); ; {
		if unix.Nanosleep(&left, &left) == nil {
			return
		}
	}
}

func needRecording(t testing.TB) {
	t.Helper()
	if err := newRecorder(Options{}).try(dummyEvent(), -1); err != nil {
		testenv.Unavailable(t, "perf_event_open is not allowed: %v", err)
	}
	t.Setenv("HOME", t.TempDir())
}

// BenchmarkOverhead records fixed work at 4000 Hz. It gives the CPU time
// of the work, which the kernel's sampling adds to, and that of the recorder itself.
func BenchmarkOverhead(b *testing.B) {
	needRecording(b)
	perf := testenv.Tool(b, "perf")
	measure := func(name string, command func(output string) *exec.Cmd) {
		b.Run(name, func(b *testing.B) {
			output := filepath.Join(b.TempDir(), "perf.data")
			var work, all time.Duration
			for b.Loop() {
				cmd, own := command(output), time.Duration(0)
				printed, err := cmd.Output()
				if _, scanErr := fmt.Sscan(string(printed), &own); err != nil || scanErr != nil {
					b.Fatal(err, scanErr)
				}
				work, all = work+own, all+cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(work.Seconds()*1e3/float64(b.N), "work-ms")
			b.ReportMetric((all-work).Seconds()*1e3/float64(b.N), "recorder-ms")
			if info, err := os.Stat(output); err == nil {
				b.ReportMetric(float64(info.Size())/1e6, "MB")
			}
		})
	}
	measure("alone", func(string) *exec.Cmd { return actor("work") })
	for _, flags := range []string{"fp", "dwarf", "dwarf -z"} {
		measure(flags+"/hotlens", func(output string) *exec.Cmd { return actor(strings.Fields("record " + output + " " + flags)...) })
		measure(flags+"/perf", func(output string) *exec.Cmd {
			return exec.Command(perf, append(strings.Fields("record -e cpu-clock -F 4000 -o "+output+" --call-graph "+flags+" --"), actor("work").Args...)...)
		})
	}
}
