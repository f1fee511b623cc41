package module

import (
	"debug/elf"
	"encoding/hex"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// Module is one binary, kernel or other body of code, shared by all processes
// that map it. It is safe for concurrent use.
type Module struct {
	Identity
	ID   profile.ModuleID
	Name string // as perf shows it

	set      *Set
	files    *finder.Locator
	process  []*Module  // see Set.Link
	lostDump *Module    // see StandInFor
	given    *givenCode // see AddGiven

	// Each of these is computed on first use.
	contents   mmap.Lazy[*contents]
	debugFile  mmap.Lazy[finder.Found]
	dwzFile    mmap.Lazy[*object.File]
	miniDebug  mmap.Lazy[*object.File]
	otherLines mmap.Lazy[lineTable]
	symbols    mmap.Lazy[*object.Table]
	variables  mmap.Lazy[*object.Table]
	debugInfo  mmap.Lazy[*dwarf.Data]
	callFrames mmap.Lazy[*cfi.Table]
	resolvers  mmap.Lazy[map[object.SymbolID][]object.SymbolID]
	goBuild    mmap.Lazy[finder.GoBuild]
	exports    mmap.Lazy[map[string]object.Export]
}

// contents is what was found of a module.
type contents struct {
	file    *object.File       // nil if there is no ELF file
	symbols []object.Candidate // beyond those of file
	address addressRule        // nil if nothing was found
	problem *Problem

	// Without an ELF file: what names the code, and where its bytes come from, if anywhere.
	path   string
	listed func() *object.Table // in place of symbols
	dump   *object.JITDump
	given  givenLines
	code   func(addr.ELF, int) []byte
	inCore bool // the bytes are those of the kernel's memory

	// refusedVmlinux is why a kernel that has only a list of symbols did not get its image.
	refusedVmlinux *Problem

	// doubt is why names may be wrong: at the doubtful addresses, or at all if that is nil.
	doubt    *Problem
	doubtful func(addr.ELF) bool
}

// addressRule converts an offset in a module to an address. It fails for one that the module does not hold.
type addressRule func(addr.Offset) (addr.ELF, bool)

// shifted is the rule of a module that is one piece, starting at base.
func shifted(base addr.ELF) addressRule {
	return func(offset addr.Offset) (addr.ELF, bool) { return base + addr.ELF(offset), true }
}

// unusable is the contents of a module whose file is of no use.
func unusable(kind ProblemKind, cause, remedy string) *contents {
	return &contents{problem: &Problem{Kind: kind, Cause: cause, Remedy: remedy}}
}

func (m *Module) loaded() *contents { return m.contents.Get(m.load) }

func (m *Module) load() *contents {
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
		return m.loadPerfMap()
	case JITDump:
		return m.loadJITDump()
	case Given:
		return m.loadGiven()
	case Marker:
		return loadMarkers()
	}
	return &contents{}
}

// Problem returns why the module has no names, or nil.
func (m *Module) Problem() *Problem { return m.loaded().problem }

// FoundAt returns the path of the file in use, or "".
func (m *Module) FoundAt() string {
	if file := m.loaded().file; file != nil {
		return file.Path
	}
	return m.loaded().path
}

// Doubt returns why the name at an offset may be wrong, or nil.
func (m *Module) Doubt(offset addr.Offset) *Problem {
	found := m.loaded()
	if a, ok := m.Address(offset); !ok || found.doubtful != nil && !found.doubtful(a) {
		return nil
	}
	return found.doubt
}

// HasDoubts reports whether Doubt can return anything but nil.
func (m *Module) HasDoubts() bool { return m.loaded().doubt != nil }

// HexBuildID returns the build id of the file in use, or else the recorded one, or "".
func (m *Module) HexBuildID() string { return hex.EncodeToString([]byte(m.rawBuildID())) }

func (m *Module) rawBuildID() string {
	if file := m.loaded().file; file != nil && file.BuildID != "" {
		return file.BuildID
	}
	return m.BuildID
}

// Machine returns the architecture of the module's code.
func (m *Module) Machine() elf.Machine {
	if file := m.loaded().file; file != nil {
		return file.Machine
	}
	if dump := m.loaded().dump; dump != nil && m.set.origin.Machine == elf.EM_NONE {
		return dump.Machine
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
	if code := m.loaded().code; code != nil {
		return code(a, n)
	}
	return nil
}
