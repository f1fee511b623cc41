package source

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/profile"
)

// merged is several sources as one.
type merged struct {
	Description
	parts   []Source
	eventOf [][]profile.EventID // by part, and by the part's own event
	rows    []atomic.Int64      // by part: how many Load gave
	// dropsBranches is by part, and by the part's own event.
	dropsBranches [][]bool
}

// Merge joins sources that share a set of modules. Events of one name are one,
// and the machine is described as the first recording has it.
func Merge(parts []Source) (Source, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	m := &merged{parts: parts, rows: make([]atomic.Int64, len(parts))}
	for i, part := range parts {
		described := part.Describe()
		if i == 0 {
			m.Header = described.Header
			m.Header.Warnings = slices.Clone(m.Header.Warnings)
		} else if err := m.addHeader(&described.Header); err != nil {
			return nil, err
		}
		if err := m.addEvents(described); err != nil {
			return nil, err
		}
	}
	m.checkBranches()
	return m, nil
}

func (m *merged) addHeader(other *profile.Header) error {
	h := &m.Header
	if h.Format != profile.PerfData && other.Format == profile.PerfData {
		// Only a recording describes its machine.
		h.Format, h.Machine = other.Format, other.Machine
		h.Recorder, h.CommandLine = other.Recorder, other.CommandLine
	}
	if other.Format == profile.PerfData && other.BigEndian != h.BigEndian {
		return fmt.Errorf("%s and %s come from machines of different byte order, and cannot be merged; export each by itself", h.Name, other.Name)
	}
	h.Name += " + " + other.Name
	h.Warnings = append(h.Warnings, other.Warnings...)
	h.Cut = h.Cut || other.Cut
	h.Losses.Add(other.Losses)
	h.Duration += other.Duration
	h.ForkLimit = max(h.ForkLimit, other.ForkLimit)
	if other.Date.After(h.Date) {
		h.Date = other.Date
	}
	return nil
}

func (m *merged) addEvents(part *Description) error {
	firstNew := len(m.Events)
	ids := make([]profile.EventID, len(part.Events))
	for i, event := range part.Events {
		known := slices.IndexFunc(m.Events[:firstNew], func(e profile.Event) bool { return e.Name == event.Name })
		if known >= 0 && !slices.Contains(ids[:i], profile.EventID(known)) {
			if m.Events[known].Unit != event.Unit {
				return fmt.Errorf("%s measures %s in another unit than the inputs before it, so they cannot be merged; open each by itself", part.Header.Name, event.Name)
			}
			ids[i] = profile.EventID(known)
			if m.Events[known].HasStacks != event.HasStacks {
				m.warn("only some of the inputs have stacks for %s, so callers lack the cost of the others; record all in the same way", event.Name)
			}
			m.joinEvent(known, event, part.PerfEvents[i])
			continue
		}
		if len(m.Events) == math.MaxUint16 {
			return fmt.Errorf("the inputs have more than %d events together; merge fewer of them", math.MaxUint16)
		}
		ids[i] = profile.EventID(len(m.Events))
		// A group stays one only if all of it is new.
		if leader := int(event.Leader); leader <= i && int(ids[leader]) >= firstNew {
			event.Leader = ids[leader]
		} else {
			event.Leader = ids[i]
		}
		m.Events = append(m.Events, event)
		m.PerfEvents = append(m.PerfEvents, part.PerfEvents[i])
	}
	m.eventOf = append(m.eventOf, ids)
	return nil
}

func (m *merged) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(m.Header.Warnings, warning) {
		m.Header.Warnings = append(m.Header.Warnings, warning)
	}
}

// joinEvent makes one description serve two events of one name. That of an imported one comes
// first, since its sums must not be taken for single samples with times; and then that of one with stacks.
func (m *merged) joinEvent(id int, other profile.Event, recorded *PerfEvent) {
	event := &m.Events[id]
	isRedundant := event.IsRedundant && other.IsRedundant
	lacksEntryCallers := event.HasStacks && !event.HasEntryCallers || other.HasStacks && !other.HasEntryCallers
	if other.IsImported() && !event.IsImported() || other.HasStacks && !event.HasStacks {
		other.Leader, other.GroupName = event.Leader, event.GroupName
		*event = other
		m.PerfEvents[id] = recorded
	}
	event.IsRedundant = isRedundant
	event.HasEntryCallers = event.HasEntryCallers && !lacksEntryCallers
}

// checkBranches finds the branch records that the merged events would misread. Between two
// records the code is taken to have run straight through, which holds only if all branches were recorded.
func (m *merged) checkBranches() {
	joined := m.BranchKinds()
	for i, part := range m.parts {
		described := part.Describe()
		m.dropsBranches = append(m.dropsBranches, make([]bool, len(described.Events)))
		for event, own := range described.BranchKinds() {
			kinds := joined[m.eventOf[i][event]]
			m.dropsBranches[i][event] = kinds == profile.AllBranches && own != profile.AllBranches
			if own != profile.NoBranches && (kinds == profile.NoBranches || m.dropsBranches[i][event]) {
				m.warn("the branch records of %s are left out, since another input recorded %s in another way; open it by itself", described.Header.Name, described.Events[event].Name)
			}
		}
	}
}

func (m *merged) Describe() *Description { return &m.Description }

func (m *merged) Load(ctx context.Context, options LoadOptions) (*profile.Profile, error) {
	all := &joiner{Profile: m.NewProfile(), threadIDs: map[profile.Thread]profile.ThreadID{}, waiters: waiters{}}
	all.Stacks = make([]profile.Stack, 1) // the entry of NoStack
	for i, part := range m.parts {
		p, err := part.Load(ctx, options)
		if err != nil {
			return nil, err
		}
		alreadyTold := len(part.Describe().Header.Warnings)
		all.Header.Warnings = append(all.Header.Warnings, p.Header.Warnings[alreadyTold:]...)
		m.rows[i].Store(int64(p.Samples.Len()))
		if err := all.add(p, m.eventOf[i]); err != nil {
			return nil, err
		}
	}
	all.Locations, all.Gaps = all.locations.Locations, profile.GapsBetween(all.recorded)
	return all.Profile, nil
}

// joiner builds one profile of several.
type joiner struct {
	*profile.Profile
	locations profile.LocationTable
	threadIDs map[profile.Thread]profile.ThreadID
	recorded  []profile.Interval
	waiters   waiters
}

// add takes in a part's samples, and renumbers them in place to do so.
func (j *joiner) add(part *profile.Profile, eventOf []profile.EventID) error {
	j.addWaiters(part)
	threadOf, stackBase := j.addThreads(part), j.addStacks(part)
	s := &part.Samples
	for row := range s.Len() {
		s.Stack[row] += stackBase
		s.Thread[row] = threadOf[s.Thread[row]]
		s.Event[row] = eventOf[s.Event[row]]
		event := &j.Events[s.Event[row]]
		if !fits(event.Total, s.Cost(row)) {
			return fmt.Errorf("the inputs' values of %s add up to more than %d; merge fewer of them", event.Name, int64(math.MaxInt64))
		}
		event.Total.Add(s.Cost(row))
	}
	for row := range s.Labels {
		s.Labels[row] += profile.LabelSetID(len(j.LabelSets))
	}
	j.LabelSets = append(j.LabelSets, part.LabelSets...)
	j.Samples.Append(s)
	j.recorded = appendRecorded(j.recorded, part.Start, part.End, part.Gaps)
	j.Start, j.End = Earlier(j.Start, part.Start), max(j.End, part.End)
	return nil
}

func (j *joiner) addWaiters(part *profile.Profile) {
	tids := map[int32]bool{}
	for row, event := range part.Samples.Event {
		if part.Events[event].IsInterval {
			tids[part.Threads[part.Samples.Thread[row]].TID] = true
		}
	}
	j.Header.Warnings = append(j.Header.Warnings, j.waiters.add(part.Header.Name, tids, part.Start, part.End, part.Gaps)...)
}

// addThreads returns the new id of each of the part's threads.
func (j *joiner) addThreads(part *profile.Profile) []profile.ThreadID {
	threadOf := make([]profile.ThreadID, len(part.Threads))
	for id, thread := range part.Threads {
		if _, known := j.threadIDs[thread]; !known {
			j.threadIDs[thread] = profile.ThreadID(len(j.Threads))
			j.Threads = append(j.Threads, thread)
		}
		threadOf[id] = j.threadIDs[thread]
	}
	return threadOf
}

// addStacks returns what was added to the ids of the part's stacks.
func (j *joiner) addStacks(part *profile.Profile) profile.StackID {
	locationOf := j.locations.InternAll(nil, part.Locations)
	base := profile.StackID(len(j.Stacks) - 1)
	for _, stack := range part.Stacks[1:] {
		stack.Location = locationOf[stack.Location]
		if stack.Parent != profile.NoStack {
			stack.Parent += base
		}
		j.Stacks = append(j.Stacks, stack)
	}
	return base
}

// Stream gives one part after another, since their clocks need not be the same.
func (m *merged) Stream(ctx context.Context) (Stream, error) {
	var all Stream
	var recorded []profile.Interval
	streams := make([]Stream, len(m.parts))
	for i, part := range m.parts {
		var err error
		if streams[i], err = part.Stream(ctx); err != nil {
			return Stream{}, err
		}
		all.Start, all.End = Earlier(all.Start, streams[i].Start), max(all.End, streams[i].End)
		recorded = appendRecorded(recorded, streams[i].Start, streams[i].End, streams[i].Gaps)
	}
	all.Gaps = profile.GapsBetween(recorded)
	all.Each = func(visit func(*Sample) error) ([]string, error) {
		var warnings []string
		earlier := waiters{}
		for i, stream := range streams {
			part, tids := m.parts[i].Describe(), map[int32]bool{}
			own, err := stream.Each(func(s *Sample) error {
				if part.Events[s.Event].IsInterval {
					tids[s.Thread.TID] = true
				}
				if m.dropsBranches[i][s.Event] {
					s.Branches = Branches{}
				}
				s.Event, s.Sampler = m.eventOf[i][s.Event], m.eventOf[i][s.Sampler]
				return visit(s)
			})
			warnings = append(warnings, own...)
			if err != nil {
				return warnings, err
			}
			warnings = append(warnings, earlier.add(part.Header.Name, tids, stream.Start, stream.End, stream.Gaps)...)
		}
		return warnings, nil
	}
	return all, nil
}
