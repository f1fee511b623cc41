package web

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

type changesAnswer struct {
	Total      structured.Change `json:"total"`
	Confidence float64           `json:"confidence"`
	Rows       []changeRow       `json:"rows"`
	Count      int               `json:"count"` // with those that were cut off
	Warnings   []string          `json:"warnings"`
}

type changeRow struct {
	structured.Change
	Name string `json:"name"`
	DSO  string `json:"dso"`
}

// comparing gives the filter of a comparison. Times and ids chosen in the page are
// those of the later recording alone, so of its filter only the name of threads holds.
func (s *Site) comparing(r *request) (query.Filter, error) {
	filter := s.options.Filter
	filter.Comms, filter.CodeFilter = r.filter.Comms, r.filter.CodeFilter
	if s.comparison == nil {
		return filter, requestError{errors.New("there is nothing to compare with; run `hotlens web --before FILE`")}
	}
	// Unless the earlier recording has the event by name, leave it to the comparison to pair like with like.
	if _, err := query.ChooseEvents(s.options.Before.Events(), r.filter.Event); err == nil || r.Has("event") {
		filter.Event = r.filter.Event
	}
	return filter, nil
}

func (s *Site) changes(r *request) (any, error) {
	filter, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	key, err := report.ParseKey(cmp.Or(r.Get("by"), string(report.Symbol)))
	if err != nil {
		return nil, requestError{err}
	}
	result, warnings, err := s.comparison.Rows(r.ctx, filter, diff.Options{Keys: report.Keys{report.DSO, key}})
	if err != nil {
		return nil, err
	}
	table := result.Tables[0]
	rows := each(table.Rows[:min(len(table.Rows), mostRows)], func(row *diff.Row) changeRow {
		return changeRow{structured.NewChange(&row.Change), row.Values[1], row.Values[0]}
	})
	return changesAnswer{structured.NewChange(&table.Total), diff.Confidence, rows, len(table.Rows), orEmpty(warnings)}, nil
}

func (s *Site) changedLines(r *request) (any, error) {
	filter, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	lines, warnings, err := s.comparison.Annotate(r.ctx, filter, r.Get("name"))
	if err != nil {
		return nil, err
	}
	return structured.NewDiffAnnotation(lines, warnings), nil
}

func (s *Site) changedTree(r *request) (any, error) {
	filter, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	tree, _, err := s.comparison.Tree(r.ctx, filter, leastShare)
	if err != nil {
		return nil, err
	}
	var frames query.Interner[frame]
	var convert func(*diff.Node) *node
	convert = func(from *diff.Node) *node {
		change := structured.NewChange(&from.Change)
		to := &node{Frame: -1, Total: costOf(from.After), Change: &change, Children: each(from.Children, convert)}
		slices.SortStableFunc(to.Children, func(a, b *node) int { return cmp.Compare(b.Total[1], a.Total[1]) })
		if from.Frame != nil {
			// The frame can be of either recording, so its usual id could stand for two.
			to.Frame = frames.ID(frame{hashed(from.Identity.DSO, from.Identity.Name), from.Name, from.Frame.Module.Name, kindOf(from.Frame), false})
		}
		return to
	}
	top := convert(tree.Root)
	return treeAnswer{Base: costOf(tree.Total.After), Frames: orEmpty(frames.Values), Trail: []*node{top}}, nil
}
