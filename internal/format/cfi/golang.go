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
	var row Row
	frame, ok := t.goFrame(pc)
	ok = ok && t.setGoRow(&row, frame)
	return row, ok
}

func (t *Table) eachGoRow(pc addr.ELF, visit func(*Row)) {
	if t == nil || t.eachGoFrame == nil {
		return
	}
	var row Row
	t.eachGoFrame(pc, func(frame GoFrame) {
		if t.setGoRow(&row, frame) {
			visit(&row)
		}
	})
}

// setGoRow sets all that differs between the rows of Go code. It fails for an unknown architecture.
func (t *Table) setGoRow(row *Row, frame GoFrame) bool {
	machine := arch.Of(t.machine)
	if machine == nil {
		return false
	}
	var pushed int32 // by the call itself
	if machine.CallPushes() {
		pushed = int32(machine.WordSize)
	}
	row.Range, row.Function = frame.Range, frame.Function
	row.IsGo = true
	row.section = t.eh().section
	row.ReturnRegister = int(machine.ReturnColumn())
	row.CFA = CFARule{Register: int(machine.StackPointer), Offset: int64(frame.Size) + int64(pushed)}
	switch ra := &row.Registers[row.ReturnRegister]; {
	case pushed > 0:
		*ra = Rule{AtOffset, -pushed}
	case frame.IsOutermost:
		*ra = Rule{Kind: Undefined}
	case frame.Size > 0:
		*ra = Rule{AtOffset, -frame.Size}
	default:
		*ra = Rule{Kind: SameValue}
	}
	return true
}
