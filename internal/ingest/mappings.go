package ingest

import (
	"cmp"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/perfdata"
)

// applyMapping decides which module a mapping is of, and what its offsets are.
func (h *history) applyMapping(c *perfdata.Change, now uint64) {
	m := mapping{start: c.Start, end: c.Start + addr.Runtime(c.Length), since: now}
	if m.end < m.start {
		m.end = lastAddress
	}
	switch {
	case c.Mode == perfdata.ModeKernel:
		h.mapKernel(c, m)
	case c.Mode == perfdata.ModeGuestKernel || c.Mode == perfdata.ModeGuestUser:
	case c.Executable:
		h.mapUser(c, m)
	}
}

func (h *history) mapUser(c *perfdata.Change, m mapping) {
	identity := module.IdentifyUser(c.Name, c.PID)
	switch identity.Kind {
	case module.JIT:
		m.offset = addr.Offset(c.Start)
	case module.Binary:
		m.offset = addr.Offset(c.Offset)
	}
	identity.BuildID = cmp.Or(c.BuildID, h.buildIDs[c.Name])
	m.module = h.modules.Add(identity).ID
	s, ok := h.processes[c.PID].latest()
	if !ok {
		s = h.startSpace(c.PID, m.since)
	}
	s.mappings = append(s.mappings, m)
}

func (h *history) mapKernel(c *perfdata.Change, m mapping) {
	identity := module.Identity{InKernel: true, Path: c.Name, Base: c.Start, Size: c.Length, BuildID: cmp.Or(c.BuildID, h.buildIDs[c.Name])}
	anchor, isKernel := strings.CutPrefix(c.Name, module.KernelName)
	switch {
	case isKernel:
		// The offset field holds the anchor's address. All is zero if kptr_restrict hid it.
		if h.anchor = c.Offset; c.Length == 0 {
			m.end = lastAddress
		}
		identity.Kind, identity.Path, identity.Anchor, identity.Base = module.Kernel, module.KernelName, anchor, addr.Runtime(c.Offset)
		identity.BuildID = cmp.Or(c.BuildID, h.kernelBuildID())
		m.offset = addr.Offset(uint64(c.Start) - h.anchor)
	case c.Name == "__entry_SYSCALL_64_trampoline":
		// Kernels 4.14 to 4.19 map this page once for each CPU; the offset field is its home address.
		identity.Kind, identity.Path, identity.BuildID = module.Kernel, module.KernelName, h.kernelBuildID()
		m.offset = addr.Offset(c.Offset - h.anchor)
	case c.Kind == perfdata.KernelSymbol:
		identity.Kind = module.Generated
	default:
		identity.Kind = module.KernelModule
	}
	m.module = h.modules.Add(identity).ID
	h.kernel.mappings = append(h.kernel.mappings, m)
}

// kernelBuildID also finds the id when perf listed it under the path of a vmlinux.
func (h *history) kernelBuildID() string {
	for _, entry := range h.file.Header.BuildIDs {
		if entry.Mode == perfdata.ModeKernel && (strings.HasPrefix(entry.Path, module.KernelName) || strings.Contains(entry.Path, "vmlinux")) {
			return entry.ID
		}
	}
	return ""
}
