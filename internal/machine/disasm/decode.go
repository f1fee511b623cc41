package disasm

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// DecodeRange appends the instructions of code, which lies at start, to dst.
//
// An instruction begins at each of the sorted restarts, which are symbols and
// sampled addresses. One that would straddle a restart is cut short there and
// becomes raw bytes, except that a lock prefix stays readable on its own:
// glibc jumps over the prefix in a process with one thread. The last byte of
// a call is no restart either: it stands for the call in a stack, and so has the
// samples of callees that a filter hides.
func DecodeRange(dst []Inst, arch Arch, code []byte, start addr.ELF, restarts []addr.ELF) []Inst {
	const usualSize = 4 // of an instruction, on x86-64 too
	dst = slices.Grow(dst, len(code)/usualSize)
	for offset := 0; offset < len(code); {
		at := start + addr.ELF(offset)
		for len(restarts) > 0 && restarts[0] <= at {
			restarts = restarts[1:]
		}
		dst = slices.Grow(dst, 1)[:len(dst)+1]
		inst := &dst[len(dst)-1]
		arch.DecodeInto(inst, code[offset:], at)
		if len(restarts) > 0 && restarts[0]-at < addr.ELF(inst.Size) {
			if standsForCall := inst.Flow == FlowCall && restarts[0] == inst.End()-1; !standsForCall {
				arch.DecodeInto(inst, code[offset:offset+int(restarts[0]-at)], at)
			}
		}
		offset += int(inst.Size)
	}
	return dst
}
