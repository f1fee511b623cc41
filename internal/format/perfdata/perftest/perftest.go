// Package perftest builds recordings in code, for tests. It follows the kernel's
// description of the format and shares no code with the reader.
package perftest

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"os"
	"path/filepath"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// Event is an event of a recording.
type Event struct {
	perfdata.Attr
	Name string // empty to store none
}

// UsualFields are the fields of a sample that every test event has.
const UsualFields = perfdata.SampleIdentifier | perfdata.SampleIP | perfdata.SampleTID | perfdata.SampleTime | perfdata.SampleCPU | perfdata.SamplePeriod

// usualFlags say that the kernel walks no user stacks. A chain that a test makes up is then
// taken as it is, and not repaired as one of frame pointers would be. See ByFramePointers.
const usualFlags = perfdata.FlagSampleIDAll | perfdata.FlagExcludeUserCallchain

// ByFramePointers returns the event with chains that are the kernel's walk of frame pointers.
func (e Event) ByFramePointers() Event {
	e.SampleType |= perfdata.SampleCallchain
	e.Flags &^= perfdata.FlagExcludeUserCallchain
	return e
}

// Cycles returns a precise hardware event with the usual fields and any others.
func Cycles(fields perfdata.SampleType) Event {
	return Event{Name: "cycles:pp", Attr: perfdata.Attr{
		Period: 1000, SampleType: UsualFields | fields, Flags: usualFlags | perfdata.WithPrecision(2),
	}}
}

// Clock returns a timer event with the usual fields and any others.
func Clock(fields perfdata.SampleType) Event {
	return Event{Name: "cpu-clock", Attr: perfdata.Attr{
		Type: perfdata.TypeSoftware, Period: 1000, SampleType: UsualFields | fields, Flags: usualFlags,
	}}
}

// Recording collects records. Set its fields before adding any.
type Recording struct {
	BigEndian bool
	Events    []Event
	Arch      string
	// Group, if above 1, makes that many of the first events a group.
	Group    int
	BuildIDs map[string]string // raw ids by path

	// Now is the time of the next record. Each record adds Tick to it.
	Now, Tick uint64
	Records   [][]byte
}

// PID is the process and thread that records belong to unless they say otherwise.
const PID = 4242

// New returns an empty x86-64 recording.
func New(events ...Event) *Recording {
	return &Recording{Events: events, Arch: "x86_64", BuildIDs: map[string]string{}, Now: 1000, Tick: 1000}
}

// IDOf returns the id that the samples of an event carry.
func IDOf(event int) uint64 { return uint64(100 + event) }

// Encode appends each value in the recording's byte order. A string is zero-terminated and padded to 8 bytes.
func (r *Recording) Encode(dst []byte, values ...any) []byte {
	var order binary.ByteOrder = binary.LittleEndian
	if r.BigEndian {
		order = binary.BigEndian
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = append([]byte(text), make([]byte, 8-len(text)%8)...)
		}
		var err error
		if dst, err = binary.Append(dst, order, value); err != nil {
			panic(err)
		}
	}
	return dst
}

// Frame returns a record with a header in front of the values.
func (r *Recording) Frame(kind uint32, misc uint16, values ...any) []byte {
	body := r.Encode(nil, values...)
	return r.Encode(nil, kind, misc, uint16(8+len(body)), body)
}

// Add appends a record as it is.
func (r *Recording) Add(kind uint32, misc uint16, values ...any) {
	r.Records = append(r.Records, r.Frame(kind, misc, values...))
	r.Now += r.Tick
}

// AddStamped appends a record that ends in the first event's sample_id.
func (r *Recording) AddStamped(kind uint32, misc uint16, pid, tid int32, values ...any) {
	if attr := r.Events[0].Attr; attr.Flags.Has(perfdata.FlagSampleIDAll) {
		values = append(values, r.present(attr.SampleType, []field{
			{perfdata.SampleTID, [2]int32{pid, tid}}, {perfdata.SampleTime, r.Now}, {perfdata.SampleID, IDOf(0)},
			{perfdata.SampleStreamID, IDOf(0)}, {perfdata.SampleCPU, uint64(0)}, {perfdata.SampleIdentifier, IDOf(0)},
		}))
	}
	r.Add(kind, misc, values...)
}

type field struct {
	bit   perfdata.SampleType
	value any
}

func (r *Recording) present(wanted perfdata.SampleType, fields []field) []byte {
	var body []byte
	for _, f := range fields {
		if wanted.Has(f.bit) {
			body = r.Encode(body, f.value)
		}
	}
	return body
}

// Comm names a thread.
func (r *Recording) Comm(pid, tid int32, name string) { r.AddStamped(3, 0, pid, tid, pid, tid, name) }

// Exec starts a new program in a process.
func (r *Recording) Exec(pid int32, name string) { r.AddStamped(3, 1<<13, pid, pid, pid, pid, name) }

// Fork starts a thread or a process from the main thread of parent.
func (r *Recording) Fork(pid, tid, parent int32) {
	r.AddStamped(7, 0, parent, parent, pid, parent, tid, parent, r.Now)
}

// Map maps part of a file as code.
func (r *Recording) Map(pid int32, start, length, offset uint64, path string) {
	r.AddStamped(10, uint16(perfdata.ModeUser), pid, pid, pid, pid, start, length, offset, [24]byte{}, uint32(5), uint32(2), path)
}

// MapKernel maps the kernel, under a name such as [kernel.kallsyms]_text, or one of its modules.
func (r *Recording) MapKernel(start, length, offset uint64, name string) {
	r.AddStamped(1, uint16(perfdata.ModeKernel), -1, 0, int32(-1), int32(0), start, length, offset, name)
}

// MapBinary maps the code of an ELF file as the loader would, and returns what to add to its addresses.
func (r *Recording) MapBinary(t testing.TB, pid int32, path string, base uint64) (bias uint64) {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Type == elf.ET_DYN {
		bias = base
	}
	for _, segment := range file.Progs {
		if slack := segment.Vaddr % 4096; segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 {
			r.Map(pid, bias+segment.Vaddr-slack, (segment.Filesz+slack+4095)&^4095, segment.Off-slack, path)
		}
	}
	return bias
}

// Sample holds the values of a sample. Those that its event does not record are ignored.
type Sample struct {
	Event    int
	Mode     perfdata.Mode // user if zero
	PID, TID int32         // PID if zero; TID defaults to the sample's own PID
	CPU      uint32
	IP       uint64
	Address  uint64
	Period   uint64   // the event's if zero
	Counters []uint64 // the value of each event of a group read
	Chain    []uint64
	Raw      []byte // padded so that it ends on 8 bytes with its length
	Branches [][3]uint64
	// ABI and Registers are the user registers; what follows the first word of them is taken as it is.
	ABI        uint64
	Registers  []uint64
	Stack      []byte
	Weight     uint64
	DataSource uint64
}

// Sample appends a sample at the current time.
func (r *Recording) Sample(s Sample) {
	attr := r.Events[s.Event].Attr
	misc := uint16(cmp.Or(s.Mode, perfdata.ModeUser))
	if attr.Precision() >= 2 {
		misc |= 1 << 14
	}
	pid := cmp.Or(s.PID, PID)
	counters := r.Encode(nil, uint64(len(s.Counters)), make([]uint64, bits.OnesCount64(attr.ReadFormat&3)))
	for event, value := range s.Counters {
		counters = r.Encode(counters, value, IDOf(event), make([]uint64, bits.OnesCount64(attr.ReadFormat&perfdata.ReadLost)))
	}
	branches := r.Encode(nil, uint64(len(s.Branches)), make([]uint64, bits.OnesCount64(attr.BranchSampleType&perfdata.BranchHWIndex)), s.Branches)
	if attr.BranchSampleType&perfdata.BranchCounters != 0 {
		branches = r.Encode(branches, make([]uint64, len(s.Branches)))
	}
	stack := r.Encode(nil, uint64(0))
	if s.Stack != nil {
		stack = r.Encode(nil, uint64(attr.UserStackSize), s.Stack, make([]byte, int(attr.UserStackSize)-len(s.Stack)), uint64(len(s.Stack)))
	}
	raw := r.Encode(nil, s.Raw, make([]byte, -(len(s.Raw)+4)&7))
	r.Add(9, misc, r.present(attr.SampleType, []field{
		{perfdata.SampleIdentifier, IDOf(s.Event)}, {perfdata.SampleIP, s.IP}, {perfdata.SampleTID, [2]int32{pid, cmp.Or(s.TID, pid)}},
		{perfdata.SampleTime, r.Now}, {perfdata.SampleAddr, s.Address}, {perfdata.SampleID, IDOf(s.Event)}, {perfdata.SampleStreamID, IDOf(s.Event)},
		{perfdata.SampleCPU, [2]uint32{s.CPU}}, {perfdata.SamplePeriod, cmp.Or(s.Period, attr.Period)}, {perfdata.SampleRead, counters},
		{perfdata.SampleCallchain, r.Encode(nil, uint64(len(s.Chain)), s.Chain)}, {perfdata.SampleRaw, r.Encode(nil, uint32(len(raw)), raw)},
		{perfdata.SampleBranchStack, branches}, {perfdata.SampleRegsUser, r.Encode(nil, s.ABI, s.Registers)}, {perfdata.SampleStackUser, stack},
		{perfdata.SampleWeight | perfdata.SampleWeightStruct, s.Weight}, {perfdata.SampleDataSource, s.DataSource},
	}))
}

// Stack appends count samples of the first event in user code: at ip, and called from the return addresses.
func (r *Recording) Stack(count int, ip uint64, returns ...uint64) {
	for range count {
		r.Sample(Sample{IP: ip, Chain: append([]uint64{perfdata.ContextUser, ip}, returns...)})
	}
}

// Write saves the recording as a file in a temporary folder, and returns its path.
func (r *Recording) Write(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "perf.data")
	if err := os.WriteFile(path, r.File(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
