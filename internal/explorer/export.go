package explorer

import (
	"io"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/ingest"
	"github.com/hotlens/hotlens/internal/profile"
)

// FramesByName returns a frame for each name that Stacks has: a machine symbol's, if there is one.
func (e *Explorer) FramesByName(inlined bool) map[string]*query.Frame {
	subject, byName := e.Subject(), map[string]*query.Frame{}
	frames := subject.Frames(inlined)
	for location := range profile.LocationID(len(subject.Locations)) {
		for _, frame := range frames.At(location) {
			if name := frame.GroupName(); byName[name] == nil || byName[name].Kind == query.Source {
				byName[name] = frame
			}
		}
	}
	return byName
}

// Label is what keeps samples of one stack apart.
type Label struct {
	Thread      profile.Thread
	Type, Field string // empty unless the samples' data cost belongs to a known type
}

// Labelled is the chosen samples of all events, added up by stack and label.
type Labelled struct {
	*query.Subject
	Chosen  []profile.EventID
	Buckets []query.Bucket // each Group is an index into Labels
	Labels  []Label
}

// Labelled returns the samples that a filter chooses. A filter on code keeps those that landed in it.
func (e *Explorer) Labelled(filter *query.Filter, inlined bool) (*Labelled, []string, error) {
	s := e.Subject()
	events, err := s.EventsWithSamples(filter)
	if err != nil {
		return nil, nil, err
	}
	var data, labels query.Interner[Label]
	touches := s.Touches(filter.Skid)
	dataOf := make([]int32, len(touches.All))
	for i := range touches.All {
		var label Label
		if touch := &touches.All[i]; touch.Type() != nil {
			label = Label{Type: touch.Type().Name, Field: touch.Access.Field}
		}
		dataOf[i] = data.ID(label)
	}
	selection := s.Select(filter, events, func(i int) uint64 { return uint64(s.Samples.Thread[i])<<32 | uint64(dataOf[touches.Of(i)]) })
	frames := s.Frames(inlined)
	for i := range selection.Buckets {
		bucket := &selection.Buckets[i]
		label := data.Values[uint32(bucket.Group)]
		label.Thread = s.Threads[bucket.Group>>32]
		bucket.Group = uint64(labels.ID(label))
		bucket.Stacks = slices.DeleteFunc(bucket.Stacks, func(w query.Weighted) bool {
			return !slices.ContainsFunc(frames.At(s.Leaf(w.Stack)), filter.AllowsFrame)
		})
	}
	return &Labelled{s, events, selection.Buckets, labels.Values}, e.warnings(filter, events[0], trust.Concerns{Names: true, Stacks: true}), nil
}

// WriteBundle writes the whole recording with the files that it needs. The warnings say what it lacks.
func (e *Explorer) WriteBundle(w io.Writer, withSource bool) ([]string, error) {
	if err := ingest.WriteBundle(w, e.source, e.modules, ingest.BundleOptions{Source: withSource, Progress: e.progress}); err != nil {
		return nil, err
	}
	var everything query.Filter
	event, _, err := e.Subject().OneEvent(&everything)
	return e.warnings(&everything, event, trust.Concerns{Names: true, Stacks: true}), err
}
