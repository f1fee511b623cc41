package profile

import (
	"slices"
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
	// A slot has an id + 1, or 0 if it is free. Small slots keep more of the table in the CPU's cache,
	// and a hot location tends to be met early, so the hot ones lie close together in Locations.
	slots []uint32
	shift uint
}

// slotOf takes the top bits of a product with the golden ratio, which all bits of the key affect.
// Masking the shift spares the compiler a check for shifts above 63.
func (t *LocationTable) slotOf(l Location) uint64 {
	return ((uint64(l.Offset) ^ uint64(l.Module)<<40) * goldenRatio) >> (t.shift & 63)
}

// Intern returns the id of a location, adding it if it is new.
func (t *LocationTable) Intern(l Location) LocationID {
	slots := t.slots
	for at := t.slotOf(l); at < uint64(len(slots)) && slots[at] != 0; at = (at + 1) & uint64(len(slots)-1) {
		if id := LocationID(slots[at] - 1); t.Locations[id] == l {
			return id
		}
	}
	return t.add(l)
}

// InternAll appends the id of each location to dst.
func (t *LocationTable) InternAll(dst []LocationID, locations []Location) []LocationID {
	for _, l := range locations {
		dst = append(dst, t.Intern(l))
	}
	return dst
}

func (t *LocationTable) add(l Location) LocationID {
	if isHalfFull := 2*len(t.Locations) >= len(t.slots); isHalfFull {
		// While the table is small, moving all entries fewer times is worth some unused slots.
		const small = 1 << 18
		factorBits := uint(1)
		if len(t.slots) < small {
			factorBits = 2
		}
		t.slots, t.shift = grown[uint32](t.shift, factorBits)
		t.Locations = slices.Grow(t.Locations, len(t.slots)/2-len(t.Locations))
		for id := range t.Locations {
			t.place(LocationID(id))
		}
	}
	t.Locations = append(t.Locations, l)
	id := LocationID(len(t.Locations) - 1)
	t.place(id)
	return id
}

func (t *LocationTable) place(id LocationID) {
	at := t.slotOf(t.Locations[id])
	for t.slots[at] != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	t.slots[at] = uint32(id) + 1
}

// StackTable gives equal stacks one id. The zero value is empty.
//
// Most stacks are added right after their parent, as the rest of a path that is new.
// Those are found by looking there, and never enter the hash table.
type StackTable struct {
	Stacks []Stack // starts with the entry of NoStack once anything is interned
	slots  []stackSlot
	shift  uint
	hashed int
	// MayForget is how many more times the hash table is emptied instead of outgrowing the CPU's cache.
	// A stack that was forgotten gets a second id, which costs less than looking for the first in main memory.
	MayForget int
}

// cachedSlots is 256 KiB of slots.
const cachedSlots = 1 << 15

// stackSlot holds enough of the hash to pass over other stacks, and to grow, without reading them.
type stackSlot struct {
	hash uint32
	id   StackID // NoStack if free
}

// Intern returns the id of a stack, adding it if it is new.
func (t *StackTable) Intern(s Stack) StackID {
	if isTwoThirdsFull := 3*t.hashed >= 2*len(t.slots); isTwoThirdsFull {
		t.makeRoom()
	}
	if next := s.Parent + 1; int(next) == len(t.Stacks) {
		return t.add(s)
	} else if t.Stacks[next] == s {
		return next
	}
	key := (uint64(s.Parent)<<32 | uint64(s.Location)) * goldenRatio
	hash := uint32((key ^ key>>32) * goldenRatio >> 32)
	for at := t.slotOf(hash); ; at = (at + 1) & uint64(len(t.slots)-1) {
		if slot := &t.slots[at]; slot.id == NoStack {
			*slot = stackSlot{hash, StackID(len(t.Stacks))}
			t.hashed++
			return t.add(s)
		} else if slot.hash == hash && t.Stacks[slot.id] == s {
			return slot.id
		}
	}
}

func (t *StackTable) slotOf(hash uint32) uint64 { return uint64(hash) << 32 >> (t.shift & 63) }

func (t *StackTable) add(s Stack) StackID {
	if len(t.Stacks) == cap(t.Stacks) {
		t.Stacks = slices.Grow(t.Stacks, len(t.Stacks)) // append would grow by only a quarter
	}
	t.Stacks = append(t.Stacks, s)
	return StackID(len(t.Stacks) - 1)
}

func (t *StackTable) makeRoom() {
	if len(t.slots) >= cachedSlots && t.MayForget > 0 {
		clear(t.slots)
		t.hashed, t.MayForget = 0, t.MayForget-1
		return
	}
	old := t.slots
	t.slots, t.shift = grown[stackSlot](t.shift, 1)
	if len(t.Stacks) == 0 {
		t.Stacks = append(t.Stacks, Stack{})
	}
	for _, slot := range old {
		if slot.id == NoStack {
			continue
		}
		at := t.slotOf(slot.hash)
		for t.slots[at].id != NoStack {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		t.slots[at] = slot
	}
}

// grown returns an empty table 2^factorBits times the size of one whose hashes were shifted by shift, and its own shift.
func grown[Slot any](shift, factorBits uint) ([]Slot, uint) {
	if shift == 0 {
		shift = 64 - initialSlotBits + factorBits
	}
	shift -= factorBits
	return make([]Slot, 1<<(64-shift)), shift
}
