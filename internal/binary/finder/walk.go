package finder

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/object"
)

// belowByName is the place of files of some names, at any depth of the search paths.
func (f *Finder) belowByName(names ...string) place {
	return func() (paths []string) {
		for _, name := range names {
			paths = append(paths, f.filesByName()[path.Base(name)]...)
		}
		return paths
	}
}

// belowByID is the place of a build's files, whatever they are called, at any depth of the search paths.
func (f *Finder) belowByID(id string) place {
	return func() []string {
		if id == "" {
			return nil
		}
		return f.filesByID()[comparableID(id)]
	}
}

// maxWalked bounds the time that a search path such as / can take.
const maxWalked = 500_000

func (f *Finder) isCancelled() bool { return f.options.Context.Err() != nil }

// walkSearchPaths returns the paths of the files below the search paths, by their last part.
func (f *Finder) walkSearchPaths() map[string][]string {
	byName := map[string][]string{}
	if f.isSealed() {
		return byName
	}
	for _, folder := range f.options.SearchPaths {
		count := 0
		f.options.Progress.Report("Searching "+folder, 0, 0)
		if info := f.stat(folder); info != nil && info.Mode().IsRegular() { // the file itself was named
			byName[path.Base(folder)] = append(byName[path.Base(folder)], folder)
			continue
		}
		// The slash makes the walk enter a folder that is named by a link.
		_ = filepath.WalkDir(folder+"/", func(name string, entry fs.DirEntry, err error) error {
			count++
			switch {
			case count > maxWalked || f.isCancelled():
				return fs.SkipAll
			case err != nil: // what cannot be read is passed over
			case entry.IsDir() && holdsNoBinaries(name):
				return fs.SkipDir
			case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
				byName[entry.Name()] = append(byName[entry.Name()], name)
			}
			return nil
		})
	}
	return byName
}

func holdsNoBinaries(folder string) bool {
	return path.Base(folder) == ".git" || folder == "/proc" || folder == "/sys" || folder == "/dev"
}

// mayHaveBuildID rules out the bulk of a build tree by name.
func mayHaveBuildID(name string) bool {
	switch path.Ext(name) {
	case ".o", ".c", ".h", ".d", ".dwo", ".cc", ".cpp", ".rs", ".go", ".py":
		return false
	}
	return true
}

// readBuildIDs returns the paths of the ELF files below the search paths, by build id.
func (f *Finder) readBuildIDs() map[string][]string {
	var paths []string
	for name, same := range f.filesByName() {
		if mayHaveBuildID(name) {
			paths = append(paths, same...)
		}
	}
	slices.Sort(paths)
	ids, isELF := make([]string, len(paths)), make([]bool, len(paths))
	parallel.Each(len(paths), func(_, i int) {
		if !f.isCancelled() {
			ids[i], isELF[i] = readBuildID(paths[i])
		}
	})
	byID := map[string][]string{}
	for i, id := range ids {
		if isELF[i] {
			byID[id] = append(byID[id], paths[i])
		}
	}
	return byID
}

func readBuildID(name string) (id string, isELF bool) {
	blob, err := mmap.Map(name)
	if err != nil {
		return "", false
	}
	// Compressed kernel modules are too slow to open, and are found by name.
	if !object.IsELF(blob.Data) {
		_ = blob.Close()
		return "", false
	}
	file, err := object.Parse(name, blob)
	if err != nil {
		return "", false
	}
	defer file.Close()
	return comparableID(file.SupplementaryID()), true
}
