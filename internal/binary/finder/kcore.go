package finder

import (
	"bytes"
	"io"
	"path"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
)

const (
	hostKcore    = "/proc/kcore"
	coreQuestion = "kcore"
)

// Core returns the kernel's memory that goes with Kallsyms, or nil. It searches only once.
func (f *Finder) Core() *object.Core { return f.core() }

func (f *Finder) openCore() *object.Core {
	memory := f.findCore()
	if memory == nil {
		return nil
	}
	core, _ := object.ParseCore(memory) // without it, annotate says that the code is not at hand
	return core
}

// findCore takes the kcore beside the list of symbols, in /proc as in the folder that `perf record --kcore` writes.
func (f *Finder) findCore() io.ReaderAt {
	if f.isSealed() {
		return bytes.NewReader(f.allKernelCode.answer(coreQuestion, func() Found { return Found{} }).Data)
	}
	list := f.Kallsyms().Path
	if path.Base(list) != "kallsyms" {
		return nil
	}
	name := path.Join(path.Dir(list), "kcore")
	if list != hostKallsyms && f.stat(name) == nil && f.runsAsListed() {
		name = hostKcore
	}
	file, _, err := mmap.OpenRegular(name)
	if err != nil {
		return nil
	}
	f.closeLater(file)
	return file
}

// runsAsListed reports whether the copy of kallsyms in use is of the running kernel, since its last boot.
func (f *Finder) runsAsListed() bool {
	if f.stat(hostKcore) == nil || !f.mayBeThisBoot() {
		return false
	}
	host, anchor := f.readHostKallsyms(), f.kernel.Anchor
	return host.Problem == nil && host.Anchors[anchor] == f.Kallsyms().Anchors[anchor]
}
