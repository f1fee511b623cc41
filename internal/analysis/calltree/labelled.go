package calltree

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Labelled is the chosen samples of several events, added up by stack, thread, data and labels.
type Labelled struct {
	Events []profile.EventID
	// Stacks takes the place of the profile's. Here, equal stacks have one id.
	Stacks []profile.Stack
	Data   []DataLabel
	// Sums has like stacks side by side, in an order that does not depend on the number of workers.
	Sums []Sum
}

// DataLabel is what samples accessed. It is empty unless their data cost belongs to a known type.
type DataLabel struct{ Type, Field string }

// Sum is the cost of the samples that agree in all else.
type Sum struct {
	Cost   profile.Cost
	Stack  profile.StackID
	Thread profile.ThreadID
	Data   int32 // into Labelled.Data
	Event  profile.EventID
	Labels profile.LabelSetID
}

// ByLabel adds up the view's samples of all its events.
func ByLabel(v *query.View) *Labelled {
	events := v.SampledEvents()
	var data query.Interner[DataLabel]
	touches := v.Touches()
	dataOf := make([]int32, len(touches.All))
	for i := range touches.All {
		var label DataLabel
		if touch := &touches.All[i]; touch.Type() != nil {
			label = DataLabel{touch.Type().Name, touch.Access.Field}
		}
		dataOf[i] = data.ID(label)
	}
	samples := &v.Samples
	merger := newMerger(v, nil)
	sums := make([]Sum, 0, samples.Len())
	v.EachSample(events, func(i int, cost profile.Cost) {
		var labels profile.LabelSetID
		if samples.Labels != nil {
			labels = samples.Labels[i]
		}
		sums = append(sums, Sum{cost, merger.node(samples.Stack[i]), samples.Thread[i], dataOf[touches.Of(i)], samples.Event[i], labels})
	})
	stacks := nodesOf(&merger.table)
	return &Labelled{events, stacks, data.Values, addUpSums(sums, preorder(stacks), v.Threads)}
}

// addUpSums sorts sums in place by the places of their stacks, and joins those that agree.
func addUpSums(sums []Sum, places []uint32, threads []profile.Thread) []Sum {
	compare := func(a, b Sum) int {
		if a.Stack != b.Stack {
			return cmp.Compare(places[a.Stack], places[b.Stack])
		}
		x, y := &threads[a.Thread], &threads[b.Thread] // their ids depend on the workers
		return cmp.Or(cmp.Compare(x.TID, y.TID), cmp.Compare(x.PID, y.PID), cmp.Compare(x.Name, y.Name),
			cmp.Compare(a.Event, b.Event), cmp.Compare(a.Data, b.Data), cmp.Compare(a.Labels, b.Labels))
	}
	slices.SortFunc(sums, compare)
	joined := sums[:0]
	for _, sum := range sums {
		if last := len(joined) - 1; last >= 0 && compare(joined[last], sum) == 0 {
			joined[last].Cost.Add(sum.Cost)
		} else {
			joined = append(joined, sum)
		}
	}
	return joined
}

// preorder returns the place of each node in a walk that goes depth first.
func preorder(nodes []profile.Stack) []uint32 {
	// counts holds the number of nodes below each, and once that has its place, the place of its next child.
	counts, places := make([]uint32, len(nodes)), make([]uint32, len(nodes))
	for node := len(nodes) - 1; node > 0; node-- {
		counts[nodes[node].Parent] += counts[node] + 1
	}
	counts[Root] = 1
	for node := 1; node < len(nodes); node++ {
		next := &counts[nodes[node].Parent]
		places[node] = *next
		*next += counts[node] + 1
		counts[node] = places[node] + 1
	}
	return places
}
