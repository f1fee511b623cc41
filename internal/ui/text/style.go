// Package text draws results as plain text, in the forms that perf's users know.
package text

import (
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Style says whether to use colour.
type Style struct{ Color bool }

// The colours, which suit both light and dark terminals.
const (
	red     = "\x1b[31m"
	green   = "\x1b[32m"
	blue    = "\x1b[34m"
	magenta = "\x1b[35m"
	bold    = "\x1b[1m"
	reset   = "\x1b[0m"
)

// The percentages from which perf calls a cost hot and warm.
const (
	hotPercent  = 5
	warmPercent = 0.5
)

func heat(percent float64) string {
	switch {
	case percent >= hotPercent:
		return red
	case percent >= warmPercent:
		return green
	}
	return ""
}

func (s Style) begin(dst []byte, color string) []byte {
	if s.Color {
		return append(dst, color...)
	}
	return dst
}

func (s Style) end(dst []byte, color string) []byte {
	if s.Color && color != "" {
		return append(dst, reset...)
	}
	return dst
}

// paint appends text that came from outside, in a colour.
func (s Style) paint(dst []byte, color, text string) []byte {
	return s.end(plain.Append(s.begin(dst, color), text), color)
}

func appendRepeat(dst []byte, b byte, count int) []byte {
	for range count {
		dst = append(dst, b)
	}
	return dst
}

func appendRight(dst, text []byte, width int) []byte {
	return append(appendRepeat(dst, ' ', width-len(text)), text...)
}

// appendLeft takes text that is already safe.
func appendLeft(dst []byte, text string, width int) []byte {
	return appendRepeat(append(dst, text...), ' ', width-utf8.RuneCountInString(text))
}

func appendNumber(dst []byte, value uint64, base, width int) []byte {
	var digits [20]byte
	return appendRight(dst, strconv.AppendUint(digits[:0], value, base), width)
}

// appendAddress is appendNumber in base 16, made quick for the lines of a listing.
func appendAddress(dst []byte, value uint64, width int) []byte {
	digits := (bits.Len64(value|1) + 3) / 4
	dst = appendRepeat(dst, ' ', width-digits)
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		dst = append(dst, "0123456789abcdef"[value>>shift&15])
	}
	return dst
}

func appendPercent(dst []byte, percent float64, width int) []byte {
	var digits [32]byte
	if percent == 0 {
		return appendRight(dst, append(digits[:0], "0.00"...), width)
	}
	return appendRight(dst, strconv.AppendFloat(digits[:0], percent, 'f', 2, 64), width)
}

func (s Style) appendHeated(dst []byte, percent float64, width int) []byte {
	color := heat(percent)
	return s.end(append(appendPercent(s.begin(dst, color), percent, width-1), '%'), color)
}

// frameLabel is a frame's name in a stack.
func frameLabel(frame *query.Frame) string {
	if frame.Point != "" {
		return frameName(frame) + " " + frame.Point
	}
	return frameName(frame)
}

func frameName(frame *query.Frame) string {
	if frame.Kind == query.Source {
		return frame.Name() + " (inlined)"
	}
	return frame.Name()
}
