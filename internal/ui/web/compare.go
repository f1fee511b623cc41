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

// comparing gives the options of a comparison. Times and ids chosen in the page are
// those of the later recording alone, so of its filter only the name of threads holds.
func (s *Site) comparing(r *request) (diff.Options, error) {
	options := diff.Options{Filter: s.options.Filter, Inlined: r.inlined}
	options.Filter.Comms = r.filter.Comms
	if s.comparison == nil {
		return options, requestError{errors.New("there is nothing to compare with; run `hotlens web --before FILE`")}
	}
	// Unless the earlier recording has the event by name, leave it to the comparison to pair like with like.
	if _, err := r.filter.ChooseEvents(s.options.Before.Subject().Events); err == nil || r.Has("event") {
		options.Filter.Event = r.filter.Event
	}
	return options, nil
}

func (s *Site) changes(r *request) (any, error) {
	options, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	key, err := report.ParseKey(cmp.Or(r.Get("by"), string(report.Symbol)))
	if err != nil {
		return nil, requestError{err}
	}
	options.Keys = report.Keys{report.DSO, key}
	result, warnings, err := s.comparison.Rows(options)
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
	options, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	lines, warnings, err := s.comparison.Annotate(r.Get("name"), options)
	if err != nil {
		return nil, err
	}
	return structured.NewDiffAnnotation(lines, warnings), nil
}

func (s *Site) changedTree(r *request) (any, error) {
	options, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	tree, _, err := s.comparison.Tree(options, leastShare)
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
			identity := s.comparison.Identify(from.Frame)
			to.Frame = frames.ID(frame{hashed(identity.DSO, identity.Name), from.Name, from.Frame.Module.Name, kindOf(from.Frame), false})
		}
		return to
	}
	top := convert(tree.Root)
	return treeAnswer{Base: costOf(tree.Total.After), Frames: orEmpty(frames.Values), Trail: []*node{top}}, nil
}
