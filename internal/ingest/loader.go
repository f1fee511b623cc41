package ingest

import (
	"slices"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// loader fills in the samples of the blocks that one worker takes. It interns
// locations and stacks for itself, so that workers share nothing that they write.
type loader struct {
	*resolver
	samples    *profile.Samples
	locations  profile.LocationTable
	stacks     profile.StackTable
	roots      []profile.StackID // by location: the stack of that location alone, if it has one
	totals     []profile.Cost    // by event
	start, end uint64
	damaged    int
	announced  int // how many of its locations announce has seen

	followers [256]perfdata.Follower
	ids       []profile.LocationID

	stackBase profile.StackID // what merge added to its stacks' ids
}

// loadBlock stores a block's samples from row first on, and returns their number.
func (l *loader) loadBlock(block, first int) int {
	file, columns := l.history.file, l.samples
	reader, row, end := file.Samples(block), first, first+file.Blocks[block].Samples
	var s perfdata.Sample
	for row < end && reader.Next(&s) {
		l.resolve(&s)
		if s.Time-1 < firstInventedTime {
			columns.Time[row] = s.Time
			l.start, l.end = min(l.start, s.Time), max(l.end, s.Time)
		}
		columns.Period[row] = s.Period
		columns.Stack[row] = l.internStack()
		columns.Thread[row] = l.task.thread
		columns.CPU[row] = int16(s.CPU)
		columns.Event[row] = profile.EventID(s.Event.Index)
		columns.Exact[row] = s.ExactIP || s.Sampler.IsSynchronous()
		if columns.Memory != nil {
			columns.Memory[row] = profile.MemoryAccess{Address: s.Address, Latency: s.Weight, Source: s.DataSource}
		}
		l.totals[s.Event.Index].Add(profile.Cost{Samples: 1, Period: s.Period})
		row++
		if from, until := max(l.task.from, 1), min(l.task.until, firstInventedTime); file.Timed && from < until && !hasStacks(&s.Sampler.Attr) {
			row += l.storeFollowers(&s, reader.Followers(&s, from, until, l.followers[:min(len(l.followers), end-row)]), row)
		}
	}
	l.damaged += reader.Damaged
	return row - first
}

// storeFollowers stores the samples that are like s, from the row after its own, and returns their number.
func (l *loader) storeFollowers(s *perfdata.Sample, followers []perfdata.Follower, row int) int {
	columns, count := l.samples, len(followers)
	times, periods, stacks := columns.Time[row:][:count], columns.Period[row:][:count], columns.Stack[row:][:count]
	start, end, sum := l.start, l.end, uint64(0)
	for i, f := range followers {
		times[i], periods[i] = f.Time, f.Period
		start, end, sum = min(start, f.Time), max(end, f.Time), sum+f.Period
	}
	l.start, l.end = start, end
	l.totals[s.Event.Index].Add(profile.Cost{Samples: uint64(count), Period: sum})
	view, in := l.viewOf(s.Mode), &region{}
	for i, f := range followers {
		if !in.holds(f.IP, f.Time) {
			in = view.search(f.IP, f.Time)
		}
		stacks[i] = l.rootOf(l.locations.Intern(in.locate(f.IP, false)))
	}
	columns.Repeat(row-1, count)
	return count
}

// announce passes on the new locations that are the first of their modules.
func (l *loader) announce(met []atomic.Bool, meet func(profile.Location)) {
	for _, location := range l.locations.Locations[l.announced:] {
		if first := &met[location.Module]; !first.Load() && !first.Swap(true) {
			meet(location)
		}
	}
	l.announced = len(l.locations.Locations)
}

// internStack hashes only the frames in which the stack differs from the thread's last.
func (l *loader) internStack() profile.StackID {
	t, frames := l.task, l.frames
	if len(frames) == 1 {
		return l.rootOf(l.locations.Intern(frames[0].Location))
	}
	depth, shared, parent := len(frames), 0, profile.NoStack
	for limit := min(depth, len(t.lastLocations)); shared < limit && t.lastLocations[shared] == frames[depth-1-shared].Location; {
		shared++
	}
	if shared > 0 {
		parent = t.lastStacks[shared-1]
	}
	t.lastLocations, t.lastStacks = slices.Grow(t.lastLocations[:shared], depth-shared)[:depth], t.lastStacks[:shared]
	fresh := t.lastLocations[shared:]
	for i := range fresh {
		fresh[len(fresh)-1-i] = frames[i].Location
	}
	l.ids = l.locations.InternAll(l.ids[:0], fresh)
	t.lastStacks = l.stacks.InternPath(t.lastStacks, parent, l.ids)
	return t.lastStacks[depth-1]
}

// rootOf returns the stack of a location alone.
func (l *loader) rootOf(id profile.LocationID) profile.StackID {
	if int(id) >= len(l.roots) || l.roots[id] == profile.NoStack {
		l.addRoot(id)
	}
	return l.roots[id]
}

func (l *loader) addRoot(id profile.LocationID) {
	l.roots = append(l.roots, make([]profile.StackID, max(0, int(id)+1-len(l.roots)))...)
	l.roots[id] = l.stacks.Intern(profile.Stack{Location: id})
}

// merge joins the loaders' tables. Locations are unified, since each costs a
// symbol lookup later. Stacks are only put side by side, which is far cheaper.
func merge(p *profile.Profile, loaders []*loader) {
	all := &loaders[0].locations
	renamed := make([][]profile.LocationID, len(loaders))
	count := 1
	p.Start = forever
	for i, l := range loaders {
		renamed[i] = make([]profile.LocationID, len(l.locations.Locations))
		for id, location := range l.locations.Locations {
			if renamed[i][id] = profile.LocationID(id); i > 0 {
				renamed[i][id] = all.Intern(location)
			}
		}
		l.stackBase = profile.StackID(count - 1)
		count += max(0, len(l.stacks.Stacks)-1)
		p.Start, p.End = min(p.Start, l.start), max(p.End, l.end)
		for event, total := range l.totals {
			p.Events[event].Total.Add(total)
		}
	}
	p.Start, p.Locations, p.Stacks = min(p.Start, p.End), all.Locations, make([]profile.Stack, count)
	parallel.Each(len(loaders), func(_, i int) {
		l := loaders[i]
		for id := 1; id < len(l.stacks.Stacks); id++ {
			stack := l.stacks.Stacks[id]
			if stack.Parent != profile.NoStack {
				stack.Parent += l.stackBase
			}
			p.Stacks[l.stackBase+profile.StackID(id)] = profile.Stack{Parent: stack.Parent, Location: renamed[i][stack.Location]}
		}
	})
}

// renumber gives samples that this loader stored their stacks' merged ids.
func (l *loader) renumber(stacks []profile.StackID) {
	if l.stackBase == 0 {
		return
	}
	for i := range stacks {
		stacks[i] += l.stackBase
	}
}
