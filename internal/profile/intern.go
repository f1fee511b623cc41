package profile

// The tables below are open-addressed and hold ids only. They are several times
// faster than Go maps, and loading spends most of its time in them.

const (
	initialSlotBits = 10
	goldenRatio     = 0x9e3779b97f4a7c15
)

// LocationTable gives equal locations one id. The zero value is empty.
type LocationTable struct {
	Locations []Location
	slots     []uint32 // id + 1, or 0 if free
	shift     uint
}

func (t *LocationTable) slotOf(l Location) uint64 {
	return ((uint64(l.Offset) ^ uint64(l.Module)<<40) * goldenRatio) >> (t.shift & 63)
}

// Intern returns the id of a location, adding it if it is new.
func (t *LocationTable) Intern(l Location) LocationID {
	if 2*len(t.Locations) >= len(t.slots) {
		t.grow()
	}
	mask := uint64(len(t.slots) - 1)
	for slot := t.slotOf(l); ; slot = (slot + 1) & mask {
		if entry := t.slots[slot]; entry == 0 {
			t.Locations = append(t.Locations, l)
			t.slots[slot] = uint32(len(t.Locations))
			return LocationID(len(t.Locations) - 1)
		} else if t.Locations[entry-1] == l {
			return LocationID(entry - 1)
		}
	}
}

func (t *LocationTable) grow() {
	t.slots, t.shift = doubled(t.shift)
	for id, l := range t.Locations {
		place(t.slots, t.slotOf(l), uint32(id+1))
	}
}

// StackTable gives equal stacks one id. The zero value is empty.
type StackTable struct {
	Stacks []Stack // starts with the entry of NoStack once anything is interned
	slots  []uint32
	shift  uint
}

func (t *StackTable) slotOf(s Stack) uint64 {
	key := (uint64(s.Parent)<<32 | uint64(s.Location)) * goldenRatio
	return ((key ^ key>>32) * goldenRatio) >> (t.shift & 63)
}

// Intern returns the id of a stack, adding it if it is new.
func (t *StackTable) Intern(s Stack) StackID {
	if 2*len(t.Stacks) >= len(t.slots) {
		t.grow()
	}
	mask := uint64(len(t.slots) - 1)
	for slot := t.slotOf(s); ; slot = (slot + 1) & mask {
		if id := t.slots[slot]; id == 0 {
			t.slots[slot] = uint32(len(t.Stacks))
			t.Stacks = append(t.Stacks, s)
			return StackID(len(t.Stacks) - 1)
		} else if t.Stacks[id] == s {
			return StackID(id)
		}
	}
}

func (t *StackTable) grow() {
	t.slots, t.shift = doubled(t.shift)
	// Growing in step with the slots spares append's many small copies.
	t.Stacks = append(make([]Stack, 0, len(t.slots)/2), t.Stacks...)
	if len(t.Stacks) == 0 {
		t.Stacks = append(t.Stacks, Stack{})
	}
	for id := 1; id < len(t.Stacks); id++ {
		place(t.slots, t.slotOf(t.Stacks[id]), uint32(id))
	}
}

// doubled returns an empty table twice the size of one whose hashes were shifted by shift.
func doubled(shift uint) ([]uint32, uint) {
	if shift == 0 {
		shift = 64 - initialSlotBits + 1
	}
	return make([]uint32, 1<<(64-shift+1)), shift - 1
}

func place(slots []uint32, slot uint64, entry uint32) {
	for slots[slot] != 0 {
		slot = (slot + 1) & uint64(len(slots)-1)
	}
	slots[slot] = entry
}
