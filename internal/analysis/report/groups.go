package report

import (
	"slices"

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
	moved   []bool  // by event: see Table.MovesData
}

const (
	cpuShift  = 24
	whatShift = cpuShift + 16
)

func newGroups(v *query.View, options *Options) (*groups, error) {
	g := newUntaggedGroups(v, options)
	var err error
	if g.tagger, err = newTagger(v, options); g.tagger == nil {
		return g, err
	}
	untagged := g.BySample
	if untagged == nil {
		untagged = func(int) uint64 { return 0 }
	}
	g.BySample = func(i int) uint64 { return g.tagger.number(untagged(i), i) << cpuShift }
	return g, nil
}

func newUntaggedGroups(v *query.View, options *Options) *groups {
	keys := options.Keys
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
	var touches *query.Touches
	var whatOfTouch []uint64
	if keys.NeedTypes() {
		touches = v.Touches()
		whatOfTouch = g.numberWhats(touches, options, v.CacheLine())
	}
	samples, byCPU := &v.Samples, keys.Has(CPU)
	if !byCPU && touches == nil {
		return g
	}
	g.BySample = func(i int) (group uint64) {
		if byCPU {
			group |= uint64(uint16(samples.CPU[i])) << cpuShift
		}
		if touches != nil {
			group |= whatOfTouch[touches.Of(i)] << whatShift
			g.moved[samples.Event[i]] = g.moved[samples.Event[i]] || touches.Moves(i)
		}
		return group
	}
	return g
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
