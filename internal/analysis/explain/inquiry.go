package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// inquiry is the work on one explanation.
type inquiry struct {
	*query.View // with the stacks as they were recorded, since causes lie in the frames that filters hide
	event       profile.EventID
	kinds       []kind
	branches    *branches.Summary // or nil
	symbol      *symbol           // or nil

	total, examined profile.Cost
	hits            hits
	hitOf           []int32 // by stack: an index into hits, plus 1
	findings        []Finding
	// If there is a finding of waiting, waited is the nanoseconds that threads lost, and runningShare what is left of the whole.
	waited       uint64
	runningShare float64

	stacks      *stackReader
	code        map[codeKey]*code
	hot         []*hotFunction // see hotFunctions
	loops       []*hotLoop     // see hotLoops
	model       *timing.Model  // see modelFor
	unoptimized map[codeKey]bool
	verdicts    map[int]sharing.Verdict // by sample; see findFalseSharing
}

func newInquiry(v *query.View, about *symbol) *inquiry {
	q := &inquiry{
		View: about.narrow(v.Recorded()), event: v.MainEvent(), kinds: allKinds(), symbol: about,
		code: map[codeKey]*code{}, unoptimized: map[codeKey]bool{}, runningShare: 1,
	}
	// A program that hardly ran may have no sample of time. Its context switches are no stand-in for those.
	if first := v.ChosenEvents()[0]; q.hasWaits() && isTime(&v.Events[first]) {
		q.event = first
	}
	q.stacks = newStackReader(q)
	return q
}

// hit is the samples that have one stack.
type hit struct {
	stack profile.StackID
	cost  profile.Cost
	leaf  *location // where they landed
	// site is the innermost frame of the user's own code, or nil. siteStack is the stack that ends in its location.
	site      *frame
	siteStack profile.StackID
	// callee is what the site called, or nil if the samples are in the site's own code.
	callee *function
	// library is the outermost function below the site that a kind lists, or nil.
	library *function
	claimed bool
	// way is the result of stackReader.wayOf, if hasWay is set. A new site or leaf outdates it.
	hasWay bool
	way    profile.StackID
}

// isIn reports whether the samples lie in a function that a kind lists.
func (h *hit) isIn(kind Kind) bool { return h.library != nil && h.library.kind == kind }

// isAtSite reports whether the samples are in the code of their site, or in code that was inlined there.
func isAtSite(h *hit) bool { return h.site != nil && h.site.location == h.leaf }

// hits is a set of samples.
type hits []*hit

func (all hits) cost() (cost profile.Cost) {
	for _, h := range all {
		cost.Add(h.cost)
	}
	return cost
}

func (all hits) where(keep func(*hit) bool) (kept hits) {
	for _, h := range all {
		if keep(h) {
			kept = append(kept, h)
		}
	}
	return kept
}

func (all hits) without(some hits) hits {
	isLeftOut := map[*hit]bool{}
	for _, h := range some {
		isLeftOut[h] = true
	}
	return all.where(func(h *hit) bool { return !isLeftOut[h] })
}

// within returns those of the samples that are also among some others, each once.
func (all hits) within(some hits) hits {
	isLeft := map[*hit]bool{}
	for _, h := range some {
		isLeft[h] = true
	}
	return all.where(func(h *hit) bool {
		keep := isLeft[h]
		isLeft[h] = false
		return keep
	})
}

// open returns those of the samples that no finding accounts for yet, each once.
func (all hits) open() hits {
	return all.within(all.where(func(h *hit) bool { return !h.claimed }))
}

// percentOf returns the samples' share of a whole.
func (all hits) percentOf(whole hits) float64 {
	return query.Percent(all.cost().Period, whole.cost().Period)
}

// group is the samples that have something in common.
type group[K comparable] struct {
	key  K
	hits hits
	cost profile.Cost
}

// groupBy returns the dearest group first, and leaves out the samples whose key is zero.
func groupBy[K comparable](all hits, keyOf func(*hit) K) []group[K] {
	var groups []group[K]
	var none K
	indexOf := map[K]int{}
	for _, h := range all {
		key := keyOf(h)
		if key == none {
			continue
		}
		i, known := indexOf[key]
		if !known {
			i = len(groups)
			indexOf[key], groups = i, append(groups, group[K]{key: key})
		}
		groups[i].hits = append(groups[i].hits, h)
		groups[i].cost.Add(h.cost)
	}
	slices.SortStableFunc(groups, func(a, b group[K]) int { return cmp.Compare(b.cost.Period, a.cost.Period) })
	return groups
}

// unclaimed returns the samples that no finding accounts for yet.
func (q *inquiry) unclaimed() hits {
	return q.hits.where(func(h *hit) bool { return !h.claimed })
}

// unclaimedIn returns those of them that lie in the functions that a kind lists.
func (q *inquiry) unclaimedIn(kind Kind) hits {
	return q.hits.where(func(h *hit) bool { return !h.claimed && h.isIn(kind) })
}

func (q *inquiry) measuresTime() bool { return isTime(&q.Events[q.event]) }

// isTime reports whether an event's cost is time on a CPU. Folded stacks name no event, and nearly always are.
func isTime(event *profile.Event) bool {
	if event.IsInterval || event.IsTracepoint {
		return false
	}
	name := strings.ToLower(event.Name)
	has := func(word string) bool { return strings.Contains(name, word) }
	// Events such as dtlb_load_misses.walk_cycles count only the cycles of one activity.
	countsCycles := has("cycles") && !has("stall") && !has(".") || has("cpu_clk_unhalted")
	isClock := event.Unit == profile.Nanoseconds && (has("clock") || has("cpu") || name == query.LatencyEvent)
	return countsCycles || isClock || name == "samples"
}

// choosesThreads reports whether the filter leaves out some threads.
func (q *inquiry) choosesThreads() bool {
	return len(q.Filter.Comms)+len(q.Filter.PIDs)+len(q.Filter.TIDs) > 0
}

// thread is the word for a sentence about all threads, which holds only for those that the filter keeps.
func (q *inquiry) thread() string {
	if q.choosesThreads() {
		return "chosen thread"
	}
	return "thread"
}

// A share of p among n samples is uncertain by about sqrt(p/n), so a smaller finding may be chance.
const (
	leastSamples = 10
	leastPercent = 3 // of what is examined; a cure for less is hard even to measure
)

// isMaterial reports whether a cost is worth a finding.
func (q *inquiry) isMaterial(cost profile.Cost) bool {
	return cost.Samples >= leastSamples && query.Percent(cost.Period, q.examined.Period) >= leastPercent
}

// restOfLines returns the unclaimed samples that a test accepts, at the lines where a cause has most of the time.
func (q *inquiry) restOfLines(cause hits, accept func(*hit) bool) (rest hits) {
	atLine := map[*line]uint64{}
	for _, h := range cause {
		atLine[lineOf(h.site)] += h.cost.Period
	}
	others := q.unclaimed().without(cause).where(accept)
	for _, g := range byLine(others, func(h *hit) *frame { return h.site }) {
		if g.cost.Period <= atLine[g.key] {
			rest = append(rest, g.hits...)
		}
	}
	return rest
}
