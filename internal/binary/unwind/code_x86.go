package unwind

import (
	"encoding/binary"
	"strings"
)

// Instructions, or their first bytes.
const (
	x86Endbr64   = "\xf3\x0f\x1e\xfa"
	x86Bnd       = "\xf2"
	x86Call      = "\xe8"
	x86Jmp       = "\xe9"
	x86Ret       = "\xc3"
	x86Nop       = "\x90"
	x86Int3      = "\xcc"
	x86JmpGOT    = "\xff\x25"
	x86JmpEBX    = "\xff\xa3" // the PLT of 32-bit position-independent code
	x86PushGOT   = "\xff\x35"
	x86PushImm   = "\x68"
	x86PushR11   = "\x41\x53"
	x86MovImmR11 = "\x41\xbb"
	x86PushRBP   = "\x55"
	x86MovRSPRBP = "\x48\x89\xe5"
	x86MovRSPRDI = "\x48\x89\xe7"
	x86ClearEBP  = "\x31\xed"
	x86Syscall   = "\x0f\x05"
	x86TestRAXJl = "\x48\x85\xc0\x7c"
)

// x86CallSize is the size of a direct call.
const x86CallSize = 5

// amd64Pushed is the rule for code that has pushed n words since it was called.
func amd64Pushed(n int) rule {
	return rule{method: fromSP, cfaOffset: int32(8 * (n + 1)), raOffset: -8}
}

func (p codePoint) amd64Rule() rule {
	before, code := p.codeBefore(32), p.code(0, 16)
	if p.isReturn {
		r := p.tracedRule()
		// The dynamic loader's entry point, and musl's for processes and threads.
		if strings.Contains(before, x86ClearEBP) || p.hasCode(-8, x86MovRSPRDI+x86Call) {
			r.flags |= isEntry
		}
		return r
	}
	if pushed, ok := p.amd64PLTDepth(); ok {
		return amd64Pushed(pushed)
	}
	switch code = strings.TrimPrefix(code, x86Endbr64); {
	case strings.HasPrefix(code, x86PushRBP+x86MovRSPRBP):
		return amd64Pushed(0)
	case strings.HasPrefix(code, x86MovRSPRBP) && strings.HasSuffix(before, x86PushRBP):
		return amd64Pushed(1)
	case strings.Contains(p.code(-8, 14), x86Syscall+x86TestRAXJl):
		// glibc ends the information for clone just before the system call.
		r := amd64Pushed(0)
		r.method = afterClone
		return r
	}
	return p.tracedRule()
}

func (p codePoint) tracedRule() rule {
	if r, ok := p.traceToReturn(); ok {
		return r
	}
	return rule{method: byFramePointer}
}

func isX86Stub(code string) bool {
	code = strings.TrimPrefix(strings.TrimPrefix(code, x86Endbr64), x86Bnd)
	if strings.HasPrefix(code, x86MovImmR11) && len(code) > 6 { // mold
		code = code[6:]
	}
	return strings.HasPrefix(code, x86JmpGOT) || strings.HasPrefix(code, x86JmpEBX)
}

// amd64PLTDepth recognises a PLT entry, for which lld and mold write no call
// frame information, and returns how many words it has pushed so far.
func (p codePoint) amd64PLTDepth() (int, bool) {
	const entrySize = 16
	if isX86Stub(p.code(0, entrySize)) && !p.hasCode(-6, x86PushGOT) {
		return 0, true // also a tail call through the GOT
	}
	target := int(p.address % entrySize)
	code := p.code(-target, 2*entrySize)
	pushed, depth, found := 0, 0, false
	for at := 0; at < len(code); {
		if at == target {
			depth, found = pushed, true
		}
		switch rest := code[at:]; {
		case strings.HasPrefix(rest, x86Endbr64):
			at += 4
		case strings.HasPrefix(rest, x86Bnd):
			at++
		case strings.HasPrefix(rest, x86PushR11): // mold's header pushes the index itself
			at, pushed = at+2, pushed+1
		case strings.HasPrefix(rest, x86PushImm):
			at, pushed = at+5, pushed+1
		case strings.HasPrefix(rest, x86PushGOT): // in the header, the index is already pushed
			if pushed == 0 {
				depth++
			}
			at, pushed = at+6, 2
		case strings.HasPrefix(rest, x86JmpGOT) && !found:
			at += 6
		case strings.HasPrefix(rest, x86JmpGOT), strings.HasPrefix(rest, x86Jmp):
			return depth, found && pushed > 0
		default:
			return 0, false
		}
	}
	return 0, false
}

// x86Call decodes backwards, which can take other bytes for a call but never
// misses one.
func (p codePoint) x86Call() (callKind, int32) {
	const longest = 7 // without prefixes
	code := p.codeBefore(longest)
	if len(code) == 0 {
		return callUnknown, 0
	}
	if at := len(code) - x86CallSize; at >= 0 && code[at] == x86Call[0] {
		distance := int32(binary.LittleEndian.Uint32([]byte(code[at+1:])))
		if len(p.code(int(distance), 1)) > 0 {
			return callsBareCode, distance
		}
		return callsAnything, 0 // JIT code calls out of its module
	}
	for at := range len(code) - 1 {
		isIndirectCall := code[at] == 0xff && code[at+1]>>3&7 == 2 // ff /2
		if isIndirectCall && 1+operandSize(code[at+1:]) == len(code)-at {
			return callsAnything, 0
		}
	}
	return callsNothing, 0
}

// operandSize returns the length of a ModRM byte with its SIB and displacement.
func operandSize(code string) int {
	mode, base, size := code[0]>>6, code[0]&7, 1
	if mode != 3 && base == 4 && len(code) > 1 {
		base, size = code[1]&7, 2
	}
	switch {
	case mode == 1:
		return size + 1
	case mode == 2, mode == 0 && base == 5:
		return size + 4
	}
	return size
}
