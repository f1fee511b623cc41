package module

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/wire"
)

const kallsymsRemedy = "copy /proc/kallsyms from the recorded machine and name it with --kallsyms"

func (s *Set) kernel() *Module {
	for _, m := range s.modules {
		if m.Kind == Kernel {
			return m
		}
	}
	return &Module{}
}

// mayBeThisKernel reports whether nothing in the recording speaks against the running kernel.
func (s *Set) mayBeThisKernel() bool {
	var host unix.Utsname
	if runtime.GOOS != "linux" || unix.Uname(&host) != nil {
		return false
	}
	if recorded := s.kernel().BuildID; recorded != "" {
		if notes, err := os.ReadFile("/sys/kernel/notes"); err == nil {
			return sameBuild(recorded, object.BuildIDInNotes(notes, wire.LittleEndian))
		}
	}
	return s.origin.KernelRelease == "" || s.origin.KernelRelease == unix.ByteSliceToString(host.Release[:])
}

func (s *Set) loadKallsyms() (*object.Kallsyms, *Problem) {
	kernel := s.kernel()
	paths := s.cached(kernel.BuildID, "kallsyms")
	if s.options.Kallsyms != "" {
		paths = []string{s.options.Kallsyms}
	}
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			return object.ParseKallsyms(text), nil
		} else if s.options.Kallsyms != "" {
			return nil, &Problem{Unreadable, err.Error(), kallsymsRemedy}
		}
	}
	otherKernel := &Problem{WrongBuild, "the recording is of another kernel build than the one running here", kallsymsRemedy}
	if !s.usesHost() || !s.mayBeThisKernel() {
		return nil, otherKernel
	}
	text, err := os.ReadFile("/proc/kallsyms")
	symbols := object.ParseKallsyms(text)
	if err != nil || len(symbols.Anchors) == 0 {
		return nil, &Problem{Unreadable, "/proc/kallsyms hides its addresses from this user", "run as root, or `sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`"}
	}
	// With no build id to go by, only an equal load address shows that it is the same kernel.
	if kernel.BuildID == "" && symbols.Anchors[kernel.Anchor] != addr.ELF(kernel.Base) {
		return nil, otherKernel
	}
	return symbols, nil
}

func (m *Module) loadKernel() *image {
	symbols, problem := m.set.kallsyms()
	if problem != nil {
		return &image{problem: problem}
	}
	// The list may be of another boot, with the kernel at another random address.
	base, ok := symbols.Anchors[m.Anchor]
	if !ok || m.Base == 0 {
		base = addr.ELF(m.Base)
	}
	return &image{symbols: symbols.Code[""], address: shifted(base)}
}

func (m *Module) loadKernelModule() *image {
	symbols, problem := m.set.kallsyms()
	if problem != nil {
		return &image{problem: problem}
	}
	// Modules move with every load, so the list must show this one where it was recorded.
	own, lowest := symbols.Code[m.kernelModuleName()], ^addr.ELF(0)
	for i := range own {
		lowest = min(lowest, own[i].Start)
	}
	if uint64(lowest)-uint64(m.Base) >= m.Size {
		return &image{problem: &Problem{Missing, fmt.Sprintf("%s is not loaded where it was recorded", m.Name), kallsymsRemedy}}
	}
	return &image{symbols: own, address: shifted(addr.ELF(m.Base))}
}

func (m *Module) loadGenerated() *image {
	return &image{symbols: []object.Candidate{{Name: m.Path, Size: m.Size}}, address: shifted(0)}
}
