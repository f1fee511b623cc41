package cfi

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// GoFrame is what the Go runtime's own table says of a run of instructions.
type GoFrame struct {
	Range, Function addr.Range
	Size            int32 // bytes that the stack pointer has moved since the function's entry
	IsOutermost     bool
}

// goRow returns the row that Go's linker writes to .debug_frame, so that
// a binary without that section unwinds exactly as one with it.
func (t *Table) goRow(pc addr.ELF) (Row, bool) {
	if t == nil || t.goFrame == nil {
		return Row{}, false
	}
	frame, ok := t.goFrame(pc)
	if !ok {
		return Row{}, false
	}
	machine := arch.Of(t.machine)
	if machine == nil {
		return Row{}, false
	}
	sp, ra := int(machine.StackPointer), int(machine.ReturnColumn())
	var pushed int32 // by the call itself
	if machine.CallPushes() {
		pushed = int32(machine.WordSize)
	}
	row := Row{Range: frame.Range, Function: frame.Function, ReturnRegister: ra, IsGo: true, section: t.eh().section}
	row.CFA = CFARule{Register: sp, Offset: int64(frame.Size) + int64(pushed)}
	switch {
	case pushed > 0:
		row.Registers[ra] = Rule{AtOffset, -pushed}
	case frame.IsOutermost:
		row.Registers[ra] = Rule{Kind: Undefined}
	case frame.Size > 0:
		row.Registers[ra] = Rule{AtOffset, -frame.Size}
	default:
		row.Registers[ra] = Rule{Kind: SameValue}
	}
	return row, true
}
