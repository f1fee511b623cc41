package calltree

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// KeepLanded drops, in place, the stacks whose samples landed outside the code that a filter names.
func KeepLanded(s *query.Subject, filter *query.Filter, inlined bool, stacks []query.Weighted) []query.Weighted {
	landed := landedIn(s, filter, inlined)
	return slices.DeleteFunc(stacks, func(w query.Weighted) bool { return !landed(w.Stack) })
}

func landedIn(s *query.Subject, filter *query.Filter, inlined bool) func(profile.StackID) bool {
	if len(filter.Symbols) == 0 { // which spares looking up names
		return func(stack profile.StackID) bool { return filter.AllowsModule(s.ModuleOf(s.Leaf(stack))) }
	}
	frames := s.Frames(inlined)
	return func(stack profile.StackID) bool {
		return slices.ContainsFunc(frames.At(s.Leaf(stack)), filter.AllowsFrame)
	}
}
