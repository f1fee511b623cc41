package text

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// An explanation is one page, so that a person or a program reads all of it.
const (
	pageLines = 80
	pageWidth = 100
)

// ExplainOptions say how to draw an explanation.
type ExplainOptions struct {
	Style
	// Spell makes a command line of a finding's arguments.
	Spell func(arguments []string) string
	// Whole draws all findings, even if they take more than a page.
	Whole bool
}

// Explain draws how far a recording can be trusted, and then the findings that fit on a page.
func Explain(w io.Writer, e *explain.Explanation, warnings []string, options ExplainOptions) error {
	page := appendTrust(nil, e, warnings, options.Style)
	var rest []byte
	if e.Rest > 0 {
		rest = fmt.Appendf(rest, "\n%s; `hotlens report` shows where.\n", RestText(e))
	}
	closingLines := 2 + bytes.Count(rest, []byte{'\n'})
	given := map[string]bool{}
	for i := range e.Findings {
		finding := &e.Findings[i]
		longer := appendFinding(append(page, '\n'), i+1, finding, given[finding.Advice], options)
		if !options.Whole && i > 0 && bytes.Count(longer, []byte{'\n'})+closingLines > pageLines {
			left := len(e.Findings) - i
			page = fmt.Appendf(page, "\n%s, of %.1f%% or less; --top %d shows all.\n", counted(left, "more finding", "more findings"), finding.Percent, len(e.Findings))
			break
		}
		page, given[finding.Advice] = longer, true
	}
	_, err := w.Write(append(page, rest...))
	return err
}

// RestText says how much of the cost is in no finding. It is for an explanation that has a Rest.
func RestText(e *explain.Explanation) string {
	return fmt.Sprintf("%.1f%% is spread too thinly for any finding", e.Rest)
}

// TrustVerdict says in a sentence whether an explanation with these warnings can be trusted.
func TrustVerdict(e *explain.Explanation, warnings []string) string {
	switch {
	case e.Examined.IsZero() && len(e.Findings) == 0:
		return "There are no samples to explain."
	case len(warnings) > 0:
		return e.Basis() + " Read the findings with care:"
	}
	return e.Basis() + " Nothing is missing or in doubt."
}

func appendTrust(page []byte, e *explain.Explanation, warnings []string, style Style) []byte {
	// The warnings must leave room for the findings.
	const mostLines = pageLines / 4
	page = appendParagraph(page, style, "Trust: ", TrustVerdict(e, warnings))
	for i, warning := range warnings {
		if bytes.Count(page, []byte{'\n'}) >= mostLines {
			return fmt.Appendf(page, "     - %s, which --format json lists\n", counted(len(warnings)-i, "more warning", "more warnings"))
		}
		page = appendParagraph(page, Style{}, "     - ", warning)
	}
	return page
}

func appendFinding(page []byte, number int, f *explain.Finding, adviceWasGiven bool, options ExplainOptions) []byte {
	page = fmt.Appendf(page, "%d. ", number)
	page = options.paint(page, heat(f.Percent), fmt.Sprintf("%.1f%%", f.Percent))
	page = append(options.paint(append(page, "  "...), bold, f.Title), '\n')
	for i, site := range f.Sites {
		page = fmt.Appendf(page, "   %5.1f%%  ", site.Percent)
		page = append(options.paint(page, blue, SiteName(&site)), '\n')
		if i == 0 && site.Text != "" {
			const indent = "             "
			page = fmt.Appendf(page, "%s%s\n", indent, cut(plain.String(site.Text), pageWidth-len(indent)))
		}
	}
	if len(f.Callers) > 0 {
		page = appendParagraph(page, options.Style, "   From:   ", CallerNames(f))
	}
	page = appendParagraph(page, options.Style, "   Why:    ", f.Evidence)
	if !adviceWasGiven {
		page = appendParagraph(page, options.Style, "   Try:    ", f.Advice)
	}
	// A command is never wrapped, so that it can be pasted.
	return append(plain.Append(options.paint(page, bold, "   More:   "), options.Spell(f.Command)), '\n')
}

// SiteName gives a site as "file.c:12 in function".
func SiteName(site *explain.Site) string {
	const longestName = 60
	name := cut(explain.ShortName(site.Function), longestName)
	switch {
	case site.File == "":
		return name + " in " + site.Function.Module.Name
	case site.Line == 0:
		return path.Base(site.File) + " in " + name
	}
	return fmt.Sprintf("%s:%d in %s", path.Base(site.File), site.Line, name)
}

// CallerNames lists the lines that lead to a finding's first site.
func CallerNames(f *explain.Finding) string {
	var names []string
	for _, caller := range f.Callers {
		if name := SiteName(&caller); len(f.Callers) == 1 && caller.Cost == f.Sites[0].Cost {
			names = append(names, name)
		} else {
			names = append(names, fmt.Sprintf("%s (%.1f%%)", name, caller.Percent))
		}
	}
	return strings.Join(names, ", ")
}

// appendParagraph wraps a text, and hangs it from its label.
func appendParagraph(page []byte, style Style, label, text string) []byte {
	page = style.paint(page, bold, label)
	for i, line := range Wrap(plain.String(text), pageWidth-len(label)) {
		if i > 0 {
			page = appendRepeat(page, ' ', len(label))
		}
		page = append(append(page, line...), '\n')
	}
	return page
}

// Wrap breaks a text at spaces into lines of at most width characters. A longer word stays whole.
func Wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return lines
}

func cut(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
