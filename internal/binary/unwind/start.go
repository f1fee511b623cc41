package unwind

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
)

// Only some start-up code says that it has no caller. This file recognises the rest,
// so that a stack which holds all of the program's own frames is not called cut.

// maxStartUpFrames is how many frames of start-up code may lie outside main.
const maxStartUpFrames = 3

// reachesStart reports whether a walk that failed had nothing left to find.
func (w *Walker) reachesStart(frames []Frame) bool {
	keyOf := func(f Frame) codeKey { return codeKey{f.Offset, f.Module, w.regs.arch, f.IsReturn} }
	if len(frames) == 0 || !frames[0].Mapped {
		return false
	}
	// Whoever sets up a coroutine's stack plants a return address there that follows no call. Wrong
	// rules can also lead to such an address, but they are those of assembly, which seldom makes calls.
	if last := len(frames) - 1; last > 0 && frames[last].IsReturn && frames[last-1].IsReturn {
		if w.ruleAt(keyOf(frames[last])).call == callsNothing {
			return true
		}
	}
	outermost := frames[max(0, len(frames)-maxStartUpFrames-1):]
	return slices.ContainsFunc(outermost, func(f Frame) bool { return w.isStart(keyOf(f)) })
}

func (w *Walker) isStart(s codeKey) bool {
	is, known := w.starts[s]
	if !known {
		if w.starts == nil || len(w.starts) == maxSlots {
			w.starts = map[codeKey]bool{}
		}
		p := w.pointAt(s)
		is = p.binary != nil && p.isStart()
		w.starts[s] = is
	}
	return is
}

// isStart reports whether the point is in main, or in code that starts a process, a thread or a coroutine.
func (p codePoint) isStart() bool {
	if p.isInEntry() || p.isContextExit() || p.callsMain() || p.callsThreadFunction() {
		return true
	}
	switch p.functionName() {
	case "main", "_start", "_start_c", "__libc_start_main", "__libc_start_call_main", "libc_start_main_stage2",
		"start_thread", "_dl_start_user", "_dlstart", "_dlstart_c", "__start_context", "__startcontext", "make_fcontext":
		return true
	case "clone", "__clone", "clone3", "__clone3":
		return p.isReturn // only the new thread makes a call
	}
	return false
}

// maxEntrySize is above the size, in bytes, of the few instructions that assembly has at an entry point.
const maxEntrySize = 64

func (p codePoint) isInEntry() bool {
	entry, ok := p.binary.Entry()
	if !ok {
		return false
	}
	at := p.address - p.lookBack()
	if function, ok := p.binary.CallFrames().Loaded().Function(at); ok {
		return function.Contains(entry)
	}
	return at-entry < maxEntrySize && p.functionName() == p.binary.FunctionName(entry)
}

// isContextExit recognises the return address that glibc's makecontext plants.
func (p codePoint) isContextExit() bool {
	const movRBXRSP = "\x48\x89\xdc"
	if p.arch != amd64 || !p.isReturn || !p.hasCode(0, movRBXRSP) && !p.hasCode(0, x86Endbr64+movRBXRSP) {
		return false
	}
	kind, _ := p.x86Call()
	return kind == callsNothing
}

// callsMain recognises exit(main(...)), with which glibc and musl run a program. Neither exports a name for it.
func (p codePoint) callsMain() bool {
	const movEAXEDI = "\x89\xc7"
	return p.followsIndirectCall() && p.hasCode(0, movEAXEDI+x86Call) && p.neverReturns()
}

// callsThreadFunction recognises what glibc and musl do with the result of a thread's function.
func (p codePoint) callsThreadFunction() bool {
	const (
		storeInThreadBlock = "\x64\x48\x89\x04\x25" // mov %rax,%fs:N, for an N that is positive
		movRAXRDI          = "\x48\x89\xc7"
		extendEAXRDI       = "\x48\x63\xf8"
	)
	if !p.followsIndirectCall() {
		return false
	}
	if p.hasCode(0, storeInThreadBlock) {
		return p.hasCode(len(storeInThreadBlock)+2, "\x00\x00")
	}
	passesResultOn := p.hasCode(0, movRAXRDI+x86Call) || p.hasCode(0, extendEAXRDI+x86Call)
	return passesResultOn && p.neverReturns()
}

func (p codePoint) followsIndirectCall() bool {
	if p.arch != amd64 || !p.isReturn {
		return false
	}
	kind, _ := p.x86Call()
	return kind == callsAnything
}

// neverReturns is for x86-64 code.
func (p codePoint) neverReturns() bool {
	// The C libraries' functions are far smaller. A program's main loop, which may not return either, is often larger.
	const maxSize = 512
	function, ok := p.binary.CallFrames().Loaded().Function(p.address - p.lookBack())
	if !ok {
		_, returns := p.traceToReturn()
		return !returns && p.hasEndlessCall()
	}
	if function.End-function.Start > maxSize {
		return false
	}
	code := p.binary.Code(function.Start, int(function.End-function.Start))
	insts := disasm.DecodeRange(nil, decoders.For(p.arch.description()), code, function.Start, nil)
	return p.hasEndlessCall() && !slices.ContainsFunc(insts, func(in disasm.Inst) bool { return in.Flow == disasm.FlowReturn })
}

// hasEndlessCall reports whether the first call after the point is not followed by a jump, as it would be in a loop.
func (p codePoint) hasEndlessCall() bool {
	const window = 24 // a move, a call, and one more instruction
	insts := disasm.DecodeRange(nil, decoders.For(p.arch.description()), p.binary.Code(p.address, window), p.address, nil)
	call := slices.IndexFunc(insts, func(in disasm.Inst) bool { return in.Flow == disasm.FlowCall })
	return call >= 0 && call+1 < len(insts) && insts[call+1].Flow != disasm.FlowJump
}
