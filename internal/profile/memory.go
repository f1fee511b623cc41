package profile

import "github.com/hotlens/hotlens/internal/base/addr"

// MemoryAccess is what the hardware said about a sampled load or store.
type MemoryAccess struct {
	Address addr.Runtime
	Latency uint64 // cycles; 0 if unknown
	Source  DataSource
}

// DataSource says where an access found its data, in the bits of Linux's perf_mem_data_src.
type DataSource uint64

const (
	sourceHit    DataSource = 1 << 6
	sourceMiss   DataSource = 1 << 7
	sourceRemote DataSource = 1 << 37

	firstLevelBit    = 8 // of mem_lvl, which has one bit for each level
	levelNumberShift = 33
	levelNumberMask  = 15
)

// Level names the part of the memory hierarchy that served the access, or
// returns "" if the hardware did not say.
func (d DataSource) Level() string {
	name := d.numberedLevel()
	switch {
	case name == "":
		return d.flaggedLevel()
	case d.missed():
		return name + " miss"
	case d&sourceRemote != 0:
		return "remote " + name
	}
	return name
}

func (d DataSource) missed() bool { return d&(sourceHit|sourceMiss) == sourceMiss }

func (d DataSource) numberedLevel() string {
	names := [levelNumberMask + 1]string{
		1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L2 miss buffer", 6: "memory-side cache",
		8: "uncached", 9: "CXL", 10: "I/O", 11: "cache", 12: "LFB", 13: "RAM", 14: "PMEM",
	}
	return names[d>>levelNumberShift&levelNumberMask]
}

// flaggedLevel reads the older field, which is all that kernels before 4.14 have.
func (d DataSource) flaggedLevel() string {
	for i, name := range [...]string{"L1", "LFB", "L2", "L3", "RAM", "remote RAM", "remote RAM", "remote cache", "remote cache", "I/O", "uncached"} {
		if d>>(firstLevelBit+i)&1 == 0 {
			continue
		}
		if d.missed() {
			return name + " miss"
		}
		return name
	}
	return ""
}
