package bundle

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// Writer writes a bundle: first all samples, then any files, then Close.
// Its first error sticks. The same input gives the same bytes.
type Writer struct {
	archive          *zip.Writer
	packed, unpacked counter
	entry            *bufio.Writer
	err              error

	samples  int
	lastTime uint64
	record   []byte
}

type counter struct {
	io.Writer
	count int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.count += int64(len(p))
	return c.Writer.Write(p)
}

// NewWriter starts a bundle.
func NewWriter(output io.Writer) *Writer {
	w := &Writer{packed: counter{Writer: output}}
	w.archive, w.entry = zip.NewWriter(&w.packed), bufio.NewWriterSize(&w.unpacked, 4*pieceSize)
	w.archive.RegisterCompressor(zip.Deflate, new(deflater).start)
	w.start(versionEntry, zip.Store)
	w.write(fmt.Appendln(nil, Version))
	w.start(samplesEntry, zip.Deflate)
	return w
}

func (w *Writer) start(name string, method uint16) {
	w.flush()
	if w.err == nil {
		w.unpacked.Writer, w.err = w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	}
}

func (w *Writer) flush() {
	if w.err == nil {
		w.err = w.entry.Flush()
	}
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.entry.Write(data)
	}
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		dst = binary.AppendUvarint(dst, number)
	}
	return dst
}

func bitIf(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

// Sample adds a sample.
func (w *Writer) Sample(s *Sample) error {
	flags := bitIf(s.Exact, flagExact) | bitIf(s.Sampler != s.Event, flagSampler) | bitIf(s.Address|s.Weight|s.DataSource != 0, flagMemory) |
		bitIf(len(s.Branches) > 0, flagBranches) | bitIf(len(s.Payload) > 0, flagPayload) | bitIf(s.Count != 1, flagCount) | bitIf(s.Labels != 0, flagLabels)
	flags |= bitIf(len(s.BranchEnds) > 0, flagBranchEnds)
	flags |= bitIf(s.Scheduling != 0, flagScheduling) | bitIf(s.Data.Use != 0, flagData)
	record := appendNumbers(w.record[:0], flags, uint64(s.Event), uint64(s.Thread), uint64(uint32(s.CPU+1)), s.Time-w.lastTime, s.Period, uint64(s.Stack))
	if flags&flagSampler != 0 {
		record = appendNumbers(record, uint64(s.Sampler))
	}
	if flags&flagMemory != 0 {
		record = appendNumbers(record, s.Address, s.Weight, s.DataSource)
	}
	for _, data := range [...][]byte{s.Branches, s.Payload} {
		if len(data) > 0 {
			record = append(appendNumbers(record, uint64(len(data))), data...)
		}
	}
	if flags&flagCount != 0 {
		record = appendNumbers(record, s.Count)
	}
	if flags&flagLabels != 0 {
		record = appendNumbers(record, uint64(s.Labels-1))
	}
	for _, frame := range s.BranchEnds {
		record = appendNumbers(record, uint64(frame))
	}
	if flags&flagScheduling != 0 {
		record = appendNumbers(record, uint64(s.Scheduling), uint64(uint32(s.Woken)))
	}
	if flags&flagData != 0 {
		record = appendNumbers(record, uint64(s.Data.Use), uint64(s.Data.Size), uint64(s.Data.Region), s.Data.Address, uint64(s.Data.Goroutine))
	}
	w.write(record)
	w.record = record
	w.lastTime = s.Time
	w.samples++
	return w.err
}

// File adds a file under a name that fs.ValidPath accepts.
func (w *Writer) File(name string, data []byte) error {
	w.start(filesFolder+name, zip.Deflate)
	w.write(data)
	return w.err
}

// Close adds what the samples refer to, and ends the archive. The first of stacks stands for none.
func (w *Writer) Close(manifest *Manifest, frames []Frame, stacks []Stack) error {
	w.start(framesEntry, zip.Deflate)
	for _, f := range frames {
		head := uint64(f.Module)<<frameFlagBits | bitIf(f.IsReturn, frameReturn) | bitIf(f.IsInferred, frameInferred)
		w.write(appendNumbers(w.record[:0], head, f.Offset, f.PC-f.Offset))
	}
	w.start(stacksEntry, zip.Deflate)
	for id := 1; id < len(stacks); id++ {
		w.write(appendNumbers(w.record[:0], uint64(id)-uint64(stacks[id].Parent), uint64(stacks[id].Frame)))
	}
	manifest.SampleCount = w.samples
	text, err := json.MarshalIndent(manifest, "", " ")
	if err != nil {
		return err
	}
	if valuesIn(text) > maxValues {
		return errors.New("the recording has more threads, modules and labels than a bundle holds; share the recording itself")
	}
	w.start(manifestEntry, zip.Deflate)
	w.write(append(text, '\n'))
	w.flush()
	if w.err != nil {
		return w.err
	}
	if err := w.archive.Close(); err != nil {
		return err
	}
	if uint64(w.unpacked.count) > mostUnpacked(w.packed.count) {
		return errors.New("the recording packs so well that its bundle would be refused as a decompression bomb; share the recording itself")
	}
	return nil
}
