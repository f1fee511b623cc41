package web

import (
	"errors"
	"net/url"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// sourceLine is a line of code that the page can lead to.
type sourceLine struct {
	Name   string `json:"name"`
	Number int    `json:"number"`
	// Function and Address are absent if the code cannot be listed.
	Function string `json:"fn,omitempty"`
	Address  string `json:"at,omitempty"`
}

func newSourceLine(site query.Site) sourceLine {
	return sourceLine{Name: plain.String(text.ShortSite(site)), Number: site.Line}
}

func (l sourceLine) at(call query.Instruction) sourceLine {
	if call.Host != nil {
		l.Function, l.Address = idOf(call.Host), addressText(call.Address)
	}
	return l
}

func sourceLines(stack []query.Site, call query.Instruction) []sourceLine {
	lines := each(stack, newSourceLine)
	if len(lines) > 0 {
		lines[0] = lines[0].at(call)
	}
	return lines
}

type waitsAnswer struct {
	Threads  []threadTime `json:"threads"`
	Causes   []waitCause  `json:"causes"`
	Omitted  int          `json:"omitted"`
	Warnings []string     `json:"warnings"`
}

type threadTime struct {
	Name     string `json:"name"`
	TID      int32  `json:"tid"`
	Running  uint64 `json:"running"`
	Runnable uint64 `json:"runnable"`
	HeldUp   uint64 `json:"held_up"`
	Idle     uint64 `json:"idle"`
}

type waitCause struct {
	Title  string       `json:"title"`
	HeldUp bool         `json:"held_up"`
	Time   uint64       `json:"time"`
	Counts string       `json:"counts"`
	Stack  []sourceLine `json:"stack"`
	Wakers []waker      `json:"wakers"`
}

type waker struct {
	Name  string       `json:"name"`
	Time  uint64       `json:"time"`
	Stack []sourceLine `json:"stack"`
}

func (s *Site) waits(r *request) (any, error) {
	const mostCauses, mostWakers, mostThreads = 50, 5, 200
	summary, warnings, err := s.recording.Waits(r.ctx, r.filter, waits.Options{Top: mostCauses, Brief: true})
	if errors.Is(err, waits.ErrNoWaits) {
		summary, warnings = &waits.Summary{}, []string{err.Error()}
	} else if err != nil {
		return nil, err
	}
	return waitsAnswer{
		Threads: each(summary.Threads[:min(len(summary.Threads), mostThreads)], func(t waits.Thread) threadTime {
			return threadTime{plain.String(t.Name), t.TID, t.Running, t.Runnable, t.HeldUp, t.Idle}
		}),
		Causes: each(summary.Causes, func(c *waits.Cause) waitCause {
			wakers := each(c.Wakers[:min(len(c.Wakers), mostWakers)], func(w *waits.Waker) waker {
				return waker{plain.String(w.Name), w.Cost.Period, sourceLines(w.Stack, w.Call)}
			})
			return waitCause{plain.String(text.CauseTitle(c)), c.IsHeldUp, c.Cost.Period, text.CauseCounts(c), sourceLines(c.Stack, c.Call), wakers}
		}),
		Omitted: summary.Omitted, Warnings: each(warnings, plain.String),
	}, nil
}

type sharingAnswer struct {
	Basis    string       `json:"basis"`
	HasHITMs bool         `json:"has_hitms"`
	LineSize int64        `json:"line_size"`
	Lines    []sharedLine `json:"lines"`
	Omitted  int          `json:"omitted"`
	Warnings []string     `json:"warnings"`
}

type sharedLine struct {
	Title    string         `json:"title"`
	Percent  float64        `json:"percent"`
	Advice   string         `json:"advice"`
	Accesses []sharedAccess `json:"accesses"`
}

type sharedAccess struct {
	Offset  int64      `json:"offset"`
	Size    int        `json:"size"`
	Bytes   string     `json:"bytes"`
	Samples uint64     `json:"samples"`
	HITMs   uint64     `json:"hitms"`
	Use     string     `json:"use"`
	Sharing string     `json:"sharing"`
	Data    string     `json:"data"`
	Code    sourceLine `json:"code"`
	Threads string     `json:"threads"`
}

func (s *Site) sharedLines(r *request) (any, error) {
	const mostLines = 50
	result, warnings, err := s.recording.SharedLines(r.ctx, r.filter, sharing.Options{Top: mostLines})
	if errors.Is(err, sharing.ErrNoAddresses) {
		return sharingAnswer{Lines: []sharedLine{}, Warnings: []string{err.Error()}}, nil
	} else if err != nil {
		return nil, err
	}
	newAccess := func(a *sharing.Access) sharedAccess {
		return sharedAccess{
			Offset: a.Offset, Size: max(1, a.Size), Bytes: text.ByteRange(a), Samples: a.Cost.Samples, HITMs: a.HITMs, Use: text.UseOf(a), Sharing: string(a.Verdict),
			Data: plain.String(a.Name()), Code: newSourceLine(a.Site).at(a.Instruction), Threads: plain.String(text.ThreadList(a.Threads)),
		}
	}
	return sharingAnswer{
		Basis: plain.String(text.SharingBasis(result)), HasHITMs: result.HITMs > 0, LineSize: result.CacheLine,
		Lines: each(result.Lines, func(l *sharing.Line) sharedLine {
			return sharedLine{plain.String(text.SharedLineTitle(l)), l.Percent, l.Advice(), each(l.Accesses, newAccess)}
		}),
		Omitted: result.Omitted, Warnings: each(warnings, plain.String),
	}, nil
}

// linkedFunctions returns the ids of the functions that an answer about threads leads to.
func linkedFunctions(answer any) (ids []string) {
	add := func(lines ...sourceLine) {
		if len(lines) > 0 && lines[0].Function != "" {
			ids = append(ids, lines[0].Function)
		}
	}
	switch answer := answer.(type) {
	case waitsAnswer:
		for _, cause := range answer.Causes {
			add(cause.Stack...)
			for _, waker := range cause.Wakers {
				add(waker.Stack...)
			}
		}
	case sharingAnswer:
		for _, line := range answer.Lines {
			for _, access := range line.Accesses {
				add(access.Code)
			}
		}
	}
	return ids
}

// addThreads adds a question about threads to an offline page, with the code that its answer leads to.
func (b *answerBook) addThreads(name string, recording recordingAnswer) error {
	answers, err := b.add(ask(name, nil))
	if err != nil {
		return err
	}
	var common url.Values
	if name == "waits" && recording.Event != profile.OffCPUEvent {
		common = url.Values{"event": {profile.OffCPUEvent}}
	}
	ids := linkedFunctions(answers[0])
	slices.Sort(ids)
	listings := each(slices.Compact(ids), func(id string) question { return ask("code", common, "fn", id) })
	if _, err := b.add(listings...); errors.Is(err, explorer.ErrChanged) { // any other reason is shown in the code's place
		return err
	}
	return nil
}
