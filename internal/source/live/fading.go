package live

import (
	"math"

	"github.com/hotlens/hotlens/internal/profile"
)

// fading is samples added up, whose weights shrink at each update. Its tables
// are made anew each time, so that nothing is left of the samples that have faded away.
type fading struct {
	locations profile.LocationTable
	stacks    profile.StackTable
	sums      []sum
	indexOf   map[alike]int
}

// alike is what the samples of one sum have in common.
type alike struct {
	thread profile.Thread
	stack  profile.StackID
	event  profile.EventID
	cpu    int16
	exact  bool
}

type sum struct {
	alike
	samples, period float64
}

// leastSamples is where a sum is dropped: below it, it would be shown as no sample at all.
const leastSamples = 0.5

// next returns the faded sums together with a profile's samples. It leaves f as it is.
func (f *fading) next(decay float64, latest *profile.Profile) fading {
	next := fading{indexOf: map[alike]int{}}
	next.stacks.Stacks = make([]profile.Stack, 1) // the entry of NoStack
	older := next.copier(f.stacks.Stacks, f.locations.Locations)
	for _, s := range f.sums {
		if s.samples*decay >= leastSamples {
			s.stack = older(s.stack)
			next.add(s.alike, s.samples*decay, s.period*decay)
		}
	}
	newer, rows := next.copier(latest.Stacks, latest.Locations), &latest.Samples
	for i := range rows.Len() {
		next.add(alike{latest.Threads[rows.Thread[i]], newer(rows.Stack[i]), rows.Event[i], rows.CPU[i], rows.Exact[i]}, 1, float64(rows.Period[i]))
	}
	return next
}

// copier returns a function that gives a stack of other tables its id in f.
func (f *fading) copier(stacks []profile.Stack, locations []profile.Location) func(profile.StackID) profile.StackID {
	copied := make([]profile.StackID, len(stacks))
	var copyStack func(id profile.StackID) profile.StackID
	copyStack = func(id profile.StackID) profile.StackID {
		if id != profile.NoStack && copied[id] == profile.NoStack {
			parent := copyStack(stacks[id].Parent)
			copied[id] = f.stacks.Intern(profile.Stack{Parent: parent, Location: f.locations.Intern(locations[stacks[id].Location])})
		}
		return copied[id]
	}
	return copyStack
}

func (f *fading) add(key alike, samples, period float64) {
	index, known := f.indexOf[key]
	if !known {
		index = len(f.sums)
		f.indexOf[key] = index
		f.sums = append(f.sums, sum{alike: key})
	}
	f.sums[index].samples += samples
	f.sums[index].period += period
}

// fill gives a profile a row for each sum.
func (f *fading) fill(p *profile.Profile) {
	p.Locations, p.Stacks = f.locations.Locations, f.stacks.Stacks
	p.Samples = profile.NewSamples(len(f.sums), false)
	p.Samples.Count = make([]uint64, len(f.sums))
	rows, threadIDs := &p.Samples, map[profile.Thread]profile.ThreadID{}
	for i, s := range f.sums {
		if _, known := threadIDs[s.thread]; !known {
			threadIDs[s.thread] = profile.ThreadID(len(p.Threads))
			p.Threads = append(p.Threads, s.thread)
		}
		rows.Count[i] = uint64(math.Round(s.samples))
		rows.Period[i] = uint64(math.Round(s.period))
		rows.Stack[i] = s.stack
		rows.Thread[i] = threadIDs[s.thread]
		rows.CPU[i] = s.cpu
		rows.Event[i] = s.event
		rows.Exact[i] = s.exact
		p.Events[s.event].Total.Add(rows.Cost(i))
	}
}
