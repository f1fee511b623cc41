package module

import (
	"io/fs"

	"github.com/hotlens/hotlens/internal/binary/finder"
)

// Package finder defines what a recording says about a module, and why a file can be missing.
// They are part of this package's own interface too, so that its callers need only this one.
type (
	// Options say where to look for files.
	Options = finder.Options
	// Origin describes the recording and the machine that it was made on.
	Origin = finder.Origin
	// Identity is what a recording says about a module.
	Identity = finder.Identity
	// Inode is the kernel's number for a mapped file.
	Inode = finder.Inode
	// Kind says what a module is, and so what an offset in it means.
	Kind = finder.Kind
	// Problem is the reason that a module has no names or doubtful ones, and the remedy.
	Problem = finder.Problem
	// ProblemKind says what keeps a module from having names, or puts them in doubt.
	ProblemKind = finder.ProblemKind
)

// The kinds of module.
const (
	Unknown      = finder.Unknown
	Binary       = finder.Binary
	VDSO         = finder.VDSO
	JIT          = finder.JIT
	Kernel       = finder.Kernel
	KernelModule = finder.KernelModule
	Generated    = finder.Generated
	Marker       = finder.Marker
	JITDump      = finder.JITDump
	Given        = finder.Given
)

// The kinds of problem. The last two come only from Module.Doubt.
const (
	Missing    = finder.Missing
	WrongBuild = finder.WrongBuild
	Unreadable = finder.Unreadable
	Changed    = finder.Changed
	Reused     = finder.Reused
)

// The cures that a problem can name.
const (
	GiveRoot = finder.GiveRoot
	Unpack   = finder.Unpack
)

// KernelName is perf's name for the kernel, and the prefix of its mapping's name.
const KernelName = finder.KernelName

// IdentifyUser classifies the name of an executable mapping of a process.
func IdentifyUser(name string, pid int32) Identity { return finder.IdentifyUser(name, pid) }

// OwnVDSO returns a copy of this process's vDSO, which every 64-bit process shares, or nil.
func OwnVDSO() []byte { return finder.OwnVDSO() }

// CheckSealed refuses files that Set.Seal cannot have made, before a set relies on them.
func CheckSealed(files fs.FS) error { return finder.CheckSealed(files) }

// UniteSealed returns the files from several calls of Set.Seal as those of one.
func UniteSealed(seals []fs.FS) fs.FS { return finder.UniteSealed(seals) }
