package perfdata

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// markRawWaits finds the event of `perf record --off-cpu` since perf 6.16. A BPF program writes its
// samples, so their own fields describe that program, and the wait is in the raw field.
func (f *File) markRawWaits() {
	for _, e := range f.Events {
		isBPFOutput := e.Type == TypeSoftware && e.Config == SoftwareBPFOutput
		if isBPFOutput && e.Name == "offcpu-time" && e.SampleType.Has(SampleRaw) {
			e.layout.waitInRaw = true
			e.SampleType |= SampleCallchain
		}
	}
}

// decodeRawWait reads a process, a thread, the nanoseconds waited and a chain of user addresses.
func (f *File) decodeRawWait(s *Sample) bool {
	c := wire.NewCursor(s.Raw, f.Order)
	s.PID, s.TID = int32(c.U32()), int32(c.U32())
	s.Period = c.U64()
	s.Chain = takeArray(&c, c.U64(), 8)
	s.Mode, s.IP = ModeUser, 0
	const firstAddressAt = 8 // after the marker of the user's context
	if len(s.Chain) > firstAddressAt {
		s.IP = addr.Runtime(f.Order.U64(s.Chain[firstAddressAt:]))
	}
	return !c.Failed()
}
