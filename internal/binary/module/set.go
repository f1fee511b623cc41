// Package module answers questions about an offset in a module: which function, source line
// and instructions are there, and how to unwind from it.
//
// A module is one body of code that a recording refers to: a program, a library, the kernel, or what
// a JIT compiler generated. Make a Set, Add each mapping of the recording, and ask the Module that it
// returns. Module.Address turns an offset into the address that most other methods take.
//
// This package opens no file itself: package finder does. Nothing is looked for before it is asked
// about, and nothing twice.
//
// Names of symbols, the strings of DWARF and bytes of code point into mapped files, and are valid
// only until Set.Close. Paths of files, problems, errors and source text own their memory.
package module

import (
	"fmt"
	"os"
	"sync"

	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/profile"
)

// Set holds the modules of one recording. Add and Link belong to loading, which
// is sequential; all else is safe for concurrent use.
type Set struct {
	finder  *finder.Finder
	origin  Origin
	modules []*Module
	byKey   map[finder.Key]*Module
	kernel  *Module // nil if the recording does not map it

	withJITDump map[int32]bool // by process id
	sources     sync.Map       // sourceKey to *mmap.Lazy[*Source]
}

// The modules that every set starts with.
const (
	UnknownUser   profile.ModuleID = iota // addresses that nothing is mapped at
	UnknownKernel                         // the same, in kernel mode
	StackEnds                             // the roots that mark incomplete stacks
)

// MaxModules bounds the modules of one input. Each takes some kilobytes, and far more than its record does.
const MaxModules = 250_000

// HowToLiftLimits ends the error of a limit that a real recording could pass.
const HowToLiftLimits = "set HOTLENS_NO_LIMITS=1 on a machine with memory to spare"

// LimitsAreLifted reports whether the user has followed HowToLiftLimits.
func LimitsAreLifted() bool { return os.Getenv("HOTLENS_NO_LIMITS") != "" }

// CheckCount refuses an input that has too many modules. A source calls it before it has added many more than that.
func CheckCount(name string, count int) error {
	if count <= MaxModules || LimitsAreLifted() {
		return nil
	}
	return fmt.Errorf("%s names more than %d binaries, which is the limit; record fewer processes or a shorter time, or %s",
		name, MaxModules, HowToLiftLimits)
}

// NewSet returns a set with only the standard modules in it.
func NewSet(options Options, origin Origin) *Set {
	s := &Set{finder: finder.New(options, origin), origin: origin, byKey: map[finder.Key]*Module{}, withJITDump: map[int32]bool{}}
	s.append(Identity{Kind: Unknown, Path: finder.UnknownName})
	s.append(Identity{Kind: Unknown, Path: finder.UnknownName, InKernel: true})
	s.append(Identity{Kind: Marker, Path: finder.UnknownName})
	return s
}

// NameRecording gives the recording's own path, which tells when it was made and
// leads to the files within it. It has no effect on a stream.
func (s *Set) NameRecording(path string) { s.finder.NameRecording(path) }

// Recording returns the path from NameRecording, or "".
func (s *Set) Recording() string { return s.finder.Recording() }

// UsesDebuginfod reports whether a debuginfod server is asked for what is missing.
func (s *Set) UsesDebuginfod() bool { return s.finder.UsesDebuginfod() }

// Tarball returns the archive that the cure Unpack is about.
func (s *Set) Tarball() string { return s.finder.Tarball() }

// IsBundle reports whether the set has only the files from Seal.
func (s *Set) IsBundle() bool { return s.finder.IsBundle() }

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
	key := identity.Key()
	m := s.byKey[key]
	if m == nil {
		m = s.append(identity)
		s.byKey[key] = m
	}
	m.files.AddMapping(&identity)
	if m.Kind == JITDump {
		s.withJITDump[identity.PID] = true
	}
	return m
}

func (s *Set) append(identity Identity) *Module {
	m := &Module{Identity: identity, ID: profile.ModuleID(len(s.modules)), Name: identity.DisplayName(), set: s, files: s.finder.NewLocator(identity)}
	s.modules = append(s.modules, m)
	if m.Kind == Kernel && s.kernel == nil {
		s.kernel = m
	}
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

// Relations are what loading tells a module about others, apart from its Identity.
type Relations struct {
	Process     []*Module // see Set.Link
	StandsInFor *Module   // see StandInFor
}

// Relations returns what Relate needs to make an equal module in another set.
func (m *Module) Relations() Relations { return Relations{m.process, m.lostDump} }

// Relate belongs to loading, like Set.Add.
func (m *Module) Relate(r Relations) {
	m.process = r.Process
	m.lostDump = r.StandsInFor
}

// At returns the module with an id.
func (s *Set) At(id profile.ModuleID) *Module { return s.modules[id] }

// All returns the modules by id.
func (s *Set) All() []*Module { return s.modules }

// Close unmaps all files. Names and bytes that came from them become invalid.
func (s *Set) Close() error { return s.finder.Close() }

// CheckFiles raises a fault if an open binary has been overwritten in place, which need not cause one by itself.
func (s *Set) CheckFiles() { s.finder.CheckFiles() }
