package perf

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf/repair"
)

// This file reads the stacks that the kernel and the CPU walked: the call chain, and the branch records.

// usualMaxStack is the default of kernel.perf_event_max_stack, which perf does not record.
const usualMaxStack = 127

// pushedChain describes the frames that pushChain has added.
type pushedChain struct {
	user   int // the index of the first user frame, or the number of frames if there is none
	length repair.Length
	// isLate says that the second frame is repair.Precise, and the third is where the interrupt arrived.
	isLate bool
}

func (r *resolver) pushCallers(s *perfdata.Sample) {
	attr := &s.Sampler.Attr
	chain := r.pushChain(s)
	hasUser := chain.user < len(r.frames)
	switch {
	case hasBranchStacks(attr) && len(s.Branches) > 0:
		r.pushBranchCallers(s, chain)
		return
	case attr.SampleType.Has(perfdata.SampleStackUser) && len(s.Registers) > 0:
		r.pushUnwound(s, chain)
		return
	case attr.Flags.Has(perfdata.FlagExcludeUserCallchain) && !chain.isLate:
		return // any user frames are from a tool that has rewritten the recording, and not from frame pointers
	case !hasUser && !chain.isLate && chain.length != repair.AtLimit:
		return // a kernel thread
	case hasUser && len(s.Registers) > 0 && !chain.isLate:
		r.insertLeafCaller(s, chain.user)
	}
	r.pushLocation(repair.Root{Length: chain.length, Program: r.program()}.Location())
}

func (r *resolver) pushLocation(l profile.Location) {
	r.frames = append(r.frames, source.Frame{Location: l})
}

// pushChain appends the kernel's own walk to the sample's address.
func (r *resolver) pushChain(s *perfdata.Sample) pushedChain {
	const none = -1
	order, mode := r.history.file.Order, s.Mode
	pushed := pushedChain{user: none}
	if mode == perfdata.ModeUser {
		pushed.user = 0
	}
	// Each context starts with the interrupted address; return addresses follow.
	startsContext, isFirst := true, true
	for part, chain := range [...][]byte{s.Chain, s.DeferredChain} {
		entries := len(chain) / 8
		for len(chain) >= 8 {
			word := order.U64(chain)
			chain = chain[8:]
			switch pc := addr.Runtime(word); {
			case word >= perfdata.FirstContext:
				mode, startsContext = modeOf(word), true
				entries--
				continue
			case word == 0:
				continue
			case isFirst && s.Mode == perfdata.ModeUser && mode == perfdata.ModeKernel:
				continue // the program entered the kernel after the precise address
			case isFirst && mode == s.Mode && !r.isLate(s, pc):
				// It is the sample's own address.
			default:
				if isFirst {
					pushed.isLate = r.separateFromAddress(s, mode)
				}
				if mode == perfdata.ModeUser && (pushed.user == none || isFirst) {
					pushed.user = len(r.frames)
				}
				r.push(pc, mode, !startsContext)
			}
			startsContext, isFirst = false, false
			chain = r.pushReturns(chain, mode)
		}
		if part == 0 || entries > 0 {
			pushed.length = lengthOf(entries, &s.Sampler.Attr)
		}
		mode, startsContext = perfdata.ModeUser, true
	}
	if pushed.user == none {
		pushed.user = len(r.frames)
	}
	return pushed
}

// isLate reports whether a chain that starts at pc was taken after the sample's precise address.
func (r *resolver) isLate(s *perfdata.Sample, pc addr.Runtime) bool {
	return pc != s.IP && isPrecise(s)
}

// isPrecise reports whether the hardware noted a sample's address before the interrupt.
func isPrecise(s *perfdata.Sample) bool {
	isOfPMU := s.Sampler.Type != perfdata.TypeSoftware && s.Sampler.Type != perfdata.TypeTracepoint
	return isOfPMU && (s.ExactIP || s.Sampler.Precision() > 0) // IBS is exact without being asked
}

// separateFromAddress prepares for a chain that does not start at the sample's address,
// but in a mode. It reports whether the two have to be fitted together.
func (r *resolver) separateFromAddress(s *perfdata.Sample, mode perfdata.Mode) bool {
	if mode == s.Mode {
		r.pushLocation(repair.Precise())
		return true
	}
	hasLeftKernel := s.Mode == perfdata.ModeKernel && mode == perfdata.ModeUser && isPrecise(s)
	if hasLeftKernel && !s.Sampler.Flags.Has(perfdata.FlagExcludeKernelCallchain) {
		r.pushLocation(repair.Mark(unwind.SkidGap)) // the kernel's frames were gone by the interrupt
	}
	return false
}

func lengthOf(entries int, attr *perfdata.Attr) repair.Length {
	switch limit := cmp.Or(int(attr.MaxStack), usualMaxStack); {
	case entries < limit:
		return repair.BelowLimit
	case entries == limit:
		return repair.AtLimit
	}
	return repair.AboveLimit
}

func modeOf(context uint64) perfdata.Mode {
	switch context {
	case perfdata.ContextKernel:
		return perfdata.ModeKernel
	case perfdata.ContextUser:
		return perfdata.ModeUser
	}
	return perfdata.ModeUnknown // a guest or the hypervisor, whose mappings are not known
}

// pushReturns appends the return addresses that a chain starts with, and returns the rest of it.
func (r *resolver) pushReturns(chain []byte, mode perfdata.Mode) []byte {
	order, view := r.history.file.Order, r.viewOf(mode)
	for len(chain) >= 8 {
		pc := order.U64(chain)
		if pc == 0 || pc >= perfdata.FirstContext {
			break
		}
		chain = r.pushReturnsIn(view.at(addr.Runtime(pc), r.now), chain)
	}
	return chain
}

// pushReturnsIn is pushReturns for the first address, which is in a region, and for those after it that are too.
func (r *resolver) pushReturnsIn(in *region, chain []byte) []byte {
	first := len(r.frames)
	r.frames = slices.Grow(r.frames, len(chain)/8)
	room := r.frames[first : first+len(chain)/8]
	// Copies stay in registers. Zero and the markers of contexts are no addresses, though a region may reach them.
	order, bias, module := r.history.file.Order, in.bias, in.module
	start := max(in.start, 1)
	size := max(start, min(in.end, addr.Runtime(perfdata.FirstContext))) - start
	count := 0
	for count < len(room) {
		pc := addr.Runtime(order.U64(chain[8*count:]))
		if pc-start >= size && count > 0 {
			break
		}
		// Setting the fields in place is faster than storing a whole frame.
		frame := &room[count]
		frame.PC, frame.Module, frame.Offset = pc, module, addr.Offset(pc-bias)
		frame.IsReturn, frame.IsInferred = true, false
		count++
	}
	r.frames = r.frames[:first+count]
	return chain[8*count:]
}

// insertLeafCaller mends an arm64 chain that was sampled in a function with no frame record.
func (r *resolver) insertLeafCaller(s *perfdata.Sample, user int) {
	if !r.loadRegisters(s) {
		return
	}
	caller, ok := r.walker.LeafCaller(r.frames[user].PC, &r.registers, r)
	if !ok {
		return
	}
	frame := frameOf(caller)
	frame.IsInferred = true
	if isChained := user+1 < len(r.frames) && r.frames[user+1].PC == caller.PC; isChained {
		r.frames[user+1] = frame
	} else {
		r.frames = slices.Insert(r.frames, user+1, frame)
	}
}

// keepOnlyOwnUserFrame removes the user part of a chain but for its first frame, and returns the index of that.
func (r *resolver) keepOnlyOwnUserFrame(s *perfdata.Sample, chain pushedChain) int {
	if s.Mode == perfdata.ModeUser {
		r.frames = r.frames[:1]
		return 0
	}
	r.frames = r.frames[:min(len(r.frames), chain.user+1)]
	return chain.user
}

// pushBranchCallers takes the user stack from the CPU's record of open calls (LBR).
// Each entry holds the address of the call itself.
func (r *resolver) pushBranchCallers(s *perfdata.Sample, chain pushedChain) {
	order := r.history.file.Order
	if user := r.keepOnlyOwnUserFrame(s, chain); user == len(r.frames) {
		r.push(addr.Runtime(order.U64(s.Branches[8:])), perfdata.ModeUser, false) // the innermost callee
	}
	for entries := s.Branches; len(entries) > 0; entries = entries[perfdata.BranchSize:] {
		if from := order.U64(entries); from != 0 {
			r.push(addr.Runtime(from), perfdata.ModeUser, false)
		}
	}
	root := repair.Root{IsBranchRecords: true}
	// Intel's CPUs have one of these numbers of entries. The length only matters where binaries are missing.
	if count := len(s.Branches) / perfdata.BranchSize; count == 16 || count == 32 {
		root.Length = repair.AtLimit
	}
	r.pushLocation(root.Location())
}
