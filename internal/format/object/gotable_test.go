package object_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/testenv"
)

// A table with inline trees is too large for a fuzzer's seed, so a real one is damaged here.
func TestDamagedGoTableGivesOnlyWellFormedCalls(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "sums")
	testenv.Run(t, "", "env", "GOOS=linux", "CGO_ENABLED=0", testenv.Tool(t, "go"), "build", "-ldflags=-s", "-o", binary, "../../binary/module/testdata/sums.go")
	whole, err := os.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	random, calls := rand.New(rand.NewPCG(3, 4)), 0
	for range 20 {
		data := slices.Clone(whole)
		file, err := object.Parse(binary, mmap.InMemory(data))
		if err != nil {
			t.Fatal(err)
		}
		section := file.FindSection(".gopclntab")
		for range 5000 {
			data[section.Offset+random.Uint64N(section.Size)] = byte(random.IntN(2) * random.IntN(256))
		}
		table := file.GoTable()
		if table == nil {
			continue
		}
		for _, call := range table.InlinedCalls(func(string) bool { return true }) {
			calls++
			for _, r := range call.Ranges {
				if frame, ok := table.Frame(r.Start); r.End <= r.Start || ok && !frame.Range.Contains(r.Start) {
					t.Fatalf("%s covers %x, with the frame %+v", call.Function, r, frame)
				}
			}
		}
	}
	if calls == 0 {
		t.Error("no call survived")
	}
}
