package report

import (
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Graph describes the call graph under each row.
//
// From the caller, a row with children shows what it calls, and one without shows
// the stacks that end in it, outermost frame first. From the callee, a row shows
// its callers.
type Graph struct {
	FromCallee bool
	// Threshold is the least percentage of a branch: of the event's total, or with Relative, of its parent.
	Threshold float64
	Relative  bool
	Points    Points
}

// Points says whether a graph tells places within a function apart.
type Points uint8

// The choices. A place with no line is told by its address.
const (
	WholeFunctions Points = iota
	ByLine
	ByAddress
)

// step is an edge of the trees: a frame, and the rows that it counts for.
type step struct {
	frame *query.Frame
	where int32 // charged with all that passes through
	self  int32 // charged with what ends here

	isInferred bool
}

// graphSteps is what it takes to merge stacks into trees, and to read those.
type graphSteps struct {
	steps  []step
	frames []*query.Frame // by step

	mutex  sync.Mutex // guards the rest
	merger *calltree.Builder
	keys   []calltree.StepKeys // by step, for the tree in hand
	known  []bool              // by step: keys has it
}

func (b *builder) newGraphSteps() *graphSteps {
	var steps query.Interner[step]
	perLocation := query.NewPerLocation[int32](len(b.view.Locations))
	var list []int32
	for location := range profile.LocationID(len(b.view.Locations)) {
		all, ids := b.wheres.frames.At(location), b.wheres.ids.At(location)
		list = list[:0]
		for i := 1; i < len(all); i++ {
			next := step{all[i].frame, ids[i], hidden, b.view.Locations[location].IsInferred}
			if i == len(all)-1 {
				next.self = ids[0]
			}
			list = append(list, steps.ID(next))
		}
		perLocation.Set(location, list)
	}
	frames := make([]*query.Frame, len(steps.Values))
	for i := range frames {
		frames[i] = steps.Values[i].frame
	}
	merger := calltree.NewBuilder(b.view, perLocation)
	merger.Outlive() // trees are merged on first use
	return &graphSteps{steps: steps.Values, frames: frames, merger: merger, keys: make([]calltree.StepKeys, len(frames)), known: make([]bool, len(frames))}
}

func (g *graphSteps) isInferred(step int32) bool { return g.steps[step].isInferred }

// pendingGraph is the call graph of a row, before it is worked out. The graphs of a table can be far
// larger than the recording, since each frame of a stack has a row that shows the rest of that stack.
type pendingGraph struct {
	row    int
	expand func() *calltree.Node
}

// EachRow visits the rows in order, each with the top of its call graph for the first event, or with nil.
// The top itself has no frame. Only a few graphs exist at a time. It stops at the first error of visit.
func (t *Table) EachRow(visit func(row int, graph *calltree.Node) error) error {
	next := 0
	visitPlainUpTo := func(end int) (err error) {
		for ; next < end && err == nil; next++ {
			err = visit(next, nil)
		}
		return err
	}
	pending := t.graphs
	err := parallel.Ordered(len(t.graphs), func(_, i int) *calltree.Node { return t.graphs[i].expand() }, func(graph *calltree.Node) error {
		row := pending[0].row
		if err := visitPlainUpTo(row); err != nil {
			return err
		}
		pending, next = pending[1:], row+1
		return visit(row, graph)
	})
	if err != nil {
		return err
	}
	return visitPlainUpTo(len(t.Rows))
}

// planGraphs prepares the graphs of the rows that reach the threshold, if graphs are wanted. Working them out reads no file.
func (b *builder) planGraphs(event profile.EventID, sums *sums, order []int32) (pending []pendingGraph) {
	if b.Graph == nil || !b.view.Events[event].HasStacks {
		return nil
	}
	least := b.Graph.Threshold / 100 * float64(b.selection.Totals[event].Period)
	keep := func(child, parent profile.Cost) bool {
		if b.Graph.Relative {
			return float64(child.Period) >= b.Graph.Threshold/100*float64(parent.Period)
		}
		return float64(child.Period) >= least
	}
	wanted := map[uint64][]graphRow{}
	for row, n := range order {
		if cost := b.leadingCosts(sums, n)[0]; !cost.IsZero() && keep(cost, cost) {
			key := sums.keys[n]
			wanted[key.group] = append(wanted[key.group], graphRow{row, key.where})
		}
	}
	if b.graphs == nil {
		b.graphs = b.newGraphSteps()
	}
	for _, bucket := range b.buckets[event] {
		rows := wanted[bucket.Group]
		merged := sync.OnceValues(func() (*calltree.Tree, [][]calltree.Cursor) {
			b.graphs.mutex.Lock()
			defer b.graphs.mutex.Unlock()
			tree := b.graphs.merger.Build(bucket.Stacks)
			return tree, b.graphs.startsOf(tree, rows, b.Children)
		})
		for i, row := range rows {
			pending = append(pending, pendingGraph{row.row, func() *calltree.Node {
				tree, starts := merged()
				return b.top(tree, starts[i]).CountingInferred(b.graphs.isInferred).Expand(keep)
			}})
		}
	}
	slices.SortFunc(pending, func(x, y pendingGraph) int { return x.row - y.row })
	return pending
}

// graphRow is a row's place in its table, and the id of its Where.
type graphRow struct {
	row   int
	where int32
}

func (b *builder) top(tree *calltree.Tree, starts []calltree.Cursor) *calltree.Branch {
	switch frames := b.graphs.frames; {
	case b.Graph.FromCallee:
		return tree.Grow(frames, calltree.Callers, starts)
	case b.Children:
		return tree.Grow(frames, calltree.Callees, starts)
	default:
		return tree.Only(starts).TopDown(frames)
	}
}

// startsOf returns, for each row, the nodes that make up its inclusive cost, or else its self cost.
func (g *graphSteps) startsOf(tree *calltree.Tree, rows []graphRow, inclusive bool) [][]calltree.Cursor {
	indexes := make(map[int32]int32, len(rows))
	for i, row := range rows {
		indexes[row.where] = int32(i)
	}
	indexOf := func(where int32) int32 {
		if i, isWanted := indexes[where]; isWanted {
			return i
		}
		return calltree.NoKey
	}
	// Many threads make many small trees, so only the steps that this one takes are looked up.
	clear(g.known)
	for node := calltree.NodeID(1); int(node) < tree.Len(); node++ {
		if id := tree.Step(node); !g.known[id] {
			g.known[id] = true
			g.keys[id] = calltree.StepKeys{indexOf(g.steps[id].where), indexOf(g.steps[id].self)}
		}
	}
	if inclusive {
		return tree.Outermost(g.keys, len(rows))
	}
	starts := make([][]calltree.Cursor, len(rows))
	for node := calltree.NodeID(1); int(node) < tree.Len(); node++ {
		if i := g.keys[tree.Step(node)][1]; i != calltree.NoKey && !tree.Self[node].IsZero() {
			starts[i] = append(starts[i], calltree.Cursor{Node: node, Cost: tree.Self[node]})
		}
	}
	return starts
}
