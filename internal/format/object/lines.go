package object

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// Lines yields the lines of a symbol list that are not blank, without surrounding
// space, a carriage return or a byte-order mark. They point into text, unless they are Latin-1.
func Lines(text []byte) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		isUTF8 := utf8.Valid(text)
		for line := range strings.Lines(strings.TrimPrefix(wire.View(text), "\ufeff")) {
			line = strings.TrimSpace(line)
			if !isUTF8 {
				line = AsUTF8(line)
			}
			if line != "" && !yield(line) {
				return
			}
		}
	}
}

// AsUTF8 returns text that is valid UTF-8 as it is, and takes any other for Latin-1.
func AsUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	letters := make([]rune, len(text))
	for i := range letters {
		letters[i] = rune(text[i])
	}
	return string(letters)
}

// cutHex reads a hexadecimal number, with or without 0x, and the space after it.
func cutHex(text string) (value uint64, rest string, ok bool) {
	text = strings.TrimPrefix(text, "0x")
	digits := 0
	for ; digits < 16 && len(text)-digits >= 8; digits += 8 {
		part, isHex := eightDigits(binary.BigEndian.Uint64([]byte(text[digits : digits+8])))
		if !isHex {
			break
		}
		value = value<<32 | part
	}
	for ; digits < min(len(text), 16); digits++ {
		digit := strings.IndexByte("0123456789abcdefABCDEF", text[digits])
		if digit < 0 {
			break
		} else if digit > 15 {
			digit -= 6
		}
		value = value<<4 | uint64(digit)
	}
	for rest = text[digits:]; rest != "" && (rest[0] == ' ' || rest[0] == '\t'); {
		rest = rest[1:]
	}
	return value, rest, digits > 0 && digits+len(rest) < len(text)
}

// eightDigits converts eight lower-case digits at once, since a kernel lists millions.
func eightDigits(text uint64) (value uint64, isHex bool) {
	const ones = 0x0101010101010101
	// In each byte, take the low four bits, and add 9 if bit 6 marks a letter.
	value = (text&(0x0f*ones) + 9*(text>>6&ones)) & (0x0f * ones)
	// They were digits if writing the value out gives them back.
	isLetter := (value + 6*ones) >> 4 & ones
	isHex = value+'0'*ones+('a'-'0'-10)*isLetter == text
	// Close up the gaps between the eight digits.
	value = (value | value>>4) & 0x00ff00ff00ff00ff
	value = (value | value>>8) & 0x0000ffff0000ffff
	return (value | value>>16) & 0xffffffff, isHex
}
