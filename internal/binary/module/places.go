package module

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/object"
)

const systemDebugFolder = "/usr/lib/debug"

// rooted puts a recorded path under --symfs.
func (s *Set) rooted(name string) string {
	if s.options.SymFS == "" {
		return name
	}
	return path.Join(s.options.SymFS, path.Clean("/"+name))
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
func (s *Set) cached(id, name string) place {
	return func() (paths []string) {
		var folders []string
		if s.options.BuildIDDir != "" {
			folders = []string{s.options.BuildIDDir}
		} else if home, err := os.UserHomeDir(); err == nil {
			own := path.Join(home, ".debug")
			folders = slices.Concat([]string{own}, s.underSymFS(own)(), s.underSymFS("/.debug")())
		}
		for _, folder := range slices.Concat(folders, s.options.SearchPaths, s.recordingFolders()) {
			paths = append(paths, byBuildID(folder, id, "/"+name))
		}
		return paths
	}
}

// installed is the place of a build's debug file in the system's tree.
func (s *Set) installed(id string) place {
	return at(byBuildID(s.rooted(systemDebugFolder), id, ".debug"), byBuildID(systemDebugFolder, id, ".debug"))
}

// nearby is the place of files directly in the search paths and the recording's own
// folders: by name, and by build id as distributions lay them out.
func (s *Set) nearby(id string, names ...string) place {
	return func() (paths []string) {
		for _, folder := range slices.Concat(s.options.SearchPaths, s.recordingFolders()) {
			for _, name := range names {
				paths = append(paths, path.Join(folder, path.Clean("/"+name)), path.Join(folder, path.Base(name)))
			}
			paths = append(paths, byBuildID(folder, id, ""), byBuildID(folder, id, ".debug"))
		}
		return paths
	}
}

// inRecording is the place of a file within a recording that is a folder.
func (s *Set) inRecording(name string) place {
	if s.recording == "" {
		return at()
	}
	// The recording can be named by the file in it, too.
	if path.Base(s.recording) == "data" {
		return at(path.Join(s.recording, name), path.Join(path.Dir(s.recording), name))
	}
	return at(path.Join(s.recording, name))
}

func (s *Set) underSymFS(name string) place {
	if s.options.SymFS == "" {
		return at()
	}
	return at(s.rooted(name))
}

// recordingFolders returns where the recording lies, after the recording itself if that is a folder.
func (s *Set) recordingFolders() []string {
	if s.origin.Folder == "" {
		return nil
	}
	if info := s.stat(s.recording); info != nil && info.IsDir() {
		return []string{s.recording, s.origin.Folder}
	}
	return []string{s.origin.Folder}
}

// stat returns nil for a file that is not there, and for all when the set is sealed.
func (s *Set) stat(name string) fs.FileInfo {
	if s.options.Sealed != nil {
		return nil
	}
	info, _ := os.Stat(name)
	return info
}

// modified returns the zero time if it is unknown.
func (s *Set) modified(name string) time.Time {
	if info := s.stat(name); info != nil {
		return info.ModTime()
	}
	return time.Time{}
}

// isNewer reports whether both files exist, and the first was written later.
func (s *Set) isNewer(name, other string) bool {
	then := s.modified(other)
	return !then.IsZero() && s.modified(name).After(then)
}

// belowByName is the place of files of some names, at any depth of the search paths.
func (s *Set) belowByName(names ...string) place {
	return func() (paths []string) {
		for _, name := range names {
			paths = append(paths, s.filesByName()[path.Base(name)]...)
		}
		return paths
	}
}

// belowByID is the place of a build's files, whatever they are called, at any depth of the search paths.
func (s *Set) belowByID(id string) place {
	return func() []string {
		if id == "" {
			return nil
		}
		return s.filesByID()[comparableID(id)]
	}
}

// maxWalked bounds the time that a search path such as / can take.
const maxWalked = 500_000

func (s *Set) walkSearchPaths() map[string][]string {
	byName := map[string][]string{}
	if s.options.Sealed != nil {
		return byName
	}
	for _, folder := range s.options.SearchPaths {
		count := 0
		s.options.Progress.Report("Searching "+folder, 0, 0)
		// The slash makes the walk enter a folder that is named by a link. What cannot be read is passed over.
		_ = filepath.WalkDir(folder+"/", func(name string, entry fs.DirEntry, err error) error {
			switch count++; {
			case count > maxWalked:
				return fs.SkipAll
			case err != nil:
			case entry.IsDir() && (entry.Name() == ".git" || name == "/proc" || name == "/sys" || name == "/dev"):
				return fs.SkipDir
			case entry.Type()&^fs.ModeSymlink == 0:
				byName[entry.Name()] = append(byName[entry.Name()], name)
			}
			return nil
		})
	}
	return byName
}

func (s *Set) readBuildIDs() map[string][]string {
	var paths []string
	for name, same := range s.filesByName() {
		// These are the bulk of a build tree, and never have a build id.
		if !slices.Contains([]string{".o", ".c", ".h", ".d", ".dwo", ".cc", ".cpp", ".rs", ".go", ".py"}, path.Ext(name)) {
			paths = append(paths, same...)
		}
	}
	slices.Sort(paths)
	ids := make([]string, len(paths))
	parallel.Each(len(paths), func(_, i int) {
		blob, err := mmap.Map(paths[i])
		if err != nil {
			return
		}
		if !object.IsELF(blob.Data) { // compressed modules are too slow to open, and are found by name
			_ = blob.Close()
		} else if file, err := object.Parse(paths[i], blob); err == nil {
			ids[i] = comparableID(file.SupplementaryID())
			_ = file.Close()
		}
	})
	byID := map[string][]string{}
	for i, id := range ids {
		byID[id] = append(byID[id], paths[i])
	}
	return byID
}

// realFolder returns the folder that a file really lies in, since debug files are reached through links.
func (s *Set) realFolder(name string) string {
	if s.options.Sealed == nil && !strings.HasPrefix(name, "/proc/") {
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
	}
	return path.Dir(name)
}
