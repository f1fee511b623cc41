package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/query"
)

// filtersByRun translates a filter for each run. Times and thread ids are never the same in two runs, and a program
// can have another name. Applied as they are, they would keep samples of one side only, and all would seem new or gone.
func (p *Pair) filtersByRun(filter query.Filter) (filters []query.Filter, warnings []string) {
	filters = make([]query.Filter, len(p.runs))
	for run := range p.runs {
		t := translation{Pair: p, run: &p.runs[run]}
		filters[run] = filter
		filters[run].Times = t.times(filter.Times)
		filters[run].PIDs = t.ids("--pid", filter.PIDs, processNames)
		filters[run].TIDs = t.ids("--tid", filter.TIDs, threadNames)
		filters[run].Comms = t.comms(filter.Comms)
		filters[run].DSOs = t.dsos(filter.DSOs)
		if !p.FiltersNameLatest {
			warnings = append(warnings, t.notes...)
		}
	}
	return filters, warnings
}

// translation carries the parts of a filter over to one run.
type translation struct {
	*Pair
	run   *Run
	notes []string // what was guessed
}

// origin returns the run that a part of the filter was written for: this one if
// the part fits it, and else the latest that it fits. It returns nil if it fits none.
func (t *translation) origin(fits func(*Run) bool) *Run {
	if latest := &t.runs[t.latest()]; t.FiltersNameLatest && fits(latest) {
		return latest
	}
	if fits(t.run) {
		return t.run
	}
	for i := range slices.Backward(t.runs) {
		if fits(&t.runs[i]) {
			return &t.runs[i]
		}
	}
	return nil
}

func overlaps(r query.TimeRange, run *Run) bool {
	return !r.Relative && r.From <= r.To && r.From <= run.End && run.Start <= r.To
}

// cuts reports whether a range keeps a part of a run, and not all of it.
func cuts(r query.TimeRange, run *Run) bool {
	return overlaps(r, run) && (run.Start < r.From || r.To < run.End)
}

// times keeps each range at its distance from the first sample.
func (t *translation) times(ranges []query.TimeRange) []query.TimeRange {
	anyRange := func(test func(query.TimeRange, *Run) bool) func(*Run) bool {
		return func(run *Run) bool {
			return slices.ContainsFunc(ranges, func(r query.TimeRange) bool { return test(r, run) })
		}
	}
	// A range with an open end overlaps every later run too, so the run that it cuts is the better guess.
	origin := cmp.Or(t.origin(anyRange(cuts)), t.origin(anyRange(overlaps)))
	if origin == nil || origin == t.run {
		return ranges
	}
	t.notes = append(t.notes, fmt.Sprintf("--time lies in %s; in %s it is taken at the same distance from the first sample", origin.Name, t.run.Name))
	shifted := slices.Clone(ranges)
	for i, r := range ranges {
		if !overlaps(r, origin) {
			continue
		}
		shifted[i].From = t.run.Start + max(r.From, origin.Start) - origin.Start
		shifted[i].To = t.run.Start + min(r.To-origin.Start, math.MaxUint64-t.run.Start)
	}
	return shifted
}

// threadNames returns the last name of each thread.
func threadNames(run *Run) map[int32]string {
	names := map[int32]string{}
	for _, thread := range run.Threads {
		names[thread.TID] = thread.Name
	}
	return names
}

// processNames names each process after its first thread that has samples.
func processNames(run *Run) map[int32]string {
	first, threads := map[int32]int32{}, threadNames(run)
	for _, thread := range run.Threads {
		if known, ok := first[thread.PID]; !ok || thread.TID < known {
			first[thread.PID] = thread.TID
		}
	}
	names := map[int32]string{}
	for pid, tid := range first {
		names[pid] = threads[tid]
	}
	return names
}

// ids takes the second thread named "worker" for the second thread of that name in the other run, and likewise for processes.
func (t *translation) ids(flag string, ids []int32, namesOf func(*Run) map[int32]string) []int32 {
	origin := t.origin(func(run *Run) bool {
		return len(ids) > 0 && hasAnyKey(namesOf(run), ids)
	})
	if origin == nil || origin == t.run {
		return ids
	}
	theirs, ours := namesOf(origin), namesOf(t.run)
	translated := slices.Clone(ids)
	for i, id := range ids {
		name, known := theirs[id]
		if !known {
			continue
		}
		rank, candidates := slices.Index(t.named(theirs, name), id), t.named(ours, name)
		if rank < len(candidates) {
			translated[i] = candidates[rank]
			t.notes = append(t.notes, fmt.Sprintf("%s %d is %s in %s; in %s it is taken to be %d", flag, id, name, origin.Name, t.run.Name, translated[i]))
		} else if _, isTaken := ours[id]; isTaken {
			translated[i] = math.MinInt32 // matches nothing, where the same id would match a stranger
		}
	}
	return translated
}

func hasAnyKey(names map[int32]string, ids []int32) bool {
	return slices.ContainsFunc(ids, func(id int32) bool {
		_, ok := names[id]
		return ok
	})
}

// named returns the ids that have a name, in the order in which the kernel handed them out.
func (t *translation) named(names map[int32]string, name string) []int32 {
	b := t.binaries()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(id int32) bool { return b.comm(names[id]) != b.comm(name) })
}

func (t *translation) comms(wanted []string) []string {
	if len(wanted) == 0 {
		return nil
	}
	var known []string
	for _, thread := range t.run.Threads {
		known = append(known, thread.Name)
	}
	return respelled(wanted, known, t.binaries().comm)
}

func (t *translation) dsos(wanted []string) []string {
	if len(wanted) == 0 {
		return nil
	}
	var known []string
	for _, m := range t.run.UsedModules() {
		known = append(known, m.Name)
	}
	return respelled(wanted, known, t.binaries().name)
}

// respelled replaces each wanted name that a run does not know by one that it does, and that has the same later name.
func respelled(wanted, known []string, laterName func(string) string) []string {
	names := slices.Clone(wanted)
	for i, name := range wanted {
		at := slices.IndexFunc(known, func(other string) bool { return laterName(other) == laterName(name) })
		if at >= 0 && !slices.Contains(known, name) {
			names[i] = known[at]
		}
	}
	return names
}
