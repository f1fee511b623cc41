package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// Manifest is all that a bundle holds but samples and files. Its JSON is part of the format.
type Manifest struct {
	Machine     Machine   `json:"machine"`
	Recording   Facts     `json:"recording"`
	Events      []Event   `json:"events"`
	Threads     []Thread  `json:"threads"`
	Modules     []Module  `json:"modules"`
	Processes   [][]int   `json:"processes"` // the modules that were loaded together
	LabelSets   [][]Label `json:"label_sets,omitempty"`
	Regions     []Region  `json:"regions,omitempty"`
	SampleCount int       `json:"samples"`
}

// Machine is where the recording was made.
type Machine struct {
	Hostname      Text   `json:"hostname"`
	KernelRelease Text   `json:"kernel_release"`
	Arch          Text   `json:"arch"`
	ELFMachine    uint16 `json:"elf_machine"`
	BigEndian     bool   `json:"big_endian"`
	CPUName       Text   `json:"cpu_name"`
	CPUID         Text   `json:"cpu_id,omitempty"`
	CPUs          uint32 `json:"cpus"`
	MemoryKiB     uint64 `json:"memory_kib"`
	CacheLineSize uint32 `json:"cache_line_size"`
}

// Facts describe the file that the samples came from.
type Facts struct {
	Format        string `json:"format,omitempty"` // perf.data if empty
	Date          int64  `json:"date,omitempty"`   // of its end, in nanoseconds since 1970
	Duration      int64  `json:"duration,omitempty"`
	ForkLimit     int    `json:"fork_limit,omitempty"`
	Recorder      Text   `json:"recorder"`
	CommandLine   []Text `json:"command_line"`
	Piped         bool   `json:"piped"`
	Compressed    bool   `json:"compressed"`
	Cut           bool   `json:"cut"`
	HardwareTrace bool   `json:"hardware_trace"`
	CountsOnly    bool   `json:"counts_only"`
	LostRecords   uint64 `json:"lost_records"`
	LostSamples   uint64 `json:"lost_samples"`
	Throttles     uint64 `json:"throttles"`
	End           uint64 `json:"end"` // of the last sample or interval, in nanoseconds
	Gaps          []Gap  `json:"gaps,omitempty"`
	Warnings      []Text `json:"warnings"`
}

// Gap is a time between merged recordings, in nanoseconds. A list of them is in order.
type Gap struct {
	Start uint64 `json:"start"`
	End   uint64 `json:"end"`
}

// Event is one thing that was sampled.
type Event struct {
	Name      Text `json:"name"`
	Leader    int  `json:"leader"`
	GroupName Text `json:"group_name,omitempty"`
	IsWaiting bool `json:"waiting,omitempty"`
	Attr
	TraceFormat *Text `json:"trace_format,omitempty"` // as in tracefs
	// Imported takes the place of Attr for an event that another profiler recorded.
	Imported *Imported `json:"imported,omitempty"`
}

// Imported describes an event of a pprof profile or of folded stacks.
type Imported struct {
	Unit        string `json:"unit,omitempty"`
	Period      uint64 `json:"period,omitempty"`
	IsRedundant bool   `json:"redundant,omitempty"`
}

// Label is a tag on samples.
type Label struct {
	Key   Text `json:"key"`
	Value Text `json:"value"`
}

// Region is a part of an address space that data addresses lie in.
type Region struct {
	Kind   string `json:"kind"`
	Name   Text   `json:"name"`
	Module int    `json:"module,omitempty"` // of an image
	Base   uint64 `json:"base,omitempty"`
}

// Attr has the fields of perf_event_attr as they were recorded, whatever of the samples was kept.
type Attr struct {
	Type             uint32              `json:"type"`
	Config           uint64              `json:"config"`
	Period           uint64              `json:"sample_period"`
	SampleType       perfdata.SampleType `json:"sample_type"`
	ReadFormat       uint64              `json:"read_format"`
	Flags            perfdata.Flags      `json:"flags"`
	BranchSampleType uint64              `json:"branch_sample_type"`
	UserRegisters    uint64              `json:"sample_regs_user"`
	UserStackSize    uint32              `json:"sample_stack_user"`
	Clock            int32               `json:"clockid,omitempty"`
	MaxStack         uint16              `json:"sample_max_stack,omitempty"`
}

// Thread is a thread under one name.
type Thread struct {
	PID  int32 `json:"pid"`
	TID  int32 `json:"tid"`
	Name Text  `json:"name"`
}

// Module is a body of code. Its kind says what an offset in it means.
type Module struct {
	Kind      string `json:"kind"`
	InKernel  bool   `json:"in_kernel,omitempty"`
	Path      Text   `json:"path"`
	BuildID   string `json:"build_id,omitempty"` // in hex
	PID       int32  `json:"pid,omitempty"`
	Base      uint64 `json:"base,omitempty"`
	Size      uint64 `json:"size,omitempty"`
	Offset    uint64 `json:"offset,omitempty"`
	Anchor    Text   `json:"anchor,omitempty"`
	Region    Text   `json:"region,omitempty"`
	Monotonic bool   `json:"monotonic,omitempty"`
	Namesake  int    `json:"namesake,omitempty"`
	// Process is the one in which its imports are resolved.
	Process *int `json:"process,omitempty"`
	// StandsInFor is the missing jitdump that would have named its code.
	StandsInFor *int   `json:"stands_in_for,omitempty"`
	Given       *Given `json:"given,omitempty"`
}

// Given is what a profile said about a module that has no file.
type Given struct {
	Points [][]Position `json:"points"` // each with the innermost function first
	// Why its instructions cannot be shown, and what would show them.
	Cause  Text `json:"cause"`
	Remedy Text `json:"remedy"`
}

// Position is a line in a source function.
type Position struct {
	Function Text `json:"function"`
	File     Text `json:"file,omitempty"`
	Line     int  `json:"line,omitempty"`
}

// Text is a string that need not be UTF-8, as names and paths on Linux need not.
// Such a one is written as {"base64": …}.
type Text string

type rawText struct {
	Bytes []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(rawText{[]byte(t)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawText
	err := json.Unmarshal(data, &raw)
	*t = Text(raw.Bytes)
	return err
}

func (m *Manifest) check() error {
	if len(m.Events) == 0 || len(m.Events) > math.MaxUint16 {
		return fmt.Errorf("it has %d events", len(m.Events))
	}
	for i, event := range m.Events {
		if event.Leader < 0 || event.Leader >= len(m.Events) {
			return fmt.Errorf("the leader of event %d does not exist", i)
		}
	}
	for i, gap := range m.Recording.Gaps {
		if gap.Start >= gap.End || i > 0 && gap.Start < m.Recording.Gaps[i-1].End {
			return errors.New("its gaps are not in order")
		}
	}
	within := func(index *int, count int) bool { return index == nil || *index >= 0 && *index < count }
	for i, module := range m.Modules {
		if !within(module.Process, len(m.Processes)) || !within(module.StandsInFor, len(m.Modules)) {
			return fmt.Errorf("module %d refers to a process or a module that does not exist", i)
		}
	}
	for i, region := range m.Regions {
		if !within(&region.Module, len(m.Modules)) {
			return fmt.Errorf("region %d refers to a module that does not exist", i)
		}
	}
	for _, process := range m.Processes {
		for _, module := range process {
			if !within(&module, len(m.Modules)) {
				return errors.New("a process has a module that does not exist")
			}
		}
	}
	return nil
}
