package object_test

import (
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// pathAt returns "function" or "function>label".
func pathAt(table *object.Table, a addr.ELF) string {
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return ""
	}
	if symbol := table.Symbols[id]; symbol.Function != id {
		return table.Symbols[symbol.Function].Name + ">" + symbol.Name
	}
	return table.Symbols[id].Name
}

func TestSizelessSymbolsAndColdParts(t *testing.T) {
	table := object.NewTable([]object.Candidate{
		{Name: "main", Start: 0x100, Size: 0x40},
		{Name: "phase", Start: 0x120, Limit: 0x1000},
		{Name: "main_end", Start: 0x140, Limit: 0x148},
		{Name: "_etext", Start: 0x148, Limit: 0x148},
		{Name: "f", Start: 0x200, Size: 8, Unit: 1},
		{Name: "f", Start: 0x210, Size: 8, Unit: 2},
		{Name: "f.cold", Start: 0x10, Size: 8, Unit: 2},
		{Name: "f.cold", Start: 0x20, Size: 8, Unit: 3},
		{Name: "main.cold.7", Start: 0x30, Size: 8, Unit: 1},
		{Name: "in_cold", Start: 0x34, Limit: 0x1000},
	})
	for a, want := range map[addr.ELF]string{
		0xff: "", 0x100: "main", 0x11f: "main", 0x120: "main>phase", 0x13f: "main>phase", 0x140: "main_end", 0x148: "",
		0x10: "f>f.cold", 0x20: "f.cold", 0x30: "main>main.cold.7", 0x34: "main>in_cold",
	} {
		if got := pathAt(table, a); got != want {
			t.Errorf("at %#x: %q, want %q", a, got, want)
		}
	}
	if got, want := table.Ranges(table.Lookup(0x210)), []addr.Range{{Start: 0x210, End: 0x218}, {Start: 0x10, End: 0x18}}; !slices.Equal(got, want) {
		t.Errorf("the second f has the ranges %v, want %v", got, want)
	}
}

func TestBestAliasWinsInAnyOrder(t *testing.T) {
	function := func(name string, binding elf.SymBind, size uint64) object.Candidate {
		return object.Candidate{Name: name, Start: 16, Size: size, Limit: 99, Binding: binding, Type: elf.STT_FUNC}
	}
	ranked := []object.Candidate{
		function("malloc", elf.STB_GLOBAL, 8), function("mall", elf.STB_GLOBAL, 8), function("__libc_malloc", elf.STB_GLOBAL, 8),
		function("weak", elf.STB_WEAK, 8), function("local", elf.STB_LOCAL, 8), function("sizeless", elf.STB_GLOBAL, 0),
	}
	for best := range ranked {
		candidates := slices.Clone(ranked[best:])
		rand.New(rand.NewPCG(uint64(best), 0)).Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
		if got := pathAt(object.NewTable(candidates), 16); got != ranked[best].Name {
			t.Errorf("%s wins, want %s", got, ranked[best].Name)
		}
	}
}

func TestLookupFindsTheLatestSymbolThatCovers(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var candidates []object.Candidate
		for _, start := range random.Perm(60)[:12] {
			candidates = append(candidates, object.Candidate{Name: fmt.Sprint("f", start), Start: addr.ELF(start), Size: 1 + random.Uint64N(15)})
		}
		table := object.NewTable(slices.Clone(candidates))
		for a := range addr.ELF(80) {
			var want object.Candidate
			for _, c := range candidates {
				if uint64(a-c.Start) < c.Size && c.Start >= want.Start {
					want = c
				}
			}
			if got := pathAt(table, a); got != want.Name {
				t.Fatalf("seed %d at %d: %q, want %q", seed, a, got, want.Name)
			}
		}
	}
}
