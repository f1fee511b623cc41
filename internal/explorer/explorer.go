// Package explorer is one open recording: its profile, its binaries and their
// caches. It is all that a front end calls.
package explorer

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/input"
)

// Options say what to open, and where its binaries are.
type Options struct {
	// Path names a recording or a bundle.
	Path string
	// Input, if set, is read instead, and Path only names it.
	Input io.Reader
	// More are merged with the first.
	More       []Input
	Files      module.Options
	NoDemangle bool
}

// Input is a further Path and Input.
type Input = input.Input

// Explorer answers questions about a recording. It is safe for concurrent use,
// and its results stay valid until Close. Every answer comes with the warnings
// that concern it.
type Explorer struct {
	modules  *module.Set
	source   *input.Opened
	namer    *query.Namer
	progress progress.Func

	anticipation *anticipation
	// load reads the samples, on first use.
	load func() (*query.Subject, []string)
}

// Open indexes a recording.
func Open(options Options) (*Explorer, error) {
	inputs := append([]Input{{Path: options.Path, Reader: options.Input}}, options.More...)
	opened, err := input.Open(context.Background(), inputs, options.Files)
	if err != nil {
		return nil, err
	}
	e := &Explorer{source: opened, modules: opened.Modules, progress: options.Files.Progress}
	e.namer = query.NewNamer(e.modules, !options.NoDemangle)
	e.anticipation = newAnticipation(e.modules)
	e.load = sync.OnceValues(func() (*query.Subject, []string) {
		// Loading fails only when its context ends.
		loaded, _ := e.source.Load(context.Background(), source.LoadOptions{Progress: e.progress, Meet: e.anticipation.meet})
		warnings := loaded.Header.Warnings
		if loaded.Samples.Len() == 0 {
			warnings = append(slices.Clip(warnings), explainNoSamples(&loaded.Header))
		}
		return query.NewSubject(loaded, e.modules, e.namer), warnings
	})
	return e, nil
}

func explainNoSamples(header *profile.Header) string {
	if header.CountsOnly {
		return fmt.Sprintf("%s comes from `perf stat record`, and has counts but no samples; record with `perf record`", header.Name)
	}
	return fmt.Sprintf("%s has no samples: the program ended before the first, or the event never fired; run it longer or raise -F, and use -e cpu-clock where there is no PMU", header.Name)
}

// Close releases the recording and all binaries.
func (e *Explorer) Close() error {
	e.anticipation.work.Wait()
	return e.source.Close()
}

// Subject returns the loaded samples, for a front end to list events and threads.
func (e *Explorer) Subject() *query.Subject {
	subject, _ := e.load()
	return subject
}

// warnings gathers what a result about one event should be read with. It also
// keeps a result that came from a changing binary from being shown.
func (e *Explorer) warnings(filter *query.Filter, event profile.EventID, concerns trust.Concerns, own ...string) []string {
	subject, loading := e.load()
	defer e.modules.CheckFiles()
	return slices.Concat(loading, subject.Unmatched(filter), own, trust.Assess(subject, filter, event, concerns).Warnings())
}
