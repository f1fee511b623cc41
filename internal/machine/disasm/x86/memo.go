package x86

import (
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// memo is a decoder that remembers short instructions, such as `mov %rax,%rdi`.
// About half of all code repeats one that was seen lately.
type memo struct {
	Arch
	// An instruction's size is not known until it is decoded, so it is guessed from
	// its first bytes. A wrong guess only fails to find it.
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
	if len(code) <= longestInMemo {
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
		return
	}
	decodeAny(in, code, at)
	if in.Size <= longestInMemo && followsFromBytes(in) {
		*size, key = in.Size, keyOf(bytes, in.Size)
		entry := &m.recent[hashOf(key, memoBits)]
		entry.key, entry.inst = key, *in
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

// followsFromBytes reports whether an instruction means the same wherever it lies, and whatever comes
// after it. Of those with no known operation that is not sure: fwait joins some that follow it.
func followsFromBytes(in *disasm.Inst) bool {
	return in.Op != disasm.OpOther && in.Flow == disasm.FlowNext && !in.Mem.Is(disasm.MemPCRelative)
}
