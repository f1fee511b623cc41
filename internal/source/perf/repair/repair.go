// Package repair makes honest stacks of what the kernel and the CPU walked themselves.
//
// The kernel follows frame pointers blindly. It skips the caller of a function that has
// no frame record, reads nonsense where the register holds something else, and stops at
// a limit without saying so. A CPU's record of open calls (LBR) has limits of its own,
// and a precise address is older than the stack that comes with it.
//
// The binaries tell which of that happened. All of it is decided for one pair of
// neighbouring frames at a time, a joint: it is sound, or frames are inferred between
// the two, or a mark is put there. docs/stacks.md has the rules.
//
// A raw stack is what was recorded, under a Root that says how. Table repairs many
// of them, each distinct one once, and Frames repairs a single one.
package repair

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// Repairer repairs stacks. Each goroutine needs its own.
type Repairer struct {
	*Code
	recentPages [1 << 12]recentPage
	joints      map[jointKey]joint // of branch records
	decoder     disasm.Arch        // see decoderOf

	// Buffers that are used again.
	spans    []unwind.Span
	decoded  []disasm.Inst
	repaired []source.Frame
	later    []profile.Location
}

// New returns a repairer of stacks in that code.
func New(code *Code) *Repairer { return &Repairer{Code: code, joints: map[jointKey]joint{}} }

// Mark returns the frame that says why a stack ends, or that callers are missing.
func Mark(end unwind.End) profile.Location {
	return profile.Location{Module: module.StackEnds, Offset: addr.Offset(end)}
}

// Length says how a raw stack compares with the most that could be recorded.
type Length uint8

// The lengths.
const (
	BelowLimit Length = iota
	AtLimit
	// AboveLimit is longer than the usual limit, so the real one was raised and is not known.
	AboveLimit
)

// Root says how a raw stack was recorded. It travels as the stack's outermost frame.
type Root struct {
	IsBranchRecords bool // and not frame pointers
	Length          Length
	Program         profile.ModuleID // the process's executable, or 0
}

// Roots and Precise are locations in module.StackEnds, at offsets that no mark has.
const (
	preciseOffset   = 1 << 8
	rootBit         = 1 << 9
	branchRecordBit = 1 << 10
	lengthMask      = 3
	programShift    = 32
)

// Location returns the frame that stands for the root in a raw stack.
func (r Root) Location() profile.Location {
	offset := rootBit | addr.Offset(r.Length) | addr.Offset(r.Program)<<programShift
	if r.IsBranchRecords {
		offset |= branchRecordBit
	}
	return profile.Location{Module: module.StackEnds, Offset: offset}
}

func rootAt(l profile.Location) (Root, bool) {
	root := Root{l.Offset&branchRecordBit != 0, Length(l.Offset & lengthMask), profile.ModuleID(l.Offset >> programShift)}
	return root, l.Module == module.StackEnds && l.Offset&rootBit != 0
}

// Precise returns the frame that stands, in a raw stack, between a precise address and the stack of the later interrupt.
func Precise() profile.Location {
	return profile.Location{Module: module.StackEnds, Offset: preciseOffset}
}

// Frames repairs a stack, innermost first, in place. One with no Root stays as it is. Inferred frames have no PC.
func (r *Repairer) Frames(frames []source.Frame) []source.Frame {
	root, isRaw := rootAt(frames[len(frames)-1].Location)
	if !isRaw {
		return frames
	}
	stack := r.repaired[:0] // outermost first
	for i := len(frames) - 2; i >= 0; i-- {
		callee, caller := frames[i].Location, frames[i+1].Location
		isCode := caller.Module != module.StackEnds && caller.Module != module.UnknownUser
		if isCode && !root.IsBranchRecords && r.Linkage(callee) == unwind.Linked {
			stack = append(stack, frames[i]) // as for nearly all frames
			continue
		}
		var j joint
		switch Precise() {
		case callee:
			continue
		case caller:
			r.later = r.later[:0]
			for _, frame := range slices.Backward(stack[max(0, len(stack)-maxSkidFrames):]) {
				r.later = append(r.later, frame.Location)
			}
			j = r.joinPrecise(callee, r.later)
		default:
			j = r.join(callee, caller, root)
		}
		stack = stack[:max(0, len(stack)-j.dropped)]
		for _, location := range j.inserted {
			stack = append(stack, source.Frame{Location: location})
		}
		stack = append(stack, frames[i])
	}
	r.repaired = stack
	frames = append(frames[:0], stack...)
	slices.Reverse(frames)
	return frames
}

// isExaminable is false also for the kernel, which walks its own stacks by better means.
func isExaminable(m *module.Module) bool {
	return !m.InKernel && m.Kind != module.Marker && m.Kind != module.Unknown
}

func (r *Repairer) pointAt(l profile.Location) unwind.Point {
	m := r.modules.At(l.Module)
	if !isExaminable(m) {
		return unwind.Point{}
	}
	return unwind.PointAt(m, arch.Of(m.Machine()), l.Offset, l.IsReturn)
}
