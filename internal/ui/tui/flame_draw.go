package tui

import (
	"math"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/query"
)

// flameBox is a frame that is wide enough to draw: the cells [from, to) of a row.
type flameBox struct {
	*calltree.Outline
	depth, from, to    int
	parent, firstChild *flameBox
}

func (v *flameView) arrange(width int) line {
	if v.levels == nil || width != v.width {
		v.layOut(width)
	}
	if v.selected != nil {
		v.followCursor()
	}
	return line{}
}

// layOut keeps the selected frame if it is still drawn, and else selects the one that was zoomed into.
func (v *flameView) layOut(width int) {
	before := v.selected
	v.width, v.levels, v.selected, v.count = width, [][]*flameBox{}, nil, 0
	if v.trail[0].Total.IsZero() || width < 1 {
		return
	}
	var root *flameBox
	for _, outline := range v.trail {
		root = v.addBox(outline, root, 0, width)
	}
	v.selected = root
	cellsForPeriod := float64(width) / float64(max(1, root.Total.Period))
	// Each box keeps its exact start, so that rounding does not add up down the graph.
	type placed struct {
		box   *flameBox
		start float64
	}
	for queue := []placed{{root, 0}}; len(queue) > 0; queue = queue[1:] {
		parent, start := queue[0].box, queue[0].start
		if before != nil && parent.Outline == before.Outline {
			v.selected = parent
		}
		for _, child := range parent.Children {
			end := start + cellsForPeriod*float64(child.Total.Period)
			if from, to := int(math.Round(start)), int(math.Round(end)); from < to {
				queue = append(queue, placed{v.addBox(child, parent, from, to), start})
			}
			start = end
		}
	}
	v.count = len(v.levels)
	v.moveTo(v.selected.depth)
}

func (v *flameView) addBox(outline *calltree.Outline, parent *flameBox, from, to int) *flameBox {
	box := &flameBox{Outline: outline, from: from, to: to, parent: parent}
	if parent != nil {
		box.depth = parent.depth + 1
		if parent.firstChild == nil {
			parent.firstChild = box
		}
	}
	if box.depth == len(v.levels) {
		v.levels = append(v.levels, nil)
	}
	v.levels[box.depth] = append(v.levels[box.depth], box)
	return box
}

func (b *flameBox) name() string {
	if b.Frame == nil {
		return "all"
	}
	return b.Frame.GroupName()
}

// label drops what tells least until the name fits: template arguments, then namespaces, then its end.
func (b *flameBox) label(width int) line {
	const narrowest = 3 // a letter or two would only be noise
	name := b.name()
	if width < narrowest {
		return line{}
	}
	for _, shorten := range [...]func(string) string{symname.WithoutArguments, symname.Unqualified} {
		if cells(name) > width && b.Frame != nil && !b.Frame.IsStandIn() {
			name = shorten(name)
		}
	}
	return styled(normal, name).clipped(width)
}

func (v *flameView) row(index int) (l line) {
	matches := matcher(v.sought)
	for _, box := range v.levels[index] {
		// The last cell parts a box from the next, unless it is the only one.
		width := max(1, box.to-box.from-1)
		label := box.label(width)
		if box == v.selected {
			label = *new(line).add(normal, "▶").join(box.label(width - 1))
		}
		l.padTo(box.from).add(v.styleOf(box, matches), label.padTo(width).String())
	}
	return l
}

func (v *flameView) styleOf(box *flameBox, matches func(string) bool) style {
	switch frame := box.Frame; {
	case box == v.selected:
		return strong
	case v.sought != "" && frame != nil && matches(box.name()):
		return foundBox
	case v.sought != "" || frame == nil || frame.IsStandIn():
		return otherBox
	case frame.Module.InKernel:
		return kernelBox
	case frame.Kind == query.Source:
		return inlinedBox
	}
	return userBox
}

func (v *flameView) detail() (l line) {
	box, whole := v.selected, v.calls.Event.Total.Period
	if v.sought != "" {
		if l.addf(accent, "/%s is in ", v.sought); v.zoomed.Period != whole {
			l.addf(accent, "%.2f%% of this graph, ", query.Percent(v.matched.Period, v.zoomed.Period))
		}
		l.addf(accent, "%.2f%% of all cost", query.Percent(v.matched.Period, whole)).add(faint, " · ")
	}
	l.addf(normal, "%.2f%%, %s", query.Percent(box.Total.Period, whole), extent(&v.calls.Event, box.Total))
	if box.Frame != nil {
		l.add(faint, " · ").join(frameName(box.Frame, box.name())).add(faint, " · "+box.Frame.Module.Name)
	}
	return l
}
