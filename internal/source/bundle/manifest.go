package bundle

import (
	"cmp"
	"debug/elf"
	"slices"
	"time"

	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
)

func convert[To, From ~string](texts []From) []To {
	var converted []To
	for _, text := range texts {
		converted = append(converted, To(text))
	}
	return converted
}

// manifestOf stores a description, and descriptionOf is its reverse.
func manifestOf(d *source.Description, warnings []string) *format.Manifest {
	h := &d.Header
	manifest := &format.Manifest{
		Machine: format.Machine{
			Hostname: format.Text(h.Hostname), KernelRelease: format.Text(h.KernelRelease),
			Arch: format.Text(h.Arch), ELFMachine: uint16(h.ELFMachine), BigEndian: h.BigEndian,
			CPUName: format.Text(h.CPUName), CPUID: format.Text(h.CPUID),
			CPUs: uint32(h.CPUs), MemoryKiB: h.MemoryKiB, CacheLineSize: uint32(h.CacheLineSize),
		},
		Recording: format.Facts{
			Format: string(h.Format), Duration: int64(h.Duration), ForkLimit: h.ForkLimit,
			Recorder: format.Text(h.Recorder), CommandLine: convert[format.Text](h.CommandLine),
			Piped: h.Piped, Compressed: h.Compressed, Cut: h.Cut, HardwareTrace: h.HardwareTrace, CountsOnly: h.CountsOnly,
			LostRecords: h.Losses.Records, LostSamples: h.Losses.Samples, Throttles: h.Losses.Throttles,
			Warnings: convert[format.Text](slices.Concat(h.Warnings, warnings)),
		},
	}
	if !h.Date.IsZero() {
		manifest.Recording.Date = h.Date.UnixNano()
	}
	for i := range d.Events {
		manifest.Events = append(manifest.Events, storeEvent(&d.Events[i], d.PerfEvents[i]))
	}
	return manifest
}

func storeEvent(e *profile.Event, recorded *source.PerfEvent) format.Event {
	stored := format.Event{Name: format.Text(e.Name), Leader: int(e.Leader), GroupName: format.Text(e.GroupName), IsWaiting: e.IsInterval}
	if recorded == nil {
		stored.Imported = &format.Imported{Unit: string(e.Unit), Period: e.FixedPeriod, IsRedundant: e.IsRedundant}
		return stored
	}
	stored.Attr = format.Attr(recorded.Attr)
	if recorded.Format != nil {
		stored.TraceFormat = new(format.Text(recorded.Format.Text()))
	}
	return stored
}

func descriptionOf(name string, manifest *format.Manifest) source.Description {
	m, r := &manifest.Machine, &manifest.Recording
	d := source.Description{Header: profile.Header{
		Name:      name,
		Format:    cmp.Or(profile.Format(r.Format), profile.PerfData),
		Duration:  time.Duration(r.Duration),
		ForkLimit: r.ForkLimit,
		Machine: profile.Machine{
			Hostname: string(m.Hostname), KernelRelease: string(m.KernelRelease),
			Arch: string(m.Arch), ELFMachine: elf.Machine(m.ELFMachine), BigEndian: m.BigEndian,
			CPUName: string(m.CPUName), CPUID: string(m.CPUID),
			CPUs: int(m.CPUs), MemoryKiB: m.MemoryKiB, CacheLineSize: int(m.CacheLineSize),
		},
		Recorder: string(r.Recorder), CommandLine: convert[string](r.CommandLine),
		Piped: r.Piped, Compressed: r.Compressed, Cut: r.Cut, HardwareTrace: r.HardwareTrace, CountsOnly: r.CountsOnly,
		Losses:   profile.Losses{Records: r.LostRecords, Samples: r.LostSamples, Throttles: r.Throttles},
		Warnings: convert[string](r.Warnings),
	}}
	if r.Date != 0 {
		d.Header.Date = time.Unix(0, r.Date)
	}
	for i := range manifest.Events {
		stored := &manifest.Events[i]
		event, recorded := restoreEvent(stored, &manifest.Events[stored.Leader])
		d.Events = append(d.Events, event)
		d.PerfEvents = append(d.PerfEvents, recorded)
	}
	return d
}

func restoreEvent(stored, leader *format.Event) (profile.Event, *source.PerfEvent) {
	if imported := stored.Imported; imported != nil {
		unit := profile.Unit(imported.Unit)
		if unit != profile.Nanoseconds && unit != profile.Bytes {
			unit = profile.Count
		}
		event := source.ImportedEvent(profile.EventID(stored.Leader), string(stored.Name), unit, imported.Period)
		event.IsRedundant = imported.IsRedundant
		return event, nil
	}
	recorded := &source.PerfEvent{Attr: perfdata.Attr(stored.Attr)}
	if stored.TraceFormat != nil {
		recorded.Format = perfdata.ParseTraceFormat(string(stored.Name), string(*stored.TraceFormat))
	}
	event := perf.DescribeEvent(string(stored.Name), &recorded.Attr, (*perfdata.Attr)(&leader.Attr))
	event.Leader = profile.EventID(stored.Leader)
	event.GroupName = string(stored.GroupName)
	event.IsInterval = stored.IsWaiting
	return event, recorded
}
