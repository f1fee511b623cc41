package module

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/wire"
)

const systemDebugFolder = "/usr/lib/debug"

// search tries paths for one ELF file, and remembers the most telling failure.
type search struct {
	set     *Set
	accept  func(*object.File) bool
	problem *Problem
}

// first returns the first acceptable file among paths, or nil.
func (s *search) first(paths ...string) *object.File {
	for _, candidate := range paths {
		blob, err := s.set.read(candidate)
		var file *object.File
		if err == nil {
			file, err = object.Parse(candidate, blob)
		}
		switch {
		case err == nil && s.accept(file):
			s.set.keep(file)
			return file
		case err == nil:
			s.note(WrongBuild, candidate+" is another build than the one recorded: its build id differs")
			_ = file.Close()
		case errors.Is(err, fs.ErrPermission):
			s.note(Unreadable, candidate+" may not be read by this user")
		case !errors.As(err, new(*fs.PathError)):
			s.note(Unreadable, fmt.Sprintf("%s cannot be read: %v", candidate, err))
		}
	}
	return nil
}

func (s *search) note(kind ProblemKind, cause string) {
	if s.problem == nil {
		s.problem = &Problem{Kind: kind, Cause: cause}
	}
}

// rooted puts a recorded path under --symfs.
func (s *Set) rooted(name string) string {
	if s.options.SymFS == "" {
		return name
	}
	return path.Join(s.options.SymFS, path.Clean("/"+name))
}

// byBuildID returns .build-id/ab/cdef… under a folder.
func byBuildID(folder, id string) string {
	digits := hex.EncodeToString([]byte(id))
	return path.Join(folder, ".build-id", digits[:2], digits[2:])
}

// cached returns the paths of a file in perf's build-id cache.
func (s *Set) cached(id, name string) []string {
	folder := s.options.BuildIDDir
	if home, err := os.UserHomeDir(); folder == "" && err == nil {
		folder = s.rooted(path.Join(home, ".debug"))
	}
	if id == "" || folder == "" {
		return nil
	}
	return []string{path.Join(byBuildID(folder, id), name)}
}

func (m *Module) loadBinary() *image {
	if !strings.HasPrefix(m.Path, "/") && strings.HasPrefix(m.Path, "[") {
		return &image{} // such as [vsyscall] and [uprobes], which no file holds
	}
	search := search{set: m.set, accept: func(file *object.File) bool {
		return m.BuildID == "" || sameBuild(m.BuildID, file.BuildID)
	}}
	if file := search.first(m.binaryPaths()...); file != nil {
		return imageOf(file)
	}
	search.note(Missing, m.set.rooted(m.Path)+" was not found")
	search.problem.Remedy = "put the recorded build in a folder and name it with --search-path, or give its root with --symfs"
	return &image{problem: search.problem}
}

func (m *Module) binaryPaths() []string {
	var paths []string
	for _, name := range m.paths {
		// What now has the name of a deleted file is that file only if the build id says so.
		if name, deleted := strings.CutSuffix(name, deletedSuffix); !deleted || m.BuildID != "" {
			paths = append(paths, m.set.rooted(name))
		}
	}
	paths = append(paths, m.set.cached(m.BuildID, "elf")...)
	for _, folder := range m.set.options.SearchPaths {
		paths = append(paths, path.Join(folder, m.Name))
	}
	return paths
}

// separateDebugFile returns the file that holds what was stripped from the module, or nil.
func (m *Module) separateDebugFile() *object.File { return m.debugFile.get(m.findDebugFile) }

func (m *Module) findDebugFile() *object.File {
	binary := m.loaded().file
	if binary == nil {
		return nil
	}
	linkName, checksum := debugLink(binary)
	search := search{set: m.set, accept: func(file *object.File) bool {
		// A debug link can bear the binary's own name, and so lead back to the stripped file.
		if !file.HasSymtab() && !hasDWARF(file) || file.Path == binary.Path {
			return false
		}
		if binary.BuildID != "" {
			return file.BuildID == binary.BuildID
		}
		return crc32.ChecksumIEEE(file.Data()) == checksum
	}}
	var paths []string
	if binary.BuildID != "" {
		paths = append(m.set.cached(binary.BuildID, "debug"), byBuildID(m.set.rooted(systemDebugFolder), binary.BuildID)+".debug")
	}
	if folder := path.Dir(binary.Path); linkName != "" {
		paths = append(paths, path.Join(folder, linkName), path.Join(folder, ".debug", linkName),
			m.set.rooted(path.Join(systemDebugFolder, path.Dir(m.Path), linkName)))
	}
	return search.first(paths...)
}

func debugLink(file *object.File) (name string, checksum uint32) {
	data, _ := file.Section(".gnu_debuglink") // a damaged link is no link
	c := wire.NewCursor(data, file.Order)
	name = c.CString()
	c.Skip(uint64(-c.Offset() & 3))
	if checksum = c.U32(); c.Failed() {
		return "", 0
	}
	return name, checksum
}
