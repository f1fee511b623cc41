package explorer

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source/bundle"
)

// Labelled passes write the samples of all events, with their threads and data, and the view that names their locations.
func (e *Explorer) Labelled(ctx context.Context, filter query.Filter, write func(*query.View, *calltree.Labelled) error) ([]string, error) {
	filter.CoresApart = true // a file has room for each kind, and for their sum
	_, warnings, err := ask(ctx, e, filter, needsInlines, func(v *query.View) (any, []string, error) {
		samples, warnings := calltree.ByLabel(v), warningsOf(e.coresJoined(v), stackConcerns())
		if v.Err() != nil {
			return nil, nil, v.Err()
		}
		return nil, warnings, write(v, samples)
	})
	return warnings, err
}

// WriteBundle writes the whole recording with the files that it needs. The warnings say what it lacks.
func (e *Explorer) WriteBundle(ctx context.Context, w io.Writer, withSource bool) ([]string, error) {
	var err error
	refusal := e.door.pass(ctx, func(ctx context.Context) {
		err = bundle.Write(ctx, w, e.source, e.modules, bundle.Options{Source: withSource, Progress: e.progress})
	})
	if err = cmp.Or(refusal, err); err != nil {
		return nil, err
	}
	_, warnings, err := ask(ctx, e, query.Filter{}, needsNothing, func(v *query.View) (any, []string, error) {
		return nil, warningsOf(v, stackConcerns(), warnOfKernelImage(v)...), nil
	})
	return warnings, err
}

// warnOfKernelImage explains a bundle of hundreds of megabytes, and how to have a small one.
func warnOfKernelImage(v *query.View) []string {
	for _, m := range v.UsedModules() {
		if m.Kind == module.Kernel && !v.Modules.IsBundle() && m.DWARF() != nil {
			return []string{fmt.Sprintf("the bundle holds all of %s, for the kernel's lines and types; if its names are enough, add --kallsyms /proc/kallsyms, "+
				"or a copy from the recorded machine, for a much smaller bundle", m.FoundAt())}
		}
	}
	return nil
}
