package ingest

import (
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Source gives resolved samples: those of a recording, of a bundle, or of several merged.
type Source interface {
	// File describes the machine and the events. Only a recording's has records.
	File() *perfdata.File
	// Events returns the events, with no totals.
	Events() []profile.Event
	// Load returns all samples, and warnings.
	Load(report progress.Func) (*profile.Profile, []string)
	// Sequence gives the samples one by one.
	Sequence() Sequence
}

// Sequence is the samples of a source in time order.
type Sequence struct {
	// Start and End are those of the profile.
	Start, End uint64
	// Each calls visit for one sample after another until it fails, and returns warnings.
	Each func(visit func(*Sample) error) ([]string, error)
}

// File implements Source.
func (r *Recording) File() *perfdata.File { return r.file }

// Sequence implements Source.
func (r *Recording) Sequence() Sequence {
	stream := r.Stream()
	return Sequence{stream.Start, stream.End, stream.Each}
}
