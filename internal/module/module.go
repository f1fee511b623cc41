package module

import (
	"debug/elf"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/cfi"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// Module is one binary, kernel or other body of code, shared by all processes
// that map it. It is safe for concurrent use.
type Module struct {
	Identity
	ID   profile.ModuleID
	Name string // as perf shows it

	set     *Set
	paths   []string  // every path that it was mapped from
	process []*Module // see Set.Link

	// Each of these is computed on first use.
	image      lazy[*image]
	debugFile  lazy[*object.File]
	symbols    lazy[*object.Table]
	variables  lazy[*object.Table]
	debugInfo  lazy[*dwarf.Data]
	callFrames lazy[*cfi.Table]
	exports    lazy[map[string]object.Export]
}

// lazy is sync.OnceValue without a closure for each of thousands of modules.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// image is what was found of a module.
type image struct {
	file    *object.File // nil if there is no ELF file
	symbols []object.Candidate
	// address converts an offset; it is nil if nothing was found.
	address func(addr.Offset) (addr.ELF, bool)
	problem *Problem
}

// ProblemKind says what keeps a module from having names.
type ProblemKind uint8

// The kinds of problem.
const (
	Missing    ProblemKind = iota // no file was found
	WrongBuild                    // a file was found, but of another build
	Unreadable                    // the file is damaged, or may not be read
)

// Problem is the reason that a module has no names, and the remedy.
type Problem struct {
	Kind          ProblemKind
	Cause, Remedy string
}

func newModule(set *Set, id profile.ModuleID, identity Identity) *Module {
	return &Module{Identity: identity, ID: id, Name: identity.displayName(), set: set}
}

func (m *Module) addPath(path string) {
	// A few are enough to find a copy by.
	const mostPaths = 16
	if len(m.paths) < mostPaths && !slices.Contains(m.paths, path) {
		m.paths = append(m.paths, path)
	}
}

func (m *Module) loaded() *image { return m.image.get(m.load) }

func (m *Module) load() *image {
	switch m.Kind {
	case Binary:
		return m.loadBinary()
	case VDSO:
		return m.loadVDSO()
	case Kernel:
		return m.loadKernel()
	case KernelModule:
		return m.loadKernelModule()
	case Generated:
		return m.loadGenerated()
	case JIT:
		return m.loadJIT()
	case Marker:
		return loadMarkers()
	}
	return &image{}
}

func imageOf(file *object.File) *image { return &image{file: file, address: file.Address} }

// shifted converts the offsets of a module that is one piece, starting at base.
func shifted(base addr.ELF) func(addr.Offset) (addr.ELF, bool) {
	return func(offset addr.Offset) (addr.ELF, bool) { return base + addr.ELF(offset), true }
}

// Problem returns why the module has no names, or nil.
func (m *Module) Problem() *Problem { return m.loaded().problem }

// FoundAt returns the path of the file in use, or "".
func (m *Module) FoundAt() string {
	if file := m.loaded().file; file != nil {
		return file.Path
	}
	return ""
}

// HexBuildID returns the build id of the file in use, or else the recorded one, or "".
func (m *Module) HexBuildID() string {
	if file := m.loaded().file; file != nil && file.BuildID != "" {
		return hex.EncodeToString([]byte(file.BuildID))
	}
	return hex.EncodeToString([]byte(m.BuildID))
}

// Machine returns the architecture of the module's code.
func (m *Module) Machine() elf.Machine {
	if file := m.loaded().file; file != nil {
		return file.Machine
	}
	return m.set.origin.Machine
}

// Address converts an offset to the address that symbols and objdump use.
// It fails if the module was not found.
func (m *Module) Address(offset addr.Offset) (addr.ELF, bool) {
	if convert := m.loaded().address; convert != nil {
		return convert(offset)
	}
	return 0, false
}

// BareAddress returns the number that stands for an offset that Address cannot convert.
func (m *Module) BareAddress(offset addr.Offset) addr.ELF {
	if m.Kind == Kernel {
		return addr.ELF(m.Base) + addr.ELF(offset)
	}
	return addr.ELF(offset)
}

// Code returns up to n bytes at an address, or nil if they are not at hand.
func (m *Module) Code(a addr.ELF, n int) []byte {
	if file := m.loaded().file; file != nil && file.HasCode() {
		return file.Bytes(a, n)
	}
	return nil
}
