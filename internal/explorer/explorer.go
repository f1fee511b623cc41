// Package explorer is one open recording: its profile, its binaries and their
// caches. It is all that a front end calls.
package explorer

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/ingest"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Options say what to open, and where its binaries are.
type Options struct {
	Path string
	// Input, if set, is read instead, and Path only names it.
	Input      io.Reader
	Files      module.Options
	NoDemangle bool
}

// Explorer answers questions about a recording. It is safe for concurrent use,
// and its results stay valid until Close. Every answer comes with the warnings
// that concern it.
type Explorer struct {
	file      *perfdata.File
	modules   *module.Set
	recording *ingest.Recording
	namer     *query.Namer
	// load reads the samples, on first use.
	load func() (*query.Subject, []string)
}

// Open indexes a recording.
func Open(options Options) (*Explorer, error) {
	var file *perfdata.File
	var folder string
	var err error
	if options.Input != nil {
		file, err = perfdata.Read(options.Path, options.Input, options.Files.Progress)
	} else {
		file, err = perfdata.Open(options.Path, options.Files.Progress)
		folder = filepath.Dir(options.Path)
	}
	if err != nil {
		return nil, err
	}
	header := &file.Header
	e := &Explorer{file: file, modules: module.NewSet(options.Files, module.Origin{
		Folder: folder, Hostname: header.Hostname, KernelRelease: header.KernelRelease, Machine: header.Machine(),
	})}
	e.recording = ingest.Replay(file, e.modules)
	e.namer = query.NewNamer(e.modules, !options.NoDemangle)
	e.load = sync.OnceValues(func() (*query.Subject, []string) {
		loaded, warnings := e.recording.Load(options.Files.Progress)
		if loaded.Samples.Len() == 0 {
			warnings = append(warnings, explainNoSamples(file))
		}
		return query.NewSubject(loaded, e.modules, e.namer), slices.Concat(file.Warnings, warnings)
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
func (e *Explorer) Close() error { return errors.Join(e.file.Close(), e.modules.Close()) }

// Subject returns the loaded samples, for a front end to list events and threads.
func (e *Explorer) Subject() *query.Subject {
	subject, _ := e.load()
	return subject
}

// warnings gathers what a result about one event should be read with.
func (e *Explorer) warnings(filter *query.Filter, event profile.EventID, concerns trust.Concerns, own ...string) []string {
	subject, loading := e.load()
	return slices.Concat(loading, subject.Unmatched(filter), own, trust.Assess(subject, e.file, filter, event, concerns).Warnings())
}
