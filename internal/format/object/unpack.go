package object

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// maxUnpackedFile is above the largest kernel module with its debug information.
const maxUnpackedFile = 1 << 30

// unpackFile returns the ELF file within an xz, zstd or gzip file, as kernel
// modules and MiniDebugInfo are stored. It returns ErrNotELF for anything else.
func unpackFile(packed []byte) ([]byte, error) {
	var stream io.Reader
	var err error
	switch source := bytes.NewReader(packed); {
	case bytes.HasPrefix(packed, []byte("\xfd7zXZ\x00")):
		stream, err = xz.NewReader(bufio.NewReader(source))
	case bytes.HasPrefix(packed, []byte("\x1f\x8b")):
		stream, err = gzip.NewReader(source)
	case bytes.HasPrefix(packed, []byte("\x28\xb5\x2f\xfd")):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1)); err == nil {
			defer decoder.Close()
		}
		stream = decoder
	default:
		return nil, ErrNotELF
	}
	var data bytes.Buffer
	if err == nil {
		if _, err = io.CopyN(&data, stream, 4); err == nil && !IsELF(data.Bytes()) {
			return nil, ErrNotELF
		}
	}
	if err == nil {
		limit := min(maxUnpackedFile, 1<<20+maxSectionExpansion*int64(len(packed)))
		_, err = data.ReadFrom(io.LimitReader(stream, limit))
		if int64(data.Len()) > limit {
			err = errors.New("it unpacks to more than any binary does")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("damaged compressed file: %w", err)
	}
	return data.Bytes(), nil
}

// MiniDebugInfo returns the file in .gnu_debugdata, which names the functions
// that a stripped binary does not export, or nil.
func (f *File) MiniDebugInfo() *File {
	packed, _ := f.Section(".gnu_debugdata") // a damaged one leaves the binary stripped
	inner, _ := Parse(f.Path, mmap.InMemory(packed))
	return inner
}
