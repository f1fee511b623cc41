package perf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"sync"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf/repair"
)

// versions is the history of a value. The first version also stands for all earlier time.
type versions[T any] []version[T]

type version[T any] struct {
	since uint64
	value T
}

func (v versions[T]) latest() (value T, ok bool) {
	if len(v) == 0 {
		return value, false
	}
	return v[len(v)-1].value, true
}

// at returns the value at a time, and the interval in which it holds.
func (v versions[T]) at(time uint64) (value T, from, until uint64) {
	if len(v) == 0 {
		return value, 0, forever
	}
	i := max(0, sort.Search(len(v), func(i int) bool { return v[i].since > time })-1)
	until = forever
	if i+1 < len(v) {
		until = v[i+1].since
	}
	if i > 0 {
		from = v[i].since
	}
	return v[i].value, from, until
}

// history holds what every address and thread id meant at every moment, so that
// samples can be resolved in any order.
type history struct {
	file      *perfdata.File
	modules   *module.Set
	code      *repair.Code
	kernel    *space
	processes map[int32]versions[*space]
	names     map[int32]versions[string]
	spaces    []*space // of the processes, in order of creation

	buildIDs map[string]string         // by path
	inodes   map[string][]module.Inode // the same; see namesakeOf
	anchor   uint64                    // the recorded address of the kernel's anchor symbol

	mutex     sync.Mutex // guards the threads, which workers add as they meet them
	threads   []profile.Thread
	threadIDs map[profile.Thread]profile.ThreadID
}

func newHistory(ctx context.Context, file *perfdata.File, modules *module.Set) (*history, error) {
	h := &history{
		file: file, modules: modules, code: repair.NewCode(modules), kernel: &space{parent: &space{}},
		processes: map[int32]versions[*space]{},
		names:     map[int32]versions[string]{},
		buildIDs:  map[string]string{},
		inodes:    map[string][]module.Inode{},
		threadIDs: map[profile.Thread]profile.ThreadID{},
	}
	for _, entry := range file.Header.BuildIDs {
		if entry.Mode != perfdata.ModeGuestKernel && entry.Mode != perfdata.ModeGuestUser {
			h.buildIDs[entry.Path] = entry.ID
		}
	}
	changes := make([]*perfdata.Change, len(file.Changes))
	for i := range changes {
		changes[i] = &file.Changes[i]
	}
	moment := func(c *perfdata.Change) uint64 { return h.moment(c.Time, c.Position) }
	slices.SortFunc(changes, func(a, b *perfdata.Change) int {
		return cmp.Or(cmp.Compare(moment(a), moment(b)), cmp.Compare(a.Position, b.Position))
	})
	for chunk := range slices.Chunk(changes, source.SamplesPerCheck) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, change := range chunk {
			h.apply(change, moment(change))
		}
		if err := module.CheckCount(file.Name, len(modules.All())); err != nil {
			return nil, err
		}
	}
	h.linkProcesses()
	return h, nil
}

// moment is a record's place in the order of events.
func (h *history) moment(time, position uint64) uint64 {
	if h.file.Timed {
		return min(time, forever-1)
	}
	return position
}

func (h *history) apply(c *perfdata.Change, now uint64) {
	switch c.Kind {
	case perfdata.Mapped, perfdata.KernelSymbol:
		h.applyMapping(c, now)
	case perfdata.Executed:
		h.startSpace(c.PID, now)
		h.rename(c.TID, c.Name, now)
	case perfdata.Renamed:
		h.rename(c.TID, c.Name, now)
	case perfdata.Forked, perfdata.Adopted:
		if name, ok := h.names[c.ParentTID].latest(); ok {
			h.rename(c.TID, name, now)
		} else if len(h.names[c.TID]) > 0 && c.Kind == perfdata.Forked {
			h.rename(c.TID, nameless(c.TID), now) // the id has been used before
		}
		if startsProcess := c.Kind == perfdata.Forked && c.PID != c.ParentPID && c.PID == c.TID; startsProcess {
			parent, _ := h.processes[c.ParentPID].latest()
			h.startSpace(c.PID, now).inherit(parent, now)
		}
	}
}

func (s *space) inherit(parent *space, now uint64) {
	// Passing over parents that mapped nothing keeps a long line of forks cheap.
	if parent != nil && len(parent.mappings) == 0 {
		parent, now = parent.parent, parent.forkedAt
	}
	s.parent, s.forkedAt = parent, now
	if parent != nil {
		s.ancestors = parent.ancestors + 1
	}
}

func (h *history) rename(tid int32, name string, now uint64) {
	h.names[tid] = append(h.names[tid], version[string]{now, name})
}

func (h *history) startSpace(pid int32, now uint64) *space {
	s := &space{}
	h.processes[pid] = append(h.processes[pid], version[*space]{now, s})
	h.spaces = append(h.spaces, s)
	return s
}

// linkProcesses tells each module which others it was loaded with.
func (h *history) linkProcesses() {
	linked := make([]bool, len(h.modules.All()))
	for _, s := range h.spaces {
		if !slices.ContainsFunc(s.mappings, func(m mapping) bool { return !linked[m.module] }) {
			continue
		}
		mappings := s.mappings
		if s.parent != nil {
			mappings = slices.Concat(s.parent.mappings, mappings)
		}
		var process []*module.Module
		present := map[profile.ModuleID]bool{}
		for _, m := range mappings {
			if !present[m.module] {
				present[m.module], linked[m.module] = true, true
				process = append(process, h.modules.At(m.module))
			}
		}
		h.modules.Link(process)
	}
}

func nameless(tid int32) string {
	if tid == 0 {
		return "swapper"
	}
	return ":" + strconv.Itoa(int(tid))
}

// task is what a pid and a tid meant during [from, until).
type task struct {
	pid, tid    int32
	from, until uint64
	thread      profile.ThreadID
	name        string
	space       *space
}

// taskAt is safe for concurrent use.
func (h *history) taskAt(pid, tid int32, now uint64) task {
	t := task{pid: pid, tid: tid}
	t.name, t.from, t.until = h.names[tid].at(now)
	if len(h.names[tid]) == 0 {
		t.name = nameless(tid)
	}
	space, from, until := h.processes[pid].at(now)
	t.space = space
	t.from, t.until = max(t.from, from), min(t.until, until)

	h.mutex.Lock()
	defer h.mutex.Unlock()
	thread := profile.Thread{PID: pid, TID: tid, Name: t.name}
	id, known := h.threadIDs[thread]
	if !known && (len(h.threads) <= maxThreads || module.LimitsAreLifted()) { // one more tells checkThreads
		id = profile.ThreadID(len(h.threads))
		h.threads = append(h.threads, thread)
		h.threadIDs[thread] = id
	}
	t.thread = id
	return t
}

// maxThreads is as many ids as Linux has. A thread counts once for each name that it has had.
const maxThreads = 1 << 22

// checkThreads fails once taskAt has met too many, after which the ids that it gives are wrong.
func (h *history) checkThreads() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.threads) <= maxThreads || module.LimitsAreLifted() {
		return nil
	}
	return fmt.Errorf("%s has samples of more than %d threads, which is the limit; record fewer processes or a shorter time, or %s",
		h.file.Name, maxThreads, module.HowToLiftLimits)
}
