package structured

import (
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/query"
)

// Waits is the document of the command waits. Its times and periods are nanoseconds.
type Waits struct {
	Envelope
	Self
	Threads []ThreadTime `json:"threads"`
	Waits   []WaitCause  `json:"waits"`
}

// ThreadTime divides the life of a thread.
type ThreadTime struct {
	Comm     string `json:"comm"`
	PID      int32  `json:"pid"`
	TID      int32  `json:"tid"`
	Running  uint64 `json:"running"`
	Runnable uint64 `json:"runnable"`
	HeldUp   uint64 `json:"held_up"`
	Idle     uint64 `json:"idle"`
}

// WaitCause is the waits of the threads of one name, at one place, for one thing.
type WaitCause struct {
	Comm    string `json:"comm"`
	Threads int    `json:"threads"`
	Wait    string `json:"wait"`
	HeldUp  bool   `json:"held_up"`
	Lock    string `json:"lock,omitempty"`
	Phrase  string `json:"phrase"`
	Self
	Percent  float64    `json:"percent"`
	Runnable uint64     `json:"runnable"`
	Longest  uint64     `json:"longest"`
	Stack    []WaitSite `json:"stack"`
	Wakers   []Waker    `json:"wakers"`
}

// Waker is what ended some waits.
type Waker struct {
	Waker string `json:"waker"`
	Self
	Stack []WaitSite `json:"stack"`
}

// WaitSite is a line in a function.
type WaitSite struct {
	Func string `json:"func"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// NewWaits returns the document of a summary.
func NewWaits(summary *waits.Summary, warnings []string) *Waits {
	doc := &Waits{Envelope: NewEnvelope(warnings), Self: Self(summary.Total), Threads: []ThreadTime{}, Waits: []WaitCause{}}
	for _, t := range summary.Threads {
		doc.Threads = append(doc.Threads, ThreadTime{t.Name, t.PID, t.TID, t.Running, t.Runnable, t.HeldUp, t.Idle})
	}
	for _, c := range summary.Causes {
		cause := WaitCause{
			Comm: c.Comm, Threads: c.Threads, Wait: string(c.Kind), HeldUp: c.IsHeldUp, Lock: c.Lock, Phrase: waits.Phrase(c.Kind, c.Lock),
			Self: Self(c.Cost), Percent: query.Percent(c.Cost.Period, summary.Total.Period), Runnable: c.Runnable, Longest: c.Longest,
			Stack: waitSites(c.Stack), Wakers: []Waker{},
		}
		for _, w := range c.Wakers {
			cause.Wakers = append(cause.Wakers, Waker{w.Name, Self(w.Cost), waitSites(w.Stack)})
		}
		doc.Waits = append(doc.Waits, cause)
	}
	return doc
}

func waitSites(sites []waits.Site) []WaitSite {
	out := make([]WaitSite, len(sites))
	for i, site := range sites {
		out[i] = WaitSite{site.Function.Name(), site.File, site.Line}
	}
	return out
}
