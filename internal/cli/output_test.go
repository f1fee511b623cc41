package cli_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hotlens/hotlens/internal/testenv"
)

const demoData = "../demo/testdata/orders.data"

// eachWriter gives every command that prints a result an output, and checks how each ended.
func eachWriter(t *testing.T, output *os.File, check func(t *testing.T, status syscall.WaitStatus, stderr string)) {
	for _, line := range []string{
		"--help", "--version", "demo", "report", "report --format json", "report --format csv", "report --header-only", "annotate", "annotate --format json", "annotate --data-type",
		"annotate --data-type --format json", "script", "info", "info --format json", "web --no-open", "export --format folded", "export --format svg",
		"export --format pprof", "export --format bundle", "export --format html", "diff", "diff --format json", "diff --format svg", "diff --annotate revenue",
	} {
		t.Run(line, func(t *testing.T) {
			args := strings.Fields(line)
			switch args[0] {
			case "diff":
				args = append(args, "-q", "--search-path", filepath.Dir(demoData), demoData, demoData)
			case "demo", "--help", "--version":
			default:
				args = append(args, "--demo")
			}
			var stderr bytes.Buffer
			command := exec.CommandContext(t.Context(), "hotlens", args...)
			command.Stdout, command.Stderr = output, &stderr
			if err := command.Run(); command.ProcessState == nil {
				t.Fatal(err)
			}
			check(t, command.ProcessState.Sys().(syscall.WaitStatus), stderr.String())
		})
	}
}

func TestAFullDiskIsAFailure(t *testing.T) {
	full, err := os.OpenFile(testenv.File(t, "/dev/full"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	eachWriter(t, full, func(t *testing.T, status syscall.WaitStatus, stderr string) {
		if status.ExitStatus() != 1 || !strings.Contains(stderr, "the output is incomplete") || !strings.Contains(stderr, "no space left") {
			t.Errorf("status %d, with %q", status.ExitStatus(), stderr)
		}
	})
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err = errors.Join(err, reader.Close()); err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	eachWriter(t, writer, func(t *testing.T, status syscall.WaitStatus, stderr string) {
		if status.Signal() != syscall.SIGPIPE || stderr != "" {
			t.Errorf("it ends by %v, with %q", status.Signal(), stderr)
		}
	})
}

func TestAnInterruptedLoadLeavesNoFile(t *testing.T) {
	recording, err := os.ReadFile(demoData)
	if err != nil {
		t.Fatal(err)
	}
	for name, start := range map[string][]byte{
		"recording": recording,
		"bundle":    []byte(testenv.Run(t, "", "hotlens", "export", "--demo", "--format", "bundle", "-q")),
	} {
		folder := t.TempDir()
		command := exec.CommandContext(t.Context(), "hotlens", "export", "-i", "-", "--format", "svg", "-o", filepath.Join(folder, "out"))
		command.Env = append(command.Environ(), "TMPDIR="+folder)
		input, err := command.StdinPipe()
		if err = errors.Join(err, command.Start()); err != nil {
			t.Fatal(err)
		}
		// This is more than is kept in memory, so once it has been taken, there is a temporary file.
		_, err = input.Write(slices.Concat(start, make([]byte, 20<<20)))
		// SIGINT takes the same way, but a shell's background jobs ignore it.
		if err = errors.Join(err, command.Process.Signal(syscall.SIGTERM)); err != nil {
			t.Fatal(err)
		}
		if err := command.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
			t.Errorf("reading a %s ended with %v", name, err)
		}
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("reading a %s leaves %v", name, left)
		}
	}
}

func TestStandardOutputByItsNameIsNotReplaced(t *testing.T) {
	folder := t.TempDir()
	output := testenv.Run(t, folder, "sh", "-c", "{ echo first; hotlens export --demo --format folded -o /dev/stdout; echo last; } >log; cat log")
	if !strings.HasPrefix(output, "first\norders;") || !strings.HasSuffix(output, "\nlast\n") {
		t.Errorf("the log holds:\n%s", output)
	}
}
