package explorer

import (
	"context"
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source/bundle"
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
	if err := bundle.Write(context.Background(), w, e.source, e.modules, bundle.Options{Source: withSource, Progress: e.progress}); err != nil {
		return nil, err
	}
	var everything query.Filter
	event, _, err := e.Subject().OneEvent(&everything)
	return e.warnings(&everything, event, trust.Concerns{Names: true, Stacks: true}, e.warnOfKernelImage()...), err
}

// warnOfKernelImage explains a bundle of hundreds of megabytes, and how to have a small one.
func (e *Explorer) warnOfKernelImage() []string {
	for _, m := range e.Subject().UsedModules() {
		if m.Kind == module.Kernel && !e.modules.IsBundle() && m.DWARF() != nil {
			return []string{fmt.Sprintf("the bundle holds all of %s, for the kernel's lines and types; if its names are enough, add --kallsyms /proc/kallsyms, "+
				"or a copy from the recorded machine, for a much smaller bundle", m.FoundAt())}
		}
	}
	return nil
}
