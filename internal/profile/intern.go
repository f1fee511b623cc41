package profile

import (
	"slices"

	"github.com/hotlens/hotlens/internal/addr"
)

// The tables below are open-addressed. They are several times
// faster than Go maps, and loading spends most of its time in them.

const (
	initialSlotBits = 10
	goldenRatio     = 0x9e3779b97f4a7c15
)

// LocationTable gives equal locations one id. The zero value is empty.
type LocationTable struct {
	Locations []Location
	slots     []locationSlot
	shift     uint
}

// locationSlot holds the location itself, so that a hit costs one cache miss and not two.
type locationSlot struct {
	offset addr.Offset
	kind   uint32 // the module and IsReturn
	entry  uint32 // id + 1, or 0 if free
}

// find returns the slot that holds a location, or the free one that would.
func (t *LocationTable) find(l Location) *locationSlot {
	kind := uint32(l.Module) << 1
	if l.IsReturn {
		kind++
	}
	mask := uint64(len(t.slots) - 1)
	for at := ((uint64(l.Offset) ^ uint64(kind)<<40) * goldenRatio) >> (t.shift & 63); ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if slot.entry == 0 {
			slot.offset, slot.kind = l.Offset, kind
		}
		if slot.offset == l.Offset && slot.kind == kind {
			return slot
		}
	}
}

// Intern returns the id of a location, adding it if it is new.
func (t *LocationTable) Intern(l Location) LocationID {
	if 3*len(t.Locations) >= 2*len(t.slots) {
		t.slots, t.shift = doubled[locationSlot](t.shift)
		for id, known := range t.Locations {
			t.find(known).entry = uint32(id + 1)
		}
	}
	slot := t.find(l)
	if slot.entry == 0 {
		t.Locations = append(t.Locations, l)
		slot.entry = uint32(len(t.Locations))
	}
	return LocationID(slot.entry - 1)
}

// StackTable gives equal stacks one id. The zero value is empty.
//
// Most stacks are added right after their parent, as the rest of a path that is new.
// Those are found by looking there, and never enter the hash table.
type StackTable struct {
	Stacks []Stack // starts with the entry of NoStack once anything is interned
	slots  []uint32
	shift  uint
	hashed int
}

func (t *StackTable) slotOf(s Stack) uint64 {
	key := (uint64(s.Parent)<<32 | uint64(s.Location)) * goldenRatio
	return ((key ^ key>>32) * goldenRatio) >> (t.shift & 63)
}

// Intern returns the id of a stack, adding it if it is new.
func (t *StackTable) Intern(s Stack) StackID {
	if 2*t.hashed >= len(t.slots) {
		t.grow()
	}
	if next := s.Parent + 1; int(next) == len(t.Stacks) {
		return t.add(s)
	} else if t.Stacks[next] == s {
		return next
	}
	mask := uint64(len(t.slots) - 1)
	for slot := t.slotOf(s); ; slot = (slot + 1) & mask {
		if id := t.slots[slot]; id == 0 {
			t.slots[slot] = uint32(len(t.Stacks))
			t.hashed++
			return t.add(s)
		} else if t.Stacks[id] == s {
			return StackID(id)
		}
	}
}

func (t *StackTable) add(s Stack) StackID {
	if len(t.Stacks) == cap(t.Stacks) {
		t.Stacks = slices.Grow(t.Stacks, len(t.Stacks)) // append would grow by only a quarter
	}
	t.Stacks = append(t.Stacks, s)
	return StackID(len(t.Stacks) - 1)
}

func (t *StackTable) grow() {
	t.slots, t.shift = doubled[uint32](t.shift)
	if len(t.Stacks) == 0 {
		t.Stacks = append(t.Stacks, Stack{})
	}
	for id := 1; id < len(t.Stacks); id++ {
		if s := t.Stacks[id]; int(s.Parent) != id-1 {
			place(t.slots, t.slotOf(s), uint32(id))
		}
	}
}

// doubled returns an empty table twice the size of one whose hashes were shifted by shift.
func doubled[Slot any](shift uint) ([]Slot, uint) {
	if shift == 0 {
		shift = 64 - initialSlotBits + 1
	}
	return make([]Slot, 1<<(64-shift+1)), shift - 1
}

func place(slots []uint32, slot uint64, entry uint32) {
	for slots[slot] != 0 {
		slot = (slot + 1) & uint64(len(slots)-1)
	}
	slots[slot] = entry
}
