package tui

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// changedLinesView is the source lines of one function, before and after.
type changedLinesView struct {
	pane
	*diff.Annotation
	browser *Browser
	finder  finder
}

func (v *compareView) openLines() {
	b, keys := v.browser, v.options.Keys
	function := max(slices.Index(keys, report.Symbol), slices.Index(keys, report.Function))
	if v.count == 0 || function < 0 {
		b.say("This row is not one function; s matches rows by symbol")
		return
	}
	values := v.table().Rows[v.cursor].Values
	options := diff.AnnotateOptions{Symbol: values[function], Children: v.options.Children}
	if dso := slices.Index(keys, report.DSO); dso >= 0 {
		options.DSO = values[dso]
	}
	filter := b.options.Filter
	if len(v.tables) > 1 {
		filter.Event = v.table().Name
	}
	b.ask(&question{label: "Comparing " + options.Symbol, work: func(ctx context.Context) (func(), error) {
		annotation, warnings, err := b.options.Comparison.Annotate(ctx, filter, options)
		return func() {
			lines := &changedLinesView{pane: pane{name: options.Symbol, facts: v.facts, warnings: warnings}, Annotation: annotation, browser: b}
			lines.count, lines.empty = len(annotation.Lines), "It has no source lines; build it with -g."
			lines.finder = finder{Browser: b, rows: &lines.scroller, text: func(row int) string { return versionOf(annotation.Lines[row]).Text }}
			lines.reveal(slices.IndexFunc(annotation.Lines, hasChanged))
			b.push(lines)
		}, err
	}})
}

func versionOf(l *diff.Line) *diff.Version { return cmp.Or(l.Later, l.Earlier) }

// editMark is blank for a line whose text both builds have.
func editMark(l *diff.Line) string {
	switch {
	case versionOf(l).File == "":
	case l.Later == nil:
		return "-"
	case l.Earlier == nil:
		return "+"
	case l.IsEdited():
		return "~"
	}
	return " "
}

func hasChanged(l *diff.Line) bool { return l.Significant() || editMark(l) != " " }

const lineNumberWidth = 6

func (v *changedLinesView) arrange(int) line {
	l := changeHeadings()
	return *l.addRight(heading, "Line", lineNumberWidth).add(heading, "   Source")
}

func (v *changedLinesView) row(index int) line {
	version := versionOf(v.Lines[index])
	l := changeColumns(v.Event, &v.Lines[index].Change)
	if version.File == "" {
		return *l.padTo(l.width+lineNumberWidth).add(faint, "   (code with no line)")
	}
	l.addRight(faint, strconv.Itoa(version.Number), lineNumberWidth).add(caution, " "+editMark(v.Lines[index])+" ")
	if !version.HasText {
		return *l.add(faint, path.Base(version.File))
	}
	return *l.join(styled(source, string(plain.AppendSource(nil, version.Text))).shifted(v.shift))
}

func (v *changedLinesView) detail() (l line) {
	selected := v.Lines[v.cursor]
	if !selected.IsZero() {
		l.add(normal, text.DiffJudgement(v.Event, &selected.Change)).add(faint, " · ")
	}
	if selected.IsEdited() {
		return *l.add(faint, "was: ").add(source, strings.TrimSpace(selected.Earlier.Text))
	}
	return *l.add(faint, versionOf(selected).File)
}

func (v *changedLinesView) bindings() []binding {
	return slices.Concat([]binding{
		on("tab ]", "Go to the next line whose cost or text changed", func() { v.stepToChange(1) }).hinted("next change"),
		on("shift+tab [", "Go to the previous one", func() { v.stepToChange(v.count - 1) }),
	}, v.finder.bindings())
}

func (v *changedLinesView) stepToChange(step int) {
	for i := 1; i <= v.count; i++ {
		if row := (v.cursor + i*step) % v.count; hasChanged(v.Lines[row]) {
			v.reveal(row)
			return
		}
	}
	v.browser.say("No line changed by more than noise")
}
