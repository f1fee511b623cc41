package export

import (
	"bufio"
	_ "embed" // for the script
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/ui/plain"
)

// The geometry, in pixels. The script reads it from the document.
const (
	graphWidth     = 1200
	margin         = 16
	rowHeight      = 18
	headerHeight   = 64
	footerHeight   = 56
	characterWidth = 6.7 // of an 11 pixel monospace font, rounded up
	textInset      = 4
)

// flameScript adds zoom and search where scripts run. An image viewer shows the graph without it.
//
//go:embed svg.js
var flameScript string

const flameStyle = `text{font:11px ui-monospace,Menlo,"DejaVu Sans Mono",monospace;fill:#1f2328}
.note,.title{font:12px system-ui,sans-serif;fill:#59636e}.title{font-size:17px;font-weight:600;fill:#1f2328}
#frames g,#search{cursor:pointer}#frames text{pointer-events:none}#frames rect{stroke:#fff;stroke-width:.4}#frames g:hover rect{stroke:#1f2328;stroke-width:1}
#frames .found rect{fill:#d2a8ff}.caller{opacity:.55}.hidden{display:none}#search{fill:#0969da}`

// box is a frame. Its start and width are parts of the whole.
type box struct {
	name, detail, fill string
	start, width       float64
	depth              int
}

type swatch struct{ label, fill string }

// graph is a flame graph that is laid out.
type graph struct {
	title, subtitle string
	legend          []swatch
	boxes           []box
}

// trimSpires drops the tops of thin, deep stacks, which would push all else off the
// first screen. It returns the number of rows that remain.
func (g *graph) trimSpires() int {
	const thinShare, thinRows = 0.005, 6
	rows, solid := 1, 0
	for _, b := range g.boxes {
		if rows = max(rows, b.depth+1); b.width >= thinShare {
			solid = max(solid, b.depth+1)
		}
	}
	if rows <= solid+thinRows {
		return rows
	}
	g.boxes = slices.DeleteFunc(g.boxes, func(b box) bool { return b.depth >= solid+thinRows })
	g.legend = append(g.legend, swatch{fmt.Sprintf("%d rows above, of frames under %g%%, are not drawn", rows-solid-thinRows, 100*thinShare), "none"})
	return solid + thinRows
}

func (g *graph) write(w io.Writer) error {
	rows := g.trimSpires()
	const width = graphWidth + 2*margin
	bottom := headerHeight + rows*rowHeight
	out := bufio.NewWriterSize(w, 64<<10) // which keeps its first error for Flush
	fmt.Fprintf(out, `<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">
<style>%s</style>
<rect width="100%%" height="100%%" fill="#fff"/>
<text class="title" x="%d" y="28">%s</text>
<text class="note" x="%[4]d" y="48">%[6]s</text>
<text class="note" id="search" x="%d" y="28" text-anchor="end"/>
<text id="detail" x="%[4]d" y="%[8]d"/>
`, width, bottom+footerHeight, flameStyle, margin, escaped(g.title), escaped(g.subtitle), width-margin, bottom+20)
	x := margin
	for _, s := range g.legend {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="12" height="12" rx="2" fill="%s"/><text class="note" x="%d" y="%d">%s</text>`+"\n",
			x, bottom+32, s.fill, x+17, bottom+42, s.label)
		x += 36 + 7*len(s.label)
	}
	fmt.Fprintf(out, `<g id="frames" transform="translate(%d)" data-width="%d" data-character="%g" data-inset="%d">`+"\n", margin, graphWidth, characterWidth, textInset)
	for _, b := range g.boxes {
		x, y, pixels := b.start*graphWidth, bottom-(b.depth+1)*rowHeight, b.width*graphWidth
		fmt.Fprintf(out, `<g><title>%s&#10;%s</title><rect x="%.4f" y="%d" width="%.4f" height="%d" rx="2" fill="%s"/><text x="%.1f" y="%d">%s</text></g>`+"\n",
			escaped(b.name), b.detail, x, y, pixels, rowHeight-1, b.fill, x+textInset, y+rowHeight-6, escaped(fitted(plain.String(b.name), pixels)))
	}
	fmt.Fprintf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flameScript)
	return out.Flush()
}

func fitted(name string, pixels float64) string {
	const fewest = 3
	room, letters := int((pixels-2*textInset)/characterWidth), []rune(name)
	switch {
	case len(letters) <= room:
		return name
	case room < fewest:
		return ""
	}
	return string(letters[:room-1]) + "…"
}

func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(plain.String(text))) // a strings.Builder cannot fail
	return out.String()
}
