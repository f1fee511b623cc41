package perfdata

import (
	"debug/elf"
	"strings"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// Header describes the machine and the command behind a recording.
// Any field can be missing, and is then zero.
type Header struct {
	Hostname      string
	KernelRelease string
	PerfVersion   string
	Arch          string // as uname -m prints it
	CPUName       string
	CPUID         string
	CPUs          int
	MemoryKiB     uint64
	CacheLineSize int
	CommandLine   []string
	BuildIDs      []BuildID

	Piped         bool
	Compressed    bool
	Cut           bool // the recording lacks its end
	HardwareTrace bool // it holds Intel PT, CoreSight or SPE data, which is not decoded
	CountsOnly    bool // it comes from `perf stat record`

	machine      elf.Machine
	isDirectory  bool
	groups       []group
	descriptions []string          // event names, in the order of the attributes
	configNames  map[uint64]string // event names from before descriptions existed
	formats      map[uint64]*TraceFormat
}

// BuildID ties the name of a mapped file to the build that was recorded.
type BuildID struct {
	Path string
	ID   string // raw bytes; old recordings pad it with zeros to 20
	Mode Mode
}

type group struct {
	name            string
	leader, members uint32
}

// Machine returns the recorded kernel's architecture, or EM_NONE if it is unknown.
func (h *Header) Machine() elf.Machine {
	switch arch := h.Arch; {
	case h.machine != elf.EM_NONE:
		return h.machine
	case arch == "x86_64" || arch == "amd64":
		return elf.EM_X86_64
	case strings.HasPrefix(arch, "aarch64") || arch == "arm64":
		return elf.EM_AARCH64
	case strings.HasPrefix(arch, "arm"):
		return elf.EM_ARM
	case arch == "x86" || len(arch) == 4 && arch[0] == 'i' && arch[2:] == "86":
		return elf.EM_386
	case strings.HasPrefix(arch, "ppc64"):
		return elf.EM_PPC64
	case strings.HasPrefix(arch, "s390"):
		return elf.EM_S390
	case strings.HasPrefix(arch, "riscv"):
		return elf.EM_RISCV
	}
	return elf.EM_NONE
}

// readFeature reports whether the section was whole. Unknown ones are skipped.
func (f *File) readFeature(feature int, body []byte) bool {
	if len(body) == 0 && feature != featureStat {
		return true
	}
	h, c := &f.Header, wire.NewCursor(body, f.Order)
	switch feature {
	case featureTracingData:
		return f.readTracingData(body)
	case featureBuildID:
		for c.Remaining() >= recordHeaderSize {
			size := f.Order.U16(body[c.Offset()+6:])
			if !f.readBuildID(c.Bytes(uint64(size))) {
				return false
			}
		}
	case featureHostname:
		h.Hostname = readString(&c)
	case featureOSRelease:
		h.KernelRelease = readString(&c)
	case featureVersion:
		h.PerfVersion = readString(&c)
	case featureArch:
		h.Arch = readString(&c)
	case featureCPUCount:
		c.Skip(4) // those that could be online
		h.CPUs = int(c.U32())
	case featureCPUName:
		h.CPUName = readString(&c)
	case featureCPUID:
		h.CPUID = readString(&c)
	case featureTotalMemory:
		h.MemoryKiB = c.U64()
	case featureCommandLine:
		h.CommandLine = make([]string, c.Count(uint64(c.U32()), 4))
		for i := range h.CommandLine {
			h.CommandLine[i] = readString(&c)
		}
	case featureEventDesc:
		count, attrSize := c.Count(uint64(c.U32()), minAttrSize), c.U32()
		h.descriptions = make([]string, count)
		for i := range h.descriptions {
			c.Skip(uint64(attrSize))
			ids := c.U32()
			h.descriptions[i] = readString(&c)
			c.Skip(8 * uint64(ids))
		}
	case featureGroupDesc:
		h.groups = make([]group, c.Count(uint64(c.U32()), 12))
		for i := range h.groups {
			h.groups[i] = group{readString(&c), c.U32(), c.U32()}
		}
	case featureStat:
		h.CountsOnly = true
	case featureCache:
		if version, caches := c.U32(), c.U32(); version == 1 && caches > 0 && h.CacheLineSize == 0 {
			c.Skip(4) // the first cache's level
			h.setCacheLineSize(c.U32())
		}
	case featureDirectory:
		h.isDirectory = true
	case featureMachine:
		h.machine = elf.Machine(c.U32())
	case featureCacheLineSize:
		h.setCacheLineSize(c.U32())
	}
	return !c.Failed()
}

func (h *Header) setCacheLineSize(size uint32) {
	if size >= 16 && size <= 1024 && size&(size-1) == 0 {
		h.CacheLineSize = int(size)
	}
}

// readString copies, so that the header outlives the file's mapping.
func readString(c *wire.Cursor) string {
	return strings.Clone(wire.StringAt(c.Bytes(uint64(c.U32())), 0))
}

const maxBuildIDSize = 20

func (f *File) readBuildID(record []byte) bool {
	const idAt, pathAt = 12, 36
	if len(record) < pathAt {
		return false
	}
	misc, size := f.Order.U16(record[4:]), maxBuildIDSize
	if misc&miscBuildIDSize != 0 {
		size = min(size, int(record[idAt+maxBuildIDSize]))
	}
	f.Header.BuildIDs = append(f.Header.BuildIDs, BuildID{
		Path: strings.Clone(wire.StringAt(record, pathAt)),
		ID:   string(record[idAt : idAt+size]),
		Mode: Mode(misc & miscModeMask),
	})
	return true
}

const eventTypeSize = 8 + 64

func (f *File) readEventType(body []byte) {
	if len(body) <= 8 {
		return
	}
	if f.Header.configNames == nil {
		f.Header.configNames = map[uint64]string{}
	}
	f.Header.configNames[f.Order.U64(body)] = strings.Clone(wire.StringAt(body, 8))
}

// nameEvents runs last, because in a pipe the names and the attributes come in any order.
func (f *File) nameEvents() {
	h := &f.Header
	for i, event := range f.Events {
		if event.Type == TypeTracepoint {
			event.Format = h.formats[event.Config]
		}
		switch {
		case event.Name != "":
		case len(h.descriptions) == len(f.Events) && h.descriptions[i] != "":
			event.Name = h.descriptions[i]
		case event.Format != nil:
			event.Name = event.Format.Name
		case event.Type == TypeTracepoint && h.configNames[event.Config] != "":
			event.Name = h.configNames[event.Config]
		default:
			event.Name = event.DefaultName()
		}
	}
	for _, g := range h.groups {
		if end := uint64(g.leader) + uint64(g.members); g.members > 1 && end <= uint64(len(f.Events)) {
			f.Events[g.leader].GroupName = g.name
			for _, member := range f.Events[g.leader:end] {
				member.Leader = int(g.leader)
			}
		}
	}
}
