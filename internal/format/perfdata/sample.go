package perfdata

import (
	"cmp"
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Sample is one decoded sample. Its slices point into the file, and are in the
// file's byte order. What its event does not record is zero, or -1 for an id.
type Sample struct {
	Event    *Event
	Sampler  *Event // the event that took the sample: Event, or its leader in a group read
	Ref      Ref
	Position uint64
	Mode     Mode
	ExactIP  bool

	IP       addr.Runtime
	PID, TID int32
	CPU      int32
	Time     uint64
	Period   uint64
	Address  addr.Runtime // of the data

	Chain         []byte // 8 bytes for each address or context marker, innermost first
	DeferredChain []byte // the user part of the chain, when the kernel delivered it later
	Raw           []byte
	Branches      []byte // BranchSize bytes each: from, to, flags; newest first
	RegistersABI  uint64
	Registers     []byte // 8 bytes for each bit of Attr.UserRegisters
	Stack         []byte // the valid part of the copy, from the stack pointer up
	Weight        uint64
	DataSource    uint64 // a perf_mem_data_src

	counters []byte // the body of PERF_SAMPLE_READ
}

// BranchSize is the size of one entry of Sample.Branches.
const BranchSize = 24

// Ref finds a sample again.
type Ref struct {
	block, offset, reading uint32
}

// Block returns the index of the block that holds the sample.
func (r Ref) Block() int { return int(r.block) }

// Compare orders samples as the file does.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.block, other.block), cmp.Compare(r.offset, other.offset), cmp.Compare(r.reading, other.reading))
}

// Reader yields the samples of one block.
type Reader struct {
	// Damaged counts the samples passed over because they are malformed or name no known event.
	Damaged int

	file  *File
	block *Block
	data  []byte // the block's records
	next  Ref
}

// Next decodes the next sample into s, or returns false at the block's end.
// A sample that reads a group of counters yields one for each counter that moved.
func (r *Reader) Next(s *Sample) bool {
	for r.nextRecord(s) {
		if !s.Event.ReadsCounters() {
			return true
		}
		readings := r.block.readings[r.next.reading:]
		if len(readings) == 0 || readings[0].offset != s.Ref.offset {
			continue
		}
		s.Event, s.Period = r.file.Events[readings[0].event], readings[0].increase
		r.next.reading++
		if len(readings) > 1 && readings[1].offset == s.Ref.offset {
			r.next.offset = s.Ref.offset
		}
		return true
	}
	return false
}

func (r *Reader) nextRecord(s *Sample) bool {
	data, order := r.data, r.file.Order
	for len(data)-int(r.next.offset) >= recordHeaderSize {
		ref, rest := r.next, data[r.next.offset:]
		size := int(order.U16(rest[6:]))
		if size < recordHeaderSize || size > len(rest) {
			break // the file has been rewritten since it was indexed
		}
		r.next.offset += uint32(size)
		readAhead(rest, size)
		readNextCopy(rest, size)
		if order.U32(rest) != recordSample {
			continue
		}
		if r.file.decode(rest[:size], s) {
			s.Ref, s.Position = ref, r.block.position+uint64(ref.offset)
			return true
		}
		r.Damaged++
	}
	return false
}

// readAhead fetches as much of the records to come as one of some size takes. A CPU does not
// foresee records of varying sizes, such as those with call chains. Of larger ones, little is read.
func readAhead(records []byte, size int) {
	const distance, largest = 2048, 1024
	if size <= largest && distance+size <= len(records) {
		memory.Prefetch(records[distance:][:size])
	}
}

// readNextCopy is readAhead for records with stack copies, which mostly have one size.
// It fetches the next one's registers, the top of its stack, and the fields after the copy.
func readNextCopy(records []byte, size int) {
	const smallest, head, tail = 2048, 1024, 8
	if size >= smallest && 2*size <= len(records) {
		memory.Prefetch(records[2*size-tail : 2*size])
		memory.Prefetch(records[size:][:head])
	}
}

const variableFields = SampleRead | SampleCallchain | SampleRaw | SampleBranchStack | SampleRegsUser |
	SampleStackUser | SampleWeight | SampleWeightStruct | SampleDataSource

func (f *File) decode(record []byte, s *Sample) bool {
	order, event := f.Order, f.Events[0]
	if at := event.layout.id; len(f.Events) > 1 && at != 0 {
		// All events keep their id in the same place, or samples could not be told apart.
		if len(record) < at+8 {
			return false
		}
		if event = f.eventOf(order.U64(record[at:])); event == nil {
			return false
		}
	}
	l := &event.layout
	if len(record) < l.end {
		return false
	}
	if s.Sampler != event {
		// Whatever this event's samples lack stays at these values.
		*s = Sample{Sampler: event, PID: -1, TID: -1, CPU: -1}
	}
	s.Event = event
	misc := order.U16(record[4:])
	s.Mode, s.ExactIP = Mode(misc&miscModeMask), misc&miscExactIP != 0
	if l.ip != 0 {
		s.IP = addr.Runtime(order.U64(record[l.ip:]))
	}
	if l.tid != 0 {
		s.PID, s.TID = int32(order.U32(record[l.tid:])), int32(order.U32(record[l.tid+4:]))
	}
	if l.time != 0 {
		s.Time = order.U64(record[l.time:])
	}
	if l.addr != 0 {
		s.Address = addr.Runtime(order.U64(record[l.addr:]))
	}
	if l.cpu != 0 {
		s.CPU = int32(order.U32(record[l.cpu:]))
	}
	if l.period != 0 {
		s.Period = order.U64(record[l.period:])
	} else {
		s.Period = event.Period
	}
	return !event.SampleType.Has(variableFields) || f.decodeVariable(record[l.end:], s)
}

func (f *File) decodeVariable(data []byte, s *Sample) bool {
	event, c := s.Event, wire.NewCursor(data, f.Order)
	fields := event.layout.fields
	if fields.Has(SampleRead) {
		s.counters = takeCounters(&c, event.ReadFormat)
	}
	if fields.Has(SampleCallchain) {
		s.Chain, s.DeferredChain = takeArray(&c, c.U64(), 8), nil
		if marker := len(s.Chain) - 16; marker >= 0 && f.Order.U64(s.Chain[marker:]) == ContextUserDeferred {
			s.Chain, s.DeferredChain = s.Chain[:marker], f.deferred[deferredKey(f.Order.U64(s.Chain[marker+8:]))]
		}
	}
	if fields.Has(SampleRaw) {
		s.Raw = c.Bytes(uint64(c.U32()))
		if event.layout.waitInRaw && !f.decodeRawWait(s) {
			return false
		}
	}
	if fields.Has(SampleBranchStack) {
		count := c.U64()
		if event.BranchSampleType&BranchHWIndex != 0 {
			c.Skip(8)
		}
		s.Branches = takeArray(&c, count, BranchSize)
		if event.BranchSampleType&BranchCounters != 0 {
			takeArray(&c, count, 8)
		}
	}
	if fields.Has(SampleRegsUser) {
		s.RegistersABI, s.Registers = takeRegisters(&c, event.UserRegisters)
	}
	if fields.Has(SampleStackUser) {
		s.Stack = c.Bytes(c.U64())
		if len(s.Stack) > 0 {
			filled := c.U64() // the rest is padding
			s.Stack = s.Stack[:min(filled, uint64(len(s.Stack)))]
		}
	}
	if fields.Has(SampleWeightStruct) {
		s.Weight = c.U64() & 0xffffffff // the load's latency; the rest is pipeline detail
	} else if fields.Has(SampleWeight) {
		s.Weight = c.U64()
	}
	if fields.Has(SampleDataSource) {
		s.DataSource = c.U64()
	}
	return !c.Failed()
}

func takeArray(c *wire.Cursor, count uint64, itemSize int) []byte {
	return c.Bytes(uint64(c.Count(count, itemSize) * itemSize))
}

// Bits of Sample.RegistersABI.
const (
	RegistersABI32   = 1
	RegistersABI64   = 2
	registersABISIMD = 4
)

func takeRegisters(c *wire.Cursor, mask uint64) (abi uint64, values []byte) {
	if abi = c.U64(); abi == 0 {
		return 0, nil // a kernel thread
	}
	values = takeArray(c, uint64(bits.OnesCount64(mask)), 8)
	if abi&registersABISIMD != 0 {
		vectors, vectorWords, predicates, predicateWords := c.U64(), c.U64(), c.U64(), c.U64()
		const mostWords = 1 << 16 // more than a record holds, and too few to overflow
		takeArray(c, vectors, 8*int(min(vectorWords, mostWords)))
		takeArray(c, predicates, 8*int(min(predicateWords, mostWords)))
	}
	return abi &^ registersABISIMD, values
}
