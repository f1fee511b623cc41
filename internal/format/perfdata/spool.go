package perfdata

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
)

const (
	// More than this goes to a temporary file instead of memory.
	spoolInMemory = 16 << 20

	// Compressed input may grow to expansionAllowance plus maxExpansion times its
	// size. Stack dumps, which compress best, reach a few hundred.
	expansionAllowance = 256 << 20
	maxExpansion       = 4000

	// zstd's highest level, 22, uses a window of 128 MiB.
	maxZstdWindow = 256 << 20

	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

var errExpansion = fmt.Errorf("compressed data grows more than %d times, which no recording does; unpack it yourself if it is genuine", maxExpansion)

// slurp makes all of the input addressable: it maps a plain file, and spools a
// stream or a packed file. It also returns the input's own size.
func slurp(ctx context.Context, input io.Reader, report progress.Func) (blob *mmap.Blob, size int64, err error) {
	counted := &countingReader{reader: input}
	blob, err = slurpCounted(ctx, counted, report)
	size = counted.count.Load()
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			size = max(size, info.Size()) // a mapped file is not read
		}
	}
	return blob, size, err
}

func slurpCounted(ctx context.Context, counted *countingReader, report progress.Func) (*mmap.Blob, error) {
	buffered := bufio.NewReaderSize(counted, 64<<10)
	magic, err := buffered.Peek(len(zstdMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var unpacked io.Reader
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		if unpacked, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("its gzip header is damaged (%w); copy the file again", err)
		}
	case string(magic) == zstdMagic:
		decoder := newZstdReader(buffered)
		defer decoder.Close()
		unpacked = decoder
	default:
		if file, ok := counted.reader.(*os.File); ok && isRegular(file) {
			return mmap.MapFile(file)
		}
		if !bytes.HasPrefix([]byte(magicLittle), magic) && !bytes.HasPrefix([]byte(magicBig), magic) {
			// Enough to say what it is; an endless stream must not fill the disk.
			start, _ := buffered.Peek(buffered.Buffered())
			return mmap.InMemory(start), nil
		}
		blob, readErr, err := spool(ctx, buffered, &counted.count, report)
		return blob, errors.Join(readErr, err)
	}
	blob, readErr, err := spool(ctx, unpacked, &counted.count, report)
	if err == nil && readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		_ = blob.Close()
		return nil, fmt.Errorf("its compressed data is damaged (%w); copy the file again", readErr)
	}
	return blob, err // if the packed file was cut, so is the recording, which says so itself
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func newZstdReader(input io.Reader) *zstd.Decoder {
	// The options are constants, so there is no error. One goroutine keeps faults
	// on mapped input within the caller's guard.
	decoder, _ := zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	return decoder
}

type countingReader struct {
	reader io.Reader
	count  atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// spool stores what input yields, up to its end or its first error, readErr.
// consumed counts the bytes from which input is made.
func spool(ctx context.Context, input io.Reader, consumed *atomic.Int64, report progress.Func) (blob *mmap.Blob, readErr, err error) {
	var (
		file    *os.File
		pending []byte
		total   int64
	)
	defer func() {
		if file != nil {
			_ = file.Close()
		}
	}()
	piece := make([]byte, 256<<10)
	for readErr == nil {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		var n int
		n, readErr = input.Read(piece)
		pending = append(pending, piece[:n]...)
		total += int64(n)
		if total > expansionAllowance+maxExpansion*consumed.Load() {
			return nil, nil, errExpansion
		}
		if total <= spoolInMemory {
			continue
		}
		if file == nil {
			if file, err = mmap.NamelessFile(); err != nil {
				return nil, nil, explainSpool(err)
			}
		}
		if _, err := file.Write(pending); err != nil {
			return nil, nil, explainSpool(err)
		}
		pending = pending[:0]
		report.Report("Buffering", total, 0)
	}
	if errors.Is(readErr, io.EOF) {
		readErr = nil
	}
	if file == nil {
		return mmap.InMemory(pending), readErr, nil
	}
	blob, err = mmap.MapFile(file)
	return blob, readErr, err
}

func explainSpool(err error) error {
	return fmt.Errorf("cannot buffer it in %s (%w); set TMPDIR to a folder with room for the whole recording", os.TempDir(), err)
}
