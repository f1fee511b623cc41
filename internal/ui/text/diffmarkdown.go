package text

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// These keep a summary short enough for a comment on a pull request, which GitHub limits to 65,536 characters.
const (
	usualMarkdownRows = 10
	longestCodeSpan   = 200 // characters
)

// MarkdownOptions say what a summary for CI holds besides the comparison.
type MarkdownOptions struct {
	Top      int        // the rows of each table; 0 for the usual number
	Gate     *diff.Gate // nil without one
	Warnings []string
}

// DiffMarkdown writes a summary in GitHub's and GitLab's Markdown.
func DiffMarkdown(w io.Writer, result *diff.Result, options MarkdownOptions) error {
	m := markdown{Result: result, top: cmp.Or(options.Top, usualMarkdownRows)}
	for _, table := range result.Tables {
		m.writeEvent(table)
	}
	if options.Gate != nil {
		m.writeGate(options.Gate)
	}
	if len(options.Warnings) > 0 {
		m.paragraph("**Warnings**")
		// An indented block is shown as it is, whatever it holds.
		for _, warning := range options.Warnings {
			fmt.Fprintf(&m.out, "    %s\n", plain.String(warning))
		}
	}
	_, err := w.Write(append(bytes.TrimRight(m.out.Bytes(), "\n"), '\n'))
	return err
}

type markdown struct {
	*diff.Result
	top int
	out bytes.Buffer
}

func (m *markdown) paragraph(format string, args ...any) { fmt.Fprintf(&m.out, format+"\n\n", args...) }

func (m *markdown) writeEvent(t *diff.Table) {
	m.paragraph("### %s: %s %s", verdictWord(&t.Shown), codeSpan(t.Name), growthText(t.Event, &t.Shown))
	sentence := verdictSentence(t.Event, codeSpan(t.Name))
	m.paragraph("%s", strings.ToUpper(sentence[:1])+sentence[1:])
	if heading := placesHeading(t); heading != "" {
		m.paragraph("%s", heading)
	}
	if len(t.Places) > 0 {
		m.writeHeadings(t.Event)
		for _, place := range t.Places {
			m.writeChange(t.Event, placeName(m.Keys, place, codeCell), &place.Change)
		}
		m.out.WriteByte('\n')
	}
	rows := t.Rows[:min(len(t.Rows), m.top)]
	m.paragraph("<details><summary>The largest changes (%d of %d rows)</summary>", len(rows), len(t.Rows))
	m.writeHeadings(t.Event)
	for _, row := range rows {
		m.writeChange(t.Event, rowName(m.Keys, row.Values, codeCell), row.Leading())
	}
	m.out.WriteByte('\n')
	legend := baseNote(t.Event) + " A bold change is beyond " + noiseName(t.Event) + "."
	if m.Children {
		legend = inclusiveNote + " " + legend
	}
	m.paragraph("%s", legend)
	m.paragraph("- Before: %s\n- After: %s", sideSentence(t.Event, t.Earlier, t.Total.Before, codeSpan), sideSentence(t.Event, t.Later, t.Total.After, codeSpan))
	m.paragraph("</details>")
}

func (m *markdown) writeHeadings(e *diff.Event) {
	fmt.Fprintf(&m.out, "| Where | Before | After | Change | %s |\n|---|--:|--:|--:|--:|\n", intervalHeading(e))
}

func (m *markdown) writeChange(e *diff.Event, name string, c *diff.Change) {
	growth := growthText(e, c)
	if c.Significant() {
		growth = "**" + growth + "**"
	}
	fmt.Fprintf(&m.out, "| %s | %s | %s | %s | %s |\n", name, amount(e, c.Before.Period), amount(e, c.After.Period), growth, intervalText(e, c))
}

func (m *markdown) writeGate(gate *diff.Gate) {
	if len(gate.Regressions) == 0 {
		m.paragraph("**The gate passed:** nothing grew significantly by more than %g%% of the total before.", gate.Percent)
		return
	}
	m.paragraph("**The gate failed.** These grew by more than %g%% of the total before:", gate.Percent)
	for _, r := range gate.Regressions[:min(len(gate.Regressions), m.top)] {
		fmt.Fprintf(&m.out, "- %s: %s of %s\n", rowName(m.Keys, r.Values, codeSpan), growthText(r.Event, r.Change), codeSpan(r.Event.Name))
	}
	if more := len(gate.Regressions) - m.top; more > 0 {
		fmt.Fprintf(&m.out, "- and %d more\n", more)
	}
	m.out.WriteByte('\n')
}

// codeSpan keeps a name from being read as Markdown, HTML or a mention.
func codeSpan(name string) string {
	name = plain.String(name)
	if runes := []rune(name); len(runes) > longestCodeSpan {
		name = string(slices.Concat(runes[:longestCodeSpan], []rune{'…'}))
	}
	// A span ends at the first run of backticks as long as the one that opened it.
	fence := "`"
	for strings.Contains(name, fence) {
		fence += "`"
	}
	if len(fence) > 1 || name == "" {
		name = " " + name + " "
	}
	return fence + name + fence
}

// codeCell is codeSpan for a table, where a bar would end the cell even within a span.
// Some renderers take a backslash before it to undo the escape, so the two are kept apart.
func codeCell(name string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(codeSpan(name))
}
