package finder

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

// fitness says how well a file answers a search, from worst to best.
type fitness uint8

const (
	otherBuildID fitness = iota // its build id is not the one wanted
	mismatched                  // another build too, though no build id says so
	useless                     // of the right build, but without what is wanted
	fallback                    // taken if nothing better turns up
	perfect
)

// place gives paths to try. It is called only when all before it have failed.
type place func() []string

func at(paths ...string) place { return func() []string { return paths } }

// pathsIn yields each path of some places once. The paths are copies, since one may have come
// from a mapped file, and results must outlive those.
func pathsIn(places ...place) iter.Seq[string] {
	return func(yield func(string) bool) {
		tried := map[string]bool{"": true}
		for _, place := range places {
			for _, name := range place() {
				if tried[name] {
					continue
				}
				tried[name] = true
				if !yield(strings.Clone(name)) {
					return
				}
			}
		}
	}
}

// search looks for one file, and remembers why the first file that it saw was refused.
type search struct {
	finder  *Finder
	refusal *Problem
	// fetchFailure is why a debuginfod server could not say whether it has the file.
	fetchFailure error
	// unwrap, if set, is asked for the ELF file within a file that is not one itself. It may return nil.
	unwrap func(name string) *object.File
}

func (f *Finder) newSearch() *search { return &search{finder: f} }

// findELF returns the first perfect file, or else the first fallback, or nil.
func (s *search) findELF(judge func(*object.File) fitness, places ...place) *object.File {
	var firstFallback *object.File
	for name := range pathsIn(places...) {
		file, err := s.finder.readELF(name)
		if errors.Is(err, object.ErrNotELF) && s.unwrap != nil {
			file = s.unwrap(name)
		}
		if file == nil {
			s.noteError(name, err)
			continue
		}
		switch fit := judge(file); {
		case fit == perfect:
			s.finder.closeLater(file)
			return file
		case fit == fallback && firstFallback == nil:
			s.finder.closeLater(file)
			firstFallback = file
			continue
		case fit == otherBuildID:
			s.refuse(WrongBuild, name+" is another build than the one recorded: its build id differs")
		case fit == mismatched:
			s.refuse(WrongBuild, name+" is another build than the one recorded: it does not match")
		}
		_ = file.Close()
	}
	return firstFallback
}

// findFile returns the first file that is not empty.
func (s *search) findFile(places ...place) Found {
	for name := range pathsIn(places...) {
		blob, err := s.finder.read(name)
		switch {
		case err != nil:
			s.noteError(name, err)
		case len(blob.Data) == 0:
			s.refuse(Unreadable, name+" is empty")
		default:
			s.finder.closeLater(blob)
			return Found{Path: name, Data: blob.Data}
		}
	}
	return Found{}
}

// noteError passes over a path that merely leads to no file.
func (s *search) noteError(name string, err error) {
	switch {
	case errors.Is(err, fs.ErrPermission):
		s.refuse(Unreadable, name+" may not be read by this user")
	case !errors.As(err, new(*fs.PathError)):
		s.refuse(Unreadable, fmt.Sprintf("%s cannot be read: %v", name, err))
	}
}

func (s *search) refuse(kind ProblemKind, cause string) {
	if s.refusal == nil {
		s.refusal = &Problem{Kind: kind, Cause: cause}
	}
}

// failure is the result when nothing was found. The cause is used only if no file was even seen.
func (s *search) failure(cause, remedy string) Found {
	kind := Missing
	if s.refusal != nil {
		kind, cause = s.refusal.Kind, s.refusal.Cause
	}
	if s.fetchFailure != nil {
		cause += ", and " + s.fetchFailure.Error()
	}
	return notFound(kind, cause, remedy)
}

// fetchedBinary is the place of a build's binary on a debuginfod server. The name is only shown.
func (s *search) fetchedBinary(id, name string) place {
	return s.fetched(id, func(c *debuginfod.Client) (string, error) { return c.Executable(s.finder.options.Context, id, name) })
}

// fetchedDebugFile is fetchedBinary for a separate debug file.
func (s *search) fetchedDebugFile(id, name string) place {
	return s.fetched(id, func(c *debuginfod.Client) (string, error) { return c.DebugInfo(s.finder.options.Context, id, name) })
}

// fetched is the place of a download, if any server is named and the build id is known.
func (s *search) fetched(id string, fetch func(*debuginfod.Client) (string, error)) place {
	return func() []string {
		client := s.finder.debuginfod()
		if client == nil || id == "" {
			return nil
		}
		cached, err := fetch(client)
		if err != nil && !errors.Is(err, debuginfod.ErrNotFound) {
			s.fetchFailure = err
		}
		return []string{cached}
	}
}

func (f *Finder) connect() *debuginfod.Client {
	if f.isSealed() {
		return nil
	}
	settings := debuginfod.FromEnvironment()
	settings.Progress = f.options.Progress
	client := debuginfod.New(settings)
	if client != nil {
		f.closeLater(client)
	}
	return client
}

// read is the one way to map a file whose path came from a recording or a binary.
func (f *Finder) read(name string) (*mmap.Blob, error) {
	if !f.isSealed() {
		return mmap.Map(name)
	}
	data, err := fs.ReadFile(f.options.Sealed, strings.TrimPrefix(path.Clean("/"+name), "/"))
	if err != nil {
		return nil, err
	}
	return mmap.InMemory(data), nil
}

func (f *Finder) readELF(name string) (*object.File, error) {
	blob, err := f.read(name)
	if err != nil {
		return nil, err
	}
	return object.Parse(name, blob)
}
