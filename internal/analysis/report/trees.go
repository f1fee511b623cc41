package report

import (
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/parallel"
	"github.com/hotlens/hotlens/internal/profile"
)

// Trees gives the callers and callees of one row at a time, for a front end that
// expands them on demand. It is safe for concurrent use.
type Trees struct {
	builder builder
	steps   []step
	frames  []*query.Frame // by step

	mutex  sync.Mutex
	merger *calltree.Builder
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
	t := &Trees{builder: builder{Subject: s, Options: options, moved: make([]bool, len(s.Events))}}
	b := &t.builder
	grouping := b.grouping()
	parallel.Do(
		func() { b.sites = newSites(s, &b.Options) },
		func() { b.selection = s.Select(&b.Filter, []profile.EventID{event}, grouping) },
	)
	perLocation, steps := b.steps()
	t.steps, t.merger, t.merged = steps, calltree.NewBuilder(s, perLocation), make([]*calltree.Tree, len(b.selection.Buckets))
	for _, step := range steps {
		t.frames = append(t.frames, step.frame)
	}
	return t, nil
}

// Of returns the calls of a row, of which it reads only Who, Where and What. So with the
// single key Symbol, those of a frame are Of(&Row{Where: Where{Symbol: frame}}).
func (t *Trees) Of(row *Row) Calls {
	tree := t.treeOf(row)
	var through, landed []calltree.Cursor
	if where := int32(slices.Index(t.builder.sites.wheres.Values, row.Where)); where != hidden {
		b, wanted := t.builder, map[int32]*Row{where: row}
		b.Children = true
		through = b.startsOf(tree, t.steps, wanted)[0].cursors
		b.Children = false
		landed = b.startsOf(tree, t.steps, wanted)[0].cursors
		// What is inlined in a row is not its caller.
		for i := range landed {
			for node := &landed[i].Node; t.frames[tree.Step(*node)].Kind == query.Source && t.steps[tree.Step(*node)].where != where; {
				*node = tree.Parent(*node)
			}
		}
	}
	return Calls{
		Callers:     tree.View(t.frames, calltree.Callers, through),
		Callees:     tree.View(t.frames, calltree.Callees, through),
		SelfCallers: tree.View(t.frames, calltree.Callers, landed),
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
		return t.merger.Build(nil)
	}
	if t.merged[i] == nil {
		t.merged[i] = t.merger.Build(buckets[i].Stacks)
	}
	return t.merged[i]
}
