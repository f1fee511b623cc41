package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

const (
	anyTask = -1
	noGroup = -1

	// perfRingSize is what any user may lock for each CPU.
	perfRingSize = 512 << 10
	// With stack copies, a ring should outlast a recorder that is kept off the CPU for a while.
	stackCopyRingSize = 8 << 20
	allRingsSize      = 256 << 20
)

func openEvent(r *perfdata.Request, tid, cpu, group int) (int, error) {
	attr := r.Encode()
	fd, _, errno := unix.Syscall6(unix.SYS_PERF_EVENT_OPEN, uintptr(unsafe.Pointer(&attr[0])), uintptr(tid), uintptr(cpu), uintptr(group), unix.PERF_FLAG_FD_CLOEXEC, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// sampler is the open counters of a recording, and their rings.
type sampler struct {
	counters []*counter
	rings    map[int]*ring // by CPU
	ringSize int
	poller   int
	watched  int // files whose task, or a descendant of it, still lives
}

// openError is a refusal of one counter.
type openError struct {
	error
	counter *counter
}

var errRing = errors.New("cannot lock the memory for the sample buffers")

// defaultRingSize returns the size to try first.
func defaultRingSize(graph CallGraph, cpus int) int {
	if graph.Method != StackCopies {
		return 2 * perfRingSize
	}
	shareOfAll := allRingsSize >> bits.Len(uint(cpus-1)) // a power of two
	return max(perfRingSize, min(stackCopyRingSize, shareOfAll))
}

// openSampler opens the counters, disabled, for each task. With mayShrink it settles
// for smaller rings if the user may not lock that much.
func openSampler(counters []*counter, tasks []task, ringSize int, mayShrink bool) (*sampler, error) {
	for ; ; ringSize /= 2 {
		poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
		if err != nil {
			return nil, os.NewSyscallError("epoll_create1", err)
		}
		s := &sampler{counters: counters, rings: map[int]*ring{}, ringSize: ringSize, poller: poller}
		if err = s.open(tasks); err == nil {
			return s, nil
		}
		s.close()
		if !errors.Is(err, errRing) || !mayShrink || ringSize <= perfRingSize/4 {
			return nil, err
		}
	}
}

func (s *sampler) open(tasks []task) error {
	for _, c := range s.counters {
		c.Flags |= perfdata.FlagWatermark
		c.Watermark = uint32(s.ringSize / 4) // the other three quarters give the recorder time to wake up
	}
	for _, t := range tasks {
		if err := s.openTask(t.tid, false); err != nil && !t.mayBeSkipped(err) {
			return err
		}
	}
	if s.watched == 0 {
		return errors.New("the process has already ended")
	}
	return s.openTask(anyTask, true)
}

// mayBeSkipped reports whether an error says that a thread has ended since it was
// listed, or that a descendant which nobody asked for by number is out of reach.
func (t task) mayBeSkipped(err error) bool {
	refusal, ok := errors.AsType[openError](err)
	return ok && (errors.Is(refusal.error, unix.ESRCH) || t.optional && errors.Is(refusal.error, os.ErrPermission))
}

func (s *sampler) openTask(tid int, everywhere bool) error {
	leaders := map[int]int{} // by CPU
	for _, c := range s.counters {
		if c.everywhere != everywhere {
			continue
		}
		for _, cpu := range c.cpus {
			group := noGroup
			if c.follows {
				group = leaders[cpu]
			}
			fd, err := openEvent(&c.Request, tid, cpu, group)
			if err != nil {
				return openError{err, c}
			}
			c.fds = append(c.fds, fd)
			if !c.follows {
				leaders[cpu] = fd
			}
			if err := s.connect(c, fd, cpu); err != nil {
				return err
			}
		}
	}
	return nil
}

// connect learns the id of a counter's newest file, and sends its records to the CPU's ring.
func (s *sampler) connect(c *counter, fd, cpu int) error {
	var id uint64
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
		return os.NewSyscallError("PERF_EVENT_IOC_ID", errno)
	}
	c.IDs = append(c.IDs, id)
	if shared := s.rings[cpu]; shared != nil {
		if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, shared.fd); err != nil {
			return os.NewSyscallError("PERF_EVENT_IOC_SET_OUTPUT", err)
		}
	} else {
		r, err := mapRing(fd, s.ringSize)
		if err != nil {
			return fmt.Errorf("%w, %d KiB for each CPU (%w); use a smaller -m, or raise kernel.perf_event_mlock_kb or `ulimit -l`", errRing, s.ringSize>>10, err)
		}
		s.rings[cpu] = r
	}
	if !c.Flags.Has(perfdata.FlagTask) {
		return nil // a ring wakes all of its counters, so it is enough to watch the one that tracks
	}
	s.watched++
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(s.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}))
}

// control enables or disables all counters, with those that children have inherited.
func (s *sampler) control(request uint) error {
	for _, c := range s.counters {
		for _, fd := range c.fds {
			if err := unix.IoctlSetInt(fd, request, 0); err != nil {
				return fmt.Errorf("cannot start or stop %s: %w", c.Name, err)
			}
		}
	}
	return nil
}

// wakeOn makes wait return when a file becomes readable.
func (s *sampler) wakeOn(fd int) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(s.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: -1}))
}

// wait returns when a ring fills up or a task ends, and otherwise soon enough to
// find the binaries of short-lived processes. It reports whether any task is left.
func (s *sampler) wait() bool {
	const timeoutMilliseconds = 100
	var events [64]unix.EpollEvent
	n, _ := unix.EpollWait(s.poller, events[:], timeoutMilliseconds) // a signal only cuts it short
	for _, event := range events[:max(n, 0)] {
		hasEnded := event.Fd >= 0 && event.Events&(unix.EPOLLHUP|unix.EPOLLERR) != 0
		if hasEnded && unix.EpollCtl(s.poller, unix.EPOLL_CTL_DEL, int(event.Fd), nil) == nil {
			s.watched--
		}
	}
	return s.watched > 0
}

func (s *sampler) drain(take func(record []byte)) {
	for _, r := range s.rings {
		r.drain(take)
	}
}

// eachLoss reports the kernel's own counts of dropped records. They include the
// last drops, for which a full ring had no room to tell of.
func (s *sampler) eachLoss(report func(id, count uint64)) {
	var values [24]byte // the count, the id and the drops
	for _, c := range s.counters {
		if c.ReadFormat&perfdata.ReadLost == 0 {
			continue
		}
		for i, fd := range c.fds {
			n, _ := unix.Read(fd, values[:])
			if drops := binary.LittleEndian.Uint64(values[16:]); n == len(values) && drops > 0 {
				report(c.IDs[i], drops)
			}
		}
	}
}

// close may be called more than once.
func (s *sampler) close() {
	if s.rings == nil {
		return
	}
	for _, r := range s.rings {
		_ = unix.Munmap(r.mapping)
	}
	for _, c := range slices.Backward(s.counters) {
		for _, fd := range c.fds {
			_ = unix.Close(fd)
		}
		c.fds, c.IDs = nil, nil
	}
	_ = unix.Close(s.poller)
	s.rings = nil
}
