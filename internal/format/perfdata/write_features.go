package perfdata

import (
	"maps"
	"slices"
)

// Description is what a recorder says about the machine and the run.
type Description struct {
	Header
	PossibleCPUs int
	PMUs         map[string]uint32 // event types by name
	Tracing      *Tracing          // nil without tracepoints

	// One moment by the wall clock and by the events' clock, in nanoseconds.
	WallTime, ClockTime uint64
}

// Tracing holds the files of tracefs that describe the recorded tracepoints.
type Tracing struct {
	PageSize                int
	HeaderPage, HeaderEvent []byte
	Formats                 map[string][][]byte // by system
}

func packString(dst []byte, text string) []byte {
	data := padded(text)
	return pack(dst, uint32(len(data)), data)
}

func (w *Writer) features(d *Description) map[int][]byte {
	features := map[int][]byte{
		featureHostname:    packString(nil, d.Hostname),
		featureOSRelease:   packString(nil, d.KernelRelease),
		featureVersion:     packString(nil, d.PerfVersion),
		featureArch:        packString(nil, d.Arch),
		featureCPUCount:    pack(nil, uint32(d.PossibleCPUs), uint32(d.CPUs)),
		featureCPUName:     packString(nil, d.CPUName),
		featureTotalMemory: pack(nil, d.MemoryKiB),
		featureCommandLine: pack(nil, uint32(len(d.CommandLine))),
		featurePMUs:        pack(nil, uint32(len(d.PMUs))),
	}
	if d.CPUID != "" {
		features[featureCPUID] = packString(nil, d.CPUID)
	}
	for _, word := range d.CommandLine {
		features[featureCommandLine] = packString(features[featureCommandLine], word)
	}
	for _, name := range slices.Sorted(maps.Keys(d.PMUs)) {
		features[featurePMUs] = packString(pack(features[featurePMUs], d.PMUs[name]), name)
	}
	if len(d.BuildIDs) > 0 {
		features[featureBuildID] = appendBuildIDs(nil, d.BuildIDs)
	}
	w.describeEvents(features)
	if d.Tracing != nil {
		features[featureTracingData] = d.Tracing.encode()
	}
	if d.CacheLineSize != 0 {
		features[featureCacheLineSize] = pack(nil, uint32(d.CacheLineSize))
	}
	if first := w.events[0]; first.Flags.Has(FlagUseClock) {
		const version = uint32(1)
		features[featureClockData] = pack(nil, version, first.Clock, d.WallTime, d.ClockTime)
	}
	if w.encoder != nil {
		// The last field sizes the buffer that perf unpacks one piece into.
		const version, zstdMethod = 0, 1
		features[featureCompressed] = pack(nil, []uint32{version, zstdMethod, uint32(w.level), uint32(w.unpackedLen / max(1, w.Size())), 128 << 10})
	}
	return features
}

func appendBuildIDs(dst []byte, entries []BuildID) []byte {
	for _, entry := range entries {
		var id [maxBuildIDSize + 4]byte
		id[maxBuildIDSize] = byte(copy(id[:maxBuildIDSize], entry.ID))
		const host = int32(-1)
		dst = appendRecord(dst, recordBuildID, miscBuildIDSize|uint16(entry.Mode), pack(nil, host, id, padded(entry.Path)))
	}
	return dst
}

func (w *Writer) describeEvents(features map[int][]byte) {
	descriptions := pack(nil, uint32(len(w.events)), uint32(writtenAttrSize))
	var groups []byte
	var count uint32
	for i, event := range w.events {
		descriptions = pack(packString(pack(descriptions, event.Encode(), uint32(len(event.IDs))), event.Name), event.IDs)
		if event.Members > 1 {
			groups, count = pack(packString(groups, "{anon_group}"), uint32(i), uint32(event.Members)), count+1
		}
	}
	if features[featureEventDesc] = descriptions; count > 0 {
		features[featureGroupDesc] = pack(nil, count, groups)
	}
}

func (t *Tracing) encode() []byte {
	const littleEndian, longSize = uint8(0), uint8(8)
	file := func(dst, text []byte) []byte { return pack(dst, uint64(len(text)), text) }
	data := pack([]byte(tracingMagic+"0.6\x00"), littleEndian, longSize, uint32(t.PageSize))
	data = file(append(data, "header_page\x00"...), t.HeaderPage)
	data = file(append(data, "header_event\x00"...), t.HeaderEvent)
	data = pack(data, uint32(0), uint32(len(t.Formats))) // no events of ftrace itself
	for _, system := range slices.Sorted(maps.Keys(t.Formats)) {
		data = pack(append(data, system+"\x00"...), uint32(len(t.Formats[system])))
		for _, format := range t.Formats[system] {
			data = file(data, format)
		}
	}
	return pack(data, uint32(0), uint32(0), uint64(0)) // no kernel symbols, printk formats or command names
}

// layOutFeatures returns the table of sections and the sections, to be put at an offset.
func layOutFeatures(features map[int][]byte, offset int64) (trailer []byte, bitmap uint64) {
	var sections []byte
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		trailer = pack(trailer, offset+int64(sectionSize*len(features)+len(sections)), int64(len(features[feature])))
		sections, bitmap = append(sections, features[feature]...), bitmap|1<<feature
	}
	return append(trailer, sections...), bitmap
}
