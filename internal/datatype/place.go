package datatype

import (
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// place is what a location expression says about a variable or a piece of it.
// It computes base + offset, or with indirect, the word at base + inner, plus offset.
type place struct {
	base          placeBase
	reg           disasm.Reg
	offset, inner int64
	stride        int64 // some multiple of it is added as well
	indirect      bool
	isValue       bool  // the result is the variable's value, and not its address
	low, high     int64 // the bytes of the variable; high is 0 for all of it
}

type placeBase uint8

const (
	baseConstant placeBase = iota // with a stride, any integer
	baseRegister
	baseEntryValue // of the register
	baseFrameBase
	baseCFA
	baseAddress
	baseThread
	baseUnknown
)

// appendPlaces appends the pieces of an expression that have a form that place can hold.
func appendPlaces(places []place, expr dwarf.Expr) []place {
	if reg, ok := expr.Register(); ok { // as most are
		return append(places, place{base: baseRegister, reg: disasm.Reg(reg), isValue: true})
	}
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
		if op.Number <= 0 || op.Number > maxTypeSize {
			return places
		}
		if p, ok := m.result(); ok {
			p.low, p.high = start, start+op.Number
			places = append(places, p)
		}
		m, start = placeMachine{}, start+op.Number
	}
	if p, ok := m.result(); ok && start == 0 {
		places = append(places, p)
	}
	return places
}

// placesOf is appendPlaces with room for the usual few on the caller's stack.
func placesOf(expr dwarf.Expr) []place { return appendPlaces(make([]place, 0, 2), expr) }

// placeMachine runs an expression on symbols instead of numbers.
type placeMachine struct {
	stack  [4]place
	depth  int
	failed bool
}

func (m *placeMachine) result() (place, bool) {
	p := m.stack[0]
	return p, !m.failed && m.depth == 1 && p.base != baseConstant && p.base != baseUnknown
}

func (m *placeMachine) push(p place) {
	if m.depth == len(m.stack) {
		m.failed = true
		return
	}
	m.stack[m.depth] = p
	m.depth++
}

func (m *placeMachine) pop() place {
	if m.depth == 0 {
		m.failed = true
		return place{}
	}
	m.depth--
	return m.stack[m.depth]
}

func (m *placeMachine) run(op *dwarf.Op) {
	reg := disasm.Reg(min(op.Reg, uint64(disasm.NoReg)))
	switch op.Code {
	case dwarf.OpReg:
		m.push(place{base: baseRegister, reg: reg, isValue: true})
	case dwarf.OpBreg:
		m.push(place{base: baseRegister, reg: reg, offset: op.Number})
	case dwarf.OpFbreg:
		m.push(place{base: baseFrameBase, offset: op.Number})
	case dwarf.OpCallFrameCFA:
		m.push(place{base: baseCFA})
	case dwarf.OpAddr:
		m.push(place{base: baseAddress, offset: op.Number})
	case dwarf.OpConst:
		m.push(place{offset: op.Number})
	case dwarf.OpEntryValue:
		p := place{base: baseUnknown}
		for inner := range op.Inner.Ops {
			if inner.Code == dwarf.OpReg && inner.Reg < uint64(disasm.NoReg) {
				p = place{base: baseEntryValue, reg: disasm.Reg(inner.Reg)}
			}
		}
		m.push(p)
	case dwarf.OpPlusUconst:
		m.push(addPlaces(m.pop(), place{offset: op.Number}))
	case dwarf.OpPlus:
		m.push(addPlaces(m.pop(), m.pop()))
	case dwarf.OpMinus:
		b := scalePlace(m.pop(), -1)
		m.push(addPlaces(m.pop(), b))
	case dwarf.OpMul, dwarf.OpShl:
		by := m.pop()
		if m.failed = m.failed || by.base != baseConstant || by.stride != 0; op.Code == dwarf.OpShl {
			by.offset = 1 << (by.offset & 31)
		}
		m.push(scalePlace(m.pop(), by.offset))
	case dwarf.OpDeref:
		p := m.pop()
		if p.indirect || p.stride != 0 || p.base == baseConstant {
			p.base = baseUnknown
		}
		p.indirect, p.inner, p.offset = true, p.offset, 0
		m.push(p)
	case dwarf.OpFormTLSAddress:
		m.push(place{base: baseThread, offset: m.pop().offset})
	case dwarf.OpStackValue:
		p := m.pop()
		p.isValue = true
		m.push(p)
	default:
		m.failed = true
	}
}

func addPlaces(a, b place) place {
	if a.base == baseConstant {
		a, b = b, a
	}
	if b.base != baseConstant {
		return place{base: baseUnknown}
	}
	a.offset, a.stride = a.offset+b.offset, gcd(a.stride, b.stride)
	return a
}

func scalePlace(p place, factor int64) place {
	if p.base != baseConstant {
		return place{stride: gcd(0, factor)}
	}
	return place{offset: p.offset * factor, stride: gcd(0, p.stride*factor)}
}

// gcd is never negative.
func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a, 0)
}

// modulo is never negative, for a positive n.
func modulo(a, n int64) int64 { return (a%n + n) % n }
