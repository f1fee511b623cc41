package finder

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// liveMapping is a line of /proc/PID/maps.
type liveMapping struct {
	start, end addr.Runtime
	name       string
}

// liveMappings returns nothing for a process that has ended, or on a system with no /proc.
func liveMappings(process string) []liveMapping {
	text, _ := os.ReadFile("/proc/" + process + "/maps")
	var mappings []liveMapping
	for line := range strings.Lines(string(text)) {
		const nameField = 5
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", nameField+1)
		from, to, _ := strings.Cut(fields[0], "-")
		start, _ := strconv.ParseUint(from, 16, 64)
		end, _ := strconv.ParseUint(to, 16, 64)
		if end > start && len(fields) > nameField {
			mappings = append(mappings, liveMapping{addr.Runtime(start), addr.Runtime(end), strings.TrimLeft(fields[nameField], " ")})
		}
	}
	return mappings
}

// stillMapped returns the module's mapping if its process still runs. That the same
// file is at the same address shows that it is that process, and not a later one with its id.
func (l *Locator) stillMapped() *liveMapping {
	return l.live.Get(func() *liveMapping {
		if l.finder.isSealed() || l.InKernel || l.PID <= 0 {
			return nil
		}
		for _, live := range liveMappings(strconv.Itoa(int(l.PID))) {
			overlaps := live.start < l.Base+addr.Runtime(l.Size) && l.Base < live.end
			sameName := strings.TrimSuffix(live.name, deletedSuffix) == l.livePath()
			// Generated code has no name to compare.
			if overlaps && (sameName || l.Kind == JIT && l.finder.isThisHost()) {
				return &live
			}
		}
		return nil
	})
}

func (l *Locator) procPath(name string) string { return fmt.Sprintf("/proc/%d/%s", l.PID, name) }

// inProcessRoot is the place of paths as the module's process sees them, if it still runs.
func (l *Locator) inProcessRoot(names ...string) place {
	return func() (paths []string) {
		if l.stillMapped() == nil {
			return nil
		}
		for _, name := range names {
			if strings.HasPrefix(name, "/") {
				paths = append(paths, l.procPath("root"+name))
			}
		}
		return paths
	}
}

// inProcess is the place of the very file that a running process has mapped.
func (l *Locator) inProcess() []string {
	live := l.stillMapped()
	if live == nil {
		return nil
	}
	// Only root may open map_files, but the process's owner may open exe.
	paths := []string{l.procPath(fmt.Sprintf("map_files/%x-%x", live.start, live.end))}
	if program, _ := os.Readlink(l.procPath("exe")); program == live.name {
		paths = append([]string{l.procPath("exe")}, paths...)
	}
	if strings.HasSuffix(live.name, deletedSuffix) {
		return paths
	}
	inside := l.procPath("root" + live.name)
	ours, theirs := l.finder.stat(live.name), l.finder.stat(inside)
	if ours != nil && theirs != nil && os.SameFile(ours, theirs) {
		return []string{live.name}
	}
	return append([]string{inside}, paths...)
}

// innerPID returns the id that the module's running process has in its own container.
func (l *Locator) innerPID() string {
	status, _ := os.ReadFile(l.procPath("status")) // if it has just ended, nothing will be found anyway
	for line := range object.Lines(status) {
		if ids := strings.Fields(line); ids[0] == "NSpid:" {
			return ids[len(ids)-1]
		}
	}
	return strconv.Itoa(int(l.PID))
}
