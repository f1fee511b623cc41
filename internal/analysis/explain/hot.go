package explain

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// hotFunction is a machine function with enough samples to be worth decoding.
type hotFunction struct {
	*code
	hits    hits
	blamed  map[*hit]int // the instruction that the samples are due to
	samples []uint64     // by instruction, likewise
}

// at returns those of some samples that are due to one of some instructions.
func (f *hotFunction) at(all hits, insts []int) hits {
	return all.where(func(h *hit) bool { return slices.Contains(insts, f.blamed[h]) })
}

// dearest returns the instruction that most of some samples are due to.
func (f *hotFunction) dearest(all hits) int {
	return groupBy(all, func(h *hit) int { return f.blamed[h] + 1 })[0].key - 1
}

// isWorthALook is weaker than isMaterial, since several copies of one inlined loop can add up to a finding.
func (q *inquiry) isWorthALook(all hits) bool {
	cost := all.cost()
	return cost.Samples >= leastSamples/2 && query.Percent(cost.Period, q.examined.Period) >= leastPercent/3
}

// hotFunctions returns the functions whose instructions are worth a look, the dearest first.
// It moves their samples to the instructions that are to blame, and so perhaps to other lines.
func (q *inquiry) hotFunctions() []*hotFunction {
	if q.hot != nil {
		return q.hot
	}
	q.hot = []*hotFunction{}
	hasSkid := q.hasSkid()
	inUser := q.hits.where(func(h *hit) bool { return !h.claimed && !h.leaf.Module.InKernel && h.library == nil })
	for _, g := range groupBy(inUser, func(h *hit) codeKey { return codeKeyOf(h.leaf.Place) }) {
		if !q.isWorthALook(g.hits) || q.Err() != nil {
			continue
		}
		if c := q.codeAt(g.hits[0].leaf.Place); c != nil {
			q.hot = append(q.hot, q.blame(c, g.hits, hasSkid))
		}
	}
	return q.hot
}

func (q *inquiry) blame(c *code, landed hits, hasSkid bool) *hotFunction {
	f := &hotFunction{code: c, blamed: map[*hit]int{}, samples: make([]uint64, len(c.Insts))}
	f.hits = landed.where(func(h *hit) bool { return c.indexOf(h.leaf.Address) >= 0 })
	byBlock := make([]uint64, len(c.Blocks))
	for _, h := range f.hits {
		byBlock[c.BlockOf(c.indexOf(h.leaf.Address))] += h.cost.Samples
	}
	locations := map[int]*location{}
	for _, h := range f.hits {
		i := c.indexOf(h.leaf.Address)
		if hasSkid {
			i = c.loops.Blame(i, byBlock)
		}
		if locations[i] == nil {
			locations[i] = q.locate(c, i)
		}
		q.stacks.read(h, locations[i])
		f.blamed[h] = i
		f.samples[i] += h.cost.Samples
	}
	return f
}

// locate describes an instruction. LLVM gives no line to one that it has merged from several, and such
// an instruction takes that of the first in its block that uses its result.
func (q *inquiry) locate(c *code, i int) *location {
	at := q.stacks.describe(c.placeOf(i))
	if at.frames[0].line > 0 || at.frames[0].file == "" {
		return at
	}
	for user := i + 1; user < c.Blocks[c.BlockOf(i)].End; user++ {
		if c.Insts[user].Reads&c.Insts[i].Writes == 0 {
			continue
		}
		if borrowed := q.stacks.describeAs(at.Place, c.placeOf(user)); borrowed.frames[0].line > 0 {
			return borrowed
		}
	}
	return at
}

// hasSkid reports whether samples land after the instruction that they are due to.
func (q *inquiry) hasSkid() bool {
	if q.Filter.Skid != query.SkidAuto {
		return q.Filter.Skid == query.SkidOn
	}
	if !slices.Contains(q.Samples.Exact, true) {
		return true
	}
	var exact, all uint64
	q.EachOf(q.event, func(sample int, cost profile.Cost) {
		all += cost.Period
		if q.Samples.Exact[sample] {
			exact += cost.Period
		}
	})
	return query.Percent(exact, all) < majority
}

// hotLoop is a loop with the samples of its own blocks, leaving out inner loops and callees.
type hotLoop struct {
	*hotFunction
	loop.Description
	id       int
	hits     hits
	estimate *loop.Estimate // nil unless it is innermost
}

// hotLoops returns the loops that the user can change and that no finding has claimed.
func (q *inquiry) hotLoops() []*hotLoop {
	if q.loops == nil {
		q.loops = []*hotLoop{}
		for _, f := range q.hotFunctions() {
			q.loops = append(q.loops, q.loopsOf(f)...)
		}
	}
	var open []*hotLoop
	for _, l := range q.loops {
		if l.hits.where(func(h *hit) bool { return h.claimed }).percentOf(l.hits) < majority {
			open = append(open, l)
		}
	}
	return open
}

func (q *inquiry) loopsOf(f *hotFunction) (loops []*hotLoop) {
	for _, g := range groupBy(f.hits, func(h *hit) int { return f.loops.LoopAt(f.blamed[h]) - flow.NoLoop }) {
		if !q.isWorthALook(g.hits) || !slices.ContainsFunc(g.hits, isChangeable) {
			continue
		}
		l := &hotLoop{hotFunction: f, id: g.key + flow.NoLoop, hits: g.hits}
		l.Description = f.loops.Describe(l.id)
		if model := q.modelFor(f.module.Arch().Spec()); model != nil {
			l.estimate = f.loops.Estimate(l.id, model, f.samples)
		}
		loops = append(loops, l)
	}
	return loops
}

// isChangeable reports whether the user's choices shape the instruction that some samples lie in: it
// is compiled from their line, or from a container or an algorithm that the line chose. How a
// library such as zlib walks its tables is nothing that advice can change.
func isChangeable(h *hit) bool {
	if h.site == nil {
		return false
	}
	return isAtSite(h) || names{"std::*", "core::*", "alloc::*", "container/*"}.has(h.callee.plain)
}

func (q *inquiry) modelFor(a *arch.Arch) *timing.Model {
	if q.model == nil || q.model.Arch != a {
		q.model, _ = timing.Load(timing.Choose(a, q.Header.CPUID, q.Header.CPUName).Name) // nil for an architecture with none
	}
	return q.model
}

// blamedOn returns the loop's samples at some instructions, and their share of all its samples.
func (l *hotLoop) blamedOn(insts []int) (hits, float64) {
	some := l.at(l.hits, insts)
	return some, some.percentOf(l.hits)
}

// accesses returns the instructions of the loop's loads and stores that a test accepts.
func (l *hotLoop) accesses(accept func(loop.Access) bool) (insts []int) {
	for _, access := range l.Accesses {
		if accept(access) && !l.Insts[access.Inst].Mem.Is(disasm.MemPrefetch) {
			insts = append(insts, access.Inst)
		}
	}
	return insts
}

// accessAt returns what an instruction of the loop accesses. Without an access, its pattern is Fixed.
func (l *hotLoop) accessAt(inst int) loop.Access {
	if i := slices.IndexFunc(l.Accesses, func(a loop.Access) bool { return a.Inst == inst }); i >= 0 {
		return l.Accesses[i]
	}
	return loop.Access{Inst: inst}
}

// path returns the instructions of an iteration in the order in which they run: of the hottest, if there are several.
func (l *hotLoop) path() []int {
	if l.estimate != nil {
		return l.estimate.Path
	}
	return l.instructionsOf(l.loops.Loops[l.id].Blocks)
}

// changing returns the registers that the loop's path writes.
func (l *hotLoop) changing() (written disasm.RegSet) {
	for _, i := range l.path() {
		written |= l.Insts[i].Writes
	}
	return written
}

// suspicion is what a kind has to say about some instructions.
type suspicion struct {
	hits hits
	verdict
}

// reportByLine joins the suspicions whose culprits have the same line, as the copies of an inlined
// function do, and reports those that are then material. The dearest copy speaks for all.
func (q *inquiry) reportByLine(all []suspicion) {
	slices.SortStableFunc(all, func(a, b suspicion) int { return cmp.Compare(b.hits.cost().Period, a.hits.cost().Period) })
	var joined []suspicion
	lineAt := func(s suspicion) *line { return lineOf(dearestLine(s.culprits)[0].site) }
	for _, s := range all {
		s.hits = s.hits.where(func(h *hit) bool { return !h.claimed })
		if i := slices.IndexFunc(joined, func(other suspicion) bool { return lineAt(other) == lineAt(s) }); i >= 0 {
			joined[i].hits, joined[i].culprits = slices.Concat(joined[i].hits, s.hits), slices.Concat(joined[i].culprits, s.culprits)
		} else {
			joined = append(joined, s)
		}
	}
	for _, s := range joined {
		if open := s.hits.open(); q.isMaterial(open.cost()) {
			q.report(open, s.verdict)
		}
	}
}

// examineLoops asks a kind about each open loop. judge returns nil for a loop that does not have its cause.
func (q *inquiry) examineLoops(judge func(*hotLoop) *verdict) {
	var all []suspicion
	for _, l := range q.hotLoops() {
		if v := judge(l); v != nil {
			all = append(all, suspicion{l.hits, *v})
		}
	}
	q.reportByLine(all)
}
