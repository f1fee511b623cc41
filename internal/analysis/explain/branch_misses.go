package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/query"
)

// BranchMisses is time lost to branches that the processor cannot foresee.
const BranchMisses Kind = "branch_misses"

func branchMissesKind() kind { return kind{name: BranchMisses, find: findBranchMisses} }

const (
	// leastMisses keeps a finding from resting on a few records.
	leastMisses = 20
	// leastLostShare is where mispredictions are the first thing to mend in some code.
	leastLostShare = 0.3
)

func branchMissesVerdict(evidence string) verdict {
	return verdict{kind: BranchMisses, title: "Mispredicted branches", evidence: evidence, advice: remedy{
		general: "Sort or group the data so that the branch goes one way for long runs, or compute the result without a branch, with a mask, a minimum or a table.",
	}}
}

func findBranchMisses(q *inquiry) {
	if !q.measuresTime() {
		findSampledMisses(q)
		return
	}
	for _, f := range q.hotFunctions() {
		if measured := q.branches.Measure(f.module, f.Insts); measured != nil {
			findRecordedMisses(q, f, measured)
		}
	}
}

// findSampledMisses serves a recording whose samples are the mispredictions themselves.
func findSampledMisses(q *inquiry) {
	if !strings.Contains(q.Events[q.event].Name, "branch-misses") {
		return
	}
	for _, g := range byLine(q.unclaimed(), func(h *hit) *frame { return h.site }) {
		if q.isMaterial(g.cost) {
			q.report(g.hits, branchMissesVerdict("The samples are mispredictions, so the share is of those and not of time. Without :pp they land a little after their branch."))
		}
	}
}

// findRecordedMisses judges each innermost loop around a mispredicted branch, or the code outside all loops, the worst branch first.
func findRecordedMisses(q *inquiry, f *hotFunction, measured *branches.Function) {
	var missed []int
	for i := range measured.Instructions {
		if measured.Instructions[i].Mispredicted >= leastMisses {
			missed = append(missed, i)
		}
	}
	slices.SortStableFunc(missed, func(a, b int) int {
		return cmp.Compare(measured.Instructions[b].Mispredicted, measured.Instructions[a].Mispredicted)
	})
	loops, judged := f.loops, map[int]bool{}
	if loops == nil {
		loops = query.DecodeLoops(f.module, f.symbol, nil)
	}
	if loops == nil || len(loops.Graph.Insts) != len(f.Insts) {
		return
	}
	for _, branch := range missed {
		id := loops.LoopAt(branch)
		if judged[id] {
			continue
		}
		judged[id] = true
		holds := func(i int) bool { return i >= 0 && loops.LoopAt(i) == id }
		header, where := 0, "function"
		if id != flow.NoLoop {
			header, where = loops.Header(id), "loop"
		}
		within := f.hits.where(func(h *hit) bool { return !h.claimed && holds(f.blamed[h]) })
		if region := measured.Loop(header, holds); region != nil && region.MispredictedShare() >= leastLostShare && q.isMaterial(within.cost()) {
			q.reportBranch(f, branch, within, describeMisses(&measured.Instructions[branch], where, region.MispredictedShare()))
		}
	}
}

func describeMisses(in *branches.Instruction, where string, lostShare float64) string {
	text := fmt.Sprintf("It goes to %s", counted(len(in.Targets), "place"))
	if in.Targets == nil {
		text = fmt.Sprintf("It is taken %.0f%% of the time", query.Percent(in.Taken, in.Executed))
	}
	return fmt.Sprintf("%s, and %.0f%% of its branch records say that it was mispredicted. At about 15 cycles each, mispredictions take some %.0f%% of this %s's time.",
		text, query.Percent(in.Mispredicted, in.Taken), 100*lostShare, where)
}

// reportBranch points at the branch's own line, since the samples that it causes land after it.
func (q *inquiry) reportBranch(f *hotFunction, branch int, within hits, evidence string) {
	address := f.Insts[branch].Addr
	file, number, _ := f.module.Line(address)
	name := fmt.Sprintf("%#x", uint64(address))
	if file != "" {
		name = fmt.Sprintf("%s:%d", path.Base(file), number)
	}
	q.report(within, branchMissesVerdict("The processor cannot foresee the branch at "+name+". "+evidence))
	finding := &q.findings[len(q.findings)-1]
	// A branch in a library's header leaves the user's own line in place.
	if len(finding.Sites) == 0 || finding.Sites[0].File != file {
		return
	}
	site := finding.Sites[0]
	site.Line, site.Text, site.Cost, site.Percent = number, "", finding.Cost, finding.Percent
	site.Spot = listing.Spot{Module: f.module, Address: address}
	if chain := q.NewChainReader().At(query.Place{Module: f.module, Address: address, Symbol: f.symbol, Found: true}); len(chain) > 0 {
		site.Function = chain[0].Function
	}
	if source := f.module.Source(file, address); source != nil && !source.Changed && number >= 1 && number <= len(source.Lines) {
		site.Text = strings.TrimSpace(source.Lines[number-1])
	}
	finding.Sites = []Site{site}
}
