package tui

import (
	"path"
	"slices"
	"strings"
)

// The heights from which the parts around the rows appear.
const (
	heightForFooter = 2
	heightForTitle  = 4
	heightForAll    = 9
)

const scrollbarWidth = 2 // with the gap before it

// canvas collects the lines of the screen.
type canvas struct {
	strings.Builder
	theme theme
	width int
}

// put draws a line, with an edge at its right that the backdrop does not cover.
func (c *canvas) put(l line, behind backdrop, edge line) {
	if c.Len() > 0 {
		c.WriteByte('\n')
	}
	edge = edge.cut(0, c.width)
	if l = l.clipped(c.width - edge.width); behind != bare || edge.width > 0 {
		l = *new(line).addColumn(l, c.width-edge.width)
	}
	c.theme.paint(&c.Builder, l, behind)
	c.theme.paint(&c.Builder, edge, bare)
}

func (c *canvas) putAll(lines ...line) {
	for _, l := range lines {
		c.put(l, bare, line{})
	}
}

func (b *Browser) draw() string {
	if b.width < 1 || b.height < 1 {
		return ""
	}
	c, top := &canvas{theme: b.theme, width: b.width}, b.top()
	headings, room := top.arrange(b.width-scrollbarWidth), b.height
	var below []line
	if b.height >= heightForTitle {
		c.put(b.title(), titleBar, line{})
		room--
	}
	if b.height >= heightForAll && b.menu == nil {
		below = b.banner()
		if !top.base().cursorless {
			below = append(below, b.detailLine())
		}
	}
	if b.height >= heightForAll && headings.width > 0 {
		c.putAll(headings)
		room--
	}
	if b.height >= heightForFooter {
		below = append(below, b.footer()...)
	}
	room -= len(below)
	sheet := 0
	if b.menu != nil {
		sheet = min(len(b.menu.items)+1, max(room*2/3, min(room, heightForAll/2)))
	}
	if room > sheet {
		drawRows(c, top, room-sheet)
	}
	if b.menu != nil {
		b.menu.draw(c, sheet)
	}
	c.putAll(below...)
	return c.String()
}

func drawRows(c *canvas, v view, height int) {
	p := v.base()
	end, edges := p.fit(height), scrollbar(v, height)
	var empty []string
	if p.count == 0 {
		empty = append([]string{""}, wrap(p.empty, c.width-4)...)
	}
	for i := range height {
		switch row := p.top + i; {
		case row < end && row == p.cursor && !p.cursorless && !p.drawsCursor:
			c.put(v.row(row), selection, edges[i])
		case row < end:
			c.put(v.row(row), bare, edges[i])
		case i < len(empty):
			c.putAll(styled(normal, "  "+empty[i]))
		default:
			c.putAll(line{})
		}
	}
}

// heated is a view whose scrollbar shows where its cost lies.
type heated interface {
	eachHotRow(visit func(row int, percent float64))
}

func scrollbar(v view, height int) []line {
	p, edges := v.base(), make([]line, height)
	if p.count <= height {
		return edges
	}
	shares := make([]float64, height)
	if v, ok := v.(heated); ok {
		v.eachHotRow(func(row int, percent float64) { shares[row*height/p.count] += percent })
	}
	first, last := p.top*height/p.count, (p.top+height-1)*height/p.count
	for i := range edges {
		inSight, color := first <= i && i <= last, heat(shares[i])
		switch edges[i].add(normal, " "); {
		case inSight && color >= mild:
			edges[i].add(color, "█")
		case inSight:
			edges[i].add(faint, "█")
		case color >= mild:
			edges[i].add(color, "■")
		default:
			edges[i].add(faint, "│")
		}
	}
	return edges
}

func (b *Browser) title() line {
	top := b.top().base()
	var trail, facts line
	trail.add(normal, path.Base(b.recording.Header().Name))
	for _, v := range b.views[:len(b.views)-1] {
		if name := v.base().name; name != "" {
			trail.add(normal, " › ").join(fitted(normal, name, b.width/4))
		}
	}
	facts.add(normal, b.liveFact()+top.facts+" ")
	if count := len(top.warnings); count > 0 {
		facts.addf(strong, "· %s ", counted(count, "warning"))
	}
	facts = facts.tail(b.width * 3 / 5)
	room := b.width - facts.width - 3
	if top.name != "" {
		trail.add(normal, " › ").join(fitted(strong, top.name, room-4))
	}
	l := styled(normal, " ")
	return *l.join(trail.tail(room)).padTo(b.width - facts.width).join(facts)
}

func (b *Browser) detailLine() line {
	var detail line
	if b.top().base().count > 0 {
		detail = b.top().detail()
	}
	return rule(detail, b.width)
}

// rule draws a line across the screen, with a text in it.
func rule(text line, width int) line {
	l := styled(faint, "─")
	if text.width > 0 {
		l.add(normal, " ").join(text.clipped(width-3)).add(normal, " ")
	}
	return *l.add(faint, strings.Repeat("─", max(0, width-l.width)))
}

// advised is a view with something to say, and a key that says more.
type advised interface {
	banner() (sentence, key string)
}

// banner returns the start of the first warning that has not been read, or else of the view's advice.
func (b *Browser) banner() []line {
	const margin = 3
	var sentence, key string
	warnings, look, sign := b.top().base().warnings, source, " » "
	if i := slices.IndexFunc(warnings, func(warning string) bool { return !b.read[warning] }); i >= 0 && !b.options.Quiet {
		sentence, key, look, sign = warnings[i], "w", caution, " ! "
	} else if v, ok := b.top().(advised); ok {
		sentence, key = v.banner()
	}
	if sentence == "" {
		return nil
	}
	more, texts := styled(keyName, key), wrap(sentence, b.width-margin-1)
	lines := []line{styled(look, sign+texts[0])}
	if len(texts) > 1 {
		lines = append(lines, styled(look, "   "+strings.Join(texts[1:], " ")))
	}
	lines[len(lines)-1] = spread(lines[len(lines)-1], *more.add(faint, " more "), b.width)
	return lines
}

// footer returns one line, or more for a long notice.
func (b *Browser) footer() []line {
	switch {
	case b.waiting != nil && b.waiting.isShown():
		return []line{b.waitingLine()}
	case b.prompt != nil:
		typed := styled(accent, " "+b.prompt.label)
		typed.add(normal, b.prompt.text).add(accent, "▏")
		return []line{spread(typed.tail(b.width), styled(caution, b.notice), b.width)}
	case b.notice != "":
		var lines []line
		for _, text := range wrap(b.notice, b.width-2) {
			lines = append(lines, styled(strong, " "+text))
		}
		return lines[:min(len(lines), max(1, b.height/6))]
	}
	return []line{hints(b.bindings(), b.width)}
}

// hints lists the main keys. The last two, for help and for leaving, outlast the others.
func hints(bindings []binding, width int) line {
	var items []line
	var taken []string
	total := 0
	for _, binding := range bindings {
		if key := binding.keys[0]; binding.hint != "" && !slices.Contains(taken, key) {
			item := styled(keyName, " "+keyLabel(key))
			items, taken = append(items, *item.add(normal, " "+binding.hint+" ")), append(taken, key)
			total += item.width
		}
	}
	for total > width+1 && len(items) > 2 {
		total -= items[len(items)-3].width
		items = slices.Delete(items, len(items)-3, len(items)-2)
	}
	var l line
	for _, item := range items {
		l.join(item)
	}
	return l.cut(0, width)
}
