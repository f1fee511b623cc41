package loop

import "github.com/hotlens/hotlens/internal/machine/disasm"

// A location holds a value from one instruction to another. It is a register by its
// Slot, the condition flags, or a cell: memory at an address that the loop never changes.
const (
	flagsLocation = disasm.RegSlots
	firstCell     = flagsLocation + 1
	// maxCells bounds the state that each block copies. Beyond it, a variable in memory is taken for unknown.
	maxCells = 128
)

// cellAddress is a memory operand without the size and kind of the access.
type cellAddress struct {
	disp        int64
	base, index disasm.Reg
	scale       uint8
	segment     disasm.Segment
}

// cells are the places in memory that a loop uses as variables: it stores to them, always at the same
// address. Unoptimised code keeps its counters there, and optimised code what does not fit in registers.
type cells struct {
	locations map[cellAddress]int
	overflows bool
}

func addressOf(m *disasm.Mem) cellAddress {
	return cellAddress{m.Disp, m.Base, m.Index, m.Scale, m.Segment}
}

// clobbers returns the registers that an instruction, or the function that it calls, may write.
func (f *Function) clobbers(inst int) disasm.RegSet {
	in := &f.Graph.Insts[inst]
	if in.Flow == disasm.FlowCall {
		return in.Writes | f.abi.CallerSaved
	}
	return in.Writes
}

func (f *Function) written(body []int32) disasm.RegSet {
	var written disasm.RegSet
	for _, v := range body {
		for i, end := f.span(v); i < end; i++ {
			written |= f.clobbers(i)
		}
	}
	return written
}

func (f *Function) findCells(body []int32) cells {
	c, written := cells{locations: map[cellAddress]int{}}, f.written(body)
	for _, v := range body {
		for i, end := f.span(v); i < end; i++ {
			m := &f.Graph.Insts[i].Mem
			if !m.Is(disasm.MemWrite) || written&(m.Base.Set()|m.Index.Set()) != 0 {
				continue
			}
			if _, known := c.locations[addressOf(m)]; known {
				continue
			}
			if len(c.locations) == maxCells {
				c.overflows = true
				return c
			}
			c.locations[addressOf(m)] = firstCell + len(c.locations)
		}
	}
	return c
}

// at returns the location of the cell that an operand names.
func (c cells) at(m *disasm.Mem) (int, bool) {
	if !m.Present() {
		return 0, false
	}
	location, ok := c.locations[addressOf(m)]
	return location, ok
}

// count returns the number of locations, registers included.
func (c cells) count() int { return firstCell + len(c.locations) }

// movesBase reports whether an access also steps its base register, as arm64's ldr x0, [x1], #8 does.
func movesBase(m *disasm.Mem) bool { return m.Is(disasm.MemPreIndex | disasm.MemPostIndex) }
