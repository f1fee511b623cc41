package text

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// AnnotateOptions describe the look of a listing.
type AnnotateOptions struct {
	Style
	Unit      listing.Unit
	RawBytes  bool
	LineNotes bool // hot instructions end in their file and line
	FullPaths bool
	Explain   bool // say how each access got its type or why it has none, and shorten no names
}

// Annotate draws the functions of a listing, and returns their warnings.
func Annotate(w io.Writer, l *listing.Listing, options AnnotateOptions) ([]string, error) {
	return l.Each(func(dst []byte, function *listing.Function) []byte {
		const usualLineSize = 64
		dst = slices.Grow(dst, usualLineSize*len(function.Instructions))
		f := functionWriter{AnnotateOptions: &options, listing: l, Function: function, out: dst}
		f.write()
		return f.out
	}, func(drawn []byte) error {
		_, err := w.Write(drawn)
		return err
	})
}

type functionWriter struct {
	*AnnotateOptions
	*listing.Function
	listing *listing.Listing
	out     []byte

	width        int    // of one cost
	blank, zeros string // the cost columns of a line with no cost, and of an instruction with none
	addressWidth int
	shortNames   map[string]string
}

func (f *functionWriter) write() {
	f.width = 8
	if f.Unit.Measure == listing.PeriodCount {
		f.width = max(12, 1+len(strconv.FormatUint(f.listing.Events[0].Total.Period, 10)))
	}
	start := len(f.out)
	f.appendInstructionCosts(&listing.Instruction{})
	f.zeros, f.out = string(f.out[start:]), f.out[:start]
	f.blank = strings.Repeat(" ", len(f.zeros)-1) + ":"
	if count := len(f.Instructions); count > 0 {
		f.addressWidth = 3 + len(strconv.FormatUint(uint64(max(f.Address, f.Instructions[count-1].Address)), 16))
	}
	f.writeCopies()
	f.writeHotLines()
	f.writeLoops()
	f.writeHeading()
	var shown []listing.Frame
	for i := range f.Instructions {
		instruction := &f.Instructions[i]
		if instruction.Notes != nil && f.writeSectionStart(instruction) {
			shown = nil
		}
		if instruction.Loop != nil {
			f.writeLoopStart(instruction)
		}
		if instruction.Frames != nil {
			f.writeSource(instruction.Frames, shown)
		}
		shown = instruction.Frames
		f.writeInstruction(instruction)
	}
	f.writeSkipped(f.SkippedAtEnd)
	f.out = append(f.out, '\n')
}

func (f *functionWriter) appendCosts(self, children listing.Costs) {
	f.appendColumns(self, f.Self, f.width)
	if f.listing.HasStacks {
		f.appendColumns(children, f.Children, f.width+1)
	}
}

func (f *functionWriter) appendInstructionCosts(instruction *listing.Instruction) {
	f.appendCosts(instruction.Self, instruction.Children)
	if f.listing.HasTypes {
		f.appendColumns(instruction.DataCost(), f.DataWhole, f.width+1)
	}
	f.out = append(f.out, " :"...)
}

// appendColumns appends a cost for each event. Local percentages are of whole.
func (f *functionWriter) appendColumns(costs, whole listing.Costs, width int) {
	for column, event := range f.listing.Events {
		cost := costs.At(column)
		f.out = f.appendUnit(f.out, f.Unit, cost, f.Unit.Percent(cost, whole.At(column), event.Total), width)
	}
}

// appendUnit appends a cost in the chosen unit, coloured by its percentage.
func (s Style) appendUnit(dst []byte, unit listing.Unit, cost profile.Cost, percent float64, width int) []byte {
	color := heat(percent)
	switch dst = s.begin(dst, color); unit.Measure {
	case listing.SampleCount:
		dst = appendNumber(dst, cost.Samples, 10, width)
	case listing.PeriodCount:
		dst = appendNumber(dst, cost.Period, 10, width)
	default:
		dst = appendPercent(dst, percent, width)
	}
	return s.end(dst, color)
}

func measureName(unit listing.Unit) string {
	return [...]string{listing.Percentage: "Percent", listing.SampleCount: "Samples", listing.PeriodCount: "Period"}[unit.Measure]
}

func (f *functionWriter) appendColumnTitles(titles ...string) {
	for i, title := range titles {
		f.out = appendRight(f.out, []byte(title), (f.width+min(i, 1))*len(f.listing.Events))
	}
}

func (f *functionWriter) costTitles() []string {
	if f.listing.HasStacks {
		return []string{measureName(f.Unit), "Children"}
	}
	return []string{measureName(f.Unit)}
}

func (f *functionWriter) writeHeading() {
	start := len(f.out)
	titles := f.costTitles()
	if f.listing.HasTypes {
		titles = append(titles, "Data")
	}
	f.appendColumnTitles(titles...)
	f.out = fmt.Appendf(f.out, " |\tSource code & Disassembly of %s for %s (%d samples, percent: %s)\n",
		plain.String(f.Frame.Module.Name), eventsName(f.listing.Events, f.listing.GroupName), f.Self.At(0).Samples, f.Unit.Base())
	f.out = append(appendRepeat(f.out, '-', len(f.out)-start+4), '\n')
	if f.listing.MovesData {
		f.out = append(f.out, f.blank+"  "+skidNote+"\n"...)
	}
	if f.Copies == nil {
		f.writeSymbolLine(uint64(f.Address), f.Frame.Name())
	}
}

func (f *functionWriter) writeSymbolLine(address uint64, name string) {
	f.out = fmt.Appendf(f.out, "%s  %016x <", f.blank, address)
	f.out = append(f.paint(f.out, bold, name), ">:\n"...)
}

// writeSectionStart reports whether a label or a copy starts at the instruction, or a gap ends there.
func (f *functionWriter) writeSectionStart(instruction *listing.Instruction) bool {
	f.writeSkipped(instruction.Skipped)
	if c := instruction.Copy; c != nil {
		f.out = append(f.out, f.blank+"\n"+f.blank+"  "...)
		f.out = append(f.paint(f.out, bold, fmt.Sprintf("%s, copy %d: in %s at %s", f.short(f.Frame.Name()), c.Number, f.short(c.Host.Name()), f.position(c.File, c.Line))), '\n')
	}
	if instruction.Starts != nil {
		f.out = append(f.out, f.blank+"\n"...)
		f.writeSymbolLine(uint64(instruction.Address), instruction.Starts.Name())
	}
	return instruction.Copy != nil || instruction.Starts != nil || instruction.Skipped > 0
}

// longestName is the length, in bytes, above which a name that is repeated loses template arguments.
const longestName = 100

func (f *functionWriter) short(name string) string {
	if len(name) <= longestName || f.Explain {
		return name
	}
	if f.shortNames == nil {
		f.shortNames = map[string]string{}
	}
	if f.shortNames[name] == "" {
		f.shortNames[name] = symname.Shorten(name, longestName)
	}
	return f.shortNames[name]
}

func (f *functionWriter) shortText(text string) string {
	if len(text) <= longestName {
		return text
	}
	return ShortenSymbol(text, f.short)
}

// ShortenSymbol shortens the symbol in an instruction such as: jmp 7e63 <name+0x53>.
func ShortenSymbol(text string, shorten func(name string) string) string {
	start, end := strings.Index(text, " <")+2, strings.LastIndexByte(text, '>')
	if offset := strings.LastIndex(text, "+0x"); offset > start {
		end = offset
	}
	if start < 2 || end < start {
		return text
	}
	return text[:start] + shorten(text[start:end]) + text[end:]
}

func (f *functionWriter) position(file string, line int) string {
	switch {
	case file == "":
		return "??"
	case !f.FullPaths:
		file = path.Base(file)
	}
	if line == 0 {
		return file + ":?" // the compiler gave this code to no line
	}
	return file + ":" + strconv.Itoa(line)
}

// writeSource writes the part of an inline chain that differs from the one above, outermost first.
func (f *functionWriter) writeSource(frames, shown []listing.Frame) {
	for depth := listing.SharedDepth(frames, shown); depth < len(frames); depth++ {
		frame := frames[len(frames)-1-depth]
		f.out = append(f.out, f.blank+"  "...)
		for range depth {
			f.out = append(f.out, "| "...)
		}
		position := f.position(frame.Line.File, frame.Line.Number)
		if depth > 0 {
			position = f.short(frame.Function.Name()) + " " + position
		}
		f.out = f.paint(f.out, magenta, position)
		f.appendLineText(frame.Line)
		f.out = append(f.out, '\n')
	}
}

func (f *functionWriter) appendLineText(line *listing.Line) {
	if text, ok := line.Text(); ok {
		f.out = f.end(plain.AppendSource(f.begin(append(f.out, "  "...), blue), strings.TrimSpace(text)), blue)
	}
}

func (f *functionWriter) writeInstruction(instruction *listing.Instruction) {
	if instruction.Children == nil && instruction.DataCost() == nil {
		f.out = append(f.out, f.zeros...)
	} else {
		f.appendInstructionCosts(instruction)
	}
	f.out = appendAddress(f.out, uint64(instruction.Address), f.addressWidth)
	if instruction.IsJumpTarget {
		f.out = append(f.out, ": >  "...)
	} else {
		f.out = append(f.out, ":    "...)
	}
	if instruction.HotLink() != nil {
		f.out[len(f.out)-2] = '*'
	}
	if f.RawBytes {
		const usualBytes = 10
		f.out = appendLeft(f.out, fmt.Sprintf("% x ", instruction.Bytes), 3*usualBytes)
	}
	textStart := len(f.out)
	f.out = plain.Append(f.out, f.shortText(instruction.Text))
	if instruction.Blamed != nil || instruction.Notes != nil {
		f.appendRemarks(instruction, textStart)
	}
	if f.LineNotes && len(instruction.Frames) > 0 && f.isWarm(instruction.Self, f.Self) {
		f.out = f.paint(f.out, magenta, " // "+f.position(instruction.Frames[0].Line.File, instruction.Frames[0].Line.Number))
	}
	if instruction.Notes == nil {
		f.out = append(f.out, '\n')
		return
	}
	f.endWithData(instruction.Data)
	f.writeDestinations(instruction)
}

func (f *functionWriter) isWarm(costs, whole listing.Costs) bool {
	for column, event := range f.listing.Events {
		if f.Unit.Percent(costs.At(column), whole.At(column), event.Total) >= warmPercent {
			return true
		}
	}
	return false
}

// startNote starts a line about the instruction above.
func (f *functionWriter) startNote(mark string) {
	f.out = append(appendRepeat(append(f.out, f.blank...), ' ', f.addressWidth+7), mark...)
}

// endWithData ends an instruction's line, in perf's form if it has a type.
func (f *functionWriter) endWithData(data *listing.Data) {
	if data != nil && data.Outcome != datatype.Unresolved {
		f.out = f.paint(append(f.out, "\t\t# data-type: "...), magenta, DataLabel(data.Access))
	}
	if f.out = append(f.out, '\n'); data != nil && f.Explain {
		f.startNote("# ")
		f.out = append(plain.Append(f.out, data.Explanation()), '\n')
	}
}

// writeDestinations says where a call goes, as far as its own text does not.
func (f *functionWriter) writeDestinations(instruction *listing.Instruction) {
	write := func(name, module string, cost *profile.Cost) {
		f.startNote("-> ")
		if f.out = plain.Append(f.out, f.short(name)); module != f.Frame.Module.Name {
			f.out = plain.Append(append(f.out, " in "...), module)
		}
		if cost != nil {
			f.out = fmt.Appendf(f.out, " (%d samples)", cost.Samples)
		}
		f.out = append(f.out, '\n')
	}
	target, callees := instruction.Target, instruction.Callees
	if target != nil && target.Through != nil {
		target = target.Through
	}
	if target != nil && target.Module != nil {
		isInText := target.Module == f.Frame.Module && (!instruction.Target.IsIndirect || target.Name == "")
		if len(callees) == 0 && !isInText {
			write(target.Name, target.Module.Name, nil)
		}
		if len(callees) == 1 && isInText && instruction.Target.Name == callees[0].Frame.Name() {
			return
		}
	}
	const mostCallees = 8
	for _, callee := range callees[:min(len(callees), mostCallees)] {
		cost := callee.Cost.At(0)
		write(callee.Frame.Name(), callee.Frame.Module.Name, &cost)
	}
	if len(callees) > mostCallees {
		write(fmt.Sprintf("%d more", len(callees)-mostCallees), f.Frame.Module.Name, nil)
	}
}
