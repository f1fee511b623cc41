// Package module finds the binaries, debug information and source files that a
// recording refers to, and answers questions about an offset in one of them.
// Nothing is opened before it is asked about, and nothing twice.
package module

import (
	"debug/elf"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/progress"
	"github.com/hotlens/hotlens/internal/wire"
)

// Options say where to look for files.
type Options struct {
	SymFS       string   // stands in for / in every recorded path
	BuildIDDir  string   // perf's build-id cache; ~/.debug if empty
	SearchPaths []string // folders to look in by build id and by name
	SourcePaths []string // folders to look for source files in
	Prefix      string   // put before each source path, after PrefixStrip of its folders are removed
	PrefixStrip int
	Vmlinux     string
	Kallsyms    string

	// Sealed, if set, holds every file there is: this machine is not consulted.
	Sealed fs.FS

	Progress progress.Func
}

// Origin describes the recording and the machine that it was made on.
type Origin struct {
	Folder        string // where the recording lies; empty for a stream
	Hostname      string
	KernelRelease string
	Machine       elf.Machine
}

// Set holds the modules of one recording. Add and Link belong to loading, which
// is sequential; all else is safe for concurrent use.
type Set struct {
	options Options
	origin  Origin
	modules []*Module
	byKey   map[moduleKey]*Module

	kallsyms func() (*object.Kallsyms, *Problem)
	sources  sync.Map // sourceKey to func() *Source

	mutex  sync.Mutex
	opened []interface{ Close() error }
}

type moduleKey struct {
	kind     Kind
	name, id string
}

// The modules that every set starts with.
const (
	UnknownUser   profile.ModuleID = iota // addresses that nothing is mapped at
	UnknownKernel                         // the same, in kernel mode
	StackEnds                             // the roots that mark incomplete stacks
)

// NewSet returns a set with only the standard modules in it.
func NewSet(options Options, origin Origin) *Set {
	s := &Set{options: options, origin: origin, byKey: map[moduleKey]*Module{}}
	s.kallsyms = sync.OnceValues(s.loadKallsyms)
	s.append(Identity{Kind: Unknown, Path: unknownName})
	s.append(Identity{Kind: Unknown, Path: unknownName, InKernel: true})
	s.append(Identity{Kind: Marker, Path: unknownName})
	return s
}

// Add returns the module with that identity. Mappings of one build share a
// module, whatever folder it lies in, as long as the file's name is the same.
func (s *Set) Add(identity Identity) *Module {
	key := moduleKey{identity.Kind, identity.Path, identity.BuildID}
	if identity.BuildID != "" {
		key.name = path.Base(identity.Path)
	}
	m := s.byKey[key]
	if m == nil {
		m = s.append(identity)
		s.byKey[key] = m
	}
	m.addPath(identity.Path)
	return m
}

func (s *Set) append(identity Identity) *Module {
	m := newModule(s, profile.ModuleID(len(s.modules)), identity)
	s.modules = append(s.modules, m)
	return m
}

// Link says which modules share a process, in the order of loading. Calls from
// one module into another are resolved within the first process that has it.
func (s *Set) Link(process []*Module) {
	for _, m := range process {
		if m.process == nil {
			m.process = process
		}
	}
}

// At returns the module with an id.
func (s *Set) At(id profile.ModuleID) *Module { return s.modules[id] }

// All returns the modules by id.
func (s *Set) All() []*Module { return s.modules }

// Close unmaps all files. Names and bytes that came from them become invalid.
func (s *Set) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var errs []error
	for _, file := range s.opened {
		errs = append(errs, file.Close())
	}
	s.opened = nil
	return errors.Join(errs...)
}

// keep ties a file's life to the set's.
func (s *Set) keep(file interface{ Close() error }) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.opened = append(s.opened, file)
}

// read is the one way to a file whose path came from a recording or a binary.
func (s *Set) read(name string) (*wire.Blob, error) {
	if s.options.Sealed == nil {
		return wire.Map(name)
	}
	data, err := fs.ReadFile(s.options.Sealed, strings.TrimPrefix(path.Clean("/"+name), "/"))
	if err != nil {
		return nil, err
	}
	return wire.InMemory(data), nil
}

// usesHost reports whether the running kernel and its files may stand for the recorded ones.
func (s *Set) usesHost() bool { return s.options.Sealed == nil && s.options.SymFS == "" }
