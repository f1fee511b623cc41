package branches

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/query"
)

// Instruction is what the records say of one instruction. Its counts are of records, and so only compare with one another.
type Instruction struct {
	Executed uint64 // 0 without Summary.HasRuns
	Taken    uint64
	// Mispredicted counts only the times that it was taken: a branch that is not taken leaves no record.
	Mispredicted uint64
	// Cycles is the sum over Timed runs that end here, and which had TimedInstructions in all.
	Cycles, Timed, TimedInstructions uint64
	// Targets are those of an indirect jump or call, the most frequent first.
	Targets []Target

	IsConditional bool
	// StartsBlock tells that it need not run as often as the instruction before it.
	StartsBlock bool
}

// MeanCycles returns the time from the last taken branch up to this one.
func (in *Instruction) MeanCycles() float64 { return float64(in.Cycles) / float64(max(1, in.Timed)) }

// IPC returns the instructions per cycle in that time.
func (in *Instruction) IPC() float64 {
	return float64(in.TimedInstructions) / float64(max(1, in.Cycles))
}

// Target is a place that a branch was seen to reach.
type Target struct {
	Frame   *query.Frame
	Address addr.ELF
	Count   uint64
}

// Function is the measures of one machine function.
type Function struct {
	Instructions []Instruction // like the code that it was made from

	runs     []placedRun
	sampling sampling
}

// placedRun is a run by the indexes of its instructions. to is -1 outside the function.
type placedRun struct {
	first, last, to int
	isCall          bool
	tally
}

// Measure takes a function's whole code, in order of address. It returns nil if no record lies in it. The summary may be nil.
func (s *Summary) Measure(m *module.Module, code []disasm.Inst) *Function {
	if s == nil || len(code) == 0 {
		return nil
	}
	runs := s.byFunction[functionKey{m, query.Place{Module: m, Symbol: m.Symbols().Lookup(code[0].Addr)}.Function()}]
	if runs == nil {
		return nil
	}
	f, stretch := &Function{Instructions: make([]Instruction, len(code)), sampling: s.sampling}, straightStretches(code)
	for _, r := range runs {
		placed := placedRun{first: indexAt(code, r.start), last: indexAt(code, r.end), to: -1, tally: r.tally}
		// An interrupt leaves a record too, and the processor drops some, as while the kernel runs.
		if placed.first < 0 || placed.last < 0 || stretch[placed.first] != stretch[placed.last] || !canReach(m, &code[placed.last], r.target) {
			continue
		}
		if r.target.Module == m {
			placed.to = indexAt(code, r.target.Address)
		}
		branch, in := &code[placed.last], &f.Instructions[placed.last]
		placed.isCall = branch.Flow == disasm.FlowCall
		in.Taken += r.count
		in.Mispredicted += r.mispredicted
		in.Cycles += r.cycles
		in.Timed += r.timed
		in.TimedInstructions += r.timed * uint64(placed.last-placed.first+1)
		if branch.Indirect && branch.Flow != disasm.FlowReturn {
			in.addTarget(s.frameAt(r.target), r.target.Address, r.count)
		}
		if s.HasRuns {
			f.runs = append(f.runs, placed)
		}
	}
	f.finish(code)
	return f
}

func (s *Summary) frameAt(place query.Place) *query.Frame {
	if place.Symbol == object.NoSymbol {
		return s.namer.AppendSymbols(nil, place)[0]
	}
	return s.namer.SymbolFrame(place.Module, place.Symbol)
}

func indexAt(code []disasm.Inst, address addr.ELF) int {
	if i, found := slices.BinarySearchFunc(code, address, func(inst disasm.Inst, a addr.ELF) int { return cmp.Compare(inst.Addr, a) }); found {
		return i
	}
	return -1
}

// straightStretches numbers the instructions so that two have one number if no branch must be taken between them.
func straightStretches(code []disasm.Inst) []int {
	stretch := make([]int, len(code))
	for i := 1; i < len(code); i++ {
		before := &code[i-1]
		goesOn := before.End() == code[i].Addr && (before.Flow == disasm.FlowNext || before.Flow == disasm.FlowBranch)
		if stretch[i] = stretch[i-1]; !goesOn {
			stretch[i]++
		}
	}
	return stretch
}

func canReach(m *module.Module, inst *disasm.Inst, target query.Place) bool {
	switch {
	case inst.Flow == disasm.FlowNext || inst.Flow == disasm.FlowTrap:
		return false
	case inst.Indirect || inst.Flow == disasm.FlowReturn:
		return m.InKernel || !target.Module.InKernel
	case m.InKernel && inst.Flow != disasm.FlowBranch:
		return true // the kernel rewrites its calls and jumps as it boots
	}
	return target.Module == m && target.Address == inst.Target
}

func (in *Instruction) addTarget(frame *query.Frame, address addr.ELF, count uint64) {
	i := slices.IndexFunc(in.Targets, func(t Target) bool { return t.Frame == frame && t.Address == address })
	if i < 0 {
		i, in.Targets = len(in.Targets), append(in.Targets, Target{Frame: frame, Address: address})
	}
	in.Targets[i].Count += count
}

// strayEntries keeps an instruction from starting a block if fewer than one in this many runs begin there, as after an interrupt.
const strayEntries = 100

func (f *Function) finish(code []disasm.Inst) {
	entering, leaving := make([]uint64, len(code)), make([]uint64, len(code))
	for _, r := range f.runs {
		entering[r.first] += r.count
		leaving[r.last] += r.count
	}
	var running uint64
	for i := range code {
		in := &f.Instructions[i]
		running += entering[i]
		in.Executed = running
		running -= leaving[i]
		in.IsConditional = code[i].Flow == disasm.FlowBranch
		in.StartsBlock = entering[i]*strayEntries > running || i > 0 && f.Instructions[i-1].IsConditional
		slices.SortFunc(in.Targets, func(a, b Target) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Address, b.Address), query.CompareFrames(a.Frame, b.Frame))
		})
	}
}
