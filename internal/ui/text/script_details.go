package text

import (
	"cmp"
	"fmt"

	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// TimeBase says what times are counted from.
type TimeBase uint8

// The bases.
const (
	SinceBoot TimeBase = iota
	SinceFirstSample
	SinceLastSample
)

// shownTime must be given the samples in order.
func (w *ScriptWriter) shownTime(time uint64) uint64 {
	if w.options.Times == SinceBoot {
		return time
	}
	if w.baseTime == 0 {
		w.baseTime = time
	}
	shown := time - min(time, w.baseTime)
	if w.options.Times == SinceLastSample {
		w.baseTime = time
	}
	return shown
}

func appendDataSource(dst []byte, d profile.DataSource) []byte {
	return fmt.Appendf(dst, "%16x |OP %s|LVL %s|SNP %s|TLB %s|LCK %s|BLK  %s", uint64(d), d.Operation(), d.Access(), d.Snoop(), d.TLB(), d.Locked(), d.Blocked())
}

func appendBranchEnd(dst []byte, end script.BranchEnd) []byte {
	if end.Frame == nil {
		return append(dst, "[unknown]"...)
	}
	return fmt.Appendf(plain.Append(dst, end.Frame.Name()), "+%#x", end.Offset)
}

// appendEnding ends a sample's line with the fields that few ask for.
func (w *ScriptWriter) appendEnding(dst []byte, s *script.Sample, fields Fields) []byte {
	if fields&FieldBranchSymbols != 0 {
		for _, branch := range s.NamedBranches {
			dst = appendBranchEnd(append(dst, ' '), branch.Source)
			dst = appendBranchFlags(appendBranchEnd(append(dst, '/'), branch.Target), branch.Branch)
		}
	}
	if fields&FieldInstructionLength != 0 {
		dst = fmt.Appendf(dst, " ilen: %d", len(s.Code.Bytes))
	}
	if fields&FieldInstruction != 0 && len(s.Code.Bytes) > 0 {
		dst = fmt.Appendf(dst, " insn: % x", s.Code.Bytes)
	}
	dst = append(dst, '\n')
	// As in perf, a line is shown once for a run of samples.
	if fields&FieldSourceCode != 0 && s.Code.Line != 0 && (s.Code.Line != w.lastCode.Line || s.Code.File != w.lastCode.File) {
		w.lastCode = *s.Code
		dst = fmt.Appendf(dst, "|%-8d %s\n", s.Code.Line, plain.AppendSource(nil, s.Code.Text))
	}
	return dst
}

// AppendNotice appends a record that is no sample, in perf's form.
func (w *ScriptWriter) AppendNotice(dst []byte, n *source.Notice) []byte {
	origin := script.Sample{Sample: &source.Sample{Thread: n.Thread, Time: n.Time, CPU: -1}}
	fields := w.fields[0] &^ (FieldPeriod | FieldEvent | FieldCPU)
	if n.Switch != nil {
		origin.CPU = n.Switch.CPU
		fields |= w.fields[0] & FieldCPU
	}
	if w.options.Times != SinceBoot {
		origin.Time -= min(n.Time, cmp.Or(w.baseTime, n.Time))
	}
	return append(append(append(w.appendOrigin(dst, &origin, fields, false), "PERF_RECORD_"...), plain.String(describeNotice(n))...), '\n')
}

func describeNotice(n *source.Notice) string {
	c := n.Change
	switch {
	case n.IsExit:
		return fmt.Sprintf("EXIT(%d:%d)", n.Thread.PID, n.Thread.TID)
	case n.Switch != nil && n.Switch.Preempted:
		return "SWITCH OUT preempt"
	case n.Switch != nil && n.Switch.Out:
		return "SWITCH OUT"
	case n.Switch != nil:
		return "SWITCH IN"
	case c.Kind == perfdata.Executed:
		return fmt.Sprintf("COMM exec: %s:%d/%d", c.Name, c.PID, c.TID)
	case c.Kind == perfdata.Renamed:
		return fmt.Sprintf("COMM: %s:%d/%d", c.Name, c.PID, c.TID)
	case c.Kind != perfdata.Mapped:
		return fmt.Sprintf("FORK(%d:%d):(%d:%d)", c.PID, c.TID, c.ParentPID, c.ParentTID)
	}
	// A mapping keeps whether it is code, and not its device or other rights. perf's first form of the record has just that.
	kind := "r"
	if c.Executable {
		kind = "x"
	}
	return fmt.Sprintf("MMAP %d/%d: [%#x(%#x) @ %#x]: %s %s", c.PID, c.TID, uint64(c.Start), c.Length, c.Offset, kind, c.Name)
}
