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

const (
	allFrames   = math.MaxInt32
	maxInserted = 2
)

func (j joint) isMarked() bool {
	return len(j.inserted) > 0 && j.inserted[len(j.inserted)-1].Module == module.StackEnds
}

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
}

// join judges two neighbours in a raw stack. The caller may be the root itself.
func (r *Repairer) join(callee, caller profile.Location, root Root) joint {
	switch _, isLast := rootAt(caller); {
	case isLast:
		return ending(r.whyLast(callee, root))
	case !root.IsBranchRecords:
		return r.joinFramePointers(callee, caller, root)
	}
	key := jointKey{callee, caller}
	j, known := r.joints[key]
	if !known {
		j = r.joinBranchRecords(callee, caller)
		r.joints[key] = j
	}
	return j
}

// whyLast says why nothing was recorded beyond a frame.
func (r *Repairer) whyLast(last profile.Location, root Root) unwind.End {
	linkage := r.Linkage(last)
	var natural naturalEnd
	if linkage != unwind.Opaque {
		natural = r.naturalEndAt(last)
	}
	switch {
	case natural.exists:
		return natural.end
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
	case linkage == unwind.Unlinked && natural.callersHaveRecords:
		return unwind.Complete // the first function of a goroutine, or of the scheduler
	}
	return unwind.NoFramePointer
}

// naturalEnd says whether a frame has no caller by design.
type naturalEnd struct {
	end    unwind.End
	exists bool
	// callersHaveRecords says that it is Go code, where any function that makes a call has a frame record.
	callersHaveRecords bool
}

// endKey is a return address, or else a whole function, since any of its instructions may be sampled.
type endKey struct {
	location profile.Location
	function function
}

func (r *Repairer) naturalEndAt(l profile.Location) naturalEnd {
	key := endKey{location: l}
	if !l.IsReturn {
		if f := r.functionAt(l); f.isKnown() {
			key = endKey{function: f}
		}
	}
	return r.ends.Get(key, func() (natural naturalEnd) {
		point := r.pointAt(l)
		natural.end, natural.exists = point.NaturalEnd()
		natural.callersHaveRecords = point.IsGo() && r.modules.At(l.Module).Machine() != arch.I386.Machine
		return natural
	})
}

// unlessStart returns j, but a plain end for start-up code, whose callers are neither to be trusted nor missed.
func (r *Repairer) unlessStart(callee profile.Location, j joint) joint {
	if natural := r.naturalEndAt(callee); natural.exists {
		return ending(natural.end)
	}
	return j
}

func (r *Repairer) joinFramePointers(callee, caller profile.Location, root Root) joint {
	linkage := r.Linkage(callee)
	switch {
	case linkage == unwind.Opaque:
		return joint{}
	case caller.Module == module.UnknownUser:
		return r.unlessStart(callee, ending(unwind.NoFramePointer))
	case linkage == unwind.Linked, caller.IsInferred: // the latter is from the link register
		return joint{}
	}
	if callee.IsReturn && !r.pointAt(callee).FollowsCall() && r.IsStart(callee) {
		return ending(unwind.Complete) // the base of a coroutine, which has its frame pointer from whoever made it
	}
	// The call before the return address names the function whose frame record the kernel read.
	owner, followsCall := r.calledFrom(caller, root.Program)
	switch {
	case !followsCall:
		return r.joinToPlanted(callee, caller, linkage)
	case callee.IsReturn && r.pointAt(callee).IsSignalReturn():
		return r.joinSignal(callee, owner)
	}
	key := restoredKey{owner, r.functionAt(callee), root.Program, linkage, callee.IsReturn}
	j := r.restored.Get(key, func() joint { return r.restore(key) })
	// A gap above a leaf is common, and of all start-up code only main is ever a leaf for long.
	isGapAboveLeaf := j.dropped == 0 && !callee.IsReturn
	if j.isMarked() && (!isGapAboveLeaf || key.callee.name() == "main") {
		return r.unlessStart(callee, j)
	}
	return j
}

// restoredKey describes a callee that has no frame record, under the owner of the record that was read.
type restoredKey struct {
	owner, callee function
	program       profile.ModuleID
	linkage       unwind.Linkage
	isReturn      bool
}

// restore returns the frames that the kernel passed over.
func (r *Repairer) restore(k restoredKey) joint {
	if k.owner == k.callee && k.linkage == unwind.Undescribed {
		return joint{} // it has a record after all
	}
	if k.linkage == unwind.Unlinked && !k.isReturn {
		if frame, ok := r.quickCaller(k.owner, k.callee); ok {
			return inserting(frame)
		}
	}
	if frame, ok := r.directCaller(k.owner, k.callee); ok {
		return inserting(frame)
	}
	switch {
	case r.leadsTo(k.owner, k.callee), k.linkage == unwind.Undescribed:
		return joint{} // as for a probe at a function's entry, where the kernel adds the caller itself
	case k.linkage == unwind.Clobbered:
		return ending(unwind.NoFramePointer)
	}
	// A function with no record that makes calls is built without frame pointers, and so may be its callers.
	if frame, ok := r.indirectCaller(k.owner, k.callee, k.program); ok && !k.isReturn {
		return inserting(frame)
	}
	if frame, ok := k.owner.entry(); ok {
		return inserting(frame, Mark(unwind.Gap))
	}
	return inserting(Mark(unwind.Gap))
}

// joinToPlanted judges a next entry that follows no call.
func (r *Repairer) joinToPlanted(callee, caller profile.Location, linkage unwind.Linkage) joint {
	isBase := r.IsStart(caller) && r.functionAt(caller).name() != "main" || r.pointAt(caller).IsSignalReturn()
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
func (r *Repairer) IsStart(l profile.Location) bool { return r.naturalEndAt(l).exists }
