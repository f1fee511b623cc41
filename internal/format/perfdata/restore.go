package perfdata

import (
	"fmt"
	"strings"
)

// Text describes the payload's fields in the syntax of tracefs, so that a bundle can store them.
func (t *TraceFormat) Text() string {
	var text strings.Builder
	for _, f := range t.fields {
		signed := 0
		if f.signed {
			signed = 1
		}
		fmt.Fprintf(&text, "field:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n", f.declaration(), f.offset, f.size, signed)
	}
	if t.printFormat != "" {
		fmt.Fprintf(&text, "print fmt: %s\n", t.printFormat)
	}
	return text.String()
}

// declaration makes up a C declaration that parseTraceField reads as this field. The real type is
// not kept: all that matters of it is whether it is text, so every field is some kind of char.
func (f *traceField) declaration() string {
	var text strings.Builder
	if f.relative {
		text.WriteString("__rel_loc ")
	} else if f.dynamic {
		text.WriteString("__data_loc ")
	}
	if !f.text {
		text.WriteString("unsigned ")
	}
	text.WriteString("char ")
	if f.pointer {
		text.WriteString("*")
	}
	text.WriteString(f.name)
	if f.array {
		fmt.Fprintf(&text, "[%d]", f.elements)
	}
	return text.String()
}

// ParseTraceFormat is the reverse of Text.
func ParseTraceFormat(name, text string) *TraceFormat {
	_, format := parseTraceFormat("", text)
	format.Name = name
	return format
}
