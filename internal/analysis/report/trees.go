package report

import (
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Trees gives the callers and callees of one row at a time, for a front end that
// expands them on demand. It is safe for concurrent use.
type Trees struct {
	builder *builder

	mutex  sync.Mutex
	merged []*calltree.Tree // by bucket, on first use
}

// Calls is what the stacks say about one row. Each branch is the top of a view: it
// has no frame, and its children are the row's own frames, from which the view grows.
// The tops of a row that no stack passes through have no children.
type Calls struct {
	// Callers and Callees cover the row's inclusive cost.
	Callers, Callees *calltree.Branch
	// SelfCallers covers only the samples that landed in the row.
	SelfCallers *calltree.Branch
}

// NewTrees prepares the trees for the rows of the report with the same Keys, Filter
// and Inlined. They are of the first event that the filter chooses and that has samples.
func NewTrees(s *query.Subject, options Options) (*Trees, error) {
	event, _, err := s.OneEvent(&options.Filter)
	if err != nil {
		return nil, err
	}
	options.Graph = &Graph{}
	b := newBuilder(s, options, []profile.EventID{event})
	b.graphs = b.newGraphSteps()
	return &Trees{builder: b, merged: make([]*calltree.Tree, len(b.selection.Buckets))}, nil
}

// Of returns the calls of a row, of which it reads only Who, Where and What. So with the
// single key Symbol, those of a frame are Of(&Row{Where: Where{Symbol: frame}}).
func (t *Trees) Of(row *Row) Calls {
	tree, steps, frames := t.treeOf(row), t.builder.graphs.steps, t.builder.graphs.frames
	var through, landed []calltree.Cursor
	if where := int32(slices.Index(t.builder.sites.wheres.Values, row.Where)); where != hidden {
		wanted := map[int32]*Row{where: row}
		through, landed = t.builder.startsOf(tree, wanted, true)[0].cursors, t.builder.startsOf(tree, wanted, false)[0].cursors
		// What is inlined in a row is not its caller.
		for i := range landed {
			for node := &landed[i].Node; frames[tree.Step(*node)].Kind == query.Source && steps[tree.Step(*node)].where != where; {
				*node = tree.Parent(*node)
			}
		}
	}
	return Calls{
		Callers:     tree.View(frames, calltree.Callers, through),
		Callees:     tree.View(frames, calltree.Callees, through),
		SelfCallers: tree.View(frames, calltree.Callers, landed),
	}
}

func (t *Trees) treeOf(row *Row) *calltree.Tree {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	buckets := t.builder.selection.Buckets
	i := slices.IndexFunc(buckets, func(bucket query.Bucket) bool {
		return t.builder.who(bucket.Group) == row.Who && t.builder.whats.Values[bucket.Group>>whatShift] == row.What
	})
	if i < 0 {
		return t.builder.graphs.merger.Build(nil)
	}
	if t.merged[i] == nil {
		t.merged[i] = t.builder.graphs.merger.Build(buckets[i].Stacks)
	}
	return t.merged[i]
}
