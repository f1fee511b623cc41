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

// WriteCSV writes a report whose tables have one event each.
func WriteCSV(w io.Writer, r *report.Report) error {
	out, columns, record := csv.NewWriter(w), csvColumns(r.Keys), []string{"event"}
	for _, column := range columns {
		record = append(record, column.name)
	}
	// A csv.Writer keeps its first error for the end.
	_ = out.Write(append(record, "samples", "period", "percent", "children_samples", "children_period", "children_percent"))
	for _, table := range r.Tables {
		event := table.Events[0]
		for _, row := range table.Rows {
			record = append(record[:0], plain.Cell(event.Name))
			for _, column := range columns {
				record = append(record, column.value(row))
			}
			for _, cost := range [...]Self{Self(row.Self[0]), Self(row.Children[0])} {
				record = append(record, strconv.FormatUint(cost.Samples, 10), strconv.FormatUint(cost.Period, 10),
					strconv.FormatFloat(query.Percent(cost.Period, event.Total.Period), 'f', 4, 64))
			}
			_ = out.Write(record)
		}
	}
	out.Flush()
	return out.Error()
}
