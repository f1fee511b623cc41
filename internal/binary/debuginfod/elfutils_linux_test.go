package debuginfod_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/testenv"
)

// onLoopbackAlone runs the test again in a network namespace of its own, and reports
// whether this is that run. debuginfod 0.188 listens on every interface that there is.
func onLoopbackAlone(t *testing.T) bool {
	const marker = "HOTLENS_TEST_OWN_NETWORK"
	if os.Getenv(marker) != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer unix.Close(socket)
		loopback, _ := unix.NewIfreq("lo") // fails only for a long name
		loopback.SetUint16(unix.IFF_UP)
		if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
			t.Fatal(err)
		}
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), marker+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if output, err := again.CombinedOutput(); errors.As(err, new(*exec.ExitError)) {
		t.Errorf("%v\n%s", err, output)
	} else if err != nil {
		testenv.Unavailable(t, "this user may not make a network namespace: %v", err)
	}
	return false
}

// startElfutils runs the real server over a folder until the test ends.
func startElfutils(t *testing.T, folder string) string {
	server := exec.CommandContext(t.Context(), testenv.Tool(t, "debuginfod"), "-F", "-d", ":memory:", "-c", "1", "-p", "8002", folder)
	server.Env = append(os.Environ(), "DEBUGINFOD_URLS=", "DEBUGINFOD_CACHE_PATH="+t.TempDir())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	return "http://127.0.0.1:8002"
}

func TestAgainstElfutils(t *testing.T) {
	for _, tool := range []string{"debuginfod", "debuginfod-find", "gcc", "objcopy"} {
		testenv.Tool(t, tool)
	}
	if !onLoopbackAlone(t) {
		return
	}
	dir, text := t.TempDir(), "int main(void) { return 0; }\n"
	source := dir + "/a b+c#d.c"
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, "gcc", "-g", fmt.Sprintf("-Wl,--build-id=0x%x", id), source, "-o", "program")
	testenv.Run(t, dir, "objcopy", "--only-keep-debug", "program", "program.debug")
	testenv.Run(t, dir, "strip", "program")
	settings := debuginfod.Settings{Servers: []string{startElfutils(t, dir)}, Timeout: time.Minute}
	var paths [3]string
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		var errs [3]error
		settings.Cache = t.TempDir() // until the server has scanned its folder, it gives misses
		client := debuginfod.New(settings)
		paths[0], errs[0] = client.Executable(t.Context(), id, "program")
		paths[1], errs[1] = client.DebugInfo(t.Context(), id, "program")
		paths[2], errs[2] = client.Source(t.Context(), id, source, func(string) error { return nil })
		client.Close()
		if err := errors.Join(errs[:]...); err == nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	// elfutils' own client must name the same files in the cache.
	t.Setenv("DEBUGINFOD_CACHE_PATH", settings.Cache)
	for i, c := range [...][]string{{dir + "/program", "executable"}, {dir + "/program.debug", "debuginfo"}, {source, "source", source}} {
		got, _ := os.ReadFile(paths[i])
		if want, _ := os.ReadFile(c[0]); !slices.Equal(got, want) {
			t.Errorf("%s is not %s", paths[i], c[0])
		}
		words := append([]string{"DEBUGINFOD_URLS=" + settings.Servers[0], testenv.Tool(t, "debuginfod-find"), c[1], fmt.Sprintf("%x", id)}, c[2:]...)
		// Later versions put a hash in the names of source files.
		if theirs := strings.TrimSpace(testenv.Run(t, dir, "env", words...)); theirs != paths[i] && !strings.Contains(theirs, "/source-") {
			t.Errorf("debuginfod-find gives %s, not %s", theirs, paths[i])
		}
	}
}
