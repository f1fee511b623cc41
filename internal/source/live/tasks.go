package live

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// tasks is what the living threads are called, and what code their processes have mapped.
type tasks struct {
	threads  map[int32]thread
	mappings map[int32][]perfdata.Change // by process, oldest first; never changed in place, since a fork shares them
	kernel   []perfdata.Change
	// ended are kept for one more recording: a sample can lie in another CPU's buffer when its thread's end is read.
	ended []perfdata.Exit
}

type thread struct {
	pid  int32
	name string
	born uint64
}

// describe returns changes that bring a history to the present state, before all else.
func (t *tasks) describe() []perfdata.Change {
	changes := slices.Clone(t.kernel)
	for _, pid := range slices.Sorted(maps.Keys(t.mappings)) {
		for _, mapping := range t.mappings[pid] {
			mapping.PID, mapping.TID = pid, pid
			changes = append(changes, mapping)
		}
	}
	for tid, thread := range t.threads {
		if thread.name != "" {
			changes = append(changes, perfdata.Change{Kind: perfdata.Renamed, PID: thread.pid, TID: tid, Name: thread.name})
		}
	}
	for i := range changes {
		changes[i].Time = 0
	}
	return changes
}

// follow takes in the changes of the next recording.
func (t *tasks) follow(file *perfdata.File) {
	if t.threads == nil {
		t.threads, t.mappings = map[int32]thread{}, map[int32][]perfdata.Change{}
	}
	slices.SortStableFunc(file.Changes, func(a, b perfdata.Change) int { return cmp.Compare(a.Time, b.Time) })
	for _, change := range file.Changes {
		t.apply(change)
	}
	t.forgetEnded()
	t.ended = file.Exits
}

func (t *tasks) apply(c perfdata.Change) {
	switch c.Kind {
	case perfdata.Mapped, perfdata.KernelSymbol:
		if c.Mode == perfdata.ModeKernel {
			t.kernel = withMapping(t.kernel, c)
		} else if c.Executable {
			t.mappings[c.PID] = withMapping(t.mappings[c.PID], c)
		}
	case perfdata.Executed:
		delete(t.mappings, c.PID)
		// A thread that calls exec takes over the id of the main one, whose end has just been reported.
		t.threads[c.TID] = thread{c.PID, c.Name, c.Time}
	case perfdata.Renamed:
		t.threads[c.TID] = thread{c.PID, c.Name, t.threads[c.TID].born}
	case perfdata.Forked, perfdata.Adopted:
		t.threads[c.TID] = thread{c.PID, t.threads[c.ParentTID].name, c.Time}
		if c.PID != c.ParentPID {
			t.mappings[c.PID] = t.mappings[c.ParentPID]
		}
	}
}

// withMapping returns a new list, without the mappings that the added one covers.
func withMapping(mappings []perfdata.Change, added perfdata.Change) []perfdata.Change {
	kept := slices.DeleteFunc(slices.Clone(mappings), func(old perfdata.Change) bool {
		return old.Start >= added.Start && uint64(old.Start-added.Start)+old.Length <= added.Length
	})
	return append(kept, added)
}

func (t *tasks) forgetEnded() {
	for _, exit := range t.ended {
		if isIDReused := t.threads[exit.TID].born > exit.Time; !isIDReused {
			delete(t.threads, exit.TID)
		}
	}
	alive := map[int32]bool{}
	for _, thread := range t.threads {
		alive[thread.pid] = true
	}
	maps.DeleteFunc(t.mappings, func(pid int32, _ []perfdata.Change) bool { return !alive[pid] })
}
