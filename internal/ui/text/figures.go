package text

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
)

// FigureCell returns a row's value of one of its table's figures, or a dash.
func FigureCell(table *report.Table, row *report.Row, index int) string {
	value, known := row.Figure(index)
	if !known {
		return "-"
	}
	return figureText(value, table.Figures[index].IsPercent)
}

// FiguresText returns all the figures that a row has values for, each after its heading.
func FiguresText(table *report.Table, row *report.Row) string {
	var known []string
	for i, figure := range table.Figures {
		if value, ok := row.Figure(i); ok {
			known = append(known, figure.Heading+" "+figureText(value, figure.IsPercent))
		}
	}
	return strings.Join(known, ", ")
}

func figureText(value float64, isPercent bool) string {
	text := strconv.FormatFloat(value, 'f', 2, 64)
	if isPercent {
		return text + "%"
	}
	return text
}

func figureColumns(table *report.Table) (columns []tableColumn) {
	for index, figure := range table.Figures {
		width := max(len(figure.Heading), len(figureText(figure.Largest, figure.IsPercent)))
		columns = append(columns, textColumn(table, figure.Heading, width, func(row *report.Row) string {
			return string(appendRight(nil, []byte(FigureCell(table, row, index)), width))
		}))
	}
	return columns
}
