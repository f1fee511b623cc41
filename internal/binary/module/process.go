package module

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
		if end, _ := strconv.ParseUint(to, 16, 64); end > start && len(fields) > nameField {
			mappings = append(mappings, liveMapping{addr.Runtime(start), addr.Runtime(end), strings.TrimLeft(fields[nameField], " ")})
		}
	}
	return mappings
}

// stillMapped returns the module's mapping if its process still runs. That the same
// file is at the same address shows that it is that process, and not a later one with its id.
func (m *Module) stillMapped() *liveMapping {
	return m.live.Get(func() *liveMapping {
		if m.set.options.Sealed != nil || m.InKernel || m.PID <= 0 {
			return nil
		}
		for _, live := range liveMappings(strconv.Itoa(int(m.PID))) {
			sameName := strings.TrimSuffix(live.name, deletedSuffix) == m.livePath()
			if live.start < m.Base+addr.Runtime(m.Size) && m.Base < live.end && (sameName || m.Kind == JIT && m.set.isThisHost()) {
				return &live
			}
		}
		return nil
	})
}

// livePath is the recorded path without the mark of a deleted file.
func (m *Module) livePath() string { return strings.TrimSuffix(m.Path, deletedSuffix) }

func (m *Module) procPath(name string) string { return fmt.Sprintf("/proc/%d/%s", m.PID, name) }

// inProcessRoot is the place of paths as the module's process sees them, if it still runs.
func (m *Module) inProcessRoot(names ...string) place {
	return func() (paths []string) {
		if m.stillMapped() == nil {
			return nil
		}
		for _, name := range names {
			if strings.HasPrefix(name, "/") {
				paths = append(paths, m.procPath("root"+name))
			}
		}
		return paths
	}
}

// inProcess is the place of the very file that a running process has mapped.
func (m *Module) inProcess() []string {
	live := m.stillMapped()
	if live == nil {
		return nil
	}
	// Only root may open map_files, but the process's owner may open exe.
	paths := []string{m.procPath(fmt.Sprintf("map_files/%x-%x", live.start, live.end))}
	if program, _ := os.Readlink(m.procPath("exe")); program == live.name {
		paths = append([]string{m.procPath("exe")}, paths...)
	}
	if strings.HasSuffix(live.name, deletedSuffix) {
		return paths
	}
	inside := m.procPath("root" + live.name)
	if ours, theirs := m.set.stat(live.name), m.set.stat(inside); ours != nil && theirs != nil && os.SameFile(ours, theirs) {
		return []string{live.name}
	}
	return append([]string{inside}, paths...)
}

// innerPID returns the id that the module's running process has in its own container.
func (m *Module) innerPID() string {
	status, _ := os.ReadFile(m.procPath("status")) // if it has just ended, nothing will be found anyway
	for line := range object.Lines(status) {
		if ids := strings.Fields(line); ids[0] == "NSpid:" {
			return ids[len(ids)-1]
		}
	}
	return strconv.Itoa(int(m.PID))
}

// isThisHost reports whether nothing says that the recording was made elsewhere.
func (s *Set) isThisHost() bool {
	name, _ := os.Hostname()
	return s.origin.Hostname == "" || s.origin.Hostname == name
}
