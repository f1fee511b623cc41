package arm64

import (
	"math/bits"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// appendVectorSpecial is appendSpecial for floats, Advanced SIMD and SVE.
func appendVectorSpecial(dst []byte, name string, w word) []byte {
	lane := bits.TrailingZeros32(w.bits(16, 4) | 8)
	switch name {
	case "float":
		return appendFloat(dst, w.bits(13, 8))
	case "vectorFloat":
		return appendFloat(dst, w.bits(16, 3)<<5|w.bits(5, 5))
	case "sveFloat":
		return appendFloat(dst, w.bits(5, 8))
	case "element":
		return append(appendNumber(append(dst, "bhsd"[lane], '['), w.bits(16, 5)>>(lane+1)), ']')
	case "lanes":
		return append(appendNumber(dst, uint32(8)<<w.bits(30, 1)>>lane), "bhsd"[lane])
	case "shiftedByte":
		return appendNumber(dst, w.signed(5, 8)<<(8*w.bits(13, 1)))
	case "pattern":
		return appendPattern(dst, w)
	case "list":
		return appendList(dst, w)
	case "shifted", "accumulated":
		encoded := w.bits(22, 2)<<5 | w.bits(16, 5)
		size := bits.Len32(encoded>>3|1) - 1
		amount := int64(encoded) - 8<<size
		if w.bits(10, 2) != 3 {
			amount = 8<<size - amount
		}
		dst = append(appendZ(dst, w.number(fieldD), size), ", "...)
		return appendNumber(append(appendZ(dst, w.number(fieldN), size), ", #"...), amount)
	default: // masked
		mask, element := w.bitmask(5)
		size := bits.Len32(element>>3|1) - 1
		dst = append(appendZ(dst, w.number(fieldD), size), ", "...)
		return disasm.AppendHex(append(appendZ(dst, w.number(fieldD), size), ", #"...), mask&(1<<(8<<size)-1))
	}
}

// appendZ prints an SVE register with elements of 1<<size bytes.
func appendZ(dst []byte, n uint32, size int) []byte {
	return append(appendNumber(append(dst, 'z'), n%32), '.', "bhsd"[size])
}

func appendList(dst []byte, w word) []byte {
	first, more, size := w.number(fieldD), w.bits(21, 2), int(w.bits(23, 2))
	dst = appendZ(dst, first, size)
	if more > 1 && first+more < 32 {
		return appendZ(append(dst, '-'), first+more, size)
	}
	for i := range more {
		dst = appendZ(append(dst, ", "...), first+i+1, size)
	}
	return dst
}

var patternNames = [32]string{
	"pow2", "vl1", "vl2", "vl3", "vl4", "vl5", "vl6", "vl7", "vl8", "vl16", "vl32", "vl64", "vl128", "vl256",
	29: "mul4", 30: "mul3", 31: "all",
}

func appendPattern(dst []byte, w word) []byte {
	pattern, factor := w.bits(5, 5), w.bits(16, 4)+1
	if w.bit(29) { // ptrue
		factor = 1
	}
	if pattern == 31 && factor == 1 {
		return dst
	}
	if dst = append(append(dst, ", "...), patternNames[pattern]...); patternNames[pattern] == "" {
		dst = appendNumber(append(dst, '#'), pattern)
	}
	if factor > 1 {
		dst = appendNumber(append(dst, ", mul #"...), factor)
	}
	return dst
}

// appendGatherVector prints the vector of addresses or offsets of a gather or scatter.
func appendGatherVector(dst []byte, w word, r disasm.Reg) []byte {
	size := 2 + int(w.bits(30, 1))
	if w.bit(29) && w.bit(22) && (r != w.vector(fieldN) || w.bits(13, 3) != 5 || w.bit(21)) {
		size = 2
	}
	return appendZ(dst, uint32(r-V0), size)
}

func appendSVEIndex(dst []byte, w word, m *disasm.Mem) []byte {
	if dst = append(dst, ", "...); m.Is(disasm.MemVectorIndex) {
		dst = appendGatherVector(dst, w, m.Index)
	} else {
		dst = appendRegister(dst, 'x', w.number(fieldM), false)
	}
	switch {
	case m.Extend == disasm.SignExtend32:
		dst = append(dst, ", sxtw"...)
	case m.Extend == disasm.ZeroExtend32:
		dst = append(dst, ", uxtw"...)
	case m.Scale > 1:
		dst = append(dst, ", lsl"...)
	}
	if m.Scale > 1 {
		dst = append(dst, ' ', '#', '0'+byte(bits.TrailingZeros8(m.Scale)))
	}
	return dst
}
