package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// DependencyChain is time in arithmetic that each iteration hands to the next.
const DependencyChain Kind = "dependency_chain"

func dependencyChainKind() kind {
	return kind{name: DependencyChain, needsTime: true, find: func(q *inquiry) {
		q.examineLoops(func(l *hotLoop) *verdict {
			if q.unoptimized[l.codeKey] {
				return nil // its chains are those of variables on the stack, which optimization removes
			}
			return judgeChain(l)
		})
	}}
}

const (
	// The timing models are off by a quarter on average, so a chain must be well ahead of the other bounds.
	leastChainLead = 1.5
	// Two integer instructions of a cycle each are as short as a chain can usefully be. A floating-point
	// addition takes no longer on some cores, but splitting its chain still doubles the speed.
	leastChainCycles, leastFloatChainCycles = 2.5, 2.0
	// With this many chains side by side, the work has already been split.
	splitChains = 4
	// leastOnPath is the percentage of a loop's samples that one path must hold to speak for it.
	leastOnPath = 90
)

func judgeChain(l *hotLoop) *verdict {
	e := l.estimate
	if e == nil || e.Unbounded || len(l.Atomics) > 0 {
		return nil
	}
	chain, throughput := &e.Chain, max(e.PortCycles, e.IssueCycles)
	least := leastChainCycles
	if chain.Float {
		least = leastFloatChainCycles
	}
	if chain.OnlyCounts && !chain.ThroughMemory || chain.Cycles < max(least, leastChainLead*throughput) || l.lanes() >= splitChains {
		return nil
	}
	if _, onPath := l.blamedOn(e.Path); onPath < leastOnPath {
		return nil
	}
	var links []int
	var steps []string
	for _, link := range chain.Links {
		// A load that can miss the cache would explain the samples as well.
		if a := l.accessAt(link.Inst); a.Pattern <= loop.Stride || a.Pattern == loop.Chase {
			links = append(links, link.Inst)
		}
		if link.Latency > 0 {
			steps = append(steps, l.mnemonic(link.Inst))
		}
	}
	culprits, share := l.blamedOn(links)
	if share < majority {
		return nil
	}
	v := &verdict{kind: DependencyChain, title: "Dependency chain", culprits: culprits, advice: chainRemedy(chain)}
	v.evidence = fmt.Sprintf("Each iteration waits for a result of the one before, through %s. That is an estimated %.0f cycles, where the instructions alone would need %.1f. "+
		"%.0f%% of the loop's time is on that chain.", abridged(steps), chain.Cycles, throughput, share)
	if l.outerLoopCarries(chain) {
		return v
	}
	return l.ifLong(v, leastForChains)
}

func chainRemedy(chain *loop.Chain) remedy {
	switch {
	case chain.ThroughMemory:
		return remedy{general: "The value is stored and loaded again each time. Keep it in a local variable, and store it once after the loop."}
	case chain.Loads:
		return remedy{general: "Each step needs what the last one loaded. Work on several independent streams in one loop, or take more input in each step."}
	case chain.Float:
		const split = "Keep four or more partial results, and join them after the loop. The compiler may not, since it changes the rounding"
		return remedy{general: split + "; for a plain sum, -ffast-math or `#pragma omp simd reduction` allows it.", rust: split + "; chunks_exact() gives the lanes.", golang: split + "."}
	}
	return remedy{general: "Run several independent chains in one loop and join them at the end, or take more input in each step, such as eight bytes of a hash in place of one."}
}

// outerLoopCarries reports whether a chain runs on from one entry of the loop to the next, as a sum over rows
// does. The runs then cannot overlap, however short each is.
func (l *hotLoop) outerLoopCarries(chain *loop.Chain) bool {
	parent := l.loops.Loops[l.id].Parent
	if parent == flow.NoLoop || chain.ThroughMemory {
		return false
	}
	var carried disasm.RegSet
	for _, link := range chain.Links {
		carried |= l.Insts[link.Inst].Writes
	}
	return !slices.ContainsFunc(l.instructionsOf(l.loops.Loops[parent].Blocks), func(i int) bool {
		return l.Insts[i].Writes&carried != 0 || l.Insts[i].Flow == disasm.FlowCall
	})
}

// lanes counts the results that the loop works on side by side, in chains about as slow as its slowest.
func (l *hotLoop) lanes() (lanes int) {
	const aboutAsSlow, widestElement = 0.9, 64
	for _, chain := range l.estimate.Chains {
		if chain.Cycles >= aboutAsSlow*l.estimate.Chain.Cycles {
			bits := widestElement
			for _, link := range chain.Links {
				if link.Latency > 0 {
					bits = max(bits, l.loops.Form(link.Inst).VectorBits)
				}
			}
			lanes += bits / widestElement
		}
	}
	return lanes
}

// abridged joins the steps of a chain, as in "mulsd and addsd".
func abridged(steps []string) string {
	const mostNamed = 6
	if len(steps) > 1 && len(slices.Compact(slices.Clone(steps))) == 1 {
		return fmt.Sprintf("%d times %s", len(steps), steps[0])
	}
	if len(steps) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(steps[:mostNamed-1], ", "), len(steps)-mostNamed+1)
	}
	return listed(steps)
}
