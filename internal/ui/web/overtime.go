package web

import (
	"time"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/timeline"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// heatMapAnswer is cost in equal cells of time from the first sample, which the page stacks into columns.
type heatMapAnswer struct {
	Cell    uint64   `json:"cell"` // in nanoseconds
	Rows    int      `json:"rows"`
	Periods []uint64 `json:"periods"` // empty if the samples have no times
}

func (s *Site) heatMap(r *request) (any, error) {
	// A column is a second, or as many as it takes for each column to be a few pixels wide.
	const rows, mostColumns = 50, 600
	from, to := timeline.Span(s.contents.Profile)
	seconds := (to-from)/uint64(time.Second)/mostColumns + 1
	answer := heatMapAnswer{Cell: seconds * uint64(time.Second) / rows, Rows: rows, Periods: []uint64{}}
	if from == to {
		return answer, nil
	}
	cells := (to-from)/answer.Cell + 1
	last := from + min(cells*answer.Cell-1, ^from)
	result, err := s.recording.Timeline(r.ctx, r.filter, timeline.Options{From: from, To: last, Columns: int(cells)})
	if err != nil {
		return nil, err
	}
	answer.Periods = result.All.Periods
	return answer, nil
}

// chartAnswer is one thread's stacks in the order of time. Times are nanoseconds since the first sample.
type chartAnswer struct {
	Thread    string      `json:"thread"`
	TID       int32       `json:"tid"`
	Others    int         `json:"others"`
	From      uint64      `json:"from"`
	To        uint64      `json:"to"`
	IsThinned bool        `json:"is_thinned"`
	Frames    []frame     `json:"frames"`
	Spans     []chartSpan `json:"spans"`
}

// chartSpan has short keys because a chart has thousands.
type chartSpan struct {
	Frame  int32  `json:"f"` // into Frames
	Caller int    `json:"c"` // into Spans, or -1
	From   uint64 `json:"a"`
	To     uint64 `json:"b"`
}

func (s *Site) chart(r *request) (any, error) {
	const columns = 1500 // about one for each pixel
	chart, err := s.recording.Chart(r.ctx, r.filter, columns)
	if err != nil {
		return nil, err
	}
	since := func(moment uint64) uint64 { return moment - min(moment, s.contents.Start) }
	var frames query.Interner[*query.Frame]
	spans := each(chart.Spans, func(span calltree.Span) chartSpan {
		return chartSpan{frames.ID(span.Frame), span.Caller, since(span.From), since(span.To)}
	})
	return chartAnswer{
		Thread: plain.String(chart.Thread.Name), TID: chart.Thread.TID, Others: chart.Others, From: since(chart.From), To: since(chart.To),
		IsThinned: chart.IsThinned, Frames: each(frames.Values, s.frames.describe), Spans: spans,
	}, nil
}
