package perf

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source/perf/repair"
)

// loader fills in the samples of the batches that one worker takes. It interns
// locations and stacks for itself, so that workers share nothing that they write.
type loader struct {
	*resolver
	waits      *waits
	samples    *profile.Samples
	locations  profile.LocationTable
	stacks     profile.StackTable
	release    func()
	roots      []profile.StackID // by location: the stack of that location alone, if it has one
	totals     []profile.Cost    // by event
	start, end uint64
	damaged    int
	announced  int // how many of its locations newLocations has returned

	followers [256]perfdata.Follower

	rows      [][]profile.StackID // the parts of the column of stacks that it has filled
	stackBase profile.StackID     // what joinTables added to its stacks' ids
}

const (
	// stacksPerSample is well over what a large Go program adds to the table, which is the most that was seen.
	stacksPerSample = 8
	// forgettings last a loader for about a million samples of a large program, whose stacks seldom
	// repeat. They bound the memory that is wasted on a longer recording, in which they do.
	forgettings = 40
)

// newLoader returns a loader that expects a number of samples. Its stacks are gone once it is released.
func newLoader(r *Recording, p *profile.Profile, samples int) *loader {
	// The spare room keeps two workers' totals off one cache line.
	const spare = 8
	l := &loader{
		resolver: newResolver(r.history, r.machine),
		waits:    &r.waits,
		samples:  &p.Samples,
		totals:   make([]profile.Cost, len(p.Events), len(p.Events)+spare),
		start:    forever,
		stacks:   profile.StackTable{MayForget: forgettings},
		release:  func() {},
	}
	if slices.ContainsFunc(p.Events, func(e profile.Event) bool {
		return e.Stacks == profile.FramePointers || e.Stacks == profile.BranchRecords
	}) {
		l.stacks.Stacks, l.release = memory.Scratch[profile.Stack](stacksPerSample * samples)
		repair.Reserve(&l.locations, &l.stacks)
	}
	return l
}

// load stores a batch's samples in its rows, and gives those their true count.
func (l *loader) load(b *batch) {
	if b.waits != nil {
		b.rows.Count = l.loadWaits(b.waits, b.rows.First)
	} else {
		b.rows.Count = l.loadBlock(b.block, b.rows)
	}
	l.rows = append(l.rows, l.samples.Stack[b.rows.First:][:b.rows.Count])
}

func (l *loader) loadBlock(block int, rows profile.Run) int {
	file := l.history.file
	reader := l.window.Samples(block)
	row, end := rows.First, rows.First+rows.Count
	var s perfdata.Sample
	for row < end && reader.Next(&s) {
		l.store(&s, l.stackOf(&s), row)
		row++
		if file.Timed && !hasStacks(&s.Sampler.Attr) {
			row += l.loadFollowers(&reader, &s, row, end)
		}
	}
	l.damaged += reader.Damaged
	return row - rows.First
}

func (l *loader) loadWaits(waits []wait, first int) int {
	row := first
	var s perfdata.Sample
	for i := range waits {
		if l.waits.resolve(&waits[i], l.resolver, &s) {
			l.store(&s, l.internFrames(), row)
			l.samples.Scheduling[row] = profile.Scheduling{Kind: waits[i].kind}
			row++
		}
	}
	return row - first
}

// store fills a row with the sample that was resolved last.
func (l *loader) store(s *perfdata.Sample, stack profile.StackID, row int) {
	columns := l.samples
	if IsRealTime(s.Time) {
		columns.Time[row] = s.Time
		l.start, l.end = min(l.start, s.Time), max(l.end, s.Time)
	}
	columns.Period[row] = s.Period
	columns.Stack[row] = stack
	columns.Thread[row] = l.task.thread
	columns.CPU[row] = int16(s.CPU)
	columns.Event[row] = profile.EventID(s.Event.Index)
	columns.Exact[row] = isExact(s)
	if columns.Memory != nil {
		columns.Memory[row] = memoryOf(s)
	}
	if columns.Scheduling != nil {
		columns.Scheduling[row] = l.waits.tracepoints.wakeupOf(s)
	}
	l.totals[s.Event.Index].Add(profile.Cost{Samples: 1, Period: s.Period})
}

// loadFollowers stores, in the rows [row, end), the samples after s that differ from it only
// in address, time and period. It returns their number. Without stacks, most samples are such.
func (l *loader) loadFollowers(reader *perfdata.Reader, s *perfdata.Sample, row, end int) int {
	// They must have real times, at which the thread still had its name and its address space.
	from, until := max(l.task.from, 1), min(l.task.until, firstInventedTime)
	if from >= until {
		return 0
	}
	followers := reader.Followers(s, from, until, l.followers[:min(len(l.followers), end-row)])
	columns, count := l.samples, len(followers)
	times, periods, stacks := columns.Time[row:][:count], columns.Period[row:][:count], columns.Stack[row:][:count]
	first, last, sum := l.start, l.end, uint64(0)
	for i, f := range followers {
		times[i], periods[i] = f.Time, f.Period
		first, last = min(first, f.Time), max(last, f.Time)
		sum += f.Period
	}
	l.start, l.end = first, last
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

// newLocations returns the locations that were interned since the last call.
func (l *loader) newLocations() []profile.Location {
	fresh := l.locations.Locations[l.announced:]
	l.announced += len(fresh)
	return fresh
}

// renumber gives the samples that this loader stored the ids that their stacks have in the profile.
func (l *loader) renumber() {
	for _, stacks := range l.rows {
		for i := range stacks {
			stacks[i] += l.stackBase
		}
	}
}
