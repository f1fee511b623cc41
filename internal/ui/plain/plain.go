// Package plain keeps text that came from a recording, a binary or a source file
// from acting on whatever displays it.
package plain

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isHarmless reports whether text is all printable ASCII.
func isHarmless(text string) bool {
	if len(text) < 8 {
		return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	}
	found := unprintable(text[len(text)-8:]) // which may overlap the others
	for ; len(text) > 8; text = text[8:] {
		found |= unprintable(text)
	}
	return found == 0
}

// unprintable looks at eight bytes at once, and returns 0 if they are all printable ASCII.
func unprintable(text string) uint64 {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64([]byte(text[:8]))
	// The top bit of a byte is set by subtracting if it is below ' ', and by adding if it is above '~'.
	return (word | (word - ' '*ones) | (word + ones)) & (0x80 * ones)
}

// Append appends text as one line that cannot move a cursor, change a colour or
// reorder its neighbours: such characters become escapes like \x1b.
// Bytes that are not UTF-8 are taken for Latin-1.
func Append(dst []byte, text string) []byte {
	if isHarmless(text) {
		return append(dst, text...)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			r = rune(text[0])
		}
		switch text = text[size:]; {
		case unicode.IsControl(r):
			dst = fmt.Appendf(dst, `\x%02x`, r)
		case unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// String is Append for a string.
func String(text string) string {
	if isHarmless(text) {
		return text
	}
	return string(Append(nil, text))
}

// AppendSource is Append for a line of source, whose tabs become spaces.
func AppendSource(dst []byte, line string) []byte {
	const tabStop = 4
	start, from := len(dst), 0
	for i := range len(line) {
		if line[i] == '\t' {
			dst, from = append(Append(dst, line[from:i]), ' '), i+1
			for utf8.RuneCount(dst[start:])%tabStop != 0 {
				dst = append(dst, ' ')
			}
		}
	}
	return Append(dst, line[from:])
}

// Cell is String for a spreadsheet, which would run text that starts like a formula.
func Cell(text string) string {
	text = String(text)
	for i := range len(text) {
		switch text[i] {
		case ' ':
			continue
		case '=', '+', '-', '@':
			return "'" + text
		}
		break
	}
	return text
}
