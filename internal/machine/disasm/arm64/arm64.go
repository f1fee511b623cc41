// Package arm64 decodes A64 instructions and prints them as GNU objdump does,
// without its comments.
//
// What an instruction does always comes from this package's tables. So does
// its text, except for Armv8.0 Advanced SIMD, which arm64asm prints.
package arm64

import (
	"bytes"
	"encoding/binary"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Arch is arm64.
type Arch struct{}

var _ disasm.Arch = Arch{}

// The DWARF numbers of the registers. X0 to X30 are consecutive, as are V0 to V31.
const (
	X0 disasm.Reg = 0
	FP disasm.Reg = 29
	LR disasm.Reg = 30
	SP disasm.Reg = 31
	V0 disasm.Reg = 64
)

const instSize = 4

// Spec implements disasm.Arch.
func (Arch) Spec() *arch.Arch { return arch.ARM64 }

// Decode implements disasm.Arch.
func (a Arch) Decode(code []byte, at addr.ELF) (in disasm.Inst) {
	a.DecodeInto(&in, code, at)
	return in
}

// DecodeInto implements disasm.Arch.
func (Arch) DecodeInto(in *disasm.Inst, code []byte, at addr.ELF) {
	// A stray restart must not leave the rest of a function out of step.
	if size := min(len(code), instSize-int(at%instSize)); size < instSize {
		in.SetUnknown(at, max(size, 1))
		return
	}
	w := word(binary.LittleEndian.Uint32(code))
	f := lookUp(w)
	if f == nil {
		in.SetUnknown(at, instSize)
		return
	}
	in.Reset(at, instSize)
	f.describe(in, w)
}

// Remembering implements disasm.Arch. It remembers nothing.
func (a Arch) Remembering() disasm.Arch { return a }

// AppendText implements disasm.Arch.
func (Arch) AppendText(dst, code []byte, at addr.ELF, _ disasm.Syntax, namer disasm.Namer) []byte {
	if len(code) < instSize {
		return disasm.AppendBytes(dst, code)
	}
	w := word(binary.LittleEndian.Uint32(code))
	f := lookUp(w)
	if f == nil {
		return appendUndefined(dst, w)
	}
	if f.text == "" {
		return appendFromLibrary(dst, w)
	}
	return f.appendText(dst, w, at, namer)
}

// Mnemonic implements disasm.Arch.
func (a Arch) Mnemonic(code []byte) string {
	name, _, _ := bytes.Cut(a.AppendText(make([]byte, 0, 64), code, 0, disasm.ATT, nil), []byte{' '})
	return string(name)
}

// RegisterName implements disasm.Arch.
func (Arch) RegisterName(r disasm.Reg) string {
	switch {
	case r < SP:
		return "x" + strconv.Itoa(int(r))
	case r == SP:
		return "sp"
	case r >= V0 && r < V0+32:
		return "v" + strconv.Itoa(int(r-V0))
	}
	return "reg" + strconv.Itoa(int(r))
}
