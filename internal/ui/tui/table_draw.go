package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

const (
	percentWidth = len(" 100.00%")
	barWidth     = 10
	columnGap    = 2
	markerWidth  = 2
)

// column is a key, a measure of one event, or if it is neither, the bar.
type column struct {
	text.Column
	event, figure int
	title         string
	width         int // without the gap before a key or the bar
}

func (l *line) addPercent(percent float64, width int) *line {
	return l.addRight(heat(percent), fmt.Sprintf("%.2f%%", percent), width)
}

func (v *tableView) arrange(width int) line {
	if width != v.width || v.columns == nil {
		v.width = width
		v.columns = fitColumns(v.naturalColumns(), width-markerWidth)
	}
	var l line
	l.padTo(markerWidth)
	for _, c := range v.columns {
		if c.Measure != "" {
			l.addRight(heading, c.title, c.width)
		} else {
			l.padTo(l.width+columnGap).addColumn(styled(heading, c.title), c.width)
		}
	}
	return l
}

func (v *tableView) naturalColumns() []column {
	// The hot rows set the widths: one long name far down should not cramp them.
	const measuredRows = 200
	var columns []column
	for _, c := range v.state.columns {
		if c.Key != "" {
			title := strings.TrimSpace(text.Heading(c.Key))
			width := len(title)
			for _, row := range v.table.Rows[:min(len(v.table.Rows), measuredRows)] {
				width = max(width, keyCell(row, c.Key).width)
			}
			columns = append(columns, column{Column: c, title: title, width: width})
			continue
		}
		if c.Measure == text.Figures {
			for i, figure := range v.table.Figures {
				columns = append(columns, column{Column: c, figure: i, title: figure.Heading, width: max(percentWidth, len(figure.Heading)+columnGap)})
			}
			continue
		}
		for i, event := range v.table.Events {
			title, width := "Overhead", percentWidth
			switch {
			case c.Measure == text.ChildrenOverhead && !v.table.HasChildren:
				continue
			case c.Measure == text.ChildrenOverhead:
				title = "Children"
			case c.Measure == text.Time && !query.IsReadInSeconds(&event):
				continue
			case c.Measure == text.Time:
				title, width = "Time", len("  999.99 ms")
			case c.Measure == text.SampleCount:
				title, width = "Samples", 1+max(len("Samples"), digits(event.Total.Samples))
			case c.Measure == text.Period:
				title, width = plain.PeriodHeading(&event), 1+max(len("Period"), periodWidth(&event))
			case v.table.HasChildren:
				title = "Self"
			}
			if i > 0 {
				title = "#" + strconv.Itoa(i+1) // as the events are listed in the title
			}
			columns = append(columns, column{Column: c, event: i, title: title, width: width})
		}
	}
	return columns
}

func digits(n uint64) int { return len(strconv.FormatUint(n, 10)) }

// fitColumns narrows the keys until they fit, the last one last, and adds the bar if there is room.
func fitColumns(columns []column, width int) []column {
	const narrowest = 8
	spare, last := width, &columns[len(columns)-1]
	if last.Key != "" {
		last.width = min(last.width, max(narrowest, width*2/5))
	}
	for i := range columns {
		c := &columns[i]
		if c != last && (c.Key == report.Comm || c.Key == report.DSO) {
			c.width = min(c.width, max(narrowest, width/5))
		}
		if spare -= c.width; c.Key != "" {
			spare -= columnGap
		}
	}
	for ; spare < 0; spare++ {
		widest := &column{width: narrowest}
		for i := range columns[:len(columns)-1] {
			if c := &columns[i]; c.Key != "" && c.width > widest.width {
				widest = c
			}
		}
		if widest.Key == "" {
			break
		}
		widest.width--
	}
	// On a tiny screen, the name is worth more than what stands before it.
	if drop := slices.IndexFunc(columns[:len(columns)-1], func(c column) bool { return c.Key != "" }); drop >= 0 && spare < 0 && last.width+spare < 2*narrowest {
		return fitColumns(slices.Delete(columns, drop, drop+1), width)
	}
	firstKey := slices.IndexFunc(columns, func(c column) bool { return c.Key != "" })
	hasBar := firstKey > 0 && spare >= barWidth+columnGap
	if hasBar {
		spare -= barWidth + columnGap
	}
	if last.Key != "" {
		last.width = max(1, last.width+spare)
	}
	if hasBar {
		return slices.Insert(columns, firstKey, column{width: barWidth})
	}
	return columns
}

func keyCell(row *report.Row, key report.Key) line {
	switch key {
	case report.Symbol, report.SymbolOffset:
		return frameName(row.Symbol, row.Value(key))
	case report.Comm, report.DSO:
		return styled(faint, row.Value(key))
	}
	return styled(normal, text.Cell(row, key))
}

// frameName tells kinds of frame apart, also without colour.
func frameName(frame *query.Frame, name string) (l line) {
	look := normal
	switch {
	case frame.IsStackEnd():
		look = caution
	case frame.Kind == query.Source:
		look = inlined
	case frame.Module.InKernel:
		look = kernel
	}
	if frame.Module.InKernel {
		l.add(kernel, "[k] ")
	}
	if l.add(look, name); frame.Kind == query.Source {
		l.add(faint, " (inlined)")
	}
	return l
}

func marker(canOpen, open bool) string {
	switch {
	case open:
		return "▾ "
	case canOpen:
		return "▸ "
	}
	return "  "
}

func (v *tableView) row(index int) (l line) {
	n := v.visible[index]
	if n.parent != nil {
		return v.callRow(n)
	}
	l.add(faint, marker(v.hasCalls(), n.open))
	for i, c := range v.columns {
		self, total := n.row.Self[c.event], v.table.Events[c.event].Total
		own, whole := query.Percent(self.Period, total.Period), query.Percent(n.row.Children[c.event].Period, total.Period)
		switch {
		case c.Measure == text.ChildrenOverhead:
			l.addPercent(whole, c.width)
		case c.Measure == text.Overhead:
			l.addPercent(own, c.width)
		case c.Measure == text.Time:
			l.addRight(normal, text.TimeCell(v.table, n.row, c.event), c.width)
		case c.Measure == text.SampleCount:
			l.addRight(normal, strconv.FormatUint(self.Samples, 10), c.width)
		case c.Measure == text.Period:
			l.addRight(normal, plain.Period(self.Period, &v.table.Events[c.event]), c.width)
		case c.Measure == text.Figures:
			l.addRight(normal, text.FigureCell(v.table, n.row, c.figure), c.width)
		case c.Key == "":
			l.padTo(l.width + columnGap).join(bar(own, whole, c.width))
		case i == len(v.columns)-1:
			l.padTo(l.width+columnGap).addColumn(v.lastCell(n.row, c), c.width)
		default:
			l.padTo(l.width+columnGap).addColumn(keyCell(n.row, c.Key), c.width)
		}
	}
	return l
}

func (v *tableView) lastCell(row *report.Row, c column) line {
	cell := keyCell(row, c.Key)
	switch {
	case c.Key == report.Comm || c.Key == report.DSO:
		cell = styled(normal, row.Value(c.Key))
	case c.Key == report.Symbol && v.shift == 0:
		return fittedName(row.Symbol, c.width)
	}
	return cell.shifted(v.shift)
}

// fitted leaves out template arguments first, and then the start of a qualified
// name or the end of a plain one: what remains tells most.
func fitted(look style, name string, width int) line {
	l := styled(look, symname.Shorten(name, width))
	if strings.Contains(name, "/") || strings.Contains(name, "::") {
		return l.tail(width)
	}
	return l.clipped(width)
}

func fittedName(frame *query.Frame, width int) line {
	const shortest = 16 // below this, the name matters more than the marks around it
	width = max(min(width, shortest), width-frameName(frame, "").width)
	return frameName(frame, fitted(normal, frame.Name(), width).String())
}

func (v *tableView) callRow(n *node) (l line) {
	l.padTo(markerWidth)
	switch cost, share := n.branch.Total, v.share(n.branch, n.parent); {
	case n.heading != "":
		l.padTo(markerWidth + percentWidth)
	case v.browser.options.GraphValue == text.AsCount:
		l.addRight(heat(share), strconv.FormatUint(cost.Samples, 10), max(percentWidth, digits(v.table.Events[0].Total.Samples)))
	case v.browser.options.GraphValue == text.AsPeriod:
		l.addRight(heat(share), strconv.FormatUint(cost.Period, 10), max(percentWidth, digits(v.table.Events[0].Total.Period)))
	default:
		l.addPercent(share, percentWidth)
	}
	// Far down a tree, the guides slide left so that the names around the cursor stay in sight.
	hidden := max(0, v.selected().depth-v.width/6)
	var tree line
	if n.depth < hidden {
		tree.add(faint, "‹ ")
	} else {
		tree.add(faint, strings.Repeat("│ ", min(n.depth-hidden, v.width/3)))
	}
	switch canOpen := len(v.grow(n)) > 0; {
	case n.isRest():
		tree.add(faint, marker(true, false)+n.heading)
	case n.continues && (n.open || !canOpen) && n.ofCallers:
		tree.add(faint, "← ")
	case n.continues && (n.open || !canOpen):
		tree.add(faint, "→ ")
	default:
		tree.add(faint, marker(canOpen, n.open))
	}
	if n.heading != "" && !n.isRest() {
		tree.add(accent, n.heading)
	} else if n.heading == "" {
		frame := n.branch.Frame
		if v.shift == 0 {
			tree.join(fittedName(frame, v.width-l.width-columnGap-tree.width))
		} else {
			tree.join(frameName(frame, frame.Name()))
		}
		if frame.Point != "" {
			tree.add(faint, " "+frame.Point)
		}
		if above := n.parent.frame(); !frame.IsStackEnd() && (above == nil || above.Module != frame.Module) {
			tree.add(faint, "  "+frame.Module.Name)
		}
	}
	return *l.padTo(l.width + columnGap).join(tree.shifted(v.shift))
}

func (v *tableView) detail() (l line) {
	n := v.selected()
	switch {
	case n.isRest():
		return styled(normal, "Enter lists them")
	case n.parent != nil:
		l.add(normal, counted(n.branch.Total.Samples, "sample"))
	case n.row.Branch != nil:
		l = branchDetail(n.row)
	case v.table.HasChildren:
		l.addf(normal, "%s, %s of its own", counted(n.row.Children[0].Samples, "sample"), grouped(n.row.Self[0].Samples))
	default:
		l.add(normal, counted(n.row.Self[0].Samples, "sample"))
	}
	if spent := text.Spent(n.row); n.parent == nil && spent != "" {
		l.add(faint, " · in ").add(normal, spent)
	}
	if frame := n.frame(); frame != nil {
		if l.add(faint, " · ").add(strong, frame.Name()); !frame.IsStackEnd() {
			l.add(faint, " · "+frame.Module.Path)
		}
	}
	return l
}
