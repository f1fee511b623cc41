package structured

import (
	"math"

	"github.com/hotlens/hotlens/internal/analysis/listing"
)

// Blame is cost after skid correction.
type Blame struct {
	BlamedSamples uint64 `json:"blamed_samples"`
	BlamedPeriod  uint64 `json:"blamed_period,omitempty"`
}

func blame(costs listing.Costs) Blame { return Blame{costs.At(0).Samples, costs.At(0).Period} }

// Loop is a loop of a function.
type Loop struct {
	Address string `json:"address"`
	Depth   int    `json:"depth"`
	Parent  string `json:"parent,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line"`
	Costs
	Blame
	*LoopBody
	*LoopEstimate
	LoopMeasures
}

// LoopBody is what a loop with samples does.
type LoopBody struct {
	Instructions int          `json:"instruction_count"`
	VectorBits   int          `json:"vector_bits"`
	Scalable     bool         `json:"scalable,omitempty"`
	Spills       int          `json:"spills"`
	Reloads      int          `json:"reloads"`
	Calls        int          `json:"calls"`
	SystemCalls  int          `json:"system_calls"`
	Divisions    int          `json:"divisions"`
	Atomics      int          `json:"atomics"`
	Accesses     []LoopAccess `json:"accesses,omitzero"`
}

// LoopAccess is how the address of a load or a store moves.
type LoopAccess struct {
	Address string `json:"address"`
	Pattern string `json:"pattern"`
	Stride  int64  `json:"stride,omitempty"`
}

// LoopEstimate is the least time of an iteration of an innermost loop.
type LoopEstimate struct {
	Cycles       float64  `json:"cycles"`
	Bound        string   `json:"bound"`
	Chain        []string `json:"chain"`
	ChainCycles  float64  `json:"chain_cycles"`
	PortCycles   float64  `json:"port_cycles"`
	Ports        []string `json:"ports"`
	IssueCycles  float64  `json:"issue_cycles"`
	OneOfSeveral bool     `json:"hottest_path_only,omitempty"`
	Untimed      int      `json:"untimed_instructions,omitempty"`
}

// Timing is what the model says of an instruction.
type Timing struct {
	Latency    int     `json:"latency"`
	Throughput float64 `json:"throughput"`
}

func hundredths(cycles float64) float64 { return math.Round(100*cycles) / 100 }

func newLoop(l *listing.Loop) Loop {
	out := Loop{Address: hexAddress(l.Address), Depth: l.Depth, Costs: costs(l.Self.At(0), l.Children.At(0)), Blame: blame(l.Blamed)}
	out.LoopMeasures = newLoopMeasures(l)
	if l.Parent != nil {
		out.Parent = hexAddress(l.Parent.Address)
	}
	if l.Line != nil {
		out.File, out.Line = l.Line.File, l.Line.Number
	}
	if b := l.Body; b != nil {
		out.LoopBody = &LoopBody{
			Instructions: b.Instructions, VectorBits: b.VectorBits, Scalable: b.Scalable, Spills: b.Spills, Reloads: b.Reloads,
			Calls: b.Calls, SystemCalls: b.SystemCalls, Divisions: b.Divisions, Atomics: b.Atomics,
		}
		if !b.IsTooLarge {
			out.Accesses = []LoopAccess{}
		}
		for _, access := range b.Accesses {
			out.Accesses = append(out.Accesses, LoopAccess{hexAddress(access.Address), access.Pattern.String(), access.Stride})
		}
	}
	if e := l.Estimate; e != nil && !e.Unbounded {
		out.LoopEstimate = &LoopEstimate{
			Cycles: hundredths(e.Cycles), Bound: e.Bound.String(), Chain: []string{}, ChainCycles: hundredths(e.Chain.Cycles),
			PortCycles: hundredths(e.PortCycles), Ports: orEmpty(e.Ports), IssueCycles: hundredths(e.IssueCycles),
			OneOfSeveral: e.OneOfSeveral, Untimed: e.Untimed,
		}
		for _, address := range e.ChainAddresses {
			out.Chain = append(out.Chain, hexAddress(address))
		}
	}
	return out
}
