package finder

import (
	"fmt"
	"time"

	"github.com/hotlens/hotlens/internal/format/object"
)

// Inode is the kernel's number for a mapped file. The device is left out, since overlay
// file systems and btrfs report one to perf and another to stat.
type Inode struct {
	Number uint64 // 0 if unknown
	// Generation tells apart the files that had one number in turn. If unknown it is 0, or 1 from `perf inject`.
	Generation uint32
}

// Differs reports whether two inodes are known to be different files.
func (i Inode) Differs(other Inode) bool {
	if i.Number == 0 || other.Number == 0 {
		return false
	}
	// An overlay file system puts the number of the layer in the top bits that it shows to stat.
	const layerBits = 8
	generationsDiffer := i.Generation > 1 && other.Generation > 1 && i.Generation != other.Generation
	return i.Number<<layerBits != other.Number<<layerBits || generationsDiffer
}

// fileOrigin says which file is at a path, and since when.
type fileOrigin struct {
	Inode
	created time.Time
}

// pathHoldsAnotherFile reports whether this machine's file at the recorded path is not the one
// that was mapped, and no build id can be relied on to say so.
//
// perf adds build ids when it ends, by opening each recorded path. If the program ran in a container
// or a chroot, or was replaced meanwhile, that is another file. Its id then proves only itself.
func (l *Locator) pathHoldsAnotherFile() bool {
	f := l.finder
	if l.Inode.Number == 0 || f.isSealed() || !f.isThisHost() {
		return false
	}
	here, ok := originOf(l.Path)
	if !ok || !here.Differs(l.Inode) || !f.mayBeThisKernel() {
		return false
	}
	if l.BuildID == "" {
		return true
	}
	// A file that came later, as when a package is installed again, is not where perf took the id from.
	recorded := f.modified(f.recording)
	if !recorded.IsZero() && here.created.After(recorded) {
		return false
	}
	id, _ := readBuildID(l.Path)
	return id == comparableID(l.BuildID)
}

// findWithoutBuildID finds the binary when the recorded build id may be another file's.
// It believes the running process, --symfs, and a file in the search paths with the recorded inode.
func (l *Locator) findWithoutBuildID() *object.File {
	f := l.finder
	withRecordedInode := func() (paths []string) {
		for _, name := range f.belowByName(l.Path)() {
			if origin, ok := originOf(name); ok && !origin.Differs(l.Inode) {
				paths = append(paths, name)
			}
		}
		return paths
	}
	judge := func(file *object.File) fitness {
		if file.HasCode() && l.fitsMappings(file) {
			return perfect
		}
		return mismatched
	}
	return f.newSearch().findELF(judge, l.inProcess, f.underSymFS(l.Path), withRecordedInode)
}

func (l *Locator) doubtOfInode() *Problem {
	return &Problem{
		Kind: Changed,
		Cause: fmt.Sprintf("%s is not the very file that process %d mapped (inode %d), as when a program ran in a container or was replaced",
			l.Path, l.PID, l.Inode.Number),
		Remedy: "give the root that it ran in with --symfs (/ if this file is the same build), or record with --buildid-mmap",
		Cure:   GiveRoot,
	}
}
