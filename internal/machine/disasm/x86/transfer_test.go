package x86

import (
	"math/rand/v2"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

func TestShortCutAgreesWithTheGeneralDecoder(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	namer := func(dst []byte, a addr.ELF) []byte { return append(dst, "name"[:a%2*4]...) }
	for first := range 1 << 16 {
		code := []byte{byte(first), byte(first >> 8)}
		for range random.IntN(7) {
			code = append(code, byte(random.Uint32()))
		}
		if readPlainTransfer(code).form == nil {
			continue
		}
		taken++
		at := addr.ELF(random.Uint64())
		var want disasm.Inst
		decodeAny(&want, code, at)
		if got := (Arch{}).Decode(code, at); got != want {
			t.Fatalf("% x:\ngot  %+v\nwant %+v", code, got, want)
		}
		for _, syntax := range []disasm.Syntax{disasm.ATT, disasm.Intel} {
			got, want := Arch{}.AppendText(nil, code, at, syntax, namer), appendAny(nil, code, at, syntax, namer)
			if string(got) != string(want) {
				t.Fatalf("% x: got %s, want %s", code, got, want)
			}
		}
	}
	if shortJumps := 17 << 8; taken <= shortJumps {
		t.Errorf("only %d took the short cut", taken)
	}
}
