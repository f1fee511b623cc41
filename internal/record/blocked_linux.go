package record

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// The kernel reports only changes. A thread that is blocked when the recording begins, and stays
// so, would leave no trace. This file writes what the kernel would have said had it blocked just then.

// Registers in the numbering of the kernel's asm/perf_regs.h.
const (
	amd64DI, amd64SP, amd64IP = 5, 7, 8
	arm64X0, arm64SP, arm64PC = 0, 31, 32
)

func (r *recorder) tracker() *counter {
	counters := r.sampler.counters
	return counters[slices.IndexFunc(counters, func(c *counter) bool { return c.Flags.Has(perfdata.FlagTask) })]
}

func (r *recorder) now() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(r.tracker().Clock, &now) // the counters were opened with this clock
	return uint64(now.Nano())
}

// describeBlocked must come after the counters are enabled, so that the end of each wait is reported.
func (r *recorder) describeBlocked(tasks []task) {
	// With only some CPUs, the end of a wait may be on another.
	if !r.OffCPU || len(r.CPUs) > 0 {
		return
	}
	sampler := slices.IndexFunc(r.sampler.counters, func(c *counter) bool {
		return c.samplesEverySwitch() && c.SampleType.Has(perfdata.SampleCallchain) && !c.SampleType.Has(perfdata.SampleRaw|perfdata.SampleRead)
	})
	kernelSymbols := sync.OnceValue(r.system.kernelAddresses)
	for _, t := range tasks {
		if r.wakeups != nil {
			r.wakeups.add(int32(t.pid), int32(t.tid))
		}
		// With the time taken first, a switch that races with the reading comes later, and overrides it.
		s := perfdata.Snapshot{PID: int32(t.pid), TID: int32(t.tid), Time: r.now()}
		if !r.system.readBlocked(&s) {
			continue
		}
		if sampler >= 0 && s.PC != 0 {
			c := r.sampler.counters[sampler]
			s.Kernel = r.system.kernelStack(t.tid, kernelSymbols)
			s.Stack = r.system.readMemory(t.tid, s.Registers[stackPointer()], int(c.UserStackSize))
			r.writer.Snapshot(c.IDs[0], &s)
		}
		r.writer.Switch(r.tracker().IDs[0], perfdata.Switch{Time: s.Time, PID: s.PID, TID: s.TID, CPU: s.CPU, Out: true})
		r.drain()
	}
}

// markEnd tells a reader how long the open waits lasted. Thread -1 is one that has ended, and so means no thread.
func (r *recorder) markEnd(time uint64) {
	if r.OffCPU {
		r.writer.Switch(r.tracker().IDs[0], perfdata.Switch{Time: time, PID: -1, TID: -1})
	}
}

func stackPointer() int {
	if ownArch() == arch.ARM64 {
		return arm64SP
	}
	return amd64SP
}

// readBlocked reports whether a thread of a program is blocked, and fills in what /proc shows of it.
// Nothing stops the thread, so that its system call goes on undisturbed.
func (s system) readBlocked(snapshot *perfdata.Snapshot) bool {
	// The fields after the name, which can hold anything. proc_pid_stat(5) counts the state as the third.
	const stateField, sizeField, cpuField = 0, 23 - 3, 39 - 3
	tid := int(snapshot.TID)
	stat := s.text(procPath(tid, "stat"))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= cpuField || !strings.ContainsAny(fields[stateField], "SDTt") || fields[sizeField] == "0" {
		return false // it runs, has ended, or belongs to the kernel
	}
	cpu, _ := strconv.Atoi(fields[cpuField])
	snapshot.CPU = int32(cpu)

	// The call's number, its six arguments, the stack pointer and the pc. Outside a call, there are no arguments.
	call := strings.Fields(s.text(procPath(tid, "syscall")))
	if len(call) < 3 {
		return !slices.Contains(call, "running") // it is empty without the right to trace the thread
	}
	var argument uint64
	if len(call) > 3 {
		argument = hexadecimal(call[1])
	}
	sp, pc := hexadecimal(call[len(call)-2]), hexadecimal(call[len(call)-1])
	switch ownArch() {
	case arch.AMD64:
		snapshot.PC, snapshot.Registers = pc, map[int]uint64{amd64DI: argument, amd64SP: sp, amd64IP: pc}
	case arch.ARM64:
		snapshot.PC, snapshot.Registers = pc, map[int]uint64{arm64X0: argument, arm64SP: sp, arm64PC: pc}
	}
	return true
}

// readMemory returns as many of the bytes as can be read.
func (s system) readMemory(tid int, address uint64, size int) []byte {
	file, err := s.Open(procPath(tid, "mem"))
	if err != nil {
		return nil
	}
	defer file.Close()
	reader, ok := file.(io.ReaderAt)
	if !ok {
		return nil
	}
	data := make([]byte, size)
	n, _ := reader.ReadAt(data, int64(address)) // it fails at the end of the stack
	return data[:n]
}

// kernelStack returns where a thread is in the kernel. Only root may read all of it; others get the innermost function.
func (s system) kernelStack(tid int, symbols func() map[string]uint64) (chain []uint64) {
	frames := s.bytes(procPath(tid, "stack"))
	if len(frames) == 0 {
		frames = []byte("[<0>] " + s.text(procPath(tid, "wchan")) + "+0x1/")
	}
	const mostFrames = 64 // the kernel's own limit for this file
	for line := range object.Lines(frames) {
		// [<0>] futex_wait+0x6b/0x120
		_, frame, _ := strings.Cut(line, " ")
		frame, _, _ = strings.Cut(frame, "/")
		name, offset, _ := strings.Cut(frame, "+")
		if start := symbols()[name]; start != 0 && len(chain) < mostFrames {
			chain = append(chain, start+hexadecimal(offset))
		}
	}
	return chain
}

// kernelAddresses leaves out the names that several functions share.
func (s system) kernelAddresses() map[string]uint64 {
	addresses := map[string]uint64{}
	for _, table := range object.ParseKallsyms(s.bytes("proc/kallsyms")).Code() {
		for _, symbol := range table.Symbols {
			if _, isShared := addresses[symbol.Name]; isShared {
				addresses[symbol.Name] = 0
			} else {
				addresses[symbol.Name] = uint64(symbol.Start)
			}
		}
	}
	return addresses
}
