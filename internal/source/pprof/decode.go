package pprof

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	proto "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/source"
)

// The library holds a whole profile in memory, at up to 200 bytes for each sample, location or function
// and 32 for each of their labels and lines, however small these are in the file. These limits bound that.
const (
	maxSize        = 256 << 20 // unpacked
	maxEntries     = 4_000_000
	maxInnerFields = 32_000_000
)

// Locations and labels only refer to their names, so a small file could have long ones read without end.
// All references together may come to textAllowance plus maxTextPerByte times the file's size.
const (
	textAllowance  = 256 << 20
	maxTextPerByte = 100
)

// The wire types of protocol buffers that profile.proto uses, and some of its fields.
const (
	wireNumber = 0
	wireBytes  = 2

	sampleField, locationField = 2, 4
	lastField                  = 15
)

// countFields walks the fields of a message, up to the first that is none or is cut.
// It passes those that have a length to visit.
func countFields(data []byte, visit func(field byte, contents []byte)) (count int, isCut bool) {
	for len(data) > 0 {
		field, wireType := data[0]>>3, data[0]&7
		if field == 0 || field > lastField || wireType != wireNumber && wireType != wireBytes {
			return count, false
		}
		value, size := binary.Uvarint(data[1:])
		if size <= 0 {
			return count, size == 0
		}
		data = data[1+size:]
		if wireType == wireBytes {
			if value > uint64(len(data)) {
				return count, true
			}
			visit(field, data[:value])
			data = data[value:]
		}
		count++
	}
	return count, true
}

func skip(byte, []byte) {}

func isWithinLimits(data []byte) bool {
	const smallestField = 2
	if len(data) <= smallestField*maxEntries {
		return true
	}
	inner := 0
	entries, _ := countFields(data, func(field byte, contents []byte) {
		if field == sampleField || field == locationField {
			count, _ := countFields(contents, skip)
			inner += count
		}
	})
	return len(data) <= maxSize && entries <= maxEntries && inner <= maxInnerFields
}

// referredText adds up the lengths of the names that locations and labels refer to.
func referredText(p *proto.Profile) (size int64) {
	for _, location := range p.Location {
		for _, line := range location.Line {
			if f := line.Function; f != nil {
				size += int64(len(f.Name) + len(f.SystemName) + len(f.Filename))
			}
		}
	}
	for _, sample := range p.Sample {
		for key, values := range sample.Label {
			for _, value := range values {
				size += int64(len(key) + len(value))
			}
		}
		for key := range sample.NumLabel {
			size += int64(len(key))
		}
	}
	return size
}

// Is reports whether a file that starts with these bytes, once unpacked, is a pprof profile. The format
// has no signature, so this takes what is not text and has the shape of one as far as it goes.
func Is(start []byte) bool {
	const (
		leastFields = 2
		// A file that is damaged further on should still be told that it is a damaged profile.
		convincingFields = 8
	)
	count, isCut := countFields(start, skip)
	hasShape := count >= convincingFields || count >= leastFields && isCut
	isBinary := slices.ContainsFunc(start, func(b byte) bool { return b < '\t' })
	return hasShape && isBinary
}

// IsTextForm recognises what Go's /debug/pprof gives with ?debug=1, and gperftools' heap profiles.
func IsTextForm(start []byte) bool { return textForm.Match(start) }

var textForm = regexp.MustCompile(`^(heap profile: |--- (contention|mutex):|\w+ profile: total \d)`)

func decode(name string, input io.Reader) (*proto.Profile, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !isWithinLimits(data) {
		return nil, fmt.Errorf("%s is a pprof profile beyond the limit of %d MiB or %d entries; make a smaller one, as with `go tool pprof -proto -focus REGEXP`",
			name, maxSize>>20, maxEntries)
	}
	p, err := proto.ParseUncompressed(data)
	if err == nil {
		err = check(p, len(data))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged pprof profile: %w; copy or record it again", name, err)
	}
	return p, nil
}

func check(p *proto.Profile, size int) error {
	if len(p.SampleType) == 0 || len(p.SampleType) > math.MaxUint16 {
		return fmt.Errorf("it has %d sample types", len(p.SampleType))
	}
	var invalid error
	var text int64
	parallel.Do(func() { invalid = p.CheckValid() }, func() { text = referredText(p) })
	if invalid != nil {
		return invalid
	}
	for _, sample := range p.Sample {
		if len(sample.Location) > source.MaxDepth {
			return errors.New("a stack is deeper than 65,535 frames")
		}
	}
	if text > textAllowance+maxTextPerByte*int64(size) {
		return errors.New("it repeats longer names than a real profile does")
	}
	// A profile can name frames that are not to be shown, such as those within its allocator.
	return p.RemoveUninteresting()
}
