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

	"github.com/hotlens/hotlens/internal/source"
)

// The library holds a whole profile in memory, at up to 200 bytes for each sample,
// location or function however small it is in the file. These limits bound that.
const (
	maxSize    = 256 << 20 // unpacked
	maxEntries = 4_000_000
)

// The wire types of protocol buffers that profile.proto uses, and its last field.
const (
	wireNumber = 0
	wireBytes  = 2
	lastField  = 15
)

// countFields walks the outermost fields of a profile.proto, up to the first that is none or is cut.
func countFields(data []byte) (count int, isCut bool) {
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
			data = data[value:]
		}
		count++
	}
	return count, true
}

// Is reports whether a file that starts with these bytes, once unpacked, is a pprof profile. The format
// has no signature, so this takes what is not text and has the shape of one as far as it goes.
func Is(start []byte) bool {
	const (
		leastFields = 2
		// A file that is damaged further on should still be told that it is a damaged profile.
		convincingFields = 8
	)
	count, isCut := countFields(start)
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
	if count, _ := countFields(data); len(data) > maxSize || count > maxEntries {
		return nil, fmt.Errorf("%s is a pprof profile beyond the limit of %d MiB or %d entries; make a smaller one, as with `go tool pprof -proto -focus REGEXP`",
			name, maxSize>>20, maxEntries)
	}
	p, err := proto.ParseUncompressed(data)
	if err == nil {
		err = check(p)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged pprof profile: %w; copy or record it again", name, err)
	}
	return p, nil
}

func check(p *proto.Profile) error {
	if len(p.SampleType) == 0 || len(p.SampleType) > math.MaxUint16 {
		return fmt.Errorf("it has %d sample types", len(p.SampleType))
	}
	if err := p.CheckValid(); err != nil {
		return err
	}
	for _, sample := range p.Sample {
		if len(sample.Location) > source.MaxDepth {
			return errors.New("a stack is deeper than 65,535 frames")
		}
	}
	// A profile can name frames that are not to be shown, such as those within its allocator.
	return p.RemoveUninteresting()
}
