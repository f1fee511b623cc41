package perfdata

import (
	"fmt"
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/wire"
)

const (
	magicLittle = "PERFILE2"
	magicBig    = "2ELIFREP"

	pipeHeaderSize = 16
	fileHeaderSize = 104
	sectionSize    = 16
)

type section struct{ offset, size uint64 }

func readSection(c *wire.Cursor) section { return section{c.U64(), c.U64()} }

// in returns the section's bytes, if all of them are there.
func (s section) in(data []byte) ([]byte, bool) {
	if s.offset > uint64(len(data)) || s.size > uint64(len(data))-s.offset {
		return nil, false
	}
	return data[s.offset : s.offset+s.size], true
}

// readHeader reads all that lies outside the records, and returns the records.
func (f *File) readHeader(data []byte) ([]byte, error) {
	switch string(data[:min(len(data), len(magicLittle))]) {
	case magicLittle:
		f.Order = wire.LittleEndian
	case magicBig:
		f.Order = wire.BigEndian
	default:
		return nil, explainForeign(f.Name, data)
	}
	c := wire.NewCursor(data, f.Order)
	c.Skip(uint64(len(magicLittle)))
	headerSize := c.U64()
	if headerSize == pipeHeaderSize {
		f.Header.Piped = true
		return c.Rest(), nil
	}
	attrSize, attrs, records, eventTypes := c.U64(), readSection(&c), readSection(&c), readSection(&c)
	var bitmap []byte
	if headerSize >= fileHeaderSize {
		bitmap = c.Bytes(featureBits / 8)
	}
	if c.Failed() {
		return nil, fmt.Errorf("%s ends within its header, after %d bytes; copy it again or record again", f.Name, len(data))
	}
	if err := f.readAttrs(data, attrs, attrSize); err != nil {
		return nil, fmt.Errorf("%s has a damaged header: %w; copy it again or record again", f.Name, err)
	}
	if table, ok := eventTypes.in(data); ok {
		for ; len(table) >= eventTypeSize; table = table[eventTypeSize:] {
			f.readEventType(table[:eventTypeSize])
		}
	}
	if records.offset < pipeHeaderSize || records.offset > uint64(len(data)) {
		return nil, fmt.Errorf("%s holds no records: they should start at offset %#x, and it has %d bytes; copy it again or record again",
			f.Name, records.offset, len(data))
	}

	const consequence = "what it holds is shown, but the build ids at its end are missing, so some binaries may not be checked against it"
	body, whole := records.in(data)
	switch {
	case records.size == 0:
		f.Header.Cut = true
		f.warnf("%s is unfinished, because perf record was killed or still runs: %s; stop perf with Ctrl-C or SIGTERM to get a whole file", f.Name, consequence)
		return data[records.offset:], nil
	case !whole:
		f.Header.Cut = true
		f.warnf("%s is cut short, with %d of its %d bytes of records: %s; copy it again or record again",
			f.Name, uint64(len(data))-records.offset, records.size, consequence)
		return data[records.offset:], nil
	}
	f.readFeatureTable(data, records.offset+records.size, bitmap)
	return body, nil
}

func (f *File) readAttrs(data []byte, attrs section, entrySize uint64) error {
	table, ok := attrs.in(data)
	if !ok {
		return fmt.Errorf("its %d bytes of event attributes at offset %#x lie outside the file", attrs.size, attrs.offset)
	}
	if entrySize < minAttrSize+sectionSize || entrySize > attrs.size {
		return fmt.Errorf("an event attribute cannot take %d bytes of a table of %d", entrySize, attrs.size)
	}
	var idBytes uint64
	for ; uint64(len(table)) >= entrySize; table = table[entrySize:] {
		c := wire.NewCursor(table[entrySize-sectionSize:], f.Order)
		where := readSection(&c)
		ids, ok := where.in(data)
		// Events do not share their ids, so together these cannot exceed the file.
		idBytes += where.size
		if !ok || idBytes > uint64(len(data)) {
			return fmt.Errorf("the ids of event %d, at offset %#x, lie outside the file", len(f.Events), where.offset)
		}
		f.addEvent(parseAttr(table[:entrySize-sectionSize], f.Order), ids)
	}
	return nil
}

func (f *File) readFeatureTable(data []byte, tableOffset uint64, bitmap []byte) {
	c := wire.NewCursor(data, f.Order)
	c.MoveTo(tableOffset)
	damaged := 0
	for _, feature := range featuresIn(bitmap, f.Order) {
		body, ok := readSection(&c).in(data)
		if c.Failed() || !ok || !f.readFeature(feature, body) {
			damaged++
		}
	}
	if damaged > 0 {
		f.warnf("%s: %d sections after its records are cut or damaged, so build ids or event names may be missing; copy it again or record again", f.Name, damaged)
	}
}

func featuresIn(bitmap []byte, order wire.Order) []int {
	// The bitmap is made of longs, so a 32-bit big-endian writer swaps the halves.
	// Every perf stores the host name, which tells which it was.
	swapped := order == wire.BigEndian && len(bitmap) > 0 &&
		order.U64(bitmap)>>featureHostname&1 == 0 && order.U32(bitmap)>>featureHostname&1 != 0
	var features []int
	for at := 0; at < len(bitmap); at += 8 {
		word := order.U64(bitmap[at:])
		if swapped {
			word = bits.RotateLeft64(word, 32)
		}
		for ; word != 0; word &= word - 1 {
			features = append(features, 8*at+bits.TrailingZeros64(word))
		}
	}
	return features
}
