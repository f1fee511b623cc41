package source

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// Collector builds a profile from samples that come one at a time. It keeps no labels and no memory accesses.
type Collector struct {
	profile   *profile.Profile
	locations profile.LocationTable
	stacks    profile.StackTable
	threadIDs map[profile.Thread]profile.ThreadID
}

// NewCollector starts a profile with a description and no samples.
func NewCollector(d *Description) *Collector {
	c := &Collector{profile: d.NewProfile(), threadIDs: map[profile.Thread]profile.ThreadID{}}
	c.stacks.Stacks = make([]profile.Stack, 1) // the entry of NoStack
	return c
}

// Add appends a row.
func (c *Collector) Add(s *Sample) {
	p := c.profile
	stack := profile.NoStack
	for _, frame := range slices.Backward(s.Frames) {
		stack = c.stacks.Intern(profile.Stack{Parent: stack, Location: c.locations.Intern(frame.Location)})
	}
	thread, known := c.threadIDs[s.Thread]
	if !known {
		thread = profile.ThreadID(len(p.Threads))
		c.threadIDs[s.Thread] = thread
		p.Threads = append(p.Threads, s.Thread)
	}
	rows := &p.Samples
	rows.Time = append(rows.Time, s.Time)
	rows.Period = append(rows.Period, s.Period)
	rows.Stack = append(rows.Stack, stack)
	rows.Thread = append(rows.Thread, thread)
	rows.CPU = append(rows.CPU, int16(s.CPU))
	rows.Event = append(rows.Event, s.Event)
	rows.Exact = append(rows.Exact, s.Exact)
	p.Events[s.Event].Total.Add(profile.Cost{Samples: 1, Period: s.Period})
}

// Profile returns the result, after which nothing may be added. Its Start and End are the caller's to set.
func (c *Collector) Profile() *profile.Profile {
	c.profile.Locations, c.profile.Stacks = c.locations.Locations, c.stacks.Stacks
	return c.profile
}
