package arch

// Reg is a DWARF register number.
type Reg uint8

// NoReg marks an absent register.
const NoReg Reg = 0xff

// RegSlots is the number of values that Reg.Slot takes for real registers.
const RegSlots = 64

// Slot numbers the general and vector registers of an architecture densely.
// Numbers below 33 are unchanged; NoReg gives a slot beyond RegSlots.
func (r Reg) Slot() int {
	if r >= 64 {
		return int(r) - 32
	}
	return int(r)
}

// RegSet is a set of registers, with one bit for each Reg.Slot.
type RegSet uint64

// AllRegs holds every register.
const AllRegs = ^RegSet(0)

// Set returns the set that holds only r, which is empty for NoReg.
func (r Reg) Set() RegSet { return 1 << uint(r.Slot()) }

// Has reports whether r is in the set.
func (s RegSet) Has(r Reg) bool { return s&r.Set() != 0 }

// SetOf returns the set of some registers.
func SetOf(regs []Reg) RegSet {
	var set RegSet
	for _, r := range regs {
		set |= r.Set()
	}
	return set
}
