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

// recentTask is a task that a worker met lately, with what speeds up its next sample.
type recentTask struct {
	task
	view view
	// program is the executable of the space programOf.
	program   profile.ModuleID
	programOf *space
	lastStack []knownFrame // outermost first; the next one usually starts the same way
}

// resolver turns the addresses of samples into locations. Each worker has its own.
type resolver struct {
	history *history
	window  *perfdata.Window // through which its worker reads the samples
	machine func() elf.Machine
	kernel  view
	nowhere view // for a guest or the hypervisor
	recent  [64]recentTask

	// The sample in hand.
	task   *recentTask
	now    uint64
	frames []source.Frame

	repairer  *repair.Repairer
	chain     []source.Frame // the user part of the kernel's walk, while a stack copy is unwound
	later     []profile.Location
	walker    unwind.Walker
	registers unwind.Registers
	unwound   []unwind.Frame
	notWalked int // samples whose stack copy cannot be used
}

func newResolver(h *history, machine func() elf.Machine) *resolver {
	return &resolver{
		history:  h,
		window:   h.file.NewWindow(),
		machine:  machine,
		kernel:   view{space: h.kernel, unmapped: module.UnknownKernel},
		nowhere:  view{unmapped: module.UnknownUser},
		repairer: repair.New(h.code),
	}
}

// resolve sets r.task and r.frames, which are innermost first and never empty. They may
// be a raw stack: see package repair.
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

// program returns the executable of the sample's process, or 0 if nothing is mapped.
func (r *resolver) program() profile.ModuleID {
	t := r.task
	if t.programOf != t.space {
		t.programOf = t.space
		t.program = t.space.firstModule()
	}
	return t.program
}

// firstModule returns what was mapped first, which is the executable. s may be nil.
func (s *space) firstModule() (first profile.ModuleID) {
	for depth := 0; s != nil && depth <= maxAncestors; s, depth = s.parent, depth+1 {
		if len(s.mappings) > 0 {
			first = s.mappings[0].module
		}
	}
	return first
}

// repairedFrames returns the frames of the sample in hand, repaired. A loader
// leaves them raw instead, and repairs each distinct stack once at the end.
func (r *resolver) repairedFrames() []source.Frame {
	r.frames = r.repairer.Frames(r.frames)
	for i := range r.frames {
		if frame := &r.frames[i]; frame.IsInferred && frame.PC == 0 {
			frame.PC = r.task.space.addressOf(frame.Location, r.now)
		}
	}
	return r.frames
}

// addressOf returns where a location was last mapped by a time, or 0. s may be nil.
func (s *space) addressOf(l profile.Location, time uint64) addr.Runtime {
	for depth := 0; s != nil && depth <= maxAncestors; s, time, depth = s.parent, s.forkedAt, depth+1 {
		for _, m := range slices.Backward(s.mappings) {
			within := addr.Runtime(l.Instruction() - m.offset)
			if m.module == l.Module && m.since <= time && within < m.end-m.start {
				return m.start + addr.Runtime(l.Offset-m.offset)
			}
		}
	}
	return 0
}

// Locate implements unwind.Space for the sample in hand.
func (r *resolver) Locate(pc addr.Runtime) (id uint32, offset addr.Offset, mapped bool) {
	in := r.task.view.at(pc, r.now)
	return uint32(in.module), addr.Offset(pc - in.bias), in.mapped
}

// Module implements unwind.Space.
func (r *resolver) Module(id uint32) unwind.Module { return r.history.modules.At(profile.ModuleID(id)) }
