package arm64

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// pad ends a mnemonic of the given length.
func pad(dst []byte, length int) []byte {
	const spaces = "        "
	return append(dst, spaces[min(length, len(spaces)-1):]...)
}

func appendNumber[T uint32 | int64](dst []byte, n T) []byte {
	return strconv.AppendInt(dst, int64(n), 10)
}

func (f *compiled) appendText(dst []byte, w word, at addr.ELF, namer disasm.Namer) []byte {
	start := len(dst)
	for i := range f.parts {
		switch p := &f.parts[i]; p.kind {
		case literalPart:
			dst = append(dst, p.text...)
		case paddingPart:
			dst = pad(dst, len(dst)-start)
		case registerPart:
			dst = appendRegister(dst, f.prefix(w, p.letter), w.number(p.low), p.letter == 'P' || p.letter == 'S')
		case choicePart:
			dst = append(dst, p.choose(w)...)
		case numberPart:
			dst = p.appendNumber(dst, w)
		default:
			dst = f.appendSpecial(dst, p.text, w, at, namer)
		}
	}
	return dst
}

func (p *part) appendNumber(dst []byte, w word) []byte {
	switch p.letter {
	case 'h':
		return disasm.AppendHex(dst, uint64(w.bits(p.low, p.width)))
	case 's':
		return appendNumber(dst, w.signed(p.low, p.width))
	}
	return appendNumber(dst, w.bits(p.low, p.width))
}

// prefix returns the letter that a register's name starts with, or 0.
func (f *compiled) prefix(w word, letter byte) byte {
	switch letter {
	case 'R', 'S':
		return "wx"[w>>31]
	case 'T':
		return "wx"[w.bits(30, 1)]
	case 'P':
		return 'x'
	case 'F':
		return "sd?h"[w.bits(22, 2)]
	case 'B':
		return 0
	case 'L':
		t := transferOf(w, f.does)
		if t.vector {
			return "bhsdq"[t.scale]
		}
		return "wx"[t.width/8]
	}
	return letter - 'A' + 'a'
}

func appendRegister(dst []byte, prefix byte, n uint32, stack bool) []byte {
	switch {
	case prefix == 0:
	case n != 31 || prefix != 'w' && prefix != 'x':
		dst = append(dst, prefix)
	case !stack:
		return append(dst, prefix, 'z', 'r')
	case prefix == 'w':
		return append(dst, "wsp"...)
	default:
		return append(dst, "sp"...)
	}
	return appendNumber(dst, n)
}

var (
	shiftNames  = [4]string{", lsl #", ", lsr #", ", asr #", ", ror #"}
	extendNames = [8]string{", uxtb", ", uxth", ", uxtw", ", uxtx", ", sxtb", ", sxth", ", sxtw", ", sxtx"}
)

// appendSpecial prints the operands that depend on several fields.
func (f *compiled) appendSpecial(dst []byte, name string, w word, at addr.ELF, namer disasm.Namer) []byte {
	immr, imms, size := w.bitfield()
	switch name {
	case "target", "page":
		return disasm.AppendAddress(dst, target(w, f.does, at), namer)
	case "address":
		return appendAddress(dst, w, f.does)
	case "direction":
		if transferOf(w, f.does).load {
			return append(dst, "ld"...)
		}
		return append(dst, "st"...)
	case "size":
		return append(dst, transferOf(w, f.does).suffix()...)
	case "shift":
		if w.bits(22, 2) == 0 && imms == 0 {
			return dst
		}
		return appendNumber(append(dst, shiftNames[w.bits(22, 2)]...), imms)
	case "extended":
		return appendExtended(dst, w)
	case "bitmask":
		return disasm.AppendHex(dst, w.logicalImmediate())
	case "wide":
		return disasm.AppendHex(dst, w.wideImmediate())
	case "lsb":
		return appendNumber(dst, size-immr)
	case "inserted":
		return appendNumber(dst, imms+1)
	case "extracted":
		return appendNumber(dst, imms+1-immr)
	case "fraction":
		return appendNumber(dst, 64-imms)
	case "granules":
		return disasm.AppendHex(dst, uint64(immr)*tagGranule)
	case "bit":
		return appendNumber(dst, w.bits(31, 1)<<5|w.bits(19, 5))
	case "afterM":
		return appendRegister(dst, f.prefix(w, 'T'), w.number(fieldM)+1, false)
	case "afterD":
		return appendRegister(dst, f.prefix(w, 'T'), w.number(fieldD)+1, false)
	case "system":
		return appendSystemRegister(dst, w)
	case "prefetch":
		return appendPrefetch(dst, w.number(fieldD))
	}
	return appendVectorSpecial(dst, name, w)
}

func appendExtended(dst []byte, w word) []byte {
	option, amount := w.bits(13, 3), w.bits(10, 3)
	prefix := byte('w')
	if w.bit(31) && option&3 == 3 {
		prefix = 'x'
	}
	dst = appendRegister(dst, prefix, w.number(fieldM), false)
	usesStack := w.number(fieldN) == 31 || w.number(fieldD) == 31 && !w.bit(29)
	if !usesStack || option != 2+w.bits(31, 1) {
		dst = append(dst, extendNames[option]...)
	} else if amount != 0 {
		dst = append(dst, ", lsl"...)
	}
	if amount != 0 {
		dst = appendNumber(append(dst, " #"...), amount)
	}
	return dst
}

func appendPrefetch(dst []byte, op uint32) []byte {
	if op>>3 == 3 || op>>1&3 == 3 {
		return append(dst, '#', '0', 'x', "01"[op>>4], "0123456789abcdef"[op&15])
	}
	dst = append(dst, [3]string{"pld", "pli", "pst"}[op>>3]...)
	return append(append(dst, 'l', '1'+byte(op>>1&3)), [2]string{"keep", "strm"}[op&1]...)
}

func appendAddress(dst []byte, w word, does class) []byte {
	m := address(w, does)
	if m.Base >= V0 {
		dst = appendGatherVector(append(dst, '['), w, m.Base)
	} else {
		dst = appendRegister(append(dst, '['), 'x', uint32(m.Base), true)
	}
	switch {
	case does == registerOffset:
		dst = appendIndex(dst, w, &m)
	case does == sveRegister || m.Index != disasm.NoReg:
		dst = appendSVEIndex(dst, w, &m)
	case m.Is(disasm.MemPostIndex):
		return appendNumber(append(dst, "], #"...), int64(m.Step))
	case m.Is(disasm.MemPreIndex):
		return append(appendNumber(append(dst, ", #"...), m.Disp), "]!"...)
	case m.Disp != 0:
		if dst = appendNumber(append(dst, ", #"...), m.Disp); m.Is(disasm.MemScalable) {
			dst = append(dst, ", mul vl"...)
		}
	}
	return append(dst, ']')
}

func appendIndex(dst []byte, w word, m *disasm.Mem) []byte {
	option, scaled := w.bits(13, 3), w.bit(12)
	dst = appendRegister(append(dst, ", "...), "wx"[option&1], w.number(fieldM), false)
	if option != 3 {
		dst = append(dst, extendNames[option]...)
	} else if scaled {
		dst = append(dst, ", lsl"...)
	}
	if scaled {
		dst = append(dst, ' ', '#', '0'+byte(bits.TrailingZeros16(m.Size)))
	}
	return dst
}

// appendFloat prints an 8-bit floating-point immediate.
func appendFloat(dst []byte, imm uint32) []byte {
	v := math.Ldexp(float64(16+imm&15)/16, int(imm>>4&7^4)-3)
	if imm&0x80 != 0 {
		v = -v
	}
	return strconv.AppendFloat(dst, v, 'e', 18, 64)
}
