package web

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// mostRows bounds a list of functions. A search finds the rest.
const mostRows = 1000

type functionsAnswer struct {
	Base  cost          `json:"base"` // of percentages
	Shown cost          `json:"shown"`
	Rows  []functionRow `json:"rows"`
	Count int           `json:"count"` // with those that were cut off
}

type functionRow struct {
	frame
	Self  cost `json:"self"`
	Total cost `json:"total"`
	// Spent names the hidden functions that its self cost lay in.
	Spent string `json:"spent,omitempty"`
	// Figures has rates such as instructions per cycle.
	Figures string `json:"figures,omitempty"`
}

// functions lists symbols or inlined functions by their own cost, or both by their total.
func (s *Site) functions(r *request) (any, error) {
	order, matches := r.Get("order"), nameMatcher(r.Get("search"))
	table, err := s.recording.Table(r.ctx, r.filter, report.Options{
		Keys: report.Keys{report.Symbol}, Children: true, ByChildren: order == "total", MergeUnnamed: true, Rates: true, InnermostOwns: order == "inlined",
	})
	if err != nil {
		return nil, err
	}
	var shown profile.Cost
	for _, row := range table.Rows {
		shown.Add(row.Self[0])
	}
	listed := slices.DeleteFunc(table.Rows, func(row *report.Row) bool {
		isOfOtherList := order != "total" && (row.Symbol.Kind == query.Source) != (order == "inlined")
		return isOfOtherList || !matches(row.Symbol)
	})
	rows := each(listed[:min(len(listed), mostRows)], func(row *report.Row) functionRow {
		return functionRow{s.frames.describe(row.Symbol), costOf(row.Self[0]), costOf(row.Children[0]), text.Spent(row), text.FiguresText(table, row)}
	})
	return functionsAnswer{costOf(table.Events[0].Total), costOf(shown), rows, len(listed)}, nil
}

// nameMatcher finds text in names, whatever its case. The page highlights by the same rule.
func nameMatcher(sought string) func(*query.Frame) bool {
	sought = strings.ToLower(sought)
	return func(f *query.Frame) bool { return sought == "" || strings.Contains(strings.ToLower(nameOf(f)), sought) }
}

type matchesAnswer struct {
	Matched cost `json:"matched"`
	Shown   cost `json:"shown"` // all of the graph, as it is zoomed
}

// matches gives the cost of a flame graph's stacks that hold a name.
func (s *Site) matches(r *request) (any, error) {
	_, top, err := s.topOf(r)
	if err != nil || top == nil {
		return matchesAnswer{}, err
	}
	matched, shown := top.Matches(each(r.parts("path"), withID), nameMatcher(r.Get("search")))
	return matchesAnswer{costOf(matched), costOf(shown)}, nil
}
