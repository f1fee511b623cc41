package trust

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

type assessor struct {
	*query.View
	*Assessment
	event profile.EventID

	byEnd      [unwind.BadFrame + 1]profile.Cost
	byLocation []profile.Cost
}

func (a *assessor) addUp(concerns Concerns) {
	a.byLocation = a.ByLocation(a.event)
	for location, cost := range a.byLocation {
		a.Total.Add(cost)
		a.ByModule[a.Locations[location].Module].Add(cost)
	}
	if concerns.Stacks && a.Events[a.event].Stacks == profile.StackCopies {
		ends := a.stackEnds()
		a.EachSample([]profile.EventID{a.event}, func(i int, cost profile.Cost) { a.byEnd[ends[a.Samples.Stack[i]]].Add(cost) })
	}
}

// stackEnds returns how the walk of each stack ended.
func (a *assessor) stackEnds() []unwind.End {
	ends := make([]unwind.End, len(a.Stacks))
	for id := 1; id < len(a.Stacks); id++ {
		if stack := a.Stacks[id]; stack.Parent != profile.NoStack {
			ends[id] = ends[stack.Parent]
		} else if root := a.Locations[stack.Location]; root.Module == module.StackEnds {
			ends[id] = unwind.End(root.Offset)
		}
	}
	return ends
}

func (a *assessor) add(kind Kind, m *module.Module, cost profile.Cost, cause, remedy, command string) {
	if !cost.IsZero() {
		a.Findings = append(a.Findings, Finding{kind, m, cost, query.Percent(cost.Period, a.Total.Period), cause, remedy, command})
	}
}

// maxStackCopy is the most that fits in a sample.
const maxStackCopy = 65528

func (a *assessor) checkStacks() {
	copied := a.Events[a.event].StackCopy
	larger, byFramePointers := fmt.Sprintf("dwarf,%d", min(4*uint64(copied), maxStackCopy)), a.rerecord("--call-graph", "fp")
	remedy, command := "record with --call-graph "+larger, a.rerecord("--call-graph", larger)
	// The kernel trims a copy to what the rest of the sample leaves room for, so a little more would not help.
	if copied >= maxStackCopy-1024 {
		remedy, command = "since no more can be copied, build with -fno-omit-frame-pointer and record with --call-graph fp", byFramePointers
	}
	a.add(CutStacks, nil, a.byEnd[unwind.Cut], fmt.Sprintf("its stacks go beyond what was copied of them, at most %d bytes", copied), remedy, command)
	a.addMissingFile(BrokenStacks, nil, a.byEnd[unwind.MissingBinary], "its stacks pass through a binary that was not found",
		"`hotlens info` lists the binaries; name their folder with --search-path")
	a.add(BrokenStacks, nil, a.byEnd[unwind.NoUnwindInfo], "its stacks pass through code with neither unwind tables nor frame pointers",
		"build that code with -fasynchronous-unwind-tables, and record again", a.rerecord("", ""))
	a.add(BrokenStacks, nil, a.byEnd[unwind.BadFrame], "the unwind tables of its stacks lead to no code",
		"look for hand-written assembly or stack switching just below "+module.StackEndName(unwind.BadFrame)+", or use frame pointers", byFramePointers)
}

// slower returns the command that samples a quarter as often.
func (a *assessor) slower() string {
	event := a.Events[a.Events[a.event].Leader]
	if event.Frequency > 0 {
		return a.rerecord("-F", fmt.Sprint(max(1, event.Frequency/4)))
	}
	return a.rerecord("-c", fmt.Sprint(4*event.FixedPeriod))
}

func (a *assessor) checkLosses() {
	losses, kept := a.Header.Losses, uint64(a.Samples.Len())
	// The two counts can describe the same drops, so the greater stands for both.
	if lost := max(losses.Records, losses.Samples); lost > 0 {
		a.Findings = append(a.Findings, Finding{
			Kind: LostSamples, Cost: profile.Cost{Samples: lost}, Share: 100 * float64(lost) / (float64(lost) + float64(kept)),
			Cause:  fmt.Sprintf("the kernel reports %d records dropped from full buffers and %d samples lost, which can be the same ones", losses.Records, losses.Samples),
			Remedy: "record with a larger buffer (-m 16M) or a lower frequency (-F)", Command: a.rerecord("-m", "16M"),
		})
	}
	// Each pause follows a sample, so their number bounds how many samples stand for too little.
	if losses.Throttles > 0 {
		a.Findings = append(a.Findings, Finding{
			Kind: Throttling, Cost: profile.Cost{Samples: losses.Throttles}, Share: min(100, query.Percent(losses.Throttles, kept)),
			Cause:  fmt.Sprintf("the kernel paused sampling %d times because it took too long", losses.Throttles),
			Remedy: "record with a lower frequency (-F), or raise kernel.perf_event_max_sample_rate", Command: a.slower(),
		})
	}
}

func (a *assessor) checkPrecision() {
	var imprecise profile.Cost
	a.EachSample([]profile.EventID{a.event}, func(i int, cost profile.Cost) {
		if !a.Samples.Exact[i] {
			imprecise.Add(cost)
		}
	})
	name := a.Events[a.event].Name
	a.add(ImpreciseEvent, nil, imprecise, name+" interrupts after the instruction that it counts",
		"for costs by instruction, record with -e cycles:pp on a machine that has a PMU", a.rerecord("-e", "cycles:pp"))
}
