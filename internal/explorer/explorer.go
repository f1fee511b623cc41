// Package explorer is the front door to one open recording. It is all that a front end calls.
//
// Open a recording, ask it questions, and close it. Each question takes a context and a
// filter, and its answer comes with the warnings that concern it. The door sees to three things:
//
//   - A question stops soon after its context ends, or the recording is closed.
//   - A binary that changes while it is read gives an error, and never a crash or a wrong answer.
//   - An answer owns its memory, and stays valid after Close. The exception is what a
//     question passes to a callback, which is valid only during that call.
package explorer

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/base/recent"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/input"
	"github.com/hotlens/hotlens/internal/source/live"
)

// Options say what to open, and where its binaries are.
type Options struct {
	// Path names a recording or a bundle.
	Path string
	// Input, if set, is read instead, and Path only names it.
	Input io.Reader
	// More are merged with the first.
	More   []Input
	Files  module.Options
	Naming query.Naming
}

// Input is a further Path and Input.
type Input = input.Input

// Explorer answers questions about a recording. It is safe for concurrent use.
type Explorer struct {
	door         *door
	source       *input.Opened
	modules      *module.Set
	namer        *query.Namer
	progress     progress.Func
	anticipation *anticipation

	window *live.Window // nil unless it is live
	naming query.Naming

	answers
}

// answers is all that an explorer remembers of its samples. A live one drops it whenever those change.
type answers struct {
	// The samples are loaded by the first question that needs them.
	loaded, branches recent.Cache[struct{}, *query.Subject]
	// A front end asks these again and again under one filter. The keys are those of filters.
	calls           recent.Cache[string, *calltree.Calls]
	branchSummaries recent.Cache[string, *branches.Summary]
	codeTallies     recent.Cache[string, *trust.Tally]
	layouts         recent.Cache[string, sampledTypes]
}

// Open indexes a recording. The context covers only that.
func Open(ctx context.Context, options Options) (*Explorer, error) {
	e := &Explorer{door: newDoor(), progress: options.Files.Progress}
	// A download serves every later question, so only Close ends it, or the end of this call's context during the call.
	options.Files.Context = e.door.lifetime
	defer context.AfterFunc(ctx, e.door.shut)()

	inputs := append([]Input{{Path: options.Path, Reader: options.Input}}, options.More...)
	var err error
	if fault := mmap.Guard(func() { e.source, err = input.Open(ctx, inputs, options.Files) }); fault != nil {
		err = fault
	}
	if err == nil && ctx.Err() != nil {
		_ = e.source.Close() // it was only read
		err = ctx.Err()
	}
	if err != nil {
		e.door.shut()
		return nil, err
	}
	e.modules = e.source.Modules
	e.namer = query.NewNamer(e.modules, options.Naming)
	e.anticipation = newAnticipation(e.modules)
	return e, nil
}

// Close stops the questions under way, waits for them, and releases the recording and all
// binaries. Later questions fail with ErrClosed. It may be called more than once, but not from a callback.
func (e *Explorer) Close() error {
	return e.door.close(func() error {
		e.anticipation.work.Wait()
		return e.source.Close()
	})
}

// Header returns what the input says about itself, without loading its samples.
func (e *Explorer) Header() *profile.Header { return &e.source.Describe().Header }

// Events returns the events, with no totals, without loading the samples.
func (e *Explorer) Events() []profile.Event { return e.source.Describe().Events }

// subject loads the samples on first use. Meanwhile it opens what the question will need of the binaries.
func (e *Explorer) subject(ctx context.Context, n need) (*query.Subject, error) {
	if n == needsBranches {
		return e.branchSubject(ctx)
	}
	return e.loaded.Get(ctx, struct{}{}, func() (*query.Subject, error) {
		e.anticipation.need.Store(int32(n))
		loaded, err := e.source.Load(ctx, source.LoadOptions{Progress: e.progress, Meet: e.anticipation.meet})
		if err != nil {
			return nil, err
		}
		if loaded.Samples.Len() == 0 && e.window != nil {
			loaded.Header.Warnings = append(loaded.Header.Warnings, "there are no samples from the last seconds: what is watched is not running, but waits")
		} else if loaded.Samples.Len() == 0 {
			loaded.Header.Warnings = append(loaded.Header.Warnings, explainNoSamples(&loaded.Header))
		}
		subject := query.NewSubject(loaded, e.modules, e.namer)
		subject.FindAddressesWith(func(ctx context.Context) ([]profile.DataAddress, error) {
			return source.DataAddresses(ctx, e.source.Source, loaded.Samples.Len())
		})
		return subject.JoinCores(), nil
	})
}

func explainNoSamples(header *profile.Header) string {
	if header.Format != profile.PerfData {
		return header.Name + " has no samples; profile the program for longer, while it is busy"
	}
	if header.CountsOnly {
		return fmt.Sprintf("%s comes from `perf stat record`, and has counts but no samples; record with `perf record`", header.Name)
	}
	return fmt.Sprintf("%s has no samples: the program ended before the first, or the event never fired; run it longer or raise -F, and use -e cpu-clock where there is no PMU", header.Name)
}

// ask takes a question through the door, and hands it the view of a filter. The warnings
// also come with an error that the question itself gives, since they often explain it.
func ask[T any](ctx context.Context, e *Explorer, filter query.Filter, n need, question func(*query.View) (T, []string, error)) (result T, warnings []string, err error) {
	if !filter.IsZero() || len(filter.Symbols) > 0 {
		n = max(n, needOfFrames(&filter))
	}
	refusal := e.door.pass(ctx, func(ctx context.Context) {
		var subject *query.Subject
		var view *query.View
		if subject, err = e.subject(ctx, n); err != nil {
			return
		}
		if view, err = subject.View(ctx, filter); err != nil {
			return
		}
		result, warnings, err = question(view)
		e.modules.CheckFiles()
	})
	if refusal != nil {
		var none T
		return none, nil, refusal
	}
	return result, warnings, err
}

// warningsOf gathers what a result about the view's main event should be read with.
func warningsOf(v *query.View, concerns trust.Concerns, own ...string) []string {
	return beginWarnings(v, concerns)(concerns, own...)
}

// beginWarnings is warningsOf in the two steps of trust.NewTally.
func beginWarnings(v *query.View, concerns trust.Concerns) (finish func(concerns trust.Concerns, own ...string) []string) {
	return warningsFrom(v, trust.NewTally(v, concerns))
}

func warningsFrom(v *query.View, tally *trust.Tally) func(concerns trust.Concerns, own ...string) []string {
	return func(concerns trust.Concerns, own ...string) []string {
		if v.Filter.Mine && v.Filter.MineDir == "" && concerns.Within == nil && !concerns.Types {
			// The system's frames are hidden, with or without their lines.
			concerns.Within = slices.DeleteFunc(v.Recorded().UsedModules(), func(m *module.Module) bool { return m.InKernel || m.IsOfSystem() })
		}
		return slices.Concat(v.Header.Warnings, v.Unmatched(), own, tally.Assess(v, concerns).Warnings())
	}
}

// coresJoined returns a view of the same samples in which the kinds of core are added up. Doubts
// about the first kind alone would say little: it may have next to no samples.
func (e *Explorer) coresJoined(v *query.View) *query.View {
	filter := v.Filter
	if !filter.CoresApart || len(profile.LogicalEvents(v.Events)) == len(v.Events) {
		return v
	}
	filter.CoresApart = false
	// These fail only if the context has ended, and then the answer is dropped.
	if subject, err := e.subject(v.Context(), needsNothing); err == nil {
		if joined, err := subject.View(v.Context(), filter); err == nil {
			return joined
		}
	}
	return v
}

// otherEvents is the warning of a result that shows only the main event.
func otherEvents(v *query.View) []string {
	sampled := v.SampledEvents()
	return v.WarnOfOtherEvents(sampled[:1], sampled)
}
