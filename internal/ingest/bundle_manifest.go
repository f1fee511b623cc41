package ingest

import (
	"debug/elf"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// kindNames are part of the bundle format.
var kindNames = [...]string{
	module.Unknown: "unknown", module.Binary: "binary", module.VDSO: "vdso", module.JIT: "jit", module.Kernel: "kernel",
	module.KernelModule: "kernel_module", module.Generated: "generated", module.Marker: "stack_end", module.JITDump: "jitdump",
}

// namedMarker is the kind of a module from module.Set.AddMarker, with its frame's name as its path.
const namedMarker = "marker"

func convert[To, From ~string](texts []From) []To {
	var converted []To
	for _, text := range texts {
		converted = append(converted, To(text))
	}
	return converted
}

// manifestOf describes a file, and FileOf is its reverse.
func manifestOf(file *perfdata.File, warnings []string) *bundle.Manifest {
	h := &file.Header
	manifest := &bundle.Manifest{
		Machine: bundle.Machine{
			Hostname: bundle.Text(h.Hostname), KernelRelease: bundle.Text(h.KernelRelease), Arch: bundle.Text(h.Arch), ELFMachine: uint16(h.Machine()),
			BigEndian: file.Order == wire.BigEndian, CPUName: bundle.Text(h.CPUName), CPUs: uint32(h.CPUs), MemoryKiB: h.MemoryKiB, CacheLineSize: uint32(h.CacheLineSize),
		},
		Recording: bundle.Facts{
			Recorder: bundle.Text(h.PerfVersion), CommandLine: convert[bundle.Text](h.CommandLine), Warnings: convert[bundle.Text](slices.Concat(file.Warnings, warnings)),
			Piped: h.Piped, Compressed: h.Compressed, Cut: h.Cut, HardwareTrace: h.HardwareTrace, CountsOnly: h.CountsOnly,
			LostRecords: file.Losses.Records, LostSamples: file.Losses.Samples, Throttles: file.Losses.Throttles,
		},
	}
	for _, e := range file.Events {
		event := bundle.Event{
			Name: bundle.Text(e.Name), Leader: e.Leader, GroupName: bundle.Text(e.GroupName), IsWaiting: e.IsWaiting,
			Type: e.Type, Config: e.Config, Period: e.Period, SampleType: uint64(e.SampleType), ReadFormat: e.ReadFormat, Flags: uint64(e.Flags),
			BranchSampleType: e.BranchSampleType, UserRegisters: e.UserRegisters, UserStackSize: e.UserStackSize,
		}
		if e.Format != nil {
			event.TraceFormat = new(bundle.Text(e.Format.Text()))
		}
		manifest.Events = append(manifest.Events, event)
	}
	return manifest
}

// FileOf describes the machine and the events of a bundle.
func FileOf(name string, manifest *bundle.Manifest) *perfdata.File {
	m, r := &manifest.Machine, &manifest.Recording
	file := &perfdata.File{
		Name: name, Order: wire.LittleEndian, Warnings: convert[string](r.Warnings),
		Header: perfdata.Header{
			Hostname: string(m.Hostname), KernelRelease: string(m.KernelRelease), Arch: string(m.Arch), CPUName: string(m.CPUName), CPUs: int(m.CPUs),
			MemoryKiB: m.MemoryKiB, CacheLineSize: int(m.CacheLineSize), PerfVersion: string(r.Recorder), CommandLine: convert[string](r.CommandLine),
			Piped: r.Piped, Compressed: r.Compressed, Cut: r.Cut, HardwareTrace: r.HardwareTrace, CountsOnly: r.CountsOnly,
		},
		Losses: perfdata.Losses{Records: r.LostRecords, Samples: r.LostSamples, Throttles: r.Throttles},
	}
	if file.Header.SetMachine(elf.Machine(m.ELFMachine)); m.BigEndian {
		file.Order = wire.BigEndian
	}
	for i, e := range manifest.Events {
		event := &perfdata.Event{Index: i, Name: string(e.Name), Leader: e.Leader, GroupName: string(e.GroupName), IsWaiting: e.IsWaiting, Attr: perfdata.Attr{
			Type: e.Type, Config: e.Config, Period: e.Period, SampleType: perfdata.SampleType(e.SampleType), ReadFormat: e.ReadFormat, Flags: perfdata.Flags(e.Flags),
			BranchSampleType: e.BranchSampleType, UserRegisters: e.UserRegisters, UserStackSize: e.UserStackSize,
		}}
		if e.TraceFormat != nil {
			event.Format = perfdata.ParseTraceFormat(event.Name, string(*e.TraceFormat))
		}
		file.Events = append(file.Events, event)
	}
	return file
}

// describeModules lists a set's modules under their own ids, and restoreModules is its reverse.
func describeModules(manifest *bundle.Manifest, modules *module.Set) {
	processes := map[**module.Module]int{} // modules of one process share a slice
	for _, m := range modules.All() {
		described := bundle.Module{
			Kind: kindNames[m.Kind], InKernel: m.InKernel, Path: bundle.Text(m.Path), BuildID: hex.EncodeToString([]byte(m.BuildID)), PID: m.PID,
			Base: uint64(m.Base), Size: m.Size, Offset: uint64(m.Offset), Anchor: bundle.Text(m.Anchor), Region: bundle.Text(m.Region), Monotonic: m.Monotonic,
		}
		if m.Kind == module.Marker && m.ID != module.StackEnds {
			described.Kind, described.Path = namedMarker, bundle.Text(m.Symbols().Symbols[0].Name)
		}
		relations := m.Relations()
		if process := relations.Process; len(process) > 0 {
			if _, known := processes[&process[0]]; !known {
				ids := make([]int, len(process))
				for i, member := range process {
					ids[i] = int(member.ID)
				}
				processes[&process[0]], manifest.Processes = len(manifest.Processes), append(manifest.Processes, ids)
			}
			described.Process = new(processes[&process[0]])
		}
		if relations.StandsInFor != nil {
			described.StandsInFor = new(int(relations.StandsInFor.ID))
		}
		manifest.Modules = append(manifest.Modules, described)
	}
}

func restoreModules(manifest *bundle.Manifest, modules *module.Set) ([]*module.Module, error) {
	restored := make([]*module.Module, len(manifest.Modules))
	for i, m := range manifest.Modules {
		kind := slices.Index(kindNames[:], m.Kind)
		id, err := hex.DecodeString(m.BuildID)
		switch {
		case m.Kind == namedMarker:
			restored[i] = modules.AddMarker(string(m.Path))
		case kind < 0 || err != nil:
			return nil, fmt.Errorf("module %d has an unknown kind or a malformed build id", i)
		case module.Kind(kind) == module.Marker:
			restored[i] = modules.At(module.StackEnds)
		case module.Kind(kind) == module.Unknown && m.InKernel:
			restored[i] = modules.At(module.UnknownKernel)
		case module.Kind(kind) == module.Unknown:
			restored[i] = modules.At(module.UnknownUser)
		default:
			restored[i] = modules.Add(module.Identity{
				Kind: module.Kind(kind), InKernel: m.InKernel, Path: string(m.Path), BuildID: string(id), PID: m.PID,
				Base: addr.Runtime(m.Base), Size: m.Size, Offset: addr.Offset(m.Offset), Anchor: string(m.Anchor), Region: string(m.Region), Monotonic: m.Monotonic,
			})
		}
	}
	processes := make([][]*module.Module, len(manifest.Processes))
	for i, ids := range manifest.Processes {
		for _, id := range ids {
			processes[i] = append(processes[i], restored[id])
		}
	}
	for i, m := range manifest.Modules {
		relations := restored[i].Relations() // another bundle's, if they share the module
		if m.Process != nil && relations.Process == nil {
			relations.Process = processes[*m.Process]
		}
		if m.StandsInFor != nil && restored[*m.StandsInFor].Kind == module.JITDump {
			relations.StandsInFor = restored[*m.StandsInFor]
		}
		restored[i].Relate(relations)
	}
	return restored, nil
}
