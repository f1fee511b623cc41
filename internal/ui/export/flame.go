package export

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// LeastFlameShare is the part of the total below which a frame is not drawn: a quarter of a pixel.
const LeastFlameShare = 0.25 / graphWidth

// hue is a family of fills, which vary a little by name so that neighbours differ.
type hue struct {
	label   string
	r, g, b int
}

func (h hue) fill(name string) string {
	hash := fnv.New32a()
	_, _ = io.WriteString(hash, name)
	shade := int(hash.Sum32() % 25)
	return fmt.Sprintf("#%02x%02x%02x", h.r-shade/3, h.g-shade*2/3, h.b-shade)
}

var (
	userHue    = hue{"user code", 253, 178, 126}
	inlinedHue = hue{"inlined", 254, 230, 160}
	kernelHue  = hue{"kernel", 160, 206, 250}
	otherHue   = hue{"thread, unnamed or cut", 216, 224, 236}
)

func hueOf(frame *query.Frame) hue {
	switch {
	case frame.IsStackEnd():
		return otherHue
	case frame.Module.InKernel:
		return kernelHue
	case frame.Kind == query.Unnamed:
		return otherHue
	case frame.Kind == query.Source:
		return inlinedHue
	}
	return userHue
}

// SVG draws a flame graph, in which width is samples or, with byPeriod, their period.
func SVG(w io.Writer, stacks *calltree.Named, byPeriod bool, title string) error {
	weight := func(cost profile.Cost) float64 {
		if byPeriod {
			return float64(cost.Period)
		}
		return float64(cost.Samples)
	}
	var total profile.Cost
	for _, thread := range stacks.Threads {
		total.Add(thread.Tree.Total[calltree.Root])
	}
	describe := func(cost profile.Cost) string {
		switch {
		case !byPeriod:
			return fmt.Sprintf("%d samples", cost.Samples)
		case stacks.Event.Unit == profile.Bytes:
			return fmt.Sprintf("%s in %d samples", plain.Amount(cost.Period, profile.Bytes), cost.Samples)
		case stacks.Event.Unit == profile.Nanoseconds:
			return fmt.Sprintf("%.3f ms in %d samples", float64(cost.Period)/1e6, cost.Samples)
		}
		return fmt.Sprintf("%d events in %d samples", cost.Period, cost.Samples)
	}
	g := &graph{title: title, subtitle: stacks.Event.Name + ": " + describe(total)}
	for _, h := range [...]hue{userHue, inlinedHue, kernelHue, otherHue} {
		g.legend = append(g.legend, swatch{h.label, h.fill("")})
	}
	whole := max(1, weight(total))
	// ends[d] is where the next box of depth d starts.
	ends := []float64{0}
	enter := func(name string, h hue, cost profile.Cost) {
		depth, share := len(ends)-1, weight(cost)/whole
		if share >= LeastFlameShare {
			g.boxes = append(g.boxes, box{name, fmt.Sprintf("%.2f%%, %s", 100*share, describe(cost)), h.fill(name), ends[depth], share, depth})
		}
		ends = append(ends, ends[depth])
		ends[depth] += share
	}
	leave := func(calltree.NodeID) { ends = ends[:len(ends)-1] }
	enter("all", otherHue, total)
	for _, thread := range stacks.Threads {
		tree := thread.Tree
		enter(thread.Name, otherHue, tree.Total[calltree.Root])
		tree.Walk(func(node calltree.NodeID) {
			step := tree.Step(node)
			enter(stacks.Names[step], hueOf(stacks.Frames[step]), tree.Total[node])
		}, leave)
		leave(calltree.Root)
	}
	return g.write(w)
}

// DiffSVG draws a differential flame graph. So that what went away shows too, a
// frame is as wide as its cost in both recordings together.
func DiffSVG(w io.Writer, tree *diff.Tree, title string) error {
	noise := "sampling noise"
	if tree.IsRepeated() {
		noise = "the noise between runs"
	}
	describe := func(c *diff.Change) string {
		text := "new"
		if !tree.IsNew() {
			text = fmt.Sprintf("%+.2f%% of the total before (%+.2f%% to %+.2f%%)", tree.Percent(c.Growth()), tree.Percent(c.Low), tree.Percent(c.High))
		}
		text += fmt.Sprintf(", from %d to %d samples", c.Before.Samples, c.After.Samples)
		if !c.Significant() {
			text += ", within " + noise
		}
		return text
	}
	both := func(c *diff.Change) float64 { return c.Before.Period + c.After.Period }
	g := &graph{title: title, subtitle: tree.Name + ": " + describe(&tree.Root.Change) + ". Width is both costs together.",
		legend: []swatch{{"grew", changeFill(0.5)}, {"shrank", changeFill(-0.5)}, {"within noise", changeFill(0)}}}
	type pending struct {
		node  *diff.Node
		start float64
		depth int
	}
	whole := cmp.Or(both(&tree.Root.Change), 1)
	for queue := []pending{{node: tree.Root}}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		c, strength := &next.node.Change, 0.0
		if c.Significant() {
			strength = c.Growth() / both(c)
		}
		g.boxes = append(g.boxes, box{cmp.Or(next.node.Name, "all"), describe(c), changeFill(strength), next.start, both(c) / whole, next.depth})
		for _, child := range next.node.Children {
			queue = append(queue, pending{child, next.start, next.depth + 1})
			next.start += both(&child.Change) / whole
		}
	}
	return g.write(w)
}

// changeFill takes -1 for what is gone, 0 for no change and 1 for what is new.
func changeFill(strength float64) string {
	const grey = 0xe2
	target, mix := [...]float64{0xf0, 0x60, 0x50}, 0.0
	if strength < 0 {
		target = [...]float64{0x58, 0x9c, 0xf0}
	}
	if strength != 0 {
		mix = 0.25 + 0.75*math.Sqrt(math.Abs(strength))
	}
	var fill strings.Builder
	fill.WriteByte('#')
	for _, channel := range target {
		fmt.Fprintf(&fill, "%02x", int(grey+mix*(channel-grey)))
	}
	return fill.String()
}
