package loop

import (
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/timing"
)

// Bound is what keeps an iteration from taking fewer cycles.
type Bound uint8

// The bounds.
const (
	BoundChain Bound = iota // each iteration waits for a result of the one before
	BoundPort               // some execution units are busy all the time
	BoundIssue              // the core cannot start more instructions in a cycle
)

func (b Bound) String() string { return [...]string{"chain", "port", "issue"}[b] }

// Estimate is the time that one iteration takes with all its data in the first-level
// cache, and every branch predicted. A loop that takes much longer waits for one of those.
type Estimate struct {
	// Path is the instructions of the iteration, in the order in which they run.
	Path []int
	// OneOfSeveral says that the loop has other paths than this, its hottest.
	OneOfSeveral bool
	// Unbounded says that the path has a call, or another instruction whose time no table gives.
	// The figures then leave that time out, and should not be shown as the loop's.
	Unbounded bool
	Untimed   int // instructions that the model lacks; each is taken as one cycle

	Cycles float64 // the greatest of Chain.Cycles, PortCycles and IssueCycles
	Bound  Bound

	Chain Chain // the slowest; it has no links if the iterations are independent
	// Chains has, the slowest first, the one that holds back each value. That leaves out a chain that waits for a slower one.
	Chains      []Chain
	PortCycles  float64
	Ports       []string // the busiest, by LLVM's names
	IssueCycles float64
}

// step is an instruction on the path, with its timing.
type step struct {
	inst int
	form timing.Form
	cost *timing.Cost
}

// Estimate times an innermost loop on a model of its own architecture. It returns nil for any other
// loop. samples has a count for each instruction, and chooses among the loop's paths. It may be nil.
func (f *Function) Estimate(loop int, model *timing.Model, samples []uint64) *Estimate {
	if f.Loops[loop].HasInner || model.Arch != f.input.Decoder.Spec() {
		return nil
	}
	body := f.body(loop)
	path := f.hottestPath(loop, body, samples)
	e := &Estimate{OneOfSeveral: len(path) < len(body)}
	var steps []step
	var uses []timing.Use
	microOps := 0
	for _, v := range path {
		for i, end := f.span(v); i < end; i++ {
			s := step{inst: i, form: f.Form(i)}
			if s.cost = model.Cost(&s.form); s.cost == nil {
				s.cost = &timing.Cost{MicroOps: 1, Latency: 1, RegisterLatency: 1, AccumulatorLatency: 1}
				e.Untimed++
			}
			e.Path = append(e.Path, i)
			e.Unbounded = e.Unbounded || s.form.Unbounded
			steps = append(steps, s)
			microOps += s.cost.MicroOps
			// Padding is decoded, but goes to no port.
			if f.Graph.Insts[i].Op != disasm.OpNop {
				uses = append(uses, s.cost.Uses...)
			}
		}
	}
	ports, portCycles := timing.Busiest(uses)
	e.Ports, e.PortCycles = model.PortNames(ports), portCycles
	e.IssueCycles = float64(microOps) / float64(model.IssueWidth)
	if e.Chains = f.findChains(steps, f.findCells(path)); len(e.Chains) > 0 {
		e.Chain = e.Chains[0]
	}
	e.Cycles = max(e.Chain.Cycles, e.PortCycles, e.IssueCycles)
	switch e.Cycles {
	case e.Chain.Cycles:
		e.Bound = BoundChain
	case e.PortCycles:
		e.Bound = BoundPort
	default:
		e.Bound = BoundIssue
	}
	return e
}

// rareShare is the part of a loop's mean samples for each instruction below which a block counts as rarely run.
const rareShare = 0.1

// hottestPath returns the vertices from the header to a latch that have the most samples, without
// detours through blocks that rarely run. With no samples, that is the shortest path.
func (f *Function) hottestPath(loop int, body []int32, samples []uint64) []int32 {
	counts, total, length := make([]float64, len(body)), 0.0, 1
	for n, v := range body {
		first, end := f.span(v)
		for i := first; i < end && samples != nil; i++ {
			counts[n] += float64(samples[i])
		}
		total += counts[n]
		length += end - first
	}
	toll := rareShare * max(total, 1) / float64(length) // for each instruction
	type route struct {
		score float64
		from  int32
	}
	best := map[int32]route{}
	bestOf := func(vertices []int32) route {
		found := route{score: math.Inf(-1)}
		for _, v := range vertices {
			if r, reached := best[v]; reached && r.score > found.score {
				found = route{r.score, v}
			}
		}
		return found
	}
	for n, v := range body {
		var r route
		if n > 0 {
			r = bestOf(f.dominators.Vertices[v].Preds)
		}
		first, end := f.span(v)
		r.score += counts[n] - toll*float64(end-first)
		best[v] = r
	}
	path := []int32{bestOf(f.Loops[loop].Latches).from}
	for v := path[0]; v != body[0]; {
		v = best[v].from
		path = append(path, v)
	}
	slices.Reverse(path)
	return path
}
