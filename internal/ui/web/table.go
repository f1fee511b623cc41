package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// tableAnswer is the rows of `report --sort`.
type tableAnswer struct {
	Base     cost       `json:"base"`
	Headings []string   `json:"headings"`
	HasTotal bool       `json:"has_total"`
	Rows     []tableRow `json:"rows"`
	Count    int        `json:"count"` // with those that were cut off
}

type tableRow struct {
	Values []string `json:"values"`
	Self   cost     `json:"self"`
	Total  cost     `json:"total"`
	Frame  *frame   `json:"frame,omitempty"` // if the keys settle the function
}

func sortKeys(*request) (any, error) { return report.AllKeys(), nil }

func (s *Site) table(r *request) (any, error) {
	var keys report.Keys
	for name := range strings.SplitSeq(cmp.Or(r.Get("sort"), string(report.Symbol)), ",") {
		key, err := report.ParseKey(name)
		if err != nil {
			return nil, requestError{err}
		}
		if !keys.Has(key) {
			keys = append(keys, key)
		}
	}
	options := report.Options{Keys: keys, Children: keys.SuitCallers(), ByChildren: r.Get("order") == "total"}
	if slices.ContainsFunc(keys, report.Key.IsAboutBranches) {
		options = report.Options{Keys: keys, Branches: report.ByBranchCount}
	}
	table, err := s.recording.Table(r.ctx, r.filter, options)
	if err != nil {
		return nil, err
	}
	answer := tableAnswer{Base: costOf(table.Events[0].Total), Headings: each(keys, headingOf), HasTotal: table.HasChildren, Rows: []tableRow{}}
	sought := strings.ToLower(r.Get("search"))
	for _, row := range table.Rows {
		isCutOff := len(answer.Rows) == mostRows
		if isCutOff && sought == "" {
			answer.Count = len(table.Rows)
			break
		}
		values := each(keys, func(key report.Key) string { return plain.String(row.Value(key)) })
		if !strings.Contains(strings.ToLower(strings.Join(values, " ")), sought) {
			continue
		}
		if answer.Count++; !isCutOff {
			answer.Rows = append(answer.Rows, s.newTableRow(row, values))
		}
	}
	return answer, nil
}

func (s *Site) newTableRow(row *report.Row, values []string) tableRow {
	converted := tableRow{Values: values, Self: costOf(row.Self[0])}
	if len(row.Children) > 0 {
		converted.Total = costOf(row.Children[0])
	}
	if function := cmp.Or(row.Function, row.Symbol); function != nil {
		converted.Frame = new(s.frames.describe(function))
	}
	return converted
}

func headingOf(key report.Key) string {
	if key == report.Thread || key == report.ThreadByTID {
		return "Thread" // text has the name in the same column
	}
	return plain.String(strings.TrimSpace(text.Heading(key)))
}
