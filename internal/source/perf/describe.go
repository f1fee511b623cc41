package perf

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

func describe(file *perfdata.File) source.Description {
	d := source.Description{Header: HeaderOf(file)}
	for _, e := range file.Events {
		event := DescribeEvent(e.Name, &e.Attr, &file.Events[e.Leader].Attr)
		event.Leader, event.GroupName = profile.EventID(e.Leader), e.GroupName
		d.Events = append(d.Events, event)
		d.PerfEvents = append(d.PerfEvents, &source.PerfEvent{Attr: e.Attr, Format: e.Format})
	}
	return d
}

// HeaderOf returns what a file says about itself.
func HeaderOf(file *perfdata.File) profile.Header {
	h := &file.Header
	return profile.Header{
		Name:   file.Name,
		Format: profile.PerfData,
		Date:   file.Written,
		Machine: profile.Machine{
			Hostname: h.Hostname, KernelRelease: h.KernelRelease,
			Arch: h.Arch, ELFMachine: h.Machine(), BigEndian: file.Order == wire.BigEndian,
			CPUName: h.CPUName, CPUID: h.CPUID, CPUs: h.CPUs, MemoryKiB: h.MemoryKiB, CacheLineSize: h.CacheLineSize,
		},
		Recorder:      h.PerfVersion,
		CommandLine:   h.CommandLine,
		Piped:         h.Piped,
		Compressed:    h.Compressed,
		Cut:           h.Cut,
		HardwareTrace: h.HardwareTrace,
		CountsOnly:    h.CountsOnly,
		Losses:        profile.Losses(file.Losses),
		Warnings:      slices.Clone(file.Warnings),
	}
}

// DescribeEvent says what the attributes of an event, and those of its group's leader, mean for its samples.
func DescribeEvent(name string, attr, leader *perfdata.Attr) profile.Event {
	fields := attr.SampleType
	sharesLeadersStacks := leader.SampleType.Has(perfdata.SampleRead) && hasStacks(leader)
	event := profile.Event{
		Name:            name,
		IsTracepoint:    attr.Type == perfdata.TypeTracepoint,
		HasStacks:       hasStacks(attr) || sharesLeadersStacks,
		HasEntryCallers: fields.Has(perfdata.SampleRegsUser) || hasBranchStacks(attr),
		HasTimes:        fields.Has(perfdata.SampleTime),
		HasCPUs:         fields.Has(perfdata.SampleCPU),
		HasMemory:       recordsMemory(attr),
		Sampling:        profile.Sampling{Precision: attr.Precision(), MaxStack: attr.MaxStack},
	}
	if attr.IsClock() || name == profile.OffCPUEvent {
		event.Unit = profile.Nanoseconds
	}
	event.IsRedundant = event.IsForWaits()
	if attr.Flags.Has(perfdata.FlagFrequency) {
		event.Frequency = attr.Period
	} else {
		event.FixedPeriod = attr.Period
	}
	switch {
	case fields.Has(perfdata.SampleStackUser):
		event.Stacks, event.StackCopy = profile.StackCopies, attr.UserStackSize
	case hasBranchStacks(attr):
		event.Stacks = profile.BranchRecords
	case event.HasStacks:
		event.Stacks = profile.FramePointers
	}
	return event
}

func hasStacks(attr *perfdata.Attr) bool {
	return attr.SampleType.Has(perfdata.SampleCallchain|perfdata.SampleStackUser) || hasBranchStacks(attr)
}

// hasBranchStacks reports whether the processor keeps a record of the open calls (LBR) for the event.
func hasBranchStacks(attr *perfdata.Attr) bool {
	return attr.BranchSampleType&perfdata.BranchCallStack != 0
}

func recordsMemory(attr *perfdata.Attr) bool {
	// --call-graph dwarf asks every event for a data source, which only precise ones fill in.
	hasSource := attr.SampleType.Has(perfdata.SampleDataSource) && attr.Precision() > 0
	return hasSource || attr.SampleType.Has(perfdata.SampleWeight|perfdata.SampleWeightStruct)
}

func memoryOf(s *perfdata.Sample) profile.MemoryAccess {
	return profile.MemoryAccess{Address: s.Address, Latency: s.Weight, Source: profile.DataSource(s.DataSource)}
}
