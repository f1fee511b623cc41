package x86

import (
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// A quarter of all instructions are direct jumps and calls with no prefix. No cache can
// hold them, since their targets differ, so they take this short cut past the general decoder.

// plainTransfer is such a jump or call.
type plainTransfer struct {
	form     *form // nil if the instruction is something else
	opcode   byte
	size     int
	distance int32 // from its end
}

func readPlainTransfer(code []byte) plainTransfer {
	const longest = 6
	if len(code) < 2 {
		return plainTransfer{}
	}
	switch opcode := code[0]; {
	case opcode&0xf0 == 0x70 || opcode == 0xeb:
		return plainTransfer{&oneByte[opcode], opcode, 2, int32(int8(code[1]))}
	case opcode&0xfe == 0xe8 && len(code) >= longest-1:
		return plainTransfer{&oneByte[opcode], opcode, longest - 1, int32(binary.LittleEndian.Uint32(code[1:]))}
	case opcode == 0x0f && code[1]&0xf0 == 0x80 && len(code) >= longest:
		return plainTransfer{&escape0F[code[1]], code[1], longest, int32(binary.LittleEndian.Uint32(code[2:]))}
	}
	return plainTransfer{}
}

func (t plainTransfer) target(at addr.ELF) addr.ELF {
	return at + addr.ELF(t.size) + addr.ELF(t.distance)
}

func (t plainTransfer) describe(in *disasm.Inst, at addr.ELF) {
	in.Reset(at, t.size)
	in.Target = t.target(at)
	switch t.form.does {
	case call:
		in.Flow, in.Reads, in.Mem.Flags = disasm.FlowCall, implicit[call].reads, disasm.MemStack
	case jump:
		in.Flow = disasm.FlowJump
	default:
		in.Flow, in.Cond = disasm.FlowBranch, conditions[t.opcode&15]
	}
}

func (t plainTransfer) appendText(dst []byte, at addr.ELF, namer disasm.Namer) []byte {
	return disasm.AppendAddress(appendPadding(append(dst, t.form.name...), len(t.form.name)), t.target(at), namer)
}
