package record

import (
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// goProcesses knows which processes run Go code.
//
// Go's runtime and cgo run on a thread's system stack, and a stack copy holds only
// that one. Frame pointers lead from there to the goroutine's own stack, so for these
// processes the recording keeps the kernel's walk of them beside the copy.
type goProcesses struct {
	byPID   map[int32]bool
	byBuild map[build]bool
}

func newGoProcesses() *goProcesses {
	return &goProcesses{byPID: map[int32]bool{}, byBuild: map[build]bool{}}
}

// changed notices a Go library, and a Go program that ends before it is asked about.
func (g *goProcesses) changed(c *perfdata.Change) {
	switch {
	case c.Kind == perfdata.Executed, c.Kind == perfdata.Forked && c.PID != c.ParentPID:
		delete(g.byPID, c.PID)
	case c.Kind == perfdata.Mapped && c.Mode == perfdata.ModeUser && c.Executable && isFile(c.Name):
		key := build{c.Name, c.BuildID}
		if _, known := g.byBuild[key]; !known {
			g.byBuild[key] = isGoBinary(c.Name)
		}
		if g.byBuild[key] {
			g.byPID[c.PID] = true
		}
	}
}

// has cannot go by mappings alone: each CPU has a ring of its own, so a sample may be read before them.
func (g *goProcesses) has(pid int32) bool {
	isGo, known := g.byPID[pid]
	if !known {
		isGo = isGoBinary("/" + procPath(int(pid), "exe"))
		g.byPID[pid] = isGo
	}
	return isGo
}

func isGoBinary(path string) (isGo bool) {
	file, _, err := mmap.OpenRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	blob, err := mmap.MapFile(file)
	if err != nil {
		return false
	}
	defer blob.Close()
	// A file that is cut short while it is read counts as not Go.
	_ = mmap.Guard(func() {
		if binary, err := object.Parse(path, blob); err == nil {
			isGo = binary.FindSection(".go.buildinfo") != nil
		}
	})
	return isGo
}
