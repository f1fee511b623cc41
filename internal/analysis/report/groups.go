package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Who is the part of a row that comes from the sample itself.
type Who struct {
	Comm     string
	PID, TID int32
	CPU      int16
}

// groups keeps samples apart by the keys that are not about code. A group is one number:
// from its lowest bit, the id of a Who without its CPU, the CPU, and the id of a What.
// With tags, the tagger's number for the last two and the tags takes their place.
type groups struct {
	query.Grouping
	threads query.Interner[Who]
	ranks   []int32 // by the id of a Who
	whats   query.Interner[What]
	tagger  *tagger // nil if no key has tags
	// See Table.MovesData. It is noted for each event as its samples are grouped, unless it holds for all.
	moved    []bool
	movesAll bool
}

const (
	cpuShift  = 24
	whatShift = cpuShift + 16
)

func newGroups(v *query.View, options *Options) (*groups, error) {
	tagger, err := newTagger(v, options)
	if err != nil {
		return nil, err
	}
	g := newThreadGroups(v, options.Keys)
	g.tagger = tagger
	if options.Keys.NeedTypes() {
		g.groupByData(v, options)
	}
	if options.Keys.Has(CPU) {
		rest, cpus := g.sampleBits(), v.Samples.CPU
		g.BySample = func(i int) uint64 { return rest(i) | uint64(uint16(cpus[i]))<<cpuShift }
	}
	if tagger != nil {
		untagged := g.sampleBits()
		g.BySample = func(i int) uint64 { return tagger.number(untagged(i), i) << cpuShift }
	}
	return g, nil
}

// sampleBits returns BySample, or a function that gives no bits.
func (g *groups) sampleBits() func(sample int) uint64 {
	if g.BySample == nil {
		return func(int) uint64 { return 0 }
	}
	return g.BySample
}

func newThreadGroups(v *query.View, keys Keys) *groups {
	g := &groups{moved: make([]bool, len(v.Events))}
	// The id 0 stands for keys that are not asked for.
	g.threads.ID(Who{})
	g.whats.ID(What{})
	g.ByThread = make([]uint64, len(v.Threads))
	for id, thread := range v.Threads {
		var who Who
		if keys.Has(Comm, Thread, ThreadByTID) {
			who.Comm = thread.Name
		}
		if keys.Has(Thread, ThreadByTID) {
			who.TID = thread.TID
		}
		if keys.Has(Process) {
			who.PID = thread.PID
		}
		g.ByThread[id] = uint64(g.threads.ID(who))
	}
	g.ranks = make([]int32, len(g.threads.Values))
	for rank, who := range slices.SortedFunc(slices.Values(g.threads.Values), Who.compare) {
		g.ranks[g.threads.ID(who)] = int32(rank)
	}
	return g
}

// groupByData keeps samples apart by their What.
func (g *groups) groupByData(v *query.View, options *Options) {
	touches := v.Touches()
	whatOfTouch := g.numberWhats(touches, options, v.CacheLine())
	// Tags and branch records are numbered sample by sample, and a filter can give samples other stacks.
	if byStack, movesAll := touches.ByStack(); byStack != nil && g.tagger == nil && options.Branches == NoBranches && !v.IsRewritten() {
		g.ByStack = func(stack profile.StackID) uint64 { return whatOfTouch[byStack[stack]] << whatShift }
		g.movesAll = movesAll
		return
	}
	g.BySample = func(i int) uint64 {
		event := v.Samples.Event[i]
		g.moved[event] = g.moved[event] || touches.Moves(i)
		return whatOfTouch[touches.Of(i)] << whatShift
	}
}

// threadRank orders groups as their Who does, but for the CPU.
func (g *groups) threadRank(group uint64) int32 { return g.ranks[group&(1<<cpuShift-1)] }

// describe returns a row that has only what its group says.
func (g *groups) describe(group uint64) Row {
	row := Row{Who: g.threads.Values[group&(1<<cpuShift-1)]}
	if g.tagger != nil {
		group, row.Tags = g.tagger.split(group >> cpuShift)
	}
	row.CPU = int16(group >> cpuShift)
	row.What = g.whats.Values[group>>whatShift]
	return row
}
