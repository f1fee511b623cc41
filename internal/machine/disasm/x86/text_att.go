package x86

import "github.com/hotlens/hotlens/internal/machine/disasm"

func (d *decoded) appendATTOperands(dst []byte) []byte {
	switch d.does {
	case call, jump:
		dst = append(dst, '*')
	case enter:
		d.operands[0], d.operands[1] = d.operands[1], d.operands[0]
	}
	rounding := d.vector.rounding
	for i := d.count - 1; i >= 0; i-- {
		switch o := d.operands[i]; o.kind {
		case one:
			continue
		case immediate:
			dst = d.appendImmediate(append(dst, '$'), o)
		case inMemory:
			dst = d.appendATTMemory(dst)
		case atRegister:
			dst = append(appendRegister(dst, d.stringSegment(o), false), ':', '(')
			dst = append(d.appendAddressRegister(dst, int8(o.n), 0, false), ')')
		case port:
			dst = append(dst, "(%dx)"...)
		default:
			if rounding != "" && o.kind == vector {
				dst, rounding = append(append(dst, rounding...), ','), ""
			}
			dst = appendRegister(dst, o, false)
		}
		if i > 0 {
			dst = append(dst, ',')
		}
	}
	return d.appendMask(dst, false)
}

func (d *decoded) appendATTMemory(dst []byte) []byte {
	m := &d.memory
	if d.segment != 0 {
		dst = append(dst, '%', 'f'+d.segment&1, 's', ':')
	}
	absolute := m.base == none && m.index == none
	if m.disp < 0 && !absolute {
		dst = disasm.AppendHex(append(dst, '-'), uint64(-m.disp))
	} else if m.hasDisp {
		dst = disasm.AppendHex(dst, uint64(m.disp))
	}
	if !absolute {
		dst = append(dst, '(')
		if m.base != none {
			dst = d.appendAddressRegister(dst, m.base, 0, false)
		}
		if m.index != none {
			dst = append(d.appendAddressRegister(append(dst, ','), m.index, m.indexSize, false), ',', '0'+m.scale)
		}
		dst = append(dst, ')')
	}
	if d.vector.broadcast != 0 {
		dst = d.appendBroadcast(dst)
	}
	return dst
}
