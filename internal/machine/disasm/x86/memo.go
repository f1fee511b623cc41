package x86

import (
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// memo is a decoder that remembers short instructions, such as `mov %rax,%rdi`. A displacement at the
// end is no part of what it remembers, so one entry serves `mov 0x8(%rsp),%rax` and `mov 0x10(%rsp),%rax`.
// Most code repeats an instruction that was seen lately.
type memo struct {
	Arch
	// How many bytes to look up is not known until the instruction is decoded, so it
	// is guessed from the first ones. A wrong guess only fails to find it.
	sizes  [1 << memoSizeBits]uint8
	recent [1 << memoBits]memoEntry
}

const (
	memoSizeBits = 14
	memoBits     = 11
	// longestInMemo leaves a byte of the key for the size.
	longestInMemo = 7
)

type memoEntry struct {
	key  uint64
	inst disasm.Inst
}

// Remembering implements disasm.Arch.
func (Arch) Remembering() disasm.Arch { return new(memo) }

// DecodeInto implements disasm.Arch.
func (m *memo) DecodeInto(in *disasm.Inst, code []byte, at addr.ELF) {
	if transfer := readPlainTransfer(code); transfer.form != nil {
		transfer.describe(in, at)
		return
	}
	if len(code) < maxInstSize {
		decodeAny(in, code, at)
		return
	}
	const guessedFrom = 3 // bytes: mostly a REX prefix, the opcode and ModRM
	bytes := binary.LittleEndian.Uint64(code)
	size := &m.sizes[hashOf(keyOf(bytes, guessedFrom), memoSizeBits)]
	key := keyOf(bytes, *size)
	if known := &m.recent[hashOf(key, memoBits)]; known.key == key {
		*in = known.inst
		in.Addr = at
		setDisplacement(in, code[*size:known.inst.Size])
		return
	}
	if head := decodeAny(in, code, at); head > 0 && head <= longestInMemo {
		*size, key = head, keyOf(bytes, head)
		entry := &m.recent[hashOf(key, memoBits)]
		entry.key, entry.inst = key, *in
	}
}

// setDisplacement takes the bytes of an instruction that follow its head.
func setDisplacement(in *disasm.Inst, tail []byte) {
	switch {
	case len(tail) == 0:
	case len(tail) == 1:
		in.Mem.Disp = int64(int8(tail[0]))
	case in.Mem.Is(disasm.MemPCRelative):
		in.Mem.Disp = int64(int32(binary.LittleEndian.Uint32(tail))) + int64(in.End())
	default:
		in.Mem.Disp = int64(int32(binary.LittleEndian.Uint32(tail)))
	}
}

// keyOf returns the first few of some bytes, with a one after them. It is never 0.
func keyOf(bytes uint64, size uint8) uint64 {
	end := uint64(1) << (8 * size & 63)
	return bytes&(end-1) | end
}

func hashOf(key uint64, bits int) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return key * goldenRatio >> (64 - bits)
}

// headSize returns how many bytes say all about an instruction but for a displacement at its end, wherever it lies and whatever
// comes after it. It returns 0 if none do: a jump's target depends on its place, and fwait joins some that follow it.
func (d *decoded) headSize(in *disasm.Inst) uint8 {
	const fwait = 0x9b
	hasOperand := in.Mem.Present() || in.Op == disasm.OpAddress
	switch {
	case d.operands[0].kind == relative || d.code[0] == fwait:
		return 0
	case hasOperand && d.encoding == legacy && d.memory.hasDisp && int(d.memory.end) == d.size:
		return d.memory.dispAt
	case in.Mem.Is(disasm.MemPCRelative):
		return 0
	}
	return in.Size
}
