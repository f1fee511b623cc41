package module

import (
	"os"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/wire"
)

// loadVDSO takes the image from perf's cache, or else from this very process,
// which has the same one if it runs on the same kernel.
func (m *Module) loadVDSO() *image {
	search := search{set: m.set, accept: func(file *object.File) bool { return sameBuild(m.BuildID, file.BuildID) }}
	if file := search.first(m.set.cached(m.BuildID, "vdso")...); file != nil {
		return imageOf(file)
	}
	if m.set.options.Sealed == nil {
		file, err := object.Parse(m.Path, wire.InMemory(ownVDSO()))
		if err == nil && (search.accept(file) || m.BuildID == "" && m.set.mayBeThisKernel() && !m.processIs32Bit()) {
			return imageOf(file)
		}
	}
	return &image{problem: &Problem{
		Kind: Missing, Cause: "the recorded kernel's [vdso] was not found",
		Remedy: "open the recording on the machine that made it, or bring its build-id cache with `perf archive`",
	}}
}

func (m *Module) processIs32Bit() bool {
	for _, other := range m.process {
		if other.Kind == Binary && other.loaded().file != nil {
			return other.loaded().file.AddressSize == 4
		}
	}
	return false
}

// ownVDSO returns a copy of this process's vDSO, or nil.
func ownVDSO() []byte {
	mappings, _ := os.ReadFile("/proc/self/maps") // not there on macOS
	for line := range object.Lines(mappings) {
		if !strings.HasSuffix(line, " [vdso]") {
			continue
		}
		from, to, _ := strings.Cut(strings.Fields(line)[0], "-")
		start, _ := strconv.ParseInt(from, 16, 64)
		end, _ := strconv.ParseInt(to, 16, 64)
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return nil
		}
		data := make([]byte, max(0, end-start))
		n, _ := memory.ReadAt(data, start)
		_ = memory.Close()
		return data[:n]
	}
	return nil
}
