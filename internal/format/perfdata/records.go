package perfdata

import (
	"bytes"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// record takes in any record but a sample, and returns the number of bytes
// that belong to it beyond its stated size.
func (s *scanner) record(kind uint32, record []byte, position uint64) (payload uint64) {
	c := wire.NewCursor(record[recordHeaderSize:], s.file.Order)
	switch {
	case kind >= recordMmap && kind <= lastKernelRecord:
		s.kernelRecord(kind, record, position)
	case kind >= recordAttr && kind <= lastToolRecord:
		payload = s.toolRecord(kind, record, &c)
	default:
		s.file.skippedKinds[kind]++
	}
	if c.Failed() {
		s.damaged++
	}
	return payload
}

// deferredKey finds the user part of a call chain. Cookies are unique on their own.
type deferredKey uint64

func (s *scanner) kernelRecord(kind uint32, record []byte, position uint64) {
	f := s.file
	misc := f.Order.U16(record[4:])
	change := Change{Mode: Mode(misc & miscModeMask), Position: position, Time: f.timeOf(record)}
	c := wire.NewCursor(record[recordHeaderSize:], f.Order)
	isChange := true
	switch kind {
	case recordMmap, recordMmap2:
		s.readMapping(&change, &c, kind, misc)
	case recordComm:
		change.Kind = Renamed
		if misc&miscCommExec != 0 {
			change.Kind = Executed
		}
		change.PID, change.TID, change.Name = int32(c.U32()), int32(c.U32()), s.name(&c)
	case recordFork:
		change.Kind = Forked
		if misc&miscForkExec != 0 {
			change.Kind = Adopted
		}
		change.PID, change.ParentPID, change.TID, change.ParentTID = int32(c.U32()), int32(c.U32()), int32(c.U32()), int32(c.U32())
	case recordKsymbol:
		const unregister = 1
		change.Kind, change.Mode, change.Executable = KernelSymbol, ModeKernel, true
		change.Start, change.Length = addr.Runtime(c.U64()), uint64(c.U32())
		c.Skip(2) // BPF or out-of-line
		isChange = c.U16()&unregister == 0
		change.Name = s.name(&c)
	case recordSwitch, recordSwitchCPUWide:
		isChange = false
		f.readSwitch(record, misc, change.Time)
	case recordExit:
		isChange = false
		c.Skip(8) // the process and its parent
		f.Exits = append(f.Exits, Exit{Time: change.Time, TID: int32(c.U32())})
	default:
		isChange = false
		s.readTally(&c, kind, misc)
	}
	if c.Failed() {
		s.damaged++
	} else if isChange {
		f.Changes = append(f.Changes, change)
	}
}

// readSwitch passes over the other thread that a CPU-wide switch names, since that one has a record of its own.
func (f *File) readSwitch(record []byte, misc uint16, time uint64) {
	trailer := f.trailerOf(record)
	ids := fromEnd(record, trailer.trailerTID)
	s := Switch{
		Time: time, PID: int32(f.Order.U32(ids)), TID: int32(f.Order.U32(ids[4:])), CPU: -1,
		Out: misc&miscSwitchOut != 0, Preempted: misc&miscPreempted != 0,
	}
	if trailer.trailerCPU != 0 {
		s.CPU = int32(f.Order.U32(fromEnd(record, trailer.trailerCPU)))
	}
	f.Switches = append(f.Switches, s)
}

func (s *scanner) readMapping(change *Change, c *wire.Cursor, kind uint32, misc uint16) {
	change.Kind, change.Executable = Mapped, misc&miscMmapData == 0
	change.PID, change.TID = int32(c.U32()), int32(c.U32())
	change.Start, change.Length, change.Offset = addr.Runtime(c.U64()), c.U64(), c.U64()
	if kind == recordMmap2 {
		identity := c.Bytes(24) // a device, an inode and its generation, or a build id
		c.Skip(4)               // protection
		change.Shared = c.U32()&mapShared != 0
		switch {
		case c.Failed():
		case misc&miscMmapBuildID != 0:
			change.BuildID = s.intern(wire.View(identity[4 : 4+min(maxBuildIDSize, identity[0])]))
		default:
			change.Inode = c.Order().U64(identity[8:])
			change.InodeGeneration = uint32(c.Order().U64(identity[16:]))
		}
	}
	change.Name = s.name(c)
}

func (s *scanner) readTally(c *wire.Cursor, kind uint32, misc uint16) {
	f := s.file
	switch kind {
	case recordLost:
		c.Skip(8) // the event's id
		f.Losses.Records += c.U64()
	case recordLostSamples:
		if misc&miscLostByBPFilter == 0 { // those were dropped on request
			f.Losses.Samples += c.U64()
		}
	case recordThrottle:
		f.Losses.Throttles++
	case recordCallchainDeferred:
		cookie := deferredKey(c.U64())
		chain := c.Bytes(8 * uint64(c.Count(c.U64(), 8)))
		if s.inFrame {
			chain = bytes.Clone(chain)
		}
		f.deferred[cookie] = chain
	}
}

func (s *scanner) toolRecord(kind uint32, record []byte, c *wire.Cursor) (payload uint64) {
	f := s.file
	switch kind {
	case recordAttr:
		c.Skip(4)
		size := max(c.U32(), minAttrSize)
		c.MoveTo(0)
		if attr := c.Bytes(uint64(size)); !c.Failed() {
			f.addEvent(parseAttr(attr, f.Order), c.Rest())
		}
	case recordEventType:
		f.readEventType(c.Rest())
	case recordTracingData:
		return (uint64(c.U32()) + 7) &^ 7
	case recordBuildID:
		if !f.readBuildID(record) {
			s.damaged++
		}
	case recordAuxtrace:
		f.Header.HardwareTrace = true
		return c.U64()
	case recordEventUpdate:
		const updatesName = 2
		if what, event := c.U64(), f.eventByID[c.U64()]; what == updatesName && event != nil {
			event.Name = s.name(c)
		}
	case recordFeature:
		if feature := c.U64(); feature < featureBits && !f.readFeature(int(feature), c.Rest()) {
			s.damaged++
		}
	case recordCompressed:
		s.pieces = append(s.pieces, c.Rest())
	case recordCompressed2:
		s.pieces = append(s.pieces, c.Bytes(c.U64()))
	}
	return 0
}

// trailerOf returns the layout of the sample_id that ends a record.
func (f *File) trailerOf(record []byte) *layout {
	if len(f.Events) == 0 {
		return &layout{}
	}
	event := f.Events[0]
	if len(f.Events) > 1 {
		if owner := f.eventOf(f.Order.U64(fromEnd(record, event.layout.trailerID))); owner != nil {
			event = owner
		}
	}
	return &event.layout
}

// fromEnd returns a field of a record's sample_id, or zeros if it has none there.
func fromEnd(record []byte, distance int) []byte {
	if distance == 0 || distance > len(record)-recordHeaderSize {
		return absentField[:]
	}
	return record[len(record)-distance:]
}

var absentField [8]byte

// timeOf returns the timestamp in the sample_id that ends a record, or 0.
func (f *File) timeOf(record []byte) uint64 {
	if time := f.Order.U64(fromEnd(record, f.trailerOf(record).trailerTime)); time != ^uint64(0) {
		return time
	}
	return 0
}

func (s *scanner) name(c *wire.Cursor) string { return s.intern(wire.StringAt(c.Rest(), 0)) }

func (s *scanner) intern(text string) string {
	kept, ok := s.names[text]
	if !ok {
		kept = strings.Clone(text)
		s.names[kept] = kept
	}
	return kept
}
