package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/profile"
)

// leastScatter, in bytes, is more than the second-level cache of nearly any core holds.
const leastScatter = 2 << 20

// findScatteredLoads finds table[hash(key)]: a load that misses the cache, though the code shows no stride and no chain.
// The code alone cannot tell it from a load in a small table, so this needs the addresses. It is hot code with a remedy.
func (q *inquiry) findScatteredLoads() {
	if !q.CanHaveAddresses() {
		return
	}
	for _, f := range q.hotFunctions() {
		open := f.hits.where(func(h *hit) bool { return !h.claimed && isChangeable(h) })
		for _, g := range groupBy(open, func(h *hit) int { return f.blamed[h] + 1 }) {
			const standsOut = 15 // per cent of the function
			if !q.isMaterial(g.cost) || g.hits.percentOf(f.hits) < standsOut {
				break
			}
			if !f.canScatter(g.key - 1) {
				continue
			}
			if v := q.judgeScatter(f, g.hits); v != nil {
				q.report(append(g.hits, q.restOfLines(g.hits, isAtSite)...), *v)
			}
		}
	}
}

// canScatter leaves out the loads whose next address the processor foresees.
func (f *hotFunction) canScatter(inst int) bool {
	m := &f.Insts[inst].Mem
	if !m.Is(disasm.MemRead) || m.Is(disasm.MemPCRelative|disasm.MemStack|disasm.MemString) || m.Base == f.module.Arch().Spec().StackPointer {
		return false
	}
	id := f.loops.LoopAt(inst)
	return id == flow.NoLoop || !slices.ContainsFunc(f.loops.Describe(id).Accesses, func(a loop.Access) bool { return a.Inst == inst && a.Pattern <= loop.Stride })
}

// judgeScatter takes the samples of one load.
func (q *inquiry) judgeScatter(f *hotFunction, all hits) *verdict {
	addresses := q.addressesOf(all)
	if len(addresses) < leastSamples || movesSteadily(addresses) {
		return nil
	}
	bytes := footprint(addresses)
	if bytes < leastScatter {
		return nil
	}
	v := &verdict{kind: HotCode, title: "Scattered loads", culprits: all, advice: remedy{
		general: "Make the data smaller so that it fits a cache, visit it in the order of its addresses, or work out the address some steps ahead and prefetch it.",
	}}
	v.evidence = fmt.Sprintf("The time is at %s. Its addresses are spread in no order over roughly %.0f MB, so it seldom finds its data in a near cache.",
		f.quote(f.dearest(all)), bytes/1e6)
	if data := q.touchedBy(f, all); data.Type != nil {
		v.evidence += fmt.Sprintf(" It reads %s.", data)
	}
	return v
}

// footprint estimates the bytes that some addresses were picked from. It goes by the usual gap between
// neighbours, since the whole range would take a few small tables that lie far apart for one vast one.
func footprint(addresses []addr.Runtime) float64 {
	sorted := slices.Sorted(slices.Values(addresses))
	gaps := make([]addr.Runtime, len(sorted)-1)
	for i := range gaps {
		gaps[i] = sorted[i+1] - sorted[i]
	}
	slices.Sort(gaps)
	// Between points that fall at random, the median gap is ln 2 times the mean one.
	return float64(gaps[len(gaps)/2]) / math.Ln2 * float64(len(sorted))
}

// movesSteadily tells a walk through memory in one direction, which is slow enough for the samples to follow it.
func movesSteadily(addresses []addr.Runtime) bool {
	var rising int
	steps := len(addresses) - 1
	for i := range steps {
		if addresses[i+1] > addresses[i] {
			rising++
		}
	}
	const steady = 75 // per cent of the steps; chance gives 50
	return 100*max(rising, steps-rising) >= steady*steps
}

// addressesOf returns what some samples accessed, in the process that has most of them.
func (q *inquiry) addressesOf(all hits) (most []addr.Runtime) {
	addresses, err := q.DataAddresses()
	if err != nil {
		return nil // the question has ended, which Build sees
	}
	// With many more than this, the gaps would shrink to nothing.
	const enough = 1000
	byProcess := map[int32][]addr.Runtime{}
	for _, sample := range q.samplesOf(all) {
		if pid := q.Threads[q.Samples.Thread[sample]].PID; addresses[sample].Use.Has(profile.Accessed) && len(most) < enough {
			if byProcess[pid] = append(byProcess[pid], addresses[sample].Address); len(byProcess[pid]) > len(most) {
				most = byProcess[pid]
			}
		}
	}
	return most
}
