// Package branches works out from branch records how often code ran, which way its branches went, and how long it took.
//
// Two records in a row say that the code from the first's target to the second's source ran straight
// through: a run. Every conditional branch within a run was not taken, and the one that ends it was.
package branches

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Summary is the branch records of a view, added up by function. It is immutable.
type Summary struct {
	// HasRuns is false if only some kinds of branch were recorded.
	HasRuns, HasCycles, HasPredictions bool

	sampling   sampling
	namer      *query.Namer
	byFunction map[functionKey][]run
}

// sampling says which stretches of a run the records show.
type sampling struct {
	depth int // the most records of a sample
	// isEven tells that every stretch is as likely to be seen. With samples by time, slow ones are seen more.
	isEven bool
}

// countsProgress reports whether an event counts all branches or instructions, by perf's names and those of Intel, AMD and Arm.
func countsProgress(event string) bool {
	name := strings.ToLower(event)
	isIn := func(part string) bool { return strings.Contains(name, part) }
	return !isIn("mis") && slices.ContainsFunc([]string{"branches", "instructions", "inst_retired", "br_retired", "ex_ret_brn"}, isIn)
}

type functionKey struct {
	module   *module.Module
	function object.SymbolID
}

// run is the code from start to a branch, and where that went. Without Summary.HasRuns, it is the branch alone.
type run struct {
	start, end addr.ELF
	target     query.Place
	tally
}

type tally struct {
	count, mispredicted uint64
	cycles, timed       uint64 // timed counts the records that have cycles
}

// Summarize takes a view whose profile has branch records. It reads those of the first chosen event that has any.
func Summarize(v *query.View) *Summary {
	s, history := &Summary{namer: v.Namer, byFunction: map[functionKey][]run{}}, v.Branches
	events := v.SampledEvents()
	at := slices.IndexFunc(events, func(event profile.EventID) bool { return history.Kinds[event] != profile.NoBranches })
	if at < 0 {
		return nil
	}
	s.HasRuns = history.Kinds[events[at]] == profile.AllBranches
	s.sampling.isEven = countsProgress(v.Events[events[at]].Name)
	places := v.Recorded().Places()
	sums := s.tallyRuns(v, events[at])
	// A loop adds up fractions of runs, whose last digits depend on the order.
	for _, edges := range slices.SortedFunc(maps.Keys(sums), edgePair.compare) {
		edge := history.Edges[edges.last]
		start, end := places[edge.From], places[edge.From]
		if s.HasRuns {
			start = places[history.Edges[edges.before].To]
		}
		if end.Symbol != object.NoSymbol && start.RunsOnTo(end) {
			key := functionKey{end.Module, end.Function()}
			s.byFunction[key] = append(s.byFunction[key], run{start.Address, end.Address, places[edge.To], *sums[edges]})
		}
	}
	return s
}

type edgePair struct{ before, last uint32 }

func (p edgePair) compare(other edgePair) int {
	return cmp.Or(cmp.Compare(p.last, other.last), cmp.Compare(p.before, other.before))
}

func (s *Summary) tallyRuns(v *query.View, event profile.EventID) map[edgePair]*tally {
	sums := map[edgePair]*tally{}
	// A function's branches are also in the samples that landed just after it.
	v.AnyLanding().EachOf(event, func(sample int, _ profile.Cost) {
		entries := v.Branches.Of(sample)
		s.sampling.depth = max(s.sampling.depth, len(entries))
		for i, entry := range entries {
			key := edgePair{last: entry.Edge}
			if s.HasRuns {
				if i == len(entries)-1 {
					break // nothing says where the oldest run began
				}
				key.before = entries[i+1].Edge
			}
			sum := sums[key]
			if sum == nil {
				sum = &tally{}
				sums[key] = sum
			}
			sum.count++
			if entry.Prediction == profile.Mispredicted {
				sum.mispredicted++
			}
			if entry.Cycles != 0 && s.HasRuns {
				sum.cycles += uint64(entry.Cycles)
				sum.timed++
				s.HasCycles = true
			}
			s.HasPredictions = s.HasPredictions || entry.Prediction != profile.PredictionUnknown
		}
	})
	return sums
}

// Limits says what these records cannot show. The summary may be nil.
func (s *Summary) Limits() (limits []string) {
	switch {
	case s == nil || len(s.byFunction) == 0:
		return nil
	case !s.HasRuns:
		limits = append(limits, "only some kinds of branch were recorded, so how often code ran and how long it took are not known; record with -b")
	case !s.HasCycles:
		limits = append(limits, "the branch records have no cycle counts, so no time is measured; Intel gives them from Skylake on, and Arm with BRBE")
	}
	if !s.HasPredictions {
		limits = append(limits, "the branch records do not say which branches were mispredicted; sample the event branch-misses")
	}
	return limits
}
