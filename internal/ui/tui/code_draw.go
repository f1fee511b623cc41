package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type rowKind uint8

const (
	instructionRow rowKind = iota
	sourceRow
	labelRow
	copyRow
	loopRow
	gapRow // instructions that are left out
)

// codeRow is an instruction, or a line that leads up to one.
type codeRow struct {
	kind        rowKind
	instruction int
	depth       int // of a source row, in the inline chain; 0 is outermost
}

func (v *codeView) frameOf(row codeRow) listing.Frame {
	frames := v.Instructions[row.instruction].Frames
	return frames[len(frames)-1-row.depth]
}

func (v *codeView) wantsSource() bool {
	return v.browser.options.Listing.Source && v.request.options.Source
}

// layOut lists the rows, and keeps the selected instruction where it is on the screen.
func (v *codeView) layOut() {
	at, above := v.selected(), v.cursor-v.top
	v.withSource = v.wantsSource()
	v.rows, v.rowOf = v.rows[:0], make([]int, len(v.Instructions))
	var shown []listing.Frame
	for i := range v.Instructions {
		instruction := &v.Instructions[i]
		if instruction.Notes != nil && instruction.Skipped > 0 {
			v.rows, shown = append(v.rows, codeRow{kind: gapRow, instruction: i}), nil
		}
		if instruction.Notes != nil && instruction.Copy != nil {
			v.rows, shown = append(v.rows, codeRow{kind: copyRow, instruction: i}), nil
		}
		if instruction.Notes != nil && instruction.Starts != nil {
			v.rows, shown = append(v.rows, codeRow{kind: labelRow, instruction: i}), nil
		}
		if instruction.StartsHotLoop() != nil {
			v.rows = append(v.rows, codeRow{kind: loopRow, instruction: i})
		}
		for depth := listing.SharedDepth(instruction.Frames, shown); v.withSource && depth < len(instruction.Frames); depth++ {
			v.rows = append(v.rows, codeRow{sourceRow, i, depth})
		}
		v.rowOf[i], v.rows, shown = len(v.rows), append(v.rows, codeRow{instruction: i}), instruction.Frames
	}
	var jumps []jump
	for i := range v.Instructions {
		if j := v.jumpOf(i); j != (jump{}) {
			jumps = append(jumps, j)
		}
	}
	if v.count, v.arrows = len(v.rows), placeArrows(jumps, len(v.rows)); at >= 0 {
		v.cursor, v.top = v.rowOf[at], v.rowOf[at]-above
	}
}

func (v *codeView) jumpOf(instruction int) jump {
	address := v.Instructions[instruction].Jump
	if to, listed := v.byAddress[address]; listed && address != 0 {
		return jump{int32(v.rowOf[instruction]), int32(v.rowOf[to])}
	}
	return jump{}
}

func (v *codeView) arrange(width int) (l line) {
	if v.withSource != v.wantsSource() {
		v.layOut()
	}
	v.width = width
	v.costWidth, v.addressWidth = len(" 100.00"), v.addressDigits()
	for i := range v.listing.Events {
		switch cost := v.Children.At(i); v.browser.unit().Measure {
		case listing.SampleCount:
			v.costWidth = max(v.costWidth, 1+digits(cost.Samples))
		case listing.PeriodCount:
			v.costWidth = max(v.costWidth, 1+digits(cost.Period))
		}
	}
	v.facts = eventNames(v.listing.Events) + " · " + extent(v.event(), v.Children.At(0))
	if v.Self.At(0) != v.Children.At(0) {
		v.facts += ", " + briefExtent(v.event(), v.Self.At(0)) + " own"
	}
	columns := v.costWidth * len(v.listing.Events)
	if l.addRight(heading, "Self", columns); v.listing.HasStacks {
		l.addRight(heading, "Total", columns)
	}
	if v.showsTime() {
		l.addRight(heading, "Time", timeWidth+1)
	}
	if v.showsBlame() {
		l.addRight(heading, "Blamed", columns)
	}
	if v.listing.HasTypes {
		l.addRight(heading, "Data", columns)
	}
	l.add(faint, "  "+v.browser.unitName())
	where := styled(faint, v.Frame.Module.Name)
	if count := v.listing.Len(); count > 1 {
		where.addf(strong, " · %d of %d", v.request.index+1, count)
	}
	if v.request.options.Hot {
		where.add(faint, " · hot code only")
	}
	if len(v.Copies) > 0 {
		where.addf(faint, " · inlined at %s", counted(len(v.Copies), "place"))
	}
	if v.withSource && len(v.Lines) > 0 && !slices.ContainsFunc(v.Lines, func(l *listing.Line) bool { return l.Source != nil }) {
		where.add(faint, " · source not found")
	}
	return spread(l, where, width)
}

// event returns the first of the listing's events, which sentences are about.
func (v *codeView) event() *profile.Event { return &v.listing.Events[0] }

// showsTime adds the column that a table of the same event has.
func (v *codeView) showsTime() bool {
	return len(v.listing.Events) == 1 && query.IsReadInSeconds(v.event())
}

// showsBlame leaves that column out where it would crowd the code, or say what the column of data says.
// The bar beside each instruction shows its blame in any case.
func (v *codeView) showsBlame() bool {
	const roomForCode = 64
	columns := 2
	if v.listing.HasStacks {
		columns++
	}
	taken := columns * v.costWidth * len(v.listing.Events)
	if v.showsTime() {
		taken += timeWidth + 1
	}
	return v.listing.MovesCode && !v.listing.HasTypes && v.width-taken >= roomForCode
}

// addressDigits leaves out the start that long addresses share, as the kernel's do,
// and on a tiny screen, all of it.
func (v *codeView) addressDigits() int {
	const short, narrowScreen = 8, 50
	if v.width < narrowScreen {
		return 0
	}
	var highest, differing uint64
	for i := range v.Instructions {
		address := uint64(v.Instructions[i].Address)
		highest, differing = max(highest, address), differing|address^uint64(v.Instructions[0].Address)
	}
	whole := len(strconv.FormatUint(highest, 16))
	if whole <= short || v.browser.wholeAddresses {
		return whole
	}
	return max(short-2, len(strconv.FormatUint(differing, 16)))
}

// addCosts adds a column for each event. Local percentages are of whole.
func (v *codeView) addCosts(l *line, costs, whole listing.Costs) {
	unit := v.browser.unit()
	for i, event := range v.listing.Events {
		l.addCost(unit, costs.At(i), unit.Percent(costs.At(i), whole.At(i), event.Total), v.costWidth)
	}
}

func (v *codeView) costColumns(self, children listing.Costs) (l line) {
	if v.addCosts(&l, self, v.Self); v.listing.HasStacks {
		v.addCosts(&l, children, v.Children)
	}
	if v.showsTime() {
		cost := self.At(0)
		if v.listing.HasStacks {
			cost = children.At(0)
		}
		l.addRight(normal, either(cost.IsZero(), "", briefExtent(v.event(), cost)), timeWidth+1)
	}
	return l
}

// share is the percentage that gives an instruction its heat.
func (v *codeView) share(instruction *listing.Instruction) float64 {
	return v.browser.unit().Percent(instruction.Heat().At(0), v.Children.At(0), v.listing.Events[0].Total)
}

func (v *codeView) eachHotRow(visit func(row int, percent float64)) {
	for _, i := range v.hot {
		visit(v.rowOf[i], v.share(&v.Instructions[i]))
	}
}

func (v *codeView) row(index int) line {
	// Beyond this, positions at the right would be too far from their lines.
	const widestText = 110
	row := v.rows[index]
	instruction, isInstruction := &v.Instructions[row.instruction], row.kind == instructionRow
	costs := &listing.Instruction{}
	if isInstruction {
		costs = instruction
	}
	l := v.costColumns(costs.Self, costs.Children)
	if v.showsBlame() {
		v.addCosts(&l, costs.Blamed, v.Blamed)
	}
	if v.listing.HasTypes {
		v.addCosts(&l, costs.DataCost(), v.DataWhole)
	}
	if isInstruction {
		address := strconv.FormatUint(uint64(instruction.Address), 16)
		share, mark := v.share(instruction), " "
		if heat(share) >= mild {
			mark = [...]string{"▏", "▎", "▌", "█"}[heat(share)-mild]
		}
		l.add(normal, " ").add(heat(share), mark).addRight(faint, address[max(0, len(address)-v.addressWidth):], v.addressWidth+1)
	} else {
		l.padTo(l.width + v.addressWidth + 3)
	}
	if !v.browser.hideArrows {
		var selected jump
		if at := v.rows[v.cursor]; at.kind == instructionRow {
			selected = v.jumpOf(at.instruction)
		}
		lanes := min(v.arrows.used, v.width/26)
		l.add(normal, " ").join(v.arrows.draw(index, lanes, selected, isInstruction && instruction.IsJumpTarget))
	}
	room := v.width - l.width - 1
	text, note := v.content(row, room)
	if text = text.shifted(v.shift); text.width+note.width+columnGap <= widestText {
		room = min(room, widestText)
	}
	return *l.add(normal, " ").join(spread(text, note, room))
}

// content returns a row's text, and the note at its right.
func (v *codeView) content(row codeRow, room int) (text, note line) {
	instruction := &v.Instructions[row.instruction]
	switch row.kind {
	case labelRow:
		return v.labelContent(row.instruction, room)
	case copyRow:
		return styled(accent, v.describeCopy(instruction.Copy, room)+":"), note
	case loopRow:
		return v.loopContent(instruction.Loop, room)
	case gapRow:
		return styled(faint, skippedText(instruction.Skipped)), note
	case sourceRow:
		return v.sourceContent(row, room)
	}
	text = v.instructionText(instruction, room)
	note = timingNote(instruction)
	if note.width > 0 && (dataOf(instruction) != nil || v.browser.options.Code.LineNotes) {
		note.add(normal, "  ")
	}
	if data := dataOf(instruction); data != nil {
		return text, *note.join(dataNote(data, room-text.width-note.width-columnGap))
	}
	if frames := instruction.Frames; v.browser.options.Code.LineNotes && len(frames) > 0 && heat(v.share(instruction)) >= mild {
		note.add(faint, v.browser.position(frames[0].Line.File, frames[0].Line.Number))
	}
	return text, note
}

func (v *codeView) labelContent(start, room int) (text, note line) {
	if self := v.SelfOfPart(start).At(0); !self.IsZero() {
		share := v.browser.unit().Percent(self, v.Self.At(0), v.listing.Events[0].Total)
		note.addf(heat(share), "self %.2f%%, %s", share, extent(v.event(), self))
	}
	text = fitted(accent, v.Instructions[start].Starts.Name(), room-note.width-columnGap-1)
	return *text.add(accent, ":"), note
}

func (v *codeView) sourceContent(row codeRow, room int) (text, note line) {
	frame, look := v.frameOf(row), source
	if row.depth > 0 {
		look = inlined
		text.add(inlined, depthMark(row.depth))
		note = fitted(inlined, frame.Function.Name(), room/2)
	}
	code, found := frame.Line.Text()
	position := v.browser.position(frame.Line.File, frame.Line.Number)
	if !found {
		if text.join(note); row.depth > 0 {
			text.add(normal, " ")
		}
		return *text.add(faint, position), line{}
	}
	if text.add(look, sourceText(code)); row.depth > 0 {
		position = " " + position
	}
	// The code matters more than its file's name.
	if text.width+columnGap+note.width+cells(position) > room {
		if position = ":" + strconv.Itoa(frame.Line.Number); row.depth > 0 {
			note = styled(inlined, symname.Unqualified(frame.Function.Name())).clipped(room / 4)
		}
	}
	return text, *note.add(faint, position)
}

func depthMark(depth int) string {
	const mostRepeated = 3
	if depth > mostRepeated {
		return "›" + strconv.Itoa(depth) + " "
	}
	return strings.Repeat("›", depth) + " "
}

func sourceText(code string) string {
	code = strings.TrimSpace(code)
	return string(plain.AppendSource(nil, code[:min(len(code), mostBytes)]))
}

func (v *codeView) instructionText(instruction *listing.Instruction, room int) (l line) {
	direction, look := "  ", normal
	switch {
	case instruction.Jump != 0 && instruction.Jump <= instruction.Address:
		direction = "↑ "
	case instruction.Jump != 0:
		direction = "↓ "
	case isCall(instruction):
		direction, look = "→ ", strong
	case instruction.HotLink() != nil:
		direction = "┃ "
	}
	if degree := heat(v.share(instruction)); degree >= warm {
		look = degree
	}
	// What is scrolled sideways is there to be read whole.
	shorten := func(name string) string { return either(v.shift == 0, symname.Shorten(name, room/2), name) }
	code := text.ShortenSymbol(instruction.Text, shorten)
	if l.add(faint, direction); v.browser.options.Code.RawBytes {
		const usualBytes = 7
		l.addf(faint, "%-*s", 3*usualBytes, fmt.Sprintf("% x ", instruction.Bytes))
	} else if instruction.Jump != 0 {
		code, _, _ = strings.Cut(code, " <") // the function's own name, again
	}
	if l.add(look, code); isCall(instruction) {
		if destinations := v.destinations(instruction, shorten); destinations != "" {
			l.add(source, "  "+destinations)
		}
	}
	return l
}

// searchText is a row with its names whole.
func (v *codeView) searchText(index int) string {
	text, note := v.content(v.rows[index], mostBytes)
	whole := text.String() + " " + note.String()
	if row := v.rows[index]; row.kind == instructionRow {
		whole = strconv.FormatUint(uint64(v.Instructions[row.instruction].Address), 16) + whole
	}
	if strings.Contains(v.finder.sought, "...") { // only a shortened name has that, and drawing each row is slow
		return v.row(index).String() + " " + whole
	}
	return whole
}

// detail gives the cost of a source line, or an instruction's samples and inline chain.
func (v *codeView) detail() (l line) {
	row := v.rows[v.cursor]
	instruction := &v.Instructions[row.instruction]
	if row.kind == loopRow {
		return styled(normal, text.LoopBody(instruction.Loop))
	}
	if row.kind == sourceRow {
		at := v.frameOf(row).Line
		l.add(strong, v.browser.position(at.File, at.Number)).addf(normal, " has %s, %s in code inlined at it", extent(v.event(), at.Self.At(0)), briefExtent(v.event(), at.Inlined.At(0)))
		if v.listing.HasStacks {
			l.addf(normal, ", %s in all", briefExtent(v.event(), at.Children.At(0)))
		}
		if v.listing.MovesCode {
			l.addf(normal, "; blamed for %s", briefExtent(v.event(), at.Blamed.At(0)))
		}
		return l
	}
	if rank := slices.Index(v.hot, row.instruction); rank >= 0 {
		l.addf(normal, "#%d of %d", rank+1, len(v.hot)).add(faint, " · ").add(normal, extent(v.event(), instruction.Heat().At(0)))
		if v.listing.MovesCode && instruction.Blamed != nil {
			l.add(normal, " by blame")
		}
	} else if instruction.Self != nil {
		l.add(faint, "its samples are blamed on the instruction before")
	} else {
		l.add(faint, "no samples")
	}
	if data := dataOf(instruction); data != nil && (data.Outcome == datatype.Typed || data.Outcome == datatype.Unresolved) {
		return *l.add(faint, " · ").join(dataNote(data, mostBytes)).add(faint, " · "+data.Explanation())
	}
	var chain line
	for i, frame := range slices.Backward(instruction.Frames) {
		if i < len(instruction.Frames)-1 {
			chain.add(faint, " › ").add(inlined, symname.Unqualified(frame.Function.Name())+" ")
		}
		chain.add(faint, v.browser.position(frame.Line.File, frame.Line.Number))
	}
	if chain.width > 0 {
		l.add(faint, " · ").join(chain.tail(v.width - l.width - 4))
	}
	return l
}
