package text

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Fields is a set of the fields of `perf script -F`.
type Fields uint32

// The fields, in the order of fieldNames.
const (
	FieldComm Fields = 1 << iota
	FieldPID
	FieldTID
	FieldCPU
	FieldTime
	FieldPeriod
	FieldEvent
	FieldTrace
	FieldAddr
	FieldDataSource
	FieldWeight
	FieldIP
	FieldSym
	FieldSymOffset
	FieldDSO
	FieldSourceLine
	FieldBranches
	FieldBranchSymbols
	FieldDSOOffset
	FieldInstruction
	FieldInstructionLength
	FieldSourceCode
)

// FieldNames lists the fields by their names in perf.
const FieldNames = "comm, pid, tid, cpu, time, period, event, trace, addr, data_src, weight, ip, sym, symoff, dso, srcline, brstack, " +
	"brstacksym, dsoff, insn, insnlen, srccode"

// FieldNamed returns the field of that name, or 0.
func FieldNamed(name string) Fields {
	for bit, known := range strings.Split(FieldNames, ", ") {
		if known == name {
			return 1 << bit
		}
	}
	return 0
}

// ScriptOptions choose the fields: those in Only if it is set, and else each
// event's usual ones; then with Add and without Remove.
type ScriptOptions struct {
	Only, Add, Remove Fields
	Nanoseconds       bool
	Times             TimeBase
	FullPaths         bool // of source files
}

// ScriptWriter draws samples as `perf script` does.
type ScriptWriter struct {
	options    ScriptOptions
	events     []profile.Event
	fields     []Fields // by event
	eventWidth int
	drawn      []drawnSite // by Site.ID
	baseTime   uint64
	lastCode   script.Code
}

// drawnSite is what follows the address of a frame.
type drawnSite struct {
	text   string
	fields Fields
}

// NewScriptWriter returns a writer for the samples of some events.
func NewScriptWriter(events []profile.Event, options ScriptOptions) *ScriptWriter {
	w := &ScriptWriter{options: options, events: events}
	for _, event := range events {
		fields := options.Only
		if fields == 0 {
			fields = usualFields(event)
		}
		w.fields, w.eventWidth = append(w.fields, (fields|options.Add)&^options.Remove), max(w.eventWidth, len(event.Name))
	}
	return w
}

func usualFields(event profile.Event) Fields {
	const place = FieldIP | FieldSym | FieldSymOffset | FieldDSO
	if event.IsImported() {
		return FieldPeriod | FieldEvent | FieldTrace | FieldIP | FieldSym | FieldDSO
	}
	fields := FieldComm | FieldTID | FieldEvent
	if event.HasCPUs {
		fields |= FieldCPU
	}
	if event.HasTimes {
		fields |= FieldTime
	}
	switch {
	case !event.IsTracepoint:
		return fields | FieldPeriod | place
	case event.HasStacks:
		return fields | FieldTrace | place
	}
	return fields | FieldTrace
}

// Append appends one sample.
func (w *ScriptWriter) Append(dst []byte, s *script.Sample) []byte {
	fields := w.fields[s.Event]
	asStack := s.HasStack && fields&FieldIP != 0
	s.Time = w.shownTime(s.Time)
	dst = w.appendOrigin(dst, s, fields, asStack)
	dst = w.appendPayload(dst, s, fields)
	switch {
	case asStack:
		dst = append(dst, '\n')
		for _, entry := range s.Stack {
			dst = append(w.appendEntry(append(dst, '\t'), entry, fields), '\n')
		}
	case fields&FieldIP != 0:
		dst = w.appendEntry(append(dst, ' '), s.Stack[0], fields)
	}
	if fields&FieldBranches != 0 {
		for branch := range s.Branches.All() {
			dst = appendBranchFlags(fmt.Appendf(dst, " %#x/%#x", uint64(branch.From), uint64(branch.To)), branch)
		}
	}
	return w.appendEnding(dst, s, fields)
}

func (w *ScriptWriter) appendOrigin(dst []byte, s *script.Sample, fields Fields, asStack bool) []byte {
	if fields&FieldComm != 0 {
		if !asStack {
			dst = appendRepeat(dst, ' ', 16-len(s.Thread.Name))
		}
		dst = append(plain.Append(dst, s.Thread.Name), ' ')
	}
	var digits [24]byte
	switch fields & (FieldPID | FieldTID) {
	case FieldPID | FieldTID:
		dst = fmt.Appendf(dst, "%7d/%-7d ", s.Thread.PID, s.Thread.TID)
	case FieldPID:
		dst = append(appendRight(dst, strconv.AppendInt(digits[:0], int64(s.Thread.PID), 10), 7), ' ')
	case FieldTID:
		dst = append(appendRight(dst, strconv.AppendInt(digits[:0], int64(s.Thread.TID), 10), 7), ' ')
	}
	if fields&FieldCPU != 0 {
		dst = fmt.Appendf(dst, "[%03d] ", s.CPU)
	}
	if fields&FieldTime != 0 {
		const second = 1_000_000_000
		fraction := strconv.AppendUint(digits[:0], second+s.Time%second, 10)[1:]
		if !w.options.Nanoseconds {
			fraction = fraction[:6]
		}
		dst = append(append(append(appendNumber(dst, s.Time/second, 10, 5), '.'), fraction...), ": "...)
	}
	if fields&FieldPeriod != 0 {
		dst = append(appendNumber(dst, s.Period, 10, 10), ' ')
	}
	if fields&FieldEvent != 0 {
		name := w.events[s.Event].Name
		dst = append(plain.Append(appendRepeat(dst, ' ', w.eventWidth-len(name)), name), ": "...)
	}
	return dst
}

func (w *ScriptWriter) appendPayload(dst []byte, s *script.Sample, fields Fields) []byte {
	if fields&FieldTrace != 0 {
		dst = plain.Append(dst, s.Payload.String())
		for _, label := range s.Labels {
			dst = plain.Append(dst, label.Key+"="+label.Value+" ")
		}
	}
	if fields&FieldAddr != 0 {
		dst = appendNumber(dst, uint64(s.Memory.Address), 16, 16)
	}
	if fields&FieldDataSource != 0 {
		dst = appendDataSource(dst, s.Memory.Source)
	}
	if fields&FieldWeight != 0 {
		dst = appendNumber(dst, s.Memory.Latency, 10, 16)
	}
	return dst
}

func (w *ScriptWriter) appendEntry(dst []byte, entry script.Entry, fields Fields) []byte {
	dst = append(dst, "               0"...)
	for rest, at := entry.PC, len(dst)-1; rest != 0; rest, at = rest>>4, at-1 {
		dst[at] = "0123456789abcdef"[rest&15]
	}
	for entry.ID >= len(w.drawn) {
		w.drawn = append(w.drawn, drawnSite{})
	}
	drawn := &w.drawn[entry.ID]
	if fields &= FieldIP | FieldSym | FieldSymOffset | FieldDSO | FieldDSOOffset | FieldSourceLine; drawn.fields != fields {
		*drawn = drawnSite{string(w.appendSite(dst[len(dst):], entry.Site, fields)), fields}
	}
	return append(dst, drawn.text...)
}

func (w *ScriptWriter) appendSite(dst []byte, site *script.Site, fields Fields) []byte {
	frame := site.Frame
	switch {
	case fields&FieldSym == 0:
	case frame.Kind == query.Unnamed:
		dst = append(dst, " [unknown]"...)
	default:
		if dst = plain.Append(append(dst, ' '), frame.Name()); fields&FieldSymOffset != 0 && hasOffsets(frame) {
			dst = fmt.Appendf(dst, "%+#x", int64(site.Offset))
		}
	}
	switch {
	case frame.Kind == query.Source && fields&(FieldSym|FieldDSO) != 0:
		dst = append(dst, " (inlined)"...)
	case fields&FieldDSOOffset != 0:
		dst = fmt.Appendf(dst, " (%s+%#x)", plain.String(frame.Module.Path), uint64(site.Address))
	case fields&FieldDSO != 0:
		dst = append(plain.Append(append(dst, " ("...), frame.Module.Path), ')')
	}
	switch {
	case fields&FieldSourceLine == 0:
	case site.File == "":
		dst = append(dst, "\n  ??:0"...)
	case w.options.FullPaths:
		dst = fmt.Appendf(dst, "\n  %s:%d", plain.String(site.File), site.Line)
	default:
		dst = fmt.Appendf(dst, "\n  %s:%d", plain.String(path.Base(site.File)), site.Line)
	}
	return dst
}

// hasOffsets is false where a frame's addresses are made up.
func hasOffsets(frame *query.Frame) bool {
	return !frame.IsStackEnd() && frame.Module.Kind != module.Given
}

func appendBranchFlags(dst []byte, branch profile.Branch) []byte {
	mark := func(set bool, letter byte) byte {
		if set {
			return letter
		}
		return '-'
	}
	prediction := mark(branch.Predicted, 'P')
	if branch.Mispredicted {
		prediction = 'M'
	}
	return fmt.Appendf(dst, "/%c/%c/%c/%d ", prediction,
		mark(branch.InTransaction, 'X'), mark(branch.Aborted, 'A'), branch.Cycles)
}
