package x86

type operandKind uint8

const (
	noOperand operandKind = iota
	general
	highByte // ah, ch, dh, bh
	vector
	mmx
	maskRegister
	stackTop
	stackRegister
	segmentRegister
	controlRegister
	debugRegister
	port
	inMemory
	atRegister // the implicit operand of a string instruction
	immediate
	one
	relative
)

type operand struct {
	kind operandKind
	size uint8 // bytes
	n    uint8 // the register's number in the instruction, or an index into decoded.imm
}

// Values of memory.base and memory.index that are not registers.
const (
	none       = -1
	ripBase    = -2
	emptyIndex = -3 // a SIB byte that was not needed, which objdump shows as riz
)

// memory is an explicit memory operand.
type memory struct {
	disp        int64
	base, index int8
	scale       uint8
	indexSize   uint8 // bytes of a vector index; 0 for a general one
	hasDisp     bool
	dispAt, end uint8 // where in the instruction the displacement after a ModRM byte lies
}

// The numbers of some registers in instructions.
const (
	numberCX = 1
	numberDX = 2
	numberBX = 3
	numberSP = 4
	numberSI = 6
	numberDI = 7
)

// readModRM reads the ModRM byte and the address after it, once.
func (d *decoded) readModRM() byte {
	if !d.hasModRM {
		d.hasModRM, d.modRM = true, d.next()
		if d.modRM < 0xc0 {
			d.readAddress()
		}
	}
	return d.modRM
}

func (d *decoded) readAddress() {
	mod, base := d.modRM>>6, d.modRM&7
	m := &d.memory
	*m = memory{index: none}
	withoutBase := int8(ripBase)
	if base == numberSP {
		sib := d.next()
		base, withoutBase, m.scale = sib&7, none, 1<<(sib>>6)
		if m.index = int8(sib>>3&7 | d.rexBit(rexX)); m.index == numberSP {
			m.index = none
			if m.scale > 1 || base != numberSP && (mod != 0 || base != 5) {
				m.index = emptyIndex
			}
		}
	}
	m.base, m.dispAt = int8(base|d.rexBit(rexB)), uint8(d.size)
	switch {
	case mod == 0 && base == 5:
		m.base, m.disp, m.hasDisp = withoutBase, d.signed(4), true
	case mod == 1:
		m.disp, m.hasDisp = d.signed(1), true
	case mod == 2:
		m.disp, m.hasDisp = d.signed(4), true
	}
	m.end = uint8(d.size)
	d.use(d.addrAt)
	d.use(d.segmentAt)
}

// sizeOf resolves the second letter of an operand in a form.
func (d *decoded) sizeOf(letter byte) uint8 {
	switch letter {
	case 'v':
		return d.operandSize()
	case 'b':
		return 1
	case 'w':
		return 2
	case 'd':
		return 4
	case 'f':
		return 6
	case 'q':
		return 8
	case 't':
		return 10
	case 'o':
		return 16
	case 'x':
		return 16 << d.vector.length
	case 'y':
		return 4 + d.rexBit(rexW)/2
	case 'z':
		d.opSize = d.narrowed(4)
		return d.opSize
	case 's':
		return d.narrowed(8)
	case 'm':
		if d.readModRM() < 0xc0 {
			return 2
		}
		return d.operandSize()
	}
	return 0
}

func (d *decoded) generalOperand(n, size uint8) operand {
	if size == 1 && n&4 != 0 {
		if d.rex == 0 {
			return operand{highByte, 1, n & 3}
		}
		d.rexUsed |= rexPresent
	}
	return operand{general, size, n}
}

// readOperand decodes an operand of a form. It is false for a register where memory is needed.
func (d *decoded) readOperand(o *operand, where, letter byte) bool {
	if where == 'I' {
		d.readImmediate(o, letter)
		return true
	}
	size := d.sizeOf(letter)
	switch where {
	case 'E', 'M', 'W':
		switch modRM := d.readModRM(); {
		case modRM < 0xc0:
			*o = operand{inMemory, size, 0}
		case where == 'E':
			*o = d.generalOperand(modRM&7|d.rexBit(rexB), size)
		case where == 'W':
			*o = operand{vector, max(size, 16), modRM&7 | d.rexBit(rexB)}
		default:
			return false
		}
	case 'G':
		*o = d.generalOperand(d.regField(), size)
	case 'Z':
		*o = d.generalOperand(d.opcode&7|d.rexBit(rexB), size)
	case 'J':
		*o, d.imm[0] = operand{kind: relative}, d.signed(size)
	case 'V':
		*o = operand{vector, size, d.regField()}
	case 'L':
		d.readModRM()
		*o = operand{vector, size, d.next() >> 4}
	case 'O':
		d.memory = memory{disp: d.signed(8 >> min(d.addrAt, 1)), base: none, index: none, hasDisp: true}
		d.use(d.segmentAt)
		*o = operand{inMemory, size, 0}
	default:
		*o = d.fixedOperand(where, letter, size)
	}
	return true
}

func (d *decoded) regField() uint8 { return d.readModRM()>>3&7 | d.rexBit(rexR) }

// fixedOperand returns an operand that has no bytes of its own.
func (d *decoded) fixedOperand(where, letter, size byte) operand {
	switch where {
	case 'A':
		return operand{general, size, 0}
	case 'C':
		return operand{general, 1, numberCX}
	case 'D':
		return operand{port, 2, numberDX}
	case 'H':
		return operand{vector, size, d.vector.register}
	case '0':
		return operand{vector, size, 0}
	case 'X':
		d.use(d.addrAt)
		d.use(d.segmentAt)
		return operand{atRegister, size, numberSI}
	case 'Y':
		d.use(d.addrAt)
		return operand{atRegister, size, numberDI}
	case 'B':
		d.use(d.addrAt)
		d.use(d.segmentAt)
		return operand{atRegister, size, numberBX}
	case 'S':
		if letter == 'w' {
			return operand{segmentRegister, 2, d.readModRM() >> 3 & 7}
		}
		return operand{segmentRegister, 8, 4 + letter - 'f'}
	case 'T':
		return operand{kind: stackTop}
	case 'F':
		return operand{stackRegister, 0, d.modRM & 7}
	case 'K':
		return operand{controlRegister, 8, d.regField()}
	case 'N':
		return operand{debugRegister, 8, d.regField()}
	default:
		return operand{kind: one}
	}
}

func (d *decoded) readImmediate(o *operand, letter byte) {
	var size, encoded uint8
	switch letter {
	case 's':
		size, encoded = d.operandSize(), 1
	case 'z':
		size = d.operandSize()
		encoded = min(size, 4)
	case 'q':
		size, encoded = d.narrowed(8), 1
	case 'p':
		size = d.narrowed(8)
		encoded = min(size, 4)
	default:
		size = d.sizeOf(letter)
		encoded = size
	}
	*o = operand{immediate, size, 0}
	if d.count == 1 && d.operands[0].kind == immediate {
		o.n = 1
	}
	d.imm[o.n] = d.signed(encoded)
}
