package listing

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// visit is the cost of the stacks that pass through a function at the same set of
// places. Under recursion there are several; keeping them together lets each
// instruction, line and callee count a sample once.
type visit struct {
	stops []stop
	costs Costs
}

// stop is a place in a function that a stack passes through.
type stop struct {
	address addr.ELF
	callee  *query.Frame // the next frame inward; nil where the sample landed
}

// landed yields the addresses at which a target's own samples landed, with their costs. An address can come more than once.
func (t *target) landed(yield func(addr.ELF, Costs) bool) {
	for _, visit := range t.visits {
		for _, stop := range visit.stops {
			if stop.callee == nil && !yield(stop.address, visit.costs) {
				return
			}
		}
	}
}

// gatherer hands the selected samples to the targets that they concern.
type gatherer struct {
	*query.View
	events    []profile.EventID
	selection *query.Selection
	places    []query.Place // the view's Places, or its PlacesOfCode
	omitted   omissions
	onlyShown bool // count only the places that the view shows
}

// selfCosts adds up a bucket's cost by the location at which its samples landed.
func (g *gatherer) selfCosts(bucket query.Bucket) []profile.Cost {
	costs := make([]profile.Cost, len(g.places))
	for _, weighted := range bucket.Stacks {
		costs[g.Leaf(weighted.Stack)].Add(weighted.Cost)
	}
	return costs
}

func (g *gatherer) gatherSymbols(targets []*target) {
	byFrame := make(map[*query.Frame]int32, len(targets))
	for i, t := range targets {
		byFrame[t.frame] = int32(i + 1)
	}
	g.gather(targets, func(place query.Place) int32 {
		if place.Symbol == object.NoSymbol {
			return 0
		}
		return byFrame[g.SymbolFrame(place.Module, place.Function())]
	})
}

func (g *gatherer) gatherInlined(t *target) {
	g.gather([]*target{t}, func(place query.Place) int32 {
		if place.Found && place.Module == t.frame.Module && covers(t.ranges, place.Address) {
			return 1
		}
		return 0
	})
}

// passage is a stop within one of the targets, by ids that make a compact map key.
type passage struct {
	owner    int32 // the target's index + 1
	location profile.LocationID
	callee   int32 // index + 1 into the callees
}

// stacksBetweenChecks is a few milliseconds of work between two looks at the context.
const stacksBetweenChecks = 1 << 13

// gather takes ownerOf, which gives the index + 1 of the target that a place lies in, or 0.
func (g *gatherer) gather(targets []*target, ownerOf func(query.Place) int32) {
	if len(targets) == 0 {
		return
	}
	places := g.places
	owners := make([]int32, len(places))
	for location, place := range places {
		if !g.onlyShown || g.Shows(profile.LocationID(location)) {
			owners[location] = ownerOf(place)
		}
	}
	w := walk{gatherer: g, targets: targets, calleeOf: make([]int32, len(places)), visits: map[string]*visit{}}
	called := g.calledFromTargets(owners)
	var passages []passage
	for _, bucket := range g.selection.Buckets {
		costs := make(Costs, len(g.events))
		column := slices.Index(g.events, bucket.Event)
		// Most stacks meet the targets only where they end, and are charged together.
		landedOnly := make([]profile.Cost, len(places))
		for i, weighted := range bucket.Stacks {
			if i%stacksBetweenChecks == 0 && g.Err() != nil {
				return
			}
			if called[weighted.Stack] == profile.NoStack {
				landedOnly[g.Leaf(weighted.Stack)].Add(weighted.Cost)
				continue
			}
			costs[column], passages = weighted.Cost, passages[:0]
			if location := g.Leaf(weighted.Stack); owners[location] != 0 {
				passages = append(passages, passage{owners[location], location, 0})
			}
			for inner := called[weighted.Stack]; inner != profile.NoStack; inner = called[g.Stacks[inner].Parent] {
				location := g.Leaf(g.Stacks[inner].Parent)
				passages = append(passages, passage{owners[location], location, w.callee(inner)})
			}
			w.charge(passages, costs)
		}
		w.chargeLanded(landedOnly, owners, column)
	}
}

// calledFromTargets gives for each stack its innermost frame whose caller lies in a
// target, so that a walk passes over all other frames.
func (g *gatherer) calledFromTargets(owners []int32) []profile.StackID {
	called, owned := make([]profile.StackID, len(g.Stacks)), make([]bool, len(g.Stacks))
	for id := 1; id < len(g.Stacks); id++ {
		stack := g.Stacks[id]
		owned[id] = owners[stack.Location] != 0
		called[id] = called[stack.Parent]
		if owned[stack.Parent] {
			called[id] = profile.StackID(id)
		}
	}
	return called
}

type walk struct {
	*gatherer
	targets  []*target
	callees  query.Interner[*query.Frame]
	calleeOf []int32 // by location, once known
	visits   map[string]*visit
	key      []byte
}

func (w *walk) callee(inner profile.StackID) int32 {
	location := w.Leaf(inner)
	if w.calleeOf[location] == 0 {
		w.calleeOf[location] = w.callees.ID(w.AppendSymbols(nil, w.places[location])[0]) + 1
	}
	return w.calleeOf[location]
}

// chargeLanded takes the cost, by location, of stacks that meet the targets only where they end.
func (w *walk) chargeLanded(byLocation []profile.Cost, owners []int32, column int) {
	var visits memory.Arena[visit]
	var stops memory.Arena[stop]
	var costs memory.Arena[profile.Cost]
	for location, cost := range byLocation {
		if cost.IsZero() || owners[location] == 0 {
			continue
		}
		landed := visits.New(visit{stops: stops.Make(1), costs: costs.Make(len(w.events))})
		landed.stops[0].address, landed.costs[column] = w.places[location].Address, cost
		t := w.targets[owners[location]-1]
		t.self.add(landed.costs)
		t.children.add(landed.costs)
		t.visits = append(t.visits, landed)
	}
}

// charge takes the passages of one stack, innermost first.
func (w *walk) charge(passages []passage, costs Costs) {
	if passages[0].callee == 0 {
		w.targets[passages[0].owner-1].self.add(costs)
	}
	slices.SortFunc(passages, func(a, b passage) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.location, b.location), cmp.Compare(a.callee, b.callee))
	})
	for passages = slices.Compact(passages); len(passages) > 0; {
		count := 1
		for count < len(passages) && passages[count].owner == passages[0].owner {
			count++
		}
		t := w.targets[passages[0].owner-1]
		t.children.add(costs)
		w.visitOf(t, passages[:count]).costs.add(costs)
		passages = passages[count:]
	}
}

func (w *walk) visitOf(t *target, passages []passage) *visit {
	w.key = w.key[:0]
	for _, p := range passages {
		w.key = binary.LittleEndian.AppendUint64(w.key, uint64(p.location)<<32|uint64(p.callee))
	}
	found := w.visits[string(w.key)]
	if found == nil {
		found = &visit{stops: make([]stop, len(passages))}
		for i, p := range passages {
			found.stops[i].address = w.places[p.location].Address
			if p.callee != 0 {
				found.stops[i].callee = w.callees.Values[p.callee-1]
			}
		}
		w.visits[string(w.key)], t.visits = found, append(t.visits, found)
	}
	return found
}
