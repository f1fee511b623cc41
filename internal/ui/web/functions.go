package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/query"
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
}

// functions lists symbols or inlined functions by their own cost, or both by their total.
func (s *Site) functions(r *request) (any, error) {
	functions, calls, err := s.recording.Functions(&r.filter, r.inlined)
	if err != nil {
		return nil, err
	}
	order, matches := r.Get("order"), nameMatcher(r.Get("search"))
	functions = slices.DeleteFunc(functions, func(f calltree.Function) bool {
		return order != "total" && (f.Frame.Kind == query.Source) != (order == "inlined") || !matches(f.Frame)
	})
	if order == "total" {
		slices.SortStableFunc(functions, func(a, b calltree.Function) int { return cmp.Compare(b.Total.Period, a.Total.Period) })
	}
	rows := each(functions[:min(len(functions), mostRows)], func(f calltree.Function) functionRow {
		return functionRow{s.frames.describe(f.Frame), costOf(f.Self), costOf(f.Total)}
	})
	return functionsAnswer{costOf(calls.Event.Total), costOf(calls.Shown()), rows, len(functions)}, nil
}

// nameMatcher finds text in names, whatever its case. The page highlights by the same rule.
func nameMatcher(text string) func(*query.Frame) bool {
	text = strings.ToLower(text)
	return func(f *query.Frame) bool { return text == "" || strings.Contains(strings.ToLower(nameOf(f)), text) }
}

// matches gives the cost of the stacks that hold a name.
func (s *Site) matches(r *request) (any, error) {
	if err := s.narrowToData(r); err != nil {
		return nil, err
	}
	calls, err := s.recording.Calls(&r.filter, r.inlined)
	if err != nil {
		return nil, err
	}
	return costOf(calls.Through(nameMatcher(r.Get("search")))), nil
}
