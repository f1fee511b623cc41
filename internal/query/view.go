package query

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// View is a subject as a filter shows it. It is the only thing that applies a filter, and
// every analysis takes one, so that all of them count the same samples. It settles:
//
//   - which samples are kept: Select, EachSample and ByLocation give only those;
//   - which frames they have: the view's Stacks and Locations are those that the filter leaves;
//   - who owns a sample's self cost: the location that its stack then ends in.
//
// A view is made for one question and has that question's context. Once the context ends,
// passes over the samples stop early, and whatever comes of them must be dropped: see Err.
// It is safe for concurrent use.
type View struct {
	*Subject
	Filter Filter

	ctx     context.Context
	code    *codeView
	events  []profile.EventID
	scope   scope
	threads []bool // by thread: whether its samples are kept
	stacks  []bool // by recorded stack: the same; nil keeps all
	reweigh func(profile.Cost) uint64

	anyLanding bool
}

// View compiles a filter. The costly part, which looks at stacks, is shared with recent views.
func (s *Subject) View(ctx context.Context, f Filter) (*View, error) {
	s, err := s.variantFor(ctx, &f)
	if err != nil {
		return nil, err
	}
	events, err := ChooseEvents(s.Events, f.Event)
	if err != nil {
		return nil, err
	}
	if s.wantsCoresApart(&f, events) {
		return s.coresApart.View(ctx, f)
	}
	if err := f.Check(s.Events); err != nil {
		return nil, err
	}
	if f.ByLatency {
		if events = slices.DeleteFunc(events, func(e profile.EventID) bool { return !s.Events[e].HasMemory }); len(events) == 0 {
			return nil, errors.New("--mem-mode needs memory samples, and these are none; record with `perf mem record`, or with -d -W and an event such as mem-loads")
		}
	}
	code, err := s.codeViews.Get(ctx, f.key(), func() (*codeView, error) { return newCodeView(ctx, s, f.CodeFilter) })
	if err != nil {
		return nil, err
	}
	f.wanted = code.wanted
	v := &View{
		Subject: code.subject, Filter: f, ctx: ctx, code: code, events: events,
		scope: newScope(&f, s.Start, s.End), threads: make([]bool, len(s.Threads)), stacks: code.landed,
	}
	for id, thread := range s.Threads {
		v.threads[id] = f.allowsThread(thread)
	}
	return v, nil
}

// Context returns the context of the question.
func (v *View) Context() context.Context { return v.ctx }

// Err returns nil until the question is given up. After that, results may be incomplete.
func (v *View) Err() error { return v.ctx.Err() }

// CacheLine returns the recorded machine's line size in bytes, or the usual one.
func (v *View) CacheLine() int64 {
	const usual = 64
	return int64(cmp.Or(v.Header.CacheLineSize, usual))
}

// Inlined reports whether inlined functions are frames.
func (v *View) Inlined() bool { return !v.Filter.NoInline }

// Frames returns the frames of every location, outermost first.
func (v *View) Frames() *PerLocation[*Frame] { return v.frames(v.Inlined()) }

// Touches returns the data that each sample accessed.
func (v *View) Touches() *Touches { return v.recorded.touches[v.Filter.Skid]() }

// Shows reports whether a location lies in the code that --dsos and --symbols name.
func (v *View) Shows(location profile.LocationID) bool {
	return v.code.shown == nil || v.code.shown[location]
}

// ShowsEntry reports whether they name one frame of a location.
func (v *View) ShowsEntry(e *Entry) bool { return v.Filter.names(e) }

// ShowsModule reports whether --dsos names a module.
func (v *View) ShowsModule(m *module.Module) bool { return v.Filter.namesModule(m) }

// TellsInstructionsApart reports whether two locations in one symbol can differ in what the filter makes of them.
func (v *View) TellsInstructionsApart() bool { return len(v.Filter.Symbols) > 0 || !v.Filter.IsZero() }

// AnyLanding returns the view with the samples that landed outside the shown code too.
// Inclusive cost needs them: as in perf, --symbols main shows all that main calls as its
// own inclusive cost. The caller must charge self cost only to locations that Shows accepts.
func (v *View) AnyLanding() *View {
	wider := *v
	wider.stacks, wider.anyLanding = v.code.passed, true
	if v.anyLanding {
		wider.stacks = v.stacks // Through may have narrowed it since
	}
	return &wider
}

// InScope returns the view of all samples that percentages are of. It is for their weights; their stacks are the recorded ones.
func (v *View) InScope() *View {
	all := v.Recorded()
	all.Filter.Labels = nil
	all.Filter.Data, all.stacks, all.threads = nil, nil, make([]bool, len(v.threads))
	for id := range all.threads {
		all.threads[id] = true
	}
	return all
}

// Recorded returns the view's samples with their stacks as they were recorded, which is what
// doubts are about. Shows must not be asked about its locations.
func (v *View) Recorded() *View {
	recorded := *v
	recorded.Subject = v.recorded
	return &recorded
}

// Through narrows the view to the samples whose recorded stacks pass through an accepted
// place. That speeds up a question about one function.
func (v *View) Through(accept func(Place) bool) *View {
	passes := v.recorded.StacksThrough(func(_ profile.Location, place Place) bool { return accept(place) })
	for id, kept := range v.stacks {
		passes[id] = passes[id] && kept
	}
	narrower := *v
	narrower.stacks = passes
	return &narrower
}

// StacksThrough marks the stacks that have an accepted location anywhere in them.
func (s *Subject) StacksThrough(accept func(profile.Location, Place) bool) []bool {
	accepted := make([]bool, len(s.Locations))
	for location, place := range s.Places() {
		accepted[location] = accept(s.Locations[location], place)
	}
	passes := make([]bool, len(s.Stacks))
	for id := 1; id < len(s.Stacks); id++ {
		passes[id] = passes[s.Stacks[id].Parent] || accepted[s.Stacks[id].Location]
	}
	return passes
}

// Reweighed returns the view with another period for each sample, such as its square.
// Any analysis then adds those up.
func (v *View) Reweighed(period func(profile.Cost) uint64) *View {
	other := *v
	other.reweigh = period
	return &other
}

// Remember returns the result of work that depends only on the view's stacks, frames and shown code, and
// not on its samples. Views that differ only in event, time or thread share it. key must be comparable.
func Remember[T any](v *View, key any, work func() T) (T, error) {
	result, err := v.code.remembered.Get(v.ctx, key, func() (any, error) { return work(), nil })
	value, _ := result.(T)
	return value, err
}

// RememberOfRecording is Remember for work that depends on no filter at all.
func RememberOfRecording[T any](v *View, key any, work func() T) (T, error) {
	result, err := v.Whole().remembered.Get(v.ctx, key, func() (any, error) { return work(), nil })
	value, _ := result.(T)
	return value, err
}
