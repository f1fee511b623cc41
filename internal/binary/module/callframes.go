package module

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/object"
)

func hasDebugFrame(file *object.File) bool { return file.FindSection(".debug_frame") != nil }

// CallFrames returns the module's unwind rules, or nil if it was not found.
func (m *Module) CallFrames() *cfi.Table { return m.callFrames.Get(m.loadCallFrames) }

func (m *Module) loadCallFrames() *cfi.Table {
	file := m.loaded().file
	if file == nil {
		return nil
	}
	// A section that cannot be read counts as absent: its stacks end with that reason.
	source := cfi.Source{Machine: file.Machine, Order: file.Order, AddressSize: file.AddressSize}
	if header := file.Segment(elf.PT_GNU_EH_FRAME); header != nil && file.HasCode() {
		source.EHFrameHdrAddr = addr.ELF(header.Vaddr)
		source.EHFrameHdr = file.Bytes(source.EHFrameHdrAddr, int(min(header.Filesz, 1<<31)))
	}
	source.EHFrame, source.EHFrameAddr = file.EHFrame()
	source.GoFrame = func(pc addr.ELF) (cfi.GoFrame, bool) {
		table := m.pclntab()
		if table == nil {
			return cfi.GoFrame{}, false
		}
		frame, ok := table.Frame(pc)
		return cfi.GoFrame(frame), ok
	}
	source.EachGoFrame = func(pc addr.ELF, visit func(cfi.GoFrame)) {
		if table := m.pclntab(); table != nil {
			table.EachFrame(pc, func(frame object.GoFrame) { visit(cfi.GoFrame(frame)) })
		}
	}
	source.DebugFrame = func() []byte {
		holder := m.fileWith(hasDebugFrame)
		if holder == nil {
			return nil
		}
		data, _ := holder.Section(".debug_frame")
		return data
	}
	return cfi.New(source)
}
