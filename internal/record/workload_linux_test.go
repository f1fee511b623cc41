package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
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
	case "interrupted":
		fmt.Println(percentInterrupted())
	case "record":
		return recordForBenchmark(args[0], args[1], args[2:])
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
