package disasm

import (
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/addr"
)

const hexDigits = "0123456789abcdef"

// AppendHex appends v in hexadecimal, after 0x.
func AppendHex(dst []byte, v uint64) []byte { return appendDigits(append(dst, '0', 'x'), v) }

func appendDigits(dst []byte, v uint64) []byte {
	for shift := (bits.Len64(v|1) - 1) &^ 3; shift >= 0; shift -= 4 {
		dst = append(dst, hexDigits[v>>shift&15])
	}
	return dst
}

// AppendAddress appends an address as objdump does: 1030 <getppid@plt>, or 0x1030 if it has no name.
func AppendAddress(dst []byte, a addr.ELF, namer Namer) []byte {
	start := len(dst)
	if namer != nil {
		dst = append(appendDigits(dst, uint64(a)), ' ', '<')
		name := len(dst)
		if dst = namer(dst, a); len(dst) > name {
			return append(dst, '>')
		}
	}
	return AppendHex(dst[:start], uint64(a))
}

// AppendBytes appends code that is no instruction as a .byte directive.
func AppendBytes(dst, code []byte) []byte {
	dst = append(dst, ".byte"...)
	separator := byte(' ')
	for _, b := range code {
		dst = AppendHex(append(dst, separator), uint64(b))
		separator = ','
	}
	return dst
}
