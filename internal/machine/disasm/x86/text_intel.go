package x86

import "github.com/hotlens/hotlens/internal/machine/disasm"

var sizeNames = [65]string{1: "BYTE", 2: "WORD", 4: "DWORD", 6: "FWORD", 8: "QWORD", 10: "TBYTE", 16: "XMMWORD", 32: "YMMWORD", 64: "ZMMWORD"}

func (d *decoded) appendIntelOperands(dst []byte) []byte {
	for i, o := range d.operands[:d.count] {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch o.kind {
		case one:
			dst = append(dst, '1')
		case immediate:
			dst = d.appendImmediate(dst, o)
		case inMemory:
			dst = d.appendIntelMemory(d.appendSizeName(dst, o))
			if d.vector.broadcast != 0 && d.narrows() {
				dst = d.appendBroadcast(dst)
			}
		case atRegister:
			dst = append(appendRegister(d.appendSizeName(dst, o), d.stringSegment(o), true), ':', '[')
			dst = append(d.appendAddressRegister(dst, int8(o.n), 0, true), ']')
		default:
			dst = appendRegister(dst, o, true)
		}
		if i == 0 {
			dst = d.appendMask(dst, true)
		}
		if o.kind != immediate && (i+1 == d.count || d.operands[i+1].kind == immediate) {
			dst = append(dst, d.vector.rounding...)
		}
	}
	return dst
}

// narrows reports whether the registers leave the vector length open.
func (d *decoded) narrows() bool {
	return d.name[len(d.name)-1] == 'X' && (d.vector.length < 2 || d.operands[0].kind == maskRegister)
}

func (d *decoded) appendSizeName(dst []byte, o operand) []byte {
	switch {
	case o.size == 0 || int(o.size) >= len(sizeNames) || o.kind == inMemory && !d.hasModRM:
		return dst
	case d.does == compareExchangePair && o.size == 16:
		return append(dst, "OWORD PTR "...)
	case d.vector.broadcast != 0:
		return append(append(dst, sizeNames[o.size]...), " BCST "...)
	}
	return append(append(dst, sizeNames[o.size]...), " PTR "...)
}

func (d *decoded) appendIntelMemory(dst []byte) []byte {
	m := &d.memory
	absolute := m.base == none && m.index == none
	if d.segment != 0 {
		dst = append(dst, 'f'+d.segment&1, 's', ':')
	} else if absolute {
		dst = append(dst, "ds:"...)
	}
	if absolute {
		return disasm.AppendHex(dst, uint64(m.disp))
	}
	dst = append(dst, '[')
	if m.base != none {
		dst = d.appendAddressRegister(dst, m.base, 0, true)
	}
	if m.index != none {
		if m.base != none {
			dst = append(dst, '+')
		}
		dst = append(d.appendAddressRegister(dst, m.index, m.indexSize, true), '*', '0'+m.scale)
	}
	if m.disp < 0 && m.base != ripBase {
		dst = disasm.AppendHex(append(dst, '-'), uint64(-m.disp))
	} else if m.hasDisp {
		dst = disasm.AppendHex(append(dst, '+'), uint64(m.disp))
	}
	return append(dst, ']')
}
