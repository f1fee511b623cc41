package perfdata

import (
	"debug/elf"
	"fmt"
	"strings"
)

// SetMachine gives the architecture of a header that was not read from a recording.
func (h *Header) SetMachine(machine elf.Machine) { h.machine = machine }

// Text describes the payload's fields in the syntax of tracefs, with types
// only as exact as showing the payload needs.
func (t *TraceFormat) Text() string {
	var text strings.Builder
	only := func(set bool, word string) string {
		if set {
			return word
		}
		return ""
	}
	for _, f := range t.fields {
		kind := only(f.relative, "__rel_loc ") + only(f.dynamic && !f.relative, "__data_loc ") + only(!f.text, "unsigned ") + "char " + only(f.pointer, "*")
		fmt.Fprintf(&text, "field:%s%s%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n", kind, f.name, only(f.array, "[]"), f.offset, f.size, len(only(f.signed, "1")))
	}
	return text.String()
}

// ParseTraceFormat is the reverse of Text.
func ParseTraceFormat(name, text string) *TraceFormat {
	_, format := parseTraceFormat("", text)
	format.Name = name
	return format
}
