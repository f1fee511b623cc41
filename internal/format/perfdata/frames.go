package perfdata

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
)

// perf compresses all its records as one zstd frame, which can only be unpacked from its start, on one
// core, into a temporary file. Writer begins a new frame every so often, between two records. perf reads
// that just the same, and here each frame is a block that is unpacked only while it is being read.
const (
	// frameSize is where Writer ends a frame. Each has to spell out the stacks again, so smaller ones make a larger file.
	frameSize = 2 << 20
	// largestFrame is the most that one may unpack to.
	largestFrame = 4 * frameSize
)

// frame is a run of whole records that unpacks by itself. It is safe for concurrent use.
type frame struct {
	pieces  [][]byte // the payloads of its compressed records
	decoder *zstd.Decoder
	size    int // unpacked; 0 until that is known
}

// splitFrames groups the payloads of compressed records by the frames that they seem to begin.
func splitFrames(pieces [][]byte) (frames []*frame) {
	// The options are constants, so there is no error. The decoder starts no goroutine, and needs no Close.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(parallel.Workers(len(pieces))), zstd.WithDecoderMaxMemory(largestFrame))
	first := 0
	for next := 1; next <= len(pieces); next++ {
		if next == len(pieces) || bytes.HasPrefix(pieces[next], []byte(zstdMagic)) {
			frames, first = append(frames, &frame{pieces: pieces[first:next], decoder: decoder}), next
		}
	}
	return frames
}

// unpack returns the records, or as many as come before an error. It overwrites room and packed if they are
// large enough: clearing new memory for each frame would take as long as unpacking it.
func (f *frame) unpack(room []byte, packed *[]byte) ([]byte, error) {
	const (
		usualExpansion = 256       // keeps a file of tiny frames from costing a large buffer for each
		decoderSlack   = 256 << 10 // lets the decoder take its fastest path up to the end
	)
	packedSize := 0
	for _, piece := range f.pieces {
		packedSize += len(piece)
	}
	if packedSize > largestFrame {
		return nil, zstd.ErrDecoderSizeExceeded
	}
	if wanted := min(frameSize+flushSize+decoderSlack, usualExpansion*packedSize); cap(room) < wanted {
		room = make([]byte, 0, wanted)
	}
	*packed = (*packed)[:0]
	for _, piece := range f.pieces {
		*packed = append(*packed, piece...)
	}
	return f.decoder.DecodeAll(*packed, room[:0])
}

// areBlocks reports whether the frames are like those of Writer, going by the first.
func (s *scanner) areBlocks(frames []*frame) bool {
	if len(frames) < 2 {
		return false
	}
	data, err := frames[0].unpack(nil, new([]byte))
	for len(data) >= recordHeaderSize {
		kind, size := s.file.Order.U32(data), int(s.file.Order.U16(data[6:]))
		if size < recordHeaderSize || size > len(data) || kind > lastKernelRecord {
			return false
		}
		data = data[size:]
	}
	return err == nil && len(data) == 0
}

// scanFrames unpacks a few frames at a time on all cores, and scans them in order.
func (s *scanner) scanFrames(ctx context.Context, name string, blob *mmap.Blob, frames []*frame) error {
	const framesPerWorker = 2
	start, done, damaged := s.position, 0, 0
	batchSize := framesPerWorker * parallel.Workers(len(frames))
	data, packed, errs := make([][]byte, batchSize), make([][]byte, batchSize), make([]error, batchSize)
	s.inFrame = true
	defer func() { s.inFrame = false }()
	for batch := range slices.Chunk(frames, batchSize) {
		parallel.Each(len(batch), func(_, i int) { data[i], errs[i] = batch[i].unpack(data[i], &packed[i]) })
		for i, f := range batch {
			done++
			// A recording does not end its last frame.
			isLeftOpen := done == len(frames) && errors.Is(errs[i], io.ErrUnexpectedEOF)
			if isWhole := s.scanFrame(f, blob, data[i]); !isWhole || errs[i] != nil && !isLeftOpen {
				damaged++
			}
		}
		if int64(s.position-start) > expansionAllowance+maxExpansion*s.file.storedSize {
			return fmt.Errorf("%s: %w", name, errExpansion)
		}
		if err := errors.Join(ctx.Err(), s.file.checkGrowth()); err != nil {
			return err
		}
		s.report.Report("Indexing", int64(done), int64(len(frames)))
	}
	if damaged > 0 {
		s.file.Header.Cut = true
		s.file.warnf("%s: %d of its %d compressed parts are damaged, so samples are missing and others may lack names; copy it again or record again", name, damaged, len(frames))
	}
	return nil
}

// scanFrame makes a block of a frame, and reports whether it holds nothing but whole records from the kernel.
func (s *scanner) scanFrame(f *frame, blob *mmap.Blob, data []byte) (isWhole bool) {
	order, block := s.file.Order, Block{position: s.position, blob: blob, frame: f}
	for len(data)-f.size >= recordHeaderSize {
		record := data[f.size:]
		kind, size := order.U32(record), int(order.U16(record[6:]))
		if size < recordHeaderSize || size > len(record) || kind > lastKernelRecord {
			break
		}
		if kind == recordSample {
			s.file.SamplesKernel = s.file.SamplesKernel || isKernelSample(order, record)
			block.Samples++
		} else {
			s.record(kind, record[:size], s.position+uint64(f.size))
		}
		f.size += size
	}
	s.position += uint64(len(data))
	if block.Samples > 0 {
		s.file.Blocks = append(s.file.Blocks, block)
	}
	if s.position > keptResident {
		block.releasePages()
	}
	return f.size == len(data)
}
