package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/query"
)

// Tree is the stacks of all runs merged from the outermost frame down.
type Tree struct {
	*Event
	Root     *Node // has no name
	Warnings []string
}

// Node is one path of calls, with the cost of all stacks that start with it.
type Node struct {
	Change
	Name string
	// Identity is equal for the nodes of the same code.
	Identity Identity
	// Frame is one of the frames that it stands for: of the later recording, if that has any.
	Frame    *query.Frame
	Children []*Node // by name
}

// Tree merges the stacks of the first event. Paths below a share of both totals
// are left out, though they count for their callers.
func (p *Pair) Tree(ctx context.Context, filter query.Filter, leastShare float64) (*Tree, error) {
	event, warnings, err := p.oneEvent(ctx, filter)
	if err != nil {
		return nil, err
	}
	m := &merger{event: event, leastShare: leastShare, trees: make([]runTree, len(p.runs))}
	steps := make([]*query.PerLocation[int32], len(p.runs))
	var identities query.Interner[Identity]
	for run := range slices.Backward(p.runs) {
		known := map[*query.Frame]int32{}
		steps[run] = query.Number(event.runs[run].view.Frames(), func(frame *query.Frame) int32 {
			if step, ok := known[frame]; ok {
				return step
			}
			identity := p.Identify(frame)
			known[frame] = identities.ID(identity)
			if isNew := int(known[frame]) == len(m.steps); isNew {
				name, _ := p.binaries().frameName(frame)
				m.steps = append(m.steps, Node{Name: name, Identity: identity, Frame: frame})
			}
			return known[frame]
		})
	}
	parallel.Each(len(p.runs), func(_, run int) { m.trees[run] = newRunTree(event.runs[run], steps[run]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &Tree{Event: event, Root: m.merge(), Warnings: warnings}, nil
}

// runTree is the call tree of one run. The same stacks in the same order give the same nodes, so both have the same ids.
type runTree struct{ costs, squares *calltree.Tree }

func newRunTree(r *eventRun, steps *query.PerLocation[int32]) runTree {
	stacks, builder := r.stacks(), calltree.NewBuilder(r.view, steps)
	tree := builder.Build(stacks.costs)
	if r.squared == nil {
		return runTree{tree, tree}
	}
	return runTree{tree, builder.Build(stacks.squares)}
}

type merger struct {
	event      *Event
	leastShare float64
	trees      []runTree
	steps      []Node // what a node of each step starts as
}

// route is a merged node, and the node that it stands for in each run that has one.
type route struct {
	*Node
	sources []runNode
}

type runNode struct {
	run  int
	node calltree.NodeID
}

func (m *merger) merge() *Node {
	root := &route{Node: &Node{}}
	for run := range m.trees {
		m.charge(root, runNode{run, calltree.Root})
	}
	m.event.settle(&root.Change)
	isWide := func(part, whole Amount) bool { return !part.IsZero() && part.Period >= m.leastShare*whole.Period }
	var family []*Change
	for pending := []*route{root}; len(pending) > 0; {
		parent := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, child := range m.children(parent) {
			m.event.settle(&child.Change)
			if isWide(child.Before, root.Before) || isWide(child.After, root.After) {
				parent.Children = append(parent.Children, child.Node)
				pending = append(pending, child)
				family = append(family, &child.Change)
			}
		}
	}
	m.event.judge(m.event.risk(), family...)
	root.Change = m.event.Shown // the same samples, so that there is one verdict on them
	return root.Node
}

func (m *merger) children(parent *route) []*route {
	var children []*route
	byStep := map[int32]*route{}
	for _, source := range parent.sources {
		tree := m.trees[source.run].costs
		for _, child := range tree.Children(source.node) {
			step := tree.Step(child)
			if byStep[step] == nil {
				node := m.steps[step]
				byStep[step] = &route{Node: &node}
				children = append(children, byStep[step])
			}
			m.charge(byStep[step], runNode{source.run, child})
		}
	}
	slices.SortStableFunc(children, func(a, b *route) int { return strings.Compare(a.Name, b.Name) })
	return children
}

func (m *merger) charge(to *route, from runNode) {
	tree := m.trees[from.run]
	to.sources = append(to.sources, from)
	m.event.add(&to.Change, from.run, m.event.runs[from.run].tally(tree.costs.Total[from.node], tree.squares.Total[from.node]))
}
