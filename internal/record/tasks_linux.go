package record

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// task is a thread to record.
type task struct {
	pid, tid int
	optional bool // it was not asked for by number
}

func procPath(id int, file string) string { return "proc/" + strconv.Itoa(id) + "/" + file }

// ids returns the numbers among the names in a folder.
func (s system) ids(folder string) []int {
	var ids []int
	for _, name := range s.list(folder) {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// related returns the id that a field of a thread's status holds.
func (s system) related(tid int, field string) (int, bool) {
	id, err := strconv.Atoi(s.field(procPath(tid, "status"), field))
	return id, err == nil
}

// tasks lists the threads that exist now of what the options name, each process's together.
func (s system) tasks(o *Options) ([]task, error) {
	var tasks []task
	var named []int
	for i, id := range slices.Concat(o.Processes, o.Threads) {
		pid, exists := s.related(id, "Tgid")
		switch t := (task{pid: pid, tid: id}); {
		case !exists:
			return nil, fmt.Errorf("there is no process or thread %d", id)
		case i < len(o.Processes):
			named = append(named, pid)
		case !slices.Contains(tasks, t):
			tasks = append(tasks, t)
		}
	}
	processes := s.withDescendants(named)
	if o.SystemWide {
		processes = s.ids("proc")
	}
	for _, pid := range processes {
		for _, tid := range s.ids(procPath(pid, "task")) {
			tasks = append(tasks, task{pid, tid, !slices.Contains(named, pid)})
		}
	}
	return tasks, nil
}

// withDescendants leaves out this process, which is one when it records its own shell.
func (s system) withDescendants(pids []int) []int {
	if len(pids) == 0 {
		return nil
	}
	children := map[int][]int{}
	for _, pid := range s.ids("proc") {
		if parent, ok := s.related(pid, "PPid"); ok && pid != os.Getpid() {
			children[parent] = append(children[parent], pid)
		}
	}
	all := slices.Clone(pids)
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
		delete(children, all[i])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// region is a line of /proc/PID/maps.
type region struct {
	perfdata.Change
	protection uint32
}

func (s system) regions(pid, tid int) []region {
	var regions []region
	for line := range object.Lines(s.bytes(procPath(tid, "maps"))) {
		// The name comes after five fields, and may have spaces of its own.
		fields := strings.SplitN(line, " ", 6)
		if len(fields) < 5 {
			continue
		}
		from, to, _ := strings.Cut(fields[0], "-")
		r := region{Change: perfdata.Change{
			Mode: perfdata.ModeUser, PID: int32(pid), TID: int32(pid), Name: "//anon", Executable: strings.Contains(fields[1], "x"), Shared: strings.Contains(fields[1], "s"),
			Start: addr.Runtime(hexadecimal(from)), Length: hexadecimal(to) - hexadecimal(from), Offset: hexadecimal(fields[2]),
		}}
		if len(fields) == 6 {
			r.Name = strings.TrimSpace(fields[5])
		}
		for letter, bit := range map[string]uint32{"r": unix.PROT_READ, "w": unix.PROT_WRITE, "x": unix.PROT_EXEC} {
			if strings.Contains(fields[1], letter) {
				r.protection |= bit
			}
		}
		regions = append(regions, r)
	}
	return regions
}

// hexadecimal returns 0 for what is not a number.
func hexadecimal(text string) uint64 {
	value, _ := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	return value
}

// describeProcess writes what the kernel would have said had it seen the process start.
func (r *recorder) describeProcess(pid, tid int) {
	regions, ids := r.system.regions(pid, tid), map[string]string{}
	for i := range regions {
		if region := &regions[i]; region.Executable {
			ids[region.Name] = r.binaries.identify(&region.Change)
		}
	}
	reportsData := r.tracker().Flags.Has(perfdata.FlagMmapData)
	for _, region := range regions {
		if region.Executable || reportsData {
			region.BuildID = ids[region.Name]
			r.writer.Map(&region.Change, region.protection)
		}
	}
}

func (r *recorder) describeTasks(tasks []task) {
	described := map[int]bool{}
	for _, t := range tasks {
		if name := r.system.bytes(procPath(t.tid, "comm")); len(name) > 0 {
			r.writer.Name(int32(t.pid), int32(t.tid), strings.TrimSuffix(string(name), "\n"))
		}
		// A main thread that has ended shows no mappings, but the others do.
		if !described[t.pid] && r.system.field(procPath(t.tid, "status"), "VmSize") != "" {
			described[t.pid] = true
			r.describeProcess(t.pid, t.tid)
			r.drain() // a large machine takes long enough to fill the rings
		}
	}
}
