// Package printfmt prints a tracepoint's payload as the kernel would.
//
// A tracepoint's description ends in the arguments of a printf call, as C after the preprocessor:
//
//	print fmt: "comm=%s state=%s", REC->comm, REC->state ? __print_flags(REC->state, "|", { 1, "S" }) : "R"
//
// Any C can stand there. This package knows the expressions that most tracepoints use, and refuses the rest.
package printfmt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Value is a number or a text.
type Value struct {
	Number int64
	Text   string
	IsText bool
}

// Field reads one field of a payload, or with an index that is not negative, one element of it.
type Field func(payload []byte, index int64) Value

// Format is a compiled print format. It is safe for concurrent use.
type Format struct {
	conversions []conversion
	ending      string
}

// conversion is a directive such as %08lx, with the text before it.
type conversion struct {
	before   string
	verb     byte   // C's
	spelled  string // for package fmt
	bits     int
	argument expression
}

// These bound what a damaged recording can make of one sample. The kernel's longest formats have about 10 KiB and 40 directives.
const (
	longestFormat  = 64 << 10
	mostDirectives = 128
)

// Compile takes what follows "print fmt:", and a function that finds a field by its name. It returns nil for a format that it cannot follow.
func Compile(text string, fieldNamed func(name string) Field) *Format {
	if len(text) > longestFormat {
		return nil
	}
	p := newParser(text, fieldNamed)
	template, f := p.text(), &Format{}
	directive := regexp.MustCompile(`%([-+ #0]*\d{0,3}(?:\.\d{1,3})?)(hh|h|ll|l|L|z|t|)(p[[:alnum:]]*|.|$)`)
	end := 0
	for _, at := range directive.FindAllStringSubmatchIndex(template, -1) {
		flags, length, verb := template[at[2]:at[3]], template[at[4]:at[5]], template[at[6]:at[7]]
		f.ending += template[end:at[0]]
		if end = at[1]; verb == "%" {
			f.ending += "%"
			continue
		}
		c, isKnown := newConversion(flags, length, verb)
		if !isKnown || len(f.conversions) == mostDirectives {
			return nil
		}
		p.expect(",")
		c.before, c.argument = f.ending, p.expression()
		f.conversions, f.ending = append(f.conversions, c), ""
	}
	f.ending = strings.TrimRight(f.ending+template[end:], "\n")
	if p.failed || len(p.tokens) > 0 {
		return nil
	}
	return f
}

func newConversion(flags, length, verb string) (c conversion, isKnown bool) {
	c.bits = map[string]int{"hh": 8, "h": 16, "": 32, "l": 64, "ll": 64, "L": 64, "z": 64, "t": 64}[length]
	switch verb {
	case "d", "i", "u":
		c.verb, c.spelled = verb[0], "%"+flags+"d"
	case "x", "X", "o", "c", "s":
		c.verb, c.spelled = verb[0], "%"+flags+verb
	case "p", "px", "pK", "ps", "pS", "pf", "pF": // the last four ask for a symbol, and get its address
		c.verb, c.spelled = 'p', "%"+flags+"s"
	default:
		return c, false
	}
	return c, true
}

// Append appends the text of a payload.
func (f *Format) Append(dst, payload []byte) []byte {
	for i := range f.conversions {
		c := &f.conversions[i]
		dst = c.append(append(dst, c.before...), c.argument(payload))
	}
	return append(dst, f.ending...)
}

func (c *conversion) append(dst []byte, v Value) []byte {
	switch {
	case v.IsText && c.verb == 's':
		return fmt.Appendf(dst, c.spelled, v.Text)
	case v.IsText:
		return append(dst, v.Text...)
	case c.verb == 'p' && v.Number == 0:
		return fmt.Appendf(dst, c.spelled, "(nil)")
	case c.verb == 'p' || c.verb == 's': // a string in the kernel's memory is not in the payload
		return fmt.Appendf(dst, c.spelled, "0x"+strconv.FormatUint(uint64(v.Number), 16))
	case c.verb == 'd' || c.verb == 'i':
		return fmt.Appendf(dst, c.spelled, narrow(v.Number, c.bits, true))
	case v.Number == 0: // C gives 0 no prefix
		return fmt.Appendf(dst, strings.Replace(c.spelled, "#", "", 1), 0)
	}
	return fmt.Appendf(dst, c.spelled, uint64(narrow(v.Number, c.bits, false)))
}

// narrow converts a number to a C type of that many bits.
func narrow(number int64, bits int, isSigned bool) int64 {
	unused := 64 - bits
	if isSigned {
		return number << unused >> unused
	}
	return int64(uint64(number) << unused >> unused)
}
