package listing

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/query"
)

const (
	// HotPercent is the share of its function's cost that makes a block or a loop hot, and the
	// share of all cost that makes a function hot. No more than a hundred can then be hot.
	HotPercent = 1
	// wholeLoopSize is the most instructions of a hot innermost loop that is shown whole, rare blocks and all.
	wholeLoopSize = 100
)

func (b *functionBuilder) isHot(costs, whole Costs) bool {
	for column, cost := range costs {
		if !cost.IsZero() && query.Percent(cost.Period, whole.At(column).Period) >= HotPercent {
			return true
		}
	}
	return false
}

// markHot marks the instructions of a host's hot blocks and small hot loops.
func (b *functionBuilder) markHot(h *host, placed []*Loop) {
	for n, block := range h.Graph.Blocks {
		listed := h.listed[block.First:block.End]
		var blamed, children Costs
		for _, at := range listed {
			if at >= 0 {
				blamed.add(b.Instructions[at].Blamed)
				children.add(b.Instructions[at].Children)
			}
		}
		isHot := b.isHot(blamed, b.Blamed) || b.isHot(children, b.Children)
		if i := h.Innermost(int32(n)); i != flow.NoLoop && placed[i] != nil && !h.Loops[i].HasInner {
			isHot = isHot || placed[i].IsHot && placed[i].Body.Instructions <= wholeLoopSize
		}
		for _, at := range listed {
			if at >= 0 && isHot {
				b.Instructions[at].IsHot = true
			}
		}
	}
}

// keepHot drops the instructions and loops that are not hot, and the lines that have no cost.
func (b *functionBuilder) keepHot() {
	kept, skipped, focus := b.Instructions[:0], 0, 0
	var heading *Copy // that a dropped instruction would have shown
	for i := range b.Instructions {
		in := &b.Instructions[i]
		if in.Notes != nil && in.Copy != nil {
			heading = in.Copy
		}
		if !in.IsHot && i != b.Focus {
			skipped++
			continue
		}
		if skipped > 0 {
			b.notes(i).Skipped, b.notes(i).Copy = skipped, heading
		}
		if i == b.Focus {
			focus = len(kept)
		}
		kept = append(kept, *in)
		skipped, heading = 0, nil
	}
	b.Instructions, b.Focus, b.SkippedAtEnd = kept, focus, skipped
	b.Loops = slices.DeleteFunc(b.Loops, func(l *Loop) bool { return !l.IsHot })
	b.Lines = slices.DeleteFunc(b.Lines, func(l *Line) bool { return l.Children == nil && l.Blamed == nil && l.BlamedInlined == nil })
}
