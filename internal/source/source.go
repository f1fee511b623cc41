// Package source says what every kind of input must give: a description, all samples
// at once as a profile, and the samples one by one. The packages below it each
// read one format, and source/input chooses among them by content.
package source

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Source gives samples whose addresses are resolved to locations in a module.Set.
// When a context ends, the work stops soon after and returns the context's error.
type Source interface {
	// Describe returns what is known without reading the samples. It must not be changed.
	Describe() *Description
	// Load reads all samples. Nothing in the profile points into the input.
	Load(ctx context.Context, options LoadOptions) (*profile.Profile, error)
	// Stream prepares to give the samples one by one.
	Stream(ctx context.Context) (Stream, error)
}

// LoadOptions let the caller follow a load. Both functions may be nil, and may be called from any goroutine.
type LoadOptions struct {
	Progress progress.Func
	// Meet is told of a location in each module early, so that the module can be opened meanwhile.
	// A source that loads quickly need not call it.
	Meet func(profile.Location)
}

// Description is a source's header and events.
type Description struct {
	Header profile.Header
	Events []profile.Event // with no totals
	// PerfEvents has an entry for each event, which is nil unless the kernel's perf_event
	// interface recorded it. Only bundles need them.
	PerfEvents []*PerfEvent
}

// PerfEvent is what the kernel was asked for.
type PerfEvent struct {
	perfdata.Attr
	Format *perfdata.TraceFormat // of a tracepoint's payload, if known
}

// ImportedEvent describes an event whose stacks another profiler walked and added up.
// period is what one sample stands for, or 0 if that is not known.
func ImportedEvent(id profile.EventID, name string, unit profile.Unit, period uint64) profile.Event {
	return profile.Event{
		Name: name, Leader: id, Unit: unit,
		HasStacks: true, HasEntryCallers: true,
		Sampling: profile.Sampling{FixedPeriod: period, Stacks: profile.GivenStacks},
	}
}

// NewProfile returns a profile with its own copy of the description, and no samples.
func (d *Description) NewProfile() *profile.Profile {
	p := &profile.Profile{Header: d.Header, Events: slices.Clone(d.Events)}
	p.Header.Warnings = slices.Clone(d.Header.Warnings)
	return p
}

// Stream is the samples of a source, in time order where they have times.
type Stream struct {
	// Start, End and Gaps are those of the profile.
	Start, End uint64
	Gaps       profile.Gaps
	// Each calls visit for one sample after another until it fails.
	// It returns the warnings that the description does not have yet.
	Each func(visit func(*Sample) error) ([]string, error)
}

// SamplesPerCheck is how many samples pass between two looks at a context, where they do not
// come in blocks. That many take a few milliseconds, and make the look's cost vanish.
const SamplesPerCheck = 4096

// Earlier returns the earlier of two times, of which 0 is unknown.
func Earlier(a, b uint64) uint64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
