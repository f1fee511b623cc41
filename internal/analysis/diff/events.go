package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Event is one thing that both recordings sampled.
type Event struct {
	Name       string // in the later recording
	BeforeName string
	IsTime     bool // periods are nanoseconds
	// Total is the base of percentages. Its interval stands alone, outside the family of rows.
	Total Change

	ids     [2]profile.EventID
	views   [2]*query.View
	spreads [2]spread
}

// Percent returns a period as a percentage of the earlier recording's total.
func (e *Event) Percent(period float64) float64 {
	if e.Total.Before.Period == 0 {
		return 0
	}
	return 100 * period / float64(e.Total.Before.Period)
}

// typical lets a side with no samples borrow the other's period.
func (e *Event) typical() [2]float64 {
	typical := [2]float64{e.spreads[before].typical, e.spreads[after].typical}
	for side := range typical {
		if typical[side] == 0 {
			typical[side] = max(1, typical[1-side])
		}
	}
	return typical
}

// squared returns a side's view with squared periods, or nil if none is needed.
func (e *Event) squared(side int) *query.View { return e.spreads[side].squared(e.views[side]) }

// Views returns each recording as the filter shows it, with only this event.
func (e *Event) Views() (inBefore, inAfter *query.View) { return e.views[before], e.views[after] }

// events pairs the events that a filter chooses and that have samples.
func (p *Pair) events(ctx context.Context, filter *query.Filter) (events []*Event, warnings []string, err error) {
	var left [2][]profile.EventID
	for side, s := range p.sides {
		if s.Samples.Len() == 0 {
			return nil, nil, fmt.Errorf("%s has no samples, so there is nothing to compare; record it again", s.Name)
		}
		if left[side], err = query.ChooseEvents(s.Events, filter.Event); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	for _, same := range [...]func(a, b *profile.Event) bool{sameName, sameQuantity} {
		left[after] = slices.DeleteFunc(left[after], func(id profile.EventID) bool {
			i := slices.IndexFunc(left[before], func(other profile.EventID) bool {
				return same(&p.sides[before].Events[other], &p.sides[after].Events[id])
			})
			if i >= 0 {
				events = append(events, &Event{ids: [2]profile.EventID{left[before][i], id}})
				left[before] = slices.Delete(left[before], i, i+1)
			}
			return i >= 0
		})
	}
	for _, e := range events {
		if err := p.measureTotal(ctx, e, *filter); err != nil {
			return nil, nil, err
		}
	}
	events = slices.DeleteFunc(events, func(e *Event) bool { return e.Total.samples() == 0 })
	slices.SortFunc(events, func(a, b *Event) int { return int(a.ids[after]) - int(b.ids[after]) })
	for _, e := range events {
		if e.Name != e.BeforeName {
			warnings = append(warnings, fmt.Sprintf("%s is compared with %s, which may not count the same; record both with the same -e", e.BeforeName, e.Name))
		}
	}
	var alone []string
	for side, s := range p.sides {
		for _, id := range left[side] {
			if event := s.Events[id]; !event.Total.IsZero() {
				alone = append(alone, fmt.Sprintf("only %s has %s", s.Name, event.Name))
			}
		}
	}
	switch unpaired := strings.Join(alone, ", "); {
	case len(events) == 0 && len(alone) == 0:
		return nil, nil, fmt.Errorf("neither recording has samples of the chosen event, time and CPUs; widen the filter")
	case len(events) == 0:
		return nil, nil, fmt.Errorf("the recordings have no event in common: %s; record both with the same -e", unpaired)
	case len(alone) > 0:
		warnings = append(warnings, fmt.Sprintf("not every event is compared: %s; record both with the same -e", unpaired))
	}
	return events, warnings, nil
}

// oneEvent is events for a result that shows only the first.
func (p *Pair) oneEvent(ctx context.Context, filter *query.Filter) (*Event, []string, error) {
	events, warnings, err := p.events(ctx, filter)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]profile.EventID, len(events))
	for i, e := range events {
		ids[i] = e.ids[after]
	}
	return events[0], append(warnings, p.sides[after].WarnOfOtherEvents(ids[:1], ids)...), nil
}

// measureTotal fills in an event that has only its ids.
func (p *Pair) measureTotal(ctx context.Context, e *Event, filter query.Filter) (err error) {
	later := p.sides[after].Events[e.ids[after]]
	e.Name, e.IsTime = later.Name, later.IsTime
	e.BeforeName = p.sides[before].Events[e.ids[before]].Name
	total := func(v *query.View) profile.Cost { return v.EachOf(v.MainEvent(), func(int, profile.Cost) {}) }
	for side, s := range p.sides {
		filter.Event = s.Events[e.ids[side]].Name
		if e.views[side], err = s.View(ctx, filter); err != nil {
			return err
		}
		e.spreads[side] = newSpread(e.views[side])
		var squares profile.Cost
		if squared := e.squared(side); squared != nil {
			squares = total(squared)
		}
		cost := total(e.views[side])
		e.Total.add(side, cost, e.spreads[side].squares(cost.Period, squares.Period))
	}
	judge([]*Change{&e.Total}, e.typical(), 1-Confidence)
	return nil
}

func sameName(a, b *profile.Event) bool { return a.Name == b.Name }

// sameQuantity overlooks modifiers and sampling terms, and which of the two CPU clocks was used.
func sameQuantity(a, b *profile.Event) bool { return quantity(a.Name) == quantity(b.Name) }

func quantity(name string) string {
	if parts := strings.Split(name, "/"); len(parts) == 3 {
		if name = parts[0]; !strings.Contains(parts[1], "=") && parts[1] != "" {
			name = parts[1] // cpu/cycles/u
		} else if strings.Contains(parts[1], "event=") || strings.Contains(parts[1], "config=") {
			name += "/" + parts[1] // the terms are the event
		}
	}
	// What follows a colon can also be a tracepoint's name.
	if i := strings.LastIndexByte(name, ':'); i >= 0 && strings.Trim(name[i+1:], "ukhpPGHISDWeb") == "" {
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
