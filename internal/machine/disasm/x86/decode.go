package x86

import "encoding/binary"

const maxInstSize = 15

// The bits of a REX prefix.
const (
	rexB = 1 << iota
	rexX
	rexR
	rexW
	rexPresent = 0x40
)

type encoding uint8

const (
	legacy encoding = iota
	vex
	evex
	xop
)

// decoded is an instruction taken apart, from which both its text and its meaning come.
type decoded struct {
	code []byte
	size int // bytes read so far; it may pass the end of code

	name     string // see form
	does     class
	operands [5]operand // in Intel's order
	count    int
	imm      [2]int64
	memory   memory
	opSize   uint8 // bytes

	prefixes
	encoding      encoding
	opcodeMap     uint8 // 0 without an escape, 1 for 0f, 2 for 0f 38, 3 for 0f 3a
	opcode, modRM byte
	hasModRM      bool
	vector        vectorPrefix
}

// prefixes records the legacy and REX prefixes. Those that the instruction
// does not use are printed by name.
type prefixes struct {
	prefixEnd int    // code[:prefixEnd] holds the legacy prefixes
	used      uint16 // a bit for each of them
	// The positions, counted from 1, of the last prefix of each kind.
	dataAt, addrAt, segmentAt, repeatAt uint8
	repeat                              byte // f2 or f3
	segment                             byte // 64 or 65: the others have no effect
	lock, wait                          bool
	rex, rexUsed                        byte
}

func (p *prefixes) use(at uint8) { p.used |= 1 << at >> 1 }

// vectorPrefix holds the fields of VEX, EVEX and XOP that REX lacks.
type vectorPrefix struct {
	length    uint8 // 0 for 128 bits
	register  uint8 // vvvv
	prefix    uint8 // the index for byPrefix
	mask      uint8
	zeroing   bool
	broadcast uint8  // elements
	rounding  string // such as {rn-sae}
}

// next reads a byte, or zero past the end.
func (d *decoded) next() byte {
	d.size++
	if d.size > len(d.code) {
		return 0
	}
	return d.code[d.size-1]
}

func (d *decoded) peek() byte {
	if d.size >= len(d.code) {
		return 0
	}
	return d.code[d.size]
}

// signed reads a number of 1, 2, 4 or 8 bytes.
func (d *decoded) signed(size uint8) int64 {
	start := d.size
	if d.size += int(size); d.size > len(d.code) {
		return 0
	}
	switch size {
	case 1:
		return int64(int8(d.code[start]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(d.code[start:])))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(d.code[start:])))
	}
	return int64(binary.LittleEndian.Uint64(d.code[start:]))
}

// decode reports whether code starts with a known instruction. It sets size either way.
func (d *decoded) decode(code []byte) bool {
	d.code = code[:min(len(code), maxInstSize)]
	if len(code) == 1 && code[0] == 0xf0 {
		d.name, d.does, d.size = "lock", nop, 1
		return true
	}
	d.readPrefixes()
	d.readOpcode()
	afterOpcode := d.size
	ok := d.fromTables()
	if !ok {
		d.size, d.hasModRM, d.count, d.used, d.rexUsed = afterOpcode, false, 0, 0, 0
		ok = d.fromLibrary()
	}
	if !ok {
		d.size, d.hasModRM = afterOpcode, false
		d.skipUnknown()
	}
	if d.size > len(d.code) {
		d.size = max(len(d.code), 1)
		return false
	}
	return ok
}

func (d *decoded) readPrefixes() {
	if joinsWait(d.code) {
		d.wait = true
		d.size++
	}
	for {
		b := d.peek()
		at := uint8(d.size + 1)
		switch b {
		case 0x66:
			d.dataAt = at
		case 0x67:
			d.addrAt = at
		case 0xf0:
			d.lock = true
		case 0xf2, 0xf3:
			d.repeat, d.repeatAt = b, at
		case 0x64, 0x65:
			d.segment, d.segmentAt = b, at
		case 0x26, 0x2e, 0x36, 0x3e:
		default:
			d.prefixEnd = d.size
			if b&0xf0 == rexPresent {
				d.rex = d.next()
			}
			return
		}
		d.size++
	}
}

// joinsWait reports whether code starts with fwait and an x87 control
// instruction, which assemblers treat as one: fstcw is fwait and fnstcw.
func joinsWait(code []byte) bool {
	if len(code) < 3 || code[0] != 0x9b {
		return false
	}
	opcode, modRM := code[1], code[2]
	return (opcode == 0xd9 || opcode == 0xdd) && modRM < 0xc0 && modRM&0x30 == 0x30 ||
		opcode == 0xdb && modRM&0xfe == 0xe2 || opcode == 0xdf && modRM == 0xe0
}

func (d *decoded) readOpcode() {
	d.opcode = d.next()
	switch d.opcode {
	case 0x0f:
		d.opcodeMap, d.opcode = 1, d.next()
		if d.opcode == 0x38 || d.opcode == 0x3a {
			d.opcodeMap, d.opcode = 2+d.opcode>>1&1, d.next()
		}
	case 0xc5:
		b := d.next()
		d.readVEX(vex, b&0x80|0x61, b&0x7f)
	case 0xc4:
		d.readVEX(vex, d.next(), d.next())
	case 0x8f:
		if d.peek()&0x1f >= 8 {
			d.readVEX(xop, d.next(), d.next())
		}
	case 0x62:
		first, second, third := d.next(), d.next(), d.next()
		d.readVEX(evex, first&^0x18, second)
		d.vector.length, d.vector.mask, d.vector.zeroing = third>>5&3, third&7, third&0x80 != 0
	}
}

// readVEX takes the two bytes that the vector prefixes share, and reads the opcode.
func (d *decoded) readVEX(kind encoding, first, second byte) {
	d.encoding, d.opcodeMap = kind, first&0x1f
	d.rex = ^first>>5 | second>>7*rexW
	d.vector = vectorPrefix{length: second >> 2 & 1, register: ^second >> 3 & 15, prefix: second & 3}
	d.opcode = d.next()
}

// skipUnknown finds the length of an unknown instruction from the layout that its opcode map has.
func (d *decoded) skipUnknown() {
	if d.opcodeMap == 0 {
		return
	}
	op := d.opcode
	if d.opcodeMap == 1 && (op < 0x0d && op > 3 || op == 0x0e || op&0xf0 == 0x30 || op == 0xaa) {
		return
	}
	d.readModRM()
	switch {
	case d.opcodeMap == 3, d.opcodeMap == 8,
		d.opcodeMap == 1 && (op&0xfc == 0x70 || op == 0x0f || op == 0xc2 || op >= 0xc4 && op <= 0xc6):
		d.size++
	case d.opcodeMap == 10:
		d.size += 4
	}
}

func findSparse(table []sparseForm, opcode byte) *form {
	for i := range table {
		if table[i].opcode == opcode {
			return &table[i].form
		}
	}
	return nil
}

// Forms that the prefixes single out from those in the tables.
var (
	formNop        = form{"nop", "", nop, nil}
	formPause      = form{"pause", "", reads, nil}
	formZeroUpper  = form{"vzeroupper", "", reads, nil}
	formZeroAll    = form{"vzeroall", "", setsVectors, nil}
	formMoveWide   = form{"movabs", "ZvIv", move, nil}
	formJumpIfNoEC = form{"jecxz", "Jb", branch, nil}
)

// lookUp returns the form of the opcode, or nil.
func (d *decoded) lookUp() *form {
	switch uint16(d.encoding)<<8 | uint16(d.opcodeMap) {
	case 0:
		return d.lookUpOneByte()
	case 1:
		return &escape0F[d.opcode]
	case 2:
		return findSparse(escape0F38, d.opcode)
	case 3:
		return findSparse(escape0F3A, d.opcode)
	case uint16(vex)<<8 | 1:
		if d.opcode == 0x77 {
			return [2]*form{&formZeroUpper, &formZeroAll}[d.vector.length]
		}
	case uint16(vex)<<8 | 3:
		return findSparse(fma4, d.opcode)
	case uint16(xop)<<8 | 8:
		return findSparse(xop8, d.opcode)
	}
	return nil
}

func (d *decoded) lookUpOneByte() *form {
	switch {
	case d.opcode == 0x90 && d.repeat == 0xf3:
		d.use(d.repeatAt)
		return &formPause
	case d.opcode == 0x90 && d.rex&rexB == 0 && d.dataAt == 0:
		return &formNop
	case d.opcode&0xf8 == 0xb8 && d.rex&rexW != 0:
		return &formMoveWide
	case d.opcode == 0xe3 && d.addrAt != 0:
		d.use(d.addrAt)
		return &formJumpIfNoEC
	}
	return &oneByte[d.opcode]
}

func (d *decoded) fromTables() bool {
	f := d.lookUp()
	for f != nil && f.variants != nil {
		i := d.variant(f.does)
		if i >= len(f.variants) {
			return false
		}
		f = &f.variants[i]
	}
	if f == nil || f.does == invalid {
		return false
	}
	d.name, d.does = f.name, f.does
	for args := f.args; len(args) >= 2; args = args[2:] {
		if !d.readOperand(&d.operands[d.count], args[0], args[1]) {
			return false
		}
		d.count++
	}
	return true
}

func (d *decoded) variant(by class) int {
	switch by {
	case byReg:
		return int(d.readModRM() >> 3 & 7)
	case byRM:
		return int(d.readModRM() & 7)
	case byMod:
		return int(d.readModRM()>>6) / 3
	case byPrefix:
		return d.mandatoryPrefix()
	case byRepeat:
		if d.repeat != 0xf3 {
			return 0
		}
		d.use(d.repeatAt)
		return 1
	case byWide:
		return int(d.rexBit(rexW) >> 3)
	default:
		return int(d.operandSize() >> 2)
	}
}

// mandatoryPrefix returns the index for byPrefix.
func (d *decoded) mandatoryPrefix() int {
	switch {
	case d.repeat != 0:
		d.use(d.repeatAt)
		return 3 - int(d.repeat&1)
	case d.dataAt != 0:
		d.use(d.dataAt)
		return 1
	}
	return 0
}

// rexBit returns 8 if the bit is set, and notes that it had an effect.
func (d *decoded) rexBit(bit byte) uint8 {
	if d.rex&bit == 0 {
		return 0
	}
	d.rexUsed |= bit | rexPresent
	return 8
}

func (d *decoded) operandSize() uint8 {
	if d.opSize = 8; d.rexBit(rexW) == 0 {
		d.opSize = d.narrowed(4)
	}
	return d.opSize
}

// narrowed returns size, or 2 after an operand-size prefix.
func (d *decoded) narrowed(size uint8) uint8 {
	if d.dataAt == 0 || d.rex&rexW != 0 {
		return size
	}
	d.use(d.dataAt)
	return 2
}
