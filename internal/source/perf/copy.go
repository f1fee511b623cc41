package perf

import (
	"debug/elf"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf/repair"
)

// This file makes stacks of the copies that --call-graph dwarf records.

func (r *resolver) loadRegisters(s *perfdata.Sample) bool {
	return r.registers.Load(r.machine(), s.RegistersABI, s.Sampler.UserRegisters, s.Registers, r.history.file.Order)
}

func frameOf(f unwind.Frame) source.Frame {
	return source.Frame{Location: locationOf(f), PC: f.PC}
}

func locationOf(f unwind.Frame) profile.Location {
	if !f.Mapped {
		return profile.Location{Module: module.UnknownUser, Offset: addr.Offset(f.PC)}
	}
	return profile.Location{Module: profile.ModuleID(f.Module), Offset: f.Offset, IsReturn: f.IsReturn}
}

// pushUnwound replaces the user part of a chain, if there is one, with the walk of the stack copy.
func (r *resolver) pushUnwound(s *perfdata.Sample, chain pushedChain) {
	if chain.isLate && s.Mode != perfdata.ModeUser {
		chain.user = r.fitKernelFrames(chain)
	}
	if !r.loadRegisters(s) {
		if hasNoCallers := len(r.frames)-chain.user <= 1; hasNoCallers {
			r.notWalked++
		}
		r.pushLocation(repair.Root{Length: chain.length}.Location())
		return
	}
	r.chain = append(r.chain[:0], r.frames[min(len(r.frames), chain.user+1):]...)
	hasOwnFrame := r.keepOnlyOwnUserFrame(s, chain) < len(r.frames)

	if isKernelCut := chain.length == repair.AtLimit && !hasOwnFrame; isKernelCut {
		r.pushLocation(repair.Mark(unwind.Gap))
	}

	var end unwind.End
	r.unwound, end = r.walker.Walk(r.unwound[:0], &r.registers, s.Stack, r)
	if r.mayBeLate(s) && !r.fitsAddress(end) {
		end = r.pushRefitted(s, end)
	} else {
		for i, frame := range r.unwound {
			if i > 0 || !hasOwnFrame {
				r.frames = append(r.frames, frameOf(frame))
			}
		}
		if end != unwind.Complete && r.continueByChain(chain.length) {
			return
		}
	}
	if end == unwind.Cut && r.endsAtAbsentPage(s) {
		end = unwind.Unreadable
	}
	if end != unwind.Complete {
		r.pushLocation(repair.Mark(end))
	}
}

// fitKernelFrames fits a precise address in the kernel to the kernel's part of its chain, and returns the new index of the user part.
func (r *resolver) fitKernelFrames(chain pushedChain) int {
	r.chain = append(r.chain[:0], r.frames[chain.user:]...)
	r.frames = r.frames[:chain.user]
	r.pushLocation(repair.Root{}.Location())
	r.frames = r.repairer.Frames(r.frames)
	user := len(r.frames)
	r.frames = append(r.frames, r.chain...)
	return user
}

// endsAtAbsentPage reports whether the kernel copied less than it was asked to, so that asking
// for more would not help. It takes no page fault for a sample, and a large array may be untouched.
func (r *resolver) endsAtAbsentPage(s *perfdata.Sample) bool {
	const smallestPage, longestStep = 4096, 64 // the copy proceeds in steps, and drops the one that fails
	end := uint64(r.registers.SP()) + uint64(len(s.Stack))
	isAtPageEnd := len(s.Stack) == 0 || -end%smallestPage < longestStep
	// The largest copy is trimmed by the rest of the sample, which is far less than a page.
	const largestUntrimmed = 60 << 10
	return isAtPageEnd && len(s.Stack) < min(int(s.Sampler.UserStackSize), largestUntrimmed)
}

// continueByChain adds the frames that the kernel's walk of frame pointers found beyond
// those of the copy, and reports whether there are any. That walk can read all stacks.
func (r *resolver) continueByChain(length repair.Length) bool {
	if len(r.unwound) == 0 {
		return false
	}
	// Pass over the entries that the copy gave too. The chain lacks some of its frames.
	beyond, matched := r.chain, 0
	for len(beyond) > 0 {
		i := slices.IndexFunc(r.unwound[matched+1:], func(f unwind.Frame) bool { return f.PC == beyond[0].PC })
		if i < 0 {
			break
		}
		matched += 1 + i
		beyond = beyond[1:]
	}
	if len(beyond) == 0 {
		return false
	}
	// The next entry belongs to the last frame only if the register came through the frames in between unchanged.
	last := r.frames[len(r.frames)-1]
	mayHaveChanged := slices.ContainsFunc(r.unwound[matched:len(r.unwound)-1], func(f unwind.Frame) bool {
		isTrampoline := !f.IsReturn && f.PC != r.unwound[0].PC
		return !isTrampoline && r.repairer.Linkage(locationOf(f)) != unwind.Unlinked
	})
	isBlind := r.repairer.Linkage(last.Location) == unwind.Opaque
	if (mayHaveChanged || isBlind) && !r.repairer.Calls(beyond[0].Location, last.Location) {
		return false
	}
	root := repair.Root{Length: length, Program: r.program()}
	r.chain = append(slices.Insert(beyond, 0, last), source.Frame{Location: root.Location()})
	r.chain = r.repairer.Frames(r.chain)
	if !slices.ContainsFunc(r.chain[1:], func(f source.Frame) bool { return f.Module != module.StackEnds }) {
		return false
	}
	r.frames = append(r.frames, r.chain[1:]...)
	return true
}

// mayBeLate reports whether the stack was copied later than the sample's address was noted.
func (r *resolver) mayBeLate(s *perfdata.Sample) bool {
	isX86 := r.machine() == elf.EM_X86_64 || r.machine() == elf.EM_386 // Arm's PMUs ignore precision
	return isX86 && s.Mode == perfdata.ModeUser && isPrecise(s)
}

// checkedCalls is how many of the innermost calls of a walk are checked against the code. A
// stale return address can pass for the first caller, but seldom for the next ones too.
const checkedCalls = 3

// fitsAddress reports whether a walk makes sense, as one from a precise address through a later copy may not.
func (r *resolver) fitsAddress(end unwind.End) bool {
	if end != unwind.Complete && end != unwind.Cut && end != unwind.MissingBinary && len(r.unwound) <= checkedCalls {
		return false
	}
	if len(r.unwound) == 1 && end == unwind.Complete { // a zero was taken for the return address
		return r.repairer.IsStart(locationOf(r.unwound[0]))
	}
	for i := 1; i < min(len(r.unwound), 1+checkedCalls); i++ {
		caller, callee := locationOf(r.unwound[i]), locationOf(r.unwound[i-1])
		if caller.IsReturn && !r.repairer.MayCall(caller, callee) {
			return false
		}
	}
	return true
}

// maxSearchedWords bounds the search for the innermost return address of a copy.
const maxSearchedWords = 256

// pushRefitted finds the stack of the interrupt in a copy, without knowing where that
// arrived, and appends the callers that the sample's precise address had by it.
func (r *resolver) pushRefitted(s *perfdata.Sample, failure unwind.End) unwind.End {
	precise := r.frames[0].Location
	// Code that cannot be unwound is to blame for itself.
	if failure != unwind.BadFrame && failure != unwind.Complete && len(r.unwound) == 1 {
		return failure
	}
	for word := range maxSearchedWords {
		var end unwind.End
		r.unwound, end = r.walker.WalkAbove(r.unwound[:0], &r.registers, s.Stack, r, word)
		if len(r.unwound) == 0 || !r.fitsAddress(end) || end == unwind.BadFrame {
			continue
		}
		r.later = append(r.later[:0], r.repairer.Interrupted(locationOf(r.unwound[0]), r.program()))
		for _, frame := range r.unwound {
			r.later = append(r.later, locationOf(frame))
		}
		inferred, dropped := r.repairer.FitPrecise(precise, r.later)
		if dropped == len(r.later) {
			break
		}
		for _, location := range inferred {
			r.pushLocation(location)
		}
		if dropped == 0 {
			r.pushLocation(r.later[0])
		}
		for _, frame := range r.unwound[max(0, dropped-1):] {
			r.frames = append(r.frames, frameOf(frame))
		}
		return end
	}
	return unwind.Skid
}
