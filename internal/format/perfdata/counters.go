package perfdata

import (
	"context"
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// reading is how far one counter moved up to the sample at an offset of a block.
type reading struct {
	offset   uint32
	event    uint16
	increase uint64
}

// ReadsCounters reports whether the event's samples carry counter values, as
// with `{a,b}:S`. Their differences then take the place of the period.
func (e *Event) ReadsCounters() bool { return e.SampleType.Has(SampleRead) && e.ReadFormat&ReadID != 0 }

func wordsFor(format, fields uint64) uint64 { return uint64(bits.OnesCount64(format & fields)) }

// takeCounters returns the entries of a read_format. Without ReadGroup the one
// entry has the times in its middle.
func takeCounters(c *wire.Cursor, format uint64) []byte {
	times := wordsFor(format, ReadTimeEnabled|ReadTimeRunning)
	entryWords := 1 + wordsFor(format, ReadID|ReadLost)
	if format&ReadGroup == 0 {
		return c.Bytes(8 * (times + entryWords))
	}
	count := c.U64()
	c.Skip(8 * times)
	return takeArray(c, count, 8*int(entryWords))
}

// readCounters turns counter values into differences. That needs the samples in
// order, so it is done once here, and blocks stay independent of each other.
// A counter writes to one ring buffer, so the file's order is its time order.
func (f *File) readCounters(ctx context.Context) {
	type counter struct {
		id  uint64
		tid int32 // inherited counters count for each thread alone
	}
	previous := map[counter]uint64{}
	var s Sample
	window := f.NewWindow()
	for i := range f.Blocks {
		if ctx.Err() != nil {
			return
		}
		block := &f.Blocks[i]
		r := window.Samples(i)
		for r.nextRecord(&s) {
			if !s.Event.ReadsCounters() {
				continue
			}
			block.Samples--
			format, key := s.Event.ReadFormat, counter{}
			if s.Event.Flags.Has(FlagInherit) {
				key.tid = s.TID
			}
			idAt, size := uint64(8), 8*(1+wordsFor(format, ReadID|ReadLost))
			if format&ReadGroup == 0 {
				idAt, size = 8+8*wordsFor(format, ReadTimeEnabled|ReadTimeRunning), uint64(len(s.counters))
			}
			for entry := s.counters; len(entry) > 0; entry = entry[size:] {
				value := f.Order.U64(entry)
				key.id = f.Order.U64(entry[idAt:])
				before := previous[key]
				if value < before {
					before = 0 // a new thread has taken over the id of an old one
				}
				previous[key] = value
				if event := f.eventOf(key.id); event != nil && value > before {
					block.readings = append(block.readings, reading{s.Ref.offset, uint16(event.Index), value - before})
				}
			}
		}
		block.Samples += len(block.readings)
		window.Release(i)
	}
}
