package module

import (
	"os"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

func (m *Module) loadVDSO() *image {
	found := m.lookUpELF("binary", m.findVDSO)
	if found.file == nil {
		return &image{problem: found.Problem}
	}
	return &image{file: found.file, address: found.file.Address}
}

// findVDSO takes the image from this very process, which has the same one if it runs
// on the same kernel, or else from perf's cache or the kernel's debug package.
func (m *Module) findVDSO() answer {
	s, id, search := m.set, m.BuildID, search{set: m.set}
	if s.options.Sealed == nil {
		file, err := object.Parse(m.Path, mmap.InMemory(OwnVDSO()))
		if err == nil && (sameBuild(id, file.BuildID) || id == "" && s.mayBeThisKernel() && !m.processIs32Bit()) {
			return answerWith(file)
		}
	}
	judge := func(file *object.File) fitness { // a debug file's offsets would not be the image's
		if fit := m.judgeBuild(file); fit != makeshift {
			return fit
		}
		return useless
	}
	if file := search.findELF(judge, s.cached(id, "vdso"), s.installed(id), s.belowByID(id), search.fetched((*debuginfod.Client).Executable, id, m.Name)); file != nil {
		return answerWith(file)
	}
	return search.failure("the recorded kernel's [vdso] was not found",
		"open the recording on the machine that made it, or bring its build-id cache with `perf archive`")
}

func (m *Module) processIs32Bit() bool {
	for _, other := range m.process {
		if other.Kind == Binary && other.loaded().file != nil {
			return other.loaded().file.AddressSize == 4
		}
	}
	return false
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
