package perfdata

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/progress"
)

const (
	// blockSize balances the workers' load against the cost of handing out a block.
	blockSize = 512 << 10

	// keptResident is how much of a file stays in memory between the two passes.
	// A small recording is thus paged in only once.
	keptResident = 32 << 20
)

// scanner makes the first pass over the records.
type scanner struct {
	file     *File
	report   progress.Func
	names    map[string]string // one copy of each path and thread name
	position uint64            // of the stream being scanned, among all streams
	pieces   [][]byte          // payloads of the compressed records met in it
	damaged  int
	inFrame  bool // the records in hand are overwritten once they are scanned
}

// scanWithCompressed scans records, and then those inside its compressed records,
// which are pieces of one zstd stream.
func (s *scanner) scanWithCompressed(ctx context.Context, name string, blob *mmap.Blob, records []byte) error {
	s.pieces = nil
	if err := s.scan(ctx, name, blob, records); err != nil || len(s.pieces) == 0 {
		return err
	}
	s.file.Header.Compressed = true
	if frames := splitFrames(s.pieces); s.areBlocks(frames) {
		return s.scanFrames(ctx, name, blob, frames)
	}
	var size atomic.Int64
	pieces := make([]io.Reader, len(s.pieces))
	for i, piece := range s.pieces {
		pieces[i] = &releasingReader{Reader: bytes.NewReader(piece), piece: piece, blob: blob}
		size.Add(int64(len(piece)))
	}
	decoder := newZstdReader(io.MultiReader(pieces...))
	defer decoder.Close()
	inner, readErr, err := spool(ctx, decoder, &size, s.report)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.file.blobs = append(s.file.blobs, inner)
	// perf never ends the stream properly, so an early end is normal.
	if readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		s.file.Header.Cut = true
		s.file.warnf("%s: its compressed records are damaged (%v), and only their first %d bytes are shown; copy it again or record again",
			name, readErr, len(inner.Data))
	}
	return s.scan(ctx, name+" (unpacked)", inner, inner.Data)
}

// releasingReader gives a piece's memory back once it is consumed.
type releasingReader struct {
	*bytes.Reader
	piece []byte
	blob  *mmap.Blob
}

func (r *releasingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.blob.Release(r.piece)
	}
	return n, err
}

// errLastRecord stops a scan at bytes that are no record.
var errLastRecord = errors.New("no more records")

// scan takes in a stream of records in order, while other workers survey the parts that come next.
func (s *scanner) scan(ctx context.Context, name string, blob *mmap.Blob, data []byte) error {
	type surveyed struct {
		span
		stretches []stretch
	}
	stream, at := surveyor{s.file.Order, data}, 0
	release := func(part span) {
		if s.position+uint64(part.end) > keptResident {
			blob.Release(data[part.start:part.end])
		}
	}
	err := parallel.Ordered((len(data)+partSize-1)/partSize, func(_, i int) surveyed {
		part := span{i * partSize, min((i+1)*partSize, len(data))}
		defer release(part) // parts can pile up behind a worker that is kept off its CPU
		return surveyed{part, stream.survey(part)}
	}, func(part surveyed) error {
		for at < part.end {
			next := s.step(stream, blob, at, part.stretches)
			if next == at {
				return errLastRecord
			}
			at = next
		}
		release(part.span) // the pages of the records that were read again
		s.report.Report("Indexing", int64(part.end), int64(len(data)))
		return errors.Join(ctx.Err(), s.file.checkGrowth())
	})
	if err != nil && !errors.Is(err, errLastRecord) {
		return err
	}
	s.position += uint64(len(data))
	s.explainRest(name, at, data[at:])
	return nil
}

// step takes in the stretch that starts at an offset, or else a record with a payload. It returns the offset after that.
func (s *scanner) step(stream surveyor, blob *mmap.Blob, at int, surveyed []stretch) int {
	var next stretch
	if i := slices.IndexFunc(surveyed, func(guess stretch) bool { return guess.start == at }); i >= 0 {
		next = surveyed[i]
	} else if next = stream.walk(at); next.end == at {
		return s.stepOverPayload(stream, at)
	}
	for _, other := range next.others {
		record := stream.data[other.start:other.end]
		s.record(stream.order.U32(record), record, s.position+uint64(other.start))
	}
	if next.samples > 0 {
		s.file.Blocks = append(s.file.Blocks, Block{Samples: next.samples, data: stream.data[at:next.end], position: s.position + uint64(at), blob: blob})
	}
	s.file.SamplesKernel = s.file.SamplesKernel || next.samplesKernel
	return next.end
}

// stepOverPayload stays where it is unless a record and all of its payload are there.
func (s *scanner) stepOverPayload(stream surveyor, at int) int {
	kind, size, ok := stream.header(at)
	if !ok {
		return at
	}
	rest := stream.data[at+size:]
	payload := s.record(kind, stream.data[at:at+size], s.position+uint64(at))
	if payload > uint64(len(rest)) {
		return at
	}
	if kind == recordTracingData && payload > 0 && !s.file.readTracingData(rest[:payload]) {
		s.damaged++
	}
	return at + size + int(payload)
}

// checkGrowth refuses a small packed input whose records would fill the memory. A real record
// has a time of its own, which takes more than a byte however well it is packed.
func (f *File) checkGrowth() error {
	const allowance, mostPerByte = 200_000, 2
	if kept := len(f.Changes) + len(f.Switches) + len(f.Exits); int64(kept) > allowance+mostPerByte*f.storedSize {
		return fmt.Errorf("%s unpacks to more forks, mappings and switches than a recording of its size can hold; "+
			"if it is genuine, unpack it first, with gunzip, unzstd or `perf inject`", f.Name)
	}
	return nil
}

func (s *scanner) explainRest(name string, at int, rest []byte) {
	switch f := s.file; {
	case len(rest) == 0 || f.Header.Cut && len(rest) <= math.MaxUint16: // less than one record
	case f.Header.Piped && len(rest) >= recordHeaderSize && isText(rest):
		f.warnf("%s ends in %d bytes of text, which are ignored; keep perf's messages and the command's output out of the pipe", name, len(rest))
	default:
		f.Header.Cut = true
		f.warnf("%s is cut or damaged after %d bytes of records, and its last %d bytes are not shown; copy it again or record again", name, at, len(rest))
	}
}

// summarize warns of what the scan passed over.
func (s *scanner) summarize() {
	f := s.file
	if s.damaged > 0 {
		f.warnf("%s: %d damaged records are ignored, so some addresses or threads may lack names; copy it again or record again", f.Name, s.damaged)
	}
	if len(f.skippedKinds) > 0 {
		var counts []string
		for _, kind := range slices.Sorted(maps.Keys(f.skippedKinds)) {
			counts = append(counts, fmt.Sprintf("%d of type %d", f.skippedKinds[kind], kind))
		}
		const mostListed = 8
		if len(counts) > mostListed {
			counts = append(counts[:mostListed], "and more")
		}
		f.warnf("%s has records of unknown types, which are skipped (%s); they come from a newer perf or from another recorder, such as simpleperf",
			f.Name, strings.Join(counts, ", "))
	}
	if f.Header.HardwareTrace {
		f.warnf("%s holds a hardware trace, which is not decoded; turn it into samples with `perf inject --itrace=i100us --strip`", f.Name)
	}
}
