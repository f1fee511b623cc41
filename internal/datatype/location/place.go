// Package location reduces a DWARF location expression to a base and an offset, without running the program.
package location

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Place is what a location expression says about a variable or a piece of it.
// It computes base + offset, or with indirect, the word at base + inner, plus offset.
type Place struct {
	Base          Base
	Reg           disasm.Reg
	Offset, Inner int64
	Stride        int64 // some multiple of it is added as well
	Indirect      bool
	IsValue       bool  // the result is the variable's value, and not its address
	Low, High     int64 // the bytes of the variable; high is 0 for all of it
}

// Base is what a place counts from.
type Base uint8

// The bases.
const (
	BaseConstant Base = iota // with a stride, any integer
	BaseRegister
	BaseEntryValue // of the register
	BaseFrameBase
	BaseCFA
	BaseAddress
	BaseThread
	BaseUnknown
)

// AppendPlaces appends the pieces of an expression that have a form that Place can hold.
func AppendPlaces(places []Place, expr dwarf.Expr) []Place {
	if reg, ok := expr.Register(); ok { // as most are
		return append(places, Place{Base: BaseRegister, Reg: disasm.Reg(reg), IsValue: true})
	}
	if reg, ok := expr.EntryRegister(); ok { // as most others are
		return append(places, Place{Base: BaseEntryValue, Reg: disasm.Reg(reg), IsValue: true})
	}
	if expr.IsLiteral() {
		return places
	}
	return appendComputed(places, expr)
}

func appendComputed(places []Place, expr dwarf.Expr) []Place {
	var m placeMachine
	var start int64
	for op := range expr.Ops {
		if op.Code != dwarf.OpPiece && op.Code != dwarf.OpBitPiece {
			m.run(&op)
			continue
		}
		if op.Code == dwarf.OpBitPiece {
			if op.Number%8 != 0 {
				return places
			}
			op.Number /= 8
		}
		if op.Number <= 0 || op.Number > datatype.MaxTypeSize {
			return places
		}
		if p, ok := m.result(); ok {
			p.Low, p.High = start, start+op.Number
			places = append(places, p)
		}
		m, start = placeMachine{}, start+op.Number
	}
	if p, ok := m.result(); ok && start == 0 {
		places = append(places, p)
	}
	return places
}

// PlacesOf returns the pieces of an expression that have a form that Place can hold.
// It is inlined, so the usual few stay on the caller's stack.
func PlacesOf(expr dwarf.Expr) []Place { return AppendPlaces(make([]Place, 0, 2), expr) }

// placeMachine runs an expression on symbols instead of numbers.
type placeMachine struct {
	stack  [4]Place
	depth  int
	failed bool
}

func (m *placeMachine) result() (Place, bool) {
	p := m.stack[0]
	return p, !m.failed && m.depth == 1 && p.Base != BaseConstant && p.Base != BaseUnknown
}

func (m *placeMachine) push(p Place) {
	if m.depth == len(m.stack) {
		m.failed = true
		return
	}
	m.stack[m.depth] = p
	m.depth++
}

func (m *placeMachine) pop() Place {
	if m.depth == 0 {
		m.failed = true
		return Place{}
	}
	m.depth--
	return m.stack[m.depth]
}

func (m *placeMachine) run(op *dwarf.Op) {
	reg := disasm.Reg(min(op.Reg, uint64(disasm.NoReg)))
	switch op.Code {
	case dwarf.OpReg:
		m.push(Place{Base: BaseRegister, Reg: reg, IsValue: true})
	case dwarf.OpBreg:
		m.push(Place{Base: BaseRegister, Reg: reg, Offset: op.Number})
	case dwarf.OpFbreg:
		m.push(Place{Base: BaseFrameBase, Offset: op.Number})
	case dwarf.OpCallFrameCFA:
		m.push(Place{Base: BaseCFA})
	case dwarf.OpAddr:
		m.push(Place{Base: BaseAddress, Offset: op.Number})
	case dwarf.OpConst:
		m.push(Place{Offset: op.Number})
	case dwarf.OpEntryValue:
		p := Place{Base: BaseUnknown}
		for inner := range op.Inner.Ops {
			if inner.Code == dwarf.OpReg && inner.Reg < uint64(disasm.NoReg) {
				p = Place{Base: BaseEntryValue, Reg: disasm.Reg(inner.Reg)}
			}
		}
		m.push(p)
	case dwarf.OpPlusUconst:
		m.push(addPlaces(m.pop(), Place{Offset: op.Number}))
	case dwarf.OpPlus:
		m.push(addPlaces(m.pop(), m.pop()))
	case dwarf.OpMinus:
		b := scalePlace(m.pop(), -1)
		m.push(addPlaces(m.pop(), b))
	case dwarf.OpMul, dwarf.OpShl:
		by := m.pop()
		m.failed = m.failed || by.Base != BaseConstant || by.Stride != 0
		if op.Code == dwarf.OpShl {
			by.Offset = 1 << (by.Offset & 31)
		}
		m.push(scalePlace(m.pop(), by.Offset))
	case dwarf.OpDeref:
		p := m.pop()
		if p.Indirect || p.Stride != 0 || p.Base == BaseConstant {
			p.Base = BaseUnknown
		}
		p.Indirect, p.Inner, p.Offset = true, p.Offset, 0
		m.push(p)
	case dwarf.OpFormTLSAddress:
		m.push(Place{Base: BaseThread, Offset: m.pop().Offset})
	case dwarf.OpStackValue:
		p := m.pop()
		p.IsValue = true
		m.push(p)
	default:
		m.failed = true
	}
}

func addPlaces(a, b Place) Place {
	if a.Base == BaseConstant {
		a, b = b, a
	}
	if b.Base != BaseConstant {
		return Place{Base: BaseUnknown}
	}
	a.Offset, a.Stride = a.Offset+b.Offset, arith.GCD(a.Stride, b.Stride)
	return a
}

func scalePlace(p Place, factor int64) Place {
	if p.Base != BaseConstant {
		return Place{Stride: arith.GCD(0, factor)}
	}
	return Place{Offset: p.Offset * factor, Stride: arith.GCD(0, p.Stride*factor)}
}

// MoveBy adds to the offset from the base.
func (p *Place) MoveBy(n int64) {
	if p.Indirect {
		p.Inner += n
	} else {
		p.Offset += n
	}
}

// RebaseOnCFA restates a place that is based on the stack or frame pointer.
func (p *Place) RebaseOnCFA(frameOffset int64, inFrame bool) {
	if inFrame && p.Base == BaseRegister {
		p.Base = BaseCFA
		p.MoveBy(frameOffset)
	}
}
