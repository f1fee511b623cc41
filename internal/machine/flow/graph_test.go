package flow_test

import (
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/x86"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

func TestGraphOfALoopWithAColdPart(t *testing.T) {
	// 0x10: test; je 0x80.  0x14: dec; jne 0x14.  0x18: ret.  0x80: jmp 0x18.
	insts := disasm.DecodeRange(nil, x86.Arch{}, fromHex("85ff 746c ffcf 75fc c3"), 0x10, nil)
	insts = disasm.DecodeRange(insts, x86.Arch{}, fromHex("eb96"), 0x80, nil)
	g := flow.NewGraph(arch.AMD64, insts, 0x10, nil)
	succs, preds := [][]int32{{1, 3}, {2, 1}, {}, {2}}, [][]int32{{}, {0, 1}, {1, 3}, {0}}
	if len(g.Blocks) != len(succs) {
		t.Fatalf("blocks %v", g.Blocks)
	}
	for b, block := range g.Blocks {
		if !slices.Equal(block.Succs, succs[b]) || !slices.Equal(block.Preds, preds[b]) {
			t.Errorf("block %d: %+v", b, block)
		}
		for _, to := range block.Succs {
			if g.IsBackEdge(int32(b), to) != (b == 1 && to == 1) {
				t.Errorf("the edge from %d to %d is of the wrong kind", b, to)
			}
		}
	}
}

func TestFindIsABinarySearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var insts []disasm.Inst
		var starts []addr.ELF
		at := addr.ELF(random.IntN(100))
		for range random.IntN(80) {
			insts, starts = append(insts, (x86.Arch{}).Decode(fromHex("90"), at)), append(starts, at)
			at += addr.ELF(1 + random.IntN(1<<random.IntN(9)))
		}
		g := flow.NewGraph(arch.AMD64, insts, 0, nil)
		for a := range at + 200 {
			want, wantExact := slices.BinarySearch(starts, a)
			if got, exact := g.Find(a); got != want || exact != wantExact {
				t.Fatalf("Find(%d) in %v gives %d, %v", a, starts, got, exact)
			}
		}
	}
}

func fromHex(s string) []byte {
	code, _ := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	return code
}
