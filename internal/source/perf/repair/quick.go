package repair

import (
	"bytes"
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/profile"
)

// Decoding every function that calls a leaf would take as long as loading the recording.
// This file answers the usual case, a direct call on x86-64, by looking for its bytes.
// Other bytes can look like a call, but not like one of a function's first instruction.

const (
	x86Call     = 0xe8
	x86CallSize = 5
)

func x86Target(call []byte, end addr.ELF) addr.ELF {
	return end + addr.ELF(int32(binary.LittleEndian.Uint32(call[1:])))
}

// quickCalledFrom is calledFrom for a direct call of a function that is no PLT entry.
func (r *Repairer) quickCalledFrom(l profile.Location) (function, bool) {
	m := r.modules.At(l.Module)
	a, ok := m.Address(l.Instruction())
	if !ok || !l.IsReturn || m.InKernel || m.Machine() != arch.AMD64.Machine {
		return function{}, false
	}
	code := m.Code(a+1-x86CallSize, x86CallSize)
	if len(code) < x86CallSize || code[0] != x86Call {
		return function{}, false
	}
	target := x86Target(code, a+1)
	f := functionIn(m, target)
	if !f.isKnown() || f.symbol().Start != target {
		return function{}, false
	}
	const longestStub = 32
	return f, f.symbol().End-target > longestStub || !m.IsStub(target)
}

// directCall may be a direct call. The addresses are cut to 32 bits, which a call cannot leave.
type directCall struct{ end, target uint32 }

func (r *Repairer) directCallsOf(f function) []directCall {
	return r.direct.Get(f, func() []directCall { return findDirectCalls(f) })
}

func findDirectCalls(f function) (calls []directCall) {
	for _, part := range f.module.Symbols().Ranges(f.id) {
		code := f.module.Code(part.Start, int(min(part.End-part.Start, maxSpan)))
		for at := 0; ; at++ {
			next := bytes.IndexByte(code[at:], x86Call)
			if at += next; next < 0 || at+x86CallSize > len(code) {
				break
			}
			end := part.Start + addr.ELF(at+x86CallSize)
			calls = append(calls, directCall{uint32(end), uint32(x86Target(code[at:], end))})
		}
	}
	return calls
}

// quickCaller returns the frame in which the owner of a frame record has called a leaf, if that is plain.
func (r *Repairer) quickCaller(owner, leaf function) (profile.Location, bool) {
	if !owner.isKnown() || owner.module != leaf.module || owner.module.Machine() != arch.AMD64.Machine {
		return profile.Location{}, false
	}
	start, entry := owner.symbol().Start, uint32(leaf.symbol().Start)
	found := make([]transfer, 0, 2)
	for _, call := range r.directCallsOf(owner) {
		if call.target == entry && len(found) < cap(found) {
			found = append(found, transfer{end: start + addr.ELF(int32(call.end-uint32(start)))})
		}
	}
	if len(found) > 0 {
		return owner.frameAt(found)
	}
	// Only Go's small wrappers make tail calls, and whatever makes a call has a frame record.
	// So a larger function is the caller, through a pointer or a wrapper.
	frame, ok := owner.entry()
	isLarge := owner.symbol().End-start > maxWrapperSize
	return frame, ok && isLarge && owner != leaf && r.naturalEndAt(frame).callersHaveRecords
}
