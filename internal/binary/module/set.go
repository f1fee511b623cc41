// Package module finds the binaries, debug information and source files that a
// recording refers to, and answers questions about an offset in one of them.
// Nothing is opened before it is asked about, and nothing twice.
package module

import (
	"debug/elf"
	"errors"
	"io/fs"
	"sync"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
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

	// Sealed, if set, holds every file there is: this machine is not consulted. They
	// are either those from Set.Seal, or lie under their recorded paths.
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

	recording   string // its path; empty for a stream
	withJITDump map[int32]bool

	// Each of these is computed on first use.
	kallsyms    func() symbolList
	core        func() *object.Core
	debuginfod  func() *debuginfod.Client
	index       func() sealedIndex
	filesByName func() map[string][]string // below the search paths
	filesByID   func() map[string][]string
	sources     sync.Map // sourceKey to *mmap.Lazy[*Source]
	sealedFiles sync.Map

	mutex  sync.Mutex // guards opened, and each module's answers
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
	s := &Set{options: options, origin: origin, byKey: map[moduleKey]*Module{}, withJITDump: map[int32]bool{}}
	s.kallsyms, s.core = sync.OnceValue(s.loadKallsyms), sync.OnceValue(s.openCore)
	s.debuginfod, s.index = sync.OnceValue(s.connect), sync.OnceValue(s.readIndex)
	s.filesByName, s.filesByID = sync.OnceValue(s.walkSearchPaths), sync.OnceValue(s.readBuildIDs)
	s.append(Identity{Kind: Unknown, Path: unknownName})
	s.append(Identity{Kind: Unknown, Path: unknownName, InKernel: true})
	s.append(Identity{Kind: Marker, Path: unknownName})
	return s
}

// NameRecording gives the recording's own path, which tells when it was made and
// leads to the files within it. It has no effect on a stream.
func (s *Set) NameRecording(path string) {
	if s.origin.Folder != "" {
		s.recording = path
	}
}

// Recording returns the path from NameRecording, or "".
func (s *Set) Recording() string { return s.recording }

// UsesDebuginfod reports whether a debuginfod server is asked for what is missing.
func (s *Set) UsesDebuginfod() bool { return s.debuginfod() != nil }

// IsBundle reports whether the set has only the files from Seal.
func (s *Set) IsBundle() bool { return s.index() != nil }

// FileRemedy returns a remedy that provides a missing file, or for a bundle, where no such remedy works, one that does.
func (s *Set) FileRemedy(remedy string) string {
	if s.IsBundle() {
		return "export the bundle again where what it lacks can be found, since it uses only its own files"
	}
	return remedy
}

// Add returns the module with that identity. Mappings of one build share a
// module, whatever folder it lies in, as long as the file's name is the same.
func (s *Set) Add(identity Identity) *Module {
	key := identity.key()
	key.name += identity.Region // regions share their process's map, but each has a name
	m := s.byKey[key]
	if m == nil {
		m = s.append(identity)
		s.byKey[key] = m
	}
	m.addMapping(&identity)
	if m.Kind == JITDump {
		s.withJITDump[identity.PID] = true
	}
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

// CheckFiles raises a fault if an open binary has been overwritten in place, which need not cause one by itself.
func (s *Set) CheckFiles() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, opened := range s.opened {
		if file, ok := opened.(*object.File); ok && file.IsOverwritten() {
			mmap.RaiseFault()
		}
	}
}

// keep ties a file's life to the set's.
func (s *Set) keep(file interface{ Close() error }) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.opened = append(s.opened, file)
}
