package tui

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// keyChoice is an item of the menu of sort orders.
type keyChoice struct {
	label string
	keys  report.Keys
}

func branchKeyChoices() []keyChoice {
	return []keyChoice{
		{"Function to function", report.ByBranchCount.DefaultKeys()},
		{"Line to line", report.Keys{report.SymbolFrom, report.LineFrom, report.LineTo}},
		{"Instruction to instruction", report.Keys{report.AddressFrom, report.AddressTo}},
		{"Binary to binary", report.Keys{report.DSOFrom, report.DSOTo}},
		{"Block", report.ByBranchCycles.DefaultKeys()},
	}
}

func memoryKeyChoices() []keyChoice {
	return []keyChoice{
		{"Memory level", report.Keys{report.MemoryLevel}},
		{"Memory level and symbol", report.MemoryKeys()},
	}
}

func (v *tableView) branchesHint() string {
	switch {
	case !v.browser.recording.HasBranches():
		return ""
	case v.table.Branches == report.NoBranches:
		return "branches"
	}
	return "samples"
}

func (v *tableView) toggleBranches() {
	state, figures := v.state, text.Column{Measure: text.Figures}
	if state.options.Branches = report.NoBranches; v.table.Branches == report.NoBranches {
		state.options.Branches = report.ByBranchCount
	}
	if !slices.Contains(state.columns, figures) {
		state.columns = append(slices.Clone(state.columns), figures)
	}
	v.reload(state.groupedBy(state.options.Branches.DefaultKeys()))
}

func branchDetail(row *report.Row) (l line) {
	l.add(normal, counted(row.Self[0].Samples, "branch record"))
	if row.Branch.Judged > 0 {
		l.addf(normal, ", %s mispredicted", grouped(row.Branch.Mispredicted))
	}
	if row.Branch.Timed > 0 {
		l.add(normal, ", "+counted(row.Branch.Cycles, "cycle"))
	}
	return l
}
