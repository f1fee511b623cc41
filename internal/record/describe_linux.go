package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// explainPrecision tells whether the user gets precise addresses or stacks that fit
// their addresses, and how to get the other.
func (p *planner) explainPrecision(counters []*counter) {
	isPrecise := slices.ContainsFunc(counters, func(c *counter) bool { return c.needsPMU() && c.Precision() > 0 })
	isDefault := len(p.Events) == 0 && counters[0].needsPMU()
	hasStacks := p.graph.Method != NoStacks
	switch {
	case isPrecise && p.ignoresPrecision():
		p.Warn("addresses will not be precise: Arm's PMUs accept :p and ignore it")
	case isPrecise && hasStacks:
		p.Warn("some stacks will be repaired or cut, since the kernel takes a stack later than a precise address; for exact stacks leave out :p and :P")
	case isPrecise && isDefault:
		p.notes = append(p.notes, "precise addresses; for stacks instead, leave out --call-graph none")
	case isDefault && hasStacks && p.Branches == 0 && p.offersPrecision():
		p.notes = append(p.notes, "exact stacks, but addresses a few instructions late; for precise addresses instead, add --call-graph none")
	case isDefault && p.Branches == 0:
		p.notes = append(p.notes, "addresses a few instructions late, since no precise ones are to be had here")
	}
}

// offersPrecision reports whether a recording without stacks would get precise addresses.
func (p *planner) offersPrecision() bool {
	trial := *p
	trial.graph = CallGraph{Method: NoStacks}
	trial.notes = nil
	counters, _ := trial.prepare(Group{trial.defaultEvent()}) // none if it is refused
	return slices.ContainsFunc(counters, func(c *counter) bool { return c.Precision() > 0 })
}

// describe says what is sampled and how, and why, where the machine forced a choice.
func (p *planner) describe(counters []*counter) string {
	var parts []string
	for _, c := range counters {
		switch {
		case c.isSoftware(perfdata.SoftwareDummy), c.everywhere, c.Name == profile.ThreadIDsEvent:
		case c.Flags.Has(perfdata.FlagFrequency):
			parts = append(parts, fmt.Sprintf("%s at %d Hz", c.Name, c.Period))
		case c.Period > 1:
			parts = append(parts, fmt.Sprintf("%s every %d", c.Name, c.Period))
		default:
			parts = append(parts, c.Name)
		}
	}
	if p.OffCPU || p.Switches {
		parts = append(parts, "off-CPU time")
	}
	if p.Branches != 0 {
		parts = append(parts, "branch records")
	}
	text := strings.Join(parts, ", ") + ", with " + p.graph.describe()
	if len(p.notes) > 0 {
		text += " (" + strings.Join(slices.Compact(p.notes), "; ") + ")"
	}
	return text
}

func (g CallGraph) describe() string {
	switch g.Method {
	case FramePointers:
		return "frame-pointer stacks"
	case BranchRecords:
		return "LBR stacks"
	case StackCopies:
		return fmt.Sprintf("DWARF stacks of up to %d bytes", g.Size)
	}
	return "no stacks"
}
