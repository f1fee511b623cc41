// Package testenv gives tests the outside tools that they compare against.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Unavailable skips the test, or fails it under .ci/run, which installs everything.
func Unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("HOTLENS_CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns the path of the first of the named programs that is installed.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Unavailable(t, "%s is not installed", strings.Join(names, " or "))
	return ""
}

// File returns path, a file that a system package provides.
func File(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Unavailable(t, "%v", err)
	}
	return path
}

// Run runs a tool in dir ("" for the current one) and returns its standard output.
func Run(t testing.TB, dir, tool string, args ...string) string {
	t.Helper()
	return RunInput(t, dir, "", tool, args...)
}

// RunInput is Run with text on standard input.
func RunInput(t testing.TB, dir, input, tool string, args ...string) string {
	t.Helper()
	for _, arg := range args {
		if linker, ok := strings.CutPrefix(arg, "-fuse-ld="); ok {
			Tool(t, "ld."+linker, "ld."+linker+"-19")
		}
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), Tool(t, tool), args...)
	command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader(input), &stderr
	command.Env = append(command.Environ(), "LC_ALL=C", "DEBUGINFOD_URLS=")
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", tool, strings.Join(args, " "), err, &stderr)
	}
	return string(output)
}
