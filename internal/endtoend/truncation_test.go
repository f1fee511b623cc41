package endtoend

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// eachReader runs every command that reads a recording, and wants it to fail with the reason and leave no file.
func eachReader(t *testing.T, more []string, prepare func(t *testing.T, command string) (args []string, stdin io.Reader)) {
	for _, command := range append(more,
		"report", "annotate", "annotate --data-type", "script", "info", "diff", "export --format folded",
		"export --format svg -o OUT", "export --format pprof -o OUT", "export --format bundle -o OUT", "export --format html -o OUT",
	) {
		t.Run(command, func(t *testing.T) {
			folder := t.TempDir()
			args, stdin := prepare(t, strings.Replace(command, "OUT", filepath.Join(folder, "out"), 1))
			var stderr bytes.Buffer
			// A server that did start would never end, but for this output.
			stdout := io.Discard
			if args[0] == "web" {
				_, closed := io.Pipe()
				stdout, _ = closed, closed.Close()
			}
			equal(t, "status", cli.Main(args, cli.Streams{In: stdin, Out: stdout, Err: &stderr}), 1)
			matches(t, stderr.String(), `a file was truncated`)
			if left, _ := os.ReadDir(folder); len(left) > 0 {
				t.Errorf("it leaves %v", left)
			}
		})
	}
}

// truncating cuts a file short when it is first read.
type truncating struct {
	io.Reader
	path string
}

func (r truncating) Read(p []byte) (int, error) {
	if err := os.Truncate(r.path, 0); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func TestARecordingTruncatedWhileOpenIsAnError(t *testing.T) {
	eachReader(t, []string{"web --no-open"}, func(t *testing.T, command string) ([]string, io.Reader) {
		f := load(t, "bfd")
		f.Stack(1, f.at("first", ""))
		// The second recording is opened after the first, and before any sample is read.
		data := f.write()
		args := append(strings.Fields(command), "-i", data, "-i", "-")
		if command == "diff" {
			args = []string{command, data, "-"}
		}
		return args, truncating{bytes.NewReader(f.File()), data}
	})
}

func TestABinaryTruncatedWhileOpenIsAnError(t *testing.T) {
	changeWhileOpen(t, func(binary string) error { return os.Truncate(binary, 0) })
}

// No read faults then, as after `cp` of another build over it.
func TestABinaryOverwrittenWhileOpenIsAnError(t *testing.T) {
	changeWhileOpen(t, func(binary string) error { return os.Chtimes(binary, time.Time{}, time.Now().Add(time.Second)) })
}

func changeWhileOpen(t *testing.T, change func(binary string) error) {
	eachReader(t, nil, func(t *testing.T, command string) ([]string, io.Reader) {
		binary := writeFile(t, filepath.Join(t.TempDir(), "prog"), string(fixtureBytes(t, "nodebug")))
		r := perftest.New(perftest.Cycles(perfdata.SampleCallchain))
		r.Stack(1, r.MapBinary(t, perftest.PID, binary, 0x5555_0000_0000)+load(t, "bfd").all("first", "")[0].address)
		// Its debug information is asked for once it is open.
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := change(binary); err != nil {
				t.Error(err)
			}
			http.NotFound(w, r)
		}))
		t.Cleanup(server.Close)
		t.Setenv("DEBUGINFOD_URLS", server.URL)
		t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
		return withInput(strings.Replace(command, "diff", "diff -s srcline", 1), r.Write(t)), strings.NewReader("")
	})
}
