package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// Division is time spent waiting for a division or a square root.
const Division Kind = "division"

func divisionKind() kind {
	return kind{name: Division, needsTime: true, find: findDivision, library: namesOf(
		// The compiler calls these where the processor has no instruction.
		"divti3 udivti3 modti3 umodti3 udivmodti4 divmodti4 compiler_builtins::int::specialized_div_rem::* fmod fmodf",
	)}
}

func findDivision(q *inquiry) {
	var all []suspicion
	for _, f := range q.hotFunctions() {
		divides := map[int]bool{} // many stacks end in one instruction
		dividing := f.hits.where(func(h *hit) bool {
			i := f.blamed[h]
			if _, known := divides[i]; !known {
				divides[i] = f.loops.Form(i).Divides
			}
			return divides[i] && isChangeable(h)
		})
		for _, l := range q.hotLoops() {
			if l.hotFunction != f {
				continue
			}
			// A load that can miss the cache would explain the samples as well.
			settled := l.accesses(func(a loop.Access) bool { return a.Pattern >= loop.RunTimeStride || a.Spacing >= q.CacheLine() })
			if v := judgeDivisions(l, settled); v != nil {
				all, settled = append(all, suspicion{l.hits, *v}), l.Divisions
			}
			dividing = dividing.where(func(h *hit) bool { return !slices.Contains(settled, f.blamed[h]) })
		}
		for _, g := range byLine(dividing, func(h *hit) *frame { return h.site }) {
			all = append(all, suspicion{g.hits, divisionVerdict(f, g.hits, "The time is spent waiting for %s")})
		}
	}
	for _, g := range byLine(q.unclaimedIn(Division), func(h *hit) *frame { return h.site }) {
		all = append(all, suspicion{g.hits, verdict{
			kind: Division, title: "Division", culprits: g.hits,
			evidence: fmt.Sprintf("The time is in %s, which divides in software.", spentIn(g.hits, libraryName)),
			advice:   remedy{general: "Keep the numbers within 64-bit integers, or if the divisor stays the same, multiply by its reciprocal (Barrett or Montgomery reduction)."},
		}})
	}
	q.reportByLine(all)
}

// judgeDivisions returns a verdict on the whole loop, if its divisions set its pace. Their
// samples spill over to the instructions that use the result, which all become ready at once.
func judgeDivisions(l *hotLoop, unsure []int) *verdict {
	const leastOwn, leastWithUsers = 10, 70 // per cent of the loop
	divisions := slices.DeleteFunc(slices.Clone(l.Divisions), func(i int) bool { return slices.Contains(unsure, i) })
	culprits, own := l.blamedOn(divisions)
	if own < leastOwn {
		return nil
	}
	waiting := slices.Clone(divisions)
	var results disasm.RegSet
	var flagsHaveResult bool
	for _, i := range l.path() {
		in, form := &l.Insts[i], l.loops.Form(i)
		usesResult := form.Reads&results != 0 || form.ReadsFlags && flagsHaveResult
		if usesResult && !slices.Contains(unsure, i) {
			waiting = append(waiting, i)
		}
		hasResult := usesResult || slices.Contains(divisions, i)
		if results = assign(results, in.Writes, hasResult); form.WritesFlags {
			flagsHaveResult = hasResult
		}
	}
	_, share := l.blamedOn(waiting)
	if own < majority && share < leastWithUsers {
		return nil
	}
	v := divisionVerdict(l.hotFunction, culprits, fmt.Sprintf("%.0f", share)+"%% of the loop's time is spent on the result of %s")
	if l.loops.Form(l.dearest(culprits)).Float && l.length().iterations < leastForVectors {
		v.caveat = "The loop seems to be short, so entering it may hide some of the gain."
	}
	return &v
}

// divisionVerdict takes the start of the evidence, as a format with a place for the instruction.
func divisionVerdict(f *hotFunction, culprits hits, format string) verdict {
	i := f.dearest(culprits)
	v := verdict{kind: Division, title: "Division", culprits: culprits}
	v.evidence = fmt.Sprintf(format, f.quote(i)) + ", which takes several times as long as a multiplication."
	switch {
	case strings.Contains(f.mnemonic(i), "sqrt"):
		v.title = "Square root"
		v.advice.general = "Compare squares in place of their roots, or take the root once, after the loop."
	case f.loops.Form(i).Float:
		v.advice.general = "If the divisor stays the same, multiply by its reciprocal, which can change the last digit. Otherwise join several divisions into one."
	default:
		const rest = " For a power of two, mask with & (n - 1). For an index that wraps, compare and subtract."
		v.advice = remedy{
			general: "Make the divisor a constant that the compiler sees, or work out its reciprocal once, as libdivide does." + rest,
			rust:    "Make the divisor a const, or work out its reciprocal once, as the crate strength_reduce does." + rest,
			golang:  "Make the divisor a const, or work out its reciprocal once and multiply with bits.Mul64." + rest,
		}
	}
	return v
}
