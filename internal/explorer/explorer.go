// Package explorer is one open recording: its profile, its binaries and their
// caches. It is all that a front end calls.
package explorer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/ingest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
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
type Input struct {
	Path   string
	Reader io.Reader
}

// Explorer answers questions about a recording. It is safe for concurrent use,
// and its results stay valid until Close. Every answer comes with the warnings
// that concern it.
type Explorer struct {
	parts    []*part
	file     *perfdata.File
	modules  *module.Set
	source   ingest.Source
	namer    *query.Namer
	progress progress.Func

	anticipation *anticipation
	// load reads the samples, on first use.
	load func() (*query.Subject, []string)
}

// Open indexes a recording.
func Open(options Options) (*Explorer, error) {
	e := &Explorer{progress: options.Files.Progress}
	if err := e.open(append([]Input{{options.Path, options.Input}}, options.More...), options.Files); err != nil {
		_ = e.Close()
		return nil, err
	}
	e.file, e.namer = e.source.File(), query.NewNamer(e.modules, !options.NoDemangle)
	e.anticipation = newAnticipation(e.modules)
	if recording, ok := e.source.(*ingest.Recording); ok {
		recording.Meet = e.anticipation.meet
	}
	e.load = sync.OnceValues(func() (*query.Subject, []string) {
		loaded, warnings := e.source.Load(e.progress)
		if loaded.Samples.Len() == 0 {
			warnings = append(warnings, explainNoSamples(e.file))
		}
		return query.NewSubject(loaded, e.modules, e.namer), slices.Concat(e.file.Warnings, warnings)
	})
	return e, nil
}

func explainNoSamples(file *perfdata.File) string {
	if file.Header.CountsOnly {
		return fmt.Sprintf("%s comes from `perf stat record`, and has counts but no samples; record with `perf record`", file.Name)
	}
	return fmt.Sprintf("%s has no samples: the program ended before the first, or the event never fired; run it longer or raise -F, and use -e cpu-clock where there is no PMU", file.Name)
}

// Close releases the recording and all binaries.
func (e *Explorer) Close() (err error) {
	if e.anticipation != nil {
		e.anticipation.work.Wait()
	}
	if e.modules != nil {
		err = e.modules.Close()
	}
	for _, p := range e.parts {
		err = errors.Join(err, p.close())
	}
	return err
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
	return slices.Concat(loading, subject.Unmatched(filter), own, trust.Assess(subject, e.file, filter, event, concerns).Warnings())
}
