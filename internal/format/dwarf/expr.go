package dwarf

import "github.com/hotlens/hotlens/internal/base/wire"

// Opcode is a DW_OP value.
type Opcode uint8

// The operations that callers look for. Ops gives families one code: every
// constant is OpConst, every register OpReg, every register plus offset OpBreg,
// and GNU's and indexed operations have the code of their plain equivalent.
const (
	OpInvalid        Opcode = 0x00 // unknown or cut short; nothing follows it
	OpAddr           Opcode = 0x03
	OpDeref          Opcode = 0x06
	OpConst          Opcode = 0x11
	OpMinus          Opcode = 0x1c
	OpMul            Opcode = 0x1e
	OpPlus           Opcode = 0x22
	OpPlusUconst     Opcode = 0x23
	OpShl            Opcode = 0x24
	OpReg            Opcode = 0x90
	OpFbreg          Opcode = 0x91
	OpBreg           Opcode = 0x92
	OpPiece          Opcode = 0x93
	OpFormTLSAddress Opcode = 0x9b
	OpCallFrameCFA   Opcode = 0x9c
	OpBitPiece       Opcode = 0x9d
	OpStackValue     Opcode = 0x9f
	OpEntryValue     Opcode = 0xa3
)

const opLit0, opReg0 = 0x30, 0x50

// Expr is a DWARF expression.
type Expr struct {
	unit *Unit
	code []byte
}

// Op is one operation of an expression.
type Op struct {
	Code   Opcode
	Reg    uint64 // DWARF register number of OpReg and OpBreg
	Number int64  // the constant, address, offset or size
	Inner  Expr   // of OpEntryValue
}

// Register returns the register if that is all the expression names, in the short form.
func (e Expr) Register() (number uint8, ok bool) {
	if len(e.code) != 1 {
		return 0, false
	}
	return e.code[0] - opReg0, e.code[0]-opReg0 < 32
}

// EntryRegister is Register for an expression that says only: the value which that register had when the function was entered.
func (e Expr) EntryRegister() (number uint8, ok bool) {
	if len(e.code) != 4 || Opcode(e.code[0]) != OpEntryValue || e.code[1] != 1 || Opcode(e.code[3]) != OpStackValue {
		return 0, false
	}
	return Expr{e.unit, e.code[2:3]}.Register()
}

// IsLiteral reports whether an expression says only that a variable is a small constant.
func (e Expr) IsLiteral() bool {
	return len(e.code) == 2 && e.code[0]-opLit0 < 32 && Opcode(e.code[1]) == OpStackValue
}

// Ops yields the operations of the expression.
func (e Expr) Ops(yield func(Op) bool) {
	if len(e.code) == 0 {
		return
	}
	c := wire.NewCursor(e.code, e.unit.order)
	for c.Remaining() > 0 {
		op := e.unit.readOp(&c)
		if c.Failed() {
			op = Op{}
		}
		if !yield(op) {
			return
		}
	}
}

func (u *Unit) readOp(c *wire.Cursor) Op {
	code := Opcode(c.U8())
	switch {
	case code >= opLit0 && code <= 0x4f: // lit0 to lit31
		return Op{Code: OpConst, Number: int64(code - opLit0)}
	case code >= opReg0 && code <= 0x6f: // reg0 to reg31
		return Op{Code: OpReg, Reg: uint64(code - opReg0)}
	case code >= 0x70 && code <= 0x8f: // breg0 to breg31
		return Op{Code: OpBreg, Reg: uint64(code - 0x70), Number: c.SLEB()}
	case code >= 0x08 && code <= 0x0f: // const1u, const1s to const8s
		size := 1 << ((code - 0x08) / 2)
		number := int64(c.Uint(size))
		if unused := 64 - 8*size; code&1 != 0 {
			number = number << unused >> unused
		}
		return Op{Code: OpConst, Number: number}
	}
	op := Op{Code: code}
	switch code {
	case OpAddr:
		op.Number = int64(c.Uint(int(u.addressSize)))
	case 0xa1, 0xfb: // addrx, GNU_addr_index
		op.Code, op.Number = OpAddr, int64(u.indexedAddress(c.ULEB()))
	case 0xa2, 0xfc: // constx, GNU_const_index
		op.Code, op.Number = OpConst, int64(u.indexedAddress(c.ULEB()))
	case 0x10: // constu
		op.Code, op.Number = OpConst, int64(c.ULEB())
	case OpConst, OpFbreg:
		op.Number = c.SLEB()
	case OpPlusUconst, OpPiece:
		op.Number = int64(c.ULEB())
	case OpReg:
		op.Reg = c.ULEB()
	case OpBreg:
		op.Reg, op.Number = c.ULEB(), c.SLEB()
	case OpBitPiece:
		op.Number = int64(c.ULEB())
		c.ULEB()
	case OpEntryValue, 0xf3: // GNU_entry_value
		op.Code, op.Inner = OpEntryValue, Expr{u, c.Bytes(c.ULEB())}
	case 0xe0: // GNU_push_tls_address
		op.Code = OpFormTLSAddress
	default:
		u.skipOperands(c, code)
	}
	return op
}

// skipOperands passes over the operands of an operation that no caller interprets.
func (u *Unit) skipOperands(c *wire.Cursor, code Opcode) {
	switch code {
	case 0x15, 0x94, 0x95: // pick, deref_size, xderef_size
		c.Skip(1)
	case 0x28, 0x2f, 0x98: // bra, skip, call2
		c.Skip(2)
	case 0x99, 0xfa: // call4, GNU_parameter_ref
		c.Skip(4)
	case 0x9a, 0xfd: // call_ref, GNU_variable_value
		c.Skip(uint64(u.offsetSize))
	case 0x9e: // implicit_value
		c.Skip(c.ULEB())
	case 0xa0, 0xf2: // implicit_pointer
		c.Skip(uint64(u.sizeOf(formRefAddr)))
		c.SLEB()
	case 0xa4, 0xf4: // const_type
		c.ULEB()
		c.Skip(uint64(c.U8()))
	case 0xa5, 0xf5: // regval_type
		c.ULEB()
		c.ULEB()
	case 0xa6, 0xa7, 0xf6: // deref_type, xderef_type
		c.Skip(1)
		c.ULEB()
	case 0xa8, 0xa9, 0xf7, 0xf9: // convert, reinterpret
		c.ULEB()
	case OpDeref, 0x96, 0x97, OpFormTLSAddress, OpCallFrameCFA, OpStackValue, 0xf0: // also nop, push_object_address, GNU_uninit
	default:
		if code < 0x12 || code > 0x2e { // Between them lie stack and arithmetic operations.
			c.Fail(nil)
		}
	}
}
