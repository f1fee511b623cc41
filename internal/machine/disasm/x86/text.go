package x86

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// appendText prints the instruction, which ends at end.
func (d *decoded) appendText(dst []byte, end addr.ELF, intel bool, namer disasm.Namer) []byte {
	start := len(dst)
	dst, hint := d.appendPrefixes(dst, intel)
	dst = append(d.appendMnemonic(dst, intel), hint...)
	if d.count == 0 {
		return dst
	}
	dst = appendPadding(dst, len(dst)-start)
	if d.operands[0].kind == relative {
		return disasm.AppendAddress(dst, end+addr.ELF(d.imm[0]), namer)
	}
	if intel {
		dst = d.appendIntelOperands(dst)
	} else {
		dst = d.appendATTOperands(dst)
	}
	if d.memory.base == ripBase {
		dst = disasm.AppendAddress(append(dst, "        # "...), end+addr.ELF(d.memory.disp), namer)
	}
	return dst
}

// appendPadding appends the spaces between a mnemonic of some length and its operands.
func appendPadding(dst []byte, length int) []byte {
	const mnemonicWidth = 6
	return append(dst, "       "[min(length, mnemonicWidth):]...)
}

// appendPrefixes names the prefixes that show nowhere else. It also returns a branch hint.
func (d *decoded) appendPrefixes(dst []byte, intel bool) (_ []byte, hint string) {
	hints := !intel && (d.does == branch || d.does == loop)
	for i, b := range d.code[:d.prefixEnd] {
		switch {
		case d.used>>i&1 != 0 || b == 0x9b:
		case b == 0x2e && hints:
			hint = ",pn"
		case b == 0x3e && hints:
			hint = ",pt"
		default:
			dst = append(append(dst, d.prefixName(b, i+1 == int(d.repeatAt))...), ' ')
		}
	}
	if d.encoding == legacy && d.rex != d.rexUsed {
		dst = append(dst, "rex"...)
		if d.rex != rexPresent {
			dst = append(dst, '.')
		}
		for i := range 4 {
			if d.rex&(rexW>>i) != 0 {
				dst = append(dst, "WRXB"[i])
			}
		}
		dst = append(dst, ' ')
	}
	return dst, hint
}

func (d *decoded) prefixName(b byte, lastRepeat bool) string {
	elides := lastRepeat && d.operands[0].kind == inMemory && (d.lock || d.does == exchange)
	switch b {
	case 0x66:
		return "data16"
	case 0x67:
		return "addr32"
	case 0xf0:
		return "lock"
	case 0xf2:
		if lastRepeat && (d.does == call || d.does == jump || d.does == branch || d.does == returns) {
			return "bnd"
		} else if elides {
			return "xacquire"
		}
		return "repnz"
	case 0xf3:
		if lastRepeat && (d.does == stringMove || d.does == stringStore || d.does == stringLoad) {
			return "rep"
		} else if elides || lastRepeat && d.does == move && d.opcodeMap == 0 && d.operands[0].kind == inMemory {
			return "xrelease"
		}
		return "repz"
	case 0x64, 0x65:
		return segmentNames[b-0x60]
	}
	if b == 0x3e && (d.does == call || d.does == jump) && d.hasModRM {
		return "notrack"
	}
	return segmentNames[b>>3&3]
}

// appendMnemonic expands the name of the form. A predicate removes the immediate that it stands for.
func (d *decoded) appendMnemonic(dst []byte, intel bool) []byte {
	name := d.name
	if intel {
		name = name[strings.IndexByte(name, '/')+1:]
	}
	if d.wait {
		dst, name = append(dst, 'f'), strings.TrimPrefix(name, "fn")
	}
	for i := range len(name) {
		switch c := name[i]; {
		case c >= 'a' || c >= '0' && c <= '9' || c == '-':
			dst = append(dst, c)
		case c == '/':
			return dst
		case c == 'P':
			dst = append(dst, d.predicate(name)...)
		case c == 'W':
			if d.narrowed(8) == 2 {
				dst = append(dst, 'w')
			}
		case !intel:
			dst = append(dst, d.suffix(c)...)
		}
	}
	return dst
}

var (
	sizeSuffixes    = [9]string{1: "b", 2: "w", 4: "l", 8: "q"}
	floatPredicates = [32]string{
		"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
		"eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s",
		"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
	}
	carrylessHalves = [...]string{0x00: "lqlq", 0x01: "hqlq", 0x10: "lqhq", 0x11: "hqhq"}
)

func (d *decoded) suffix(code byte) string {
	if code == 'R' {
		return sizeSuffixes[d.opSize]
	}
	m := d.memoryOperand()
	switch {
	case m == nil || d.vector.broadcast != 0:
		return ""
	case code == 'S':
		return sizeSuffixes[min(m.size, 8)]
	case d.vector.length < 2 || d.operands[0].kind == maskRegister:
		return [4]string{"x", "y", "z"}[d.vector.length]
	}
	return ""
}

func (d *decoded) predicate(name string) string {
	value := uint8(d.imm[0])
	switch {
	case strings.HasSuffix(name, "Pdq"):
		if value&^0x11 != 0 {
			return "q"
		}
		d.count--
		return carrylessHalves[value]
	case value >= 32, value >= 8 && name[0] != 'v', name[1] == 'p' && (value >= 8 || value&3 == 3):
		return ""
	}
	d.count--
	return floatPredicates[value]
}

func (d *decoded) memoryOperand() *operand {
	for i := range d.count {
		if d.operands[i].kind == inMemory {
			return &d.operands[i]
		}
	}
	return nil
}

var (
	names64      = [16]string{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"}
	names32      = [16]string{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"}
	names16      = [16]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"}
	names8       = [16]string{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"}
	generalNames = [9]*[16]string{1: &names8, 2: &names16, 4: &names32, 8: &names64}
	segmentNames = [8]string{"es", "cs", "ss", "ds", "fs", "gs", "?", "?"}
)

func appendRegister(dst []byte, o operand, intel bool) []byte {
	if !intel {
		dst = append(dst, '%')
	}
	switch o.kind {
	case general, port:
		return append(dst, generalNames[o.size][o.n]...)
	case highByte:
		return append(dst, "acdb"[o.n], 'h')
	case segmentRegister:
		return append(dst, segmentNames[o.n]...)
	case stackTop:
		return append(dst, "st"...)
	case stackRegister:
		return append(dst, 's', 't', '(', '0'+o.n, ')')
	case vector:
		dst = append(dst, "xyz"[o.size/32], 'm', 'm')
	case mmx:
		dst = append(dst, "mm"...)
	case maskRegister:
		dst = append(dst, 'k')
	case controlRegister:
		dst = append(dst, "cr"...)
	case debugRegister:
		if intel {
			dst = append(dst, "dr"...)
		} else {
			dst = append(dst, "db"...)
		}
	}
	return strconv.AppendUint(dst, uint64(o.n), 10)
}

// appendAddressRegister prints the base or the index of an address.
func (d *decoded) appendAddressRegister(dst []byte, n int8, vectorSize uint8, intel bool) []byte {
	if vectorSize != 0 {
		return appendRegister(dst, operand{vector, vectorSize, uint8(n)}, intel)
	}
	narrow := min(d.addrAt, 1)
	if n >= 0 {
		return appendRegister(dst, operand{general, 8 >> narrow, uint8(n)}, intel)
	}
	if !intel {
		dst = append(dst, '%')
	}
	if n == ripBase {
		return append(dst, "re"[narrow], 'i', 'p')
	}
	return append(dst, "re"[narrow], 'i', 'z')
}

// stringSegment returns the segment of the operand of a string instruction.
func (d *decoded) stringSegment(o operand) operand {
	switch {
	case o.n == numberDI:
		return operand{segmentRegister, 2, 0}
	case d.segment != 0:
		return operand{segmentRegister, 2, d.segment - 0x60}
	}
	return operand{segmentRegister, 2, 3}
}

func (d *decoded) appendImmediate(dst []byte, o operand) []byte {
	unused := 64 - 8*o.size
	return disasm.AppendHex(dst, uint64(d.imm[o.n])<<unused>>unused)
}

func (d *decoded) appendMask(dst []byte, intel bool) []byte {
	if d.vector.mask != 0 {
		dst = append(appendRegister(append(dst, '{'), operand{maskRegister, 8, d.vector.mask}, intel), '}')
	}
	if d.vector.zeroing {
		dst = append(dst, "{z}"...)
	}
	return dst
}

func (d *decoded) appendBroadcast(dst []byte) []byte {
	return append(strconv.AppendUint(append(dst, "{1to"...), uint64(d.vector.broadcast), 10), '}')
}
