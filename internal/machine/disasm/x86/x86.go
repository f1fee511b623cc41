// Package x86 decodes x86-64 instructions and prints them as GNU objdump does.
//
// Prefixes, ModRM and memory operands are always read here. The integer, x87
// and commonest SSE opcodes come from this package's tables, which decode
// without allocating; x86asm names the other vector opcodes and their registers.
package x86

import (
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Arch is x86-64.
type Arch struct{}

var _ disasm.Arch = Arch{}

// The DWARF numbers of the registers. XMM0 to XMM15 are consecutive, as are XMM16 to XMM31.
const (
	RAX disasm.Reg = iota
	RDX
	RCX
	RBX
	RSI
	RDI
	RBP
	RSP
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	RIP
	XMM0
	XMM16 disasm.Reg = 67
)

// generalRegs maps the numbers in instructions to DWARF's.
var generalRegs = [16]disasm.Reg{RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15}

func vectorReg(n uint8) disasm.Reg {
	if n < 16 {
		return XMM0 + disasm.Reg(n)
	}
	return XMM16 + disasm.Reg(n-16)
}

const allVectors = disasm.AllRegs &^ (1<<XMM0 - 1)

// Spec implements disasm.Arch.
func (Arch) Spec() *arch.Arch { return arch.AMD64 }

// Decode implements disasm.Arch.
func (a Arch) Decode(code []byte, at addr.ELF) (in disasm.Inst) {
	a.DecodeInto(&in, code, at)
	return in
}

// DecodeInto implements disasm.Arch.
func (Arch) DecodeInto(in *disasm.Inst, code []byte, at addr.ELF) {
	if transfer := readPlainTransfer(code); transfer.form != nil {
		transfer.describe(in, at)
	} else {
		decodeAny(in, code, at)
	}
}

// decodeAny returns the instruction's headSize.
func decodeAny(in *disasm.Inst, code []byte, at addr.ELF) (head uint8) {
	var d decoded
	if !d.decode(code) {
		in.SetUnknown(at, d.size)
		return 0
	}
	in.Reset(at, d.size)
	d.describe(in)
	return d.headSize(in)
}

// AppendText implements disasm.Arch.
func (Arch) AppendText(dst, code []byte, at addr.ELF, syntax disasm.Syntax, namer disasm.Namer) []byte {
	if transfer := readPlainTransfer(code); transfer.form != nil {
		return transfer.appendText(dst, at, namer)
	}
	return appendAny(dst, code, at, syntax, namer)
}

func appendAny(dst, code []byte, at addr.ELF, syntax disasm.Syntax, namer disasm.Namer) []byte {
	var d decoded
	if !d.decode(code) {
		return disasm.AppendBytes(dst, code[:min(d.size, len(code))])
	}
	return d.appendText(dst, at+addr.ELF(d.size), syntax == disasm.Intel, namer)
}

// Mnemonic implements disasm.Arch.
func (Arch) Mnemonic(code []byte) string {
	var d decoded
	if !d.decode(code) {
		return ".byte"
	}
	var buffer [32]byte
	name := d.appendMnemonic(buffer[:0], false)
	if n := len(name); n <= len(d.name) && string(name) == d.name[:n] {
		return d.name[:n]
	}
	return string(name)
}

// RegisterName implements disasm.Arch.
func (Arch) RegisterName(r disasm.Reg) string {
	switch {
	case r < RIP:
		for n, general := range generalRegs {
			if general == r {
				return names64[n]
			}
		}
	case r == RIP:
		return "rip"
	case r < XMM0+16:
		return "xmm" + strconv.Itoa(int(r-XMM0))
	case r >= XMM16 && r < XMM16+16:
		return "xmm" + strconv.Itoa(int(r-XMM16)+16)
	}
	return "reg" + strconv.Itoa(int(r))
}
