package perfdata

import "github.com/hotlens/hotlens/internal/base/wire"

// Only a record's size tells where the next one starts, so a file has to be walked from its beginning.
// To use all cores nevertheless, each worker guesses where a record starts in a later part, and walks
// on from there. The scanner takes that work only if its own walk arrives at the very same byte.
// So a wrong guess costs time, but never changes the result.

// A part is what a worker surveys at a time. One page table maps as many bytes, so two workers seldom wait for its lock.
const (
	BlocksPerPart = 4
	partSize      = BlocksPerPart * blockSize
)

// stretch is a run of whole records.
type stretch struct {
	span
	samples       int
	samplesKernel bool
	others        []span // the records that are no samples
}

type span struct{ start, end int }

// surveyor finds the records in a stream. It changes nothing, so workers can share it.
type surveyor struct {
	order wire.Order
	data  []byte
}

// survey returns the stretches that seem to start in a part of the stream.
func (s surveyor) survey(part span) (stretches []stretch) {
	for at := s.guessStart(part.start); at < part.end; {
		next := s.walk(at)
		if next.end == at {
			break
		}
		stretches, at = append(stretches, next), next.end
	}
	return stretches
}

// guessStart returns where a sample seems to start, soon after an offset, or else the end of the stream.
func (s surveyor) guessStart(from int) int {
	const alignment, largestRecord, convincingRun = 8, 1 << 16, 8
	if from == 0 {
		return 0
	}
	for start := from; start < from+largestRecord; start += alignment {
		if kind, _, ok := s.header(start); !ok || kind != recordSample {
			continue
		}
		run := 0
		for at := start; run < convincingRun; run++ {
			_, size, ok := s.header(at)
			if at += size; !ok || size%alignment != 0 {
				break
			}
		}
		if run == convincingRun {
			return start
		}
	}
	return len(s.data)
}

// header fails unless a whole record can start at an offset.
func (s surveyor) header(at int) (kind uint32, size int, ok bool) {
	if len(s.data)-at < recordHeaderSize {
		return 0, 0, false
	}
	kind, size = s.order.U32(s.data[at:]), int(s.order.U16(s.data[at+6:]))
	return kind, size, size >= recordHeaderSize && size <= len(s.data)-at && kind < firstImplausibleRecord
}

// hasPayload reports whether bytes that are no records follow a record of some kind.
func hasPayload(kind uint32) bool { return kind == recordTracingData || kind == recordAuxtrace }

// walk returns the records from an offset up to the next multiple of blockSize, so that walks from different
// offsets soon have the same stretches. It stops before damage, and before a record that has a payload.
func (s surveyor) walk(start int) stretch {
	order, data := s.order, s.data
	found, limit := stretch{span: span{start: start}}, min(len(data), (start/blockSize+1)*blockSize)
	at := start
	for at < limit {
		kind, size, ok := s.header(at)
		if !ok || hasPayload(kind) {
			break
		}
		if kind == recordSample {
			found.samplesKernel = found.samplesKernel || isKernelSample(order, data[at:])
			readAhead(data[at:], size)
			// Runs of samples with one header are counted here. With the size known in
			// advance, the processor can read ahead instead of waiting for each header.
			header, run := order.U64(data[at:]), 1
			for ; at+2*size <= limit && order.U64(data[at+size:]) == header; at += size {
				run++
			}
			found.samples += run
		} else {
			found.others = append(found.others, span{at, at + size})
		}
		at += size
	}
	found.end = at
	return found
}

func isKernelSample(order wire.Order, sample []byte) bool {
	return Mode(order.U16(sample[4:])&miscModeMask) == ModeKernel
}
