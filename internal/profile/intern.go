package profile

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/memory"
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
	upcoming  []uint32 // room for Prefetch
}

// locationSlot holds the location itself, so that a hit costs one cache miss and not two.
type locationSlot struct {
	offset addr.Offset
	kind   uint32 // the module, IsReturn and IsInferred
	entry  uint32 // id + 1, or 0 if free
}

const kindFlagBits = 2

func (l Location) kind() uint32 {
	var isReturn, isInferred uint32
	if l.IsReturn {
		isReturn = 1
	}
	if l.IsInferred {
		isInferred = 2
	}
	return uint32(l.Module)<<kindFlagBits | isInferred | isReturn
}

// slotOf takes the top bits of a product with the golden ratio, which all bits of the key affect.
// Masking the shift spares the compiler a check for shifts above 63.
func (t *LocationTable) slotOf(l Location) uint64 {
	return ((uint64(l.Offset) ^ uint64(l.Module)<<40) * goldenRatio) >> (t.shift & 63)
}

// Intern returns the id of a location, adding it if it is new.
func (t *LocationTable) Intern(l Location) LocationID {
	kind, slots := l.kind(), t.slots
	for at := t.slotOf(l); at < uint64(len(slots)) && slots[at].entry != 0; at = (at + 1) & uint64(len(slots)-1) {
		if slot := &slots[at]; slot.offset == l.Offset && slot.kind == kind {
			return LocationID(slot.entry - 1)
		}
	}
	return t.add(l)
}

// Prefetch starts to bring into the CPU's cache what it takes to intern some locations.
func (t *LocationTable) Prefetch(locations []Location) {
	upcoming := t.upcoming[:0]
	for _, l := range locations {
		upcoming = append(upcoming, uint32(t.slotOf(l)))
	}
	memory.PrefetchEach(t.slots, upcoming)
	t.upcoming = upcoming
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
		old, factorBits := t.slots, uint(1)
		if len(old) < small {
			factorBits = 2
		}
		t.slots, t.shift = grown[locationSlot](t.shift, factorBits)
		t.Locations = slices.Grow(t.Locations, len(t.slots)/2-len(t.Locations))
		for _, slot := range old {
			if slot.entry != 0 {
				t.place(Location{Offset: slot.offset, Module: ModuleID(slot.kind >> kindFlagBits)}, slot)
			}
		}
	}
	t.Locations = append(t.Locations, l)
	t.place(l, locationSlot{l.Offset, l.kind(), uint32(len(t.Locations))})
	return LocationID(len(t.Locations) - 1)
}

func (t *LocationTable) place(l Location, slot locationSlot) {
	at := t.slotOf(l)
	for t.slots[at].entry != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	t.slots[at] = slot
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

// InternPath appends to dst the stacks that lead from a parent through each location in turn.
func (t *StackTable) InternPath(dst []StackID, parent StackID, locations []LocationID) []StackID {
	for _, location := range locations {
		switch s, next := (Stack{parent, location}), int(parent)+1; {
		case next < len(t.Stacks) && t.Stacks[next] == s:
			parent++
		case next == len(t.Stacks) && next < cap(t.Stacks):
			t.Stacks = append(t.Stacks, s)
			parent++
		default:
			parent = t.Intern(s)
		}
		dst = append(dst, parent)
	}
	return dst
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
