package finder

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Kind says what a module is, and so what an offset in it means.
type Kind uint8

// The kinds of module.
const (
	Unknown      Kind = iota // nothing; the offset is the runtime address
	Binary                   // an ELF file; a file offset
	VDSO                     // the kernel's code within a process; a file offset
	JIT                      // a process's anonymous code; the runtime address
	Kernel                   // the distance from the anchor symbol
	KernelModule             // the distance from where it was loaded
	Generated                // one function that the kernel made, such as a BPF program; the distance from its start
	Marker                   // no code; the offset is an unwind.End
	JITDump                  // the code in a jitdump; an address that the function has to itself
	Given                    // code that the profile itself names; one of its points, or else an address
)

const (
	// UnknownName is perf's name for code that nothing is known of.
	UnknownName = "[unknown]"
	// KernelName is perf's name for the kernel, and the prefix of its mapping's name.
	KernelName = "[kernel.kallsyms]"
	// deletedSuffix is what the kernel appends to the path of a mapped file that has been removed.
	deletedSuffix = " (deleted)"
)

// Identity is what a recording says about a module.
type Identity struct {
	Kind     Kind
	InKernel bool
	Path     string
	BuildID  string // raw bytes, or empty
	PID      int32  // the first process that mapped it

	Inode Inode // of a Binary, unless the mapping itself had the build id
	// Namesake counts the other files that the recording showed at this path before.
	Namesake int

	// Where it was first mapped. In the kernel, Base is 0 if that was hidden from perf.
	Base   addr.Runtime
	Size   uint64
	Offset addr.Offset // of Base, in a Binary
	Anchor string      // the kernel's symbol at Base

	Region    string // for JIT code: the name that its runtime gave the memory, if any
	Monotonic bool   // for a JITDump: the recording's times are those of CLOCK_MONOTONIC
}

// IdentifyUser classifies the name of an executable mapping of a process.
func IdentifyUser(name string, pid int32) Identity {
	has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	generated := Identity{Kind: JIT, Path: fmt.Sprintf("/tmp/perf-%d.map", pid), PID: pid}
	switch {
	case name == "[vdso]":
		return Identity{Kind: VDSO, Path: name, PID: pid}
	case name == "//anon" || name == "" || has("/dev/zero") || has("/anon_hugepage") || has("/SYSV") ||
		has("[stack") || name == "[heap]":
		return generated
	case has("[anon:") || has("[anon_shmem:") || has("/memfd:doublemapper") || has("/memfd:jit"):
		generated.Region = path.Base(name)
		return generated
	case isJITDump(name):
		return Identity{Kind: JITDump, Path: name, PID: pid}
	}
	return Identity{Kind: Binary, Path: name, PID: pid}
}

// isJITDump recognises jit-PID.dump, which a runtime maps as code only so that perf notes its path.
func isJITDump(name string) bool {
	base := path.Base(strings.TrimSuffix(name, deletedSuffix))
	return strings.HasPrefix(base, "jit-") && strings.HasSuffix(base, ".dump")
}

// Key is equal for the mappings of one module.
type Key struct {
	kind          Kind
	name, buildID string
	namesake      int
	offset        addr.Offset // in an archive, which can hold several binaries
	region        string      // regions share their process's perf map, but each has a name
}

// Key identifies a module by its build id and file name, whatever folder it lies in, or else by its path.
func (id *Identity) Key() Key {
	key := Key{kind: id.Kind, name: id.Path, buildID: id.BuildID, namesake: id.Namesake, region: id.Region}
	if id.BuildID != "" {
		key.name = path.Base(id.livePath())
	}
	if id.Kind == Binary && id.BuildID == "" && isArchive(id.livePath()) {
		key.offset = id.Offset
	}
	return key
}

// isArchive goes by the name, because modules are told apart before any file is opened.
func isArchive(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".apk", ".zip", ".jar", ".aar", ".whl", ".egg", ".pyz", ".pex", ".par", ".tar":
		return true
	}
	return false
}

// livePath is the recorded path without the mark of a deleted file.
func (id *Identity) livePath() string { return strings.TrimSuffix(id.Path, deletedSuffix) }

// IsOfSystem reports whether the module lies where distributions put their files.
func (id *Identity) IsOfSystem() bool {
	isIn := func(folder string) bool { return strings.HasPrefix(id.Path, folder) }
	inSystemFolder := isIn("/usr/") || isIn("/lib") || isIn("/bin/") || isIn("/sbin/")
	return id.InKernel || inSystemFolder && !isIn("/usr/local/")
}

// DisplayName names a module as perf does.
func (id *Identity) DisplayName() string {
	switch id.Kind {
	case JIT, JITDump:
		return cmp.Or(id.Region, fmt.Sprintf("[JIT] tid %d", id.PID))
	case Kernel:
		return KernelName
	case KernelModule:
		return "[" + id.KernelModuleName() + "]"
	case Binary, Given:
		return path.Base(id.Path)
	}
	return id.Path
}

// KernelModuleName gives snd_pcm for …/snd-pcm.ko.zst and for [snd_pcm].
func (id *Identity) KernelModuleName() string {
	name, _, _ := strings.Cut(strings.Trim(path.Base(id.Path), "[]"), ".ko")
	return strings.ReplaceAll(name, "-", "_")
}

// sameBuild compares a recorded build id with a file's.
func sameBuild(recorded, actual string) bool {
	return actual != "" && comparableID(recorded) == comparableID(actual)
}

// comparableID allows for recordings, which hold at most 20 bytes, and if old pad a shorter id with zeros.
func comparableID(id string) string {
	const recordedSize = 20
	return strings.TrimRight(id[:min(len(id), recordedSize)], "\x00")
}
