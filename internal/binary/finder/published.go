package finder

import (
	"cmp"
	"os"
	"path"
	"strings"
)

// The sources of Go's and Rust's standard libraries, and of the modules and crates that they fetch, never
// change within a version. This machine's copy of that version is therefore right, wherever the binary was built.

// published is the place of this machine's copies of a library's file, in the version that was compiled.
func (f *Finder) published(file string, build GoBuild) place {
	return func() []string {
		switch {
		case f.isSealed():
			return nil
		case build.Version != "" && strings.Contains(file, "@v"):
			return inGoModuleCache(file)
		case build.Version != "":
			return f.inGoRoot(file, build)
		}
		return append(f.inRustSource(file), inCargoHome(file)...)
	}
}

// homeFolder returns the value of an environment variable, or else its default below the user's home.
func homeFolder(variable, otherwise string) string {
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return cmp.Or(os.Getenv(variable), path.Join("/", home, otherwise))
}

// foldersIn returns the paths of a folder's entries whose names start with a prefix.
func foldersIn(folder, prefix string) (paths []string) {
	entries, _ := os.ReadDir(folder) // most machines lack most of these folders
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, path.Join(folder, entry.Name()))
		}
	}
	return paths
}

// installation is a toolchain on this machine.
type installation struct {
	sources string // the folder of its standard library
	version string // Go's version, or the start of the hash of Rust's commit
}
