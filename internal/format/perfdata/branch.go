package perfdata

import (
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Branch is one entry of a sample's branch stack.
type Branch struct {
	From, To                addr.Runtime
	Mispredicted, Predicted bool
	InTransaction, Aborted  bool
	Cycles                  uint16 // since the branch before; 0 if unknown
}

// BranchAt decodes the entry at the start of a slice of Sample.Branches.
func BranchAt(entry []byte, order wire.Order) Branch {
	flags := order.U64(entry[16:])
	cycles := uint16(flags >> 4)
	if order == wire.BigEndian {
		flags, cycles = bits.Reverse64(flags), uint16(flags>>44) // bit fields are allocated from the top
	}
	return Branch{
		From: addr.Runtime(order.U64(entry)), To: addr.Runtime(order.U64(entry[8:])),
		Mispredicted: flags&1 != 0, Predicted: flags&2 != 0, InTransaction: flags&4 != 0, Aborted: flags&8 != 0, Cycles: cycles,
	}
}
