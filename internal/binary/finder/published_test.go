package finder_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/hotlens/hotlens/internal/binary/finder"
)

func TestGoRootOfAnotherVersionIsNotBelieved(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"upgraded/VERSION": {Data: []byte("go1.2\n")}, "upgraded/src/os/file.go": {Data: []byte("new")},
		"kept/VERSION": {Data: []byte("go1.1\n")}, "kept/src/os/file.go": {Data: []byte("old")},
	}); err != nil {
		t.Fatal(err)
	}
	find := func() finder.Found {
		f := finder.New(finder.Options{}, finder.Origin{})
		defer f.Close()
		return f.NewLocator(finder.IdentifyUser("/app", 0)).Source(dir+"/upgraded/src/os/file.go", func() finder.SourceClues {
			return finder.SourceClues{Go: finder.GoBuild{Version: "go1.1", Root: dir + "/upgraded/src"}}
		})
	}
	if found := find(); string(found.Data) != "new" || found.Problem == nil {
		t.Errorf("without that version: %q, %v", found.Data, found.Problem)
	}
	t.Setenv("GOROOT", dir+"/kept")
	if found := find(); string(found.Data) != "old" || found.Problem != nil {
		t.Errorf("with that version: %q, %v", found.Data, found.Problem)
	}
}
