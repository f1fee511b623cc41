package web

import (
	"github.com/hotlens/hotlens/internal/analysis/timeline"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type timelineAnswer struct {
	From    uint64         `json:"from"` // nanoseconds since the first sample
	To      uint64         `json:"to"`
	All     track          `json:"all"`
	Tracks  []track        `json:"tracks"`
	Omitted int            `json:"omitted"`
	Waits   []timelineWait `json:"waits,omitempty"`
}

type track struct {
	Name    string   `json:"name"`
	PID     int32    `json:"pid"`
	TID     int32    `json:"tid"`
	Total   cost     `json:"total"`
	Periods []uint64 `json:"periods"`
	States  *states  `json:"states,omitempty"`
}

type states struct {
	Runnable []uint64 `json:"runnable"`
	HeldUp   []uint64 `json:"held_up"`
	Idle     []uint64 `json:"idle"`
	Longest  []int    `json:"longest"` // 1 plus an index into the waits, or 0
}

type timelineWait struct {
	What     string `json:"what"`
	Waker    string `json:"waker,omitempty"`
	WakerTID int32  `json:"waker_tid,omitempty"`
}

func newTimelineWait(w timeline.Wait) timelineWait {
	within := func(site query.Site) string {
		if site.Function == nil {
			return ""
		}
		return " in " + text.ShortSite(site)
	}
	return timelineWait{plain.String(w.Comm + " " + waits.Phrase(w.Kind, w.Lock) + within(w.Site)), plain.String(w.Waker + within(w.WakerSite)), w.WakerTID}
}

func (s *Site) timeline(r *request) (any, error) {
	const usualTracks, mostTracks, leastColumns, mostColumns, samplesPerColumn = 40, 5000, 40, 400, 8
	subject := s.contents
	options := timeline.Options{Tracks: r.count("tracks", usualTracks, mostTracks), Columns: mostColumns}
	options.From, options.To = timeline.Span(subject.Profile)
	share := 1.0
	if r.Has("zoom") {
		zoom, err := s.parseRange(r.Get("zoom"))
		if err != nil {
			return nil, err
		}
		share = min(1, float64(zoom.To-zoom.From)/float64(options.To-options.From+1))
		options.From, options.To = zoom.From, zoom.To
	}
	// Columns with a sample or two would show the beat of the timer instead of the load.
	options.Columns = min(max(int(share*float64(subject.Samples.Len()))/samplesPerColumn, leastColumns), mostColumns)
	result, err := s.recording.Timeline(r.ctx, r.filter, options)
	if err != nil {
		return nil, err
	}
	convert := func(t timeline.Track) track {
		return track{plain.String(t.Name), t.PID, t.TID, costOf(t.Total), t.Periods, (*states)(t.States)}
	}
	return timelineAnswer{options.From - subject.Start, options.To - subject.Start, convert(result.All), each(result.Tracks, convert), result.Omitted, each(result.Waits, newTimelineWait)}, nil
}
