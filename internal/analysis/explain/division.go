package explain

import (
	"fmt"
	"slices"
	"strings"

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
	// A division that has this share of a loop sets its pace: the rest mostly waits for it too.
	const setsThePace = 33
	var all []suspicion
	for _, f := range q.hotFunctions() {
		dividing := f.hits.where(func(h *hit) bool { return isChangeable(h) && f.loops.Form(f.blamed[h]).Divides })
		for _, l := range q.hotLoops() {
			if l.hotFunction != f {
				continue
			}
			// A load that can miss the cache would explain the samples as well.
			unsure := l.accesses(func(a loop.Access) bool { return a.Pattern >= loop.RunTimeStride || a.Spacing >= q.CacheLine() })
			culprits, share := l.blamedOn(slices.DeleteFunc(slices.Clone(l.Divisions), func(i int) bool { return slices.Contains(unsure, i) }))
			if share >= setsThePace && len(l.Calls) == 0 {
				all = append(all, suspicion{l.hits, divisionVerdict(f, culprits, fmt.Sprintf("%.0f%% of the loop's time", share))})
				unsure = l.Divisions
			}
			dividing = dividing.where(func(h *hit) bool { return !slices.Contains(unsure, f.blamed[h]) })
		}
		for _, g := range byLine(dividing, func(h *hit) *frame { return h.site }) {
			all = append(all, suspicion{g.hits, divisionVerdict(f, g.hits, "The time")})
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

func divisionVerdict(f *hotFunction, culprits hits, subject string) verdict {
	i := f.dearest(culprits)
	v := verdict{kind: Division, title: "Division", culprits: culprits}
	v.evidence = fmt.Sprintf("%s is spent waiting for %s, which takes several times as long as a multiplication.", subject, f.quote(i))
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
