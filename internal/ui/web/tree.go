package web

import (
	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// treeAnswer serves flame graphs and tree tables alike.
type treeAnswer struct {
	Base   cost    `json:"base"`
	Frames []frame `json:"frames"`
	// Trail leads from the top of the view to the branch asked for, and its last node
	// has the children. It stops early if the rest of the path has no samples.
	Trail []*node `json:"trail"`
	// Touching names the type or field that the samples were narrowed to.
	Touching string `json:"touching,omitempty"`
}

// node has short keys because a flame graph has thousands.
type node struct {
	Frame       int32   `json:"f"` // into Frames; -1 at the top of a view
	Total       cost    `json:"t"`
	Self        cost    `json:"s,omitzero"`
	Omitted     int     `json:"n,omitzero"`
	OmittedCost cost    `json:"r,omitzero"`
	Children    []*node `json:"c,omitempty"`
	// Change is set in a comparison, whose Total is the later cost.
	Change *structured.Change `json:"d,omitempty"`
}

// leastShare of a flame graph is about a pixel wide.
const leastShare = 1.0 / 2000

func detailOf(r *request) calltree.Detail {
	const mostNodes = 8000
	return calltree.Detail{Nodes: r.count("nodes", mostNodes, mostNodes), Share: leastShare, Wide: r.Has("wide")}
}

func directionOf(r *request) calltree.Direction {
	if r.Has("up") {
		return calltree.Callers
	}
	return calltree.Callees
}

// topOf returns the top of the tree that a request names, or nil for a function that no stack passes through.
func (s *Site) topOf(r *request) (*calltree.Calls, *calltree.Branch, error) {
	if err := s.narrowToData(r); err != nil {
		return nil, nil, err
	}
	calls, err := s.recording.Calls(r.ctx, r.filter)
	if err != nil {
		return nil, nil, err
	}
	focus := among(calls.Frames, r.Get("fn"))
	if focus == nil && r.Has("fn") {
		return calls, nil, nil
	}
	return calls, calls.Top(directionOf(r), focus), nil
}

func (s *Site) tree(r *request) (any, error) {
	calls, top, err := s.topOf(r)
	if err != nil {
		return nil, err
	}
	trail := []*calltree.Outline{{}}
	if top != nil {
		trail = top.Follow(r.ctx, each(r.parts("path"), withID), detailOf(r))
	}
	answer := s.newTree(costOf(calls.Event.Total), trail)
	answer.Touching = nameOfData(r.filter.Data)
	return answer, nil
}

func (s *Site) newTree(base cost, trail []*calltree.Outline) treeAnswer {
	var frames query.Interner[*query.Frame]
	var convert func(*calltree.Outline) *node
	convert = func(o *calltree.Outline) *node {
		n := &node{Frame: -1, Total: costOf(o.Total), Self: costOf(o.Self), Omitted: o.Omitted, OmittedCost: costOf(o.OmittedCost), Children: each(o.Children, convert)}
		if o.Frame != nil {
			n.Frame = frames.ID(o.Frame)
		}
		return n
	}
	nodes := each(trail, convert)
	return treeAnswer{Base: base, Frames: each(frames.Values, s.frames.describe), Trail: nodes}
}
