package timing

import (
	"strings"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Form is an instruction without its particular registers and numbers, and what matters
// about it for timing. It is the same on every core.
type Form struct {
	// Key is the mnemonic and the kinds of its operands, such as "imul r64,m64". Tables are looked up by it.
	Key string
	// Reads holds the registers whose values the result waits for, without those of the address.
	Reads disasm.RegSet
	// Accumulator is the register that a multiply-add adds to, or NoReg. Some cores need it later than the factors.
	Accumulator             disasm.Reg
	ReadsFlags, WritesFlags bool // as data; a conditional jump is predicted, and waits for nothing

	// VectorBits is the width that it works on if that is several elements at once, and otherwise 0.
	VectorBits int
	Scalable   bool // SVE: VectorBits is only the least that a core may have
	Divides    bool // also a square root, which uses the same unit
	Float      bool // arithmetic on floating-point numbers
	SystemCall bool
	// Unbounded marks a time that no table can give, as of a call or of rep movs.
	Unbounded bool
}

// Mnemonic returns the first word of the key, which for x86-64 is Intel's name.
func (f *Form) Mnemonic() string {
	name, _, _ := strings.Cut(f.Key, " ")
	return name
}

// FormOf returns the form of an instruction, whose bytes are code. One that is not valid has no Key.
func FormOf(decoder disasm.Arch, in *disasm.Inst, code []byte) Form {
	f := Form{Reads: in.Reads, Accumulator: disasm.NoReg, Unbounded: in.Flow == disasm.FlowCall}
	if !in.Valid {
		return f
	}
	var buffer [96]byte
	text := string(decoder.AppendText(buffer[:0], code, in.Addr, disasm.Intel, nil))
	switch decoder.Spec() {
	case arch.AMD64:
		f.describeX86(in, text)
	case arch.ARM64:
		f.describeARM64(in, text)
	}
	if in.Mem.Present() {
		operands := in.Src.Set() | in.Src2.Set()
		f.Reads &^= (in.Mem.Base.Set() | in.Mem.Index.Set()) &^ operands
	}
	f.Unbounded = f.Unbounded || f.SystemCall
	return f
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
