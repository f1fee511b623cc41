package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Tree is the stacks of both recordings merged from the outermost frame down.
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
	event, warnings, err := p.oneEvent(ctx, &filter)
	if err != nil {
		return nil, err
	}
	m := &merger{event: event, leastShare: leastShare}
	var identities query.Interner[Identity]
	var steps [2]*query.PerLocation[int32]
	for _, side := range [...]int{after, before} {
		known := map[*query.Frame]int32{}
		steps[side] = query.Number(event.views[side].Frames(), func(frame *query.Frame) int32 {
			if _, ok := known[frame]; !ok {
				if known[frame] = identities.ID(p.Identify(frame)); int(known[frame]) == len(m.frames) {
					name, _ := p.binaries().frameName(frame)
					m.frames, m.names = append(m.frames, frame), append(m.names, name)
				}
			}
			return known[frame]
		})
	}
	m.identities = identities.Values
	parallel.Each(len(p.sides), func(_, side int) {
		v := event.views[side]
		stacks, builder := chosenStacks(v), calltree.NewBuilder(v, steps[side])
		m.trees[side] = builder.Build(stacks)
		m.squared[side] = m.trees[side]
		if squared := event.squared(side); squared != nil {
			squares := make([]profile.Cost, len(v.Stacks))
			for _, w := range chosenStacks(squared) {
				squares[w.Stack] = w.Cost
			}
			for i := range stacks {
				stacks[i].Cost = squares[stacks[i].Stack]
			}
			m.squared[side] = builder.Build(stacks) // the same stacks in the same order give the same nodes
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &Tree{Event: event, Root: m.merge(), Warnings: warnings}, nil
}

func chosenStacks(v *query.View) []query.Weighted {
	buckets := v.Select([]profile.EventID{v.MainEvent()}, nil).Buckets
	if len(buckets) == 0 {
		return nil
	}
	return buckets[0].Stacks
}

type merger struct {
	event          *Event
	leastShare     float64
	trees, squared [2]*calltree.Tree
	frames         []*query.Frame // by step
	names          []string
	identities     []Identity
}

// route is a node and what it stands for in each tree.
type route struct {
	*Node
	nodes [2][]calltree.NodeID // one, or none
}

func (m *merger) merge() *Node {
	root := &route{Node: &Node{}}
	for side := range m.trees {
		m.charge(root, side, calltree.Root)
	}
	var family []*Change
	for pending := []*route{root}; len(pending) > 0; {
		parent := pending[len(pending)-1]
		pending, family = pending[:len(pending)-1], append(family, &parent.Change)
		for _, child := range m.children(parent) {
			if float64(child.Before.Period) >= m.leastShare*float64(root.Before.Period) && !child.Before.IsZero() ||
				float64(child.After.Period) >= m.leastShare*float64(root.After.Period) && !child.After.IsZero() {
				parent.Children, pending = append(parent.Children, child.Node), append(pending, child)
			}
		}
	}
	judge(family, m.event.typical(), 1-Confidence)
	return root.Node
}

func (m *merger) children(parent *route) []*route {
	var children []*route
	byStep := map[int32]*route{}
	for side, tree := range m.trees {
		for _, node := range parent.nodes[side] {
			for _, child := range tree.Children(node) {
				step := tree.Step(child)
				if byStep[step] == nil {
					byStep[step] = &route{Node: &Node{Name: m.names[step], Identity: m.identities[step], Frame: m.frames[step]}}
					children = append(children, byStep[step])
				}
				m.charge(byStep[step], side, child)
			}
		}
	}
	slices.SortStableFunc(children, func(a, b *route) int { return strings.Compare(a.Name, b.Name) })
	return children
}

func (m *merger) charge(to *route, side int, node calltree.NodeID) {
	cost := m.trees[side].Total[node]
	to.nodes[side] = append(to.nodes[side], node)
	to.add(side, cost, m.event.spreads[side].squares(cost.Period, m.squared[side].Total[node].Period))
}
