package structured

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
)

// Change is a period in two recordings, and the interval of the true difference.
type Change struct {
	Before        uint64  `json:"before"`
	After         uint64  `json:"after"`
	BeforeSamples uint64  `json:"before_samples"`
	AfterSamples  uint64  `json:"after_samples"`
	Low           float64 `json:"low"`
	High          float64 `json:"high"`
	Significant   bool    `json:"significant"`
}

// NewChange converts a change. The interval is rounded outward.
func NewChange(c *diff.Change) Change {
	return Change{c.Before.Period, c.After.Period, c.Before.Samples, c.After.Samples, math.Floor(c.Low), math.Ceil(c.High), c.Significant()}
}

// Diff is the document of `hotlens diff`.
type Diff struct {
	Envelope
	Confidence float64     `json:"confidence"`
	Events     []DiffEvent `json:"events"`
}

// DiffEvent is the totals and rows of one event.
type DiffEvent struct {
	Name       string `json:"name"`
	BeforeName string `json:"before_name,omitempty"`
	Change
	Rows []DiffRow `json:"rows"`
}

// DiffRow has a field for each sort key, and those of Change.
type DiffRow struct {
	Keys map[string]any
	Change
}

// MarshalJSON puts both parts in one object.
func (r DiffRow) MarshalJSON() ([]byte, error) {
	keys := appendJSON(nil, r.Keys)
	keys[len(keys)-1] = ','
	return append(keys, appendJSON(nil, r.Change)[1:]...), nil
}

// NewDiff converts a comparison.
func NewDiff(result *diff.Result, warnings []string) Diff {
	document := Diff{Envelope: NewEnvelope(warnings), Confidence: diff.Confidence}
	for _, table := range result.Tables {
		event := DiffEvent{Name: table.Name, Change: NewChange(&table.Total), Rows: make([]DiffRow, len(table.Rows))}
		if table.BeforeName != table.Name {
			event.BeforeName = table.BeforeName
		}
		for i, row := range table.Rows {
			event.Rows[i] = DiffRow{diffKeys(row, result.Keys), NewChange(&row.Change)}
		}
		document.Events = append(document.Events, event)
	}
	return document
}

func diffKeys(row *diff.Row, keys report.Keys) map[string]any {
	fields := map[string]any{}
	for i, key := range keys {
		if fields[string(key)] = row.Values[i]; key.IsNumber() {
			fields[string(key)] = json.Number(row.Values[i])
		}
	}
	if keys.Has(report.SourceLine) {
		if file := cmp.Or(row.Later, row.Earlier).File; file != "" {
			fields["file"] = file
		}
		for name, from := range map[string]*report.Row{"before_line": row.Earlier, "after_line": row.Later} {
			if from != nil && from.File != "" {
				fields[name] = from.Line
			}
		}
	}
	return fields
}

// DiffAnnotation is the document of `hotlens diff --annotate`.
type DiffAnnotation struct {
	Envelope
	Confidence float64 `json:"confidence"`
	Event      string  `json:"event"`
	Total      Change  `json:"total"`
	Name       string  `json:"name"`
	Change
	Lines []DiffLine `json:"lines"`
}

// DiffLine is a source line in either build, or both.
type DiffLine struct {
	File       string  `json:"file,omitempty"`
	BeforeLine int     `json:"before_line,omitempty"`
	AfterLine  int     `json:"after_line,omitempty"`
	BeforeText *string `json:"before_text,omitempty"`
	AfterText  *string `json:"after_text,omitempty"`
	Edited     bool    `json:"edited,omitempty"`
	Change
}

// NewDiffAnnotation converts a function's lines.
func NewDiffAnnotation(a *diff.Annotation, warnings []string) DiffAnnotation {
	document := DiffAnnotation{NewEnvelope(warnings), diff.Confidence, a.Name, NewChange(&a.Total), a.Symbol, NewChange(&a.Cost), make([]DiffLine, len(a.Lines))}
	for i, line := range a.Lines {
		out := &document.Lines[i]
		*out = DiffLine{File: cmp.Or(line.Later, line.Earlier).File, Edited: line.IsEdited(), Change: NewChange(&line.Change)}
		out.BeforeLine, out.BeforeText = lineVersion(line.Earlier)
		out.AfterLine, out.AfterText = lineVersion(line.Later)
	}
	return document
}

func lineVersion(version *diff.Version) (number int, text *string) {
	switch {
	case version == nil:
		return 0, nil
	case version.HasText:
		return version.Number, &version.Text
	}
	return version.Number, nil
}
