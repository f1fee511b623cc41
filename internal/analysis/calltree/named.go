package calltree

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Named is the stacks of one event as trees in which frames of one name are one,
// which is how flame graphs show them.
type Named struct {
	Event   profile.Event
	Names   []string       // by step
	Frames  []*query.Frame // by step, one of that name: a machine symbol, if any is
	Threads []NamedThread
}

// IsWeighedByPeriod tells what a flame graph counts by default. Waits differ so much in length that their
// number says little, and so do the allocations and delays of an imported profile.
func (n *Named) IsWeighedByPeriod() bool {
	return n.Event.Name == profile.OffCPUEvent || n.Event.IsImported()
}

// NamedThread holds the stacks of all threads of one name. Children are in the order of their names.
type NamedThread struct {
	Name string
	Tree *Tree
}

// ByName builds the named trees of the view's main event.
func ByName(v *query.View) *Named {
	event := v.MainEvent()
	var comms, names query.Interner[string]
	groups := make([]uint64, len(v.Threads))
	for id, thread := range v.Threads {
		groups[id] = uint64(comms.ID(thread.Name))
	}
	selection := v.Select([]profile.EventID{event}, &query.Grouping{ByThread: groups})
	result, steps := &Named{Event: v.Events[event]}, map[*query.Frame]int32{}
	builder := NewBuilder(v, query.Number(v.Frames(), func(frame *query.Frame) int32 {
		step, known := steps[frame]
		if !known {
			step = names.ID(frame.GroupName())
			steps[frame] = step
			if int(step) == len(result.Frames) {
				result.Frames = append(result.Frames, frame)
			} else if isPlainer(frame, result.Frames[step]) {
				result.Frames[step] = frame
			}
		}
		return step
	}))
	result.Names = names.Values
	for _, bucket := range selection.Buckets {
		tree := builder.Build(bucket.Stacks)
		for node := range tree.Len() {
			slices.SortFunc(tree.Children(NodeID(node)), func(a, b NodeID) int {
				return strings.Compare(names.Values[tree.Step(a)], names.Values[tree.Step(b)])
			})
		}
		result.Threads = append(result.Threads, NamedThread{comms.Values[bucket.Group], tree})
	}
	slices.SortFunc(result.Threads, func(a, b NamedThread) int { return strings.Compare(a.Name, b.Name) })
	return result
}

// isPlainer prefers a symbol to an inlined function, and does not depend on which was met first.
func isPlainer(a, b *query.Frame) bool {
	if (a.Kind == query.Source) != (b.Kind == query.Source) {
		return b.Kind == query.Source
	}
	return query.CompareFrames(a, b) < 0
}
