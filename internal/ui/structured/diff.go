package structured

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
)

// Change is a period on both sides, and the interval of the true difference.
// The periods are whole numbers unless they are means, or for one operation.
type Change struct {
	Before        float64 `json:"before"`
	After         float64 `json:"after"`
	BeforeSamples uint64  `json:"before_samples"`
	AfterSamples  uint64  `json:"after_samples"`
	Low           float64 `json:"low"`
	High          float64 `json:"high"`
	Significant   bool    `json:"significant"`
}

// InclusiveChange is a Change in inclusive cost.
type InclusiveChange struct {
	Before        float64 `json:"children_before"`
	After         float64 `json:"children_after"`
	BeforeSamples uint64  `json:"children_before_samples"`
	AfterSamples  uint64  `json:"children_after_samples"`
	Low           float64 `json:"children_low"`
	High          float64 `json:"children_high"`
	Significant   bool    `json:"children_significant"`
}

// NewChange converts a change. The interval is rounded outward, unless it is for one operation, which can cost less than 1.
func NewChange(event *diff.Event, c *diff.Change) Change {
	out := Change{c.Before.Period, c.After.Period, c.Before.Samples, c.After.Samples, c.Low, c.High, c.Significant()}
	if !event.IsPerOperation() {
		out.Low, out.High = max(math.Floor(c.Low), 0-event.Total.Before.Period), math.Ceil(c.High)
	}
	return out
}

// DiffRun is one recording of a comparison.
type DiffRun struct {
	File       string  `json:"file"`
	Operations float64 `json:"operations,omitempty"`
}

// DiffSetup says what was compared, and how strictly.
type DiffSetup struct {
	Confidence float64   `json:"confidence"`
	BeforeRuns []DiffRun `json:"before_runs"`
	AfterRuns  []DiffRun `json:"after_runs"`
}

// NewDiffSetup takes any event of a comparison.
func NewDiffSetup(event *diff.Event) DiffSetup {
	runsOf := func(side diff.Side) []DiffRun {
		runs := make([]DiffRun, len(side.Names))
		for i, name := range side.Names {
			runs[i].File = name
		}
		for i, count := range side.Operations {
			runs[i].Operations = count
		}
		return runs
	}
	return DiffSetup{event.Confidence(), runsOf(event.Earlier), runsOf(event.Later)}
}

// Diff is the document of `hotlens diff`.
type Diff struct {
	Envelope
	DiffSetup
	Events []DiffEvent `json:"events"`
}

// DiffEvent is the totals and rows of one event.
type DiffEvent struct {
	Name       string `json:"name"`
	BeforeName string `json:"before_name,omitempty"`
	Change
	Verdict diff.Verdict `json:"verdict"`
	Shown   Change       `json:"shown"`
	Places  []DiffPlace  `json:"places"`
	Rows    []DiffRow    `json:"rows"`
}

// DiffRow has a field for each sort key, and those of its changes.
type DiffRow struct {
	Keys map[string]any
	Change
	*InclusiveChange
}

// MarshalJSON puts all parts in one object.
func (r DiffRow) MarshalJSON() ([]byte, error) {
	return joinObjects(r.Keys, struct {
		Change
		*InclusiveChange
	}{r.Change, r.InclusiveChange}), nil
}

// DiffPlace has a field for each sort key too.
type DiffPlace struct {
	Keys map[string]any
	Change
	WithCallees bool `json:"with_callees"`
}

// MarshalJSON puts all parts in one object.
func (p DiffPlace) MarshalJSON() ([]byte, error) {
	return joinObjects(p.Keys, struct {
		Change
		WithCallees bool `json:"with_callees"`
	}{p.Change, p.WithCallees}), nil
}

// joinObjects takes two values that encode as objects, neither of them empty.
func joinObjects(first, second any) []byte {
	joined := appendJSON(nil, first)
	joined[len(joined)-1] = ','
	return append(joined, appendJSON(nil, second)[1:]...)
}

// NewDiff converts a comparison.
func NewDiff(result *diff.Result, warnings []string) Diff {
	document := Diff{Envelope: NewEnvelope(warnings), DiffSetup: NewDiffSetup(result.Tables[0].Event)}
	for _, table := range result.Tables {
		document.Events = append(document.Events, newDiffEvent(table, result.Keys))
	}
	return document
}

func newDiffEvent(t *diff.Table, keys report.Keys) DiffEvent {
	event := DiffEvent{
		Name: t.Name, Change: NewChange(t.Event, &t.Total), Verdict: t.Shown.Verdict(), Shown: NewChange(t.Event, &t.Shown),
		Places: make([]DiffPlace, len(t.Places)), Rows: make([]DiffRow, len(t.Rows)),
	}
	if t.BeforeName != t.Name {
		event.BeforeName = t.BeforeName
	}
	for i, place := range t.Places {
		event.Places[i] = DiffPlace{keyFields(keys, place.Values), NewChange(t.Event, &place.Change), place.WithCallees}
	}
	for i, row := range t.Rows {
		event.Rows[i] = DiffRow{Keys: diffKeys(row, keys), Change: NewChange(t.Event, &row.Change)}
		if row.Inclusive != nil {
			event.Rows[i].InclusiveChange = new(InclusiveChange(NewChange(t.Event, row.Inclusive)))
		}
	}
	return event
}

func keyFields(keys report.Keys, values []string) map[string]any {
	fields := map[string]any{}
	for i, key := range keys {
		fields[string(key)] = values[i]
		if key.IsNumber() && json.Valid([]byte(values[i])) {
			fields[string(key)] = json.Number(values[i])
		}
	}
	return fields
}

func diffKeys(row *diff.Row, keys report.Keys) map[string]any {
	fields := keyFields(keys, row.Values)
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
	DiffSetup
	Inclusive bool   `json:"inclusive,omitempty"`
	Event     string `json:"event"`
	Total     Change `json:"total"`
	Name      string `json:"name"`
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
	document := DiffAnnotation{
		Envelope: NewEnvelope(warnings), DiffSetup: NewDiffSetup(a.Event), Inclusive: a.IsInclusive, Event: a.Name, Total: NewChange(a.Event, &a.Total),
		Name: a.Symbol, Change: NewChange(a.Event, &a.Cost), Lines: make([]DiffLine, len(a.Lines)),
	}
	for i, line := range a.Lines {
		out := &document.Lines[i]
		*out = DiffLine{File: cmp.Or(line.Later, line.Earlier).File, Edited: line.IsEdited(), Change: NewChange(a.Event, &line.Change)}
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
