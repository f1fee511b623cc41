package calltree

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Chart is the stacks of one thread in the order of time.
type Chart struct {
	Thread profile.Thread
	Others int // threads that also have samples in the view
	// From and To are the first nanosecond that the spans cover, and the one after the last.
	From, To uint64
	Spans    []Span // each after that of its caller
	// IsThinned tells that there were too many samples to draw, so that some stand for their neighbours.
	IsThinned bool
}

// Span is a stretch of time in which all samples had the same frames down to this one.
type Span struct {
	Frame    *query.Frame
	Caller   int // into Spans, or -1
	From, To uint64
}

// gapsBridged of the longest gaps that a span reaches over would fill the chart. A thread that shares
// its CPU is off it many times a second, and that must not cut its outer frames into slivers.
const gapsBridged = 100

// moment is the time that one sample stands for.
type moment struct {
	from, to uint64
	node     NodeID
}

// NewChart charts the costliest thread of a view. It draws about as many samples as there are columns, at most.
func NewChart(v *query.View, columns int) (*Chart, error) {
	x, err := IndexOf(v)
	if err != nil {
		return nil, err
	}
	event, samples, chart := v.MainEvent(), &v.Samples, &Chart{}
	if !v.Events[event].HasTimes {
		return chart, nil
	}
	chart.Thread, chart.Others = costliestThread(v)
	isInterval := v.Events[event].IsInterval
	var moments []moment
	v.EachOf(event, func(i int, cost profile.Cost) {
		if v.Threads[samples.Thread[i]].TID != chart.Thread.TID {
			return
		}
		m := moment{samples.Time[i], samples.Time[i], x.nodeOf[samples.Stack[i]]}
		if isInterval {
			m.to += min(cost.Period, ^m.from)
		}
		moments = append(moments, m)
	})
	if len(moments) == 0 {
		return chart, v.Err()
	}
	slices.SortFunc(moments, func(a, b moment) int { return cmp.Compare(a.from, b.from) })
	if !isInterval {
		widen(moments)
	}
	chart.From, chart.To = moments[0].from, moments[len(moments)-1].to
	if chart.IsThinned = len(moments) > columns; chart.IsThinned {
		moments = thin(moments, (chart.To-chart.From)/uint64(columns))
	}
	chart.Spans = x.spansOf(moments, (chart.To-chart.From)/gapsBridged)
	return chart, v.Err()
}

// costliestThread takes a thread that was renamed as one, under its costliest name.
func costliestThread(v *query.View) (costliest profile.Thread, others int) {
	costs := make([]profile.Cost, len(v.Threads))
	v.EachOf(v.MainEvent(), func(i int, cost profile.Cost) { costs[v.Samples.Thread[i]].Add(cost) })
	byTID := map[int32]uint64{}
	var sampled []int
	for id, cost := range costs {
		if !cost.IsZero() {
			byTID[v.Threads[id].TID] += cost.Period
			sampled = append(sampled, id)
		}
	}
	if len(sampled) == 0 {
		return profile.Thread{}, 0
	}
	id := slices.MaxFunc(sampled, func(a, b int) int {
		x, y := v.Threads[a].TID, v.Threads[b].TID
		return cmp.Or(cmp.Compare(byTID[x], byTID[y]), cmp.Compare(y, x), cmp.Compare(costs[a].Period, costs[b].Period))
	})
	return v.Threads[id], len(byTID) - 1
}

// widen lets each instant last until the next, unless that comes so late that the thread was probably not running.
func widen(moments []moment) {
	const lateAfterIntervals = 3
	interval := uint64(1)
	if len(moments) > 1 {
		gaps := make([]uint64, len(moments)-1)
		for i := range gaps {
			gaps[i] = moments[i+1].from - moments[i].from
		}
		slices.Sort(gaps)
		interval = max(1, gaps[(len(gaps)-1)/2])
	}
	for i := range moments {
		m := &moments[i]
		m.to = m.from + min(interval, ^m.from)
		if i+1 < len(moments) && (moments[i+1].from-m.from)/lateAfterIntervals < interval {
			m.to = moments[i+1].from
		}
	}
}

// thin lets a moment take over the short ones that start within a column of it, and closes the gaps narrower than that.
func thin(moments []moment, column uint64) []moment {
	kept := moments[:1]
	for _, m := range moments[1:] {
		last := &kept[len(kept)-1]
		if m.from-last.from < column && m.to-m.from < column {
			last.to = m.to
			continue
		}
		if m.from-min(m.from, last.to) < column {
			last.to = m.from
		}
		kept = append(kept, m)
	}
	return kept
}

// spansOf lets a span reach over gaps up to a length.
func (x *Index) spansOf(moments []moment, bridged uint64) []Span {
	// Deeper frames are left out, since each column could otherwise have thousands of spans.
	const mostLevels = 256
	var spans []Span
	var open []int // into spans, by level
	var path, previous []NodeID
	for _, m := range moments {
		path, previous = previous[:0], path
		for node := m.node; node != Root; node = x.shape.Parent(node) {
			path = append(path, node)
		}
		slices.Reverse(path)
		path = path[:min(len(path), mostLevels)]
		shared := 0
		for shared < min(len(path), len(previous)) && path[shared] == previous[shared] && m.from-min(m.from, spans[open[shared]].To) <= bridged {
			spans[open[shared]].To = m.to
			shared++
		}
		open = open[:shared]
		for _, node := range path[shared:] {
			caller := -1
			if len(open) > 0 {
				caller = open[len(open)-1]
			}
			open = append(open, len(spans))
			spans = append(spans, Span{x.Frames[x.shape.Step(node)], caller, m.from, m.to})
		}
	}
	return spans
}
