package cfi

import "github.com/hotlens/hotlens/internal/base/wire"

// State is the frame that rules are applied to.
type State interface {
	// Register returns the value of a register, by DWARF number.
	Register(number int) (uint64, bool)
	// Memory returns the unsigned integer of size bytes, from 1 to 8, at an address.
	Memory(address uint64, size int) (uint64, bool)
}

// FrameAddress computes the canonical frame address.
func (r *Row) FrameAddress(state State) (uint64, bool) {
	e := r.evaluator(state)
	if r.CFA.IsExpression {
		return e.run(r.expression(r.CFA.expression))
	}
	base, ok := state.Register(r.CFA.Register)
	return (base + uint64(r.CFA.Offset)) & allOnes(e.size), ok
}

// Evaluate runs the expression of an AtExpression or IsExpression rule of this row.
func (r *Row) Evaluate(rule Rule, cfa uint64, state State) (uint64, bool) {
	e := r.evaluator(state)
	e.push(cfa)
	return e.run(r.expression(rule.Value))
}

func (r *Row) evaluator(state State) evaluator {
	return evaluator{state: state, size: r.section.addressSize}
}

func (r *Row) expression(position int32) wire.Cursor {
	c := wire.NewCursor(r.section.data, r.section.order)
	c.MoveTo(uint64(position))
	return wire.NewCursor(c.Bytes(c.ULEB()), r.section.order)
}

// The DW_OP opcodes that call frame information may use. DW_OP_addr is not
// among them: it needs the load address, and points outside the stack.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opOver       = 0x14
	opPick       = 0x15
	opSwap       = 0x16
	opRot        = 0x17
	opAbs        = 0x19
	opAnd        = 0x1a
	opDiv        = 0x1b
	opMinus      = 0x1c
	opMod        = 0x1d
	opMul        = 0x1e
	opNeg        = 0x1f
	opNot        = 0x20
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opShra       = 0x26
	opXor        = 0x27
	opBra        = 0x28
	opEq         = 0x29
	opGe         = 0x2a
	opGt         = 0x2b
	opLe         = 0x2c
	opLt         = 0x2d
	opNe         = 0x2e
	opSkip       = 0x2f
	opLit0       = 0x30
	opLit31      = 0x4f
	opReg0       = 0x50
	opReg31      = 0x6f
	opBreg0      = 0x70
	opBreg31     = 0x8f
	opRegx       = 0x90
	opBregx      = 0x92
	opDerefSize  = 0x94
	opNop        = 0x96
)

// Limits on an expression. Real ones take about ten steps and three slots.
const (
	maxSteps      = 256
	maxStackDepth = 16
)

// evaluator is the DWARF stack machine. Its first failure sticks.
type evaluator struct {
	state  State
	size   int // of a value, in bytes
	stack  [maxStackDepth]uint64
	depth  int
	failed bool
}

func (e *evaluator) run(c wire.Cursor) (uint64, bool) {
	for steps := 0; c.Remaining() > 0 && !e.failed; steps++ {
		if steps == maxSteps {
			return 0, false
		}
		e.step(&c)
	}
	result := e.pop()
	return result, !e.failed && !c.Failed()
}

func (e *evaluator) step(c *wire.Cursor) {
	switch op := c.U8(); {
	case op >= opLit0 && op <= opLit31:
		e.push(uint64(op - opLit0))
	case op >= opReg0 && op <= opReg31:
		e.push(e.require(e.state.Register(int(op - opReg0))))
	case op >= opBreg0 && op <= opBreg31:
		e.push(e.require(e.state.Register(int(op-opBreg0))) + uint64(c.SLEB()))
	case op >= opConst1u && op <= opConst8s: // pairs of unsigned and signed, by size
		size := 1 << ((op - opConst1u) / 2)
		value := c.Uint(size)
		if op&1 != 0 {
			value = uint64(signExtend(value, size))
		}
		e.push(value)
	default:
		e.stepSingle(c, op)
	}
}

// stepSingle runs an opcode that is not one of a numbered family.
func (e *evaluator) stepSingle(c *wire.Cursor, op uint8) {
	switch op {
	case opNop:
	case opConstu:
		e.push(c.ULEB())
	case opConsts:
		e.push(uint64(c.SLEB()))
	case opRegx:
		e.push(e.require(e.state.Register(registerNumber(c))))
	case opBregx:
		e.push(e.require(e.state.Register(registerNumber(c))) + uint64(c.SLEB()))
	case opDeref:
		e.load(e.size)
	case opDerefSize:
		e.load(int(c.U8()))
	case opDup:
		e.pick(0)
	case opOver:
		e.pick(1)
	case opPick:
		e.pick(int(c.U8()))
	case opDrop:
		e.pop()
	case opSwap:
		top, second := e.pop(), e.pop()
		e.push(top)
		e.push(second)
	case opRot:
		top, second, third := e.pop(), e.pop(), e.pop()
		e.push(top)
		e.push(third)
		e.push(second)
	case opAbs:
		value := signExtend(e.pop(), e.size)
		e.push(uint64(max(value, -value)))
	case opNeg:
		e.push(-e.pop())
	case opNot:
		e.push(^e.pop())
	case opPlusUconst:
		e.push(e.pop() + c.ULEB())
	case opSkip, opBra:
		distance := int(int16(c.U16()))
		if op == opSkip || e.pop() != 0 {
			c.MoveTo(uint64(c.Offset() + distance))
		}
	default:
		right, left := e.pop(), e.pop()
		e.push(e.binary(op, left, right))
	}
}

func (e *evaluator) binary(op uint8, left, right uint64) uint64 {
	signedLeft, signedRight := signExtend(left, e.size), signExtend(right, e.size)
	switch op {
	case opAnd:
		return left & right
	case opOr:
		return left | right
	case opXor:
		return left ^ right
	case opPlus:
		return left + right
	case opMinus:
		return left - right
	case opMul:
		return left * right
	case opDiv:
		if right != 0 {
			return uint64(signedLeft / signedRight)
		}
	case opMod:
		if right != 0 {
			return left % right
		}
	case opShl:
		return left << right
	case opShr:
		return left >> right
	case opShra:
		return uint64(signedLeft >> right)
	case opEq:
		return truth(left == right)
	case opNe:
		return truth(left != right)
	case opGe:
		return truth(signedLeft >= signedRight)
	case opGt:
		return truth(signedLeft > signedRight)
	case opLe:
		return truth(signedLeft <= signedRight)
	case opLt:
		return truth(signedLeft < signedRight)
	}
	e.failed = true
	return 0
}

func (e *evaluator) require(value uint64, ok bool) uint64 {
	e.failed = e.failed || !ok
	return value
}

func (e *evaluator) push(value uint64) {
	if e.depth == maxStackDepth {
		e.failed = true
		return
	}
	e.stack[e.depth] = value & allOnes(e.size)
	e.depth++
}

func (e *evaluator) pop() uint64 {
	if e.depth == 0 {
		e.failed = true
		return 0
	}
	e.depth--
	return e.stack[e.depth]
}

func (e *evaluator) pick(index int) {
	if index >= e.depth {
		e.failed = true
		return
	}
	e.push(e.stack[e.depth-1-index])
}

func (e *evaluator) load(size int) {
	address := e.pop()
	if e.failed || size < 1 || size > 8 {
		e.failed = true
		return
	}
	e.push(e.require(e.state.Memory(address, size)))
}

func signExtend(value uint64, size int) int64 {
	if size < 1 || size >= 8 {
		return int64(value)
	}
	shift := 64 - 8*size
	return int64(value<<shift) >> shift
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
