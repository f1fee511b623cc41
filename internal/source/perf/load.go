package perf

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// Load implements source.Source.
func (r *Recording) Load(ctx context.Context, options source.LoadOptions) (*profile.Profile, error) {
	batches, rows, bytes := r.plan()
	met := r.newMeetings(options.Meet)
	p := r.description.NewProfile()
	p.Samples = profile.NewSamples(rows, slices.ContainsFunc(p.Events, func(e profile.Event) bool { return e.HasMemory }))
	if r.waits.all != nil {
		p.Samples.Scheduling = make([]profile.Scheduling, rows)
	}
	groups := r.groupByBlock(batches)
	loaders := make([]*loader, parallel.Workers(len(groups)))
	for i := range loaders {
		loaders[i] = newLoader(r, p, rows/len(loaders))
		defer loaders[i].release()
	}
	var done atomic.Int64
	parallel.EachOn(len(loaders), len(groups), func(worker, group int) {
		if ctx.Err() != nil || r.history.checkThreads() != nil {
			return
		}
		l := loaders[worker]
		for _, i := range groups[group].batches {
			l.load(&batches[i])
			met.announce(l.newLocations())
		}
		groups[group].release(l.window)
		options.Progress.Report("Reading samples", done.Add(groups[group].bytes), bytes)
	})
	if err := cmp.Or(ctx.Err(), r.history.checkThreads()); err != nil {
		return nil, err
	}
	r.finish(p, loaders, batches)
	return p, nil
}

// finish makes one profile of what the loaders found.
func (r *Recording) finish(p *profile.Profile, loaders []*loader, batches []batch) {
	repaired := make([]bool, len(loaders))
	parallel.Each(len(loaders), func(_, i int) {
		l := loaders[i]
		repaired[i] = l.repairer.Table(&l.locations, &l.stacks, l.rows)
	})
	parallel.Do(
		func() { joinTables(p, loaders) },
		func() {
			if slices.Contains(repaired, true) {
				r.history.modules.ReleasePages() // the repair has read code and unwind tables all over them
			}
		},
	)
	filled := make([]profile.Run, len(batches))
	for i := range batches {
		filled[i] = batches[i].rows
	}
	p.Samples.Keep(filled)
	p.Threads = r.history.threads

	start, end := forever, uint64(0)
	var damaged, notWalked int
	for _, l := range loaders {
		start, end = min(start, l.start), max(end, l.end)
		damaged += l.damaged
		notWalked += l.notWalked
		for event, total := range l.totals {
			p.Events[event].Total.Add(total)
		}
	}
	p.Start, p.End = min(start, end), max(end, r.waits.end)
	p.Header.Warnings = append(p.Header.Warnings, r.warnings(damaged, notWalked)...)
}

// joinTables joins the loaders' locations and stacks. Locations are unified, since each
// costs a symbol lookup later. Stacks are only put side by side, which is far cheaper.
func joinTables(p *profile.Profile, loaders []*loader) {
	all := &loaders[0].locations
	stacks := 1 // the entry of NoStack
	for _, l := range loaders {
		l.stackBase = profile.StackID(stacks - 1)
		stacks += max(0, len(l.stacks.Stacks)-1)
	}
	locationOf := make([][]profile.LocationID, len(loaders)) // nil for the first loader, whose ids stay
	parallel.Do(
		func() { p.Stacks = make([]profile.Stack, stacks) },
		func() {
			for i, l := range loaders[1:] {
				locationOf[1+i] = all.InternAll(nil, l.locations.Locations)
			}
		},
	)
	p.Locations = all.Locations
	parallel.Each(len(loaders), func(_, i int) {
		l := loaders[i]
		if i == 0 {
			copy(p.Stacks, l.stacks.Stacks)
			return
		}
		for id := 1; id < len(l.stacks.Stacks); id++ {
			stack := l.stacks.Stacks[id]
			if stack.Parent != profile.NoStack {
				stack.Parent += l.stackBase
			}
			stack.Location = locationOf[i][stack.Location]
			p.Stacks[l.stackBase+profile.StackID(id)] = stack
		}
		l.renumber()
	})
}

// meetings tells the caller of the first location that any loader finds in each module.
type meetings struct {
	meet func(profile.Location)
	met  []atomic.Bool // by module
}

func (r *Recording) newMeetings(meet func(profile.Location)) meetings {
	m := meetings{meet, make([]atomic.Bool, len(r.history.modules.All()))}
	// The kernel takes longer to list its symbols than many recordings take to load.
	if kernel := r.history.kernel.parent.mappings; r.file.SamplesKernel && len(kernel) > 0 {
		m.announce([]profile.Location{{Module: kernel[0].module}})
	}
	return m
}

func (m meetings) announce(locations []profile.Location) {
	if m.meet == nil {
		return
	}
	for _, location := range locations {
		// Loading first keeps the cores from fighting over a flag that is long set.
		if met := &m.met[location.Module]; !met.Load() && !met.Swap(true) {
			m.meet(location)
		}
	}
}
