package source

import (
	"encoding/binary"
	"iter"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Sample is a sample with all that its source holds of it. It is valid only during
// the call that receives it, and that call may change it.
type Sample struct {
	Event   profile.EventID
	Sampler profile.EventID // the event that took the sample: Event, its group's leader, or the switch that began a wait
	Thread  profile.Thread
	CPU     int32 // -1 if unknown
	Exact   bool  // the address is that of the instruction that caused the event
	Time    uint64
	Period  uint64
	Count   uint64  // how many samples it stands for
	Frames  []Frame // innermost first; never empty

	Memory   profile.MemoryAccess
	Labels   []profile.Label
	Branches Branches
	Payload  Payload

	Scheduling profile.Scheduling
	// DataAddress works out which memory the sample used. It is nil if the source cannot tell.
	DataAddress func() profile.DataAddress
}

// Frame is one entry of a sample's stack.
type Frame struct {
	profile.Location
	PC addr.Runtime
}

// Branches are the last jumps before a sample. They stay as the processor recorded
// them, since few readers want them.
type Branches struct {
	Data  []byte
	Order wire.Order
	// Locator is nil if the source does not say where the branches lie.
	Locator BranchLocator
}

// All yields the branches, the newest first.
func (b Branches) All() iter.Seq[profile.Branch] {
	return func(yield func(profile.Branch) bool) {
		for entry := b.Data; len(entry) > 0; entry = entry[perfdata.BranchSize:] {
			if !yield(profile.Branch(perfdata.BranchAt(entry, b.Order))) {
				return
			}
		}
	}
}

// Payload is the arguments of a tracepoint. Format is nil if there are none.
type Payload struct {
	Data   []byte
	Order  wire.Order
	Format *perfdata.TraceFormat
}

// String returns the arguments as name=value pairs.
func (p Payload) String() string {
	if p.Format == nil {
		return ""
	}
	return string(p.Format.AppendPayload(nil, p.Data, p.Order))
}

// LabelsKey returns a text that only equal sets of labels share.
func LabelsKey(labels []profile.Label) string {
	var key []byte
	for _, label := range labels {
		key = append(binary.AppendUvarint(key, uint64(len(label.Key))), label.Key...)
		key = append(binary.AppendUvarint(key, uint64(len(label.Value))), label.Value...)
	}
	return string(key)
}
