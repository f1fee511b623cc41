package query_test

import (
	"testing"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

func TestHeaviestStackDoesNotDependOnIDs(t *testing.T) {
	const main, thread, work = 0, 1, 2
	p := &profile.Profile{
		Locations: []profile.Location{main: {Offset: 0x20}, thread: {Offset: 0x10}, work: {Offset: 0x30}},
		// Two loaders have each met main > work, as 2 and as 4. Stack 6 is thread > work.
		Stacks: []profile.Stack{{}, {Location: main}, {Parent: 1, Location: work}, {Location: main}, {Parent: 3, Location: work}, {Location: thread}, {Parent: 5, Location: work}},
	}
	s := query.NewSubject(p, module.NewSet(module.Options{}, module.Origin{}), nil)
	for _, c := range []struct {
		weights map[profile.StackID]uint64
		caller  profile.LocationID
	}{
		{map[profile.StackID]uint64{2: 3, 4: 3, 6: 5}, main},
		{map[profile.StackID]uint64{2: 3, 4: 3, 6: 7}, thread},
		{map[profile.StackID]uint64{2: 5, 6: 5}, main}, // a tie goes to the later address, and not to the later id
	} {
		if got := s.Leaf(s.Stacks[s.HeaviestStack(c.weights)].Parent); got != c.caller {
			t.Errorf("%v: the heaviest is called from location %d, want %d", c.weights, got, c.caller)
		}
	}
	if got := s.HeaviestStack(nil); got != profile.NoStack {
		t.Errorf("of no stacks, the heaviest is %d", got)
	}
}
