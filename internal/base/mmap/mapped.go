// Package mmap maps files into memory, and survives their being truncated meanwhile.
//
// Reading a part of a mapped file that no longer exists is a hardware fault, which Go
// delivers as a panic. Guard turns that one kind of panic into an error.
package mmap

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrNotRegular is the cause when a path names a directory, a FIFO or a device.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegular opens a path that came from a recording or a binary. It refuses
// all but regular files, so it never blocks on a FIFO or wakes a device.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	refusal := &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	if info, err := os.Stat(path); err != nil {
		return nil, nil, err
	} else if !info.Mode().IsRegular() {
		return nil, nil, refusal
	}
	// The path may have been replaced since the check.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = refusal
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Blob is read-only bytes: a mapped file, or ordinary memory.
// It is safe for concurrent use until Close.
type Blob struct {
	Data   []byte
	mapped fs.FileInfo // the file as it was then; nil for ordinary memory
}

// InMemory wraps bytes that are not a mapping.
func InMemory(data []byte) *Blob { return &Blob{Data: data} }

// Map maps the regular file at path, or reads a tiny one: a process may have only 65,530
// mappings, and `perf inject --jit` writes a file for every function.
func Map(path string) (*Blob, error) {
	const tiny = 8 << 10
	file, info, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() <= tiny {
		data := make([]byte, info.Size())
		read, err := io.ReadFull(file, data)
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		return InMemory(data[:read]), nil
	}
	return MapFile(file)
}

// MapFile maps all of an open file, which may be closed afterwards.
func MapFile(file *os.File) (*Blob, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return &Blob{}, nil
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", file.Name(), err)
	}
	return &Blob{Data: data, mapped: info}, nil
}

// IsOverwritten reports whether the mapped file, if it is still at path, has been written to since.
func (b *Blob) IsOverwritten(path string) bool {
	if b.mapped == nil {
		return false
	}
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, b.mapped) && !now.ModTime().Equal(b.mapped.ModTime())
}

// Release gives back the memory behind part, a slice of Data that has been
// consumed. The bytes stay readable.
func (b *Blob) Release(part []byte) {
	if b.mapped == nil || len(part) == 0 {
		return
	}
	start := int(uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(b.Data))))
	// Touching a page can map all of the huge page around it, and so bring back
	// what was given up just before. Starting from its beginning covers that.
	const hugePage = 2 << 20
	// Only advice: if it fails, the pages stay resident and nothing else changes.
	_ = unix.Madvise(b.Data[start&^(hugePage-1):start+len(part)], unix.MADV_DONTNEED)
}

// Close unmaps the file. No slice or string taken from Data may be used afterwards.
func (b *Blob) Close() error {
	data, mapped := b.Data, b.mapped
	*b = Blob{}
	if mapped == nil {
		return nil
	}
	return unix.Munmap(data)
}
