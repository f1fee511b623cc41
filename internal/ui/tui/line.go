package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hotlens/hotlens/internal/ui/plain"
)

// line is a row of the screen. All text enters through add, which makes it harmless.
type line struct {
	spans []span
	width int // in cells
}

type span struct {
	text  string
	width int
	style style
}

// mostBytes is more than sideways scrolling reaches, and spares measuring a megabyte of minified source.
const mostBytes = 8 << 10

func harmless(text string) string { return plain.String(text[:min(len(text), mostBytes)]) }

func cells(text string) int { return ansi.StringWidth(harmless(text)) }

func styled(style style, text string) (l line) { return *l.add(style, text) }

func (l *line) add(style style, text string) *line {
	text = harmless(text)
	return l.put(span{text, ansi.StringWidth(text), style})
}

func (l *line) put(s span) *line {
	l.spans, l.width = append(l.spans, s), l.width+s.width
	return l
}

func (l *line) addf(style style, format string, args ...any) *line {
	return l.add(style, fmt.Sprintf(format, args...))
}

func (l *line) join(other line) *line {
	l.spans, l.width = append(l.spans, other.spans...), l.width+other.width
	return l
}

// String returns the bare text.
func (l line) String() string {
	var text strings.Builder
	for _, s := range l.spans {
		text.WriteString(s.text)
	}
	return text.String()
}

// padTo adds spaces up to a width.
func (l *line) padTo(width int) *line {
	if missing := width - l.width; missing > 0 {
		l.put(span{strings.Repeat(" ", missing), missing, normal})
	}
	return l
}

// addRight adds text at the right of a column.
func (l *line) addRight(style style, text string, width int) *line {
	return l.padTo(l.width+width-cells(text)).add(style, text)
}

// addColumn adds a line cut or padded to a width.
func (l *line) addColumn(content line, width int) *line {
	end := l.width + width
	return l.join(content.clipped(width)).padTo(end)
}

// cut returns the cells from one column up to another. Half a wide character becomes a space.
func (l line) cut(from, to int) (part line) {
	at := 0
	for _, s := range l.spans {
		left, right := max(0, from-at), min(s.width, to-at)
		switch at += s.width; {
		case left >= right:
		case right-left == s.width:
			part.put(s)
		default:
			end, text := part.width+right-left, ansi.Cut(s.text, left, right)
			if ansi.StringWidth(text) > right-left {
				text = ansi.Cut(s.text, left+1, right)
			}
			part.put(span{text, ansi.StringWidth(text), s.style}).padTo(end)
		}
	}
	return part
}

// shifted drops the first cells.
func (l line) shifted(cells int) line { return l.cut(cells, l.width) }

// clipped ends a line that is too long in an ellipsis.
func (l line) clipped(width int) line {
	switch {
	case l.width <= width:
		return l
	case width <= 0:
		return line{}
	}
	part := l.cut(0, width-1)
	return *part.add(faint, "…")
}

// tail starts a line that is too long with an ellipsis.
func (l line) tail(width int) line {
	if l.width <= width || width <= 0 {
		return l.clipped(width)
	}
	part := styled(faint, "…")
	return *part.join(l.shifted(l.width - width + 1))
}

// spread puts two lines at the ends of a width. If both do not fit, the right one keeps up to half.
func spread(left, right line, width int) (l line) {
	const gap = 2
	if right.width == 0 {
		return left.clipped(width)
	}
	right = right.tail(max(width/2, width-left.width-gap))
	return *l.join(left.clipped(width - right.width - gap)).padTo(width - right.width).join(right)
}

// wrap breaks text into lines of a width.
func wrap(text string, width int) []string {
	return strings.Split(ansi.Wrap(harmless(text), max(1, width), ""), "\n")
}
