package tui

import (
	"cmp"
	"slices"
)

const (
	mostLanes = 5
	// longestArrow is in rows. A longer jump would be a bare line down the screen, so it is drawn only while selected.
	longestArrow = 100
)

// jump is a branch between two rows. The zero value is none.
type jump struct{ from, to int32 }

func (j jump) span() (first, last int) { return int(min(j.from, j.to)), int(max(j.from, j.to)) }

func (j jump) length() int {
	first, last := j.span()
	return last - first
}

// arrows gives jumps lanes beside the instructions, once, so that they hold still while scrolling.
type arrows struct {
	lanes [][mostLanes]jump // by row; lane 0 is next to the text
	used  int
}

// placeArrows puts short jumps nearest the text, so that loops nest. Those that find no lane are left out.
func placeArrows(jumps []jump, rows int) arrows {
	a := arrows{lanes: make([][mostLanes]jump, rows)}
	slices.SortStableFunc(jumps, func(x, y jump) int { return cmp.Compare(x.length(), y.length()) })
	for _, j := range jumps {
		first, last := j.span()
		for lane := 0; lane < mostLanes && 0 < j.length() && j.length() <= longestArrow; lane++ {
			crossed := a.lanes[first : last+1]
			if !slices.ContainsFunc(crossed, func(row [mostLanes]jump) bool { return row[lane] != jump{} }) {
				for i := range crossed {
					crossed[i][lane] = j
				}
				a.used = max(a.used, lane+1)
				break
			}
		}
	}
	return a
}

// draw returns a row's part of the arrows in some lanes, two cells wider than those.
// The selected jump stands out, and takes an outer lane if it has none of its own.
func (a *arrows) draw(row, lanes int, selected jump, isTarget bool) (l line) {
	passing := append(slices.Clone(a.lanes[row][:lanes]), jump{})
	if first, last := selected.span(); selected.length() > 0 && first <= row && row <= last && !slices.Contains(passing, selected) {
		passing[lanes] = selected
	}
	var across, bold bool // an arrow's end runs towards the text; it is the selected one's
	for _, j := range slices.Backward(passing) {
		first, last := j.span()
		present := j != jump{}
		ends, chosen := present && (row == first || row == last), present && j == selected
		glyph := " "
		switch {
		case ends && across && row == first:
			glyph = "┬"
		case ends && across:
			glyph = "┴"
		case ends && row == first:
			glyph = "╭"
		case ends:
			glyph = "╰"
		case across && !chosen:
			glyph = "─"
		case present:
			glyph = "│"
		}
		across, bold = across || ends, bold || ends && chosen
		l.add(emphasis(bold || chosen), glyph)
	}
	switch {
	case isTarget:
		return *l.add(emphasis(bold), "▸")
	case across:
		return *l.add(emphasis(bold), "─")
	}
	return *l.add(normal, " ")
}

func emphasis(selected bool) style {
	if selected {
		return accent
	}
	return faint
}
