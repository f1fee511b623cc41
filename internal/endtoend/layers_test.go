package endtoend

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md, one step for each line. A package below
// one that is listed, such as disasm/x86, shares its step and may import its own family.
const layers = `
base/addr base/memory base/progress base/wire base/mmap base/recent base/shared testenv
base/inflate base/parallel base/symname demo
machine/arch
machine/disasm
machine/flow machine/timing
machine/loop
format/perfdata format/object format/dwarf format/cfi
format/bundle
profile binary/debuginfod
binary/unwind
binary/finder
binary/module
datatype
source record
query
analysis/waits analysis/sharing
analysis/branches
analysis/calltree analysis/listing analysis/layout analysis/trust analysis/script analysis/timeline
analysis/report analysis/overview
analysis/diff analysis/explain
explorer
ui/plain
ui/text ui/structured
ui/tui ui/web
ui/export
cli
endtoend bench release`

func layerOf(pkg string) (family string, step int) {
	for step, line := range strings.Split(layers, "\n") {
		if i := slices.IndexFunc(strings.Fields(line), func(name string) bool { return pkg == name || strings.HasPrefix(pkg, name+"/") }); i >= 0 {
			return strings.Fields(line)[i], step
		}
	}
	return "", 0
}

func TestPackagesImportOnlyEarlierLayers(t *testing.T) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "testdata" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		family, step := layerOf(strings.TrimPrefix(filepath.Dir(path), "../"))
		if family == "" {
			t.Errorf("%s is in no layer", path)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if pkg, ours := strings.CutPrefix(imported, "github.com/hotlens/hotlens/internal/"); ours {
				if other, otherStep := layerOf(pkg); other != family && otherStep >= step {
					t.Errorf("%s imports %s, which is not in an earlier layer", path, pkg)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
