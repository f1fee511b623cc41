package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// pageView is text to read: the help, the warnings, or the facts about the recording.
type pageView struct {
	pane
	browser    *Browser
	paragraphs []paragraph
	width      int // that the lines are wrapped to
	lines      []line
}

// paragraph is a text that wraps under itself, after a lead.
type paragraph struct {
	lead line
	text string
}

func (b *Browser) showPage(name, empty string, paragraphs []paragraph) {
	b.push(&pageView{pane: pane{scroller: scroller{cursorless: true}, name: name, empty: empty}, browser: b, paragraphs: paragraphs})
}

func (v *pageView) arrange(width int) line {
	if width == v.width && v.lines != nil {
		return line{}
	}
	v.width, v.lines = width, nil
	for _, p := range v.paragraphs {
		for i, text := range wrap(p.text, max(width/3, width-p.lead.width-1)) {
			var l line
			if i == 0 {
				l.join(p.lead)
			}
			v.lines = append(v.lines, *l.padTo(p.lead.width).add(normal, text))
		}
	}
	v.count = len(v.lines)
	return line{}
}

func (v *pageView) row(index int) line { return v.lines[index].shifted(v.shift) }
func (v *pageView) detail() line       { return line{} }

func (v *pageView) bindings() []binding {
	return []binding{
		on("down", "", func() { v.moveTo(v.cursor + 1) }).hinted("scroll"),
		on("h f1 ? w i enter", "", v.browser.back).hinted("close"),
	}
}

// showHelp lists the keys of the top view, each under the binding that gets it.
func (b *Browser) showHelp() {
	const keysWidth = 22
	var paragraphs []paragraph
	var taken []string
	for _, binding := range append(b.bindings(), on("ctrl+z", "Suspend", nil), on("ctrl+c", "Quit from anywhere", nil)) {
		var labels []string
		for _, key := range binding.keys {
			if !slices.Contains(taken, key) {
				labels, taken = append(labels, keyLabel(key)), append(taken, key)
			}
		}
		if len(labels) > 0 {
			lead := styled(keyName, "  "+strings.Join(labels, " ")+" ")
			paragraphs = append(paragraphs, paragraph{*lead.padTo(keysWidth), binding.help})
		}
	}
	b.showPage("keys", "", paragraphs)
}

func (b *Browser) showWarnings() {
	var paragraphs []paragraph
	for _, warning := range b.top().base().warnings {
		b.read[warning] = true
		paragraphs = append(paragraphs, paragraph{}, paragraph{styled(caution, " ! "), warning})
	}
	b.showPage("warnings", "There are no warnings about this view.", paragraphs)
}

func (b *Browser) showInfo(filter query.Filter) {
	b.ask(&question{label: "Looking at the binaries", work: func(ctx context.Context) (func(), error) {
		overview, _, err := b.recording.Overview(ctx, filter)
		if err != nil {
			return nil, err
		}
		var info strings.Builder
		if err := text.Info(&info, overview, text.Style{}, false); err != nil {
			return nil, err
		}
		var paragraphs []paragraph
		for row := range strings.Lines(info.String()) {
			// Only the last column wraps.
			row = " " + strings.TrimRight(row, " \n")
			lastColumn := max(1, strings.LastIndex(row, "  ")+2)
			paragraphs = append(paragraphs, paragraph{styled(normal, row[:lastColumn]), row[lastColumn:]})
		}
		return func() { b.showPage("info", "", paragraphs) }, nil
	}})
}
