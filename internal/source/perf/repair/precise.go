package repair

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// Intel's PEBS and AMD's IBS note the address of an event when it happens. The kernel
// takes the stack at the interrupt, some tens of instructions later. In between, the
// program may have made calls, whose frames must go, or returned, which loses frames.

// maxSkidFrames is more calls than a program makes before the interrupt arrives.
const maxSkidFrames = 8

// maxSkidBytes is how far a function is taken to have run since a call returned to it.
const maxSkidBytes = 256

// joinPrecise fits a precise address to the innermost frames of the later stack.
func (r *Repairer) joinPrecise(precise profile.Location, later []profile.Location) joint {
	f := r.functionAt(precise)
	if !f.isKnown() {
		return joinUnnamed(precise, later)
	}
	// The innermost frame that explains the address is the likeliest, since little has run in between.
	for i, frame := range later {
		if frame == Mark(unwind.Gap) || frame == Mark(unwind.SkidGap) {
			return r.joinAtGap(f, later, i)
		}
		running := r.functionAt(frame)
		if running == f || r.isTailCall(f, running) {
			return joint{dropped: i + 1}
		}
		if call, ok := r.lastCallBefore(frame, r.callsOf(running, f)); ok {
			caller, _ := running.frameAt([]transfer{call})
			return joint{i + 1, []profile.Location{caller}}
		}
	}
	if !r.bodyOf(f).hasCode { // the kernel, or a JIT: the interrupted function may have been called since
		return joint{1, []profile.Location{Mark(unwind.SkidGap)}}
	}
	return r.joinAfterReturns(f, later)
}

// maxNewFrames is how many frames are taken to be newer than a precise address, where the code does not tell.
const maxNewFrames = 2

// joinAtGap is for a later stack that has a gap before any frame explains the address.
func (r *Repairer) joinAtGap(f function, later []profile.Location, gap int) joint {
	for i := gap + 1; i < min(len(later), gap+1+maxNewFrames); i++ {
		if r.functionAt(later[i]) == f {
			return joint{dropped: i + 1}
		}
	}
	return joint{dropped: gap} // whatever the way to the address was, the mark stands for it
}

// isTailCall reports whether the function at the precise address has since jumped to another.
func (r *Repairer) isTailCall(precise, running function) bool {
	return running.isKnown() && slices.ContainsFunc(r.bodyOf(precise).jumps, func(jump transfer) bool {
		isChosenByLoader := !jump.to.isKnown() && jump.into == running.module
		return jump.reaches(running) || isChosenByLoader
	})
}

// joinAfterReturns is for a function that has returned, and that no frame has just called by name.
func (r *Repairer) joinAfterReturns(f function, later []profile.Location) joint {
	// A loop may have jumped back since the call.
	for i, frame := range later {
		running := r.functionAt(frame)
		if caller, ok := running.frameAt(r.callsOf(running, f)); ok {
			return joint{i + 1, []profile.Location{caller}}
		}
	}
	// The function that it returned to may have returned as well.
	for i, frame := range later {
		running := r.functionAt(frame)
		call, ok := r.lastCallBefore(frame, r.bodyOf(running).calls)
		if !ok {
			continue
		}
		outer, _ := running.frameAt([]transfer{call})
		if inner, ok := r.directCaller(call.to, f); ok {
			return joint{i + 1, []profile.Location{outer, inner}}
		}
		if !call.to.isKnown() && call.into == f.module {
			return joint{i + 1, []profile.Location{outer}}
		}
		if i == 0 { // it was running before the interrupt, so it is no newer than the address
			return joint{1, []profile.Location{outer, Mark(unwind.SkidGap)}}
		}
	}
	if len(later) > maxNewFrames && later[maxNewFrames].Module != module.StackEnds {
		return joint{maxNewFrames, []profile.Location{Mark(unwind.SkidGap)}}
	}
	return ending(unwind.Skid)
}

// lastCallBefore returns the nearest of some calls that may have returned just before a frame got to where it is.
func (r *Repairer) lastCallBefore(frame profile.Location, calls []transfer) (last transfer, ok bool) {
	if len(calls) == 0 {
		return last, false
	}
	at, _ := r.modules.At(frame.Module).Address(frame.Instruction())
	nearest := addr.ELF(maxSkidBytes)
	for _, call := range calls {
		if distance := at - call.end; distance < nearest {
			last, ok = call, true
			nearest = distance
		}
	}
	return last, ok
}

// joinUnnamed goes by modules, for an address whose function is not known.
func joinUnnamed(precise profile.Location, later []profile.Location) joint {
	if i := slices.IndexFunc(later, func(frame profile.Location) bool { return frame.Module == precise.Module }); i >= 0 {
		return joint{dropped: i + 1}
	}
	return joint{1, []profile.Location{Mark(unwind.SkidGap)}}
}

// Interrupted returns the frame of the function that the call before a return address
// went to, or a gap if that is not known.
func (r *Repairer) Interrupted(caller profile.Location, program profile.ModuleID) profile.Location {
	called, _ := r.calledFrom(caller, program)
	if frame, ok := called.entry(); ok {
		return frame
	}
	return Mark(unwind.SkidGap)
}

// FitPrecise returns the callers of a precise address, given those of the later interrupt. Both are innermost first.
func (r *Repairer) FitPrecise(precise profile.Location, later []profile.Location) (inferred []profile.Location, dropped int) {
	j := r.joinPrecise(precise, later[:min(len(later), maxSkidFrames)])
	inferred = slices.Clone(j.inserted)
	slices.Reverse(inferred)
	return inferred, min(j.dropped, len(later))
}
