package perf

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// applyMapping decides which module a mapping is of, and what its offsets are.
func (h *history) applyMapping(c *perfdata.Change, now uint64) {
	h.modules.NameRecording(h.file.Name)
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
	s, ok := h.processes[c.PID].latest()
	if !ok {
		s = h.startSpace(c.PID, m.since)
	}
	identity := module.IdentifyUser(c.Name, c.PID)
	identity.Base, identity.Size, identity.BuildID = c.Start, c.Length, cmp.Or(c.BuildID, h.buildIDs[c.Name])
	switch identity.Kind {
	case module.JITDump:
		h.mapJITDump(s, identity, c, m.since)
		return
	case module.JIT:
		m.offset, identity.BuildID = addr.Offset(c.Start), ""
	case module.Binary:
		m.offset, identity.Offset = addr.Offset(c.Offset), addr.Offset(c.Offset)
		identity.Inode = module.Inode{Number: c.Inode, Generation: c.InodeGeneration}
		identity.Namesake = h.namesakeOf(c.Name, identity.Inode)
	}
	m.module = h.modules.Add(identity).ID
	if identity.Kind == module.JIT {
		h.mapAnonymous(s, m)
		return
	}
	h.adoptRemappedText(s, s.insert(m))
}

// maxNamesakes bounds the files that are told apart at one path, since each mapping is compared with all of them.
const maxNamesakes = 256

// namesakeOf numbers the different files that were mapped from one path, as the host's and a container's
// libc are, or two builds of a program. perf's table of build ids has only one entry for them all.
func (h *history) namesakeOf(path string, inode module.Inode) int {
	if inode.Number == 0 {
		return 0
	}
	known := h.inodes[path]
	if i := slices.IndexFunc(known, func(other module.Inode) bool { return !other.Differs(inode) }); i >= 0 {
		return i
	}
	if len(known) < maxNamesakes {
		h.inodes[path] = append(known, inode)
	}
	return len(known)
}

// insert keeps the mappings in time order, which a jitdump runs ahead of, and returns the new one's index.
func (s *space) insert(m mapping) int {
	at := sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].since > m.since })
	s.mappings = slices.Insert(s.mappings, at, m)
	return at
}

// hugePage is the least size of one on x86-64 and arm64.
const hugePage = 2 << 20

func (m *mapping) bias() addr.Runtime { return m.start - addr.Runtime(m.offset) }

func (m *mapping) fillsHugePages() bool { return (m.start|m.end)%hugePage == 0 }

// continueWith makes m more of the same file as other, if the file reaches back that far.
func (m *mapping) continueWith(other *mapping) bool {
	if m.start < other.bias() {
		return false
	}
	m.module, m.offset = other.module, addr.Offset(m.start-other.bias())
	return true
}

func (h *history) kindOf(m *mapping) module.Kind { return h.modules.At(m.module).Kind }

// mapAnonymous tells generated code from a binary's text that was copied to huge pages
// and put back in its place, as BOLT's hugify and libhugetlbfs do.
func (h *history) mapAnonymous(s *space, m mapping) {
	// A library may have been unloaded and its place reused, but the program itself never is.
	if len(s.mappings) > 0 {
		program := &s.mappings[0]
		if h.kindOf(program) == module.Binary && program.start < m.end && m.start < program.end && m.continueWith(program) {
			s.insert(m)
			return
		}
	}
	// Text is moved soon after it is loaded, whereas a JIT can map huge pages without end.
	const lookBack = 2000
	for i := len(s.mappings) - 1; i >= max(0, len(s.mappings)-lookBack) && m.fillsHugePages(); i-- {
		if file := &s.mappings[i]; file.start < m.end && m.start <= file.end && file.since <= m.since {
			if h.kindOf(file) == module.Binary && m.continueWith(file) {
				s.insert(m)
				return
			}
			break
		}
	}
	h.mapGeneratedCode(s, m)
}

// adoptRemappedText serves a process that was already running, whose mappings perf lists
// by address: the text in huge pages then comes just before the rest of its file.
func (h *history) adoptRemappedText(s *space, at int) {
	if at == 0 {
		return
	}
	hole, file := &s.mappings[at-1], &s.mappings[at]
	if hole.end != file.start || h.kindOf(hole) != module.JIT || h.kindOf(file) != module.Binary {
		return
	}
	onBothSides := at > 1 && s.mappings[at-2].module == file.module && s.mappings[at-2].bias() == file.bias() && s.mappings[at-2].end == hole.start
	if onBothSides || hole.fillsHugePages() {
		hole.continueWith(file)
	}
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
	s := h.kernel
	if isKernel {
		// Old recordings give the kernel all of the upper addresses, so it lies beneath its modules.
		s, m.since = s.parent, 0
	}
	s.mappings = append(s.mappings, m)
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
