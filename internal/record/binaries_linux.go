package record

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

const (
	vdsoName = "[vdso]"
	// mostHeld leaves files for the counters when a recording meets very many binaries.
	mostHeld       = 512
	maxBuildIDSize = 20
)

// build is one build of a mapped file.
type build struct{ path, id string }

// binaries follows which processes are sampled and what they map. It holds each
// binary open from when it is first seen, since it may be deleted or rebuilt before the end.
type binaries struct {
	system   system
	files    map[build]*os.File
	byInode  map[[2]uint64]string // build ids
	mapped   map[int32][]build
	parents  map[int32][]int32 // several if the pid was used again
	sampled  map[int32]bool
	last     int32
	kernelID string // if its symbols are worth keeping
	vdso     []byte
	vdsoID   string

	goProcesses *goProcesses
}

func newBinaries(s system) *binaries {
	b := &binaries{
		system: s, files: map[build]*os.File{}, byInode: map[[2]uint64]string{},
		mapped: map[int32][]build{}, parents: map[int32][]int32{}, sampled: map[int32]bool{},
		goProcesses: newGoProcesses(),
	}
	b.vdso = module.OwnVDSO()
	b.vdsoID = buildIDOf(mmap.InMemory(b.vdso))
	return b
}

func isFile(name string) bool {
	return strings.HasPrefix(name, "/") && module.IdentifyUser(name, 0).Kind == module.Binary
}

// buildIDOf closes the blob. It returns as much of the id as a recording holds, or "".
func buildIDOf(blob *mmap.Blob) (id string) {
	// A file that is cut short while it is read has no id.
	_ = mmap.Guard(func() {
		if file, err := object.Parse("", blob); err == nil {
			id = file.BuildID[:min(len(file.BuildID), maxBuildIDSize)]
		}
	})
	_ = blob.Close()
	return id
}

func buildIDOfFile(file *os.File) string {
	blob, err := mmap.MapFile(file)
	if err != nil {
		return ""
	}
	return buildIDOf(blob)
}

// Sampled implements perfdata.Observer.
func (b *binaries) Sampled(pid int32) {
	if pid != b.last {
		b.sampled[pid], b.last = true, pid
	}
}

// Changed implements perfdata.Observer.
func (b *binaries) Changed(c *perfdata.Change) {
	b.goProcesses.changed(c)
	switch {
	case c.Kind == perfdata.Forked && c.PID != c.ParentPID:
		b.parents[c.PID] = append(b.parents[c.PID], c.ParentPID)
	case c.Kind != perfdata.Mapped || c.Mode != perfdata.ModeUser || !c.Executable:
	case c.Name == vdsoName && c.Start>>32 != 0: // a 32-bit process has another
		b.mapped[c.PID] = append(b.mapped[c.PID], build{vdsoName, b.vdsoID})
	default:
		b.mapped[c.PID] = append(b.mapped[c.PID], build{c.Name, b.identify(c)})
	}
}

// identify returns the build id of a mapping, or "", and gets hold of its file.
func (b *binaries) identify(c *perfdata.Change) string {
	if _, known := b.files[build{c.Name, c.BuildID}]; known || !isFile(c.Name) {
		return c.BuildID
	}
	// The first is the very file, even if deleted, but is for root only; the second is right in a container.
	process := "/" + procPath(int(c.PID), "")
	for _, path := range [...]string{fmt.Sprintf("%smap_files/%x-%x", process, uint64(c.Start), uint64(c.Start)+c.Length), process + "root" + c.Name, c.Name} {
		file, info, err := mmap.OpenRegular(path)
		if err != nil {
			continue
		}
		stat := info.Sys().(*syscall.Stat_t)
		version := [2]uint64{stat.Ino, uint64(stat.Ctim.Nano())}
		id, known := b.byInode[version]
		if !known {
			id = buildIDOfFile(file)
			b.byInode[version] = id
		}
		if c.BuildID == "" || id == c.BuildID {
			b.hold(build{c.Name, id}, file)
			return id
		}
		_ = file.Close()
	}
	return c.BuildID
}

func (b *binaries) hold(key build, file *os.File) {
	if _, known := b.files[key]; !known && key.id != "" && len(b.files) < mostHeld {
		b.files[key] = file
		return
	}
	_ = file.Close()
}

// used returns the builds that sampled processes mapped, or inherited. Finding
// those that stacks pass through would take unwinding every sample.
func (b *binaries) used() []build {
	seen, builds := maps.Clone(b.sampled), map[build]bool{}
	for pids := slices.Collect(maps.Keys(seen)); len(pids) > 0; pids = pids[1:] {
		for _, key := range b.mapped[pids[0]] {
			if key.id != "" {
				builds[key] = true
			}
		}
		for _, parent := range b.parents[pids[0]] {
			if !seen[parent] {
				seen[parent], pids = true, append(pids, parent)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(builds), func(a, b build) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.id, b.id)) })
}

// keep puts the used builds into the cache, and returns what it could not.
func (b *binaries) keep(c cache, builds []build) (failures []error) {
	store := func(key build, name string, fill func(*os.File) error) {
		if err := c.store(key, name, fill); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", key.path, err))
		}
	}
	for _, key := range builds {
		if key.path == vdsoName {
			store(key, "vdso", func(kept *os.File) error { _, err := kept.Write(b.vdso); return err })
		} else {
			store(key, "elf", func(kept *os.File) error { return b.copyBuild(kept, key) })
		}
	}
	if b.kernelID != "" {
		store(build{module.KernelName, b.kernelID}, "kallsyms", func(kept *os.File) error { _, err := kept.Write(b.system.bytes("proc/kallsyms")); return err })
	}
	return failures
}

// copyBuild copies where perf makes a hard link, which would change with a binary that is overwritten in place.
func (b *binaries) copyBuild(kept *os.File, key build) error {
	source := b.files[key]
	if source == nil {
		var err error
		if source, _, err = mmap.OpenRegular(key.path); err != nil {
			return err
		}
		defer source.Close()
	}
	if _, err := io.Copy(kept, source); err != nil {
		return err
	}
	if buildIDOfFile(kept) != key.id {
		return errReplaced
	}
	return nil
}

func (b *binaries) close() {
	for _, file := range b.files {
		_ = file.Close()
	}
}
