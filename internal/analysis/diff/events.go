package diff

import (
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
	spreads [2]spread
}

// IDs returns the event's id in each recording.
func (e *Event) IDs() (inBefore, inAfter profile.EventID) { return e.ids[before], e.ids[after] }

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

// filter narrows a filter to the event as one side names it.
func (e *Event) filter(f query.Filter, side int) query.Filter {
	f.Event = [...]string{e.BeforeName, e.Name}[side]
	return f
}

// events pairs the events that a filter chooses and that have samples.
func (p *Pair) events(filter *query.Filter) (events []*Event, warnings []string, err error) {
	var left [2][]profile.EventID
	for side, s := range p.sides {
		if s.Samples.Len() == 0 {
			return nil, nil, fmt.Errorf("%s has no samples, so there is nothing to compare; record it again", s.Name)
		}
		if left[side], err = filter.ChooseEvents(s.Events); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	for _, same := range [...]func(a, b *profile.Event) bool{sameName, sameQuantity} {
		left[after] = slices.DeleteFunc(left[after], func(id profile.EventID) bool {
			i := slices.IndexFunc(left[before], func(other profile.EventID) bool {
				return same(&p.sides[before].Events[other], &p.sides[after].Events[id])
			})
			if i >= 0 {
				events = append(events, p.newEvent(filter, [2]profile.EventID{left[before][i], id}))
				left[before] = slices.Delete(left[before], i, i+1)
			}
			return i >= 0
		})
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
func (p *Pair) oneEvent(filter *query.Filter) (*Event, []string, error) {
	events, warnings, err := p.events(filter)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]profile.EventID, len(events))
	for i, e := range events {
		ids[i] = e.ids[after]
	}
	return events[0], append(warnings, p.sides[after].WarnOfOtherEvents(ids[:1], ids)...), nil
}

func (p *Pair) newEvent(filter *query.Filter, ids [2]profile.EventID) *Event {
	later := p.sides[after].Events[ids[after]]
	e := &Event{Name: later.Name, BeforeName: p.sides[before].Events[ids[before]].Name, IsTime: later.IsTime, ids: ids}
	for side, s := range p.sides {
		total := func(of *query.Subject) profile.Cost {
			return of.EachSample(filter, ids[side:side+1], func(int, profile.Cost) {})[ids[side]]
		}
		e.spreads[side] = newSpread(s.Subject, filter, ids[side])
		var squared profile.Cost
		if e.spreads[side].squared != nil {
			squared = total(e.spreads[side].squared)
		}
		cost := total(s.Subject)
		e.Total.add(side, cost, e.spreads[side].squares(cost.Period, squared.Period))
	}
	judge([]*Change{&e.Total}, e.typical(), 1-Confidence)
	return e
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
