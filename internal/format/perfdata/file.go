// Package perfdata reads and writes the perf.data format: files, pipes and
// directories, compressed or not, in either byte order.
//
// Open makes one quick pass that keeps every record but the samples, and cuts
// the samples into blocks. Blocks can then be read in any order, on any core.
package perfdata

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// File is an indexed recording. It is safe for concurrent use until Close.
type File struct {
	Name     string    // as the user gave it
	Written  time.Time // when the file was last changed; zero for a stream
	Order    wire.Order
	Header   Header
	Events   []*Event
	Changes  []Change // in the order of the file
	Switches []Switch
	Exits    []Exit
	Blocks   []Block
	Losses   Losses
	Warnings []string

	// Timed tells whether samples and changes all carry timestamps. If not, their
	// positions in the file give their order.
	Timed bool

	// SamplesKernel tells whether any sample was taken in the kernel.
	SamplesKernel bool

	storedSize   int64 // of the input, before anything was unpacked
	eventByID    map[uint64]*Event
	denseEvents  []*Event // by id - firstID, when the ids are close together
	firstID      uint64
	deferred     map[deferredKey][]byte
	skippedKinds map[uint32]int
	blobs        []*mmap.Blob
}

// Losses counts what the kernel dropped. Records and Samples can describe the
// same drops, so they must not be added up.
type Losses struct {
	Records   uint64 // from PERF_RECORD_LOST: the ring buffer was full
	Samples   uint64 // from PERF_RECORD_LOST_SAMPLES
	Throttles uint64 // times that the kernel paused an event for firing too often
}

// Block is a run of whole records, of about blockSize bytes or of one compressed frame.
type Block struct {
	// Samples is how many samples the block yields at most; damaged ones are left out.
	Samples int

	data     []byte
	frame    *frame // in place of data
	position uint64
	blob     *mmap.Blob
	readings []reading
}

// Size returns the block's length in bytes.
func (b *Block) Size() int {
	if b.frame != nil {
		return b.frame.size
	}
	return len(b.data)
}

// IsPacked reports whether the block is unpacked each time that it is read.
func (b *Block) IsPacked() bool { return b.frame != nil }

// releasePages gives back the pages of the file that hold a block. They stay readable.
func (b *Block) releasePages() {
	if b.frame == nil {
		b.blob.Release(b.data)
	} else {
		b.blob.Release(b.frame.pieces[len(b.frame.pieces)-1]) // and with it the pages before
	}
}

// Mode is the CPU's privilege level at a sample, or the side that a mapping is on.
type Mode uint8

// The values of PERF_RECORD_MISC_CPUMODE_MASK.
const (
	ModeUnknown Mode = iota
	ModeKernel
	ModeUser
	ModeHypervisor
	ModeGuestKernel
	ModeGuestUser
)

// ChangeKind says what a Change does.
type ChangeKind uint8

// The kinds of change.
const (
	Mapped       ChangeKind = iota // Name is mapped at Start
	Renamed                        // thread TID is now called Name
	Executed                       // the same, through exec
	Forked                         // ParentTID started TID
	Adopted                        // the same, for a thread that ran before recording began
	KernelSymbol                   // the kernel generated code, such as a BPF program, at Start
)

// Change is a record that alters what later addresses or thread ids mean.
type Change struct {
	Kind       ChangeKind
	Mode       Mode
	Executable bool
	Shared     bool   // writes to the mapping reach other processes
	Time       uint64 // 0 for what perf wrote about the state at the start
	Position   uint64

	PID, TID             int32
	ParentPID, ParentTID int32

	Start   addr.Runtime
	Length  uint64
	Offset  uint64
	Name    string
	BuildID string // raw bytes, or empty

	// The mapped file's inode. The record has room for either that or a build id.
	Inode           uint64
	InodeGeneration uint32
}

// Switch is a thread leaving a CPU, or coming back to one.
type Switch struct {
	Time      uint64
	PID, TID  int32
	CPU       int32 // -1 if unknown
	Out       bool
	Preempted bool // it leaves although it could go on; Linux before 4.17 never says so
}

// Exit is the end of a thread.
type Exit struct {
	Time uint64
	TID  int32
}

// Close releases the file. Samples read from it become invalid; all else stays.
func (f *File) Close() error {
	var errs []error
	for _, blob := range f.blobs {
		errs = append(errs, blob.Close())
	}
	f.blobs, f.Blocks, f.deferred = nil, nil, nil
	return errors.Join(errs...)
}

func (f *File) warnf(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}
