package unwind

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// code returns up to n bytes that start at a distance from the point. They are
// borrowed from the binary.
func (p codePoint) code(distance, n int) string {
	for ; n > 0; n-- { // near the end of a segment fewer are to be had
		if code := p.binary.Code(p.address+addr.ELF(distance), n); len(code) > 0 {
			return wire.View(code[:min(n, len(code))])
		}
	}
	return ""
}

// codeBefore returns up to n bytes that end at the point.
func (p codePoint) codeBefore(n int) string {
	for ; n > 0; n-- {
		if code := p.binary.Code(p.address-addr.ELF(n), n); len(code) >= n {
			return wire.View(code[:n])
		}
	}
	return ""
}

func (p codePoint) hasCode(distance int, want string) bool {
	code := p.binary.Code(p.address+addr.ELF(distance), len(want))
	return len(code) >= len(want) && string(code[:len(want)]) == want
}

// ruleFromCode makes the best of a point that has no call frame information.
func (p codePoint) ruleFromCode() rule {
	switch p.arch {
	case amd64:
		return p.amd64Rule()
	case arm64:
		return p.arm64Rule()
	}
	return rule{method: byFramePointer}
}

// callKind describes the instruction before a supposed return address.
type callKind uint8

const (
	callUnknown        callKind = iota // the code is unavailable
	callsNothing                       // it is no call
	callsAnything                      // through a pointer or the PLT
	callsDescribedCode                 // directly, a function with call frame information
	callsBareCode                      // directly, a function without
)

// precedingCall also returns, for a direct call, the distance to its target.
func (p codePoint) precedingCall() (callKind, int32) {
	kind, distance := p.decodeCallBefore()
	if kind != callsBareCode {
		return kind, 0
	}
	target := p
	target.address += addr.ELF(distance)
	if target.isStub() {
		return callsAnything, 0
	}
	if _, ok := p.binary.CallFrames().Function(target.address); ok {
		return callsDescribedCode, 0
	}
	return callsBareCode, distance
}

// decodeCallBefore gives callsBareCode for any direct call.
func (p codePoint) decodeCallBefore() (callKind, int32) {
	switch p.arch {
	case amd64, i386:
		return p.x86Call()
	case arm64:
		return p.arm64Call()
	}
	return callUnknown, 0
}

func (p codePoint) isStub() bool {
	switch p.arch {
	case amd64, i386:
		return isX86Stub(p.code(0, 16))
	case arm64:
		return p.isARM64Stub()
	}
	return false
}

// functionName returns the name of the function at the point, without a symbol version.
func (p codePoint) functionName() string {
	name, _, _ := strings.Cut(p.binary.FunctionName(p.address-p.lookBack()), "@")
	return name
}
