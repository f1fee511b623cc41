package report

import (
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
}

// step is an edge of the trees: a frame, and the rows that it counts for.
type step struct {
	frame *query.Frame
	where int32 // charged with all that passes through
	self  int32 // charged with what ends here
}

// graphSteps is what it takes to merge stacks into trees, and to read those.
type graphSteps struct {
	merger *calltree.Builder
	steps  []step
	frames []*query.Frame // by step
}

func (b *builder) newGraphSteps() *graphSteps {
	var steps query.Interner[step]
	perLocation := query.NewPerLocation[int32](len(b.Locations))
	var list []int32
	for location := range profile.LocationID(len(b.Locations)) {
		all, ids := b.sites.all.At(location), b.sites.ids.At(location)
		list = list[:0]
		for i := 1; i < len(all); i++ {
			next := step{all[i].frame, ids[i], hidden}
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
	return &graphSteps{calltree.NewBuilder(b.Subject, perLocation), steps.Values, frames}
}

func (b *builder) attachGraphs(event profile.EventID, rows map[rowKey]*Row) {
	least := b.Graph.Threshold / 100 * float64(b.selection.Totals[event].Period)
	keep := func(child, parent profile.Cost) bool {
		if b.Graph.Relative {
			return float64(child.Period) >= b.Graph.Threshold/100*float64(parent.Period)
		}
		return float64(child.Period) >= least
	}
	wanted := map[uint64]map[int32]*Row{}
	for key, row := range rows {
		cost := row.Self[0]
		if b.Children {
			cost = row.Children[0]
		}
		if !cost.IsZero() && keep(cost, cost) {
			if wanted[key.group] == nil {
				wanted[key.group] = map[int32]*Row{}
			}
			wanted[key.group][key.where] = row
		}
	}

	if b.graphs == nil {
		b.graphs = b.newGraphSteps()
	}
	for _, bucket := range b.buckets[event] {
		if wanted[bucket.Group] == nil {
			continue
		}
		tree := b.graphs.merger.Build(bucket.Stacks)
		starts := b.startsOf(tree, wanted[bucket.Group], b.Children)
		parallel.Each(len(starts), func(_, i int) {
			starts[i].row.Graph = b.view(tree, b.graphs.frames, starts[i].cursors).Expand(keep)
		})
	}
}

func (b *builder) view(tree *calltree.Tree, frames []*query.Frame, cursors []calltree.Cursor) *calltree.Branch {
	switch {
	case b.Graph.FromCallee:
		return tree.View(frames, calltree.Callers, cursors)
	case b.Children:
		return tree.View(frames, calltree.Callees, cursors)
	}
	return tree.Only(cursors).TopDown(frames)
}

type graphStart struct {
	row     *Row
	cursors []calltree.Cursor
}

// startsOf finds the nodes that make up each wanted row's cost. Under recursion
// only the outermost call counts, since it covers the others.
func (b *builder) startsOf(tree *calltree.Tree, wanted map[int32]*Row, inclusive bool) []graphStart {
	steps, starts := b.graphs.steps, make([]graphStart, 0, len(wanted))
	// Both are by Where + 1, so that hidden has a place.
	startOf, onPath := make([]*graphStart, len(b.sites.wheres.Values)+1), make([]int32, len(b.sites.wheres.Values)+1)
	for where, row := range wanted {
		starts = append(starts, graphStart{row: row})
		startOf[where+1] = &starts[len(starts)-1]
	}
	add := func(where int32, cursor calltree.Cursor) {
		if start := startOf[where+1]; start != nil && !cursor.Cost.IsZero() {
			start.cursors = append(start.cursors, cursor)
		}
	}
	if !inclusive {
		for node := calltree.NodeID(1); int(node) < tree.Len(); node++ {
			add(steps[tree.Step(node)].self, calltree.Cursor{Node: node, Cost: tree.Self[node]})
		}
		return starts
	}
	enter := func(where int32, node calltree.NodeID) {
		if onPath[where+1]++; onPath[where+1] == 1 {
			add(where, calltree.Cursor{Node: node, Cost: tree.Total[node]})
		}
	}
	tree.Walk(func(node calltree.NodeID) {
		enter(steps[tree.Step(node)].where, node)
		enter(steps[tree.Step(node)].self, node)
	}, func(node calltree.NodeID) {
		onPath[steps[tree.Step(node)].where+1]--
		onPath[steps[tree.Step(node)].self+1]--
	})
	return starts
}
