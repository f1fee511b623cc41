package unwind

import "github.com/hotlens/hotlens/internal/base/wire"

// stackCopy is the only memory that a walk can read.
type stackCopy struct {
	data     []byte
	start    uint64 // the address of data[0]
	wordSize uint64
	order    wire.Order
}

func (s *stackCopy) word(address uint64) (uint64, bool) {
	at, size := address-s.start, uint64(len(s.data))
	switch {
	case at >= size || size-at < s.wordSize:
		return 0, false
	case s.wordSize == 8:
		return s.order.U64(s.data[at:]), true
	}
	return uint64(s.order.U32(s.data[at:])), true
}

// touch reads a byte from each cache line of the first size bytes, and returns
// their sum. A copy is cold, and a walk has to wait for each line before it
// knows the next; read like this, the lines arrive together.
func (s *stackCopy) touch(size uint64) (sum byte) {
	const cacheLine = 64
	data := s.data[:min(size, uint64(len(s.data)))]
	for i := 0; i < len(data); i += cacheLine {
		sum += data[i]
	}
	return sum
}

// maxStackSize is well above the usual limit on a whole stack, 8 MB.
const maxStackSize = 1 << 30

// whyNot explains an address that is outside the copy: either a larger copy
// would hold it, or it is not on this stack at all.
func (s *stackCopy) whyNot(address uint64) End {
	if address-s.start < maxStackSize {
		return Cut
	}
	return BadFrame
}
