package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// BranchText says what branch records show of an instruction that starts a block or is a branch. Of any other it says nothing.
func BranchText(instruction *listing.Instruction) string {
	if instruction.Notes == nil || instruction.Branch == nil {
		return ""
	}
	in := instruction.Branch
	var facts []string
	switch {
	case in.Executed == 0:
		facts = append(facts, fmt.Sprintf("taken %dx", in.Taken))
	case in.StartsBlock:
		facts = append(facts, fmt.Sprintf("ran %dx", in.Executed))
	}
	if in.IsConditional && in.Executed > 0 {
		facts = append(facts, "taken "+shareText(in.Taken, in.Executed))
	}
	if in.Mispredicted > 0 {
		facts = append(facts, shareText(in.Mispredicted, in.Taken)+" of takings mispredicted")
	}
	if in.Timed > 0 {
		facts = append(facts, fmt.Sprintf("%s at IPC %.2f", cyclesText(in.MeanCycles()), in.IPC()))
	}
	if len(in.Targets) > 0 {
		facts = append(facts, targetsText(in))
	}
	return strings.Join(facts, ", ")
}

// shareText keeps "never" and "always" apart from what only rounds to them.
func shareText(part, whole uint64) string {
	switch percent := query.Percent(part, whole); {
	case part > 0 && percent < 1:
		return "<1%"
	case part < whole && percent > 99:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", percent)
	}
}

func targetsText(in *branches.Instruction) string {
	const mostTargets = 3
	var targets []string
	for _, target := range in.Targets[:min(len(in.Targets), mostTargets)] {
		name := plain.String(target.Frame.Name())
		if target.Frame.Kind != query.Unnamed && target.Address != target.Frame.Address {
			name += fmt.Sprintf("%+#x", int64(target.Address-target.Frame.Address))
		}
		targets = append(targets, name+" "+shareText(target.Count, in.Taken))
	}
	if more := len(in.Targets) - mostTargets; more > 0 {
		targets = append(targets, strconv.Itoa(more)+" more")
	}
	return "to " + strings.Join(targets, " / ")
}

// loopMeasures says what branch records and other events show of a loop, or nothing.
func loopMeasures(l *listing.Loop) string {
	var facts []string
	if m := l.Measured; m != nil {
		if iterations, known := m.Iterations(); known {
			facts = append(facts, Cycles(iterations)+" iterations")
		} else if least := m.LeastIterations(); least > 1 {
			facts = append(facts, fmt.Sprintf("over %d iterations", least))
		}
		if cycles, known := m.Cycles(); known {
			facts = append(facts, fmt.Sprintf("%s an iteration at IPC %.2f", cyclesText(cycles), m.IPC()))
		}
	}
	for _, rate := range l.Rates {
		facts = append(facts, rate.Heading+" "+figureText(rate.Value, rate.IsPercent))
	}
	return strings.Join(facts, ", ")
}
