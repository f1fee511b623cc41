package query

import (
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// JoinCores returns the subject in which the events that differ only in their kind of core are one.
// That is the subject itself, unless the CPU was a hybrid one.
//
// Each sum takes the id of its first kind. The kinds stay in the list of events, but as redundant
// ones with no samples of their own: a view that names one is made from the subject as recorded.
func (s *Subject) JoinCores() *Subject {
	logical := profile.LogicalEvents(s.Events)
	if len(logical) == len(s.Events) || len(s.Events)+len(logical) > math.MaxUint16 {
		return s
	}
	p := *s.Profile
	var sumOf []profile.EventID
	p.Events, sumOf = sumEvents(s.Events, logical)
	p.Samples.Event = make([]profile.EventID, s.Samples.Len())
	for row, event := range s.Samples.Event {
		p.Samples.Event[row] = sumOf[event]
	}
	joined := NewSubject(&p, s.Modules, s.Namer)
	joined.coresApart, joined.addresses = s, s.addresses
	// What is known of locations and of single samples is the same for both.
	joined.Places, joined.byModule = s.Places, s.byModule
	joined.symbolsOnly, joined.withInlined = s.symbolsOnly, s.withInlined
	joined.touches, joined.analyzers = s.touches, s.analyzers
	return joined
}

func sumEvents(recorded []profile.Event, logical []profile.LogicalEvent) (events []profile.Event, sumOf []profile.EventID) {
	sumOf = make([]profile.EventID, len(recorded))
	for _, l := range logical {
		for _, id := range l.IDs {
			sumOf[id] = l.IDs[0]
		}
	}
	events = slices.Clone(recorded)
	for _, l := range logical {
		sum := recorded[l.IDs[0]]
		sum.Name, sum.Leader = l.Name, sumOf[sum.Leader]
		for _, id := range l.IDs[1:] {
			sum.Total.Add(recorded[id].Total)
			events[id] = asRedundant(recorded[id], id)
		}
		if len(l.IDs) > 1 {
			events = append(events, asRedundant(recorded[l.IDs[0]], profile.EventID(len(events))))
		}
		events[l.IDs[0]] = sum
	}
	return events, sumOf
}

func asRedundant(event profile.Event, id profile.EventID) profile.Event {
	event.IsRedundant, event.Leader = true, id
	return event
}

// RecordedEvents returns the events with each kind of core apart, under the ids that the source gives them.
func (s *Subject) RecordedEvents() []profile.Event {
	if apart := s.recorded.coresApart; apart != nil {
		return apart.Events
	}
	return s.Events
}

// wantsCoresApart reports whether a filter that chose these events must be applied to the subject as recorded.
func (s *Subject) wantsCoresApart(f *Filter, chosen []profile.EventID) bool {
	if s.coresApart == nil {
		return false
	}
	first := &s.Events[chosen[0]]
	return first.IsRedundant || f.CoresApart && first.Name != f.Event
}
