package cfi

import (
	"debug/elf"
	"math"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// The DW_CFA opcodes. The first three hold an operand in their low six bits.
const (
	cfaAdvanceLoc  = 0x40
	cfaOffset      = 0x80
	cfaRestore     = 0xc0
	cfaOperandMask = 0x3f

	cfaNop                    = 0x00
	cfaSetLoc                 = 0x01
	cfaAdvanceLoc1            = 0x02
	cfaAdvanceLoc2            = 0x03
	cfaAdvanceLoc4            = 0x04
	cfaOffsetExtended         = 0x05
	cfaRestoreExtended        = 0x06
	cfaUndefined              = 0x07
	cfaSameValue              = 0x08
	cfaRegister               = 0x09
	cfaRememberState          = 0x0a
	cfaRestoreState           = 0x0b
	cfaDefCFA                 = 0x0c
	cfaDefCFARegister         = 0x0d
	cfaDefCFAOffset           = 0x0e
	cfaDefCFAExpression       = 0x0f
	cfaExpression             = 0x10
	cfaOffsetExtendedSF       = 0x11
	cfaDefCFASF               = 0x12
	cfaDefCFAOffsetSF         = 0x13
	cfaValOffset              = 0x14
	cfaValOffsetSF            = 0x15
	cfaValExpression          = 0x16
	cfaAdvanceLoc8            = 0x1d
	cfaNegateRAStateWithPC    = 0x2c
	cfaNegateRAState          = 0x2d // on SPARC, window_save
	cfaArgsSize               = 0x2e
	cfaNegativeOffsetExtended = 0x2f
)

// maxRemembered bounds remember_state. Compilers nest it one deep.
const maxRemembered = 256

type rememberedState struct {
	cfa       CFARule
	registers [NumRegisters]Rule
}

// program runs the instructions of one FDE, a row at a time.
type program struct {
	fde
	row     Row
	initial [NumRegisters]Rule
	hasCFA  bool

	depth  int
	first  rememberedState // apart from the rest, so that the usual case does not allocate
	deeper []rememberedState
}

func (p *program) start(f fde) {
	p.fde = f
	p.row = Row{
		Range:          addr.Range{Start: f.Start, End: f.Start},
		Function:       f.Range,
		ReturnRegister: f.returnRegister,
		IsSignal:       f.isSignal,
		IsGo:           f.isGo,
		section:        f.section,
	}
	for p.instructions.Remaining() > 0 {
		p.execute(&p.instructions, f.Start)
	}
	if p.instructions.Failed() || f.returnRegister >= NumRegisters {
		p.body.Fail(errMalformed)
	}
	p.initial = p.row.Registers
}

// next moves to the next row, and reports whether there is one.
func (p *program) next() bool {
	from := p.row.Range.End
	if from >= p.End {
		return false
	}
	to := from
	for to == from && p.body.Remaining() > 0 {
		to = p.execute(&p.body, from)
	}
	if p.body.Failed() || to < from || !p.hasCFA {
		return false
	}
	if to == from || to > p.End {
		to = p.End
	}
	p.row.Range = addr.Range{Start: from, End: to}
	return true
}

// execute runs one instruction at a code location, and returns the new location.
func (p *program) execute(c *wire.Cursor, at addr.ELF) addr.ELF {
	op := c.U8()
	operand := uint64(op & cfaOperandMask)
	if op > cfaOperandMask {
		op &^= cfaOperandMask
	}
	switch op {
	case cfaNop:
	case cfaArgsSize:
		c.ULEB()
	case cfaSetLoc:
		return p.pointers.address(c)
	case cfaAdvanceLoc:
		return at + addr.ELF(operand*p.codeAlignment)
	case cfaAdvanceLoc1, cfaAdvanceLoc2, cfaAdvanceLoc4:
		return at + addr.ELF(c.Uint(1<<(op-cfaAdvanceLoc1))*p.codeAlignment)
	case cfaAdvanceLoc8:
		return at + addr.ELF(c.U64()*p.codeAlignment)

	case cfaOffset:
		p.set(c, operand, AtOffset, p.unsignedOffset(c))
	case cfaOffsetExtended:
		p.set(c, c.ULEB(), AtOffset, p.unsignedOffset(c))
	case cfaOffsetExtendedSF:
		p.set(c, c.ULEB(), AtOffset, p.signedOffset(c))
	case cfaNegativeOffsetExtended:
		p.set(c, c.ULEB(), AtOffset, -p.unsignedOffset(c))
	case cfaValOffset:
		p.set(c, c.ULEB(), IsOffset, p.unsignedOffset(c))
	case cfaValOffsetSF:
		p.set(c, c.ULEB(), IsOffset, p.signedOffset(c))
	case cfaUndefined:
		p.set(c, c.ULEB(), Undefined, 0)
	case cfaSameValue:
		p.set(c, c.ULEB(), SameValue, 0)
	case cfaRegister:
		p.set(c, c.ULEB(), InRegister, int64(registerNumber(c)))
	case cfaExpression:
		p.set(c, c.ULEB(), AtExpression, int64(skipExpression(c)))
	case cfaValExpression:
		p.set(c, c.ULEB(), IsExpression, int64(skipExpression(c)))
	case cfaRestore:
		p.restore(operand)
	case cfaRestoreExtended:
		p.restore(c.ULEB())

	case cfaDefCFA:
		p.defineCFA(CFARule{Register: registerNumber(c), Offset: int64(c.ULEB())})
	case cfaDefCFASF:
		p.defineCFA(CFARule{Register: registerNumber(c), Offset: p.signedOffset(c)})
	case cfaDefCFARegister:
		p.defineCFA(CFARule{Register: registerNumber(c), Offset: p.row.CFA.Offset})
	case cfaDefCFAOffset:
		p.row.CFA.Offset = int64(c.ULEB())
	case cfaDefCFAOffsetSF:
		p.row.CFA.Offset = p.signedOffset(c)
	case cfaDefCFAExpression:
		// The offset stays: hand-written assembly returns to it with def_cfa_register.
		p.row.CFA.IsExpression = true
		p.row.CFA.expression = skipExpression(c)
		p.hasCFA = true

	case cfaRememberState:
		p.remember(c)
	case cfaRestoreState:
		p.recall(c)
	case cfaNegateRAState, cfaNegateRAStateWithPC: // the walk strips any return address, signed or not
		if p.section.machine != elf.EM_AARCH64 {
			c.Fail(errMalformed)
		}
	default:
		c.Fail(errMalformed)
	}
	return at
}

func (p *program) defineCFA(rule CFARule) {
	p.row.CFA = rule
	p.hasCFA = true
}

func (p *program) unsignedOffset(c *wire.Cursor) int64 { return int64(c.ULEB()) * p.dataAlignment }

func (p *program) signedOffset(c *wire.Cursor) int64 { return c.SLEB() * p.dataAlignment }

func registerNumber(c *wire.Cursor) int { return int(min(c.ULEB(), math.MaxInt16)) }

// skipExpression passes over an expression and returns where its length is.
func skipExpression(c *wire.Cursor) int32 {
	position := int32(c.Offset())
	c.Skip(c.ULEB())
	return position
}

func (p *program) set(c *wire.Cursor, register uint64, kind RuleKind, value int64) {
	switch {
	case register >= NumRegisters:
	case value != int64(int32(value)):
		c.Fail(errMalformed)
	default:
		p.row.Registers[register] = Rule{kind, int32(value)}
	}
}

func (p *program) restore(register uint64) {
	if register < NumRegisters {
		p.row.Registers[register] = p.initial[register]
	}
}

// remember saves the CFA rule too. The standard speaks only of registers, but
// every compiler relies on it.
func (p *program) remember(c *wire.Cursor) {
	state := rememberedState{p.row.CFA, p.row.Registers}
	switch p.depth {
	case 0:
		p.first = state
	case maxRemembered:
		c.Fail(errMalformed)
		return
	default:
		p.deeper = append(p.deeper[:p.depth-1], state)
	}
	p.depth++
}

func (p *program) recall(c *wire.Cursor) {
	if p.depth == 0 {
		c.Fail(errMalformed)
		return
	}
	state := &p.first
	p.depth--
	if p.depth > 0 {
		state = &p.deeper[p.depth-1]
	}
	p.row.CFA, p.row.Registers = state.cfa, state.registers
}
