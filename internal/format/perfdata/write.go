package perfdata

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// Request is an event as a recorder asks the kernel for it.
type Request struct {
	Attr
	Config1, Config2 uint64
	Watermark        uint32 // bytes in the ring that wake the recorder, with FlagWatermark

	Name    string
	Members int      // on the leader of a group: its size
	IDs     []uint64 // of the opened counters
}

const writtenAttrSize = 128

// Encode returns the perf_event_attr, which is the same for the kernel and in a file.
func (r *Request) Encode() []byte {
	attr := pack(nil, r.Type, uint32(writtenAttrSize), r.Config, r.Period, r.SampleType, r.ReadFormat, r.Flags, r.Watermark, uint32(0),
		r.Config1, r.Config2, r.BranchSampleType, r.UserRegisters, r.UserStackSize, r.Clock)
	return append(attr, make([]byte, writtenAttrSize-len(attr))...)
}

// pack appends values of fixed size. It is too slow for samples.
func pack(dst []byte, values ...any) []byte {
	for _, value := range values {
		var err error
		if dst, err = binary.Append(dst, binary.LittleEndian, value); err != nil {
			panic(err) // a fault in the caller's types, whatever the input
		}
	}
	return dst
}

// Sink is where a recording goes. An *os.File is one.
type Sink interface {
	io.WriterAt
	Truncate(size int64) error
}

// Observer learns what passes through Writer.Copy.
type Observer interface {
	Sampled(pid int32)
	Changed(*Change) // valid only during the call
}

const (
	// perf refuses a compressed record that does not unpack to something by itself,
	// so even a piece that does not shrink must fit in one.
	compressedPiece = 60 << 10
	flushSize       = 256 << 10
)

// Writer writes a little-endian recording. After an error it drops all records,
// and Finish keeps those before it. It is not safe for concurrent use.
type Writer struct {
	// Samples counts the samples copied.
	Samples uint64
	// KeepsUserChain, if set, is asked about each sample that has both a stack copy and a chain of
	// user frame pointers. perf shows one after the other, so the chain is best kept only where it is needed.
	KeepsUserChain func(pid int32) bool
	// StackInUse, if set, says how many bytes of a sample's stack copy are worth keeping.
	StackInUse func(*Sample) int

	sink     Sink
	events   []*Request
	observer Observer
	parser   scanner // only decodes: it holds no blocks
	sample   Sample

	level   int
	encoder *zstd.Encoder
	piece   bytes.Buffer
	framed  []byte
	inFrame int // the bytes that the current zstd frame unpacks to

	pending     []byte
	inRound     bool
	attrsAt     int64
	recordsAt   int64
	ends        []int64 // offsets at which the records could end, the last being where they do
	unpackedLen int64
	err         error
}

// NewWriter starts a recording that is readable, as unfinished, from here on.
// level is a zstd level, or 0 for no compression.
func NewWriter(sink Sink, events []*Request, level int, observer Observer) (*Writer, error) {
	w, err := newWriter(sink, events, level, observer)
	if err != nil {
		return nil, err
	}
	var ids, attrs []byte
	for _, event := range events {
		attrs = pack(attrs, event.Encode(), int64(fileHeaderSize+len(ids)), int64(8*len(event.IDs)))
		ids = pack(ids, event.IDs)
	}
	w.attrsAt = int64(fileHeaderSize + len(ids))
	w.recordsAt = w.attrsAt + int64(len(attrs))
	w.ends[0] = w.recordsAt
	_, err = sink.WriteAt(slices.Concat(w.header(w.recordsAt, 0), ids, attrs), 0)
	return w, err
}

func newWriter(sink Sink, events []*Request, level int, observer Observer) (w *Writer, err error) {
	file := &File{Order: wire.LittleEndian, eventByID: map[uint64]*Event{}, deferred: map[deferredKey][]byte{}}
	for _, event := range events {
		file.addEvent(event.Attr, pack(nil, event.IDs))
		file.Events[len(file.Events)-1].Name = event.Name
	}
	file.indexEvents()
	w = &Writer{sink: sink, events: events, observer: observer, level: level, parser: scanner{file: file, names: map[string]string{}}, ends: []int64{0}}
	if level > 0 {
		w.encoder, err = zstd.NewWriter(&w.piece, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
	}
	return w, err
}

func (w *Writer) header(recordsEnd int64, features uint64) []byte {
	return pack([]byte(magicLittle), []int64{
		fileHeaderSize, writtenAttrSize + sectionSize, w.attrsAt, w.recordsAt - w.attrsAt, w.recordsAt, recordsEnd - w.recordsAt, 0, 0,
	}, [featureBits / 64]uint64{features})
}

// Copy appends one whole record from the kernel.
func (w *Writer) Copy(record []byte) {
	f := w.parser.file
	if kind := f.Order.U32(record); kind != recordSample {
		w.parser.kernelRecord(kind, record, 0)
		for i := range f.Changes {
			w.observer.Changed(&f.Changes[i])
		}
		f.Changes, f.Switches, f.Exits = f.Changes[:0], f.Switches[:0], f.Exits[:0]
	} else if f.decode(record, &w.sample) {
		w.Samples++
		w.observer.Sampled(w.sample.PID)
		if w.sample.Event.SampleType.Has(SampleStackUser) {
			w.copyTrimmed(record)
			return
		}
	}
	w.pending = append(w.pending, record...)
	w.added()
}

// copyTrimmed copies a sample that has a stack copy, without the parts that nobody needs.
func (w *Writer) copyTrimmed(record []byte) {
	start := len(w.pending)
	w.appendStackCopy(w.appendChain(record))
	binary.LittleEndian.PutUint16(w.pending[start+6:], uint16(len(w.pending)-start))
	w.added()
}

// appendChain appends a sample up to the end of its chain, if it shortens that, and returns the rest of the record.
func (w *Writer) appendChain(record []byte) (rest []byte) {
	chain, order := w.sample.Chain, binary.LittleEndian
	kept := 0
	for kept < len(chain) && order.Uint64(chain[kept:]) != ContextUser {
		kept += 8
	}
	if kept == len(chain) || w.KeepsUserChain == nil || w.KeepsUserChain(w.sample.PID) {
		return record
	}
	event := w.sample.Event
	countAt := event.layout.end
	if event.SampleType.Has(SampleRead) {
		c := wire.NewCursor(record[countAt:], wire.LittleEndian)
		takeCounters(&c, event.ReadFormat)
		countAt += c.Offset()
	}
	w.pending = append(w.pending, record[:countAt]...)
	w.pending = order.AppendUint64(w.pending, uint64(kept/8))
	w.pending = append(w.pending, chain[:kept]...)
	return record[countAt+8+len(chain):]
}

// appendStackCopy appends the rest of a sample. It leaves out the part of the copy
// that the kernel could not fill, which is most of it for a shallow stack.
func (w *Writer) appendStackCopy(rest []byte) {
	const fieldsUpToCopy = 2*SampleStackUser - 1 | SampleIdentifier
	stack, order := w.sample.Stack, binary.LittleEndian
	if w.StackInUse != nil {
		stack = stack[:w.StackInUse(&w.sample)]
	}
	room, kept := cap(stack), (len(stack)+7)&^7
	if kept >= room || w.sample.Event.SampleType&^fieldsUpToCopy != 0 {
		w.pending = append(w.pending, rest...) // nothing to gain, or the copy is not the last field
		return
	}
	// The copy stands between its size and the number of bytes that were filled.
	w.pending = append(w.pending, rest[:len(rest)-8-room-8]...)
	w.pending = order.AppendUint64(w.pending, uint64(kept))
	if kept > 0 {
		w.pending = append(w.pending, stack[:kept]...)
		w.pending = order.AppendUint64(w.pending, uint64(len(stack)))
	}
}

func (w *Writer) added() {
	if w.inRound = true; len(w.pending) >= flushSize {
		w.flush(false)
	}
}

// EndRound says that every ring has been emptied once more, which lets perf put
// records in order without holding them all. It returns the first error so far.
func (w *Writer) EndRound() error {
	if w.inRound {
		w.flush(true)
	}
	w.inRound = false
	return w.err
}

func (w *Writer) flush(endsRound bool) {
	out := &w.pending
	if w.unpackedLen += int64(len(w.pending)); w.encoder != nil {
		out = &w.framed
		w.compressPending()
	}
	if endsRound {
		*out = appendRecord(*out, recordFinishedRound, 0, nil)
	}
	if w.err == nil {
		if _, w.err = w.sink.WriteAt(*out, w.Size()); w.err == nil {
			w.ends = append(w.ends, w.Size()+int64(len(*out)))
		}
	}
	w.pending, w.framed = w.pending[:0], w.framed[:0]
}

// compressPending fills framed. Its writes go to memory, and so cannot fail.
func (w *Writer) compressPending() {
	left := len(w.pending)
	w.inFrame += left
	for piece := range slices.Chunk(w.pending, compressedPiece) {
		_, _ = w.encoder.Write(piece)
		if left -= len(piece); left == 0 && w.inFrame >= frameSize {
			_ = w.encoder.Close()
			w.encoder.Reset(&w.piece)
			w.inFrame = 0
		} else {
			_ = w.encoder.Flush()
		}
		w.framed = appendRecord(w.framed, recordCompressed, 0, w.piece.Bytes())
		w.piece.Reset()
	}
}

func appendRecord(dst []byte, kind uint32, misc uint16, body []byte) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(kind)|uint64(misc)<<32|uint64(recordHeaderSize+len(body))<<48), body...)
}

// Size returns the number of bytes written.
func (w *Writer) Size() int64 { return w.ends[len(w.ends)-1] }

// Losses returns what the records so far say was dropped.
func (w *Writer) Losses() Losses { return w.parser.file.Losses }

// Finish writes what follows the records, and completes the header. If the sink
// has run out of room, it gives up the last records for that: the recording is then
// whole but ends early, and cut says why. Only with err is it unfinished.
func (w *Writer) Finish(about *Description) (cut, err error) {
	if _, piped := w.sink.(pipe); piped {
		w.pending = appendBuildIDs(w.pending, about.BuildIDs)
		w.flush(true)
		return nil, w.err
	}
	cut = w.EndRound()
	features := w.features(about)
	for slack := int64(0); ; slack = max(4096, 4*slack) {
		trailer, bitmap := layOutFeatures(features, w.Size())
		if cut != nil {
			err = w.sink.Truncate(w.Size())
		}
		if err == nil {
			_, err = w.sink.WriteAt(trailer, w.Size())
		}
		if err == nil {
			_, err = w.sink.WriteAt(w.header(w.Size(), bitmap), 0)
			w.ends = append(w.ends, w.Size()+int64(len(trailer)))
			return cut, err
		}
		keep, _ := slices.BinarySearch(w.ends, w.Size()-int64(len(trailer))-slack)
		if keep < 2 || slack > flushSize {
			return cut, err
		}
		w.ends, cut, err = w.ends[:keep], err, nil
	}
}
