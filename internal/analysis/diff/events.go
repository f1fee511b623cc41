package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Event is one thing that all runs sampled.
type Event struct {
	Name       string // in the latest run
	BeforeName string // in the first
	Unit       profile.Unit
	// Earlier and Later describe the two sides.
	Earlier, Later Side

	// Total is the base of percentages, and Shown is the part of it that the filter keeps.
	// The verdict is Shown's. Their intervals stand alone, outside the family of rows.
	Total, Shown Change

	runs  []*eventRun
	model noise.Model
}

// Confidence is the chance that all intervals of one comparison hold their true change at once.
func (e *Event) Confidence() float64 { return e.model.Confidence() }

// IsRepeated reports whether changes are judged by the spread of several runs.
func (e *Event) IsRepeated() bool { return e.model.IsRepeated() }

// IsPerOperation reports whether costs are for one operation.
func (e *Event) IsPerOperation() bool { return e.Later.Operations != nil }

// IsNarrowed reports whether the filter keeps less than the total.
func (e *Event) IsNarrowed() bool {
	return e.Shown.Before != e.Total.Before || e.Shown.After != e.Total.After
}

// IsNew reports whether the event had no cost before. Its changes then have no percentages.
func (e *Event) IsNew() bool { return e.Total.Before.Period == 0 }

// Percent returns a period as a percentage of the total before. The event must not be new.
func (e *Event) Percent(period float64) float64 { return 100 * period / e.Total.Before.Period }

// Views returns each run as the filter shows it, with only this event. Unlike
// the rest of a result, they may be used only while the recordings are open.
func (e *Event) Views() []*query.View {
	views := make([]*query.View, len(e.runs))
	for i, run := range e.runs {
		views[i] = run.view
	}
	return views
}

// runsWithStacks counts the runs whose samples have callers.
func (e *Event) runsWithStacks() (count int) {
	for _, v := range e.Views() {
		if v.Events[v.MainEvent()].HasStacks {
			count++
		}
	}
	return count
}

// checkInclusive says whether inclusive costs mean the same on both sides.
func (e *Event) checkInclusive() (warnings []string, err error) {
	switch e.runsWithStacks() {
	case len(e.runs):
		return nil, nil
	case 0:
		return []string{fmt.Sprintf("%s was recorded without stacks, so its inclusive cost is only self cost; record with -g or --call-graph dwarf", e.Name)}, nil
	}
	return nil, fmt.Errorf("only some of the recordings have stacks for %s, so inclusive costs cannot be compared; record all in the same way, or compare self cost", e.Name)
}

// events measures the totals of the events that a filter chooses, and that have samples.
func (p *Pair) events(ctx context.Context, filter query.Filter) (events []*Event, warnings []string, err error) {
	matched, alone, err := p.matchEvents(filter.Event)
	if err != nil {
		return nil, nil, err
	}
	filters, warnings := p.filtersByRun(filter)
	for _, ids := range matched {
		// A filter chooses an event by its name, and so would give the first one's figures again.
		name := p.runs[p.latest()].Events[ids[p.latest()]].Name
		if slices.ContainsFunc(events, func(e *Event) bool { return e.Name == name }) {
			warnings = append(warnings, fmt.Sprintf("%s was recorded more than once, and only the first is compared; give each a name of its own, as in -e cycles/name=second/", name))
			continue
		}
		e, err := p.newEvent(ctx, ids, filters)
		if err != nil {
			return nil, nil, err
		}
		if e.Total.IsZero() {
			continue
		}
		events = append(events, e)
		for run, id := range ids {
			if name := p.runs[run].Events[id].Name; name != e.Name {
				warnings = append(warnings, fmt.Sprintf("%s is compared with %s, which may not count the same; record both with the same -e", name, e.Name))
			}
		}
	}
	switch unpaired := strings.Join(alone, ", "); {
	case len(events) == 0 && len(alone) == 0:
		return nil, nil, errors.New("neither recording has samples of the chosen event, time and CPUs; widen the filter")
	case len(events) == 0:
		return nil, nil, fmt.Errorf("the recordings have no event in common: %s; record both with the same -e", unpaired)
	case len(alone) > 0:
		warnings = append(warnings, fmt.Sprintf("not every event is compared: %s; record both with the same -e", unpaired))
	}
	return events, slices.Compact(warnings), nil
}

// oneEvent is events for a result that shows only the first.
func (p *Pair) oneEvent(ctx context.Context, filter query.Filter) (*Event, []string, error) {
	events, warnings, err := p.events(ctx, filter)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]profile.EventID, len(events))
	for i, e := range events {
		ids[i] = e.runs[p.latest()].view.MainEvent()
	}
	return events[0], append(warnings, events[0].runs[p.latest()].view.WarnOfOtherEvents(ids[:1], ids)...), nil
}

// matchEvents returns, for each chosen event that all runs have, its id in each run. alone describes the others that have samples.
func (p *Pair) matchEvents(name string) (matched [][]profile.EventID, alone []string, err error) {
	chosen := make([][]profile.EventID, len(p.runs))
	for i, run := range p.runs {
		if run.Samples.Len() == 0 {
			return nil, nil, fmt.Errorf("%s has no samples, so there is nothing to compare; record it again", run.Name)
		}
		if chosen[i], err = query.ChooseEvents(run.Events, name); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", run.Name, err)
		}
	}
	wanted := chosen[p.latest()]
	matched = make([][]profile.EventID, len(wanted))
	for i, run := range p.runs {
		for at, id := range counterparts(p.runs[p.latest()].Events, wanted, run.Events, chosen[i]) {
			matched[at] = append(matched[at], id)
		}
	}
	matched = slices.DeleteFunc(matched, func(ids []profile.EventID) bool { return len(ids) < len(p.runs) })
	for i, run := range p.runs {
		for _, id := range chosen[i] {
			isMatched := slices.ContainsFunc(matched, func(ids []profile.EventID) bool { return ids[i] == id })
			if event := run.Events[id]; !isMatched && !event.Total.IsZero() {
				alone = append(alone, fmt.Sprintf("only %s has %s", run.Name, event.Name))
			}
		}
	}
	return matched, alone, nil
}

// counterparts maps places in wanted to the candidates of another run: by name, or failing that by what they count.
func counterparts(events []profile.Event, wanted []profile.EventID, others []profile.Event, candidates []profile.EventID) map[int]profile.EventID {
	found, free := map[int]profile.EventID{}, slices.Clone(candidates)
	for _, keyOf := range [...]func(string) string{func(name string) string { return name }, quantity} {
		for at, id := range wanted {
			i := slices.IndexFunc(free, func(other profile.EventID) bool { return keyOf(others[other].Name) == keyOf(events[id].Name) })
			if _, done := found[at]; !done && i >= 0 {
				found[at] = free[i]
				free = slices.Delete(free, i, i+1)
			}
		}
	}
	return found
}

func (p *Pair) newEvent(ctx context.Context, ids []profile.EventID, filters []query.Filter) (*Event, error) {
	latest := &p.runs[p.latest()].Events[ids[p.latest()]]
	e := &Event{
		Name: latest.Name, BeforeName: p.runs[0].Events[ids[0]].Name, Unit: latest.Unit,
		Earlier: sideOf(p.Before), Later: sideOf(p.After), runs: make([]*eventRun, len(p.runs)),
	}
	for i, run := range p.runs {
		if run.Events[ids[i]].Unit != e.Unit {
			return nil, fmt.Errorf("%s and %s measure %s in different units, so they cannot be compared; make both with the same profiler", run.Name, p.runs[p.latest()].Name, e.Name)
		}
	}
	errs := make([]error, len(p.runs))
	parallel.Each(len(p.runs), func(_, i int) {
		filter := filters[i]
		filter.Event = p.runs[i].Events[ids[i]].Name
		var view *query.View
		if view, errs[i] = p.runs[i].View(ctx, filter); errs[i] == nil {
			e.runs[i] = newEventRun(view)
		}
	})
	if err := cmp.Or(append(errs, ctx.Err())...); err != nil {
		return nil, err
	}
	runs := make([]noise.Run, len(p.runs))
	for i, run := range e.runs {
		runs[i] = noise.Run{Operations: p.runs[i].operations(), TypicalPeriod: run.typicalPeriod()}
		e.add(&e.Total, i, run.total)
		e.add(&e.Shown, i, run.shown)
	}
	e.model = noise.Model{Before: runs[:len(p.Before)], After: runs[len(p.Before):], Exhaustive: latest.IsInterval && latest.Name == profile.OffCPUEvent}
	e.judge(e.risk(), &e.Total)
	e.judge(e.risk(), &e.Shown)
	return e, nil
}

// quantity returns what an event counts. It overlooks modifiers and sampling terms, and which of the two CPU clocks was used.
func quantity(name string) string {
	if parts := strings.Split(name, "/"); len(parts) == 3 {
		switch first, terms := parts[0], parts[1]; {
		case terms != "" && !strings.Contains(terms, "="):
			name = terms // cpu/cycles/u
		case strings.Contains(terms, "event=") || strings.Contains(terms, "config="):
			name = first + "/" + terms // cpu/event=0x3c/
		default:
			name = first // cycles/period=1000/
		}
	}
	// What follows a colon can also be a tracepoint's name.
	const modifiers = "ukhpPGHISDWeb"
	if i := strings.LastIndexByte(name, ':'); i >= 0 && strings.Trim(name[i+1:], modifiers) == "" {
		name = name[:i]
	}
	switch name {
	case "task-clock":
		return "cpu-clock"
	case "cpu-cycles":
		return "cycles"
	}
	return name
}
