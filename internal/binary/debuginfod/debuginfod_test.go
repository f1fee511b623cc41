package debuginfod_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/binary/debuginfod"
)

const id = "\x01\x23\x45\x67\x89\xab\xcd\xef"

// binary is an ELF header with one segment, a note that holds a build id.
func binary(id string) []byte {
	file := make([]byte, 120, 300<<10)
	copy(file, "\x7fELF\x02\x01\x01")
	file[20], file[32], file[52], file[54], file[56] = 1, 64, 64, 56, 1 // version; where and how large the segment's header is
	file[64], file[72], file[96] = 4, 120, 24                           // PT_NOTE, its offset and its size
	file = append(file, "\x04\x00\x00\x00\x08\x00\x00\x00\x03\x00\x00\x00GNU\x00"+id...)
	return file[:cap(file)]
}

// mock serves on loopback, and counts its requests.
type mock struct {
	*httptest.Server
	requests atomic.Int32
}

func serve(t *testing.T, handle http.HandlerFunc) *mock {
	m := &mock{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		handle(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func honest(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(binary(id))))
	_, _ = w.Write(binary(id))
}

func fetch(settings debuginfod.Settings) (string, error) {
	client := debuginfod.New(settings)
	defer client.Close()
	return client.Executable(context.Background(), id, "program")
}

func TestDownloadIsCachedAndReportsProgress(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/prefix/buildid/0123456789abcdef/executable" || r.Header.Get("X-Team") != "tools" {
			http.NotFound(w, r)
			return
		}
		honest(w, r)
	})
	var shown []string
	settings := debuginfod.Settings{
		Servers: []string{serve(t, http.NotFound).URL, server.URL + "/prefix/"}, Cache: t.TempDir(), Headers: http.Header{"X-Team": {"tools"}},
		Progress: func(stage string, done, total int64) {
			shown = append(shown, fmt.Sprint(stage, " ", done>>10, "/", total>>10))
		},
	}
	for range 2 {
		if path, err := fetch(settings); err != nil || path != filepath.Join(settings.Cache, "0123456789abcdef", "executable") {
			t.Fatalf("got %q, %v", path, err)
		}
	}
	if server.requests.Load() != 1 || !slices.Contains(shown, "Downloading program 100/300") {
		t.Errorf("%d requests, and progress %q", server.requests.Load(), shown)
	}
}

func TestMissIsRememberedForAWhile(t *testing.T) {
	server := serve(t, http.NotFound)
	settings := debuginfod.Settings{Servers: []string{server.URL}, Cache: t.TempDir()}
	for run, want := range []int32{1, 1, 2} {
		if run == 2 {
			if err := os.WriteFile(filepath.Join(settings.Cache, "cache_miss_s"), []byte("0\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := fetch(settings); !errors.Is(err, debuginfod.ErrNotFound) || server.requests.Load() != want {
			t.Errorf("run %d: %v after %d requests, want %d", run, err, server.requests.Load(), want)
		}
	}
}

func TestBadServersLeaveNothingAndTheNextIsAsked(t *testing.T) {
	const patience = 300 * time.Millisecond
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for name, c := range map[string]struct {
		handle   http.HandlerFunc
		settings debuginfod.Settings
		words    string
		requests int32 // in two runs
	}{
		"silent": {hang, debuginfod.Settings{Timeout: patience}, "timed out", 1},
		"dripping": {func(w http.ResponseWriter, r *http.Request) {
			for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
				_, _ = w.Write([]byte{0})
				w.(http.Flusher).Flush()
			}
		}, debuginfod.Settings{Timeout: patience}, "timed out", 1},
		"too slow in all": {hang, debuginfod.Settings{MaxTime: patience}, "DEBUGINFOD_MAXTIME", 2},
		"another build":   {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(binary("another!")) }, debuginfod.Settings{}, "build id differs", 2},
		"a login page":    {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, debuginfod.Settings{}, "not an ELF file", 2},
		"cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000000")
			_, _ = w.Write(binary(id))
		}, debuginfod.Settings{Retries: 1}, "broke off", 4},
		"failing":   {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }, debuginfod.Settings{Retries: 2}, "503", 6},
		"too large": {honest, debuginfod.Settings{MaxSize: 1000}, "DEBUGINFOD_MAXSIZE", 2},
		"endless": {func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = w.Write(binary(id))
			}
		}, debuginfod.Settings{MaxSize: 1 << 20}, "DEBUGINFOD_MAXSIZE", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bad, settings := serve(t, c.handle), c.settings
			settings.Servers, settings.Cache = []string{bad.URL}, t.TempDir()
			if _, err := fetch(settings); err == nil || !strings.Contains(err.Error(), c.words) || !strings.Contains(err.Error(), bad.URL) {
				t.Errorf("the error is %v, want %q and the server", err, c.words)
			}
			if left, _ := filepath.Glob(settings.Cache + "/*/*"); len(left) > 0 {
				t.Errorf("the cache holds %q", left)
			}
			if _, err := fetch(settings); err == nil || bad.requests.Load() > c.requests || settings.Timeout+settings.MaxTime == 0 && bad.requests.Load() != c.requests {
				t.Errorf("again: %v after %d requests, want %d", err, bad.requests.Load(), c.requests)
			}
			settings.Servers = append(settings.Servers, serve(t, honest).URL)
			if settings.Timeout = 0; settings.MaxSize+int64(settings.MaxTime) == 0 {
				if _, err := fetch(settings); err != nil {
					t.Errorf("with a good server after it: %v", err)
				}
			}
		})
	}
}

func TestDeadServerIsNoMissAndKeepsItsPassword(t *testing.T) {
	dead := serve(t, honest)
	dead.Close()
	settings := debuginfod.Settings{Servers: []string{strings.Replace(dead.URL, "//", "//me:hidden@", 1)}, Cache: t.TempDir()}
	if _, err := fetch(settings); err == nil || !strings.Contains(err.Error(), "cannot be reached") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("the error is %v", err)
	}
	settings.Servers = []string{serve(t, honest).URL}
	if _, err := fetch(settings); err != nil {
		t.Error(err)
	}
}

func TestSettingsFromEnvironment(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "XDG_CACHE_HOME": "", "DEBUGINFOD_URLS": " ", "DEBUGINFOD_CACHE_PATH": "", "DEBUGINFOD_TIMEOUT": "7",
		"DEBUGINFOD_MAXTIME": "junk", "DEBUGINFOD_MAXSIZE": "99", "DEBUGINFOD_RETRY_LIMIT": "0", "DEBUGINFOD_HEADERS_FILE": home + "/headers",
	} {
		t.Setenv(name, value)
	}
	if debuginfod.New(debuginfod.FromEnvironment()) != nil {
		t.Error("there is a client with no server named")
	}
	t.Setenv("DEBUGINFOD_URLS", "one  two")
	if err := os.WriteFile(home+"/headers", []byte("X-Team: tools\r\n\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := debuginfod.Settings{
		Servers: []string{"one", "two"}, Cache: home + "/.cache/debuginfod_client", Headers: http.Header{"X-Team": {"tools"}}, Timeout: 7 * time.Second, MaxSize: 99,
	}
	if diff := cmp.Diff(want, debuginfod.FromEnvironment()); diff != "" {
		t.Error(diff)
	}
}

func TestCancellingStopsADownloadAndBlamesNoServer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			honest(w, r)
			return
		}
		cancel()
		<-r.Context().Done()
	})
	client := debuginfod.New(debuginfod.Settings{Servers: []string{server.URL}, Cache: t.TempDir(), Retries: 2})
	defer client.Close()
	if _, err := client.Executable(ctx, id, "program"); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if _, err := client.Executable(t.Context(), id, "program"); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func TestOnlyTheSlowFileIsGivenUp(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/executable") {
			honest(w, r)
			return
		}
		<-r.Context().Done()
	})
	settings := debuginfod.Settings{Servers: []string{server.URL}, Cache: t.TempDir(), Timeout: 50 * time.Millisecond}
	impatient := debuginfod.New(settings)
	defer impatient.Close()
	hang := func(id string) {
		t.Helper()
		if _, err := impatient.DebugInfo(t.Context(), id, "program"); err == nil || !strings.Contains(err.Error(), "timed out") {
			t.Fatalf("the error is %v", err)
		}
	}
	hang(id)
	settings.Timeout = 0
	path, err := fetch(settings)
	if err != nil {
		t.Fatalf("after another file timed out: %v", err)
	}

	// A server that answers nothing is not waited for without end.
	hang("second")
	hang("third")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := fetch(settings); err == nil || !strings.Contains(err.Error(), "a short while ago") {
		t.Errorf("after three files in a row timed out: %v", err)
	}
}

func TestURLsAreReadAsElfutilsReadsThem(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{"buildid/0123456789abcdef/executable": {Data: binary(id)}}); err != nil {
		t.Fatal(err)
	}
	good, empty := serve(t, honest).URL, serve(t, http.NotFound).URL
	for urls, wantName := range map[string]string{
		"ima:enforcing " + good + "/ ima:ignore ":            "unchecked-executable",
		"ima:enforcing " + empty + " ima:ignore " + good:     "executable",
		"file://" + folder:                                   "executable",
		"file://" + folder + "/none\nfile://" + folder + "/": "executable",
	} {
		t.Setenv("DEBUGINFOD_URLS", urls)
		t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
		if path, err := fetch(debuginfod.FromEnvironment()); err != nil || filepath.Base(path) != wantName {
			t.Errorf("%q gives %q, %v", urls, path, err)
		}
	}
}
