package unwind

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Linkage says what the frame pointer holds at an address, and so what the
// next entry of the kernel's chain of frame pointers is worth.
type Linkage uint8

// The kinds of linkage.
const (
	// Opaque code cannot be examined: its binary is missing, or its architecture has no one layout of frame records.
	Opaque Linkage = iota
	// Linked code has made a frame record, so the next entry is its caller.
	Linked
	// Unlinked code has left the register as it found it. The next entry is the
	// caller of the nearest function that has a record, and that function is missing.
	Unlinked
	// Clobbered code may use the register for something else, so the next entry may be anything.
	Clobbered
	// Undescribed code has no call frame information, and may be any of those.
	Undescribed
	// AfterSignal is a signal trampoline. The next entry is the caller of the interrupted function.
	AfterSignal
)

// Point is an address in a module, for questions about chains of frame pointers.
// The answers read only what a running program has in memory, and no debug information.
type Point struct{ codePoint }

// PointAt returns the point at an offset.
func PointAt(m Module, a *arch.Arch, offset addr.Offset, isReturn bool) Point {
	key := codeKey{offset: offset, arch: architectureOf(a), isReturn: isReturn}
	return Point{pointIn(m, key)}
}

func (p Point) loadedRow() (cfi.Row, bool) {
	return p.binary.CallFrames().Loaded().Row(p.address - p.lookBack())
}

// Linkage returns what the frame pointer holds at the point.
func (p Point) Linkage() Linkage {
	if p.binary == nil || p.arch == unsupported || p.arch == arm {
		return Opaque
	}
	row, ok := p.loadedRow()
	linkage := Undescribed
	switch {
	case !ok:
		if !p.isReturn && p.isStub() {
			linkage = Unlinked
		}
	case p.arch == arm64:
		linkage = p.arm64Linkage(&row)
	case p.arch == amd64 && row.IsGo:
		linkage = p.amd64GoLinkage(&row)
	case row.IsGo: // Go keeps no frame pointer on 32-bit x86
		linkage = Unlinked
	case p.arch == amd64, p.arch == i386:
		linkage = p.x86Linkage(&row)
	}
	if linkage != Linked && p.isReturn && (row.IsSignal || p.isSignalTrampoline()) {
		return AfterSignal
	}
	return linkage
}

func (p Point) x86Linkage(row *cfi.Row) Linkage {
	l := p.arch.layout()
	saved, word := row.Registers[l.fp], int64(l.wordSize)
	switch {
	case !row.CFA.IsExpression && row.CFA.Register == int(l.fp):
		return Linked
	case row.CFA.IsExpression && saved.Kind == cfi.AtExpression: // gcc's frame on a realigned stack
		return Linked
	case isUnchanged(saved):
		return Unlinked
	case row.CFA.IsExpression:
		return Clobbered
	case row.CFA.Offset == word: // in an epilogue, gcc leaves the rule of a register that is already popped
		return Unlinked
	case row.CFA.Offset == 2*word && !p.isReturn && p.isBeforeX86FrameLink():
		return Unlinked
	}
	return Clobbered
}

// isBeforeX86FrameLink reports whether the frame pointer is about to be set. gcc moves other instructions in between.
func (p Point) isBeforeX86FrameLink() bool {
	const longestPrologue, movESPEBP = 32, "\x89\xe5" // with a prefix, also the 64-bit form
	return strings.Contains(p.code(0, longestPrologue), movESPEBP)
}

// amd64GoLinkage goes by the code, since Go's table knows only the size of a frame.
func (p Point) amd64GoLinkage(row *cfi.Row) Linkage {
	// Up to Go 1.20 a function makes its whole frame first, and saves the register at the top of it.
	const (
		storeRBP, storeRBPFar = "\x48\x89\x6c\x24", "\x48\x89\xac\x24" // mov %rbp,N(%rsp)
		pointRBP, pointRBPFar = "\x48\x8d\x6c\x24", "\x48\x8d\xac\x24" // lea N(%rsp),%rbp
		loadRBP, loadRBPFar   = "\x48\x8b\x6c\x24", "\x48\x8b\xac\x24" // mov N(%rsp),%rbp
		belowStack            = 0x80                                   // a negative N belongs to a call of duffcopy
		before, after         = 8, 5
	)
	if hasFrame := row.CFA.Offset > 8; !hasFrame {
		return Unlinked
	}
	if p.isReturn {
		return Linked
	}
	code := p.code(-before, before+after)
	if len(code) < before+after {
		return Linked
	}
	switch next := code[before:]; next[:4] {
	case storeRBP, pointRBP:
		if next[4] < belowStack {
			return Unlinked
		}
	case storeRBPFar, pointRBPFar:
		return Unlinked
	}
	if strings.HasPrefix(code[before:], x86MovRSPRBP) || code[3:7] == loadRBP || code[:4] == loadRBPFar {
		return Unlinked
	}
	return Linked
}

func (p Point) arm64Linkage(row *cfi.Row) Linkage {
	// Go restores the frame pointer an instruction before it gives up its frame.
	const goLoadFP, goLoadFPLR instruction = 0xf85f83fd, 0xa97ffbfd // ldur x29, [sp, #-8]; ldp x29, x30, [sp, #-8]
	l := p.arch.layout()
	ra, fp := row.Registers[l.lr], row.Registers[l.fp]
	hasRecord := ra.Kind == cfi.AtOffset && (row.IsGo || fp.Kind == cfi.AtOffset && ra.Value == fp.Value+8)
	switch {
	case !hasRecord && !isUnchanged(fp):
		return Clobbered
	case !hasRecord:
		return Unlinked
	case p.isReturn:
		return Linked
	case p.isBeforeFrameLink():
		return Unlinked
	case row.IsGo && (p.instruction(-1) == goLoadFP || p.instruction(-1) == goLoadFPLR):
		return Unlinked
	}
	return Linked
}

// FollowsCall reports whether the instruction before the point may be a call. It is true if the code is not at hand.
func (p Point) FollowsCall() bool {
	if p.binary == nil {
		return true
	}
	kind, _ := p.decodeCallBefore()
	return kind != callsNothing
}

// CallsMain reports whether the point is where the C library's call of main returns to.
func (p Point) CallsMain() bool { return p.binary != nil && p.callsMain() }

// NaturalEnd says how a stack ends if the point has no caller by design: Complete or GoScheduler.
func (p Point) NaturalEnd() (End, bool) {
	if p.binary == nil {
		return Complete, false
	}
	row, ok := p.loadedRow()
	switch {
	case p.isGoExit(), ok && row.Registers[row.ReturnRegister].Kind == cfi.Undefined:
		return Complete, true
	case !ok || !row.IsGo:
		return Complete, p.isStart()
	case p.isGoThreadStart(&row):
		return Complete, true
	}
	switch p.afterGoSwitch() {
	case outermost:
		return Complete, true
	case inGoScheduler:
		return GoScheduler, true
	}
	return Complete, false
}

// IsGo reports whether Go's compiler or assembler made the code.
func (p Point) IsGo() bool {
	if p.binary == nil {
		return false
	}
	row, ok := p.loadedRow()
	return ok && row.IsGo
}
