// Package finder finds the files that a recording refers to, and says why one is missing.
//
// A recording holds only the paths and build ids of the code that ran. By the time it is read,
// those files may have been moved, rebuilt or stripped, or may lie in a container or on another
// machine. Make one Finder for a recording, and one Locator for each of its modules. A Locator has
// a method for each kind of file: the binary, its debug file, a source file, and so on.
//
// Each search tries a list of places in order, and stops at the first file of the right build.
// Its result is noted, so that a Seal can pack the results for another machine.
package finder

import (
	"context"
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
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
	// are either those of a Seal, or lie under their recorded paths.
	Sealed fs.FS

	// Context ends downloads and the walk of the search paths when it is cancelled. A file that is
	// given up stays missing, so it should last as long as the Finder is used. It may be nil.
	Context  context.Context
	Progress progress.Func
}

// Origin describes the recording and the machine that it was made on.
type Origin struct {
	Folder        string // where the recording lies; empty for a stream
	Hostname      string
	KernelRelease string
	Machine       elf.Machine
}

// Finder holds what the searches for one recording share, and the files that they opened.
// NameRecording and NewLocator belong to loading, which is sequential; all else is safe for concurrent use.
type Finder struct {
	options   Options
	origin    Origin
	recording string // its path; empty for a stream

	kernel Identity // zero if the recording does not map the kernel
	// allKernelCode notes the files that the kernel and its modules share: kallsyms and kcore.
	allKernelCode *Locator

	// Each of these is computed on first use.
	kallsyms       func() KernelSymbols
	core           func() *object.Core
	debuginfod     func() *debuginfod.Client
	index          func() sealedIndex
	filesByName    func() map[string][]string // below the search paths
	filesByID      func() map[string][]string
	tarball        func() string
	rustToolchains func() []installation
	goToolchains   func() []installation
	sealedFiles    sync.Map // a name to its *mmap.Lazy[sealedFile]

	mutex  sync.Mutex // guards opened, and each Locator's answers
	opened []io.Closer
}

// New returns a Finder. It opens nothing yet.
func New(options Options, origin Origin) *Finder {
	if options.Context == nil {
		options.Context = context.Background()
	}
	f := &Finder{options: options, origin: origin}
	f.allKernelCode = f.NewLocator(Identity{Kind: Unknown, Path: UnknownName, InKernel: true})
	f.kallsyms = sync.OnceValue(f.loadKallsyms)
	f.core = sync.OnceValue(f.openCore)
	f.debuginfod = sync.OnceValue(f.connect)
	f.index = sync.OnceValue(func() sealedIndex { return readIndex(options.Sealed) })
	f.filesByName = sync.OnceValue(f.walkSearchPaths)
	f.filesByID = sync.OnceValue(f.readBuildIDs)
	f.rustToolchains = sync.OnceValue(listRustToolchains)
	f.goToolchains = sync.OnceValue(listGoToolchains)
	f.tarball = sync.OnceValue(f.findTarball)
	return f
}

// NameRecording gives the recording's own path, which tells when it was made and
// leads to the files within it. It has no effect on a stream.
func (f *Finder) NameRecording(path string) {
	if f.origin.Folder != "" {
		f.recording = path
	}
}

// Recording returns the path from NameRecording, or "".
func (f *Finder) Recording() string { return f.recording }

// UsesDebuginfod reports whether a debuginfod server is asked for what is missing.
func (f *Finder) UsesDebuginfod() bool { return f.debuginfod() != nil }

// IsBundle reports whether the only files are those of a Seal.
func (f *Finder) IsBundle() bool { return f.index() != nil }

// isSealed reports whether this machine's files and processes are out of bounds.
func (f *Finder) isSealed() bool { return f.options.Sealed != nil }

// Close unmaps all files. Names and bytes that came from them become invalid.
func (f *Finder) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var errs []error
	for _, file := range f.opened {
		errs = append(errs, file.Close())
	}
	f.opened = nil
	return errors.Join(errs...)
}

// CheckFiles raises a fault if an open binary has been overwritten in place, which need not cause one by itself.
func (f *Finder) CheckFiles() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, opened := range f.opened {
		if file, ok := opened.(*object.File); ok && file.IsOverwritten() {
			mmap.RaiseFault()
		}
	}
}

// ReleasePages gives back the memory behind the open binaries, after a pass over parts that will not be read again.
func (f *Finder) ReleasePages() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, opened := range f.opened {
		if file, ok := opened.(*object.File); ok {
			file.ReleasePages()
		}
	}
}

// closeLater ties a file's life to the Finder's.
func (f *Finder) closeLater(file io.Closer) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.opened = append(f.opened, file)
}
