package perfdata

import "github.com/hotlens/hotlens/internal/base/wire"

// Field is a number in a tracepoint's payload. The zero value reads as 0.
type Field struct{ offset, size uint64 }

// Field finds a number by its name.
func (t *TraceFormat) Field(name string) (Field, bool) {
	for _, f := range t.fields {
		if f.name == name && !f.array && !f.dynamic && f.size > 0 && f.size <= 8 {
			return Field{f.offset, f.size}, true
		}
	}
	return Field{}, false
}

// Read returns 0 if the payload is too short.
func (f Field) Read(raw []byte, order wire.Order) uint64 {
	if f.size == 0 || f.offset+f.size > uint64(len(raw)) {
		return 0
	}
	c := wire.NewCursor(raw[f.offset:], order)
	return c.Uint(int(f.size))
}

// Every payload starts with the kernel's struct trace_entry.
const (
	traceFlagsAt   = 2
	traceThreadAt  = 4
	traceEntrySize = 8

	traceInHardIRQ = 0x08
	traceInSoftIRQ = 0x10
	traceInNMI     = 0x40
)

func (s *Sample) hasTraceEntry() bool {
	return s.Sampler.Type == TypeTracepoint && len(s.Raw) >= traceEntrySize
}

// TracedThread returns the thread that hit a tracepoint. Like all ids in payloads, it is that of the
// first PID namespace. Within a container it differs from TID, which is that of the recorder's.
func (s *Sample) TracedThread(order wire.Order) (int32, bool) {
	if !s.hasTraceEntry() {
		return 0, false
	}
	return int32(order.U32(s.Raw[traceThreadAt:])), true
}

// InInterrupt reports whether a tracepoint was hit by the handler of an interrupt.
func (s *Sample) InInterrupt() bool {
	return s.hasTraceEntry() && s.Raw[traceFlagsAt]&(traceInHardIRQ|traceInNMI) != 0
}

// InSoftIRQ reports whether a tracepoint was hit by work that the kernel had put off.
func (s *Sample) InSoftIRQ() bool {
	return s.hasTraceEntry() && s.Raw[traceFlagsAt]&traceInSoftIRQ != 0
}
