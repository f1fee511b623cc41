package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// compareView is the rows of a comparison of one event.
type compareView struct {
	pane
	browser *Browser
	finder  finder
	options diff.Options
	tables  []*diff.Table
	event   int // into tables
}

func (v *compareView) table() *diff.Table { return v.tables[v.event] }

// reload keeps the old rows until the new ones come. With its first, the view opens.
func (v *compareView) reload(options diff.Options) {
	b := v.browser
	b.ask(&question{label: "Comparing", work: func(ctx context.Context) (func(), error) {
		result, warnings, err := b.options.Comparison.Rows(ctx, b.options.Filter, options)
		return func() {
			if v.tables == nil {
				b.push(v)
			}
			for _, table := range result.Tables {
				table.Trim(b.options.Trim)
			}
			v.options, v.tables, v.warnings = options, result.Tables, warnings
			v.finder = finder{Browser: b, rows: &v.scroller, text: func(row int) string { return strings.Join(v.table().Rows[row].Values, " ") }}
			v.showEvent(min(v.event, len(v.tables)-1))
		}, err
	}})
}

func (v *compareView) showEvent(event int) {
	v.event, v.cursor, v.count = event, 0, len(v.tables[event].Rows)
	v.name = "compared with " + v.table().Earlier.Names[0]
	v.facts = v.table().Name + either(v.options.Children, " · inclusive", " · self")
	v.empty = "No samples are left to compare. The filters may hide them; w has any warnings."
}

const (
	amountWidth = 10
	changeWidth = 2*amountWidth + percentWidth + len(" + *")
)

func changeHeadings() (l line) {
	return *l.addRight(heading, "Before", amountWidth).addRight(heading, "After", amountWidth).addRight(heading, "Change", percentWidth+2).padTo(changeWidth)
}

// changeColumns marks a change that noise does not explain, also without colour.
func changeColumns(event *diff.Event, c *diff.Change) (l line) {
	if c.IsZero() {
		return *l.padTo(changeWidth)
	}
	look := map[diff.Verdict]style{diff.Worse: burning, diff.Better: mild, diff.WithinNoise: faint}[c.Verdict()]
	l.addRight(normal, text.DiffAmount(event, c.Before.Period), amountWidth).addRight(normal, text.DiffAmount(event, c.After.Period), amountWidth)
	return *l.addRight(look, text.DiffGrowth(event, c.Growth()), percentWidth+2).add(look, either(c.Significant(), " *", "  "))
}

// columnOrder puts the last key first: it tells most, and a narrow screen cuts what follows.
func columnOrder(values []string) []string {
	last := len(values) - 1
	return slices.Concat(values[last:], values[:last])
}

func (v *compareView) arrange(int) line {
	var headings []string
	for _, key := range v.options.Keys {
		headings = append(headings, strings.TrimSpace(text.Heading(key)))
	}
	l := changeHeadings()
	return *l.add(heading, "  "+strings.Join(columnOrder(headings), ", "))
}

func (v *compareView) row(index int) line {
	row := v.table().Rows[index]
	values := columnOrder(row.Values)
	names := fitted(normal, values[0], v.browser.width-changeWidth-scrollbarWidth-columnGap)
	if v.shift > 0 {
		names = styled(normal, values[0])
	}
	l := changeColumns(v.table().Event, row.Leading())
	return *l.padTo(l.width + columnGap).join(names.add(faint, "  "+strings.Join(values[1:], "  ")).shifted(v.shift))
}

func (v *compareView) detail() line {
	return styled(normal, text.DiffJudgement(v.table().Event, v.table().Rows[v.cursor].Leading()))
}

func (v *compareView) banner() (sentence, key string) {
	verdict, _ := text.DiffVerdict(v.options.Keys, v.table())
	return verdict, "v"
}

func (v *compareView) bindings() []binding {
	return slices.Concat([]binding{
		on("enter right a", "Compare the function's lines", v.openLines).hinted("lines"),
		on("v", "Show the verdict, and the places that explain it", v.showVerdict).hinted("verdict"),
		on("c", "Compare inclusive cost, or self cost", func() {
			v.reload(diff.Options{Keys: v.options.Keys, Children: !v.options.Children})
		}).hinted(either(v.options.Children, "self", "inclusive")),
		on("s", "Match rows by other keys", v.offerKeys).hinted("sort"),
		on("tab", "Switch to the next event", func() { v.showEvent((v.event + 1) % len(v.tables)) }).hinted(either(len(v.tables) > 1, "event", "")),
	}, v.finder.bindings())
}

func (v *compareView) showVerdict() {
	verdict, places := text.DiffVerdict(v.options.Keys, v.table())
	paragraphs := []paragraph{{}, {styled(normal, " "), verdict}, {}}
	for _, place := range places {
		paragraphs = append(paragraphs, paragraph{styled(faint, " · "), place})
	}
	v.browser.showPage("verdict", "", paragraphs)
}

func (v *compareView) offerKeys() {
	var items []menuItem
	for _, keys := range [...]report.Keys{diff.DefaultKeys(), {report.DSO, report.Function}, {report.SourceLine}, {report.Type, report.Field}, {report.DSO}, {report.Comm}} {
		label := styled(normal, text.Heading(keys[len(keys)-1]))
		label.padTo(24).add(faint, "-s "+strings.ReplaceAll(keys.String(), " ", ""))
		items = append(items, menuItem{label, func() { v.reload(diff.Options{Keys: keys, Children: v.options.Children && !keys.NeedTypes()}) }})
	}
	v.browser.offer("Match rows by", items)
}
