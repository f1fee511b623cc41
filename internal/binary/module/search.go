package module

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

// fitness says how well a file answers a search.
type fitness uint8

const (
	otherBuild fitness = iota
	unlike             // another build too, though no build id says so
	useless            // of the right build, but without what is wanted
	makeshift          // taken if nothing better turns up
	perfect
)

// place gives paths to try. It is called only when all before it have failed.
type place func() []string

func at(paths ...string) place { return func() []string { return paths } }

func pathsIn(places []place) iter.Seq[string] {
	return func(yield func(string) bool) {
		var tried []string
		for _, place := range places {
			for _, name := range place() {
				if slices.Contains(tried, name) || name == "" {
					continue
				}
				if tried = append(tried, name); !yield(name) {
					return
				}
			}
		}
	}
}

// search looks for one file, and remembers the most telling failure.
type search struct {
	set     *Set
	problem *Problem
	// fetchFailure is why a debuginfod server could not say whether it has the file.
	fetchFailure error
}

// findELF returns the first perfect file, or else the first makeshift, or nil.
func (s *search) findELF(judge func(*object.File) fitness, places ...place) *object.File {
	var best *object.File
	for name := range pathsIn(places) {
		blob, err := s.set.read(name)
		var file *object.File
		if err == nil {
			file, err = object.Parse(name, blob)
		}
		if err != nil {
			s.noteError(name, err)
			continue
		}
		switch fit := judge(file); {
		case fit == perfect:
			s.set.keep(file)
			return file
		case fit == makeshift && best == nil:
			s.set.keep(file)
			best = file
			continue
		case fit == otherBuild:
			s.note(WrongBuild, name+" is another build than the one recorded: its build id differs")
		case fit == unlike:
			s.note(WrongBuild, name+" is another build than the one recorded: it does not match")
		}
		_ = file.Close()
	}
	return best
}

// findFile returns the first file that is not empty.
func (s *search) findFile(places ...place) answer {
	for name := range pathsIn(places) {
		if blob, err := s.set.read(name); err != nil {
			s.noteError(name, err)
		} else if len(blob.Data) > 0 {
			s.set.keep(blob)
			return answer{Path: name, data: blob.Data}
		}
	}
	return answer{}
}

func (s *search) noteError(name string, err error) {
	switch {
	case errors.Is(err, fs.ErrPermission):
		s.note(Unreadable, name+" may not be read by this user")
	case !errors.As(err, new(*fs.PathError)):
		s.note(Unreadable, fmt.Sprintf("%s cannot be read: %v", name, err))
	}
}

func (s *search) note(kind ProblemKind, cause string) {
	if s.problem == nil {
		s.problem = &Problem{Kind: kind, Cause: cause}
	}
}

// failure is the answer when nothing was found. The cause counts if no file was even seen.
func (s *search) failure(cause, remedy string) answer {
	problem := *cmp.Or(s.problem, &Problem{Kind: Missing, Cause: cause})
	if problem.Remedy = remedy; s.fetchFailure != nil {
		problem.Cause += ", and " + s.fetchFailure.Error()
	}
	return answer{Problem: &problem}
}

// answerWith is the answer for a file that may be nil.
func answerWith(file *object.File) answer {
	if file == nil {
		return answer{}
	}
	return answer{Path: file.Path, data: file.Data(), file: file}
}

// fetched is the place of a file from debuginfod, if any server is named.
func (s *search) fetched(fetch func(c *debuginfod.Client, id, name string) (string, error), id, name string) place {
	return func() []string {
		client := s.set.debuginfod()
		if client == nil || id == "" {
			return nil
		}
		cached, err := fetch(client, id, name)
		if err != nil && !errors.Is(err, debuginfod.ErrNotFound) {
			s.fetchFailure = err
		}
		return []string{cached}
	}
}

func (s *Set) connect() *debuginfod.Client {
	if s.options.Sealed != nil {
		return nil
	}
	settings := debuginfod.FromEnvironment()
	settings.Progress = s.options.Progress
	client := debuginfod.New(settings)
	if client != nil {
		s.keep(client)
	}
	return client
}

// read is the one way to map a file whose path came from a recording or a binary.
func (s *Set) read(name string) (*mmap.Blob, error) {
	if s.options.Sealed == nil {
		return mmap.Map(name)
	}
	data, err := fs.ReadFile(s.options.Sealed, strings.TrimPrefix(path.Clean("/"+name), "/"))
	if err != nil {
		return nil, err
	}
	return mmap.InMemory(data), nil
}
