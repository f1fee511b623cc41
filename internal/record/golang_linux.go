package record

import (
	"encoding/binary"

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
	byPID   map[int32]goEvidence
	byBuild map[build]bool
}

// goEvidence is what is known of a process.
type goEvidence struct {
	isGo     bool
	mappedAt uint64 // when it last mapped Go code, or 0
}

func newGoProcesses() *goProcesses {
	return &goProcesses{byPID: map[int32]goEvidence{}, byBuild: map[build]bool{}}
}

// changed notices a Go library, and a Go program that ends before it is asked about.
func (g *goProcesses) changed(c *perfdata.Change) {
	switch {
	case c.Kind == perfdata.Executed, c.Kind == perfdata.Forked && c.PID != c.ParentPID:
		// Another CPU's ring may already have given the mappings that came after this.
		if g.byPID[c.PID].mappedAt <= c.Time {
			delete(g.byPID, c.PID)
		}
	case c.Kind == perfdata.Mapped && c.Mode == perfdata.ModeUser && c.Executable && isFile(c.Name):
		key := build{c.Name, c.BuildID}
		if _, known := g.byBuild[key]; !known {
			g.byBuild[key] = isGoBinary(c.Name)
		}
		if g.byBuild[key] {
			g.byPID[c.PID] = goEvidence{true, max(c.Time, g.byPID[c.PID].mappedAt)}
		}
	}
}

// has cannot go by mappings alone: each CPU has a ring of its own, so a sample may be read before them.
func (g *goProcesses) has(pid int32) bool {
	evidence, known := g.byPID[pid]
	if !known {
		evidence.isGo = isGoBinary("/" + procPath(int(pid), "exe"))
		g.byPID[pid] = evidence
	}
	return evidence.isGo
}

// stackInUse cuts an x86-64 stack copy at the end of its goroutine's stack. That stack lies in the heap,
// so the kernel copies on into those of other goroutines, which are of no use and compress badly.
func (g *goProcesses) stackInUse(s *perfdata.Sample) int {
	const bp, sp = 6, 7 // among the registers of amd64General
	if len(s.Registers) < 8*(sp+1) || !g.has(s.PID) {
		return len(s.Stack)
	}
	return goroutineStackSize(s.Stack, binary.LittleEndian.Uint64(s.Registers[8*sp:]), binary.LittleEndian.Uint64(s.Registers[8*bp:]))
}

// goroutineStackSize follows the frame pointers in a copy that begins at sp. It returns the
// whole length unless they end in the way of a goroutine, since those of C can end anywhere.
func goroutineStackSize(stack []byte, sp, fp uint64) int {
	const (
		frameRecord = 16 // the caller's frame pointer, and the return address
		// Go's stacks end on a multiple of their least size, a few words above the first frame record.
		leastStack, aboveFirstRecord = 2048, 64
		// The first function returns to one byte into runtime.goexit.
		functionAlignment, intoGoexit = 32, 1
	)
	for size := uint64(len(stack)); fp >= sp && fp-sp < size && size-(fp-sp) >= frameRecord; {
		caller, returnsTo := binary.LittleEndian.Uint64(stack[fp-sp:]), binary.LittleEndian.Uint64(stack[fp-sp+8:])
		if above := leastStack - fp%leastStack; caller == 0 && above <= aboveFirstRecord && returnsTo%functionAlignment == intoGoexit {
			return int(min(size, fp-sp+above))
		}
		if caller <= fp {
			break
		}
		fp = caller
	}
	return len(stack)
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
		if elf, err := object.Parse(path, blob); err == nil {
			isGo = elf.FindSection(".go.buildinfo") != nil
		}
	})
	return isGo
}
