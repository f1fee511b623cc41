package profile

import (
	"debug/elf"
	"time"
)

// Format names the kind of file that samples were first stored in. A bundle keeps that of its source.
type Format string

// The formats, as messages spell them.
const (
	PerfData Format = "perf.data"
	Pprof    Format = "pprof"
	Folded   Format = "folded stacks"
)

// Header is what an input says about itself. What it does not say is zero.
type Header struct {
	Name   string // as the user gave it
	Format Format
	// Date is when recording ended. For a perf.data, which has no date, it is when the file was last written.
	Date time.Time
	// Duration is how long recording took, for an input whose samples have no times.
	Duration time.Duration

	Machine

	Recorder    string // the version of the program that recorded
	CommandLine []string

	Piped         bool // the recorder wrote to a pipe
	Compressed    bool // the recorder compressed its records
	Cut           bool // the input lacks its end
	HardwareTrace bool // it holds a trace of the processor, which is not decoded
	CountsOnly    bool // it comes from `perf stat record`, and so has no samples
	Losses        Losses
	// ForkLimit is set if a process has more ancestors than this, whose mappings are not followed.
	ForkLimit int

	// Warnings say what was wrong with the input itself.
	Warnings []string
}

// Machine is the computer that was profiled.
type Machine struct {
	Hostname      string
	KernelRelease string
	Arch          string // as uname -m prints it
	ELFMachine    elf.Machine
	BigEndian     bool
	CPUName       string
	CPUID         string // perf's name for the model, such as GenuineIntel,6,106,6 or an Arm core's MIDR
	CPUs          int
	MemoryKiB     uint64
	CacheLineSize int // bytes
}

// Losses counts what the kernel dropped. Records and Samples can describe the
// same drops, so they must not be added up.
type Losses struct {
	Records   uint64 // dropped because a buffer was full
	Samples   uint64 // reported lost for any reason
	Throttles uint64 // times that the kernel paused an event for firing too often
}

// Add adds other to l.
func (l *Losses) Add(other Losses) {
	l.Records += other.Records
	l.Samples += other.Samples
	l.Throttles += other.Throttles
}
