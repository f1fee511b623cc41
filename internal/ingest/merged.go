package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// merged is several sources as one.
type merged struct {
	parts   []Source
	file    *perfdata.File
	events  []profile.Event
	eventOf [][]profile.EventID // by part and its own event
}

// Merge joins sources that share a set of modules. Events of one name are one,
// and the machine is described as the first source has it.
func Merge(parts []Source) (Source, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	first := parts[0].File()
	m := &merged{parts: parts, file: &perfdata.File{Order: first.Order, Header: first.Header}}
	var names []string
	for _, part := range parts {
		file := part.File()
		if file.Order != first.Order {
			return nil, fmt.Errorf("%s and %s come from machines of different byte order, and cannot be merged; export each by itself", first.Name, file.Name)
		}
		names, m.file.Warnings = append(names, file.Name), append(m.file.Warnings, file.Warnings...)
		m.file.Header.Cut = m.file.Header.Cut || file.Header.Cut
		m.file.Losses.Records += file.Losses.Records
		m.file.Losses.Samples += file.Losses.Samples
		m.file.Losses.Throttles += file.Losses.Throttles
		m.addEvents(part)
	}
	m.file.Name = strings.Join(names, " + ")
	return m, nil
}

func (m *merged) addEvents(part Source) {
	known, own := len(m.events), part.Events()
	ids := make([]profile.EventID, len(own))
	for i, event := range own {
		recorded := *part.File().Events[i]
		id := slices.IndexFunc(m.events[:known], func(e profile.Event) bool { return e.Name == event.Name })
		if id >= 0 && !slices.Contains(ids[:i], profile.EventID(id)) {
			ids[i] = profile.EventID(id)
			// The description of the one with most in its samples serves for both.
			if into := &m.events[id]; event.HasStacks && !into.HasStacks {
				into.HasStacks, into.HasEntryCallers, m.file.Events[id].Attr = true, event.HasEntryCallers, recorded.Attr
			} else if event.HasStacks {
				into.HasEntryCallers = into.HasEntryCallers && event.HasEntryCallers
			}
			continue
		}
		ids[i] = profile.EventID(len(m.events))
		// A group stays one only if all of it is new.
		if leader := int(event.Leader); leader <= i && int(ids[leader]) >= known {
			event.Leader = ids[leader]
		} else {
			event.Leader = ids[i]
		}
		recorded.Index, recorded.Leader = int(ids[i]), int(event.Leader)
		m.events, m.file.Events = append(m.events, event), append(m.file.Events, &recorded)
	}
	m.eventOf = append(m.eventOf, ids)
}

func (m *merged) File() *perfdata.File    { return m.file }
func (m *merged) Events() []profile.Event { return slices.Clone(m.events) }

func (m *merged) Load(report progress.Func) (*profile.Profile, []string) {
	all := &profile.Profile{Events: m.Events(), Stacks: make([]profile.Stack, 1)}
	var locations profile.LocationTable
	var warnings []string
	threadIDs := map[profile.Thread]profile.ThreadID{}
	for i, part := range m.parts {
		p, own := part.Load(report)
		warnings = append(warnings, own...)
		locationOf, threadOf := make([]profile.LocationID, len(p.Locations)), make([]profile.ThreadID, len(p.Threads))
		for id, location := range p.Locations {
			locationOf[id] = locations.Intern(location)
		}
		for id, thread := range p.Threads {
			if _, known := threadIDs[thread]; !known {
				threadIDs[thread], all.Threads = profile.ThreadID(len(all.Threads)), append(all.Threads, thread)
			}
			threadOf[id] = threadIDs[thread]
		}
		base := profile.StackID(len(all.Stacks) - 1)
		for _, stack := range p.Stacks[1:] {
			if stack.Location = locationOf[stack.Location]; stack.Parent != profile.NoStack {
				stack.Parent += base
			}
			all.Stacks = append(all.Stacks, stack)
		}
		for row, s := 0, &p.Samples; row < s.Len(); row++ {
			s.Stack[row], s.Thread[row], s.Event[row] = s.Stack[row]+base, threadOf[s.Thread[row]], m.eventOf[i][s.Event[row]]
			all.Events[s.Event[row]].Total.Add(s.Cost(row))
		}
		appendSamples(&all.Samples, &p.Samples)
		all.Start, all.End = earlier(all.Start, p.Start), max(all.End, p.End)
	}
	all.Locations = locations.Locations
	return all, warnings
}

// earlier takes 0 for unknown.
func earlier(a, b uint64) uint64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func appendSamples(to, from *profile.Samples) {
	if to.Memory != nil || from.Memory != nil {
		padded := func(s *profile.Samples) []profile.MemoryAccess {
			return append(s.Memory, make([]profile.MemoryAccess, s.Len()-len(s.Memory))...)
		}
		to.Memory = append(padded(to), padded(from)...)
	}
	to.Time, to.Period, to.Stack = append(to.Time, from.Time...), append(to.Period, from.Period...), append(to.Stack, from.Stack...)
	to.Thread, to.CPU = append(to.Thread, from.Thread...), append(to.CPU, from.CPU...)
	to.Event, to.Exact = append(to.Event, from.Event...), append(to.Exact, from.Exact...)
}

// Sequence gives one part after another, since their clocks need not be the same.
func (m *merged) Sequence() Sequence {
	var all Sequence
	parts := make([]Sequence, len(m.parts))
	for i, part := range m.parts {
		parts[i] = part.Sequence()
		all.Start, all.End = earlier(all.Start, parts[i].Start), max(all.End, parts[i].End)
	}
	all.Each = func(visit func(*Sample) error) (warnings []string, _ error) {
		for i, part := range parts {
			var raw perfdata.Sample
			var sample Sample
			own, err := part.Each(func(s *Sample) error {
				raw, sample = *s.Sample, Sample{&raw, s.Thread, s.Frames}
				raw.Event, raw.Sampler = m.file.Events[m.eventOf[i][raw.Event.Index]], m.file.Events[m.eventOf[i][raw.Sampler.Index]]
				return visit(&sample)
			})
			if warnings = append(warnings, own...); err != nil {
				return warnings, err
			}
		}
		return warnings, nil
	}
	return all
}
