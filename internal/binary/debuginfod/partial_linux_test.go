package debuginfod_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/binary/debuginfod"
)

func TestAnInterruptWouldLeaveNothingOfADownload(t *testing.T) {
	cache := t.TempDir()
	probe, err := os.OpenFile(cache, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		t.Skip("this file system has no nameless files")
	}
	probe.Close()
	looked := false
	_, err = fetch(debuginfod.Settings{Servers: []string{serve(t, honest).URL}, Cache: cache, Progress: func(_ string, done, _ int64) {
		if left, _ := filepath.Glob(filepath.Join(cache, "*", "*")); done > 1 && len(left) > 0 {
			t.Errorf("after %d bytes there is %v", done, left)
		}
		looked = looked || done > 1
	}})
	if err != nil || !looked {
		t.Error(err, looked)
	}
}
