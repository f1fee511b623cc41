package finder

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const systemDebugFolder = "/usr/lib/debug"

// rooted puts a recorded path under --symfs.
func (f *Finder) rooted(name string) string {
	if f.options.SymFS == "" {
		return name
	}
	return path.Join(f.options.SymFS, path.Clean("/"+name))
}

// byBuildID returns .build-id/ab/cdef… under a folder, with an ending.
func byBuildID(folder, id, ending string) string {
	if id == "" {
		return ""
	}
	digits := hex.EncodeToString([]byte(id))
	return path.Join(folder, ".build-id", digits[:2], digits[2:]) + ending
}

// cached is the place of a build's files in perf's build-id cache, or where `perf archive` was unpacked.
func (f *Finder) cached(id, name string) place {
	return func() (paths []string) {
		var folders []string
		if f.options.BuildIDDir != "" {
			folders = []string{f.options.BuildIDDir}
		} else if home, err := os.UserHomeDir(); err == nil {
			own := path.Join(home, ".debug")
			folders = slices.Concat([]string{own}, f.underSymFS(own)(), f.underSymFS("/.debug")())
		}
		for _, folder := range slices.Concat(folders, f.options.SearchPaths, f.recordingFolders()) {
			paths = append(paths, byBuildID(folder, id, "/"+name))
		}
		return paths
	}
}

// installed is the place of a build's debug file in the system's tree.
func (f *Finder) installed(id string) place {
	return at(byBuildID(f.rooted(systemDebugFolder), id, ".debug"), byBuildID(systemDebugFolder, id, ".debug"))
}

// nearby is the place of files directly in the search paths and the recording's own
// folders: by name, and by build id as distributions lay them out.
func (f *Finder) nearby(id string, names ...string) place {
	return func() (paths []string) {
		for _, folder := range slices.Concat(f.options.SearchPaths, f.recordingFolders()) {
			for _, name := range names {
				paths = append(paths, path.Join(folder, path.Clean("/"+name)), path.Join(folder, path.Base(name)))
			}
			paths = append(paths, byBuildID(folder, id, ""), byBuildID(folder, id, ".debug"))
		}
		return paths
	}
}

// inRecording is the place of a file within a recording that is a folder.
func (f *Finder) inRecording(name string) place {
	if f.recording == "" {
		return at()
	}
	// The recording can be named by the file in it, too.
	if path.Base(f.recording) == "data" {
		return at(path.Join(f.recording, name), path.Join(path.Dir(f.recording), name))
	}
	return at(path.Join(f.recording, name))
}

func (f *Finder) underSymFS(name string) place {
	if f.options.SymFS == "" {
		return at()
	}
	return at(f.rooted(name))
}

// recordingFolders returns where the recording lies, after the recording itself if that is a folder.
func (f *Finder) recordingFolders() []string {
	if f.origin.Folder == "" {
		return nil
	}
	if info := f.stat(f.recording); info != nil && info.IsDir() {
		return []string{f.recording, f.origin.Folder}
	}
	return []string{f.origin.Folder}
}

// stat returns nil for a file that is not there, and for all when the Finder is sealed.
func (f *Finder) stat(name string) fs.FileInfo {
	if f.isSealed() {
		return nil
	}
	info, _ := os.Stat(name)
	return info
}

// modified returns the zero time if it is unknown.
func (f *Finder) modified(name string) time.Time {
	if info := f.stat(name); info != nil {
		return info.ModTime()
	}
	return time.Time{}
}

// isNewer reports whether both files exist, and the first was written later.
func (f *Finder) isNewer(name, other string) bool {
	then := f.modified(other)
	return !then.IsZero() && f.modified(name).After(then)
}

// realFolder returns the folder that a file really lies in, since debug files are reached through links.
func (f *Finder) realFolder(name string) string {
	if !f.isSealed() && !strings.HasPrefix(name, "/proc/") {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
	}
	return path.Dir(name)
}

// allRooted is the place of some recorded paths, under --symfs if that is given.
func (f *Finder) allRooted(names ...string) place {
	return func() (paths []string) {
		for _, name := range names {
			paths = append(paths, f.rooted(name))
		}
		return paths
	}
}
