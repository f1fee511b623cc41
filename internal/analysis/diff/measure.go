package diff

import (
	"math"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// eventRun is one event of one run. It supplies the sums of squared periods that the noise of sampling
// depends on. Analyses only add up periods, so each is run a second time on a view whose periods are squared.
type eventRun struct {
	view *query.View
	// squared is the view with each period squared and divided by scale, which keeps
	// their sum within 64 bits. It is nil if all periods are equal, as a timer's are.
	squared *query.View
	scale   float64

	total, shown noise.Tally // all samples that percentages are of, and those that the filter keeps
}

func newEventRun(v *query.View) *eventRun {
	r := &eventRun{view: v}
	shortest, longest := math.Inf(1), 0.0
	v.InScope().EachOf(v.MainEvent(), func(_ int, cost profile.Cost) {
		r.total.Add(tallyOfRow(cost))
		shortest = min(shortest, periodOfOne(cost))
		longest = max(longest, periodOfOne(cost))
	})
	v.EachOf(v.MainEvent(), func(_ int, cost profile.Cost) { r.shown.Add(tallyOfRow(cost)) })
	if shortest < longest {
		r.scale = r.total.Squares / (1 << 62)
		r.squared = v.Reweighed(func(cost profile.Cost) uint64 { return uint64(math.Ceil(tallyOfRow(cost).Squares / r.scale)) })
	}
	return r
}

// periodOfOne shares the period of a row that stands for many samples evenly among them.
func periodOfOne(cost profile.Cost) float64 {
	return float64(cost.Period) / float64(max(1, cost.Samples))
}

func tallyOfRow(cost profile.Cost) noise.Tally {
	return noise.Tally{Samples: cost.Samples, Period: cost.Period, Squares: float64(cost.Period) * periodOfOne(cost)}
}

// typicalPeriod is noise.Run's.
func (r *eventRun) typicalPeriod() float64 { return r.total.Squares / float64(max(1, r.total.Period)) }

// tally takes the cost of some samples in the view, and in the squared view if there is one.
func (r *eventRun) tally(cost, squared profile.Cost) noise.Tally {
	tally := noise.Tally{Samples: cost.Samples, Period: cost.Period, Squares: float64(squared.Period) * r.scale}
	if r.squared == nil {
		tally.Squares = float64(cost.Period) * r.typicalPeriod()
	}
	return tally
}

// sampledStacks is the samples of an eventRun, added up by stack.
type sampledStacks struct {
	*eventRun
	// Both have the same stacks in the same order. If no squares are needed, they are one list.
	costs, squares []query.Weighted
}

func (r *eventRun) stacks() *sampledStacks {
	s := &sampledStacks{eventRun: r, costs: stacksOf(r.view)}
	s.squares = s.costs
	if r.squared != nil {
		s.squares = stacksOf(r.squared)
	}
	return s
}

func stacksOf(v *query.View) []query.Weighted {
	buckets := v.Select([]profile.EventID{v.MainEvent()}, nil).Buckets
	if len(buckets) == 0 {
		return nil
	}
	return buckets[0].Stacks
}

// each visits every stack that has samples. It visits none if the question was given up while they were gathered.
func (s *sampledStacks) each(visit func(profile.StackID, noise.Tally)) {
	if len(s.costs) != len(s.squares) {
		return
	}
	for i, weighted := range s.costs {
		visit(weighted.Stack, s.tally(weighted.Cost, s.squares[i].Cost))
	}
}

// inclusive returns the inclusive cost of each key: a sample counts once for every key that its stack has.
func (s *sampledStacks) inclusive(keys *query.PerLocation[int32], keyCount int) []noise.Tally {
	addUp := func(stacks []query.Weighted) []profile.Cost {
		event, costs := s.view.MainEvent(), make([]profile.Cost, keyCount)
		for _, part := range s.view.InclusiveCosts([]query.Bucket{{Event: event, Stacks: stacks}}, keys, keyCount)[event] {
			for _, share := range part.Shares {
				costs[share.Key].Add(share.Cost)
			}
		}
		return costs
	}
	costs := addUp(s.costs)
	squares := costs
	if s.squared != nil {
		squares = addUp(s.squares)
	}
	tallies := make([]noise.Tally, keyCount)
	for key := range tallies {
		tallies[key] = s.tally(costs[key], squares[key])
	}
	return tallies
}
