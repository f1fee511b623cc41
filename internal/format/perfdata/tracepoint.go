package perfdata

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata/printfmt"
)

// TraceFormat is the layout of a tracepoint's raw payload.
type TraceFormat struct {
	Name   string // system:event
	fields []traceField

	printFormat string
	compile     sync.Once
	printer     *printfmt.Format // nil if printFormat cannot be followed
}

type traceField struct {
	name         string
	offset, size uint64
	elements     uint64 // of an array; 0 if not known
	signed       bool
	pointer      bool
	text         bool
	array        bool
	dynamic      bool // the field holds the offset and length of its data
	relative     bool // that offset counts from the end of the field
}

const tracingMagic = "\x17\x08\x44tracing"

// readTracingData reads the format files that perf copies from tracefs.
func (f *File) readTracingData(data []byte) bool {
	c := wire.NewCursor(data, f.Order)
	if string(c.Bytes(uint64(len(tracingMagic)))) != tracingMagic {
		return false
	}
	c.CString()       // version
	c.Skip(1 + 1 + 4) // byte order, size of a long, page size
	for range 2 {     // header_page and header_event
		c.CString()
		c.Skip(c.U64())
	}
	f.Header.formats = map[uint64]*TraceFormat{}
	readSystem := func(system string) {
		for range c.Count(uint64(c.U32()), 8) {
			id, format := parseTraceFormat(system, string(c.Bytes(c.U64())))
			f.Header.formats[id] = format
		}
	}
	readSystem("ftrace")
	for range c.Count(uint64(c.U32()), 5) {
		readSystem(c.CString())
	}
	return !c.Failed()
}

func parseTraceFormat(system, text string) (id uint64, format *TraceFormat) {
	format = &TraceFormat{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch key {
		case "name":
			format.Name = system + ":" + strings.TrimSpace(value)
		case "ID":
			id, _ = strconv.ParseUint(strings.TrimSpace(value), 10, 64)
		case "print fmt":
			format.printFormat = strings.TrimSpace(value)
		case "field":
			if field := parseTraceField(value); !strings.HasPrefix(field.name, "common_") {
				format.fields = append(format.fields, field)
			}
		}
	}
	return id, format
}

// parseTraceField reads `char prev_comm[16];	offset:8;	size:16;	signed:0;`.
func parseTraceField(text string) traceField {
	declaration, properties, _ := strings.Cut(text, ";")
	kind, name := "", declaration
	if space := strings.LastIndexAny(declaration, " *"); space >= 0 {
		kind, name = declaration[:space+1], declaration[space+1:]
	}
	var field traceField
	var bound string
	field.name, bound, field.array = strings.Cut(name, "[")
	field.elements, _ = strconv.ParseUint(strings.TrimSuffix(bound, "]"), 10, 32) // it can be a constant's name
	field.relative = strings.HasPrefix(kind, "__rel_loc")
	field.dynamic = field.relative || strings.HasPrefix(kind, "__data_loc")
	field.pointer = strings.Contains(kind, "*")
	field.text = (field.array || field.dynamic) && !field.pointer && strings.Contains(kind, "char") && !strings.Contains(kind, "unsigned")
	for property := range strings.SplitSeq(properties, ";") {
		key, digits, _ := strings.Cut(strings.TrimSpace(property), ":")
		switch value, _ := strconv.ParseUint(digits, 10, 32); key {
		case "offset":
			field.offset = value
		case "size":
			field.size = value
		case "signed":
			field.signed = value != 0
		}
	}
	return field
}

// AppendPayload appends a raw payload by the kernel's own format for it, or else as `name=value` pairs.
// All calls must give the same order.
func (t *TraceFormat) AppendPayload(dst, raw []byte, order wire.Order) []byte {
	t.compile.Do(func() {
		t.printer = printfmt.Compile(t.printFormat, func(name string) printfmt.Field {
			i := slices.IndexFunc(t.fields, func(field traceField) bool { return field.name == name })
			if i < 0 {
				return nil
			}
			return func(raw []byte, index int64) printfmt.Value { return t.fields[i].read(raw, order, index) }
		})
	})
	if t.printer != nil {
		return t.printer.Append(dst, raw)
	}
	for i := range t.fields {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = t.fields[i].appendValue(append(append(dst, t.fields[i].name...), '='), raw, order)
	}
	return dst
}

func (field *traceField) appendValue(dst, raw []byte, order wire.Order) []byte {
	switch v := field.read(raw, order, -1); {
	case v.IsText:
		return append(dst, v.Text...)
	case field.pointer:
		return strconv.AppendUint(append(dst, "0x"...), uint64(v.Number), 16)
	case field.signed:
		return strconv.AppendInt(dst, v.Number, 10)
	default:
		return strconv.AppendUint(dst, uint64(v.Number), 10)
	}
}

// read returns the field, or with an index that is not negative, one element of it.
func (field *traceField) read(raw []byte, order wire.Order, index int64) printfmt.Value {
	text := func(text string) printfmt.Value { return printfmt.Value{Text: text, IsText: true} }
	c := wire.NewCursor(raw, order)
	c.MoveTo(field.offset)
	size, isWhole := field.size, index < 0
	switch {
	case !isWhole && uint64(index) >= field.elements:
		return text("?")
	case !isWhole:
		size /= field.elements
		c.Skip(uint64(index) * size)
	case field.dynamic:
		location := uint64(c.U32()) // 16 bits of length, above 16 bits of offset
		start := location & 0xffff
		if field.relative {
			start += uint64(c.Offset())
		}
		c.MoveTo(start)
		size = location >> 16
	}
	switch {
	case size > uint64(c.Remaining()) || c.Failed():
		return text("?")
	case isWhole && field.text:
		return text(wire.StringAt(c.Bytes(size), 0))
	case isWhole && (field.array || field.dynamic) || size == 0 || size > 8:
		return text(hex.EncodeToString(c.Bytes(size)))
	case field.signed && !field.pointer:
		unused := 64 - 8*size // shifting up and back down extends the sign
		return printfmt.Value{Number: int64(c.Uint(int(size))<<unused) >> unused}
	}
	return printfmt.Value{Number: int64(c.Uint(int(size)))}
}
