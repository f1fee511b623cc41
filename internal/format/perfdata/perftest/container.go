package perftest

import (
	"bytes"
	"maps"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

const magic uint64 = 0x32454c4946524550 // PERFILE2

const attrSize = 128

func (r *Recording) attr(a perfdata.Attr) []byte {
	flags := uint64(a.Flags)
	if r.BigEndian {
		// The compiler hands out bit fields from the top; precise_ip is the only wide one.
		flags = bits.Reverse64(flags&^uint64(perfdata.WithPrecision(3))) | uint64(a.Precision())<<(64-17)
	}
	encoded := r.Encode(nil, a.Type, uint32(attrSize), a.Config, a.Period, uint64(a.SampleType), a.ReadFormat, flags,
		[3]uint64{}, a.BranchSampleType, a.UserRegisters, a.UserStackSize, a.Clock)
	return append(encoded, make([]byte, attrSize-len(encoded))...)
}

func (r *Recording) text(value string) []byte {
	padded := r.Encode(nil, value)
	return r.Encode(nil, uint32(len(padded)), padded)
}

func (r *Recording) features() map[int][]byte {
	features := map[int][]byte{3: r.text("testhost")}
	if r.Arch != "" {
		features[6] = r.text(r.Arch)
	}
	for _, path := range slices.Sorted(maps.Keys(r.BuildIDs)) {
		var id [24]byte
		id[20] = byte(copy(id[:20], r.BuildIDs[path]))
		mode := perfdata.ModeUser
		if path == "[kernel.kallsyms]" {
			mode = perfdata.ModeKernel
		}
		features[2] = append(features[2], r.Frame(0, 1<<15|uint16(mode), int32(-1), id, path)...)
	}
	if r.Events[0].Name != "" {
		features[12] = r.Encode(nil, uint32(len(r.Events)), uint32(attrSize))
		for i, event := range r.Events {
			features[12] = r.Encode(features[12], r.attr(event.Attr), uint32(1), r.text(event.Name), IDOf(i))
		}
	}
	if r.Group > 1 {
		features[17] = r.Encode(nil, uint32(1), r.text("{anon_group}"), uint32(0), uint32(r.Group))
	}
	return features
}

// File returns the recording as perf writes it to a file.
func (r *Recording) File() []byte {
	const headerSize, entrySize = 104, attrSize + 16
	events, records, features := uint64(len(r.Events)), slices.Concat(r.Records...), r.features()
	attrsAt := headerSize + 8*events
	recordsAt := attrsAt + entrySize*events
	var bitmap [4]uint64
	var table, sections []byte
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		bitmap[0] |= 1 << feature
		table = r.Encode(table, recordsAt+uint64(len(records)+16*len(features)+len(sections)), uint64(len(features[feature])))
		sections = append(sections, features[feature]...)
	}
	file := r.Encode(nil, []uint64{magic, headerSize, entrySize, attrsAt, entrySize * events, recordsAt, uint64(len(records)), 0, 0}, bitmap)
	for i := range r.Events {
		file = r.Encode(file, IDOf(i))
	}
	for i, event := range r.Events {
		file = r.Encode(file, r.attr(event.Attr), uint64(headerSize+8*i), uint64(8))
	}
	return slices.Concat(file, records, table, sections)
}

// Pipe returns the recording as perf writes it to a pipe.
func (r *Recording) Pipe() []byte {
	pipe, features := r.Encode(nil, magic, uint64(16)), r.features()
	for i, event := range r.Events {
		pipe = append(pipe, r.Frame(64, 0, r.attr(event.Attr), IDOf(i))...)
	}
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		pipe = append(pipe, r.Frame(80, 0, uint64(feature), features[feature])...)
	}
	return append(pipe, slices.Concat(r.Records...)...)
}

// Compress replaces the records by pieces of one zstd stream that is never ended,
// as perf record -z does. Each piece holds pieceSize bytes, whatever record that splits.
func (r *Recording) Compress(pieceSize int, newForm bool) {
	var packed bytes.Buffer
	encoder, err := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16), zstd.WithEncoderLevel(zstd.SpeedFastest))
	records := slices.Concat(r.Records...)
	r.Records = nil
	for piece := range slices.Chunk(records, pieceSize) {
		if err == nil {
			_, err = encoder.Write(piece)
		}
		if err != nil || encoder.Flush() != nil {
			panic("compressing into memory failed")
		}
		if data := packed.Next(packed.Len()); newForm {
			r.Add(83, 0, uint64(len(data)), data, make([]byte, -len(data)&7))
		} else {
			r.Add(81, 0, data)
		}
	}
}

// CompressInFrames replaces the records by whole zstd frames of a few records each, in the way of hotlens record.
func (r *Recording) CompressInFrames(recordsPerFrame int) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		panic(err)
	}
	records := r.Records
	r.Records = nil
	for some := range slices.Chunk(records, recordsPerFrame) {
		r.Add(81, 0, encoder.EncodeAll(slices.Concat(some...), nil))
	}
}
