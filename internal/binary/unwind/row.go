package unwind

import (
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// rowState shows the current frame to a row, and notes why a read failed.
type rowState struct {
	regs    *Registers
	stack   *stackCopy
	failure End
}

func (s *rowState) Register(number int) (uint64, bool) {
	value, ok := s.regs.Get(number)
	if !ok {
		s.failure = lacksRegister
		if number == arm64VG && s.regs.arch == arm64 {
			s.failure = NoVectorLength
		}
	}
	return value, ok
}

func (s *rowState) Memory(address uint64, size int) (uint64, bool) {
	c := wire.NewCursor(s.stack.data, s.stack.order)
	c.MoveTo(address - s.stack.start)
	value := c.Uint(size)
	if c.Failed() {
		s.failure = s.stack.whyNot(address)
	}
	return value, !c.Failed()
}

// stepByRow applies every rule of a row. It is the slow, general step.
func (w *Walker) stepByRow(s codeKey) (end End, isReturn bool) {
	row := w.rowAt(s)
	if row == nil {
		return NoUnwindInfo, false
	}
	state := &w.state
	*state = rowState{regs: &w.regs, stack: &w.stack, failure: BadFrame}
	cfa, ok := row.FrameAddress(state)
	if !ok {
		return state.failure, false
	}
	ra, ok := w.restore(row, row.ReturnRegister, cfa)
	if !ok {
		return state.failure, false
	}
	sp := cfa
	if row.Registers[w.sp].Kind > cfi.SameValue {
		if sp, ok = w.restore(row, int(w.sp), cfa); !ok {
			return state.failure, false
		}
	}

	caller := w.regs
	for number := range uint8(cfi.NumRegisters) {
		if isUnchanged(row.Registers[number]) {
			continue
		}
		if value, ok := w.restore(row, int(number), cfa); ok {
			caller.set(number, value)
			continue
		}
		if state.failure == Cut {
			if number == w.fp { // as the quick step does
				return Cut, false
			}
			w.whyLacking = Cut
		}
		caller.valid &^= bit(number)
	}
	caller.set(w.sp, sp)
	caller.set(w.pc, ra)
	if row.IsSignal {
		return w.resume(&caller), false
	}
	// Only a function that has called nothing can have no stack of its own.
	if old := w.regs.values[w.sp]; sp < old || sp == old && s.isReturn {
		return BadFrame, false
	}
	caller.valid &^= bit(w.lr)
	w.regs = caller
	return stepped, true
}

// restore returns the value that a register has in the caller.
func (w *Walker) restore(row *cfi.Row, number int, cfa uint64) (uint64, bool) {
	state, rule := &w.state, row.Registers[number]
	state.failure = BadFrame
	at := cfa + uint64(rule.Value)
	switch rule.Kind {
	case cfi.Unspecified, cfi.SameValue:
		return state.Register(number)
	case cfi.Undefined:
		return 0, false
	case cfi.InRegister:
		return state.Register(int(rule.Value))
	case cfi.IsOffset:
		return at, true
	case cfi.IsExpression:
		return row.Evaluate(rule, cfa, state)
	case cfi.AtExpression:
		var ok bool
		if at, ok = row.Evaluate(rule, cfa, state); !ok {
			return 0, false
		}
	}
	// In an epilogue gcc leaves the rules of registers that are already popped.
	// They point below the stack pointer or, in a function that realigns its
	// stack, through the restored frame pointer into the caller's frame.
	isStale := at < w.stack.start || rule.Kind == cfi.AtExpression && at >= cfa
	if isStale && !row.IsSignal && number != row.ReturnRegister {
		return state.Register(number)
	}
	return state.Memory(at, int(w.wordSize))
}
