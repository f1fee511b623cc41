package bundle

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// Sniff returns the bytes of input if it is a bundle. Otherwise it returns a reader
// to use in its place, which is input itself if that is a regular file.
func Sniff(input io.Reader) (data *mmap.Blob, rest io.Reader, err error) {
	if file, ok := input.(*os.File); ok {
		start := make([]byte, sniffSize)
		// Only a file that can be mapped can be read at an offset.
		if n, err := file.ReadAt(start, 0); err == nil || err == io.EOF { //nolint:errorlint // ReadAt returns it bare
			if !is(start[:n]) {
				return nil, input, nil
			}
			data, err = mmap.MapFile(file)
			return data, nil, err
		}
	}
	buffered := bufio.NewReader(input)
	if start, _ := buffered.Peek(sniffSize); !is(start) { // the next reader meets any error again
		return nil, buffered, nil
	}
	data, err = Spool(func(w io.Writer) error {
		_, err := buffered.WriteTo(w)
		return err
	})
	return data, nil, err
}

// Spool maps what write writes. It goes to a temporary file that has no name, and so never stays behind.
func Spool(write func(io.Writer) error) (*mmap.Blob, error) {
	file, err := mmap.NamelessFile()
	if err == nil {
		defer file.Close()
		err = write(file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot buffer a bundle in %s (%w); set TMPDIR to a folder with room for it", os.TempDir(), err)
	}
	return mmap.MapFile(file)
}
