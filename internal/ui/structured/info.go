package structured

import (
	"time"

	"github.com/hotlens/hotlens/internal/analysis/overview"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// Info is the document of `hotlens info`.
type Info struct {
	Envelope
	Recording Recording           `json:"recording"`
	Events    []InfoEvent         `json:"events"`
	Labels    map[string][]string `json:"labels,omitempty"`
	Event     string              `json:"event"`
	Binaries  []Binary            `json:"binaries"`
	Trust     []Finding           `json:"trust"`
}

// Recording is the recording's header.
type Recording struct {
	File          string         `json:"file"`
	Format        profile.Format `json:"format,omitempty"` // absent for perf.data
	Date          string         `json:"date,omitempty"`
	Duration      int64          `json:"duration_ns,omitempty"`
	CommandLine   []string       `json:"command_line,omitempty"`
	Hostname      string         `json:"hostname,omitempty"`
	KernelRelease string         `json:"kernel_release,omitempty"`
	PerfVersion   string         `json:"perf_version,omitempty"`
	Arch          string         `json:"arch,omitempty"`
	CPUName       string         `json:"cpu_name,omitempty"`
	CPUs          int            `json:"cpus,omitempty"`
	MemoryKiB     uint64         `json:"memory_kib,omitempty"`
	Start         uint64         `json:"start_ns,omitempty"`
	End           uint64         `json:"end_ns,omitempty"`
	Processes     int            `json:"processes"`
	Threads       int            `json:"threads"`
	Cut           bool           `json:"cut"`
	LostRecords   uint64         `json:"lost_records"`
	LostSamples   uint64         `json:"lost_samples"`
	Throttles     uint64         `json:"throttles"`
}

// InfoEvent is an event and how it was sampled.
type InfoEvent struct {
	Name string       `json:"name"`
	Unit profile.Unit `json:"unit,omitempty"`
	Self
	Frequency   uint64            `json:"frequency,omitempty"`
	FixedPeriod uint64            `json:"fixed_period,omitempty"`
	Precision   int               `json:"precise_ip,omitempty"`
	Stacks      profile.StackKind `json:"stacks,omitempty"`
	StackCopy   uint32            `json:"stack_copy,omitempty"`
}

// Binary is a module and what was found of it.
type Binary struct {
	DSO       string `json:"dso"`
	Path      string `json:"path"`
	BuildID   string `json:"build_id,omitempty"`
	Status    string `json:"status"`
	FoundAt   string `json:"found_at,omitempty"`
	DebugInfo string `json:"debug_info,omitempty"`
	Symbols   int    `json:"symbols"`
	Self
}

// Finding is one reason for doubt.
type Finding struct {
	Kind    trust.Kind `json:"kind"`
	DSO     string     `json:"dso,omitempty"`
	Percent float64    `json:"percent"`
	Self
	Cause   string `json:"cause"`
	Remedy  string `json:"remedy"`
	Command string `json:"command,omitempty"`
}

// NewInfo converts an overview.
func NewInfo(o *overview.Overview, warnings []string) Info {
	h := o.Header
	info := Info{Envelope: NewEnvelope(warnings), Event: o.Assessed.Name, Labels: o.Labels, Binaries: []Binary{}, Trust: []Finding{}, Recording: Recording{
		File: o.Name, Duration: int64(h.Duration),
		CommandLine: h.CommandLine, Hostname: h.Hostname, KernelRelease: h.KernelRelease, PerfVersion: h.Recorder,
		Arch: h.Arch, CPUName: h.CPUName, CPUs: h.CPUs, MemoryKiB: h.MemoryKiB, Start: o.Start, End: o.End, Processes: o.Processes,
		Threads: o.Threads, Cut: h.Cut, LostRecords: o.Losses.Records, LostSamples: o.Losses.Samples, Throttles: o.Losses.Throttles,
	}}
	if h.Format != profile.PerfData {
		info.Recording.Format = h.Format
	}
	if started, known := o.Started(); known {
		info.Recording.Date = started.Format(time.RFC3339)
	}
	for _, e := range o.Events {
		info.Events = append(info.Events, InfoEvent{e.Name, importedUnit(&e), Self(e.Total), e.Frequency, e.FixedPeriod, e.Precision, e.Stacks, e.StackCopy})
	}
	for _, b := range o.Binaries {
		info.Binaries = append(info.Binaries, Binary{b.Name, b.Path, b.BuildID, status(&b), b.FoundAt, b.DebugInfoAt, b.Symbols, Self(b.Cost)})
	}
	for _, f := range o.Findings {
		finding := Finding{Kind: f.Kind, Percent: f.Share, Self: Self(f.Cost), Cause: f.Cause, Remedy: f.Remedy, Command: f.Command}
		if f.Module != nil {
			finding.DSO = f.Module.Name
		}
		info.Trust = append(info.Trust, finding)
	}
	return info
}

func status(b *overview.Binary) string {
	if b.IsGiven {
		return "given"
	}
	switch {
	case b.Problem != nil:
		return [...]string{module.Missing: "missing", module.WrongBuild: "mismatched", module.Unreadable: "unreadable"}[b.Problem.Kind]
	case b.Stripped:
		return "stripped"
	case b.Symbols == 0 && b.FoundAt == "":
		return "missing"
	}
	return "found"
}
