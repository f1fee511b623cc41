// Package ingest turns a recording into a profile.
//
// It first replays all mappings, forks and renames into a history that can be
// asked about any moment. Samples are then resolved in any order, on all cores,
// so nothing is sorted and no stack copy is held.
package ingest

import (
	"debug/elf"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Recording is a recording whose history is known, ready to give its samples.
type Recording struct {
	// Meet, if set, is called during Load with one location of each module that has any.
	Meet func(profile.Location)

	file    *perfdata.File
	history *history
	machine func() elf.Machine
}

// Replay adds the recording's modules to a set, and works out its history.
func Replay(file *perfdata.File, modules *module.Set) *Recording {
	return &Recording{file: file, history: newHistory(file, modules), machine: sync.OnceValue(func() elf.Machine {
		// A recording that was cut does not name its architecture, but its binaries do.
		machine := file.Header.Machine()
		for _, m := range modules.All() {
			if machine == elf.EM_NONE && m.Kind == module.Binary {
				machine = m.Machine()
			}
		}
		return machine
	})}
}

// Events returns the recording's events, with no totals.
func (r *Recording) Events() []profile.Event {
	events := make([]profile.Event, len(r.file.Events))
	for i, e := range r.file.Events {
		leader := r.file.Events[e.Leader]
		events[i] = profile.Event{
			Name: e.Name, Leader: profile.EventID(e.Leader), GroupName: e.GroupName, IsTime: e.IsClock() || e.Name == profile.OffCPUEvent,
			IsInterval:      e.IsWaiting,
			HasStacks:       hasStacks(&e.Attr) || leader.SampleType.Has(perfdata.SampleRead) && hasStacks(&leader.Attr),
			HasEntryCallers: e.SampleType.Has(perfdata.SampleRegsUser) || e.BranchSampleType&perfdata.BranchCallStack != 0,
		}
	}
	return events
}

// perf gives its off-CPU samples made-up times just below 2^64.
const firstInventedTime = 1 << 63

// Load resolves all samples. It also returns warnings.
func (r *Recording) Load(report progress.Func) (*profile.Profile, []string) {
	return r.load(parallel.Workers(len(r.file.Blocks)), report)
}

func (r *Recording) load(workers int, report progress.Func) (*profile.Profile, []string) {
	blocks := r.file.Blocks
	runs, owners := make([]profile.Run, len(blocks)), make([]*loader, len(blocks))
	var count int
	var size int64
	for i := range blocks {
		runs[i].First = count
		count, size = count+blocks[i].Samples, size+int64(blocks[i].Size())
	}
	met := make([]atomic.Bool, len(r.history.modules.All()))
	// The kernel takes longer to list its symbols than many recordings take to load.
	if kernel := r.history.kernel.parent.mappings; r.Meet != nil && r.file.SamplesKernel && len(kernel) > 0 {
		met[kernel[0].module].Store(true)
		r.Meet(profile.Location{Module: kernel[0].module})
	}
	p := &profile.Profile{Events: r.Events(), Samples: profile.NewSamples(count, r.recordsMemory())}
	loaders := make([]*loader, workers)
	for i := range loaders {
		// The spare room keeps two workers' totals off one cache line.
		const spare = 8
		totals := make([]profile.Cost, len(p.Events), len(p.Events)+spare)
		loaders[i] = &loader{resolver: newResolver(r.history, r.machine), samples: &p.Samples, totals: totals, start: forever}
	}
	var done atomic.Int64
	parallel.EachOn(workers, len(blocks), func(worker, block int) {
		owners[block] = loaders[worker]
		runs[block].Count = loaders[worker].loadBlock(block, runs[block].First)
		blocks[block].Release()
		if r.Meet != nil {
			loaders[worker].announce(met, r.Meet)
		}
		report.Report("Reading samples", done.Add(int64(blocks[block].Size())), size)
	})

	merge(p, loaders)
	parallel.Each(len(blocks), func(_, block int) {
		owners[block].renumber(p.Samples.Stack[runs[block].First:][:runs[block].Count])
	})
	p.Samples.Keep(runs)
	p.Threads, p.End = r.history.threads, max(p.End, r.file.WaitsEnd)
	var damaged, notWalked int
	for _, l := range loaders {
		damaged, notWalked = damaged+l.damaged, notWalked+l.notWalked
	}
	return p, r.warnings(damaged, notWalked)
}

func (r *Recording) recordsMemory() bool {
	for _, event := range r.file.Events {
		// --call-graph dwarf asks every event for a data source, which only precise ones fill in.
		if event.SampleType.Has(perfdata.SampleWeight|perfdata.SampleWeightStruct) || event.SampleType.Has(perfdata.SampleDataSource) && event.Precision() > 0 {
			return true
		}
	}
	return false
}

func (r *Recording) warnings(damaged, notWalked int) []string {
	var warnings []string
	if damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: %d damaged samples are left out; copy it again or record again", r.file.Name, damaged))
	}
	if notWalked > 0 {
		warnings = append(warnings, fmt.Sprintf("%d samples have no callers, because stack copies of this architecture (%q) cannot be unwound; record with --call-graph fp",
			notWalked, r.file.Header.Arch))
	}
	return warnings
}
