package source

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
)

// MaxDepth is the most frames that an imported stack may have. A bundle holds no more.
const MaxDepth = 1<<16 - 1

// NoStackName names the frame of an imported sample that has none.
const NoStackName = "[no stack]"

// Summed is a source whose samples another profiler has added up by stack, so that a row
// stands for many and has no time. Its format's package fills it, and it is then only read.
type Summed struct {
	description Description
	totals      []profile.Cost // by event
	samples     profile.Samples
	locations   profile.LocationTable
	addresses   []addr.Runtime // by location
	stacks      profile.StackTable
	threads     []profile.Thread
	threadIDs   map[profile.Thread]profile.ThreadID
	labelSets   [][]profile.Label
	labelIDs    map[string]profile.LabelSetID
}

// NewSummed returns a source with no samples yet.
func NewSummed(header profile.Header, events []profile.Event) *Summed {
	return &Summed{
		description: Description{Header: header, Events: events, PerfEvents: make([]*PerfEvent, len(events))},
		totals:      make([]profile.Cost, len(events)),
		stacks:      profile.StackTable{Stacks: make([]profile.Stack, 1)},
		threadIDs:   map[profile.Thread]profile.ThreadID{},
		labelSets:   make([][]profile.Label, 1),
		labelIDs:    map[string]profile.LabelSetID{"": 0},
	}
}

// Expect makes room for about that many rows.
func (s *Summed) Expect(rows int) {
	columns := &s.samples
	columns.Event, columns.Stack = slices.Grow(columns.Event, rows), slices.Grow(columns.Stack, rows)
	columns.Thread, columns.Labels = slices.Grow(columns.Thread, rows), slices.Grow(columns.Labels, rows)
	columns.Count, columns.Period = slices.Grow(columns.Count, rows), slices.Grow(columns.Period, rows)
}

// Location numbers a location. Its address is only for showing, and may be 0.
func (s *Summed) Location(frame Frame) profile.LocationID {
	id := s.locations.Intern(frame.Location)
	if int(id) == len(s.addresses) {
		s.addresses = append(s.addresses, frame.PC)
	}
	return id
}

// Call numbers the stack in which a location is called from another stack, or from profile.NoStack.
func (s *Summed) Call(caller profile.StackID, location profile.LocationID) profile.StackID {
	return s.stacks.Intern(profile.Stack{Parent: caller, Location: location})
}

// Thread numbers a thread.
func (s *Summed) Thread(thread profile.Thread) profile.ThreadID {
	id, known := s.threadIDs[thread]
	if !known {
		id = profile.ThreadID(len(s.threads))
		s.threadIDs[thread] = id
		s.threads = append(s.threads, thread)
	}
	return id
}

// Labels numbers a set of labels that is sorted by key, and keeps it if it is new.
func (s *Summed) Labels(labels []profile.Label) profile.LabelSetID {
	key := LabelsKey(labels)
	id, known := s.labelIDs[key]
	if !known {
		id = profile.LabelSetID(len(s.labelSets))
		s.labelIDs[key] = id
		s.labelSets = append(s.labelSets, labels)
	}
	return id
}

// Row is the cost of one event in one stack.
type Row struct {
	Event  profile.EventID
	Stack  profile.StackID
	Thread profile.ThreadID
	Labels profile.LabelSetID
	Cost   profile.Cost
}

// Add adds a row. It fails if the event's total would not fit in a signed 64-bit number.
func (s *Summed) Add(row Row) error {
	total := &s.totals[row.Event]
	if !fits(*total, row.Cost) {
		return fmt.Errorf("its values of %s add up to more than %d", s.description.Events[row.Event].Name, int64(math.MaxInt64))
	}
	total.Add(row.Cost)
	columns := &s.samples
	columns.Event = append(columns.Event, row.Event)
	columns.Stack = append(columns.Stack, row.Stack)
	columns.Thread = append(columns.Thread, row.Thread)
	columns.Labels = append(columns.Labels, row.Labels)
	columns.Count = append(columns.Count, row.Cost.Samples)
	columns.Period = append(columns.Period, row.Cost.Period)
	return nil
}

// fits reports whether a total stays a signed 64-bit number with one more cost.
func fits(total, cost profile.Cost) bool {
	return cost.Period <= math.MaxInt64-total.Period && cost.Samples <= math.MaxInt64-total.Samples
}

// Describe implements Source.
func (s *Summed) Describe() *Description { return &s.description }

// Load implements Source.
func (s *Summed) Load(ctx context.Context, _ LoadOptions) (*profile.Profile, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := s.description.NewProfile()
	p.Threads, p.Locations, p.Stacks = s.threads, s.locations.Locations, s.stacks.Stacks
	for i := range p.Events {
		p.Events[i].Total = s.totals[i]
	}
	// Merging renumbers a profile's samples in place, so each load has its own.
	rows := s.samples.Len()
	p.Samples.Append(&s.samples)
	p.Samples.Time = make([]uint64, rows)
	p.Samples.Exact = make([]bool, rows)
	p.Samples.CPU = slices.Repeat([]int16{-1}, rows)
	if len(s.labelSets) > 1 {
		p.LabelSets = s.labelSets
	} else {
		p.Samples.Labels = nil
	}
	return p, nil
}

// Stream implements Source. It keeps the order of the input.
func (s *Summed) Stream(ctx context.Context) (Stream, error) {
	each := func(visit func(*Sample) error) ([]string, error) {
		var sample Sample
		for row := range s.samples.Len() {
			if row%SamplesPerCheck == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			s.read(row, &sample)
			if err := visit(&sample); err != nil {
				return nil, err
			}
		}
		return nil, nil
	}
	return Stream{Each: each}, ctx.Err()
}

func (s *Summed) read(row int, to *Sample) {
	columns := &s.samples
	*to = Sample{
		Event:   columns.Event[row],
		Sampler: columns.Event[row],
		Thread:  s.threads[columns.Thread[row]],
		CPU:     -1,
		Period:  columns.Period[row],
		Count:   columns.Count[row],
		Frames:  to.Frames[:0],
		Labels:  s.labelSets[columns.Labels[row]],
	}
	for id := columns.Stack[row]; id != profile.NoStack; id = s.stacks.Stacks[id].Parent {
		location := s.stacks.Stacks[id].Location
		to.Frames = append(to.Frames, Frame{s.locations.Locations[location], s.addresses[location]})
	}
}
