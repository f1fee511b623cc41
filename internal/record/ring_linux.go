package record

import (
	"encoding/binary"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ring is the buffer that the kernel fills for all counters of one CPU.
type ring struct {
	fd      int
	mapping []byte
	control *unix.PerfEventMmapPage
	data    []byte
	joined  []byte // a record that wraps around the end
}

func mapRing(fd, size int) (*ring, error) {
	page := os.Getpagesize()
	mapping, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &ring{fd: fd, mapping: mapping, control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&mapping[0])), data: mapping[page:]}, nil
}

// drain hands over each record that is there now. A record is valid only during the call.
func (r *ring) drain(take func(record []byte)) {
	const headerSize = 8
	head, tail := atomic.LoadUint64(&r.control.Data_head), r.control.Data_tail
	for tail < head {
		// Records are multiples of 8 bytes, so a header never wraps.
		rest := r.data[tail&uint64(len(r.data)-1):]
		size := max(headerSize, int(binary.LittleEndian.Uint16(rest[6:])))
		if size <= len(rest) {
			take(rest[:size])
		} else {
			r.joined = append(append(r.joined[:0], rest...), r.data[:size-len(rest)]...)
			take(r.joined)
		}
		// Giving room back at once lets the kernel go on while a slow disk is written to.
		tail += uint64(size)
		atomic.StoreUint64(&r.control.Data_tail, tail)
	}
}
