package structured

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

type csvColumn struct {
	name  string
	value func(*report.Row) string
}

// csvColumns lists the keys, and then what tells apart rows whose keys read the same.
func csvColumns(keys report.Keys) (columns []csvColumn) {
	for _, key := range keys {
		columns = append(columns, csvColumn{string(key), func(row *report.Row) string {
			if key.IsNumber() {
				return row.Value(key)
			}
			return plain.Cell(row.Value(key))
		}})
	}
	if keys.Has(report.Symbol) {
		columns = append(columns,
			csvColumn{"address", func(row *report.Row) string { return NewRow(row, report.Keys{report.Symbol}).Address }},
			csvColumn{"inlined", func(row *report.Row) string { return strconv.FormatBool(row.Symbol.Kind == query.Source) }})
	}
	if keys.Has(report.Thread, report.ThreadByTID) && !keys.Has(report.Comm) {
		columns = append(columns, csvColumn{"comm", func(row *report.Row) string { return plain.Cell(row.Comm) }})
	}
	if keys.Has(report.SourceLine, report.SourceFile) {
		columns = append(columns, csvColumn{"file", func(row *report.Row) string { return plain.Cell(row.File) }})
	}
	if keys.Has(report.Field) && !keys.Has(report.Type) {
		columns = append(columns, csvColumn{"type", func(row *report.Row) string { return plain.Cell(row.TypeName) }})
	}
	return columns
}

// CSVWriter writes a report as it comes, one table after another. Each has one event.
type CSVWriter struct {
	out     *csv.Writer
	columns []csvColumn
}

// NewCSVWriter starts a report. Nothing is written before the first table, or Finish.
func NewCSVWriter(w io.Writer, keys report.Keys) *CSVWriter {
	c, heading := &CSVWriter{csv.NewWriter(w), csvColumns(keys)}, []string{"event"}
	for _, column := range c.columns {
		heading = append(heading, column.name)
	}
	// This stays in the buffer, which also keeps any error for later.
	_ = c.out.Write(append(heading, "samples", "period", "percent", "children_samples", "children_period", "children_percent"))
	return c
}

// Table writes the rows of a table.
func (c *CSVWriter) Table(table *report.Table) error {
	event := &table.Events[0]
	var record []string
	for page := range table.Pages {
		for _, row := range page.Rows {
			record = append(record[:0], plain.Cell(event.Name))
			for _, column := range c.columns {
				record = append(record, column.value(row))
			}
			for _, cost := range [...]Self{Self(row.Self[0]), Self(row.Children[0])} {
				record = append(record, strconv.FormatUint(cost.Samples, 10), strconv.FormatUint(cost.Period, 10),
					strconv.FormatFloat(query.Percent(cost.Period, event.Total.Period), 'f', 4, 64))
			}
			if err := c.out.Write(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish ends the report. CSV has no place for its warnings.
func (c *CSVWriter) Finish([]string) error {
	c.out.Flush()
	return c.out.Error()
}
