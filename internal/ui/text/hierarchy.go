package text

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
)

// levelIndent is how far each level lies to the right of the one above.
const levelIndent = 3

// appendHierarchy draws the table with each key on lines of its own, under the key before.
func (t *tableWriter) appendHierarchy(dst []byte) []byte {
	var keys report.Keys
	var measures []tableColumn
	var measureTitles []byte
	var keyTitles []string
	for _, c := range t.columns {
		if c.Measure != "" {
			measures = append(measures, c)
			measureTitles = appendRight(append(measureTitles, "  "...), []byte(c.heading), c.width*len(t.table.Events))
		} else if c.Key != "" {
			keys, keyTitles = append(keys, c.Key), append(keyTitles, strings.TrimSpace(c.heading))
		}
	}
	if !t.Quiet {
		titles := strings.Join(keyTitles, " / ")
		measureTitles = bytes.TrimPrefix(measureTitles, []byte("  "))
		dst = fmt.Appendf(dst, "# %s  %s\n# %s  %s\n#\n", measureTitles, titles, strings.Repeat(".", len(measureTitles)), strings.Repeat(".", len(titles)))
	}
	var draw func(levels []*report.Level, depth int)
	draw = func(levels []*report.Level, depth int) {
		for _, level := range levels {
			dst = appendRepeat(dst, ' ', depth*levelIndent)
			for _, c := range measures {
				dst = append(dst, "  "...)
				for column, event := range t.table.Events {
					dst = t.appendMeasure(dst, c, &report.Row{Self: level.Self}, column, event.Total)
				}
			}
			dst = fmt.Appendf(dst, "  %s\n", strings.TrimSpace(Cell(level.Row, keys[depth])))
			draw(level.Below, depth+1)
		}
	}
	draw(t.table.Hierarchy(keys, t.HierarchyLimit), 0)
	return dst
}
