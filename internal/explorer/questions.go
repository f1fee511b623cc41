package explorer

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/overview"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Report groups cost by sort keys.
func (e *Explorer) Report(options report.Options) (*report.Report, []string, error) {
	subject := e.subjectFor(e.needOf(&options))
	options.CacheLine = e.cacheLine()
	event, _, err := subject.OneEvent(&options.Filter)
	if err != nil {
		return nil, nil, err
	}
	concerns := trust.Concerns{
		Names:     options.Keys.NeedNames() || options.Graph != nil && subject.Events[event].HasStacks,
		DebugInfo: options.Keys.NeedDebugInfo(),
		Types:     options.Keys.NeedTypes(),
		Stacks:    options.Children || options.Inclusive || options.Graph != nil,
	}
	var result *report.Report
	var warnings []string
	build := func() { result, err = report.Build(subject, options) }
	assess := func() { warnings = e.warnings(&options.Filter, event, concerns) }
	if concerns.DebugInfo {
		build() // faults in debug information come to light only as it is read
		assess()
	} else {
		parallel.Do(build, assess)
		e.modules.CheckFiles() // assess may have ended first
	}
	return result, warnings, err
}

func (e *Explorer) needOf(options *report.Options) need {
	stacks := slices.ContainsFunc(e.Events(), func(event profile.Event) bool { return event.HasStacks })
	showsFrames := stacks && (options.Graph != nil || options.Children && options.Keys.Has(report.Symbol))
	switch {
	case options.Keys.NeedTypes():
		return needsTypes
	case options.Inlined && (showsFrames || options.Keys.Has(report.Function)):
		return needsInlines
	case options.Keys.Has(report.SourceLine, report.SourceFile):
		return needsLines
	case showsFrames || options.Keys.NeedNames():
		return needsNames
	}
	return needsNothing
}

// Listing chooses functions to annotate. It also returns the warnings with an
// error, since a missing binary often explains an unknown name.
func (e *Explorer) Listing(options listing.Options) (*listing.Listing, []string, error) {
	subject := e.subjectFor(needsNames)
	event, _, err := subject.OneEvent(&options.Filter)
	if err != nil {
		return nil, nil, err
	}
	result, err := listing.New(subject, options)
	if err != nil {
		return nil, e.warnings(&options.Filter, event, trust.Concerns{Names: true}), err
	}
	modules := result.Modules()
	concerns := trust.Concerns{Names: options.Symbol == "", DebugInfo: (options.Source || options.Types) && len(modules) > 0, Within: modules, Stacks: true, Types: options.Types}
	return result, e.warnings(&options.Filter, event, concerns, result.Warnings...), nil
}

// Stacks returns the stacks of one event, merged by name.
func (e *Explorer) Stacks(filter *query.Filter, inlined bool) (*calltree.Named, []string, error) {
	need := needsNames
	if inlined {
		need = needsInlines
	}
	subject := e.subjectFor(need)
	event, warnings, err := subject.OneEvent(filter)
	if err != nil {
		return nil, nil, err
	}
	stacks := calltree.ByName(subject, filter, event, inlined)
	return stacks, e.warnings(filter, event, trust.Concerns{Names: true, Stacks: true}, warnings...), nil
}

// Recording returns the facts about the recording itself.
func (e *Explorer) Recording() overview.Recording { return overview.Describe(e.Subject()) }

// Overview describes the recording and its binaries. Doubts about them are part
// of the result, so the warnings concern only the file.
func (e *Explorer) Overview(filter *query.Filter) (*overview.Overview, []string, error) {
	subject, warnings := e.load()
	result, err := overview.Build(subject, filter)
	e.modules.CheckFiles()
	return result, slices.Concat(warnings, subject.Unmatched(filter)), err
}

// Header returns what the input says about itself, without loading its samples.
func (e *Explorer) Header() *profile.Header { return &e.source.Describe().Header }

// Events returns the events, with no totals, without loading the samples.
func (e *Explorer) Events() []profile.Event { return e.source.Describe().Events }

// Script calls visit for one sample after another.
func (e *Explorer) Script(options script.Options, visit func(*script.Sample) error) ([]string, error) {
	warnings, err := script.Each(context.Background(), e.source, e.modules, e.namer, options, visit)
	e.modules.CheckFiles()
	return slices.Concat(e.Header().Warnings, warnings), err
}
