package disasm_test

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

func fromHex(s string) []byte {
	code, _ := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	return code
}

func TestRestarts(t *testing.T) {
	for _, c := range []struct {
		to      target
		code    string
		restart addr.ELF
		want    string
	}{
		{att, "f00fb117", 1, "lock; cmpxchg %edx,(%rdi)"},
		{att, "b890909090", 3, ".byte 0xb8,0x90,0x90; nop; nop"},
		{att, "ff5008 c3", 2, "call   *0x8(%rax); ret"},
		{att, "c4e27b4b0488 c3", 0, ".byte 0xc4,0xe2,0x7b,0x4b,0x4,0x88; ret"},
		{aarch64, "1f2003d5 c0035fd6", 1, ".byte 0x1f; .byte 0x20,0x3,0xd5; ret"},
	} {
		code := fromHex(c.code)
		var texts []string
		for _, in := range disasm.DecodeRange(nil, c.to.arch, code, 0, []addr.ELF{c.restart}) {
			texts = append(texts, string(c.to.arch.AppendText(nil, code[in.Addr:in.End()], in.Addr, disasm.ATT, nil)))
		}
		if got := strings.Join(texts, "; "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.code, got, c.want)
		}
	}
}

func TestNoSlotWherePathsDisagree(t *testing.T) {
	// je over the load; mov 0x10(%rip),%rax; call *%rax
	insts := disasm.DecodeRange(nil, att.arch, fromHex("7407 488b0510000000 ffd0"), origin, nil)
	if slot, ok := disasm.IndirectSlot(att.arch, insts, 2); ok {
		t.Errorf("found the slot %#x", slot)
	}
}

// exercise runs every query on arbitrary bytes.
func exercise(t *testing.T, code []byte) {
	read := func(a addr.ELF, n int) []byte {
		rest := code[uint64(a)%uint64(len(code)):]
		return rest[:min(n, len(rest))]
	}
	for _, to := range []target{att, intel, aarch64} {
		g := flow.NewGraph(to.arch.Spec(), disasm.DecodeRange(nil, to.arch, code, 0, nil), 0, read)
		for i, in := range g.Insts {
			own := code[in.Addr:in.End()]
			text := to.arch.AppendText(nil, own, in.Addr, to.syntax, nil)
			if len(text) == 0 || bytes.ContainsAny(text, "\t\x00") || to.arch.Mnemonic(own) == "" {
				t.Fatalf("%s %x: text %q", to.name, own, text)
			}
			if in.Valid && to.arch.Decode(own, in.Addr) != in || !in.Valid && in.Writes != disasm.AllRegs {
				t.Fatalf("%s %x: %+v", to.name, own, in)
			}
			if in.Dst != disasm.NoReg && !in.Writes.Has(in.Dst) {
				t.Fatalf("%s: Writes lacks Dst", text)
			}
			disasm.GOTSlot(to.arch, code[in.Addr:], in.Addr)
			disasm.IndirectSlot(to.arch, g.Insts, i)
		}
	}
}

func TestRandomBytes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for range 100 {
		code := make([]byte, 1024)
		_, _ = random.Read(code)
		exercise(t, code)
	}
	for _, escape := range []string{"0f", "660f38", "660f3a", "c5", "c4e2", "c4e3", "62f1", "62f27d", "62f3fd", "8fe8"} {
		for range 2000 {
			code := make([]byte, 12)
			_, _ = random.Read(code)
			copy(code, fromHex(escape))
			exercise(t, code)
		}
	}
}

func FuzzCode(f *testing.F) {
	f.Add(fromHex("83ff03 7710 488d1500010000 486304ba 4801d0 ffe0 c3"))
	f.Add(concatenate(att.recorded(f)[:60]))
	f.Add(concatenate(aarch64.recorded(f)[:60]))
	f.Fuzz(exercise)
}

// Where the tables here and x86asm both know an instruction, they agree on its length and its address.
func TestTablesAgreeWithX86asm(t *testing.T) {
	random := rand.NewChaCha8([32]byte{2})
	code := make([]byte, 32)
	for n := range 100000 {
		_, _ = random.Read(code)
		copy(code, fromHex([]string{"", "48", "0f", "f20f"}[n%4]))
		in := att.arch.Decode(code, origin)
		peer, err := x86asm.Decode(code, 64)
		// Intel and AMD differ on 16-bit branches; fstcw is two instructions to x86asm; it misreads VEX.
		if err != nil || peer.Op == 0 || !in.Valid || peer.DataSize == 16 || peer.Op == x86asm.FWAIT || peer.Op >= x86asm.ANDN ||
			peer.Opcode>>18 == 0x0f20>>2 {
			continue
		}
		if int(in.Size) != peer.Len {
			t.Fatalf("%x: %d bytes, x86asm has %d", code, in.Size, peer.Len)
		}
		for _, arg := range peer.Args {
			if m, ok := arg.(x86asm.Mem); ok && in.Mem.Present() && !in.Mem.Is(disasm.MemPCRelative) && int32(m.Disp) != int32(in.Mem.Disp) {
				t.Fatalf("%x: displacement %#x, x86asm has %#x", code, in.Mem.Disp, m.Disp)
			}
		}
	}
}
