package export_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/export"
)

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantOnly(t *testing.T, path, contents string) {
	t.Helper()
	entries, _ := os.ReadDir(filepath.Dir(path))
	if got, err := os.ReadFile(path); err != nil || string(got) != contents || len(entries) != 1 {
		t.Errorf("the folder holds %v, and the file %q (%v); want only %q", entries, got, err, contents)
	}
}

func TestAFileIsReplacedWholeAndKeepsItsPermissions(t *testing.T) {
	path := oldFile(t)
	if err := export.WriteFile(path, fs.ModePerm, func(w io.Writer) error { return errors.Join(text("half")(w), io.ErrUnexpectedEOF) }); err == nil {
		t.Error("the failure is not reported")
	}
	wantOnly(t, path, "old")
	for _, mode := range []os.FileMode{0o600, 0o666} {
		if err := errors.Join(os.Chmod(path, mode), export.WriteFile(path, fs.ModePerm, text("new"))); err != nil {
			t.Fatal(err)
		}
		wantOnly(t, path, "new")
		if info, err := os.Stat(path); err != nil || info.Mode() != mode {
			t.Errorf("a file of mode %v is now %v (%v)", mode, info, err)
		}
	}
}

func TestAFullDeviceIsReported(t *testing.T) {
	if err := export.WriteFile(testenv.File(t, "/dev/full"), fs.ModePerm, text("x")); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "cannot write /dev/full") {
		t.Errorf("got %v", err)
	}
}

// inChild runs the test again in a process of its own, which gets the path of a file.
func inChild(t *testing.T, child func(path string)) (command *exec.Cmd, path string) {
	const variable = "HOTLENS_TEST_OUTPUT"
	if path := os.Getenv(variable); path != "" {
		child(path)
		os.Exit(0)
	}
	command, path = exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$"), oldFile(t)
	command.Env = append(command.Environ(), variable+"="+path)
	return command, path
}

func TestRunningOutOfRoomLeavesTheOldFile(t *testing.T) {
	command, path := inChild(t, func(path string) {
		fmt.Println(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 10, Max: 10}), export.WriteFile(path, fs.ModePerm, text("more than ten bytes")))
	})
	if output, _ := command.Output(); !strings.Contains(string(output), "cannot write "+path+": file too large") {
		t.Errorf("got %s", output)
	}
	wantOnly(t, path, "old")
}

func TestAnInterruptLeavesTheOldFile(t *testing.T) {
	// SIGINT takes the same way, but a shell's background jobs ignore it.
	command, path := inChild(t, func(path string) {
		_ = export.WriteFile(path, fs.ModePerm, func(w io.Writer) error {
			fmt.Println(text("half")(w))
			time.Sleep(time.Minute)
			return nil
		})
	})
	output, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = bufio.NewReader(output).ReadString('\n')
	if err = errors.Join(err, command.Process.Signal(syscall.SIGTERM)); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("it ended with %v", err)
	}
	wantOnly(t, path, "old")
}
