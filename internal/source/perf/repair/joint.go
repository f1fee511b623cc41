package repair

import (
	"math"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/profile"
)

// joint says what to do to a frame's callers. The zero value keeps them as they are.
type joint struct {
	dropped  int                // how many of them to remove, from the innermost
	inserted []profile.Location // what then goes between them and the frame, outermost first
}

const allFrames = math.MaxInt

func inserting(frames ...profile.Location) joint { return joint{inserted: frames} }

// ending returns the joint of a frame that is to be the outermost.
func ending(end unwind.End) joint {
	if end == unwind.Complete {
		return joint{dropped: allFrames}
	}
	return joint{allFrames, []profile.Location{Mark(end)}}
}

type jointKey struct {
	callee, caller profile.Location
	root           Root
}

// join judges two neighbours in a raw stack. The caller may be the root itself.
func (r *Repairer) join(callee, caller profile.Location, root Root) joint {
	key := jointKey{callee, caller, root}
	j, known := r.joints[key]
	if known {
		return j
	}
	switch _, isLast := rootAt(caller); {
	case isLast:
		j = ending(r.whyLast(callee, root))
	case root.IsBranchRecords:
		j = r.joinBranchRecords(callee, caller)
	default:
		j = r.joinFramePointers(callee, caller, root)
	}
	r.joints[key] = j
	return j
}

// whyLast says why nothing was recorded beyond a frame.
func (r *Repairer) whyLast(last profile.Location, root Root) unwind.End {
	point := r.pointAt(last)
	if end, ok := point.NaturalEnd(); ok {
		return end
	}
	linkage := point.Linkage()
	switch {
	case root.IsBranchRecords && (root.Length == AtLimit || linkage != unwind.Opaque):
		return unwind.BranchRecordsEnd
	case root.Length == AtLimit:
		return unwind.TooDeep
	case linkage == unwind.Opaque: // for all that can be told
		return unwind.Complete
	case linkage == unwind.Linked && root.Length == AboveLimit:
		return unwind.TooDeep
	case linkage == unwind.Linked:
		return unwind.Unreadable
	case linkage == unwind.Unlinked && r.keepsFramePointers(last):
		return unwind.Complete // the first function of a goroutine, or of the scheduler
	}
	return unwind.NoFramePointer
}

// keepsFramePointers reports whether all functions around a location that make calls have frame records.
func (r *Repairer) keepsFramePointers(l profile.Location) bool {
	return r.pointAt(l).IsGo() && arch.Of(r.modules.At(l.Module).Machine()) != arch.I386
}

// unlessStart returns j, but a plain end for start-up code, whose callers are neither to be trusted nor missed.
func (r *Repairer) unlessStart(callee profile.Location, j joint) joint {
	if end, ok := r.pointAt(callee).NaturalEnd(); ok {
		return ending(end)
	}
	return j
}

func (r *Repairer) joinFramePointers(callee, caller profile.Location, root Root) joint {
	linkage := r.Linkage(callee)
	lost := func() joint { return r.unlessStart(callee, ending(unwind.NoFramePointer)) }
	switch {
	case linkage == unwind.Opaque:
		return joint{}
	case caller.Module == module.UnknownUser:
		return lost()
	case linkage == unwind.Linked, caller.IsInferred: // the latter is from the link register
		return joint{}
	case !r.pointAt(caller).FollowsCall():
		return r.joinToPlanted(callee, caller, linkage)
	}

	// The call before the return address names the function whose frame record the kernel read.
	owner := r.calledFrom(caller, root.Program)
	if linkage == unwind.AfterSignal {
		return r.joinSignal(callee, owner)
	}
	f := r.functionAt(callee)
	if owner == f && linkage == unwind.Undescribed {
		return joint{} // it has a record after all
	}
	if frame, ok := r.directCaller(owner, f); ok {
		return inserting(frame)
	}
	switch {
	case r.leadsTo(owner, f), linkage == unwind.Undescribed:
		return joint{} // as for a probe at a function's entry, where the kernel adds the caller itself
	case linkage == unwind.Clobbered:
		return lost()
	}
	// A function with no record that makes calls is built without frame pointers, and so may be its callers.
	if frame, ok := r.indirectCaller(owner, f); ok && !callee.IsReturn {
		return inserting(frame)
	}
	if frame, ok := owner.entry(); ok {
		return r.unlessStart(callee, inserting(frame, Mark(unwind.Gap)))
	}
	return r.unlessStart(callee, inserting(Mark(unwind.Gap)))
}

// joinToPlanted judges a next entry that follows no call.
func (r *Repairer) joinToPlanted(callee, caller profile.Location, linkage unwind.Linkage) joint {
	_, isBase := r.pointAt(caller).NaturalEnd()
	isBase = isBase && r.functionAt(caller).name() != "main" || r.Linkage(caller) == unwind.AfterSignal
	switch {
	case isBase && linkage == unwind.Undescribed:
		return joint{}
	case isBase && linkage != unwind.Clobbered: // the first function of a goroutine, a coroutine or a handler is missing
		return r.unlessStart(callee, inserting(Mark(unwind.Gap)))
	case r.isInsideFunction(caller): // an interrupted instruction; a stray pointer would be to a function's start
		return joint{}
	}
	return r.unlessStart(callee, ending(unwind.NoFramePointer))
}

// joinSignal restores the interrupted function, whose address is only in the signal's frame.
func (r *Repairer) joinSignal(trampoline profile.Location, interrupted function) joint {
	// Where there is a link register, the kernel chains that, and it may be left from a call that has returned.
	machine := arch.Of(r.modules.At(trampoline.Module).Machine())
	if frame, ok := interrupted.entry(); ok && machine.CallPushes() {
		return inserting(frame)
	}
	return inserting(Mark(unwind.Gap))
}

// joinBranchRecords finds the calls that stay in the CPU's record after a longjmp, an exception or a switch of stacks.
func (r *Repairer) joinBranchRecords(callee, caller profile.Location) joint {
	if r.modules.At(callee.Module).InKernel || r.MayCall(caller, callee) {
		return joint{}
	}
	return r.unlessStart(callee, ending(unwind.BranchRecordsEnd))
}

// IsStart reports whether a frame has no caller by design.
func (r *Repairer) IsStart(l profile.Location) bool {
	_, ok := r.pointAt(l).NaturalEnd()
	return ok
}
