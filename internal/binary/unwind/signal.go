package unwind

// The code that a signal handler returns to: a call of rt_sigreturn.
const (
	amd64Trampoline      = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15,%rax; syscall
	amd64ShortTrampoline = "\xb8\x0f\x00\x00\x00\x0f\x05"         // mov $15,%eax; syscall
	arm64Trampoline      = "\x68\x11\x80\xd2\x01\x00\x00\xd4"     // mov x8, #139; svc #0
)

// isSignalTrampoline goes by the code, since only glibc's x86 trampoline has
// call frame information that can be relied on.
func (p codePoint) isSignalTrampoline() bool {
	switch p.arch {
	case amd64:
		return p.isInTrampoline(amd64Trampoline, 2) || p.isInTrampoline(amd64ShortTrampoline, 2)
	case arm64:
		return p.isInTrampoline(arm64Trampoline, 4)
	}
	return false
}

func (p codePoint) isInTrampoline(code string, syscallSize int) bool {
	switch {
	case p.hasCode(0, code):
		return true
	case p.isReturn:
		return false
	case p.hasCode(syscallSize-len(code), code):
		return true
	case p.hasCode(-len(code), code):
		// A sample taken in the kernel points past the system call, where
		// another function may start.
		function, ok := p.binary.CallFrames().Function(p.address)
		return !ok || function.Start != p.address
	}
	return false
}

// Where the kernel's struct rt_sigframe has the interrupted registers, in bytes
// from the trampoline's stack pointer.
const (
	amd64SavedRegisters = 40            // uc_flags, uc_link, uc_stack
	arm64SavedRegisters = 128 + 176 + 8 // siginfo, ucontext up to uc_mcontext, fault_address
)

// amd64SavedOrder has the DWARF numbers of the fields of struct sigcontext.
var amd64SavedOrder = [...]uint8{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16}

func (w *Walker) stepOverSignal() End {
	at, order := w.regs.values[w.sp]+amd64SavedRegisters, amd64SavedOrder[:]
	if w.regs.arch == arm64 {
		at, order = w.regs.values[w.sp]+arm64SavedRegisters, arm64FromPerf[:]
	}
	interrupted := w.regs
	for i, number := range order {
		value, ok := w.stack.word(at + 8*uint64(i))
		if !ok {
			return Cut
		}
		interrupted.set(number, value)
	}
	return w.resume(&interrupted)
}

// maxSignalFrame is above what the kernel pushes for a signal: 11 KB with AMX, and 9 KB with the longest SVE vectors.
const maxSignalFrame = 16 << 10

// resume continues in the frame that a signal interrupted. If the handler ran
// on an alternate stack that frame is known, but none of its stack was copied.
func (w *Walker) resume(interrupted *Registers) End {
	sp := interrupted.values[w.sp]
	distance := sp - w.regs.values[w.sp] // huge if the frame lies below the handler's
	if _, isCopied := w.stack.word(sp); !isCopied || sp <= w.regs.values[w.sp] {
		w.stack.data, w.stack.start = nil, sp
		w.hasLeftStack = distance > maxSignalFrame
	}
	w.regs = *interrupted
	return stepped
}
