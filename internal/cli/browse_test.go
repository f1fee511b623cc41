package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/testenv"
)

// terminal is an interactive shell in a tmux server of its own.
type terminal struct {
	*testing.T
	folder string
}

func newTerminal(t *testing.T) terminal {
	t.Parallel()
	testenv.Tool(t, "tmux")
	folder, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	screen := terminal{t, folder}
	server, err := strconv.Atoi(screen.tmux("new", "-d", "-x", "80", "-y", "24", "-P", "-F", "#{pid}", "env", "PS1=ready$ ", "ENV=", "sh", "-i"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Kill(server, syscall.SIGTERM) })
	screen.await("ready$")
	screen.run("stty -g > before")
	return screen
}

func (t terminal) tmux(args ...string) string {
	t.Helper()
	return strings.TrimSpace(testenv.Run(t, t.folder, "tmux", append([]string{"-u", "-f", os.DevNull, "-S", "socket"}, args...)...))
}

func (t terminal) press(keys ...string) { t.tmux(append([]string{"send-keys"}, keys...)...) }
func (t terminal) run(command string)   { t.press(command, "Enter") }

func (t terminal) await(text string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if screen := t.tmux("capture-pane", "-p"); strings.Contains(screen, text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("the screen lacks %q:\n%s", text, screen)
		}
	}
}

// awaitRestored wants the shell back, with the modes and the screen that it had.
func (t terminal) awaitRestored() {
	t.Helper()
	t.run(`[ "$(stty -g)" = "$(cat before)" ]; echo modes=$?`)
	t.await("modes=0")
	if state := t.tmux("display", "-p", "alternate=#{alternate_on} cursor=#{cursor_flag}"); state != "alternate=0 cursor=1" {
		t.Errorf("the terminal is left with %s", state)
	}
}

func TestBrowserOnATerminal(t *testing.T) {
	screen := newTerminal(t)
	screen.run("hotlens demo; echo status=$?")
	screen.await("Strided access")
	screen.press("q")
	screen.await("q quit")
	screen.press("c", "a")
	screen.await("cmpb")
	screen.tmux("resize-window", "-x", "130", "-y", "40")
	screen.await("p local/global")
	screen.press("q", "q")
	screen.await("status=0")
	screen.awaitRestored()
}

func TestBinaryFormatsAreNotWrittenToATerminal(t *testing.T) {
	screen := newTerminal(t)
	screen.run("hotlens export --demo --format pprof; echo status=$?")
	screen.await("pprof is binary")
	screen.await("status=2")
}

func TestBrowserTakesKeysBesideAPipedRecording(t *testing.T) {
	recording, err := filepath.Abs("../demo/testdata/orders.data")
	if err != nil {
		t.Fatal(err)
	}
	screen := newTerminal(t)
	screen.run("cat '" + recording + "' | hotlens report -i - -s comm; echo status=$?")
	screen.await("q quit")
	screen.press("C-c")
	screen.await("status=0")
	screen.awaitRestored()
}

func TestSignalsRestoreTheTerminal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			screen := newTerminal(t)
			screen.run("sh -c 'echo $$ > pid; exec hotlens demo'; echo status=$?")
			screen.await("q back")
			written, _ := os.ReadFile(filepath.Join(screen.folder, "pid"))
			pid, err := strconv.Atoi(strings.TrimSpace(string(written)))
			if err != nil {
				t.Fatal(err)
			}
			if err := syscall.Kill(pid, signal); err != nil {
				t.Fatal(err)
			}
			screen.await("status=" + strconv.Itoa(128+int(signal)))
			screen.awaitRestored()
		})
	}
}

func TestBrowserSuspends(t *testing.T) {
	screen := newTerminal(t)
	screen.run("hotlens annotate --demo --data-type=order")
	screen.await("7-byte hole")
	screen.press("C-z")
	screen.await("Stopped")
	screen.awaitRestored()
	screen.run("fg")
	screen.await("7-byte hole")
	screen.press("Enter")
	screen.await("revenue+0x10")
}

func TestTextOnATerminal(t *testing.T) {
	screen := newTerminal(t)
	for i, command := range []string{
		"hotlens report --demo --header-only",
		"hotlens annotate --demo --type-stat",
		"TERM=dumb hotlens report --demo --tui",
		"! hotlens annotate --demo no_such_function",
	} {
		screen.run(command + "; echo " + strconv.Itoa(i) + ":status=$?")
		screen.await(strconv.Itoa(i) + ":status=0")
	}
}
