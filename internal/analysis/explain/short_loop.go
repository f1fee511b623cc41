package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// The iterations for each entry from which a remedy gains.
const (
	// With fewer, a vector loop spends its gain on starting and on the remainder.
	leastForVectors = 8
	// With fewer, the processor overlaps the chain of one run with that of the next.
	leastForChains = 16
	// So few places at a time all stay in the cache, and the processor fetches ahead at each.
	leastForStrides = 8
)

// length is what is known of a loop's iterations for each entry, in those of the source if it is unrolled.
type length struct {
	iterations float64 // infinite if nothing limits them
	isCounted  bool    // from constants in the code, and not guessed from the samples
	wayPercent float64 // the time of the code that enters and leaves the loop, beside the loop's own
}

// length counts the iterations if the code has constant bounds. Otherwise it takes every instruction to be
// equally slow, and compares the samples of those that run in each iteration with those that run at each entry.
func (l *hotLoop) length() length {
	const mostCounted = 64
	if count, isKnown := l.loops.MostIterations(l.id, mostCounted); isKnown {
		return length{iterations: float64(count) * l.unrolling(), isCounted: true}
	}
	// An access can miss the cache, and so take any time.
	way := slices.DeleteFunc(l.instructionsOf(l.wayInAndOut()), func(i int) bool {
		in := &l.Insts[i]
		return in.Op == disasm.OpNop || in.Mem.Present() || in.Flow == disasm.FlowCall || l.loops.Form(i).Divides
	})
	onWay := l.at(l.hotFunction.hits, way)
	if onWay.cost().Samples < leastSamples/2 {
		return length{iterations: math.Inf(1)}
	}
	n := length{wayPercent: onWay.percentOf(l.hits)}
	// The way in is mostly done while the run before is finishing, and so has few samples for its length.
	const overlapped = 0.5
	n.iterations = 100 / n.wayPercent * overlapped * float64(len(way)) / float64(len(l.path())) * l.unrolling()
	return n
}

// unrolling returns the elements that an iteration takes from each of its arrays.
func (l *hotLoop) unrolling() float64 {
	var least int64
	for _, a := range l.Accesses {
		if a.Pattern == loop.Stride && a.Spacing > 0 {
			if copies := max(a.Stride, -a.Stride) / a.Spacing; least == 0 || copies < least {
				least = copies
			}
		}
	}
	return float64(max(least, 1))
}

// wayInAndOut returns the blocks that run about once for each entry: the two before the loop, and those just after it.
func (l *hotLoop) wayInAndOut() (way []int32) {
	own := &l.loops.Loops[l.id]
	add := func(blocks []int32) {
		for _, block := range blocks {
			if l.loops.Innermost(block) == own.Parent && !slices.Contains(way, block) {
				way = append(way, block)
			}
		}
	}
	add(l.Blocks[l.BlockOf(l.loops.Header(l.id))].Preds)
	for _, entry := range slices.Clone(way) {
		if guards := l.Blocks[entry].Preds; len(guards) == 1 {
			add(guards)
		}
	}
	for _, block := range own.Blocks {
		add(l.Blocks[block].Succs)
	}
	return way
}

// ifLong takes a verdict whose remedy needs some least number of iterations. If there are fewer, it returns one that says so instead.
func (l *hotLoop) ifLong(v *verdict, least float64) *verdict {
	n := l.length()
	if n.iterations >= least {
		if !l.outweighsSurroundings() {
			return nil
		}
		if !n.isCounted {
			v.caveat = fmt.Sprintf("This pays only if the loop runs %.0f or more iterations each time.", least)
		}
		return v
	}
	short := &verdict{kind: HotCode, title: "Short loop", culprits: v.culprits}
	const gainLittle = " Vectors and partial results gain little in so few."
	if n.isCounted {
		short.evidence = fmt.Sprintf("The loop ends after at most %s each time.", counted(int(n.iterations), "iteration")) + gainLittle
		short.advice.general = "Unroll it, join it with the loop around it, or make a longer loop the inner one."
		return short
	}
	short.title = "Loop that seems short"
	short.evidence = fmt.Sprintf("The few instructions that enter and leave the loop take %.0f%% as long as the loop itself, which suggests few iterations each time.", n.wayPercent) + gainLittle
	short.advice.general = "Count them. If the count is small and always the same, make it a constant and unroll the loop. Otherwise join it with the loop around it, or make a longer loop the inner one."
	return short
}

// outweighsSurroundings reports whether the code around the loop has little time beside it.
// If it has much, the processor overlaps the two, and what the loop alone needs says little.
func (l *hotLoop) outweighsSurroundings() bool {
	parent := l.loops.Loops[l.id].Parent
	around := l.hotFunction.hits.where(func(h *hit) bool { return l.loops.LoopAt(l.blamed[h]) == parent })
	const little = 33 // per cent of the loop's own
	return around.percentOf(l.hits) < little
}
