package diff

import (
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
	// Frame is one of the frames that it stands for: of the later recording, if that has any.
	Frame    *query.Frame
	Children []*Node // by name
}

// Tree merges the stacks of the first event. Paths below a share of both totals
// are left out, though they count for their callers. options.Keys is not used.
func (p *Pair) Tree(options Options, leastShare float64) (*Tree, error) {
	event, warnings, err := p.oneEvent(&options.Filter)
	if err != nil {
		return nil, err
	}
	m := &merger{event: event, leastShare: leastShare}
	var identities query.Interner[Identity]
	var steps [2]*query.PerLocation[int32]
	for _, side := range [...]int{after, before} {
		known := map[*query.Frame]int32{}
		steps[side] = query.Number(p.sides[side].Frames(options.Inlined), func(frame *query.Frame) int32 {
			if _, ok := known[frame]; !ok {
				if known[frame] = identities.ID(p.Identify(frame)); int(known[frame]) == len(m.frames) {
					name, _ := p.binaries().frameName(frame)
					m.frames, m.names = append(m.frames, frame), append(m.names, name)
				}
			}
			return known[frame]
		})
	}
	parallel.Each(len(p.sides), func(_, side int) {
		s := p.sides[side].Subject
		stacks, builder := chosenStacks(s, event.ids[side], &options), calltree.NewBuilder(s, steps[side])
		m.trees[side] = builder.Build(stacks)
		if m.squared[side] = m.trees[side]; event.spreads[side].squared != nil {
			squares := make([]profile.Cost, len(s.Stacks))
			for _, w := range chosenStacks(event.spreads[side].squared, event.ids[side], &options) {
				squares[w.Stack] = w.Cost
			}
			for i := range stacks {
				stacks[i].Cost = squares[stacks[i].Stack]
			}
			m.squared[side] = builder.Build(stacks) // the same stacks in the same order give the same nodes
		}
	})
	return &Tree{Event: event, Root: m.merge(), Warnings: warnings}, nil
}

func chosenStacks(s *query.Subject, event profile.EventID, options *Options) []query.Weighted {
	buckets := s.Select(&options.Filter, []profile.EventID{event}, nil).Buckets
	if len(buckets) == 0 {
		return nil
	}
	return calltree.KeepLanded(s, &options.Filter, options.Inlined, buckets[0].Stacks)
}

type merger struct {
	event          *Event
	leastShare     float64
	trees, squared [2]*calltree.Tree
	frames         []*query.Frame // by step
	names          []string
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
					byStep[step] = &route{Node: &Node{Name: m.names[step], Frame: m.frames[step]}}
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
