// Package record samples running code through perf_event_open, and writes a
// recording that perf reads too. It records on Linux only.
package record

import (
	"fmt"
	"io"
	"math/bits"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options say what to record, and how. A zero field asks for the best that the machine allows.
type Options struct {
	Output string
	// Pipe, if set, is written to instead, and Output only names it. The first write is the header, and each later one whole records.
	Pipe io.Writer

	// Command is run, and ends the recording. It is what is sampled unless a target below is set.
	Command    *exec.Cmd
	Processes  []int // each with its threads and descendants
	Threads    []int
	SystemWide bool
	CPUs       []int // implies SystemWide

	Events    []Group
	Frequency uint64 // samples a second; lowered to the kernel's limit
	Period    uint64 // events for each sample, instead of a frequency
	CallGraph CallGraph
	OffCPU    bool   // context switches, each with a stack
	Switches  bool   // context switches alone
	Clock     *int32 // a clock id; CLOCK_MONOTONIC if nil
	RingSize  int    // bytes for each CPU: a power of two pages

	Branches      uint64 // which branch records to keep: AnyBranch, or from ParseBranchFilter
	DataAddresses bool
	Weights       bool
	ThreadCounts  bool
	// OnlyUser and OnlyKernel apply to the events that name no level of privilege.
	OnlyUser, OnlyKernel bool

	Delay   time.Duration // before the first sample
	MaxSize int64         // bytes of output, after which sampling stops

	Compression int    // a zstd level, or 0 for the plain form
	BuildIDDir  string // ~/.debug if empty
	NoCache     bool   // keep no binaries in BuildIDDir

	// For the recording's header.
	Version     string
	CommandLine []string

	// Signals end the recording.
	Signals <-chan os.Signal
	// Started is told which events were chosen, before the command runs.
	Started func(description string)
	// Warn is told what falls short, and the remedy, as soon as that is known.
	Warn func(warning string)
}

// samplesCommand reports whether the command is what is sampled, and not only how long.
func (o *Options) samplesCommand() bool {
	return !o.SystemWide && len(o.Processes)+len(o.Threads) == 0
}

// followsChildren reports whether new threads and processes are to inherit the counters.
func (o *Options) followsChildren() bool { return !o.SystemWide && len(o.Threads) == 0 }

// Summary is the outcome of a recording.
type Summary struct {
	Samples uint64
	Bytes   int64
	// Status is the command's exit status, or 128 plus the signal that ended it.
	Status int
}

// Listed is an event that can be recorded here.
type Listed struct {
	Name string
	Kind string // hardware, software, cache, pmu or tracepoint
}

// Method is a way to record stacks.
type Method string

// The methods, by their names in perf.
const (
	NoStacks      Method = "none"
	FramePointers Method = "fp"
	StackCopies   Method = "dwarf"
	BranchRecords Method = "lbr"
)

// CallGraph says how to record stacks.
type CallGraph struct {
	Method Method
	Size   uint32 // bytes of each stack copy
	Depth  uint16 // the most frames of a walk of frame pointers; 0 for the kernel's limit
}

const (
	perfStackCopy = 8192
	maxStackCopy  = 65528 // a record's size has 16 bits
)

// ParseCallGraph reads the value of perf's --call-graph.
func ParseCallGraph(text string) (CallGraph, error) {
	name, size, sized := strings.Cut(text, ",")
	switch method := Method(name); {
	case method == StackCopies && sized:
		bytes, err := strconv.ParseUint(size, 0, 32)
		if err != nil || bytes == 0 || bytes > maxStackCopy {
			return CallGraph{}, fmt.Errorf("the size of a stack copy is from 1 to %d bytes, not %q", maxStackCopy, size)
		}
		return CallGraph{Method: method, Size: uint32(bytes+7) &^ 7}, nil // the kernel takes only whole words
	case method == StackCopies:
		return CallGraph{Method: method, Size: perfStackCopy}, nil
	case method == FramePointers && sized:
		depth, err := strconv.ParseUint(size, 0, 16)
		if err != nil || depth == 0 {
			return CallGraph{}, fmt.Errorf("the depth of a stack is from 1 to 65535 frames, not %q", size)
		}
		return CallGraph{Method: method, Depth: uint16(depth)}, nil
	case !sized && (method == NoStacks || method == FramePointers || method == BranchRecords):
		return CallGraph{Method: method}, nil
	}
	return CallGraph{}, fmt.Errorf("%q is not one of fp, fp,DEPTH, dwarf, dwarf,SIZE, lbr and none", text)
}

// Linux's ids of clocks.
const (
	clockRealtime     = 0
	clockMonotonic    = 1
	clockMonotonicRaw = 4
	clockBoottime     = 7
	clockTAI          = 11
)

// ParseClock reads the value of perf's -k: a name or the number of a clock.
func ParseClock(text string) (int32, error) {
	switch strings.TrimPrefix(strings.ToLower(text), "clock_") {
	case "realtime", "real":
		return clockRealtime, nil
	case "monotonic", "mono":
		return clockMonotonic, nil
	case "monotonic_raw", "raw":
		return clockMonotonicRaw, nil
	case "boottime", "boot":
		return clockBoottime, nil
	case "tai":
		return clockTAI, nil
	}
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not one of monotonic, monotonic_raw, realtime, boottime and tai", text)
	}
	return int32(id), nil
}

// ParseRingSize reads the value of perf's -m, which is pages or a size that ends in
// B, K, M or G. It returns bytes, rounded up to a power of two pages.
func ParseRingSize(text string) (int, error) {
	const largest = 1 << 30
	page := uint64(os.Getpagesize())
	digits, unit := text, page
	if last := len(text) - 1; last > 0 {
		if power := strings.Index("BKMG", strings.ToUpper(text[last:])); power >= 0 {
			digits, unit = text[:last], 1<<(10*power)
		}
	}
	count, err := strconv.ParseUint(digits, 10, 32)
	if err != nil || count == 0 || count*unit > largest {
		return 0, fmt.Errorf("%q is neither a number of pages nor a size such as 4M, up to 1G", text)
	}
	return 1 << bits.Len64(max(count*unit, page)-1), nil
}

// ParseRanges reads a list such as 0-3,8, of CPUs or of bits, and returns its numbers in order.
func ParseRanges(text string) ([]int, error) {
	var numbers []int
	for item := range strings.SplitSeq(strings.TrimSpace(text), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 15)
		last, lastErr := strconv.ParseUint(to, 10, 15)
		if firstErr != nil || lastErr != nil || first > last {
			return nil, fmt.Errorf("%q is not a list such as 0-3,8", text)
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, int(n))
		}
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
	}
	return numbers, nil
}
