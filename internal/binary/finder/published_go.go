package finder

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// GoBuild is what a Go binary says about its own build. It is zero for any other.
type GoBuild struct {
	Version string // of the toolchain, such as go1.26.1
	// Root is the folder of the standard library's packages in the binary's paths. -trimpath leaves it empty.
	Root string
}

// goSetting returns a variable of the go command: from the environment, or as `go env -w` stored it.
func goSetting(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	text, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), path.Join("/", config, "go/env"))) // it is optional
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func goModuleCache() string {
	firstPath, _, _ := strings.Cut(goSetting("GOPATH"), ":")
	return cmp.Or(goSetting("GOMODCACHE"), path.Join(cmp.Or(firstPath, homeFolder("GOPATH", "go")), "pkg/mod"))
}

// inGoModuleCache serves MODULE@VERSION/FILE, as -trimpath writes it, and a path in another machine's cache.
func inGoModuleCache(file string) []string {
	if _, inCache, ok := strings.Cut(file, "/pkg/mod/"); ok && path.IsAbs(file) {
		return []string{path.Join(goModuleCache(), inCache)}
	}
	module, rest, _ := strings.Cut(file, "@")
	version, rest, _ := strings.Cut(rest, "/")
	// For file systems that ignore case, the cache writes A as !a.
	var escaped strings.Builder
	for _, letter := range module + "@" + version {
		if unicode.IsUpper(letter) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(letter))
	}
	return []string{path.Join(goModuleCache(), path.Clean("/"+escaped.String()+"/"+rest))}
}

// standardFile returns the path of a file of Go's standard library from its src folder, if it can be one.
func (b GoBuild) standardFile(file string) (string, bool) {
	if b.Root != "" {
		return strings.CutPrefix(file, b.Root+"/")
	}
	// The first part of a module's path has a dot, and that of a standard package has none.
	first, _, _ := strings.Cut(file, "/")
	return file, b.Version != "" && first != "" && !strings.Contains(first, ".")
}

func (f *Finder) inGoRoot(file string, build GoBuild) (paths []string) {
	inSource, ok := build.standardFile(file)
	if !ok {
		return nil
	}
	for _, toolchain := range f.goToolchains() {
		if toolchain.version == build.Version {
			paths = append(paths, path.Join(toolchain.sources, inSource))
		}
	}
	return paths
}

// isOfAnotherGo reports whether a standard file is at its compiled path, but in another version of Go.
// Its time cannot tell, since a release keeps the times of its files.
func (f *Finder) isOfAnotherGo(name string, build GoBuild) bool {
	if _, isStandard := build.standardFile(name); !isStandard || build.Root == "" || f.isSealed() {
		return false
	}
	version := goVersionAt(path.Dir(build.Root))
	return version != "" && version != build.Version
}

func goVersionAt(root string) string {
	blob, err := mmap.Map(path.Join(root, "VERSION"))
	if err != nil {
		return ""
	}
	defer blob.Close()
	firstLine, _, _ := bytes.Cut(blob.Data, []byte("\n"))
	return string(bytes.TrimSpace(firstLine))
}

// listGoToolchains looks where installers, distributions and the go command itself put them. It runs none.
func listGoToolchains() (found []installation) {
	roots := []string{goSetting("GOROOT"), "/usr/local/go"}
	if command, err := exec.LookPath("go"); err == nil {
		command, _ = filepath.EvalSymlinks(command)
		roots = append(roots, path.Dir(path.Dir(command)))
	}
	home, _ := os.UserHomeDir()
	for _, root := range slices.Concat(roots, foldersIn("/usr/lib", "go"), foldersIn(path.Join("/", home, "sdk"), "go"),
		foldersIn(path.Join(goModuleCache(), "golang.org"), "toolchain@")) {
		if version := goVersionAt(root); path.IsAbs(root) && version != "" {
			found = append(found, installation{path.Join(root, "src"), version})
		}
	}
	return found
}
