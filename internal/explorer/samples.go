package explorer

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/overview"
	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/analysis/timeline"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Contents is what a front end builds its menus from. It must not be changed.
type Contents struct {
	*profile.Profile
	Recording overview.Recording
	// Sampled is the events that the filter chooses and that have samples, the main one first.
	Sampled []profile.EventID
	// Modules is by id, and Used those that any stack passes through. Outside a question, only their fields may be read.
	Modules, Used []*module.Module
	// Labels has the values of each key.
	Labels map[string][]string
	// Derived names the events that a filter can choose although the recording does not have them.
	Derived []string
	// CanShare tells that there are several threads, and data addresses to show what they share.
	CanShare bool
}

// Contents loads the samples, and opens no binary unless the filter needs names.
func (e *Explorer) Contents(ctx context.Context, filter query.Filter) (*Contents, error) {
	contents, _, err := ask(ctx, e, filter, needsNothing, func(v *query.View) (*Contents, []string, error) {
		s := v.Recorded()
		return &Contents{s.Profile, overview.Describe(s.Subject), v.SampledEvents(), s.Modules.All(), s.UsedModules(), s.LabelValues(), s.DerivedEvents(), s.CanShare()}, nil, nil
	})
	return contents, err
}

// Overview describes the recording and its binaries. Doubts about them are part
// of the result, so the warnings concern only the file and the filter.
func (e *Explorer) Overview(ctx context.Context, filter query.Filter) (*overview.Overview, []string, error) {
	return ask(ctx, e, filter, needsNothing, func(v *query.View) (*overview.Overview, []string, error) {
		return overview.Build(v), slices.Concat(v.Header.Warnings, v.Unmatched()), nil
	})
}

// Timeline spreads the main event over time, and says what threads waited for meanwhile.
func (e *Explorer) Timeline(ctx context.Context, filter query.Filter, options timeline.Options) (*timeline.Timeline, error) {
	result, _, err := ask(ctx, e, filter, needsNothing, func(v *query.View) (*timeline.Timeline, []string, error) {
		result := timeline.Build(v, options)
		if len(v.Schedule().Lives) == 0 {
			return result, nil, nil
		}
		filter.Event = profile.OffCPUEvent
		waits, err := v.Whole().View(v.Context(), filter)
		if err != nil {
			return nil, nil, err
		}
		return result, nil, result.AddStates(waits, options)
	})
	return result, err
}

// Script calls visit for one sample after another. It never holds them all in memory.
// Close waits for visit, and ends the context that visit is given.
func (e *Explorer) Script(ctx context.Context, filter query.Filter, options script.Options, visit func(context.Context, *script.Sample) error) (warnings []string, err error) {
	refusal := e.door.pass(ctx, func(ctx context.Context) {
		warnings, err = e.script(ctx, filter, options, func(s *script.Sample) error { return visit(ctx, s) })
		e.modules.CheckFiles()
	})
	if refusal != nil {
		return nil, refusal
	}
	return slices.Concat(e.Header().Warnings, warnings), err
}

// script loads the profile only if it must: to say why there is nothing to print, or because
// what a short name in Symbols means depends on all the frames that there are.
func (e *Explorer) script(ctx context.Context, filter query.Filter, options script.Options, visit func(*script.Sample) error) (warnings []string, err error) {
	if len(filter.Symbols) <= 1 {
		isEmpty := true
		warnings, err = script.Each(ctx, e.source.Source, e.modules, e.namer, filter, options, func(sample *script.Sample) error {
			isEmpty = false
			return visit(sample)
		})
		if !isEmpty || err != nil {
			return warnings, err
		}
	}
	subject, err := e.subject(ctx, needOfFrames(&filter))
	if err != nil {
		return nil, err
	}
	view, err := subject.View(ctx, filter)
	if err != nil {
		return nil, err
	}
	if view.Samples.Len() == 0 {
		return append(warnings, explainNoSamples(&view.Header)), nil
	}
	if len(filter.Symbols) > 0 {
		warnings, err = script.Each(ctx, e.source, e.modules, e.namer, view.Filter, options, visit)
	}
	unmatched := view.Unmatched()
	if len(unmatched) == 0 && view.IsEmpty() {
		unmatched = []string{view.WhyEmpty()}
	}
	unmatched = slices.DeleteFunc(unmatched, func(warning string) bool { return slices.Contains(warnings, warning) })
	return append(warnings, unmatched...), err
}
