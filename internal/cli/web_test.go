package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestWebListensOnLoopbackAndKeepsItsTokenOffCommandLines(t *testing.T) {
	folder := t.TempDir()
	noted := filepath.Join(folder, "arguments")
	for _, name := range []string{"xdg-open", "open"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nprintf %s \"$*\" >"+noted+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder)
	t.Setenv("DISPLAY", ":0")
	printed, out := io.Pipe()
	status := make(chan int)
	go func() {
		result := Main([]string{"web", "--demo"}, Streams{Out: out, Err: io.Discard})
		_ = out.Close()
		status <- result
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`).FindString(line)
	response, err := http.Get(url + "ask/functions")
	if err != nil {
		t.Fatalf("the first line is %q: %v", line, err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "revenue") {
		t.Errorf("the server answers %s", body)
	}

	// The opener has been started by the time that the server answers, but may not have run.
	var argument []byte
	for deadline := time.Now().Add(30 * time.Second); len(argument) == 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		argument, _ = os.ReadFile(noted)
	}
	content, _ := os.ReadFile(string(argument))
	if info, err := os.Stat(string(argument)); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(string(content), url) {
		t.Errorf("the browser was given %q, which is not a private file that leads to the page", argument)
	}

	if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if got := <-status; got != 0 {
		t.Errorf("Ctrl-C gives status %d", got)
	}
	if _, err := os.Stat(string(argument)); err == nil {
		t.Errorf("%s is left behind", argument)
	}
}
