package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// BlameNote says what blamed cost is.
const BlameNote = "each imprecise sample is blamed on the instruction that ran before it"

// ModelNote says what a listing's cycles are.
func ModelNote(model listing.Model) string {
	note := "Cycles are estimates for " + model.Name + ", with all data in cache and all branches predicted."
	if model.Fallback != "" {
		note += " That core is a stand-in, since " + model.Fallback + "; choose one with --cpu-model."
	}
	return note
}

// Cycles writes a number of cycles with no more digits than an estimate deserves.
func Cycles(cycles float64) string {
	const whole = 10 // from here on, a fraction is noise
	if cycles >= whole {
		cycles = math.Round(cycles)
	}
	return strconv.FormatFloat(math.Round(100*cycles)/100, 'f', -1, 64)
}

func cyclesText(cycles float64) string {
	if Cycles(cycles) == "1" {
		return "1 cycle"
	}
	return Cycles(cycles) + " cycles"
}

// LoopSpeed says how long an iteration of a loop takes and why, or why that is not known.
func LoopSpeed(l *listing.Loop) string {
	measures := loopMeasures(l)
	switch {
	case measures == "":
		return estimatedSpeed(l)
	case l.Estimate == nil || l.Estimate.Unbounded:
		return "measured " + measures
	}
	return "measured " + measures + "; by the model " + estimatedSpeed(l)
}

func estimatedSpeed(l *listing.Loop) string {
	e := l.Estimate
	switch {
	case l.Body == nil && l.Children == nil && l.Blamed == nil:
		return "no samples"
	case e == nil:
		return "has loops inside it"
	case e.Unbounded:
		return "its time depends on what it calls or repeats"
	}
	text := "about " + cyclesText(e.Cycles) + " an iteration"
	if e.OneOfSeveral {
		text += " on its hottest path"
	}
	text += ", bound by " + boundText(e.Estimate)
	if e.Untimed > 0 {
		text += " (the model lacks " + counted(e.Untimed, "instruction", "instructions") + ")"
	}
	return text
}

func boundText(e *loop.Estimate) string {
	switch chain := &e.Chain; {
	case e.Bound == loop.BoundIssue:
		return "the number of instructions"
	case e.Bound == loop.BoundPort && len(e.Ports) == 1:
		return "the unit " + e.Ports[0]
	case e.Bound == loop.BoundPort:
		return "the units " + portsText(e.Ports)
	case chain.Divides:
		return "a chain through a division"
	case chain.Loads:
		return "a chain of loads"
	case chain.ThroughMemory:
		return "a chain through memory"
	case chain.Float:
		return "a chain of floating-point arithmetic"
	case chain.OnlyCounts:
		return "its counter"
	}
	return "a chain of arithmetic"
}

// portsText writes Port0, Port1 and Port5 as Port0/1/5.
func portsText(ports []string) string {
	stem := strings.TrimRight(ports[0], "0123456789")
	text := ports[0]
	for _, port := range ports[1:] {
		text += "/" + strings.TrimPrefix(port, stem)
	}
	return text
}

// LoopBody says what a loop does, or nothing if it was not analysed.
func LoopBody(l *listing.Loop) string {
	body := l.Body
	if body == nil {
		return ""
	}
	facts := []string{counted(body.Instructions, "instruction", "instructions")}
	switch {
	case body.Scalable:
		facts = append(facts, "scalable vectors")
	case body.VectorBits > 0:
		facts = append(facts, fmt.Sprintf("%d-bit vectors", body.VectorBits))
	default:
		facts = append(facts, "scalar")
	}
	for _, part := range []struct {
		count int
		noun  string
	}{
		{body.Divisions, "division"}, {body.Atomics, "atomic"}, {body.Calls, "call"}, {body.SystemCalls, "system call"},
		{body.Spills, "spill"}, {body.Reloads, "reload"},
	} {
		if part.count > 0 {
			facts = append(facts, counted(part.count, part.noun, part.noun+"s"))
		}
	}
	text := strings.Join(facts, ", ")
	if body.IsTooLarge {
		text += "; too large to follow its accesses"
	} else if len(body.Accesses) > 0 {
		text += "; accesses: " + accessesText(body.Accesses)
	}
	return text
}

// accessesText counts the accesses of each kind, the hardest for the hardware first.
func accessesText(accesses []listing.LoopAccess) string {
	accesses = slices.Clone(accesses)
	slices.SortStableFunc(accesses, func(a, b listing.LoopAccess) int {
		if a.Pattern != b.Pattern {
			return int(b.Pattern) - int(a.Pattern)
		}
		return cmp.Or(cmp.Compare(max(b.Stride, -b.Stride), max(a.Stride, -a.Stride)), cmp.Compare(b.Stride, a.Stride))
	})
	var parts []string
	for len(accesses) > 0 {
		first, count := accesses[0], 1
		for count < len(accesses) && accesses[count].Pattern == first.Pattern && accesses[count].Stride == first.Stride {
			count++
		}
		kind := [...]string{
			loop.Fixed: "at a fixed address", loop.Stride: fmt.Sprint("with stride ", first.Stride), loop.RunTimeStride: "with a stride set at run time",
			loop.Irregular: "irregular", loop.Indirect: "indirect", loop.Chase: "in a pointer chase",
		}[first.Pattern]
		parts = append(parts, fmt.Sprint(count, " ", kind))
		accesses = accesses[count:]
	}
	return strings.Join(parts, ", ")
}

// TimingText gives an instruction's latency and throughput.
func TimingText(t *listing.Timing) string {
	return "latency " + strconv.Itoa(t.Latency) + ", throughput " + Cycles(t.Throughput)
}

// LinkText says what an instruction adds to its loop's chain.
func LinkText(link *listing.Link) string { return "chain +" + strconv.Itoa(link.Cycles) }

// SkippedText stands for instructions that are left out.
func SkippedText(count int) string {
	return "... " + counted(count, "instruction", "instructions") + " with little cost"
}

func (f *functionWriter) loopName(l *listing.Loop) string {
	name := fmt.Sprintf("loop %x", uint64(l.Address))
	if l.Line != nil {
		name += " at " + f.position(l.Line.File, l.Line.Number)
	}
	return name
}

// writeLoops lists the hot loops, each above those inside it.
func (f *functionWriter) writeLoops() {
	if !slices.ContainsFunc(f.Loops, func(l *listing.Loop) bool { return l.IsHot }) {
		return
	}
	f.out = fmt.Appendf(f.out, "Hot loops of %s\n%s", plain.String(f.short(f.Frame.Name())), summaryRule)
	start := len(f.out)
	f.appendColumnTitles(f.costTitles()...)
	blank := strings.Repeat(" ", len(f.out)-start)
	f.out = append(f.out, " :  Loop\n"...)
	hasCycles := false
	for _, l := range f.Loops {
		if !l.IsHot {
			continue
		}
		indent := " :  "
		for outer := l.Parent; outer != nil; outer = outer.Parent {
			indent += "  "
		}
		f.appendCosts(l.Self, l.Children)
		f.out = append(f.paint(append(f.out, indent...), magenta, f.loopName(l)), ": "+LoopSpeed(l)+"\n"...)
		if l.Body != nil {
			f.out = append(f.out, blank+indent+"  "+LoopBody(l)+"\n"...)
		}
		hasCycles = hasCycles || l.Estimate != nil && !l.Estimate.Unbounded
	}
	if hasCycles {
		f.out = append(plain.Append(f.out, ModelNote(f.listing.Model)), '\n')
	}
	f.out = append(f.out, '\n')
}

// writeLoopStart marks the header of a hot loop.
func (f *functionWriter) writeLoopStart(instruction *listing.Instruction) {
	if l := instruction.StartsHotLoop(); l != nil {
		f.out = f.paint(append(f.out, f.blank+"  "...), bold, f.loopName(l))
		if f.out = append(f.out, ": "+LoopSpeed(l)...); l.Estimate != nil && l.Estimate.ShowsChain() {
			f.out = append(f.out, "; * marks the chain"...)
		}
		f.out = append(f.out, '\n')
	}
}

func (f *functionWriter) writeSkipped(count int) {
	if count > 0 {
		f.out = append(f.out, f.blank+"  "+SkippedText(count)+"\n"...)
	}
}

// appendRemarks ends an instruction's text with its blame, its part in a chain and its timing.
func (f *functionWriter) appendRemarks(instruction *listing.Instruction, textStart int) {
	var remarks []string
	if f.listing.MovesCode && instruction.Blamed != nil && f.isWarm(instruction.Blamed, f.Blamed) {
		cost := instruction.Blamed.At(0)
		figure := Style{}.appendUnit(nil, f.Unit, cost, f.Unit.Percent(cost, f.Blamed.At(0), f.listing.Events[0].Total), f.width)
		if f.Unit.Measure == listing.Percentage {
			figure = append(figure, '%')
		}
		remarks = append(remarks, "blamed "+strings.TrimSpace(string(figure)))
	}
	if link := instruction.HotLink(); link != nil {
		remarks = append(remarks, LinkText(link))
	}
	if instruction.Notes != nil && instruction.Timing != nil {
		remarks = append(remarks, TimingText(instruction.Timing))
	}
	if measured := BranchText(instruction); measured != "" {
		remarks = append(remarks, measured)
	}
	if remarks != nil {
		const usualText = 32 // Most instructions are shorter, so that remarks line up.
		f.out = appendRepeat(f.out, ' ', max(1, usualText-(len(f.out)-textStart)))
		f.out = append(f.out, "; "+strings.Join(remarks, ", ")...)
	}
}
