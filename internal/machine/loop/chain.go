package loop

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Chain is a cycle of instructions in which each needs the result of the one
// before, and the first needs that of the last in an earlier iteration.
type Chain struct {
	Links  []Link  // in the order of the path
	Cycles float64 // for each iteration

	OnlyCounts    bool // it only adds constants, as to the loop's counter
	ThroughMemory bool // a value is stored, and loaded again
	Loads         bool // a load's address depends on the chain: a pointer chase
	Divides       bool
	Float         bool // it has floating-point arithmetic, which a compiler may not reorder
}

// Link is an instruction on a chain.
type Link struct {
	Inst    int
	Latency int // the cycles that it adds
}

// dependency is a location that a result waits for, and for how many cycles after that is ready.
type dependency struct {
	location, latency int
	isAddress         bool
}

// operation is one result of an instruction. An access that also steps its base register has two.
type operation struct {
	*step
	needs      []dependency
	writes     []int
	onlyCounts bool
}

// chainIterations is how many iterations are simulated. By then, a chain that is a few cycles slower has overtaken the others.
const chainIterations = 16

// event is one run of an operation. In a list of them, it is at iteration*len(ops) plus the operation's position.
type event struct {
	time  int // when its result is ready
	cause int // the event that it waited for longest, or -1
	by    dependency
}

// findChains runs the path on a core with unlimited ports, and follows back what
// each location waited for. It returns the distinct chains, the slowest first.
func (f *Function) findChains(steps []step, c cells) []Chain {
	ops := f.operations(steps, c)
	events := make([]event, 0, chainIterations*len(ops))
	writer := slices.Repeat([]int{-1}, c.count())
	for range chainIterations {
		for i := range ops {
			e := event{cause: -1}
			for _, need := range ops[i].needs {
				if from := writer[need.location]; from >= 0 && (e.cause < 0 || events[from].time+need.latency > e.time) {
					e = event{events[from].time + need.latency, from, need}
				}
			}
			for _, location := range ops[i].writes {
				writer[location] = len(events)
			}
			events = append(events, e)
		}
	}
	var chains []Chain
	for _, last := range writer {
		chain := traceChain(ops, events, last)
		if chain.Cycles > 0 && !slices.ContainsFunc(chains, func(known Chain) bool { return slices.Equal(known.Links, chain.Links) }) {
			chains = append(chains, chain)
		}
	}
	// Of two that are equally slow, a counter is the less interesting.
	slices.SortStableFunc(chains, func(a, b Chain) int {
		if a.Cycles == b.Cycles && a.OnlyCounts != b.OnlyCounts {
			if a.OnlyCounts {
				return 1
			}
			return -1
		}
		return cmp.Compare(b.Cycles, a.Cycles)
	})
	return chains
}

// traceChain walks back from an event until an operation comes again. What lies between its two runs is a chain.
func traceChain(ops []operation, events []event, last int) Chain {
	met := map[int]int{}
	for at := last; at >= 0; at = events[at].cause {
		later, again := met[at%len(ops)]
		if !again {
			met[at%len(ops)] = at
			continue
		}
		iterations := (later - at) / len(ops)
		chain := Chain{Cycles: float64(events[later].time-events[at].time) / float64(iterations), OnlyCounts: true}
		var cycle []int
		for ; later != at; later = events[later].cause {
			cycle = append(cycle, later)
		}
		slices.SortFunc(cycle, func(a, b int) int { return a%len(ops) - b%len(ops) })
		for _, e := range cycle {
			chain.add(&ops[e%len(ops)], events[e].by)
		}
		return chain
	}
	return Chain{}
}

func (c *Chain) add(op *operation, by dependency) {
	c.Links = append(c.Links, Link{op.inst, by.latency})
	c.OnlyCounts = c.OnlyCounts && op.onlyCounts && !by.isAddress
	c.ThroughMemory = c.ThroughMemory || by.location >= firstCell
	c.Loads = c.Loads || by.isAddress
	c.Divides = c.Divides || op.form.Divides
	c.Float = c.Float || op.form.Float
}

func (f *Function) operations(steps []step, c cells) []operation {
	var ops []operation
	for i := range steps {
		s := &steps[i]
		in := &f.Graph.Insts[s.inst]
		m, written := &in.Mem, f.clobbers(s.inst)
		op := operation{step: s, onlyCounts: onlyCounts(in)}
		need := func(registers disasm.RegSet, latency int, isAddress bool) {
			for ; registers != 0; registers &= registers - 1 {
				op.needs = append(op.needs, dependency{bits.TrailingZeros64(uint64(registers)), latency, isAddress})
			}
		}
		operands, latency := s.form.Reads, s.cost.RegisterLatency
		if m.Is(disasm.MemStack) {
			// Cores track the stack pointer through pushes and calls at no cost.
			operands &^= f.abi.StackPointer.Set()
			written &^= f.abi.StackPointer.Set()
		}
		if m.Is(disasm.MemWrite) && !m.Is(disasm.MemRead) {
			latency = 0 // The load that follows a store takes the value from it, and accounts for the time.
		}
		if in.Flow != disasm.FlowCall && in.Valid {
			need(operands&^s.form.Accumulator.Set(), latency, false)
			need(s.form.Accumulator.Set(), s.cost.AccumulatorLatency, false)
		}
		if m.Is(disasm.MemRead) && in.Flow != disasm.FlowCall {
			need(m.Base.Set()|m.Index.Set(), s.cost.Latency, true)
		}
		if s.form.ReadsFlags {
			op.needs = append(op.needs, dependency{location: flagsLocation, latency: latency})
		}
		if s.form.WritesFlags {
			op.writes = append(op.writes, flagsLocation)
		}
		if cell, ok := c.at(m); ok {
			if m.Is(disasm.MemRead) {
				op.needs = append(op.needs, dependency{location: cell, latency: s.cost.Latency})
			}
			if m.Is(disasm.MemWrite) {
				op.writes = append(op.writes, cell)
			}
		}
		if movesBase(m) {
			written &^= m.Base.Set()
		}
		for ; written != 0; written &= written - 1 {
			op.writes = append(op.writes, bits.TrailingZeros64(uint64(written)))
		}
		ops = append(ops, op)
		if base := m.Base.Slot(); movesBase(m) {
			ops = append(ops, operation{step: s, needs: []dependency{{location: base, latency: 1}}, writes: []int{base}, onlyCounts: true})
		}
	}
	return ops
}

// onlyCounts reports whether an instruction does no more than copy a number or add a constant to it.
func onlyCounts(in *disasm.Inst) bool {
	switch in.Op {
	case disasm.OpMove, disasm.OpExtend, disasm.OpLoad, disasm.OpStore:
		return true
	case disasm.OpAdd, disasm.OpSub:
		return in.HasImm
	case disasm.OpAddress:
		return in.Mem.Index == disasm.NoReg
	}
	return false
}
