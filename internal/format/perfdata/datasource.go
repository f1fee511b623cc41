package perfdata

// DataSource is a perf_mem_data_src: where a sampled load or store found its data.
type DataSource uint64

// Level names the part of the memory hierarchy that served the access, or
// returns "" if the hardware did not say.
func (d DataSource) Level() string {
	name := d.numberedLevel()
	if name == "" {
		return d.flaggedLevel()
	}
	if d.missed() {
		return name + " miss"
	}
	if d>>37&1 != 0 {
		return "remote " + name
	}
	return name
}

func (d DataSource) missed() bool {
	const hit, miss = 1 << 6, 1 << 7
	return d&(hit|miss) == miss
}

func (d DataSource) numberedLevel() string {
	return [16]string{1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L2 miss buffer", 6: "memory-side cache",
		8: "uncached", 9: "CXL", 10: "I/O", 11: "cache", 12: "LFB", 13: "RAM", 14: "PMEM"}[d>>33&15]
}

// flaggedLevel reads the one-bit-a-level field that kernels before 4.14 have alone.
func (d DataSource) flaggedLevel() string {
	const firstLevelBit = 8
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
