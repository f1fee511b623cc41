package web

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

type changesAnswer struct {
	structured.DiffSetup
	Total structured.Change `json:"total"` // the base of percentages
	// Shown is the part of the total that the filter keeps, on which the verdict is.
	Shown        structured.Change `json:"shown"`
	SpreadThinly bool              `json:"spread_thinly"` // the places explain little of the verdict
	Inclusive    bool              `json:"inclusive"`     // whether the rows' costs are
	Places       []changeRow       `json:"places"`
	Rows         []changeRow       `json:"rows"`
	Count        int               `json:"count"` // with those that were cut off
	Warnings     []string          `json:"warnings"`
}

type changeRow struct {
	structured.Change
	Name string `json:"name"`
	DSO  string `json:"dso"`
	// Self is set where the change is in inclusive cost.
	Self *structured.Change `json:"self,omitempty"`
	// WithCallees is set for a place that stands for all that it calls too.
	WithCallees bool `json:"with_callees,omitempty"`
}

// comparing gives the filter of a comparison, which carries its times and threads over to the other runs.
func (s *Site) comparing(r *request) (query.Filter, error) {
	filter := r.filter
	if s.comparison == nil {
		return filter, requestError{errors.New("there is nothing to compare with; run `hotlens web --before FILE`")}
	}
	// Unless the earlier recording has the event by name, leave it to the comparison to pair like with like.
	if _, err := query.ChooseEvents(s.options.Runs.Before[0].Events(), filter.Event); err != nil && !r.Has("event") {
		filter.Event = s.options.Filter.Event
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
	options := diff.Options{Keys: report.Keys{report.DSO, key}, Children: r.Has("inclusive") && !key.IsAboutData()}
	result, warnings, err := s.comparison.Rows(r.ctx, filter, options)
	if err != nil {
		return nil, err
	}
	t, search := result.Tables[0], strings.ToLower(r.Get("search"))
	found := slices.DeleteFunc(t.Rows, func(row *diff.Row) bool { return !strings.Contains(strings.ToLower(row.Values[1]), search) })
	rows := each(found[:min(len(found), mostRows)], func(row *diff.Row) changeRow {
		converted := changeRow{Change: structured.NewChange(t.Event, row.Leading()), Name: row.Values[1], DSO: row.Values[0]}
		if row.Inclusive != nil {
			converted.Self = new(structured.NewChange(t.Event, &row.Change))
		}
		return converted
	})
	places := each(t.Places, func(place *diff.Place) changeRow {
		return changeRow{Change: structured.NewChange(t.Event, &place.Change), Name: place.Values[1], DSO: place.Values[0], WithCallees: place.WithCallees}
	})
	return changesAnswer{
		DiffSetup: structured.NewDiffSetup(t.Event), Total: structured.NewChange(t.Event, &t.Total), Shown: structured.NewChange(t.Event, &t.Shown),
		SpreadThinly: t.IsSpreadThinly(), Inclusive: options.Children, Places: places, Rows: rows, Count: len(found), Warnings: orEmpty(warnings),
	}, nil
}

func (s *Site) changedLines(r *request) (any, error) {
	filter, err := s.comparing(r)
	if err != nil {
		return nil, err
	}
	lines, warnings, err := s.comparison.Annotate(r.ctx, filter, diff.AnnotateOptions{Symbol: r.Get("name"), DSO: r.Get("dso"), Children: r.Has("inclusive")})
	if err != nil {
		return nil, err
	}
	return structured.NewDiffAnnotation(lines, warnings), nil
}

// changedTreeAnswer is a tree whose widths are the later costs.
type changedTreeAnswer struct {
	treeAnswer
	Total structured.Change `json:"total"` // the base of percentages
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
	// A width must be a whole number, and a cost for one operation can be far below 1.
	scale := 1.0
	if tree.IsPerOperation() {
		scale = tree.Later.Operations[0]
	}
	widthOf := func(a diff.Amount) cost { return cost{a.Samples, uint64(math.Round(scale * a.Period))} }
	var frames query.Interner[frame]
	var convert func(*diff.Node) *node
	convert = func(from *diff.Node) *node {
		change := structured.NewChange(tree.Event, &from.Change)
		to := &node{Frame: -1, Total: widthOf(from.After), Change: &change, Children: each(from.Children, convert)}
		slices.SortStableFunc(to.Children, func(a, b *node) int { return cmp.Compare(b.Total[1], a.Total[1]) })
		if from.Frame != nil {
			// The frame can be of either recording, so its usual id could stand for two.
			to.Frame = frames.ID(frame{ID: hashed(from.Identity.DSO, from.Identity.Name), Name: from.Name, DSO: from.Frame.Module.Name, Kind: kindOf(from.Frame)})
		}
		return to
	}
	top := convert(tree.Root)
	return changedTreeAnswer{
		treeAnswer{Base: widthOf(tree.Total.After), Frames: orEmpty(frames.Values), Trail: []*node{top}},
		structured.NewChange(tree.Event, &tree.Total),
	}, nil
}
