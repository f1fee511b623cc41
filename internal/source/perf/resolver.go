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
)

// recentTask is a task that a worker met lately, with what speeds up its next sample.
type recentTask struct {
	task
	view view
	// Its last stack, outermost first. The next one usually starts the same way.
	lastLocations []profile.Location
	lastStacks    []profile.StackID
}

// resolver turns the addresses of samples into locations. Each worker has its own.
type resolver struct {
	history *history
	machine func() elf.Machine
	kernel  view
	nowhere view // for a guest or the hypervisor
	recent  [64]recentTask

	// The sample in hand.
	task   *recentTask
	now    uint64
	frames []source.Frame

	walker    unwind.Walker
	registers unwind.Registers
	unwound   []unwind.Frame
	notWalked int // samples whose stack copy cannot be used
}

func newResolver(h *history, machine func() elf.Machine) *resolver {
	return &resolver{history: h, machine: machine, kernel: view{space: h.kernel, unmapped: module.UnknownKernel}, nowhere: view{unmapped: module.UnknownUser}}
}

// resolve sets r.task and r.frames, which are innermost first and never empty.
func (r *resolver) resolve(s *perfdata.Sample) {
	r.begin(s)
	r.push(s.IP, s.Mode, false)
	if hasStacks(&s.Sampler.Attr) {
		r.pushCallers(s)
	}
}

// resolveAs is resolve for a sample that has no address. A location stands in for its stack.
func (r *resolver) resolveAs(s *perfdata.Sample, location profile.Location) {
	r.begin(s)
	r.frames = append(r.frames, source.Frame{Location: location})
}

// begin finds the sample's task, and empties the frames.
func (r *resolver) begin(s *perfdata.Sample) {
	r.now = r.history.moment(s.Time, s.Position)
	t := &r.recent[uint32(s.TID)%uint32(len(r.recent))]
	if t.tid != s.TID || t.pid != s.PID || r.now < t.from || r.now >= t.until {
		t.task = r.history.taskAt(s.PID, s.TID, r.now)
		if t.view.space != t.space {
			t.view = view{space: t.space, unmapped: module.UnknownUser}
		}
	}
	r.task = t
	r.frames = r.frames[:0]
}

// viewOf returns the mappings that apply. The CPU's mode says which, not the address.
func (r *resolver) viewOf(mode perfdata.Mode) *view {
	switch mode {
	case perfdata.ModeUser:
		return &r.task.view
	case perfdata.ModeKernel:
		return &r.kernel
	}
	return &r.nowhere
}

func (r *resolver) push(pc addr.Runtime, mode perfdata.Mode, isReturn bool) {
	r.frames = append(r.frames, source.Frame{Location: r.viewOf(mode).at(pc, r.now).locate(pc, isReturn), PC: pc})
}

// pushReturns appends the return addresses that a chain starts with, and returns the rest of it.
func (r *resolver) pushReturns(chain []byte, mode perfdata.Mode) []byte {
	order, view, now := r.history.file.Order, r.viewOf(mode), r.now
	frames, in := slices.Grow(r.frames, len(chain)/8), view.last()
	for ; len(chain) >= 8; chain = chain[8:] {
		pc := addr.Runtime(order.U64(chain))
		if pc == 0 || pc >= addr.Runtime(perfdata.FirstContext) {
			break
		}
		if !in.holds(pc, now) {
			in = view.search(pc, now)
		}
		frames = frames[:len(frames)+1]
		frame := &frames[len(frames)-1]
		frame.Offset, frame.Module, frame.IsReturn, frame.PC = addr.Offset(pc-in.bias), in.module, true, pc
	}
	r.frames = frames
	return chain
}

func (r *resolver) pushCallers(s *perfdata.Sample) {
	user := r.pushChain(s)
	switch attr := &s.Sampler.Attr; {
	case hasBranchStacks(attr) && len(s.Branches) > 0:
		r.pushBranchCallers(s, user)
	case len(s.Registers) == 0:
	case attr.SampleType.Has(perfdata.SampleStackUser) && len(r.frames)-user <= 1:
		r.pushUnwound(s, user)
	case user < len(r.frames):
		r.insertLeafCaller(s, user)
	}
}

// pushChain appends the kernel's own walk, and returns the index of the first user frame.
func (r *resolver) pushChain(s *perfdata.Sample) (user int) {
	order, mode := r.history.file.Order, s.Mode
	user = -1
	if mode == perfdata.ModeUser {
		user = 0
	}
	// Each context starts with the interrupted address; return addresses follow.
	// The sample's own address replaces the first, since it is the more precise.
	starts, replaced := true, false
	for _, chain := range [...][]byte{s.Chain, s.DeferredChain} {
		for len(chain) >= 8 {
			word := order.U64(chain)
			switch chain = chain[8:]; {
			case word >= perfdata.FirstContext:
				mode, starts = modeOf(word), true
			case !replaced && mode == s.Mode:
				starts, replaced = false, true
			case word != 0:
				if user < 0 && mode == perfdata.ModeUser {
					user = len(r.frames)
				}
				r.push(addr.Runtime(word), mode, !starts)
				starts, replaced, chain = false, true, r.pushReturns(chain, mode)
			}
		}
		mode, starts = perfdata.ModeUser, true
	}
	if user < 0 {
		return len(r.frames)
	}
	return user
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

// pushBranchCallers takes the user stack from the CPU's record of open calls (LBR).
// Each entry holds the address of the call itself.
func (r *resolver) pushBranchCallers(s *perfdata.Sample, user int) {
	order := r.history.file.Order
	if user < len(r.frames) {
		r.frames = r.frames[:user+1]
	} else {
		r.push(addr.Runtime(order.U64(s.Branches[8:])), perfdata.ModeUser, false) // the innermost callee
	}
	for entries := s.Branches; len(entries) > 0; entries = entries[perfdata.BranchSize:] {
		if from := order.U64(entries); from != 0 {
			r.push(addr.Runtime(from), perfdata.ModeUser, false)
		}
	}
}

func (r *resolver) loadRegisters(s *perfdata.Sample) bool {
	return r.registers.Load(r.machine(), s.RegistersABI, s.Sampler.UserRegisters, s.Registers, r.history.file.Order)
}

func (r *resolver) pushUnwound(s *perfdata.Sample, user int) {
	if !r.loadRegisters(s) {
		r.notWalked++
		return
	}
	var end unwind.End
	r.unwound, end = r.walker.Walk(r.unwound[:0], &r.registers, s.Stack, r)
	for i, frame := range r.unwound {
		if i > 0 || user == len(r.frames) {
			r.frames = append(r.frames, frameOf(frame))
		}
	}
	if end != unwind.Complete {
		r.frames = append(r.frames, source.Frame{Location: profile.Location{Module: module.StackEnds, Offset: addr.Offset(end)}})
	}
}

// insertLeafCaller mends an arm64 chain that was sampled in a function with no frame record.
func (r *resolver) insertLeafCaller(s *perfdata.Sample, user int) {
	if !r.loadRegisters(s) {
		return
	}
	caller, ok := r.walker.LeafCaller(r.frames[user].PC, &r.registers, r)
	if !ok || user+1 < len(r.frames) && r.frames[user+1].PC == caller.PC {
		return
	}
	r.frames = append(r.frames, source.Frame{})
	copy(r.frames[user+2:], r.frames[user+1:])
	r.frames[user+1] = frameOf(caller)
}

func frameOf(f unwind.Frame) source.Frame {
	if !f.Mapped {
		return source.Frame{Location: profile.Location{Module: module.UnknownUser, Offset: addr.Offset(f.PC)}, PC: f.PC}
	}
	return source.Frame{Location: profile.Location{Module: profile.ModuleID(f.Module), Offset: f.Offset, IsReturn: f.IsReturn}, PC: f.PC}
}

// Locate implements unwind.Space for the sample in hand.
func (r *resolver) Locate(pc addr.Runtime) (id uint32, offset addr.Offset, mapped bool) {
	in := r.task.view.at(pc, r.now)
	return uint32(in.module), addr.Offset(pc - in.bias), in.mapped
}

// Module implements unwind.Space.
func (r *resolver) Module(id uint32) unwind.Module { return r.history.modules.At(profile.ModuleID(id)) }
