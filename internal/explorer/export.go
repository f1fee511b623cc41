package explorer

import (
	"io"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/ingest"
)

// Labelled returns the samples of all events that a filter chooses, with their threads and data.
func (e *Explorer) Labelled(filter *query.Filter, inlined bool) (*calltree.Labelled, []string, error) {
	subject := e.subjectFor(needsInlines)
	events, err := subject.EventsWithSamples(filter)
	if err != nil {
		return nil, nil, err
	}
	return calltree.ByLabel(subject, filter, events, inlined), e.warnings(filter, events[0], trust.Concerns{Names: true, Stacks: true}), nil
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
