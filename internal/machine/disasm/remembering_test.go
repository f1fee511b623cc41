package disasm_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Each piece of code comes several times: at other addresses, and with other bytes after its first few.
func TestRememberingChangesNoResult(t *testing.T) {
	for _, to := range []target{att, aarch64} {
		random, memo := rand.New(rand.NewPCG(1, 2)), to.arch.Remembering()
		// fwait alone and as part of fstcw; a load relative to rip; adr, adrp and a load of a literal.
		starts := [][]byte{fromHex("9b"), fromHex("9bd938"), fromHex("488b0510000000"), fromHex("20000010"), fromHex("200000b0"), fromHex("20000058")}
		// Opcodes that take ModRM, which random bytes seldom reach through their prefixes.
		for _, opcode := range []string{"488b", "8b", "4c8d", "ff", "0fb6", "0f1f", "f20f10", "660f6f", "c5fe6f", "62f1fe486f", "4883", "c7", "67488d", "64488b"} {
			for modRM := range 256 {
				starts = append(starts, append(fromHex(opcode), byte(modRM)), append(fromHex(opcode), byte(modRM), 0x25))
			}
		}
		for len(starts) < 20_000 {
			starts = append(starts, randomBytes(random, 1+random.IntN(8)))
		}
		for _, start := range starts {
			for range 4 {
				code, at := slices.Concat(start, randomBytes(random, random.IntN(40))), addr.ELF(random.Uint32())
				var got disasm.Inst
				memo.DecodeInto(&got, code, at)
				if want := to.arch.Decode(code, at); got != want {
					t.Fatalf("% x at %#x:\ngot  %+v\nwant %+v", code, at, got, want)
				}
			}
		}
	}
}

func randomBytes(random *rand.Rand, n int) []byte {
	code := make([]byte, n)
	for i := range code {
		code[i] = byte(random.Uint32())
	}
	return code
}
