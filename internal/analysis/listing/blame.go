package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// landing is some of the samples at one address.
type landing struct {
	address addr.ELF
	costs   Costs
	isLate  bool // they are blamed on the instruction before
}

// gatherLandings finds the samples of each machine function that has listed code. For an inlined function
// that is more than its own samples, since one that lands just after its code was caused by that code.
func (l *Listing) gatherLandings(g *gatherer) {
	v := l.view
	l.landings = map[*query.Frame][]landing{}
	for _, t := range l.targets {
		for _, host := range t.hosts() {
			l.landings[host] = nil
		}
	}
	// A bucket's Group is 1 if its samples are exact. Nearly every recording has only one kind.
	const exactGroup = 1
	selection, allExact := g.selection, v.Filter.Skid == query.SkidOff
	if v.Filter.Skid == query.SkidAuto && l.hasSample(true) {
		if allExact = !l.hasSample(false); !allExact {
			selection = v.AnyLanding().Select(l.events, &query.Grouping{BySample: func(sample int) uint64 {
				if v.Samples.Exact[sample] {
					return exactGroup
				}
				return 0
			}})
		}
	}
	var costs memory.Arena[profile.Cost]
	for _, bucket := range selection.Buckets {
		column := slices.Index(l.events, bucket.Event)
		for location, cost := range g.selfCosts(bucket) {
			place := g.places[location]
			if cost.IsZero() || place.Symbol == object.NoSymbol || g.onlyShown && !v.Shows(profile.LocationID(location)) {
				continue
			}
			host := v.SymbolFrame(place.Module, place.Function())
			if ofHost, isListed := l.landings[host]; isListed {
				landed := landing{place.Address, costs.Make(len(l.events)), !allExact && bucket.Group != exactGroup}
				landed.costs[column] = cost
				l.landings[host] = append(ofHost, landed)
				l.MovesCode = l.MovesCode || landed.isLate
			}
		}
	}
}

// hasSample reports whether the listed events have a sample that is exact, or one that is not.
func (l *Listing) hasSample(exact bool) bool {
	samples := &l.view.Samples
	for i, isExact := range samples.Exact {
		if isExact == exact && slices.Contains(l.events, samples.Event[i]) {
			return true
		}
	}
	return false
}

// hosts returns the machine functions that hold a target's code.
func (t *target) hosts() []*query.Frame {
	if t.copies == nil {
		return []*query.Frame{t.frame}
	}
	var hosts []*query.Frame
	for _, c := range t.copies { // They are sorted by host.
		if c.ranges != nil && (hosts == nil || hosts[len(hosts)-1] != c.site.host) {
			hosts = append(hosts, c.site.host)
		}
	}
	return hosts
}

// host is a machine function of which some or all is listed.
type host struct {
	*loop.Function
	listed  []int    // for each of its instructions, the position in the listing, or -1
	samples []uint64 // for each, those of the first event that it is blamed for
}

// readHost returns nil if the function's code is not at hand.
func (b *functionBuilder) readHost(frame *query.Frame, wantsLoops bool) *host {
	h := &host{}
	if b.target.copies == nil {
		h = &b.onlyHost
		input := query.LoopInput(b.module, b.inAddressOrder(), b.Address)
		input.Spare, input.OnlyBlame = h.Function, !wantsLoops
		h.Function = loop.Find(input)
	} else if frame.Symbol != object.NoSymbol {
		var executed []addr.ELF
		for _, landed := range b.listing.landings[frame] {
			executed = append(executed, landed.address)
		}
		slices.Sort(executed)
		h.Function = query.DecodeLoops(b.module, frame.Symbol, executed)
	}
	if h.Function == nil {
		return nil
	}
	h.listed, h.samples = zeroed(h.listed, len(h.Graph.Insts)), zeroed(h.samples, len(h.Graph.Insts))
	next := 0
	for i := range h.listed {
		at := h.Graph.Insts[i].Addr
		if next < 0 || next >= len(b.decoded) || b.decoded[next].Addr != at {
			next = b.indexOf(at)
		}
		h.listed[i] = next
		next++
	}
	return h
}

// zeroed returns n zeros, in the memory of old if that is enough.
func zeroed[T any](old []T, n int) []T {
	old = slices.Grow(old[:0], n)[:n]
	clear(old)
	return old
}

// inAddressOrder returns the decoded instructions, with a cold part first if it lies before its function.
func (b *functionBuilder) inAddressOrder() []disasm.Inst {
	if slices.IsSortedFunc(b.runs, func(x, y run) int { return x.first - y.first }) {
		return b.decoded
	}
	b.sorted = slices.Grow(b.sorted[:0], len(b.decoded))
	for _, r := range b.runs {
		b.sorted = append(b.sorted, b.decoded[r.first:r.end]...)
	}
	return b.sorted
}

// blame charges each of a host's samples to the instruction that it waited for.
func (b *functionBuilder) blame(h *host, landings []landing) {
	holding := func(address addr.ELF) (inst int, isStart bool) {
		if inst, isStart = h.Graph.Find(address); !isStart {
			inst--
		}
		return inst, isStart
	}
	blockSamples := make([]uint64, len(h.Graph.Blocks))
	for _, landed := range landings {
		if inst, _ := holding(landed.address); inst >= 0 {
			blockSamples[h.Graph.BlockOf(inst)] += landed.costs.At(0).Samples
		}
	}
	for _, landed := range landings {
		inst, isStart := holding(landed.address)
		if inst < 0 {
			continue
		}
		// An address inside an instruction is a call, to which a filter gave the cost of its callee.
		if isStart && landed.isLate {
			inst = h.Blame(inst, blockSamples)
		}
		b.addBlame(h, inst, landed.costs)
	}
}

func (b *functionBuilder) addBlame(h *host, inst int, costs Costs) {
	h.samples[inst] += costs.At(0).Samples
	if h.listed[inst] < 0 {
		return
	}
	instruction := &b.Instructions[h.listed[inst]]
	instruction.Blamed.add(costs)
	b.Blamed.add(costs)
	var each once
	for depth, frame := range instruction.Frames {
		if depth == 0 {
			frame.Line.Blamed.add(costs)
		} else {
			each.add(&frame.Line.BlamedInlined, costs)
		}
	}
}

// Heat is what makes an instruction hot: the cost that it is blamed for, and that of the calls that it makes.
func (i *Instruction) Heat() Costs {
	if slices.Equal(i.Children, i.Self) {
		return i.Blamed
	}
	heat := slices.Clone(i.Children)
	for column := range heat {
		// Under recursion a sample counts once in Children, and may be in Self too.
		heat[column].Samples -= min(heat[column].Samples, i.Self.At(column).Samples)
		heat[column].Period -= min(heat[column].Period, i.Self.At(column).Period)
	}
	heat.add(i.Blamed)
	return heat
}
