package object_test

import (
	"debug/elf"
	"testing"

	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/testenv"
)

func TestTheLoadersHashTableKnowsEveryExport(t *testing.T) {
	path := testenv.File(t, "/usr/aarch64-linux-gnu/lib/libc.so.6")
	oracle, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer oracle.Close()
	symbols, err := oracle.DynamicSymbols()
	if err != nil || len(symbols) < 1000 {
		t.Fatalf("%d symbols: %v", len(symbols), err)
	}
	file, err := object.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Section != elf.SHN_UNDEF && !file.MayExport(symbol.Name) {
			t.Errorf("%s is denied", symbol.Name)
		}
		if other := "not_" + symbol.Name; file.MayExport(other) {
			t.Errorf("%s is not ruled out", other)
		}
	}
}
