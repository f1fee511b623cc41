package structured

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/report"
)

// ReportWriter writes a Report as it comes, one table after another, since it can be far larger
// than the recording. Each table has one event. The warnings are known last, and so come last.
type ReportWriter struct {
	out       *bufio.Writer // keeps its first error for every later call
	keys      report.Keys
	hasTables bool
}

// NewReportWriter starts a report. Nothing is written before the first table, or Finish.
func NewReportWriter(w io.Writer, keys report.Keys) *ReportWriter {
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, `{"version":%d,"events":[`, Version)
	return &ReportWriter{out: out, keys: keys}
}

// Table writes a table as a ReportEvent.
func (w *ReportWriter) Table(table *report.Table) error {
	var text []byte
	if w.hasTables {
		text = append(text, ',')
	}
	w.hasTables = true
	event := &table.Events[0]
	text = appendJSON(text, ReportEvent{Name: event.Name, Unit: importedUnit(event), Self: Self(event.Total), Skid: table.MovesData, Rows: []Row{}})
	const end = "]}"
	_, _ = w.out.Write(bytes.TrimSuffix(text, []byte(end)))
	var row Row
	separator := ""
	for page := range table.Pages {
		err := page.EachRow(func(i int, graph *calltree.Node) error {
			row = NewRow(page.Rows[i], w.keys)
			row.Figures = figuresOf(page, page.Rows[i])
			if graph != nil {
				row.Graph = graphBelow(graph)
			}
			text, separator = appendJSON(append(text[:0], separator...), &row), ","
			_, err := w.out.Write(text)
			return err
		})
		if err != nil {
			return err
		}
	}
	_, err := w.out.WriteString(end)
	return err
}

// Finish ends the document.
func (w *ReportWriter) Finish(warnings []string) error {
	fmt.Fprintf(w.out, "],\"warnings\":%s}\n", appendJSON(nil, orEmpty(warnings)))
	return w.out.Flush()
}
