package mmap_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
)

func TestATinyFileIsReadAndNotMapped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jitted")
	if err := os.WriteFile(path, []byte("code"), 0o600); err != nil {
		t.Fatal(err)
	}
	blob, err := mmap.Map(path)
	if err = errors.Join(err, os.Truncate(path, 0)); err != nil || string(blob.Data) != "code" {
		t.Error(blob, err)
	}
}

func TestWorkThatAFaultEndedFailsForAllWhoWantIt(t *testing.T) {
	var value mmap.Lazy[int]
	for range 2 {
		if err := mmap.Guard(func() { value.Get(func() int { mmap.RaiseFault(); return 1 }) }); !errors.Is(err, mmap.ErrFault) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMapRefusesAFIFOWithoutBlocking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := mmap.Map(path); !errors.Is(err, mmap.ErrNotRegular) {
		t.Errorf("got %v", err)
	}
}

func TestTruncationWhileMappedIsAnErrorFromAnyWorker(t *testing.T) {
	path := filepath.Join(t.TempDir(), "binary")
	if err := os.WriteFile(path, make([]byte, 1<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	blob, err := mmap.Map(path)
	if err != nil || os.Truncate(path, 0) != nil {
		t.Fatal(err)
	}
	defer blob.Close()
	read := make([]byte, 8)
	err = mmap.Guard(func() { parallel.EachOn(4, len(read), func(_, i int) { read[i] = blob.Data[i<<17] }) })
	if !errors.Is(err, mmap.ErrFault) {
		t.Errorf("got %v", err)
	}
}
