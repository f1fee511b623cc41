package calltree

import (
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Through returns a subject that may lack the samples which a filter does not choose, or
// whose stacks have no accepted place. That speeds up a question that passes over the samples
// several times. Ask it under the same filter, which must not have Data, and take the
// bases of percentages from totals, which is by event.
func Through(s *query.Subject, filter *query.Filter, events []profile.EventID, accept func(query.Place) bool) (part *query.Subject, totals []profile.Cost) {
	accepted, passes := make([]bool, len(s.Locations)), make([]bool, len(s.Stacks))
	for location, place := range s.Places() {
		accepted[location] = accept(place)
	}
	for id := 1; id < len(s.Stacks); id++ {
		passes[id] = passes[s.Stacks[id].Parent] || accepted[s.Stacks[id].Location]
	}
	var rows []uint32
	all := &s.Samples
	totals = s.EachSample(filter, events, func(i int, _ profile.Cost) {
		if passes[all.Stack[i]] {
			rows = append(rows, uint32(i))
		}
	})
	if len(rows) > all.Len()/2 {
		return s, totals
	}
	subject, narrowed := *s, *s.Profile
	subject.Profile, narrowed.Samples = &narrowed, profile.Samples{
		Time: take(all.Time, rows), Period: take(all.Period, rows), Stack: take(all.Stack, rows), Thread: take(all.Thread, rows),
		CPU: take(all.CPU, rows), Event: take(all.Event, rows), Exact: take(all.Exact, rows), Memory: take(all.Memory, rows),
	}
	return &subject, totals
}

func take[T any](column []T, rows []uint32) []T {
	if column == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = column[row]
	}
	return taken
}
