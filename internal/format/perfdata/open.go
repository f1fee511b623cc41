package perfdata

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
)

// Open indexes the recording at path: a file, a named pipe, a directory from
// `perf record --threads`, or any of the first two packed with gzip or zstd.
func Open(ctx context.Context, path string, report progress.Func) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, explainOpen(path, err)
	}
	main, directory := path, filepath.Dir(path)
	if info.IsDir() {
		main, directory = filepath.Join(path, "data"), path
		if _, err := os.Stat(main); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is a directory, and not one from `perf record --threads`: it holds no file named data; name the recording itself with -i", path)
		}
	}
	file, err := os.Open(main)
	if err != nil {
		return nil, explainOpen(main, err)
	}
	defer file.Close()
	blob, stored, err := slurp(ctx, file, report)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := index(ctx, path, blob, stored, report, func(f *File) []string {
		if info.IsDir() || f.Header.isDirectory {
			return threadFiles(directory)
		}
		return nil
	})
	if err == nil {
		f.Written = info.ModTime()
	}
	return f, err
}

// Read indexes a recording that comes from a stream, such as standard input.
func Read(ctx context.Context, name string, input io.Reader, report progress.Func) (*File, error) {
	blob, stored, err := slurp(ctx, input, report)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return index(ctx, name, blob, stored, report, func(*File) []string { return nil })
}

// Parse is Read for a recording that is in memory, and stays there.
func Parse(ctx context.Context, name string, data []byte) (*File, error) {
	return index(ctx, name, mmap.InMemory(data), int64(len(data)), nil, func(*File) []string { return nil })
}

func explainOpen(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; make a recording with `hotlens record -- COMMAND`, or name one with -i FILE", path)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s may not be read by this user; if it was recorded with sudo, run `sudo chown -R $USER %s`", path, path)
	}
	return err
}

// threadFiles lists data.0, data.1 and so on, in order.
func threadFiles(directory string) []string {
	entries, _ := os.ReadDir(directory) // its main file has just been read
	var numbers []int
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), "data."); ok {
			if number, err := strconv.Atoi(suffix); err == nil && strconv.Itoa(number) == suffix {
				numbers = append(numbers, number)
			}
		}
	}
	slices.Sort(numbers)
	paths := make([]string, len(numbers))
	for i, number := range numbers {
		paths[i] = filepath.Join(directory, "data."+strconv.Itoa(number))
	}
	return paths
}

// index owns blob from here on, and closes it on failure.
func index(ctx context.Context, name string, blob *mmap.Blob, stored int64, report progress.Func, moreFiles func(*File) []string) (*File, error) {
	f := &File{
		Name:         name,
		storedSize:   stored,
		eventByID:    map[uint64]*Event{},
		deferred:     map[deferredKey][]byte{},
		skippedKinds: map[uint32]int{},
		blobs:        []*mmap.Blob{blob},
	}
	if err := f.index(ctx, blob, report, moreFiles); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) index(ctx context.Context, blob *mmap.Blob, report progress.Func, moreFiles func(*File) []string) error {
	records, err := f.readHeader(blob.Data)
	if err != nil {
		return err
	}
	s := scanner{file: f, report: report, names: map[string]string{}}
	if err := s.scanWithCompressed(ctx, f.Name, blob, records); err != nil {
		return err
	}
	for _, path := range moreFiles(f) {
		part, err := mmap.Map(path)
		if err != nil {
			return explainOpen(path, err)
		}
		f.blobs = append(f.blobs, part)
		f.storedSize += int64(len(part.Data))
		if err := s.scanWithCompressed(ctx, path, part, part.Data); err != nil {
			return err
		}
	}
	if len(f.Events) == 0 {
		return fmt.Errorf("%s ends before it describes any event, so perf record did not get started; look at perf's own message, and record again", f.Name)
	}
	f.finish(ctx)
	s.summarize()
	return ctx.Err()
}

func (f *File) finish(ctx context.Context) {
	f.indexEvents()
	f.nameEvents()
	f.markRawWaits()
	f.Timed = !slices.ContainsFunc(f.Events, func(e *Event) bool { return e.layout.trailerTime == 0 })
	if slices.ContainsFunc(f.Events, (*Event).ReadsCounters) {
		f.readCounters(ctx)
	}
}

// explainForeign says what a file is, when it is not a recording.
func explainForeign(name string, data []byte) error {
	has := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) == 0:
		return fmt.Errorf("%s is empty, so the profiler wrote nothing; look at its own message and at the free disk space, and record again", name)
	case has("PERFFILE") || has("ELIFFREP"):
		return fmt.Errorf("%s is in the format of perf before 2012 (PERFFILE), which is not supported; record again with a newer perf", name)
	case has("\x7fELF"):
		return fmt.Errorf("%s is a program, not a recording; record it with `hotlens record -- %s`, then open perf.data", name, name)
	case has("\xfd7zXZ\x00") || has("BZh") || has("PK\x03\x04") || isTar(data):
		return fmt.Errorf("%s is an archive, not a recording; unpack it first (only gzip and zstd files open directly)", name)
	case isText(data[:min(len(data), 512)]):
		return fmt.Errorf("%s is text, not a recording; name the perf.data file itself, not the output of perf script or perf report; folded stacks need lines like `main;parse 12`", name)
	}
	return fmt.Errorf("%s is not a recording: it does not start with PERFILE2; make one with `hotlens record -- COMMAND`", name)
}

func isTar(data []byte) bool {
	const magicAt = 257
	return len(data) > magicAt && bytes.HasPrefix(data[magicAt:], []byte("ustar"))
}

func isText(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b < ' ' && b != '\n' && b != '\r' && b != '\t' })
}
