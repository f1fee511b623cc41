package profile

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Both tests add enough for the tables to double several times, and repeat much of it.

func TestLocationTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var table LocationTable
	model := map[Location]LocationID{}
	for range 3000 {
		batch, want := make([]Location, random.IntN(20)), []LocationID{}
		for i := range batch {
			// The hash mixes the module into bit 40 and up, so these high offsets collide with other modules' low ones.
			offset := addr.Offset(random.Uint64N(1000) | random.Uint64N(3)<<40)
			batch[i] = Location{Offset: offset, Module: ModuleID(random.IntN(3)), IsReturn: random.IntN(2) == 0}
			if _, known := model[batch[i]]; !known {
				model[batch[i]] = LocationID(len(model))
			}
			want = append(want, model[batch[i]])
		}
		var got []LocationID
		if random.IntN(2) == 0 {
			got = table.InternAll(got, batch)
		} else {
			for _, location := range batch {
				got = append(got, table.Intern(location))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v have the ids %v, want %v", batch, got, want)
		}
	}
	if len(table.Locations) != len(model) {
		t.Fatalf("%d locations, want %d", len(table.Locations), len(model))
	}
	for location, id := range model {
		if table.Locations[id] != location {
			t.Fatalf("location %d is %v, want %v", id, table.Locations[id], location)
		}
	}
}

func internPath(table *StackTable, parent StackID, path []LocationID) (ids []StackID) {
	for _, location := range path {
		parent = table.Intern(Stack{Parent: parent, Location: location})
		ids = append(ids, parent)
	}
	return ids
}

func TestStackTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var table StackTable
	model := map[Stack]StackID{}
	for range 20000 {
		start := NoStack
		if random.IntN(3) == 0 {
			start = StackID(random.IntN(len(model) + 1))
		}
		path, want, parent := make([]LocationID, random.IntN(8)), []StackID{}, start
		for i := range path {
			path[i] = LocationID(random.IntN(5))
			stack := Stack{Parent: parent, Location: path[i]}
			if _, known := model[stack]; !known {
				model[stack] = StackID(len(model) + 1)
			}
			parent = model[stack]
			want = append(want, parent)
		}
		if got := internPath(&table, start, path); !slices.Equal(got, want) {
			t.Fatalf("the path %v from %d has the ids %v, want %v", path, start, got, want)
		}
	}
	if len(table.Stacks) != len(model)+1 {
		t.Fatalf("%d stacks, want %d and the empty one", len(table.Stacks), len(model))
	}
	for stack, id := range model {
		if table.Stacks[id] != stack {
			t.Fatalf("stack %d is %v, want %v", id, table.Stacks[id], stack)
		}
	}
}

func TestForgottenStacksKeepTheirFrames(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	table := StackTable{MayForget: 2}
	for range 100_000 {
		path := make([]LocationID, 1+random.IntN(6))
		for i := range path {
			path[i] = LocationID(random.IntN(30))
		}
		ids := internPath(&table, NoStack, path)
		var got []LocationID
		for id := ids[len(ids)-1]; id != NoStack; id = table.Stacks[id].Parent {
			got = append(got, table.Stacks[id].Location)
		}
		if slices.Reverse(got); !slices.Equal(got, path) {
			t.Fatalf("the stack of %v has the frames %v", path, got)
		}
	}
	if table.MayForget != 0 {
		t.Errorf("the table was to fill up twice, but may forget %d more times", table.MayForget)
	}
}
