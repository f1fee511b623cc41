package web

import (
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/query"
)

// treeAnswer serves flame graphs and tree tables alike.
type treeAnswer struct {
	Base   cost    `json:"base"`
	Frames []frame `json:"frames"`
	// Trail leads from the top of the view to the branch asked for, and its last node
	// has the children. It stops early if the rest of the path has no samples.
	Trail []*node `json:"trail"`
}

// node has short keys because a flame graph has thousands.
type node struct {
	Frame       int32   `json:"f"` // into Frames; -1 at the top of a view
	Total       cost    `json:"t"`
	Self        cost    `json:"s,omitzero"`
	Other       cost    `json:"o,omitzero"`
	Omitted     int     `json:"n,omitzero"`
	OmittedCost cost    `json:"r,omitzero"`
	Children    []*node `json:"c,omitempty"`
}

// detailOf keeps what is about a pixel wide, unless the page asks for less.
func detailOf(r *request) calltree.Detail {
	const mostNodes, leastShare = 12000, 1.0 / 2000
	return calltree.Detail{Nodes: r.count("nodes", mostNodes, mostNodes), Share: leastShare}
}

func directionOf(r *request) calltree.Direction {
	if r.Has("up") {
		return calltree.Callers
	}
	return calltree.Callees
}

func pathOf(r *request) []string {
	return strings.FieldsFunc(r.Get("path"), func(c rune) bool { return c == '.' })
}

func (s *Site) tree(r *request) (any, error) {
	calls, err := s.recording.Calls(&r.filter, r.inlined)
	if err != nil {
		return nil, err
	}
	top := &calltree.Outline{}
	trail := []*calltree.Outline{top}
	// A function that no stack passes through has an empty tree.
	if focus := among(calls.Frames, r.Get("fn")); focus != nil || !r.Has("fn") {
		trail = calls.View(calls.Frames, directionOf(r), focus).Follow(each(pathOf(r), withID), detailOf(r), calltree.Pairing{})
	}
	return s.newTree(costOf(calls.Event.Total), trail), nil
}

func (s *Site) newTree(base cost, trail []*calltree.Outline) treeAnswer {
	var frames query.Interner[*query.Frame]
	var convert func(*calltree.Outline) *node
	convert = func(o *calltree.Outline) *node {
		n := &node{-1, costOf(o.Total), costOf(o.Self), costOf(o.Other), o.Omitted, costOf(o.OmittedCost), each(o.Children, convert)}
		if o.Frame != nil {
			n.Frame = frames.ID(o.Frame)
		}
		return n
	}
	nodes := each(trail, convert)
	return treeAnswer{base, each(frames.Values, s.frames.describe), nodes}
}
