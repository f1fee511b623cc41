package perfdata

import (
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// Attr is the part of perf_event_attr that a reader needs.
type Attr struct {
	Type             uint32
	Config           uint64
	Period           uint64 // samples a second instead, with FlagFrequency
	SampleType       SampleType
	ReadFormat       uint64
	Flags            Flags
	BranchSampleType uint64
	UserRegisters    uint64 // a mask, in perf's numbering for the architecture
	UserStackSize    uint32
	Clock            int32  // with FlagUseClock
	MaxStack         uint16 // sample_max_stack; 0 stands for the kernel's own limit
}

// Precision returns precise_ip, from 0 to 3.
func (a *Attr) Precision() int { return int(a.Flags >> preciseShift & 3) }

// WithPrecision returns the flags that ask for a precise_ip.
func WithPrecision(level int) Flags { return Flags(level&3) << preciseShift }

// Event is one thing that was counted and sampled.
type Event struct {
	Attr
	Index     int
	Name      string
	Leader    int    // the index of its group's leader; its own if it has no group
	GroupName string // on the leader of a group
	IDs       []uint64

	// Format describes the raw payload of a tracepoint, if the recording says.
	Format *TraceFormat

	layout layout
}

// layout gives the offsets of a sample's leading fields from the start of its
// record. Zero means that a field is absent.
type layout struct {
	fields SampleType // as the kernel wrote them
	// waitInRaw tells that the raw field holds the thread, the period and the stack.
	waitInRaw bool

	ip, tid, time, addr, id, cpu, period int
	end                                  int

	// Distances back from the end of any other record, into its sample_id.
	trailerSize, trailerTID, trailerTime, trailerCPU, trailerID int
}

const minAttrSize = 64

// parseAttr reads an attribute of any version: fields past its end are zero.
func parseAttr(data []byte, order wire.Order) Attr {
	var whole [112]byte
	copy(whole[:], data)
	flags := order.U64(whole[40:])
	if order == wire.BigEndian {
		// Bit fields are allocated from the top, and precise_ip keeps its own bit order.
		precision := flags >> (62 - preciseShift) & 3
		flags = bits.Reverse64(flags)&^(3<<preciseShift) | precision<<preciseShift
	}
	return Attr{
		Type:             order.U32(whole[0:]),
		Config:           order.U64(whole[8:]),
		Period:           order.U64(whole[16:]),
		SampleType:       SampleType(order.U64(whole[24:])),
		ReadFormat:       order.U64(whole[32:]),
		Flags:            Flags(flags),
		BranchSampleType: order.U64(whole[72:]),
		UserRegisters:    order.U64(whole[80:]),
		UserStackSize:    order.U32(whole[88:]),
		Clock:            int32(order.U32(whole[92:])),
		MaxStack:         order.U16(whole[108:]),
	}
}

func layoutOf(attr *Attr) layout {
	l := layout{fields: attr.SampleType, end: recordHeaderSize}
	place := func(field SampleType) int {
		if !attr.SampleType.Has(field) {
			return 0
		}
		l.end += 8
		return l.end - 8
	}
	l.id = place(SampleIdentifier)
	l.ip, l.tid, l.time, l.addr = place(SampleIP), place(SampleTID), place(SampleTime), place(SampleAddr)
	if id := place(SampleID); l.id == 0 {
		l.id = id
	}
	place(SampleStreamID)
	l.cpu, l.period = place(SampleCPU), place(SamplePeriod)

	if !attr.Flags.Has(FlagSampleIDAll) {
		return l
	}
	for _, field := range [...]SampleType{SampleIdentifier, SampleCPU, SampleStreamID, SampleID, SampleTime, SampleTID} {
		if !attr.SampleType.Has(field) {
			continue
		}
		l.trailerSize += 8
		switch {
		case field == SampleTID:
			l.trailerTID = l.trailerSize
		case field == SampleTime:
			l.trailerTime = l.trailerSize
		case field == SampleCPU:
			l.trailerCPU = l.trailerSize
		case field.Has(SampleIdentifier|SampleID) && l.trailerID == 0:
			l.trailerID = l.trailerSize
		}
	}
	return l
}

// MaxEvents is how many events a recording may have.
const MaxEvents = 1<<16 - 1

func (f *File) addEvent(attr Attr, ids []byte) {
	if len(f.Events) == MaxEvents {
		return
	}
	event := &Event{Attr: attr, Index: len(f.Events), Leader: len(f.Events), layout: layoutOf(&attr)}
	for ; len(ids) >= 8; ids = ids[8:] {
		id := f.Order.U64(ids)
		event.IDs = append(event.IDs, id)
		f.eventByID[id] = event
	}
	f.Events = append(f.Events, event)
}

// indexEvents spares most samples a map lookup: the kernel hands out ids in sequence.
func (f *File) indexEvents() {
	first, last := ^uint64(0), uint64(0)
	for id := range f.eventByID {
		first, last = min(first, id), max(last, id)
	}
	const widestRange = 1 << 18 // a table of 2 MiB, which serves 256 events on 1,024 CPUs
	if first > last || last-first >= widestRange {
		return
	}
	f.firstID = first
	f.denseEvents = make([]*Event, last-first+1)
	for id, event := range f.eventByID {
		f.denseEvents[id-first] = event
	}
}

// eventOf returns the event that an id belongs to, or nil.
func (f *File) eventOf(id uint64) *Event {
	var event *Event
	if slot := id - f.firstID; slot < uint64(len(f.denseEvents)) {
		event = f.denseEvents[slot]
	} else {
		event = f.eventByID[id]
	}
	if event == nil && id == 0 && len(f.Events) > 0 {
		return f.Events[0] // records that perf made up carry no id
	}
	return event
}
