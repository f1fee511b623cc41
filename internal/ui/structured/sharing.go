package structured

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
)

// SharedLines is the document of the command c2c.
type SharedLines struct {
	Envelope
	Event string `json:"event"`
	Self
	AddressedSamples uint64       `json:"addressed_samples"`
	HITMs            uint64       `json:"hitm"`
	CacheLineSize    int64        `json:"cache_line_size"`
	Lines            []SharedLine `json:"lines"`
}

// SharedLine is one cache line that threads share.
type SharedLine struct {
	Address string  `json:"address"`
	Region  string  `json:"dso_daddr"`
	Percent float64 `json:"percent"`
	Sharing string  `json:"sharing"`
	Self
	HITMs    uint64         `json:"hitm"`
	Advice   string         `json:"advice"`
	Accesses []SharedAccess `json:"accesses"`
}

// SharedAccess is the samples of one line of source that used the same bytes in the same way.
type SharedAccess struct {
	Offset   int64  `json:"offset"`
	Size     int    `json:"size,omitempty"`
	Variable string `json:"variable,omitempty"`
	Type     string `json:"type,omitempty"`
	Field    string `json:"field,omitempty"`
	Func     string `json:"func"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Writes   bool   `json:"writes"`
	Atomic   bool   `json:"atomic"`
	Sharing  string `json:"sharing,omitempty"`
	Self
	HITMs   uint64  `json:"hitm"`
	Threads []int32 `json:"threads"`
}

// NewSharedLines returns the document of a result.
func NewSharedLines(r *sharing.Result, warnings []string) *SharedLines {
	doc := &SharedLines{
		Envelope: NewEnvelope(warnings), Event: r.Event, Self: Self(r.Total), AddressedSamples: r.Addressed.Samples,
		HITMs: r.HITMs, CacheLineSize: r.CacheLine, Lines: []SharedLine{},
	}
	for _, l := range r.Lines {
		line := SharedLine{
			Address: fmt.Sprintf("%#x", uint64(l.Address)), Region: l.Region, Percent: l.Percent, Sharing: string(l.Verdict),
			Self: Self(l.Cost), HITMs: l.HITMs, Advice: l.Advice(),
		}
		for _, a := range l.Accesses {
			line.Accesses = append(line.Accesses, newSharedAccess(a))
		}
		doc.Lines = append(doc.Lines, line)
	}
	return doc
}

func newSharedAccess(a *sharing.Access) SharedAccess {
	access := SharedAccess{
		Offset: a.Offset, Size: a.Size, Variable: a.Variable, Field: a.Field, Func: a.Function.Name(), File: a.File, Line: a.Line,
		Writes: a.Writes, Atomic: a.IsAtomic, Sharing: string(a.Verdict), Self: Self(a.Cost), HITMs: a.HITMs,
	}
	if a.Type != nil {
		access.Type = a.Type.Name
	}
	for _, thread := range a.Threads {
		access.Threads = append(access.Threads, thread.TID)
	}
	return access
}
