package listing

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// Loop is a loop of a function. Its costs include those of the loops inside it.
type Loop struct {
	Address addr.ELF // of its header, where each iteration starts
	Depth   int      // 1 for an outermost loop of its machine function
	Parent  *Loop    // nil if there is none, or if that is not listed
	Line    *Line    // of the loop statement, as far as the code shows; nil if unknown

	Self, Blamed, Children Costs
	// IsHot says that it has a share of the function's cost that is worth a look.
	IsHot bool
	// Body is nil for a loop with no cost, which is not analysed.
	Body *Body
	// Estimate is nil too for a loop with others inside it.
	Estimate *Estimate
	// Measured is nil unless branch records show that it ran.
	Measured *branches.Loop
	Rates    []RateValue
}

// Body is what a loop does outside the loops within it. See loop.Description.
type Body struct {
	Instructions int
	VectorBits   int // 0 for scalar code
	Scalable     bool
	Accesses     []LoopAccess
	IsTooLarge   bool // for its accesses to be analysed

	Spills, Reloads, Calls, SystemCalls, Divisions, Atomics int
}

// LoopAccess is a load or a store, and how its address moves from one iteration to the next.
type LoopAccess struct {
	Address addr.ELF
	Pattern loop.Pattern
	Stride  int64 // in bytes, with loop.Stride
}

// Estimate is the least time of an iteration, by the listing's timing model.
type Estimate struct {
	*loop.Estimate
	ChainAddresses []addr.ELF // of Chain.Links
}

// ShowsChain reports whether the chain is worth drawing: nearly every loop has a counter that forms one.
func (e *Estimate) ShowsChain() bool {
	return len(e.Chain.Links) > 0 && !e.Unbounded && (!e.Chain.OnlyCounts || e.Chain.ThroughMemory)
}

// placeLoops lists the loops of a host that lie in the listed code, and gives each instruction its innermost.
// It puts their entries in placed, which has a place for each loop of the host.
func (b *functionBuilder) placeLoops(h *host, placed []*Loop) {
	for n := range h.Loops {
		from := &h.Loops[n]
		var parent *Loop
		if from.Parent != flow.NoLoop {
			parent = placed[from.Parent]
		}
		// The first instruction of a loop may come from an inlined function that is only a part of it.
		closes := func(latch int32) bool {
			return int(latch) >= len(h.Graph.Blocks) || h.listed[h.Graph.Blocks[latch].End-1] >= 0
		}
		header := h.listed[h.Header(n)]
		if header < 0 || !slices.ContainsFunc(from.Latches, closes) {
			continue
		}
		placed[n] = &Loop{Address: b.Instructions[header].Address, Depth: from.Depth, Parent: parent}
		b.Loops = append(b.Loops, placed[n])
		var own []int
		for _, block := range from.Blocks {
			for i := h.Graph.Blocks[block].First; i < h.Graph.Blocks[block].End; i++ {
				if at := h.listed[i]; at >= 0 {
					b.Instructions[at].Loop = placed[n]
					own = append(own, at)
				}
			}
		}
		placed[n].Line = b.lineOfLoop(own)
	}
}

// lineOfLoop takes the deepest inlined function that holds all of some instructions, and
// there the first line with a conditional jump. That is the for or while, whose test is such a jump.
func (b *functionBuilder) lineOfLoop(instructions []int) *Line {
	var common []Frame // outermost last, as in a chain
	hasLine := func(at int) bool {
		return len(b.Instructions[at].Frames) > 0 && b.Instructions[at].Frames[0].Line.Number > 0
	}
	instructions = slices.DeleteFunc(instructions, func(at int) bool { return !hasLine(at) || b.decoded[at].Op == disasm.OpNop })
	for n, at := range instructions {
		frames := b.Instructions[at].Frames
		if n == 0 {
			common = frames
		}
		depth := 1
		for depth < min(len(common), len(frames)) && common[len(common)-depth] == frames[len(frames)-depth] {
			depth++
		}
		common = common[len(common)-depth:]
	}
	var first *Line
	firstIsTest := false
	for _, at := range instructions {
		frames := b.Instructions[at].Frames
		line, isTest := frames[len(frames)-len(common)].Line, b.decoded[at].Flow == disasm.FlowBranch
		if line.Number > 0 && (first == nil || isTest && !firstIsTest || isTest == firstIsTest && line.Number < first.Number) {
			first, firstIsTest = line, isTest
		}
	}
	return first
}

// chargeLoops adds up the cost of each loop, and puts the loops in the order of the listing, each before those inside it.
func (b *functionBuilder) chargeLoops() {
	if len(b.Loops) == 0 {
		return
	}
	for i := range b.Instructions {
		if in := &b.Instructions[i]; in.Self != nil || in.Blamed != nil {
			for l := in.Loop; l != nil; l = l.Parent {
				l.Self.add(in.Self)
				l.Blamed.add(in.Blamed)
			}
		}
	}
	var each once
	for _, visit := range b.target.visits {
		each.reset()
		for _, stop := range visit.stops {
			if i := b.indexOf(stop.address); i >= 0 {
				for l := b.Instructions[i].Loop; l != nil; l = l.Parent {
					each.add(&l.Children, visit.costs)
				}
			}
		}
	}
	inner := map[*Loop][]*Loop{}
	slices.SortFunc(b.Loops, func(x, y *Loop) int { return cmp.Compare(b.indexOf(x.Address), b.indexOf(y.Address)) })
	for _, l := range b.Loops {
		l.IsHot = b.isHot(l.Children, b.Children) || b.isHot(l.Blamed, b.Blamed)
		inner[l.Parent] = append(inner[l.Parent], l)
	}
	b.Loops = b.Loops[:0]
	var list func(parent *Loop)
	list = func(parent *Loop) {
		for _, l := range inner[parent] {
			b.Loops = append(b.Loops, l)
			list(l)
		}
	}
	list(nil)
}

// maxDescribedDepth bounds the work on a nest, since each loop is analysed with all that it holds. Innermost loops always are.
const maxDescribedDepth = 16

// describeLoops analyses those of a host's loops that have any cost.
func (b *functionBuilder) describeLoops(h *host, placed []*Loop) {
	for n, l := range placed {
		if l == nil || l.Children == nil && l.Blamed == nil || l.Depth > maxDescribedDepth && h.Loops[n].HasInner {
			continue
		}
		if b.listing.options.Brief && !l.IsHot {
			continue
		}
		d := h.Describe(n)
		l.Body = &Body{
			Instructions: d.Instructions, VectorBits: d.VectorBits, Scalable: d.Scalable, Spills: len(d.Spills), Reloads: len(d.Reloads),
			Calls: len(d.Calls), SystemCalls: len(d.SystemCalls), Divisions: len(d.Divisions), Atomics: len(d.Atomics), IsTooLarge: d.IsTooLarge,
		}
		for _, access := range d.Accesses {
			l.Body.Accesses = append(l.Body.Accesses, LoopAccess{h.Graph.Insts[access.Inst].Addr, access.Pattern, access.Stride})
		}
		if h.Loops[n].HasInner || b.listing.model == nil {
			continue
		}
		estimate := h.Estimate(n, b.listing.model, b.pathSamples(h, n))
		if estimate == nil {
			continue
		}
		l.Estimate = &Estimate{Estimate: estimate}
		for _, link := range estimate.Chain.Links {
			l.Estimate.ChainAddresses = append(l.Estimate.ChainAddresses, h.Graph.Insts[link.Inst].Addr)
			if at := h.listed[link.Inst]; at >= 0 && l.Estimate.ShowsChain() {
				b.notes(at).Link = &Link{Cycles: link.Latency}
			}
		}
	}
}

// pathSamples returns the samples by which a loop's hottest path is chosen. Those in its callees count too.
func (b *functionBuilder) pathSamples(h *host, n int) []uint64 {
	for _, block := range h.Loops[n].Blocks {
		for i := h.Graph.Blocks[block].First; i < h.Graph.Blocks[block].End; i++ {
			if at := h.listed[i]; at >= 0 {
				h.samples[i] = b.Instructions[at].Heat().At(0).Samples
			}
		}
	}
	return h.samples
}
