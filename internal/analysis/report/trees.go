package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Trees gives the callers and callees of one row at a time, for a front end that
// expands them on demand. It is safe for concurrent use.
type Trees struct {
	builder *builder
	merged  []*calltree.Tree // by bucket, on first use; guarded by the mutex of the builder's graphs
}

// Calls is what the stacks say about one row. Each branch is a top: it has no
// frame, and its children are the row's own frames, from which the tree grows.
// The tops of a row that no stack passes through have no children.
type Calls struct {
	// Callers and Callees cover the row's inclusive cost. Under recursion, the callers are those of the innermost call.
	Callers, Callees *calltree.Branch
	// SelfCallers covers only the samples that landed in the row.
	SelfCallers *calltree.Branch
}

// NewTrees prepares the trees for the rows of the report with the same filter and Keys.
// They are of the view's main event, and read no file afterwards.
func NewTrees(v *query.View, options Options) (*Trees, error) {
	options.Graph = &Graph{}
	b, err := newBuilder(v, options, []profile.EventID{v.MainEvent()})
	if err != nil {
		return nil, err
	}
	b.graphs = b.newGraphSteps()
	return &Trees{builder: b, merged: make([]*calltree.Tree, len(b.selection.Buckets))}, nil
}

// Of returns the calls of a row, of which it reads only Who, Where, What and Tags. So with the
// single key Symbol, those of a frame are Of(&Row{Where: Where{Symbol: frame}}).
func (t *Trees) Of(row *Row) Calls {
	graphs := t.builder.graphs
	graphs.mutex.Lock()
	defer graphs.mutex.Unlock()
	tree := t.treeOf(row)
	var through, last, landed []calltree.Cursor
	if where := int32(slices.Index(t.builder.wheres.wheres.Values, row.Where)); where != hidden {
		wanted := []graphRow{{where: where}}
		through, landed = graphs.startsOf(tree, wanted, true)[0], graphs.startsOf(tree, wanted, false)[0]
		accepted := make([]bool, len(graphs.steps))
		for i, step := range graphs.steps {
			accepted[i] = step.where == where || step.self == where
		}
		last = tree.Innermost(accepted)
		// What is inlined in a row is not its caller.
		isInlinedInRow := func(node calltree.NodeID) bool {
			step := graphs.steps[tree.Step(node)]
			return step.frame.Kind == query.Source && step.where != where && tree.Parent(node) != calltree.Root
		}
		for _, cursors := range [...][]calltree.Cursor{last, landed} {
			for i := range cursors {
				for isInlinedInRow(cursors[i].Node) {
					cursors[i].Node = tree.Parent(cursors[i].Node)
				}
			}
		}
	}
	return Calls{
		Callers:     tree.Grow(graphs.frames, calltree.Callers, last),
		Callees:     tree.Grow(graphs.frames, calltree.Callees, through),
		SelfCallers: tree.Grow(graphs.frames, calltree.Callers, landed),
	}
}

func (t *Trees) treeOf(row *Row) *calltree.Tree {
	buckets, groups := t.builder.selection.Buckets, t.builder.groups
	i := slices.IndexFunc(buckets, func(bucket query.Bucket) bool {
		other := groups.describe(bucket.Group)
		return other.Who == row.Who && other.What == row.What && slices.Equal(other.Tags, row.Tags)
	})
	if i < 0 {
		return t.builder.graphs.merger.Build(nil)
	}
	if t.merged[i] == nil {
		t.merged[i] = t.builder.graphs.merger.Build(buckets[i].Stacks)
	}
	return t.merged[i]
}
