package perfdata

import (
	"encoding/binary"
	"math/bits"
)

// Peek decodes a record that is a sample, without writing it. It returns nil for any other.
// The sample is valid until the next call of the writer.
func (w *Writer) Peek(record []byte) *Sample {
	if f := w.parser.file; f.Order.U32(record) == recordSample && f.decode(record, &w.sample) {
		return &w.sample
	}
	return nil
}

// The records below are made up by a recorder. Their events must identify their samples,
// and have a thread, a time and a CPU, and no other field that the caller cannot give here.

// Switch writes a switch as the counter with an id would have reported it.
func (w *Writer) Switch(id uint64, s Switch) {
	var misc uint16
	if s.Out {
		misc = miscSwitchOut
	}
	w.Copy(appendRecord(nil, recordSwitch, misc, pack(nil, s.PID, s.TID, s.Time, s.CPU, uint32(0), id)))
}

// Snapshot is a thread that is blocked in the kernel.
type Snapshot struct {
	PID, TID, CPU int32
	Time          uint64
	Kernel        []uint64 // its frames there, innermost first
	PC            uint64   // where it entered the kernel
	// Registers are by the numbers of the kernel's asm/perf_regs.h. Those that are absent are written as 0.
	Registers map[int]uint64
	Stack     []byte
}

// Snapshot writes the sample that the counter with an id would have taken as the thread left its CPU.
func (w *Writer) Snapshot(id uint64, s *Snapshot) {
	event := w.parser.file.eventOf(id)
	mode, ip := ModeUser, s.PC
	var chain []uint64
	if len(s.Kernel) > 0 {
		mode, ip = ModeKernel, s.Kernel[0]
		chain = append([]uint64{ContextKernel}, s.Kernel...)
	}
	chain = append(chain, ContextUser, s.PC)
	body := pack(nil, id, ip, s.PID, s.TID, s.Time, s.CPU, uint32(0), uint64(1), uint64(len(chain)), chain)
	if event.SampleType.Has(SampleRegsUser) {
		body = pack(body, uint64(RegistersABI64))
		for mask := event.UserRegisters; mask != 0; mask &= mask - 1 {
			body = binary.LittleEndian.AppendUint64(body, s.Registers[bits.TrailingZeros64(mask)])
		}
	}
	if event.SampleType.Has(SampleStackUser) {
		const roomForStack = 60 << 10 // a record's size has 16 bits
		stack := s.Stack[:min(len(s.Stack), int(event.UserStackSize), roomForStack)&^7]
		body = append(pack(body, uint64(len(stack))), stack...)
		if len(stack) > 0 {
			body = pack(body, uint64(len(stack)))
		}
	}
	w.Copy(appendRecord(nil, recordSample, uint16(mode), body))
}
