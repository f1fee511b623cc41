package finder

import (
	"path"
	"slices"
	"strings"
)

// isTarball goes by the names that `perf archive` gives, and those that people give when they pack its cache themselves.
func isTarball(name string) bool {
	switch path.Ext(name) {
	case ".bz2", ".gz", ".xz", ".zst":
		return path.Ext(strings.TrimSuffix(name, path.Ext(name))) == ".tar"
	case ".tar", ".tgz":
		return true
	}
	return false
}

// findTarball returns the path of an archive that probably holds the recording's binaries, or "": one
// that is named as a search path, or one with perf's name for it in a search path or beside the recording.
func (f *Finder) findTarball() string {
	if f.isSealed() {
		return ""
	}
	if slices.ContainsFunc(slices.Concat(f.options.SearchPaths, f.recordingFolders()), f.holdsBuildIDCache) {
		return "" // it has been unpacked
	}
	if i := slices.IndexFunc(f.options.SearchPaths, isTarball); i >= 0 {
		return f.options.SearchPaths[i]
	}
	names := []string{"perf.data.tar.bz2", "perf.symbols.tar.bz2", "perf.all.tar.bz2"}
	if f.recording != "" {
		names = slices.Insert(names, 0, path.Base(f.recording)+".tar.bz2")
	}
	for name := range pathsIn(f.nearby("", names...), f.belowByName(names...)) {
		if f.stat(name) != nil {
			return name
		}
	}
	return ""
}

func (f *Finder) holdsBuildIDCache(folder string) bool {
	return f.stat(path.Join(folder, ".build-id")) != nil
}

// adviseUnpacking points a failed search at an archive, whose files are not read while they are packed.
func (f *Finder) adviseUnpacking(failed Found) Found {
	if tarball := f.tarball(); tarball != "" {
		failed.Problem.Remedy = "unpack " + tarball + " into a folder, and name that with --search-path"
		failed.Problem.Cure = Unpack
	}
	return failed
}

// Tarball returns the archive that the cure Unpack is about.
func (f *Finder) Tarball() string { return f.tarball() }
