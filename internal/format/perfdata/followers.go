package perfdata

import (
	"encoding/binary"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Follower is all in which a sample differs from a like one before it.
type Follower struct {
	IP           addr.Runtime
	Time, Period uint64
}

// Followers fills dst with the samples that come right after s, which Next has just given,
// and are like it: of the same event, thread, CPU and mode, with no field of varying size,
// and taken in [from, until). It consumes them, and is several times as fast as Next.
func (r *Reader) Followers(s *Sample, from, until uint64, dst []Follower) []Follower {
	l, order := &s.Event.layout, r.file.Order
	if s.Event.SampleType.Has(variableFields|SampleAddr) || l.ip == 0 || l.time == 0 {
		return nil
	}
	data := r.data[s.Ref.offset:]
	size := int(r.next.offset - s.Ref.offset)
	// A field that is absent lies at 0, where the header is compared anyway.
	word := func(record []byte, at int) uint64 { return binary.NativeEndian.Uint64(record[at : at+8]) }
	tidAt, idAt, cpuAt, ipAt, timeAt, periodAt := l.tid, l.id, l.cpu, l.ip, l.time, l.period
	header, tid, id, cpu := word(data, 0), word(data, tidAt), word(data, idAt), word(data, cpuAt)
	count, period := 0, s.Period
	for ; count < len(dst) && len(data) >= 2*size; count++ {
		data = data[size:]
		time := order.U64(data[timeAt : timeAt+8])
		// Two branches stand for six here: XOR leaves a bit wherever a field differs, and a time before from wraps around.
		differences := (word(data, 0) ^ header) | (word(data, tidAt) ^ tid) | (word(data, idAt) ^ id) | (word(data, cpuAt) ^ cpu)
		if differences != 0 || time-from >= until-from {
			break
		}
		if periodAt != 0 {
			period = order.U64(data[periodAt : periodAt+8])
		}
		dst[count] = Follower{addr.Runtime(order.U64(data[ipAt : ipAt+8])), time, period}
	}
	r.next.offset += uint32(count * size)
	return dst[:count]
}
