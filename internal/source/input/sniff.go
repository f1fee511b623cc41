package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// peekSize holds a whole block of zstd, which unpacks to nothing until it is complete.
	peekSize = 256 << 10
	// startSize is how much is looked at to tell the format.
	startSize = 64 << 10

	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxZstdWindow is twice that of zstd's highest level.
	maxZstdWindow = 256 << 20

	// A packed profile may unpack to expansionAllowance plus maxExpansion times its size.
	// Folded stacks pack best, to about a hundredth.
	expansionAllowance = 16 << 20
	maxExpansion       = 1000
)

// peek returns the first bytes of a stream, unpacked, and a reader of all of the stream as it is.
// That is the stream itself if it is a file that can be mapped.
func peek(stream io.Reader) (start []byte, whole io.Reader) {
	// Whoever reads on meets any error again, and knows the format by then.
	if file, ok := stream.(*os.File); ok && isRegular(file) {
		return unpackStart(io.NewSectionReader(file, 0, peekSize)), stream
	}
	buffered := bufio.NewReaderSize(stream, peekSize)
	// A recorder that writes to a pipe can take long to fill the buffer.
	if magic, _ := buffered.Peek(len(perfMagic)); isPerfData(magic) {
		return magic, buffered
	}
	packed, _ := buffered.Peek(peekSize)
	return unpackStart(bytes.NewReader(packed)), buffered
}

const perfMagic, perfMagicBigEndian = "PERFILE2", "2ELIFREP"

func isPerfData(start []byte) bool {
	return bytes.HasPrefix(start, []byte(perfMagic)) || bytes.HasPrefix(start, []byte(perfMagicBigEndian))
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func unpackStart(packed io.Reader) []byte {
	unpacked, err := unpack(packed)
	if err != nil {
		return nil
	}
	defer unpacked.Close()
	start, _ := io.ReadAll(io.LimitReader(unpacked, startSize))
	return start
}

// unpack reads a stream that may be packed with gzip or zstd.
func unpack(stream io.Reader) (io.ReadCloser, error) {
	packed := &counter{Reader: stream}
	buffered := bufio.NewReader(packed)
	switch magic, _ := buffered.Peek(len(zstdMagic)); {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		unpacked, err := gzip.NewReader(buffered)
		return &unpacker{ReadCloser: unpacked, packed: packed}, err
	case string(magic) == zstdMagic:
		unpacked, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return &unpacker{ReadCloser: unpacked.IOReadCloser(), packed: packed}, nil
	}
	return io.NopCloser(buffered), nil
}

type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// unpacker refuses a decompression bomb, and explains damage.
type unpacker struct {
	io.ReadCloser
	packed *counter
	count  int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	u.count += int64(n)
	switch {
	case u.count > expansionAllowance+maxExpansion*u.packed.count:
		return 0, fmt.Errorf("it unpacks to more than %d times its size, which no profile does; unpack it yourself if it is genuine", maxExpansion)
	case err != nil && !errors.Is(err, io.EOF):
		return n, fmt.Errorf("its compressed data is cut or damaged (%w); copy it again, or let the profiler finish", err)
	}
	return n, err
}
