package finder

import (
	"os"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
)

// VDSO finds the image of the small library that the kernel maps into every process. A 32-bit
// process has another image than a 64-bit one; is32Bit is asked only if no build id tells which.
func (l *Locator) VDSO(is32Bit func() bool) Found {
	return l.answerELF(binaryQuestion, func() Found { return l.findVDSO(is32Bit) })
}

// findVDSO takes the image from this very process, which has the same one if it runs
// on the same kernel, or else from perf's cache or the kernel's debug package.
func (l *Locator) findVDSO(is32Bit func() bool) Found {
	f, search, id := l.finder, l.finder.newSearch(), l.BuildID
	isRecorded := func(own *object.File) bool {
		if id != "" {
			return sameBuild(id, own.BuildID)
		}
		return f.mayBeThisKernel() && !is32Bit()
	}
	if !f.isSealed() {
		own, err := object.Parse(l.Path, mmap.InMemory(OwnVDSO()))
		if err == nil && isRecorded(own) {
			return foundELF(own)
		}
	}
	judge := func(file *object.File) fitness {
		if fit := l.judgeBuild(file); fit != fallback {
			return fit
		}
		return useless // a debug file's offsets would not be the image's
	}
	if file := search.findELF(judge, f.cached(id, "vdso"), f.installed(id), f.belowByID(id), search.fetchedBinary(id, l.name)); file != nil {
		return foundELF(file)
	}
	return f.adviseUnpacking(search.failure("the recorded kernel's [vdso] was not found",
		"open the recording on the machine that made it, or run `perf archive` there and unpack the result beside the recording"))
}

// OwnVDSO returns a copy of this process's vDSO, which every 64-bit process shares, or nil.
func OwnVDSO() []byte {
	for _, live := range liveMappings("self") {
		if live.name != "[vdso]" {
			continue
		}
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return nil
		}
		data := make([]byte, live.end-live.start)
		n, _ := memory.ReadAt(data, int64(live.start))
		_ = memory.Close()
		return data[:n]
	}
	return nil
}
